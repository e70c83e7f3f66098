//! A task by untaught steps, from the checks before its browser starts to its report.

use trodden::{CalledTool, Memory};
use trodden_advice::lexicon::is_question;
use trodden_advice::task::{BoundTask, CheckedCall, Clause, call_of};
use trodden_page::journal::{Attempt, Write};
use trodden_page::text::quoted_values;
use trodden_tool::{Stop, StopKind};

use crate::approval;
use crate::error::Error;
use crate::keys::{attempt_for, repeated, writes_of};
use crate::ledger::{Ledger, blocked_by};
use crate::place::origins;
use crate::pool::{Owner, User};
use crate::reading::Reading;
use crate::report::{Report, Status};
use crate::request::{Goal, Request, Supervisor};
use crate::task_browser::TaskBrowser;
use crate::untaught::early_stop::EarlyStop;
use crate::untaught::halt::{Halt, OrHalt};
use crate::untaught::session::{Meaning, Session};
use crate::untaught::sources::caller::{Caller, Guide};
use crate::untaught::sources::model::Model;
use crate::untaught::sources::replay::Replay;
use crate::untaught::tab::Tab;
use crate::untaught::walk::Ending;

pub fn run(
    memory: &Memory,
    request: &Request,
    reading: Reading,
    supervisor: &mut dyn Supervisor,
    guide: Option<&mut dyn Guide>,
) -> Result<Report, Error> {
    let attempt = attempt_for(memory, request, reading.app.clone(), reading.task.clone())?;
    let mut report = Report {
        app: attempt.app.clone(),
        key: attempt.key.clone(),
        writes: writes_of(&attempt),
        proposals: reading.proposals(memory),
        model_calls: reading.meter.usage.calls,
        model_tokens: reading.meter.usage.tokens,
        ..Report::default()
    };
    if is_cut_short(&attempt, &reading) {
        let reason = "the attempt with this key has made these writes and never ended; look at the app's records, and ask for the rest under a new key";
        return Ok(Report { repeated: true, ..report.stopped(StopKind::Declined, reason) });
    }
    let mut ledger = Ledger::new(memory, attempt);
    let count = reading.bound.as_ref().map_or(0, |bound| bound.clauses.len());
    if count > 0 && (0..count).all(|clause| ledger.is_confirmed(clause)) {
        return Ok(Report {
            status: Status::Done,
            reason: "its writes were made before".to_owned(),
            repeated: true,
            ..report
        });
    }
    let tools = reading.tools(request);
    report.tools = tools.iter().map(|tool| CalledTool { tool: tool.clone(), version: None }).collect();
    if needs_approval(memory, request, &reading)
        && let Err(stop) = approval::clear_task(memory, request, &reading.task, &mut report)
    {
        return Ok(report.stopped(stop.kind, stop.reason));
    } else if let Some(stop) = obstacle(memory, request, &reading, &mut ledger, guide.is_some(), supervisor)? {
        let early_stop = EarlyStop {
            memory,
            request,
            task: &reading.task,
            is_unknown: reading.is_unknown,
            tools: &tools,
            guesses: &reading.guesses,
        };
        return Ok(early_stop.keep(report.stopped(stop.kind, stop.reason), supervisor));
    }
    let example = call_to_compile(request, &reading);
    let Reading { app, bound, calls, meter, may_improvise, elsewhere, .. } = reading;
    if let Err(reason) = &bound
        && guide.is_none()
        && !(calls.is_empty() && report.proposals.is_empty())
    {
        supervisor.note(&format!("The model does the task itself, since {reason}"));
    }
    let owner = bound.as_ref().ok().and_then(|bound| owner(memory, request, &app, bound));
    let browser = TaskBrowser::open(memory, request, &app, origins(memory, request, &app)?, owner)?;
    let (declared, hints) = elsewhere.unzip();
    let meaning = Meaning {
        tools,
        calls: calls.iter().map(CheckedCall::plain).collect(),
        declared: declared.as_ref().map(CheckedCall::plain),
        hints: hints.unwrap_or_default(),
    };
    let mut session = Session::new(Tab::new(memory, request, browser, ledger, supervisor)?, meaning, meter);
    let ended = match (bound, guide) {
        (Ok(bound), _) => follow(&mut session, bound, example.as_ref(), may_improvise),
        (Err(_), Some(guide)) => session.witness(None).and_then(|()| session.drive(&mut Caller::new(guide))),
        (Err(_), None) => session.witness(declared.as_ref()).and_then(|()| session.drive(&mut Model::after(None))),
    };
    let ended = ended.map_err(|halt| session.tab.blame(halt));
    // The task is over, so a store that fails now must not hide how it ended.
    match session.conclude(ended, count, &mut report) {
        Ok(()) => session.complete_tool(example, &report),
        Err(error) => session.tab.note(&format!("The run could not be stored: {error}")),
    }
    Ok(finish(session, report))
}

/// Whether a stored run is to be followed whose tool waits for a person's yes.
fn needs_approval(memory: &Memory, request: &Request, reading: &Reading) -> bool {
    let clauses = reading.bound.iter().flat_map(|bound| &bound.clauses).filter(|clause| clause.first_write().is_some());
    for clause in clauses {
        let tool = clause.found.tool_name().filter(|_| !matches!(request.goal, Goal::Workflow(_)));
        let own = tool.and_then(|name| memory.tool(Some(&reading.app), name).ok()).map(|tool| tool.approval);
        if request.asker.needs_approval(own.unwrap_or_else(|| Memory::asks_of_task(&clause.description()))) {
            return true;
        }
    }
    false
}

