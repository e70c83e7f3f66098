use std::path::PathBuf;

use trodden::RecallOptions;

use super::list::note_if_unknown;
use crate::failure::{Failure, Result};
use crate::output;
use crate::settings::Settings;

/// Print the workflows and lessons that fit a task, as text for an agent's prompt
///
/// It prints nothing if nothing fits the task or the budget.
#[derive(clap::Args)]
pub struct Recall {
    /// The new task, in words
    task: String,
    /// The app that the task is for [default: the app with the nearest task]
    #[arg(long, value_name = "APP")]
    app: Option<String>,
    /// The current page, as the run format's JSON or the bare text of its tree
    #[arg(long, value_name = "FILE")]
    page: Option<PathBuf>,
    /// The most tokens that the text may take
    #[arg(long, value_name = "TOKENS", default_value_t = RecallOptions::DEFAULT_BUDGET)]
    budget: usize,
}

impl Recall {
    pub fn run(self, settings: &Settings) -> Result {
        let memory = settings.open_for_matching()?;
        let options = RecallOptions::default().budget(self.budget);
        let mut options = self.app.iter().fold(options, |options, app| options.app(app));
        if let Some(path) = &self.page {
            let unreadable = |error| {
                Failure::new(
                    format!("{}: {error}", path.display()),
                    "give a UTF-8 file with the page's JSON or its tree",
                )
            };
            options = options.page(&std::fs::read_to_string(path).map_err(unreadable)?)?;
        }
        let recalled = memory.recall(&self.task, &options)?;
        if settings.json {
            return output::json(&recalled);
        }
        if recalled.text.is_empty() {
            eprintln!("Nothing in memory fits this task within {} tokens.", self.budget);
            note_if_unknown(&memory, self.app.as_deref())?;
        }
        output::lines(recalled.text.lines())
    }
}
