//! What stands around every call: its entry in the audit trail, and the question to a person who is there.

use std::hash::{BuildHasher, RandomState};

use trodden::{CallEntry, CalledTool, Decision, Memory};

use crate::error::Error;
use crate::place::app_of;
use crate::report::Report;
use crate::request::{Goal, Request, Supervisor};

pub type Work<'a> = dyn FnMut(&Request, &mut dyn Supervisor) -> Result<Report, Error> + 'a;

/// Does the work again each time that the supervisor has said yes to what it waits for.
pub fn with_approvals(
    memory: &Memory,
    request: &Request,
    supervisor: &mut dyn Supervisor,
    work: &mut Work,
) -> Result<Report, Error> {
    let mut report = audited(memory, request, supervisor, work)?;
    while let Some(approval) = report.approval.as_ref().filter(|own| !report.repeated && own.decision.is_none())
        && let Some(is_yes) = supervisor.approves(approval)
    {
        memory.answer_approval(&approval.id, Decision { is_yes, by: request.asker.name.clone() })?;
        // Under its key it goes on after the writes that it has made.
        let key = request.key.clone().or((!report.writes.is_empty()).then_some(report.key));
        report = audited(memory, &Request { key, ..request.clone() }, supervisor, work)?;
    }
    Ok(report)
}

/// Work that may write is in the trail before it begins, so a process that is killed leaves its entry too.
pub fn audited(
    memory: &Memory,
    request: &Request,
    supervisor: &mut dyn Supervisor,
    work: &mut Work,
) -> Result<Report, Error> {
    let (mut entry, may_write) = begun(memory, request);
    if may_write {
        memory.note_call(&entry)?;
    }
    let ended = work(request, supervisor);
    entry.outcome = "refused".to_owned();
    if let Ok(report) = &ended {
        entry.outcome = format!("{:?}", report.status).to_lowercase();
        (entry.app, entry.key, entry.run) = (report.app.clone(), Some(report.key.clone()), report.run.clone());
        (entry.stop, entry.repeated) = (report.stop.as_ref().map(|stop| stop.kind), report.repeated);
        entry.by_model |= report.model_calls > 0 && matches!(request.goal, Goal::Task(_));
        entry.approved_by.clone_from(&report.approved_by);
        if !report.tools.is_empty() {
            entry.tools.clone_from(&report.tools);
        }
    }
    // The call is over, so a store that fails now must not hide how it ended.
    if let Err(error) = memory.note_call(&entry) {
        supervisor.note(&format!("The audit trail can't be kept: {error}"));
    }
    ended
}

fn begun(memory: &Memory, request: &Request) -> (CallEntry, bool) {
    let called = |tool: &str, version| CalledTool { tool: tool.to_owned(), version };
    let (tools, may_write) = match &request.goal {
        Goal::Program(call) => (
            vec![called(&call.program.tool, memory.version_of(&call.program).ok().flatten())],
            call.program.may_write(),
        ),
        Goal::Calls { calls, .. } => (
            calls.iter().map(|call| called(call.tool.name(), None)).collect(),
            calls.iter().any(|call| call.tool.writes()),
        ),
        Goal::Task(_) | Goal::Workflow(_) => (Vec::new(), true),
    };
    let at = jiff::Timestamp::now();
    let entry = CallEntry {
        id: format!("e-{:016x}", RandomState::new().hash_one(at)),
        at: at.strftime("%Y-%m-%dT%H:%M:%SZ").to_string(),
        app: trodden_page::text::shorten(&app_of(memory, request).unwrap_or_default(), 500),
        caller: request.asker.name.clone(),
        by_model: request.asker.is_model,
        username: request.username().map(|user| memory.secrets().mask(user)),
        tools,
        is_process: matches!(&request.goal, Goal::Program(call) if call.program.is_process()),
        outcome: "begun".to_owned(),
        key: request.key.as_ref().map(|key| trodden_page::text::shorten(key, 200)),
        ..CallEntry::default()
    };
    (entry, may_write)
}
