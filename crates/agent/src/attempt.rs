//! One attempt from request to report: what is checked before the browser starts, and what is kept afterwards.

use std::hash::{BuildHasher, RandomState};

use trodden::{Memory, Role};
use trodden_core::memory::journal::Attempt;
use trodden_core::page::address;
use trodden_core::redact;
use trodden_core::task::{BorrowedTask, BoundTask, Clause, Objection};
use trodden_core::text::{list, quote, shorten};

use crate::halt::{Cause, Halt};
use crate::ledger::{Ledger, blocked_by};
use crate::secrets::missing_secret;
use crate::session::Session;
use crate::sources::{Source, caller::Caller, model::Model, replay::Replay, transfer::Borrowing};
use crate::{Error, Goal, Guide, Planned, Preview, Report, Request, Status, Supervisor, Taken, Transfer, Written};

const MAX_KEY: usize = 200;

/// A request as memory reads it.
struct Reading {
    app: String,
    task: String,
    /// Or why the task is not begun.
    bound: Result<BoundTask, String>,
    /// For a task that only other apps know. Its bound is empty until a scout has been there.
    borrowed_task: Option<BorrowedTask>,
    /// Whether a model may do what memory can't.
    may_improvise: bool,
    is_retired: bool,
}

pub fn origin(url: &str) -> Result<String, Error> {
    address::origin(url).filter(|origin| origin.starts_with("http")).ok_or_else(|| Error::Request {
        cause: format!("{} is no web address", quote(&shorten(url, 80))),
        hint: "give it whole, as in https://desk.example.com/admin/",
    })
}

/// The app that a request names, or else the one that its address leads to.
pub fn app_of(memory: &Memory, request: &Request) -> Result<String, Error> {
    Ok(memory.app_named(&request.app.clone().map_or_else(|| origin(&request.url), Ok)?)?)
}

/// The origins that the browser may go to: those that the request allows, and the app's own.
pub fn origins(memory: &Memory, request: &Request, app: &str) -> Result<Vec<String>, Error> {
    let start = origin(&request.url)?;
    if request.is_remote {
        let given = memory.given_origins(app)?;
        let allowed = request.allowed.iter().chain(&given).map(|url| origin(url)).collect::<Result<Vec<_>, _>>()?;
        return if allowed.contains(&start) { Ok(allowed) } else { Err(Error::Forbidden(start)) };
    }
    let own = memory
        .origins(app)
        .or_else(|error| if error.kind() == trodden::ErrorKind::NotFound { Ok(Vec::new()) } else { Err(error) })?;
    request.allowed.iter().chain(&own).map(|url| origin(url)).collect()
}

/// What to say if memory has nothing of an app.
pub fn unknown_app(memory: &Memory, app: &str) -> Result<Option<String>, Error> {
    let apps: Vec<String> =
        memory.apps()?.into_iter().filter(|known| known.workflows + known.intents > 0).map(|known| known.app).collect();
    let others = list(&apps.iter().take(8).map(|app| quote(app)).collect::<Vec<_>>());
    Ok(match () {
        () if apps.iter().any(|known| known == app) => None,
        () if apps.is_empty() => Some("memory is empty; learn some runs first".to_owned()),
        () => Some(format!(
            "memory has no app {}; it has {others}; if it is one of those, name it with --app",
            quote(app)
        )),
    })
}

