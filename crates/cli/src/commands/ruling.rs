use trodden::WorkflowSummary;

use crate::failure::{Failure, Result};
use crate::mending::proposal_lines;
use crate::output;
use crate::settings::Settings;

/// Put a tool's proposed version into use, or trust a workflow on your word
///
/// `trodden history TOOL` shows what a proposed version changes. A workflow that is unconfirmed, stale or retired is used
/// again.
#[derive(clap::Args)]
pub struct Approve {
    /// The tools' names, or the workflows' ids or the start of each
    #[arg(required = true)]
    id: Vec<String>,
    /// The app whose tools they are [default: the only one with such a tool]
    #[arg(long, value_name = "APP")]
    app: Option<String>,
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
        let (memory, app) = (settings.open()?, self.app.as_deref());
        let mut proposals = Vec::new();
        for name in &self.id {
            match memory.proposed_version(app, name)? {
                Some(proposal) => proposals.push(proposal),
                None if memory.tool(app, name).is_ok() || !proposals.is_empty() => {
                    return Err(Failure::new(
                        format!("no version of {name} waits for approval"),
                        "`trodden tools` shows those that do",
                    ));
                }
                None => return rule(&self.id, settings, trodden::Memory::approve),
            }
        }
        let mut lines = Vec::new();
        for (program, revised) in &proposals {
            memory.approve_version(&revised.app, &revised.name, revised.version)?;
            lines.push(format!("Approved version {} of {} of {}.", revised.version, revised.name, revised.app));
            lines.extend(proposal_lines(program, revised));
        }
        let approved: Vec<_> = proposals.into_iter().map(|(_, revised)| revised).collect();
        if settings.json { output::json(&approved) } else { output::lines(lines) }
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
