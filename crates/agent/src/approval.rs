//! A write that waits for a person's yes. The gate asks for it, so the yes is for the very request that leaves.

use trodden::{Decision, Memory};
use trodden_tool::{Foreseen, Stop, StopKind};

use crate::error::{OrStop, Outcome};
use crate::report::Report;
use crate::request::Request;

/// Who has said yes, or else the stop.
pub fn approver(decision: Option<Decision>) -> Outcome<String> {
    match decision {
        Some(Decision { is_yes: true, by }) => Ok(by),
        Some(Decision { by, .. }) => Err(Stop::new(StopKind::Declined, format!("{by} has said no to this write"))),
        None => Err(Stop::new(StopKind::Approval, "its write waits for a person's approval")),
    }
}

/// Puts writes before the tenant's people, and makes a report the stop that says so.
pub fn ask(memory: &Memory, request: &Request, writes: Vec<Foreseen>, report: &mut Report) -> trodden::Result<()> {
    let approval = memory.ask_approval(&report.app, &request.asker.name, writes)?;
    let reason = format!(
        "it waits for a person's approval, in the console or by `trodden approve {}`; then make the same call again",
        approval.id
    );
    (report.reason, report.approval) = (reason, Some(approval));
    report.stop.get_or_insert(crate::report::Stopped::of(StopKind::Approval));
    Ok(())
}

/// For a task that has no program, and so no rehearsal. Gives who has said yes to its words, or the stop.
pub fn clear_task(memory: &Memory, request: &Request, task: &str, report: &mut Report) -> Outcome {
    let user = request.username().map_or("", String::as_str);
    let write = Foreseen::of_task(task, &[&report.app, &request.url, user]);
    match approver(memory.use_decision_on(&write).or_stop()?) {
        Ok(by) => report.approved_by = Some(by),
        Err(stop) if stop.kind == StopKind::Approval => {
            ask(memory, request, vec![write], report).or_stop()?;
            return Err(Stop::new(stop.kind, report.reason.clone()));
        }
        Err(stop) => return Err(stop),
    }
    Ok(())
}