fn read(memory: &Memory, request: &Request) -> Result<Reading, Error> {
    let (app, task, bound) = match &request.goal {
        Goal::Task(task) if task.trim().is_empty() => {
            return Err(Error::Request {
                cause: "the task is empty".to_owned(),
                hint: "say what to do, in one argument",
            });
        }
        Goal::Task(_) if request.values.iter().any(|(name, _)| name != "username") => {
            return Err(Error::Request {
                cause: "a task takes its values from its own words".to_owned(),
                hint: "with a task, only `username` can be set; to set other slots, name a workflow",
            });
        }
        Goal::Task(task) => {
            let app = app_of(memory, request)?;
            let bound = memory.bind_task(&app, task)?;
            (app, task.clone(), if request.allowance.uses_memory { bound } else { Err(Objection::NoSteps) })
        }
        Goal::Workflow(id) => {
            let (app, bound) = memory.bind_workflow(id, &request.values)?;
            (app, bound.as_ref().map_or_else(|_| id.clone(), |bound| bound.clauses[0].description()), bound)
        }
    };
    // A person's word on a workflow binds a model too.
    let is_retired = matches!(bound, Err(Objection::Unfit(trodden::Status::Retired, ..)));
    let may_improvise = matches!(request.goal, Goal::Task(_)) && memory.has_model(Role::Act) && !is_retired;
    if !request.allowance.uses_memory && !may_improvise {
        return Err(Error::Request {
            cause: "without memory, a task needs a model".to_owned(),
            hint: "name one with --model",
        });
    }
    let borrowed_task = match (&bound, request.transfer) {
        (Err(Objection::Gap(_)), Transfer::NewApps | Transfer::Always) => {
            memory.borrow_task(&app, &task, request.transfer == Transfer::Always)?
        }
        _ => None,
    };
    let bound = match bound {
        Err(_) if borrowed_task.is_some() => Ok(BoundTask::default()),
        Ok(mut bound) => {
            bound.sign_in_as(&request.values);
            let missing = bound.secrets().find(|name| memory.secrets().get(name).is_none()).map(missing_secret);
            missing.map_or(Ok(bound), Err)
        }
        Err(objection) => Err(match unknown_app(memory, &app)? {
            Some(unknown) if request.transfer != Transfer::Never && !memory.apps()?.is_empty() => {
                format!("{unknown}. No other app's workflows can do this task by meaning")
            }
            unknown => unknown.unwrap_or_else(|| objection.to_string()),
        }),
    };
    let mask = |text: &str| memory.secrets().mask(text);
    Ok(Reading {
        app,
        task: mask(&task),
        bound: bound.map_err(|reason| mask(&reason)),
        borrowed_task,
        may_improvise,
        is_retired,
    })
}

/// What a request would do. No browser is started and nothing is stored.
pub fn preview(memory: &Memory, request: &Request) -> Result<Preview, Error> {
    let Reading { app, bound, borrowed_task, may_improvise, .. } = read(memory, request)?;
    let mask = |text: String| memory.secrets().mask(&text);
    let planned = |task: String, clause: &Clause| {
        let steps = clause.steps.iter().map(|step| Taken {
            step: mask(step.to_string()),
            workflow: Some(step.workflow.id.clone()),
            writes: step.writes,
            by_model: false,
        });
        Planned { task: mask(task), steps: steps.collect() }
    };
    let plan = bound.iter().flat_map(|bound| {
        let sign_in = bound.sign_in.iter().map(|clause| planned("Sign in, if the app asks".to_owned(), clause));
        sign_in.chain(bound.clauses.iter().map(|clause| planned(clause.description(), clause)))
    });
    let sketched = borrowed_task.iter().flat_map(|borrowed_task| &borrowed_task.clauses).map(|borrowed| {
        let steps =
            borrowed.outline().into_iter().map(|(step, writes)| Taken { step: mask(step), writes, ..Taken::default() });
        Planned { task: mask(borrowed.task.clone()), steps: steps.collect() }
    });
    Ok(Preview {
        app,
        needs_model: may_improvise && bound.is_err(),
        plan: plan.chain(sketched).collect(),
        reason: bound.err(),
        borrowed_from: borrowed_task.map(|borrowed_task| borrowed_task.app),
    })
}

/// Does a task, or stops and hands over. An error means that nothing was done.
pub fn run(memory: &Memory, request: &Request, supervisor: &mut dyn Supervisor) -> Result<Report, Error> {
    origin(&request.url)?;
    attempt(memory, request, read(memory, request)?, supervisor, None)
}

/// The same, with every step chosen by a guide. The rules that bind a model bind it too.
pub fn host(
    memory: &Memory,
    request: &Request,
    supervisor: &mut dyn Supervisor,
    guide: &mut dyn Guide,
) -> Result<Report, Error> {
    origin(&request.url)?;
    let reading = read(memory, request)?;
    let reason = reading.bound.err().unwrap_or_default();
    let reading = Reading { bound: Err(reason), borrowed_task: None, may_improvise: !reading.is_retired, ..reading };
    attempt(memory, request, reading, supervisor, Some(guide))
}

