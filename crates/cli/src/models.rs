//! Which language model has which role.

use std::collections::BTreeMap;

use trodden::{Memory, Model, Role};

use crate::failure::{Failure, Result};
use crate::settings::Settings;

const OFF: &str = "off";
const CONFIGURED: &str = "default";

#[derive(clap::Args)]
#[command(next_help_heading = "Language models")]
pub struct ModelOptions {
    /// openai:NAME or anthropic:NAME for every role, `default` for those of TRODDEN_MODEL and the configuration, or `off`
    #[arg(long, value_name = "MODEL")]
    model: Option<String>,
    /// Another model for the role act, judge, learn or coach
    #[arg(long, value_name = "ROLE=MODEL", value_parser = role_model)]
    role: Vec<(Role, String)>,
}

fn role_model(text: &str) -> std::result::Result<(Role, String), &'static str> {
    let roles = [("act=", Role::Act), ("judge=", Role::Judge), ("learn=", Role::Learn), ("coach=", Role::Coach)];
    let given = roles.into_iter().find_map(|(prefix, role)| Some((role, text.strip_prefix(prefix)?.to_owned())));
    given.ok_or("write it as act=, judge=, learn= or coach= and a model")
}

impl ModelOptions {
    /// Gives these roles their models. Unless `is_implied`, a command that names no model uses none, whatever is
    /// configured.
    pub fn attach(&self, mut memory: Memory, settings: &Settings, roles: &[Role], is_implied: bool) -> Result<Memory> {
        if self.model.is_none() && self.role.is_empty() && !is_implied {
            return Ok(memory);
        }
        let config = settings.config()?;
        let is_configured = self.model.as_deref().map_or(is_implied, |model| model == CONFIGURED);
        let variable = std::env::var("TRODDEN_MODEL").ok().filter(|model| !model.is_empty());
        let named_roles = self.role.iter().map(|(role, _)| role);
        // Roles with one model share what its server has refused.
        let mut models: BTreeMap<&String, Model> = BTreeMap::new();
        for role in roles.iter().chain(named_roles) {
            let own = match role {
                Role::Act => &config.models.act,
                Role::Judge => &config.models.judge,
                Role::Learn => &config.models.learn,
                _ => &config.models.coach,
            };
            let general = if is_configured {
                variable.as_ref().or(own.as_ref()).or(config.models.default.as_ref())
            } else {
                self.model.as_ref()
            };
            let named = self.role.iter().rfind(|(own, _)| own == role).map(|(_, model)| model);
            match named.or(general) {
                Some(name) if name == OFF => memory = memory.without_model(*role),
                Some(name) => {
                    let model = models.get(name).cloned().map_or_else(|| config.model(name), Ok)?;
                    models.insert(name, model.clone());
                    memory = memory.with_model(*role, model);
                }
                None => {}
            }
        }
        if self.model.as_deref() == Some(CONFIGURED) && roles.iter().all(|role| !memory.has_model(*role)) {
            return Err(Failure::new(
                "no model is configured",
                "set TRODDEN_MODEL, or give --model openai:NAME or anthropic:NAME",
            ));
        }
        Ok(memory)
    }
}