/// What a model wrote is no clause of the task, and a model may read it otherwise now. Nobody can tell what is left then.
fn is_cut_short(attempt: &Attempt, Reading { bound, calls, .. }: &Reading) -> bool {
    let Ok(bound) = bound else { return !attempt.writes.is_empty() };
    let is_another =
        |write: &Write| bound.clauses.get(write.clause).is_none_or(|clause| clause.signature() != write.signature);
    attempt.writes.iter().any(|write| write.is_free || !calls.is_empty() && is_another(write))
}

/// Why a task isn't begun. If there is nothing, the ledger has its turn on the task's records.
fn obstacle(
    memory: &Memory,
    request: &Request,
    reading: &Reading,
    ledger: &mut Ledger,
    is_guided: bool,
    supervisor: &mut dyn Supervisor,
) -> Result<Option<Stop>, Error> {
    let records = match &reading.bound {
        Err(reason) if !reading.may_improvise => {
            return Ok(Some(Stop::new(
                if reading.is_unknown { StopKind::Wording } else { StopKind::NotReady },
                reason,
            )));
        }
        Err(_) if is_guided || is_question(&reading.task) => Vec::new(),
        // A model may change any record that the task names.
        Err(_) => quoted_values(&reading.task),
        Ok(bound) => {
            for (index, clause) in bound.clauses.iter().enumerate().filter(|(_, clause)| clause.first_write().is_some())
            {
                if let Some(other) = memory.blocker(&ledger.attempt, &clause.write(index))? {
                    return Ok(Some(Stop::new(StopKind::Declined, blocked_by(&other))));
                }
            }
            bound.clauses.iter().flat_map(Clause::subjects).collect()
        }
    };
    Ok(ledger.lock_records(&records, request, supervisor).err())
}

/// The call whose steps are to be compiled. Another user than the runs' must not become the one who always signs in.
fn call_to_compile(request: &Request, reading: &Reading) -> Option<CheckedCall> {
    let [clause] = reading.bound.as_ref().ok()?.clauses.as_slice() else { return None };
    let is_due = reading.programs.is_empty() && request.username().is_none() && clause.is_fixed_by_values();
    call_of(&clause.found).filter(|call| is_due && reading.tools(request) == [call.tool.name()])
}

/// Only a stored run's browser has an owner. A model or a caller may sign in as anyone.
fn owner(memory: &Memory, request: &Request, app: &str, task: &BoundTask) -> Option<Owner> {
    let typed = task.sign_in.iter().flat_map(|clause| &clause.steps).filter_map(|step| step.entry.text());
    let signs_in = task.clauses.iter().any(|clause| clause.needs_sign_in);
    let user = User { typed: typed.map(str::to_owned).collect(), signs_in };
    let work = task.clauses.iter().flat_map(|clause| &clause.steps).map(|step| step.workflow.id.clone());
    Some(request.keeping_pool()?.owner(memory, app, &request.url, user, work.collect()))
}

/// Follows the runs of a task's tools. Where they don't fit the app and nothing is written, a model may take over.
fn follow(
    session: &mut Session,
    bound: BoundTask,
    example: Option<&CheckedCall>,
    may_improvise: bool,
) -> OrHalt<Vec<Ending>> {
    if example.is_some() {
        session.witness(example)?;
    }
    let mut replay = Replay(session.tab.adopt(bound));
    let mut driven = session.drive(&mut replay);
    if driven.as_ref().is_err_and(|halt| may_be_due_to_earlier_task(session, halt)) {
        session.tab.note("Trying again in a fresh browser");
        driven = session.tab.renew().and_then(|()| session.drive(&mut replay));
    }
    let may_take_over = may_improvise && !session.tab.ledger().may_have_written();
    match driven.map_err(|halt| session.tab.blame(halt)) {
        Err(halt) if may_take_over && halt.kind().is_of_steps() => {
            session.tab.note(&format!("The model takes over, since memory {}", halt.reason()));
            session.tab.ledger().settle(false)?;
            session.drive(&mut Model::after(Some(halt.reason().to_owned())))
        }
        ended => ended,
    }
}

/// An earlier task may have left a filter or a dead session behind.
fn may_be_due_to_earlier_task(session: &Session, halt: &Halt) -> bool {
    let is_final = halt.kind() == StopKind::Namesakes
        || session.tab.ledger().has_journalled
        || session.tab.request.is_called_off();
    session.tab.browser.is_warm && !is_final
}

fn finish(session: Session, report: Report) -> Report {
    let (memory, own) = (session.tab.memory, session.tab.ledger().attempt.clone());
    let may_be_overtaken = own.is_keyed && !session.tab.ledger().has_journalled;
    // What a stop has left half done must not reach the next task.
    if session.free.is_none() && report.status == Status::Done {
        session.tab.browser.keep(false);
    }
    // Another request with this key may have written meanwhile, and then "stopped" would be untrue.
    let stored = may_be_overtaken.then(|| memory.attempt(&own.key).ok().flatten()).flatten();
    stored.filter(|stored| stored.writes.len() != own.writes.len()).map_or(report, |stored| repeated(&stored))
}
