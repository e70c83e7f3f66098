use std::process::ExitCode;

use super::list::note_if_unknown;
use crate::failure::Result;
use crate::output;
use crate::settings::Settings;

/// Print what is stored
#[derive(clap::Args)]
pub struct Export {
    /// What to print
    #[arg(long)]
    format: Format,
    /// Only this app's
    #[arg(long, value_name = "APP")]
    app: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// Every stored run, a line each, with secrets masked; `learn` reads it back
    Runs,
}

impl Export {
    pub fn run(self, settings: &Settings) -> Result {
        let memory = settings.open()?;
        let mut runs = match self.format {
            Format::Runs => memory.runs(self.app.as_deref())?.peekable(),
        };
        if runs.peek().is_none() {
            note_if_unknown(&memory, self.app.as_deref())?;
        }
        runs.try_fold(ExitCode::SUCCESS, |_, run| output::json(&run?))
    }
}
