use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde_json::json;

use crate::failure::Result;
use crate::output::{self, count};
use crate::settings::Settings;

/// Drop the pages and screenshots of old runs, and keep what was learned: of every tenant, or the one of --tenant
#[derive(clap::Args)]
pub struct Prune {
    /// How many days of runs keep their pages
    #[arg(long, value_name = "DAYS")]
    keep_days: u16,
}

impl Prune {
    pub fn run(self, settings: &Settings) -> Result {
        let before = SystemTime::now() - Duration::from_secs(u64::from(self.keep_days) * 86_400);
        let mut runs = 0;
        for memory in settings.open_each()? {
            runs +=
                memory.drop_pages(before.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs() as i64 + 1))?;
            let files = walkdir::WalkDir::new(settings.folder_of(memory.tenant_name())?.join("stops"));
            for file in files.into_iter().flatten().filter(|file| file.file_type().is_file()) {
                if file.path().metadata()?.modified()? <= before {
                    std::fs::remove_file(file.path())?;
                }
            }
        }
        if settings.json {
            output::json(&json!({"runs": runs}))
        } else {
            output::lines([format!("Dropped the pages of {}.", count(runs, "run"))])
        }
    }
}
