//! One attempt from request to report: what is checked before the browser starts, and what is kept afterwards.

use std::hash::{BuildHasher, RandomState};

use trodden::Memory;
use trodden_advice::lexicon::is_question;
use trodden_advice::task::{CheckedCall, Clause};
use trodden_page::journal::{Attempt, Write};
use trodden_page::redact;
use trodden_page::run::limits;
use trodden_page::text::{quote, quoted_values};
use trodden_tool::StopKind;

use crate::halt::{Cause, Halt};
use crate::ledger::{Ledger, blocked_by};
use crate::place::{origin, origins};
use crate::reading::Reading;
use crate::report::Stopped;
use crate::session::Session;
use crate::sources::caller::Caller;
use crate::sources::model::Model;
use crate::sources::replay::Replay;
use crate::unbegun::Unbegun;
use crate::{Error, Goal, Guide, Report, Request, Status, Supervisor, Written};

const MAX_KEY: usize = 200;

/// Does a task, or stops and hands over. An error means that nothing was done.
pub fn run(memory: &Memory, request: &Request, supervisor: &mut dyn Supervisor) -> Result<Report, Error> {
    origin(&request.url)?;
    if let Goal::Program(call) = &request.goal {
        return crate::interpreter::run(memory, request, std::slice::from_ref(call), supervisor);
    }
    let declared = crate::secrets::declared(memory, request)?;
    let (memory, request) = declared.as_ref().map_or((memory, request), |(memory, request)| (memory, request));
    attempt(memory, request, Reading::of(memory, request)?, supervisor, None)
}

/// Calls a program up to its first write, which is checked and never sent. It is done if that write was right.
pub fn rehearse(memory: &Memory, request: &Request, supervisor: &mut dyn Supervisor) -> Result<Report, Error> {
    let Goal::Program(call) = &request.goal else {
        let hint = "teach it with `trodden record --tool`, or walk its workflows with `trodden verify`";
        return Err(Error::Request { cause: "the tool has no program to rehearse".to_owned(), hint });
    };
    crate::interpreter::rehearse(memory, request, call, supervisor)
}

/// The same, with every step chosen by a guide. The rules that bind a model bind it too.
pub fn host(
    memory: &Memory,
    request: &Request,
    supervisor: &mut dyn Supervisor,
    guide: &mut dyn Guide,
) -> Result<Report, Error> {
    origin(&request.url)?;
    let mut reading = Reading::of(memory, request)?;
    (reading.bound, reading.may_improvise) = (Err(reading.bound.err().unwrap_or_default()), !reading.is_retired);
    attempt(memory, request, reading, supervisor, Some(guide))
}

