//! One attempt from request to report: what is checked before the browser starts, and what is kept afterwards.

use std::hash::{BuildHasher, RandomState};
use std::rc::Rc;

use trodden::{Memory, Role};
use trodden_core::acting::{Clause, Itinerary, Loan, Objection};
use trodden_core::memory::journal::{Attempt, Write};
use trodden_core::page::address;
use trodden_core::redact;
use trodden_core::text::{list, quote, shorten};

use crate::halt::{Cause, Halt};
use crate::ledger::{Ledger, blocked_by};
use crate::pilot::Pilot;
use crate::step::missing_secret;
use crate::{Error, Goal, Guide, Planned, Preview, Report, Request, Status, Supervisor, Taken, Transfer, Written};

const MAX_KEY: usize = 200;

/// A request as memory reads it.
struct Reading {
    app: String,
    task: String,
    /// Or why the task is not begun.
    itinerary: Result<Itinerary, String>,
    /// For a task that only other apps know. Its itinerary is empty until a scout has been there.
    loan: Option<Loan>,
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
    let (app, task, itinerary) = match &request.goal {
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
            let itinerary = memory.itinerary(&app, task)?;
            (app, task.clone(), if request.allowance.uses_memory { itinerary } else { Err(Objection::NoSteps) })
        }
        Goal::Workflow(id) => {
            let (app, itinerary) = memory.itinerary_of_workflow(id, &request.values)?;
            (
                app,
                itinerary.as_ref().map_or_else(|_| id.clone(), |itinerary| itinerary.clauses[0].description()),
                itinerary,
            )
        }
    };
    // A person's word on a workflow binds a model too.
    let is_retired = matches!(itinerary, Err(Objection::Unfit(trodden::Status::Retired, ..)));
    let may_improvise = matches!(request.goal, Goal::Task(_)) && memory.has_model(Role::Act) && !is_retired;
    if !request.allowance.uses_memory && !may_improvise {
        return Err(Error::Request {
            cause: "without memory, a task needs a model".to_owned(),
            hint: "name one with --model",
        });
    }
    let loan = match (&itinerary, request.transfer) {
        (Err(Objection::Gap(_)), Transfer::NewApps | Transfer::Always) => {
            memory.loan(&app, &task, request.transfer == Transfer::Always)?
        }
        _ => None,
    };
    let itinerary = match itinerary {
        Err(_) if loan.is_some() => Ok(Itinerary::default()),
        Ok(mut itinerary) => {
            itinerary.sign_in_as(&request.values);
            let missing = itinerary.secrets().find(|name| memory.secrets().get(name).is_none()).map(missing_secret);
            missing.map_or(Ok(itinerary), Err)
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
        itinerary: itinerary.map_err(|reason| mask(&reason)),
        loan,
        may_improvise,
        is_retired,
    })
}

