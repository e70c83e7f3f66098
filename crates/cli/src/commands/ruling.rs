use trodden::WorkflowSummary;

use crate::failure::Result;
use crate::output;
use crate::settings::Settings;

/// Trust a workflow on your word: an unconfirmed, stale or retired one is used again
#[derive(clap::Args)]
pub struct Approve {
    /// The workflows' ids, or the start of each
    #[arg(required = true)]
    id: Vec<String>,
}

/// Take a workflow out of use, and keep its history
///
/// It is not recalled, suggested or run until it is approved, whatever new runs show it.
#[derive(clap::Args)]
pub struct Retire {
    /// The workflows' ids, or the start of each
    #[arg(required = true)]
    id: Vec<String>,
}

impl Approve {
    pub fn run(self, settings: &Settings) -> Result {
        rule(&self.id, settings, trodden::Memory::approve)
    }
}

impl Retire {
    pub fn run(self, settings: &Settings) -> Result {
        rule(&self.id, settings, trodden::Memory::retire)
    }
}

/// One wrong id changes nothing.
fn rule(
    ids: &[String],
    settings: &Settings,
    ruling: fn(&trodden::Memory, &str) -> trodden::Result<WorkflowSummary>,
) -> Result {
    let memory = settings.open()?;
    ids.iter().try_for_each(|id| memory.history(id).map(drop))?;
    let workflows = ids.iter().map(|id| ruling(&memory, id)).collect::<trodden::Result<Vec<_>>>()?;
    if settings.json {
        return output::json(&workflows);
    }
    output::lines(
        workflows.iter().map(|workflow| format!("{} is {}: {}", workflow.id, workflow.status, workflow.description)),
    )
}
