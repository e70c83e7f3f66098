use std::process::ExitCode;

use serde_json::json;
use trodden::Memory;

use crate::config::App;
use crate::failure::Result;
use crate::output::{self, count};
use crate::settings::Settings;

/// Search the store for secrets: every tenant's, or the one of --tenant
///
/// It looks for each TRODDEN_SECRET_<NAME>, for the secrets of the configuration's apps, and for tokens and keys by
/// their shape, in the backups of upgrades too. It prints no secret, and exits with 1 if one is left.
#[derive(clap::Args)]
pub struct Audit {
    /// Mask what it finds, and make again what was learned from it; it can't be undone
    #[arg(long)]
    mask: bool,
}

impl Audit {
    pub fn run(self, settings: &Settings) -> Result {
        let values = settings.config()?.apps.iter().map(App::secret_values).collect::<Result<Vec<_>>>()?.concat();
        let (mut searched, mut masked, mut leaks) = (0, 0, Vec::new());
        let declared =
            |memory: Memory| values.iter().fold(memory, |memory, (name, value)| memory.with_secret(name, value));
        for memory in settings.open_each()?.into_iter().map(declared) {
            let (records, mut found) = memory.audit()?;
            if self.mask {
                memory.mask_leaks(&found)?;
                masked += found.len();
                (_, found) = memory.audit()?;
            }
            searched += records;
            leaks.extend(found);
        }
        let (memory, store) = (declared(settings.open()?), settings.store()?);
        if self.mask {
            masked += memory.audit_backups(&store, true)?.len();
        }
        leaks.extend(memory.audit_backups(&store, false)?);
        let printed = if settings.json {
            output::json(&json!({"searched": searched, "masked": masked, "found": leaks}))
        } else {
            let rows: Vec<Vec<String>> = leaks
                .iter()
                .map(|leak| vec![leak.tenant.clone(), leak.kind.to_owned(), leak.id.clone(), leak.secrets.join(", ")])
                .collect();
            let verdict = if leaks.is_empty() {
                "none holds a secret"
            } else if self.mask {
                "these still hold a secret; `trodden forget` each run or workflow, or the app of an attempt"
            } else {
                "these hold a secret. Change it, then run `trodden audit --mask`"
            };
            let masked = if self.mask { format!(" and masked {masked}") } else { String::new() };
            output::lines(
                [
                    vec![format!("Searched {}{masked}; {verdict}.", count(searched, "record"))],
                    output::table(&rows, "  "),
                ]
                .concat(),
            )
        };
        if leaks.is_empty() { printed } else { Ok(ExitCode::FAILURE) }
    }
}
