use crate::failure::Result;
use crate::output;
use crate::settings::Settings;

/// List the writes whose outcome is unknown, or settle one
///
/// An unresolved write blocks the same write with the same values. Look at the app's records, then say what
/// happened.
#[derive(clap::Args)]
pub struct Resolve {
    /// The key of the attempt
    #[arg(requires = "outcome")]
    key: Option<String>,
    /// The write was made
    #[arg(long, group = "outcome", requires = "key")]
    written: bool,
    /// The write was not made, and may be sent again
    #[arg(long, group = "outcome", requires = "key")]
    not_written: bool,
}

impl Resolve {
    pub fn run(self, settings: &Settings) -> Result {
        let memory = settings.open()?;
        if let Some(key) = &self.key {
            let resolved = memory.resolve(key, self.written)?;
            let line =
                format!("Settled as {}: {}", if self.not_written { "not written" } else { "written" }, resolved.write);
            return if settings.json { output::json(&resolved) } else { output::lines([line]) };
        }
        let unresolved = memory.unresolved()?;
        if settings.json {
            return output::json(&unresolved);
        } else if unresolved.is_empty() {
            return output::lines(["No write is unresolved."]);
        }
        let header = ["key", "sent", "app", "write"].map(str::to_owned).to_vec();
        let rows = unresolved.into_iter().map(|write| vec![write.key, write.at, write.app, write.write]);
        output::lines(output::table(&[header].into_iter().chain(rows).collect::<Vec<_>>(), ""))
    }
}
