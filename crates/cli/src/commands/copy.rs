use std::path::PathBuf;

use serde_json::json;
use trodden::Memory;

use crate::failure::Result;
use crate::output::{self, count};
use crate::settings::Settings;

/// Copy the store into another, of either engine: every tenant, or the one of --tenant
///
/// The target gets all of it or nothing, and must not have those tenants yet.
#[derive(clap::Args)]
pub struct Copy {
    /// A file, or a postgres:// URL
    #[arg(env = "TRODDEN_TARGET", hide_env_values = true)]
    target: PathBuf,
}

/// Save the store as it is at one moment into a new SQLite file, even while it is served
///
/// The file is a store itself. To restore it, use it or `trodden copy` it.
#[derive(clap::Args)]
pub struct Backup {
    /// The new file
    file: PathBuf,
}

fn tell(runs: usize, target: &std::path::Path, settings: &Settings) -> Result {
    let line =
        format!("Copied {} to {}, with all that was learned.", count(runs, "run"), Memory::place_in_words(target));
    if settings.json { output::json(&json!({"runs": runs})) } else { output::lines([line]) }
}

impl Copy {
    pub fn run(self, settings: &Settings) -> Result {
        tell(
            settings.open_existing()?.copy_to(&crate::settings::completed(&self.target), settings.tenant.as_deref())?,
            &self.target,
            settings,
        )
    }
}

impl Backup {
    pub fn run(self, settings: &Settings) -> Result {
        tell(
            settings.open_existing()?.back_up(&crate::settings::with_home(&self.file), settings.tenant.as_deref())?,
            &self.file,
            settings,
        )
    }
}
