//! A process: a tool whose steps call other tools.
//!
//! Its arguments are checked against each tool first. A `Walk` then goes through its calls twice: ahead, where it asks the
//! first questions and rehearses what it can, and for real. Each call has a key of its own, so the journal makes a second try
//! go on where the first one stopped.

mod callee;
mod walk;

use std::time::Duration;

use trodden::{CalledTool, Memory, ProcessProgress, ProgramCall, Turns};
use trodden_page::journal::{Attempt, Write};
use trodden_tool::StopKind;

use self::callee::Callee;
use self::walk::{Mode, Walk, values_of};
use crate::approval;
use crate::error::Error;
use crate::keys::{attempt_for, is_generated, place_of, repeated};
use crate::pool::Pool;
use crate::report::{Planned, Preview, Report, Status, Taken, Written};
use crate::request::{Goal, Request, Supervisor};
use crate::secrets::with_secret_arguments;

const TICK: Duration = Duration::from_millis(100);
/// How deep processes may call each other, which also ends one that calls itself.
const MAX_DEPTH: usize = 4;

/// A process's progress before its first call.
pub fn beginning(memory: &Memory, request: &Request, call: &ProgramCall, key: &str) -> ProcessProgress {
    ProcessProgress::new(memory, key, call, place_of(request))
}

/// Each call's tool, once the arguments that are known fit them all.
fn callees(memory: &Memory, request: &Request, call: &ProgramCall) -> Result<Vec<Callee>, Error> {
    let values = values_of(call);
    call.program.calls.iter().map(|own| Callee::checked(memory, request, &values, own)).collect()
}

fn not_ready(call: &ProgramCall, callees: &[Callee]) -> Option<String> {
    let own = call.program.why_not_ready();
    own.or_else(|| callees.iter().find_map(Callee::problem))
}

pub fn preview(memory: &Memory, request: &Request, call: &ProgramCall) -> Result<Preview, Error> {
    let (memory, values) = (&with_secret_arguments(memory, &call.program, &call.arguments), values_of(call));
    let callees = match callees(memory, request, call) {
        Ok(callees) => callees,
        Err(error) => {
            return Ok(Preview {
                app: call.program.app.clone(),
                reason: Some(error.to_string()),
                ..Preview::default()
            });
        }
    };
    let step = |(own, callee): (&trodden_tool::program::Call, &Callee)| Taken {
        step: memory.secrets().mask(&own.in_words(&|template| values.in_words(template))),
        writes: callee.tool.writes,
        ..Taken::default()
    };
    let plan =
        Planned { task: call.in_words(memory), steps: call.program.calls.iter().zip(&callees).map(step).collect() };
    Ok(Preview {
        app: call.program.app.clone(),
        plan: vec![plan],
        reason: not_ready(call, &callees),
        ..Preview::default()
    })
}

/// Asks the questions before its first write, and rehearses each write that needs no other.
pub fn rehearse(
    memory: &Memory,
    request: &Request,
    call: &ProgramCall,
    supervisor: &mut dyn Supervisor,
) -> Result<Report, Error> {
    let (memory, request) = (&with_secret_arguments(memory, &call.program, &call.arguments), &with_pool(request, call));
    let (callees, mut progress) = (callees(memory, request, call)?, beginning(memory, request, call, ""));
    let report = Report { app: call.program.app.clone(), ..Report::default() };
    if let Some(reason) = not_ready(call, &callees) {
        return Ok(report.stopped(StopKind::NotReady, reason));
    }
    Ok(Walk::new(memory, call, &callees, &mut progress, Mode::Rehearsal, supervisor).go(report).0)
}

fn with_pool(request: &Request, call: &ProgramCall) -> Request {
    let mut request = request.clone();
    request.pool.get_or_insert_with(|| Pool::new(2 * call.program.calls.len(), Duration::from_secs(600)));
    request.asker.always_needs_approval = request.asker.needs_approval(Memory::asks_of(&call.program));
    request
}

pub fn run(
    memory: &Memory,
    request: &Request,
    call: &ProgramCall,
    supervisor: &mut dyn Supervisor,
) -> Result<Report, Error> {
    run_within(memory, request, call, supervisor, 0)
}

