use trodden::HistoryEntry;

use crate::failure::Result;
use crate::output;
use crate::settings::Settings;

/// Show a workflow's versions and what has happened to it, or restore a version
#[derive(clap::Args)]
pub struct History {
    /// A workflow's id, or the start of one
    id: String,
    /// Make a new version that is the same as this one
    #[arg(long, value_name = "VERSION")]
    restore: Option<usize>,
}

impl History {
    pub fn run(self, settings: &Settings) -> Result {
        let memory = settings.open()?;
        let workflow = match self.restore {
            Some(version) => memory.restore(&self.id, version)?,
            None => memory.show(&self.id)?.summary,
        };
        let history = memory.history(&workflow.id)?;
        if settings.json {
            return output::json(&history);
        }
        let heading = format!("{} ({}, {})", workflow.description, workflow.id, workflow.status);
        let callees = workflow.calls.iter().map(|id| format!("  calls {id}, which has a history of its own"));
        output::lines([heading].into_iter().chain(callees).chain(history.iter().flat_map(lines)))
    }
}

fn lines(entry: &HistoryEntry) -> Vec<String> {
    let version = entry.version.map(|number| format!("Version {number}: ")).unwrap_or_default();
    let at = entry.at.as_ref().map(|at| format!(" at {at}")).unwrap_or_default();
    let run = entry.run.as_ref().map(|run| format!(" by the run {run}")).unwrap_or_default();
    let changes = entry.changes.iter().map(|change| format!("  {change}"));
    let steps = entry.steps.iter().zip(1..).map(|(step, number)| format!("{number:>5}. {step}"));
    [String::new(), format!("{version}{}{at}{run}", entry.event)].into_iter().chain(changes).chain(steps).collect()
}
