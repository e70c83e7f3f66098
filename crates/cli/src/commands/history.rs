use trodden::HistoryEntry;

use crate::failure::Result;
use crate::output;
use crate::settings::Settings;

/// Show a tool's or a workflow's versions and what has happened to it, or restore a version
#[derive(clap::Args)]
pub struct History {
    /// A tool's name, `_sign_in`, or a workflow's id or the start of one
    id: String,
    /// The app whose tool it is [default: the only one with such a tool]
    #[arg(long, value_name = "APP")]
    app: Option<String>,
    /// Make a new version that is the same as this one
    #[arg(long, value_name = "VERSION")]
    restore: Option<usize>,
}

impl History {
    pub fn run(self, settings: &Settings) -> Result {
        let memory = settings.open()?;
        if super::show::program_text(&memory, self.app.as_deref(), &self.id)?.is_some() {
            if let Some(version) = self.restore {
                memory.restore_program(self.app.as_deref(), &self.id, version)?;
            }
            let history = memory.program_history(self.app.as_deref(), &self.id)?;
            return if settings.json { output::json(&history) } else { output::lines(program_lines(&history)) };
        }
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

/// The first version whole, and each later one by what it changed.
fn program_lines(history: &[HistoryEntry]) -> Vec<String> {
    let changed = |(at, entry): (usize, &HistoryEntry)| {
        let mut entry = entry.clone();
        let text = std::mem::take(&mut entry.steps);
        if at == 0 {
            entry.changes = text;
        }
        lines(&entry)
    };
    history.iter().enumerate().flat_map(changed).skip(1).collect()
}

fn lines(entry: &HistoryEntry) -> Vec<String> {
    let version = entry.version.map(|number| format!("Version {number}: ")).unwrap_or_default();
    let at = entry.at.as_ref().map(|at| format!(" at {at}")).unwrap_or_default();
    let run = entry.run.as_ref().map(|run| format!(" by the run {run}")).unwrap_or_default();
    let changes = entry.changes.iter().map(|change| format!("  {change}"));
    let steps = entry.steps.iter().zip(1..).map(|(step, number)| format!("{number:>5}. {step}"));
    [String::new(), format!("{version}{}{at}{run}", entry.event)].into_iter().chain(changes).chain(steps).collect()
}