fn run_within(
    memory: &Memory,
    request: &Request,
    call: &ProgramCall,
    supervisor: &mut dyn Supervisor,
    depth: usize,
) -> Result<Report, Error> {
    let (memory, request) = (&with_secret_arguments(memory, &call.program, &call.arguments), &with_pool(request, call));
    let (app, callees) = (&call.program.app, callees(memory, request, call)?);
    let asked = attempt_for(memory, request, app.clone(), call.in_words(memory))?;
    if asked.result.is_some() {
        return Ok(repeated(&asked));
    }
    let key = unfinished_key(memory, &beginning(memory, request, call, &asked.key))?.unwrap_or(asked.key.clone());
    let request = &Request { key: Some(key.clone()), ..request.clone() };
    let tool = CalledTool { tool: call.program.tool.clone(), version: memory.version_of(&call.program)? };
    let report = Report { app: app.clone(), key: key.clone(), tools: vec![tool], ..Report::default() };
    let too_deep = (depth == MAX_DEPTH).then(|| format!("processes call each other more than {MAX_DEPTH} deep"));
    if let Some(reason) = not_ready(call, &callees).or(too_deep) {
        return Ok(report.stopped(StopKind::NotReady, reason));
    }
    let mut turn = Turns::new(memory, app);
    while !turn.take(&[&format!("process {key}")], || false)? {
        if request.is_called_off() {
            return Ok(report.stopped(StopKind::Outage, "it was called off while another try of it was under way"));
        }
        std::thread::sleep(TICK);
    }
    let mut attempt = attempt_for(memory, request, app.clone(), call.in_words(memory))?;
    if attempt.result.is_some() {
        return Ok(repeated(&attempt));
    }
    let mut progress = resumed(memory, beginning(memory, request, call, &key))?;
    let (mut report, waiting) = Walk::new(memory, call, &callees, &mut progress, Mode::Ahead, supervisor).go(report);
    if report.status == Status::Done && !waiting.is_empty() {
        report.status = Status::Stopped;
        approval::ask(memory, request, waiting, &mut report)?;
    } else if report.status == Status::Done {
        let blank = Report { app: report.app, key: report.key, tools: report.tools, ..Report::default() };
        let make = |memory: &Memory, request: &Request, supervisor: &mut dyn Supervisor| match &request.goal {
            Goal::Program(call) if call.program.is_process() => {
                run_within(memory, request, call, supervisor, depth + 1)
            }
            _ => crate::attempt::run(memory, request, supervisor),
        };
        report = Walk::new(memory, call, &callees, &mut progress, Mode::Real(&make), supervisor).go(blank).0;
    }
    if report.status == Status::Done {
        check(&mut report, supervisor);
    }
    // The calls are over, so a store that fails now must not hide how they ended.
    let kept = if report.status == Status::Done {
        let write = |(clause, own): (usize, &Written)| Write {
            clause,
            signature: format!("{} {clause}", progress.name),
            description: own.write.clone(),
            is_free: false,
            is_confirmed: true,
        };
        (attempt.writes, attempt.result) =
            (report.writes.iter().enumerate().map(write).collect(), Some(serde_json::json!(report)));
        // It may have gone on under an earlier call's key, and its own may come again too.
        let keys = [asked.key, key.clone()];
        let ended =
            keys.into_iter().try_for_each(|key| memory.update_attempt(&Attempt { key, ..attempt.clone() }, true));
        let ended = ended.and_then(|()| memory.end_progress(&key));
        ended.and_then(|()| memory.note_state(call, trodden::State::Proven))
    } else if progress.written.is_empty() {
        memory.end_progress(&key)
    } else {
        memory.set_progress(&ProcessProgress { has_stopped: true, ..progress })
    };
    if let Err(error) = kept {
        supervisor.note(&format!("The progress of the process can't be kept: {error}"));
    }
    Ok(report)
}

/// A call with no key of the caller's goes on with an unfinished one that has written only what it would.
fn unfinished_key(memory: &Memory, new: &ProcessProgress) -> trodden::Result<Option<String>> {
    if !is_generated(&new.key) || memory.progress(&new.key)?.is_some() {
        return Ok(None);
    }
    let mut unfinished = memory.unfinished_processes(Some(&new.app))?.into_iter();
    Ok(unfinished.find(|old| is_generated(&old.key) && old.is_continued_by(new)).map(|old| old.key))
}

fn resumed(memory: &Memory, new: ProcessProgress) -> Result<ProcessProgress, Error> {
    match memory.progress(&new.key)? {
        Some(old) if (&old.app, &old.tool, &old.place) != (&new.app, &new.tool, &new.place) => Err(Error::Request {
            cause: format!(
                "the key is that of an unfinished call of {}, or of one at another address or by another user",
                old.tool
            ),
            hint: "give each request a key of its own, such as a job's id",
        }),
        Some(old) => Ok(ProcessProgress { round: old.round + 1, arguments: new.arguments, has_stopped: false, ..old }),
        None => Ok(new),
    }
}

/// Each call has been proven, so a check that fails leaves nothing in doubt that the journal could settle.
fn check(report: &mut Report, supervisor: &mut dyn Supervisor) {
    match supervisor.check(report) {
        Some(true) => report.verified = true,
        Some(false) => {
            let reason = format!("the check failed, although {}", report.reason);
            *report = Report { status: Status::Stopped, ..std::mem::take(report).stopped(StopKind::Differs, reason) };
        }
        None => {}
    }
}