fn attempt(
    memory: &Memory,
    request: &Request,
    mut reading: Reading,
    supervisor: &mut dyn Supervisor,
    guide: Option<&mut dyn Guide>,
) -> Result<Report, Error> {
    let origins = origins(memory, request, &reading.app)?;
    let attempt = attempt_for(memory, request, reading.app.clone(), reading.task.clone())?;
    if attempt.result.is_some() || attempt.is_unresolved() {
        return Ok(repeated(&attempt));
    } else if guide.is_none() {
        reading.widen(memory, request, Some(supervisor))?;
    }
    if guide.is_none() && !reading.programs.is_empty() {
        let request = &Request { retries_stop: request.retries_stop || reading.may_improvise, ..request.clone() };
        let report = crate::interpreter::run(memory, request, &reading.programs, supervisor)?;
        if !reading.may_improvise || !has_lost_its_way(&report) {
            return Ok(Report {
                model_calls: reading.meter.usage.calls,
                model_tokens: reading.meter.usage.tokens,
                ..report
            });
        }
        (reading.bound, reading.calls) = (Err(report.reason), Vec::new());
        supervisor.note("The model takes over, since the tool no longer fits the app");
    }
    let mut report = Report {
        app: attempt.app.clone(),
        key: attempt.key.clone(),
        writes: writes_of(&attempt),
        proposals: reading.proposals(memory),
        model_calls: reading.meter.usage.calls,
        model_tokens: reading.meter.usage.tokens,
        ..Report::default()
    };
    let tools = reading.tools(request);
    let Reading { bound, may_improvise, calls, guesses, meter, task, is_unknown, .. } = reading;
    let unbegun = Unbegun { memory, request, task: &task, is_unknown, tools: &tools, guesses: &guesses };
    // What a model wrote is no clause of the task, and a model may read it otherwise now. Nobody can tell what is left then.
    let is_elsewhere = |write: &Write| {
        let clause = bound.iter().find_map(|bound| bound.clauses.get(write.clause));
        write.is_free
            || bound.is_err()
            || !calls.is_empty() && clause.is_none_or(|clause| clause.signature() != write.signature)
    };
    let is_cut_short = attempt.writes.iter().any(is_elsewhere);
    let bound = match bound {
        _ if is_cut_short => {
            let reason = "the attempt with this key has made these writes and never ended; look at the app's records, and ask for the rest under a new key";
            return Ok(Report { reason: reason.to_owned(), repeated: true, ..report });
        }
        Err(reason) if !may_improvise => return Ok(unbegun.keep(Report { reason, ..report }, supervisor)),
        Err(reason) if guide.is_none() && !(calls.is_empty() && report.proposals.is_empty()) => {
            supervisor.note(&format!("The model does the task itself, since {reason}"));
            None
        }
        bound => bound.ok(),
    };
    let mut ledger = Ledger::new(memory, attempt);
    let clauses = bound.as_ref().map_or(&[][..], |bound| &bound.clauses);
    let count = clauses.len();
    if count > 0 && (0..count).all(|clause| ledger.is_confirmed(clause)) {
        return Ok(Report {
            status: Status::Done,
            reason: "its writes were made before".to_owned(),
            repeated: true,
            ..report
        });
    }
    let writes = clauses.iter().enumerate().filter(|(_, clause)| clause.first_write().is_some());
    for write in writes.map(|(index, clause)| clause.write(index)) {
        if let Some(other) = memory.blocker(&ledger.attempt, &write)? {
            return Ok(unbegun.keep(Report { reason: blocked_by(&other), ..report }, supervisor));
        }
    }

    // A model may change any record that the task names.
    let is_by_model = bound.is_none() && guide.is_none() && !is_question(&ledger.attempt.task);
    let task = ledger.attempt.task.clone();
    let records = if is_by_model { quoted_values(&task) } else { clauses.iter().flat_map(Clause::subjects).collect() };
    if let Err(Halt::Stop { reason, .. }) = ledger.take_turns(&records, request, supervisor) {
        return Ok(unbegun.keep(Report { reason, retryable: true, ..report }, supervisor));
    }
    let owner = request
        .pool
        .as_ref()
        .zip(bound.as_ref())
        .and_then(|(pool, bound)| pool.owner(memory, request, &report.app, bound));
    let mut session = Session::start(memory, request, origins, supervisor, ledger, owner)?;
    (session.meter, session.calls, session.tools) = (meter, calls.iter().map(CheckedCall::plain).collect(), tools);
    let replayed = bound.map(|bound| {
        let mut replay = Replay(session.adopt(bound));
        let mut driven = session.drive(&mut replay);
        if driven.as_ref().is_err_and(|halt| may_be_due_to_earlier_task(&session, halt)) {
            session.note("Trying again in a fresh browser");
            driven = session.renew().and_then(|()| session.drive(&mut replay));
        }
        driven.map_err(|halt| session.blame(halt))
    });
    let may_take_over = may_improvise && !session.ledger().may_have_written();
    let ended = match (replayed, guide) {
        (None, Some(guide)) => session.drive(&mut Caller::new(guide)),
        (None, None) => session.drive(&mut Model::after(None)),
        // A model can't tell which of two namesakes is meant, and gets past no outage and no refusal of the user's.
        (Some(Err(Halt::Stop { reason, cause: Cause::Task | Cause::Workflow(_) | Cause::Unfamiliar })), _)
            if may_take_over =>
        {
            session.note(&format!("The model takes over, since memory {reason}"));
            let settled = session.ledger().settle(false);
            settled.map_err(Halt::from).and_then(|()| session.drive(&mut Model::after(Some(reason))))
        }
        (Some(ended), _) => ended,
    };
    let ended = ended.map_err(|halt| session.blame(halt));
    // The task is over, so a store that fails now must not hide how it ended.
    if let Err(error) = session.conclude(ended, count, &mut report) {
        session.note(&format!("The run could not be stored: {error}"));
    }
    // Another request with this key may have written meanwhile, and then "stopped" would be untrue.
    let (own, has_journalled) = {
        let ledger = session.ledger();
        (ledger.attempt.clone(), ledger.has_journalled)
    };
    // What a stop has left half done must not reach the next task.
    if session.free.is_none() && report.status == Status::Done {
        session.keep_browser();
    }
    let stored = (own.is_keyed && !has_journalled).then(|| memory.attempt(&own.key).ok().flatten()).flatten();
    Ok(stored.filter(|stored| stored.writes.len() != own.writes.len()).map_or(report, |stored| repeated(&stored)))
}