fn attempt(
    memory: &Memory,
    request: &Request,
    reading: Reading,
    supervisor: &mut dyn Supervisor,
    guide: Option<&mut dyn Guide>,
) -> Result<Report, Error> {
    let Reading { app, task, bound, borrowed_task, may_improvise, .. } = reading;
    let origins = origins(memory, request, &app)?;
    let attempt = attempt_for(memory, request, app, task)?;
    let mut report =
        Report { app: attempt.app.clone(), key: attempt.key.clone(), writes: writes_of(&attempt), ..Report::default() };
    if attempt.result.is_some() || attempt.is_unresolved() {
        return Ok(repeated(&attempt));
    }
    // What a model wrote is no clause of any bound, so nobody can tell what is left to do.
    let is_cut_short = attempt.writes.iter().any(|write| write.is_free || bound.is_err());
    let bound = match bound {
        _ if is_cut_short => {
            let reason = "the attempt with this key has made these writes and never ended; look at the app's records, and ask for the rest under a new key";
            return Ok(Report { reason: reason.to_owned(), repeated: true, ..report });
        }
        Err(reason) if !may_improvise => return Ok(Report { reason, ..report }),
        bound => bound.ok(),
    };
    let ledger = Ledger::new(memory, attempt);
    let clauses = bound.as_ref().map_or(&[][..], |bound| &bound.clauses);
    let count = borrowed_task.as_ref().map_or(clauses.len(), |borrowed_task| borrowed_task.clauses.len());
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
            return Ok(Report { reason: blocked_by(&other), ..report });
        }
    }

    let mut session = Session::start(memory, request, origins, supervisor, ledger)?;
    report.borrowed_from = borrowed_task.as_ref().map(|borrowed_task| borrowed_task.app.clone());
    let mut borrowing = borrowed_task.as_ref().map(Borrowing::new);
    let replayed = bound.map(|bound| {
        let mut replay = Replay(session.adopt(bound));
        session.drive(borrowing.as_mut().map_or(&mut replay as &mut dyn Source, |borrowing| borrowing))
    });
    let may_take_over = may_improvise && !session.ledger().may_have_written();
    let ended = match (replayed, guide) {
        (None, Some(guide)) => session.drive(&mut Caller::new(guide)),
        (None, None) => session.drive(&mut Model::after(None)),
        // A model takes over where a workflow doesn't fit, and never where the record or the app is at fault.
        (Some(Err(Halt::Stop { reason, cause: Cause::Workflow(_) | Cause::Unfamiliar })), _) if may_take_over => {
            session.note(&format!(
                "The model takes over, since memory {}",
                if borrowed_task.is_some() { "can't find the way" } else { &reason }
            ));
            report.borrowed_from = None;
            let settled = session.ledger().settle(false);
            settled.map_err(Halt::from).and_then(|()| session.drive(&mut Model::after(Some(reason))))
        }
        (Some(ended), _) => ended,
    };
    // The task is over, so a store that fails now must not hide how it ended.
    if let Err(error) =
        session.conclude(ended, count, borrowing.map(Borrowing::proven_runs).unwrap_or_default(), &mut report)
    {
        session.note(&format!("The run could not be stored: {error}"));
    }
    // Another request with this key may have written meanwhile, and then "stopped" would be untrue.
    let Ledger { attempt: own, has_journalled, .. } = &*session.ledger();
    let stored = (own.is_keyed && !has_journalled).then(|| memory.attempt(&own.key).ok().flatten()).flatten();
    Ok(stored.filter(|stored| stored.writes.len() != own.writes.len()).map_or(report, |stored| repeated(&stored)))
}

/// The answer to a request whose key names an attempt that has ended, or that has written and not ended.
fn repeated(attempt: &Attempt) -> Report {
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
fn attempt_for(memory: &Memory, request: &Request, app: String, task: String) -> Result<Attempt, Error> {
    trodden_core::run::limits::check_name(&app).map_err(trodden::Error::from)?;
    let at = jiff::Timestamp::now();
    let Some(key) = &request.key else {
        let key = format!("a-{:012x}", RandomState::new().hash_one(at) >> 16);
        return Ok(Attempt { key, app, task, at: at.as_second(), ..Attempt::default() });
    };
    let unusable =
        |cause: String| Err(Error::Request { cause, hint: "give each request a key of its own, such as a job's id" });
    match memory.attempt(key)? {
        _ if key.trim().is_empty() || key.len() > MAX_KEY => unusable(format!("a key has 1 to {MAX_KEY} characters")),
        _ if memory
            .secrets()
            .get(redact::PASSWORD)
            .is_some_and(|password| password.len() > 7 && key.contains(password)) =>
        {
            unusable("the key holds a secret".to_owned())
        }
        Some(known) if known.app != app || !redact::is_masked_as(&task, &known.task) => {
            unusable(format!("the key {} was used for {} on {}", quote(key), quote(&known.task), quote(&known.app)))
        }
        known => Ok(known.unwrap_or(Attempt {
            key: key.clone(),
            is_keyed: true,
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