/// What a request would do. No browser is started and nothing is stored.
pub fn preview(memory: &Memory, request: &Request) -> Result<Preview, Error> {
    let Reading { app, itinerary, loan, may_improvise, .. } = read(memory, request)?;
    let mask = |text: String| memory.secrets().mask(&text);
    let planned = |task: String, clause: &Clause| {
        let steps = clause.moves.iter().map(|step| Taken {
            step: mask(step.to_string()),
            workflow: Some(step.workflow.id.clone()),
            writes: step.writes,
            by_model: false,
        });
        Planned { task: mask(task), steps: steps.collect() }
    };
    let plan = itinerary.iter().flat_map(|itinerary| {
        let sign_in = itinerary.sign_in.iter().map(|clause| planned("Sign in, if the app asks".to_owned(), clause));
        sign_in.chain(itinerary.clauses.iter().map(|clause| planned(clause.description(), clause)))
    });
    let sketched = loan.iter().flat_map(|loan| &loan.sketches).map(|sketch| {
        let steps =
            sketch.outline().into_iter().map(|(step, writes)| Taken { step: mask(step), writes, ..Taken::default() });
        Planned { task: mask(sketch.task.clone()), steps: steps.collect() }
    });
    Ok(Preview {
        app,
        needs_model: may_improvise && itinerary.is_err(),
        plan: plan.chain(sketched).collect(),
        reason: itinerary.err(),
        borrowed_from: loan.map(|loan| loan.app),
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
    let reason = reading.itinerary.err().unwrap_or_default();
    let reading = Reading { itinerary: Err(reason), loan: None, may_improvise: !reading.is_retired, ..reading };
    attempt(memory, request, reading, supervisor, Some(guide))
}

fn attempt(
    memory: &Memory,
    request: &Request,
    reading: Reading,
    supervisor: &mut dyn Supervisor,
    guide: Option<&mut dyn Guide>,
) -> Result<Report, Error> {
    let Reading { app, task, itinerary, loan, may_improvise, .. } = reading;
    let origins = origins(memory, request, &app)?;
    let attempt = attempt_for(memory, request, app, task)?;
    let mut report =
        Report { app: attempt.app.clone(), key: attempt.key.clone(), writes: writes_of(&attempt), ..Report::default() };
    if attempt.result.is_some() || attempt.is_unresolved() {
        return Ok(repeated(&attempt));
    }
    // What a model wrote is no clause of any itinerary, so nobody can tell what is left to do.
    let is_cut_short = attempt.writes.iter().any(|write| write.is_free || itinerary.is_err());
    let itinerary = match itinerary {
        _ if is_cut_short => {
            let reason = "the attempt with this key has made these writes and never ended; look at the app's records, and ask for the rest under a new key";
            return Ok(Report { reason: reason.to_owned(), repeated: true, ..report });
        }
        Err(reason) if !may_improvise => return Ok(Report { reason, ..report }),
        itinerary => itinerary.ok(),
    };
    let ledger = Ledger::new(memory, attempt);
    let clauses = itinerary.as_ref().map_or(&[][..], |itinerary| &itinerary.clauses);
    let count = loan.as_ref().map_or(clauses.len(), |loan| loan.sketches.len());
    if count > 0 && (0..count).all(|clause| ledger.is_confirmed(clause)) {
        return Ok(Report {
            status: Status::Done,
            reason: "its writes were made before".to_owned(),
            repeated: true,
            ..report
        });
    }
    let writes = clauses.iter().enumerate().filter(|(_, clause)| clause.first_write().is_some());
    for write in writes.map(|(index, clause)| Write::of(index, clause)) {
        if let Some(other) = memory.blocker(&ledger.attempt, &write)? {
            return Ok(Report { reason: blocked_by(&other), ..report });
        }
    }

    let mut pilot = Pilot::start(request, origins, memory.secrets(), supervisor, ledger)?;
    report.borrowed_from = loan.as_ref().map(|loan| loan.app.clone());
    let replayed = itinerary.map(|itinerary| {
        pilot.itinerary = Rc::new(itinerary);
        loan.as_ref().map_or(Ok(()), |loan| pilot.scout(loan)).and_then(|()| pilot.carry_out())
    });
    let ended = match replayed {
        None => match guide {
            Some(guide) => pilot.be_guided(guide),
            None => pilot.improvise(None),
        },
        // A model takes over where a workflow doesn't fit, and never where the record or the app is at fault.
        Some(Err(Halt::Stop { reason, cause: Cause::Workflow(_) | Cause::Unfamiliar }))
            if may_improvise && !pilot.ledger.may_have_written =>
        {
            pilot.note(&format!(
                "The model takes over, since memory {}",
                if loan.is_some() { "can't find the way".to_owned() } else { reason.clone() }
            ));
            report.borrowed_from = None;
            pilot.ledger.settle(false).map_err(Halt::from).and_then(|()| pilot.improvise(Some(reason)))
        }
        Some(ended) => ended,
    };
    // The task is over, so a store that fails now must not hide how it ended.
    if let Err(error) = pilot.conclude(memory, ended, &mut report) {
        pilot.note(&format!("The run could not be stored: {error}"));
    }
    // Another request with this key may have written meanwhile, and then "stopped" would be untrue.
    let Ledger { attempt: own, has_journalled, .. } = &pilot.ledger;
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