/// Whether a program has stopped, with nothing sent, at a page that isn't as it expects.
fn has_lost_its_way(report: &Report) -> bool {
    let is_lost = |own: &Stopped| matches!(own.kind, StopKind::Element | StopKind::Read | StopKind::NotSent);
    report.writes.is_empty() && report.sent.is_empty() && report.stop.as_ref().is_some_and(is_lost)
}

/// An earlier task may have left a filter or a dead session behind.
fn may_be_due_to_earlier_task(session: &Session, halt: &Halt) -> bool {
    session.is_warm
        && !session.ledger().has_journalled
        && !session.request.is_called_off()
        && !matches!(halt, Halt::Stop { cause: Cause::Namesakes, .. })
}

/// The answer to a request whose key names an attempt that has ended, or that has written and not ended.
pub fn repeated(attempt: &Attempt) -> Report {
    let unended = || Report {
        status: Status::Unknown,
        reason: format!(
            "the attempt with this key sent a write and hasn't seen its result; if it is no longer running, look at the app's records, then run `trodden resolve {}`",
            attempt.key
        ),
        app: attempt.app.clone(),
        key: attempt.key.clone(),
        writes: writes_of(attempt),
        ..Report::default()
    };
    let first = attempt.result.clone().and_then(|result| serde_json::from_value(result).ok());
    Report { repeated: true, ..first.unwrap_or_else(unended) }
}

/// The attempt that the request's key names, or a new one.
pub fn attempt_for(memory: &Memory, request: &Request, app: String, task: String) -> Result<Attempt, Error> {
    limits::check_name(&app).and_then(|()| limits::check_task(&task)).map_err(trodden::Error::from)?;
    let at = jiff::Timestamp::now();
    let calls = match &request.goal {
        Goal::Calls { calls, .. } => {
            calls.iter().map(|call| call.identity(|value| memory.secrets().mask(value))).collect()
        }
        Goal::Program(call) => call.identity(memory),
        _ => String::new(),
    };
    let Some(key) = &request.key else {
        let key = format!("a-{:012x}", RandomState::new().hash_one(at) >> 16);
        return Ok(Attempt { key, app, task, at: at.as_second(), ..Attempt::default() });
    };
    let unusable =
        |cause: String| Err(Error::Request { cause, hint: "give each request a key of its own, such as a job's id" });
    // A key whose write the app refused is free, for other values too.
    let is_used = |known: &Attempt| known.is_forgotten || known.result.is_some() || !known.writes.is_empty();
    match memory.attempt(key)?.filter(is_used) {
        _ if key.trim().is_empty() || key.len() > MAX_KEY => unusable(format!("a key has 1 to {MAX_KEY} characters")),
        _ if memory
            .secrets()
            .get(redact::PASSWORD)
            .is_some_and(|password| password.len() > 7 && key.contains(password)) =>
        {
            unusable("the key holds a secret".to_owned())
        }
        Some(known) if known.is_forgotten => {
            unusable(format!("the key {} was used for a write of a task that has been forgotten", quote(key)))
        }
        Some(known)
            if known.app != app
                || known.calls != calls
                || calls.is_empty() && !redact::is_masked_as(&task, &known.task) =>
        {
            unusable(format!("the key {} was used for {} on {}", quote(key), quote(&known.task), quote(&known.app)))
        }
        known => Ok(known.unwrap_or(Attempt {
            key: key.clone(),
            is_keyed: true,
            calls,
            app,
            task,
            at: at.as_second(),
            ..Attempt::default()
        })),
    }
}

pub fn writes_of(attempt: &Attempt) -> Vec<Written> {
    attempt
        .writes
        .iter()
        .map(|write| Written { write: write.description.clone(), confirmed: write.is_confirmed })
        .collect()
}
