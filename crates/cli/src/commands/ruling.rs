use trodden::{Approval, Decision, Memory, WorkflowSummary};

use crate::failure::{Failure, Result};
use crate::mending::proposal_lines;
use crate::output;
use crate::settings::{Settings, local_user};

/// Say yes to a call that waits, put a tool's proposed version into use, or trust a workflow on your word
///
/// With no id, it lists the calls that wait for a person. `trodden history TOOL` shows what a proposed version changes. A workflow that is unconfirmed, stale or retired is used
/// again.
#[derive(clap::Args)]
pub struct Approve {
    /// The approvals' ids, the tools' names, or the workflows' ids or the start of each
    id: Vec<String>,
    /// Say no to the calls
    #[arg(long, requires = "id")]
    deny: bool,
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
        if self.id.iter().all(|id| is_approval(id)) || self.deny {
            return answer(&memory, &self.id, !self.deny, settings);
        }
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

fn is_approval(id: &str) -> bool {
    id.strip_prefix("y-").is_some_and(|rest| rest.bytes().all(|own| own.is_ascii_hexdigit()))
}

/// With no ids, it lists those that wait.
fn answer(memory: &Memory, ids: &[String], is_yes: bool, settings: &Settings) -> Result {
    let answer = |id: &String| memory.answer_approval(id, Decision { is_yes, by: local_user() });
    let approvals = if ids.is_empty() {
        memory.waiting_approvals()?
    } else {
        ids.iter().map(answer).collect::<trodden::Result<_>>()?
    };
    if settings.json {
        return output::json(&approvals);
    } else if approvals.is_empty() {
        return output::lines(["No call waits for approval."]);
    }
    let lines = |own: &Approval| {
        let state =
            own.decision.as_ref().map_or("waits", |decision| if decision.is_yes { "is approved" } else { "is denied" });
        let writes = own.writes.iter().flat_map(|write| write.lines()).map(|line| format!("  {line}"));
        [format!("{} {state}. In {}, {} asks for:", own.id, own.app, own.caller)]
            .into_iter()
            .chain(writes)
            .collect::<Vec<_>>()
    };
    output::lines(approvals.iter().flat_map(lines))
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
