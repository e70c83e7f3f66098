use serde_json::json;

use crate::failure::{Failure, Result};
use crate::output::{self, count};
use crate::settings::Settings;

/// List the tenants, or erase one
#[derive(clap::Args)]
pub struct Tenant {
    /// Erase this tenant's runs, memory, journal and files, and revoke its tokens; it can't be undone
    #[arg(long, value_name = "NAME")]
    erase: Option<String>,
}

impl Tenant {
    pub fn run(self, settings: &Settings) -> Result {
        self.erase.map_or_else(|| list(settings), |name| erase(&name, settings))
    }
}

fn list(settings: &Settings) -> Result {
    let mut tenants = Vec::new();
    for memory in settings.open_each()? {
        let apps = memory.apps()?;
        tenants.push((memory.tenant_name().to_owned(), apps.len(), apps.iter().map(|app| app.runs).sum::<usize>()));
    }
    if settings.json {
        return output::json(
            &tenants
                .iter()
                .map(|(tenant, apps, runs)| json!({"tenant": tenant, "apps": apps, "runs": runs}))
                .collect::<Vec<_>>(),
        );
    }
    output::lines(output::table(
        &tenants
            .into_iter()
            .map(|(tenant, apps, runs)| vec![tenant, count(apps, "app"), count(runs, "run")])
            .collect::<Vec<_>>(),
        "",
    ))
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
