//! Searching what is stored for secrets: those that are declared now, and those that the redactor knows by their shape.

use serde::Serialize;
use trodden_page::redact::{mask_personal_data, placeholder};

use crate::{Memory, Result};

/// A stored record that holds a secret. It never has the secret itself.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Leak {
    pub tenant: String,
    /// `run`, `workflow`, `tool`, `note`, `attempt` or `backup`.
    pub kind: &'static str,
    pub id: String,
    #[serde(skip)]
    pub(super) stored_id: String,
    /// The names of the secrets.
    pub secrets: Vec<String>,
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

/// The names of the secrets that stand masked more often in the second text.
pub(super) fn newly_masked(stored: &str, masked: &str) -> Vec<String> {
    let mut names: Vec<&str> =
        masked.split("{secret:").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0)).collect();
    names.sort_unstable();
    names.dedup();
    names.retain(|name| masked.matches(&placeholder(name)).count() > stored.matches(&placeholder(name)).count());
    if masked.matches("token.").count() > stored.matches("token.").count() && !names.contains(&"TOKEN") {
        names.push("TOKEN");
    }
    names.into_iter().map(str::to_owned).collect()
}

#[doc(hidden)]
impl Memory {
    /// Gives how many records were searched, and those with a secret. All else is derived from these.
    pub fn audit(&self) -> Result<(usize, Vec<Leak>)> {
        let (mut searched, mut leaks) = (0, Vec::new());
        let mut compare = |kind, id: &str, stored: String, masked: String| {
            let secrets = newly_masked(&stored, &masked);
            leaks.extend((!secrets.is_empty()).then(|| Leak {
                tenant: self.tenant.clone(),
                kind,
                id: self.secrets.mask(id),
                stored_id: id.to_owned(),
                secrets,
            }));
            searched += 1;
        };
        let as_page = |text: &str| self.secrets.mask_page_text(&Default::default(), text);
        let (runs, apps, attempts) =
            self.reader().and_then(|reader| Ok((reader.run_ids(None)?, reader.apps()?, reader.attempt_keys()?)))?;
        let is_private = self.masks_personal_data()?;
        for id in runs {
            let reader = self.reader()?;
            if let Some((run, route)) = reader.run(&id)?.zip(reader.route(&id)?) {
                // A route outlives its run's pages.
                let (run, route) = (
                    trodden_page::Run { verdicts: route.verdicts.clone(), ..run },
                    route.bare.map(|_| json(&route)).unwrap_or_default(),
                );
                let mut masked = self.secrets.mask_run(&run);
                let personal = (is_private && mask_personal_data(&mut masked)).then(|| placeholder("PERSONAL_DATA"));
                compare(
                    "run",
                    &id,
                    json(&run) + &route,
                    json(&masked) + &as_page(&route) + &personal.unwrap_or_default(),
                );
            }
        }
        for known in apps {
            for (name, stored) in self.reader()?.programs(&known.app)? {
                compare("tool", &name, json(&stored), json(&stored.masked(&self.secrets)));
            }
            for note in self.reader()?.notes(&known.app)? {
                compare("note", &format!("{} {}", known.app, note.id), json(&note), json(&note.masked(&self.secrets)));
            }
            for workflow in self
                .index(&self.reader()?, &known.app)?
                .memory
                .workflows
                .values()
                .filter(|workflow| !workflow.history.is_empty())
            {
                compare("workflow", &workflow.id, json(&workflow.history), as_page(&json(&workflow.history)));
            }
        }
        for key in attempts {
            let attempt = json(&self.reader()?.attempt(&key)?);
            compare("attempt", &key, attempt.clone(), as_page(&attempt));
        }
        Ok((searched, leaks))
    }
}
