use serde_json::json;

use crate::failure::{Failure, Result};
use crate::output::{self, count};
use crate::settings::Settings;

/// List the tenants, set what one masks, or erase one
#[derive(clap::Args)]
pub struct Tenant {
    /// Erase this tenant's runs, memory, journal and files, and revoke its tokens; it can't be undone
    #[arg(long, value_name = "NAME")]
    erase: Option<String>,
    /// Mask e-mail addresses, phone numbers and IBANs in the pages that the tenant of --tenant stores from now on
    #[arg(long, value_name = "on|off", conflicts_with = "erase", value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    mask_personal_data: Option<bool>,
}

impl Tenant {
    pub fn run(self, settings: &Settings) -> Result {
        if let Some(is_on) = self.mask_personal_data {
            settings.open()?.mask_personal_data(is_on)?;
            crate::terminal::say(if is_on {
                "For the runs that are stored already, run `trodden audit --mask`.\n"
            } else {
                ""
            });
        }
        self.erase.map_or_else(|| list(settings), |name| erase(&name, settings))
    }
}

fn list(settings: &Settings) -> Result {
    let (mut objects, mut rows) = (Vec::new(), Vec::new());
    for memory in settings.open_each()? {
        let (tenant, apps, masks) = (memory.tenant_name(), memory.apps()?, memory.masks_personal_data()?);
        let runs = apps.iter().map(|app| app.runs).sum::<usize>();
        objects.push(json!({"tenant": tenant, "apps": apps.len(), "runs": runs, "masks_personal_data": masks}));
        let masks = masks.then(|| "masks personal data".to_owned());
        rows.push([tenant.to_owned(), count(apps.len(), "app"), count(runs, "run")].into_iter().chain(masks).collect());
    }
    if settings.json { output::json(&objects) } else { output::lines(output::table(&rows, "")) }
}

fn erase(name: &str, settings: &Settings) -> Result {
    let (memory, files) = (settings.open()?.tenant(name), settings.folder_of(name)?);
    if name.is_empty() || !memory.tenants()?.iter().any(|known| known == name) && !files.exists() {
        return Err(Failure::new(format!("there is no tenant {name:?}"), "`trodden tenant` lists them"));
    }
    let erased = memory.erase_tenant()?;
    if files.exists() {
        std::fs::remove_dir_all(&files).map_err(|error| {
            Failure::new(
                format!("{}: {error}", files.display()),
                "the store has been erased; remove that folder yourself",
            )
        })?;
    }
    if settings.json {
        output::json(&erased)
    } else {
        output::lines([format!(
            "Erased {name:?}, with {} and {}.",
            count(erased.runs, "run"),
            count(erased.workflows, "workflow")
        )])
    }
}
