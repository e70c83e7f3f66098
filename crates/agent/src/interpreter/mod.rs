//! Runs a tool's program in a browser. It knows no human language, and decides nothing: `trodden_tool` does.
//!
//! A call is one [`Visit`]: open the app and sign in, read, take the steps behind the gate, read back, and answer. A
//! rehearsal is the same visit with a gate that keeps the first write.

mod controls;
mod ending;
mod form;
mod gatekeeper;
mod read_back;
mod reads;
mod sign_in;
mod steps;
mod visit;

use std::time::Instant;

use trodden::{Memory, ProgramCall};
use trodden_browser::BrowserError;
use trodden_core::memory::journal::Write;
use trodden_tool::program::{Kind, Template};
use trodden_tool::{Scope, Stop, StopKind};

use crate::attempt::{attempt_for, repeated};
use crate::ledger::{Ledger, blocked_by};
use crate::place::{origin, origins};
use crate::{Error, Planned, Preview, Report, Request, Status, Supervisor, Taken};
use ending::Ending;
use visit::Visit;

type Outcome<T = ()> = Result<T, Stop>;

fn stop_for(error: BrowserError) -> Stop {
    use BrowserError::{CalledOff, Closed, Crashed, Dialog, TimedOut, Unreachable};
    let kind = match error {
        CalledOff | Closed | Crashed | TimedOut | Unreachable(_) => StopKind::Outage,
        Dialog => StopKind::Dialog,
        _ => StopKind::Element,
    };
    Stop::new(kind, error.to_string())
}

/// Gives a browser's failure its kind of stop.
trait OrStop<T> {
    fn or_stop(self) -> Outcome<T>;
}

impl<T> OrStop<T> for Result<T, BrowserError> {
    fn or_stop(self) -> Outcome<T> {
        self.map_err(stop_for)
    }
}

/// A memory that masks the call's secret arguments too.
fn with_secrets_of(memory: &Memory, call: &ProgramCall) -> Memory {
    let secrets = call.arguments.iter().filter(|(name, _)| call.program.parameters[*name].kind == Kind::Secret);
    secrets.fold(memory.clone(), |memory, (name, values)| {
        memory.with_secret(&format!("argument_{name}"), &values.concat())
    })
}

fn refusal(call: &ProgramCall) -> Option<String> {
    let problems = &call.program.problems;
    (!problems.is_empty()).then(|| format!("{} is not ready: {}", call.program.tool, problems.join("; ")))
}

/// An error means that nothing was done.
pub fn call(
    memory: &Memory,
    request: &Request,
    call: &ProgramCall,
    is_rehearsal: bool,
    supervisor: &mut dyn Supervisor,
) -> Result<Report, Error> {
    let (memory, app, started) = (&with_secrets_of(memory, call), &call.program.app, Instant::now());
    let (origins, task) = (origins(memory, request, app)?, call.in_words(memory));
    let attempt = attempt_for(memory, request, app.clone(), task.clone())?;
    if attempt.result.is_some() || attempt.is_unresolved() {
        return Ok(repeated(&attempt));
    }
    let report = Report {
        app: app.clone(),
        key: attempt.key.clone(),
        writes: crate::attempt::writes_of(&attempt),
        ..Report::default()
    };
    if !attempt.writes.is_empty() {
        return Ok(Report {
            status: Status::Done,
            reason: "its writes were made before".to_owned(),
            repeated: true,
            ..report
        });
    }
    let write =
        Write { clause: 0, signature: call.identity(memory), description: task, is_free: false, is_confirmed: false };
    let blocker = memory
        .blocker(&attempt, &write)?
        .filter(|_| !is_rehearsal)
        .map(|other| Stop::new(StopKind::Declined, blocked_by(&other)));
    let mut ledger = Ledger::new(memory, attempt);
    ledger.turn_to(write);
    let ending = Ending { memory, request, call, is_rehearsal, started };
    if let Some(stop) = refusal(call).map(|reason| Stop::new(StopKind::NotReady, reason)).or(blocker) {
        return Ok(ending.before_any_step(report, &stop, supervisor));
    }
    let scope = Scope::new(call.program.clone(), &origin(&request.url)?, call.arguments.clone());
    let mut visit = Visit::begin(&ending, scope, ledger, origins, supervisor)?;
    let mut outcome = visit.run();
    if outcome.as_ref().is_err_and(|stop| visit.may_be_due_to_earlier_call(stop)) {
        outcome = visit.renew().and_then(|()| visit.run());
    }
    Ok(ending.after(visit, outcome, report))
}

/// The steps of a call with their values.
pub fn preview(memory: &Memory, call: &ProgramCall) -> Result<Preview, Error> {
    let (memory, program) = (&with_secrets_of(memory, call), &call.program);
    let scope = Scope::new(program.clone(), "", call.arguments.clone());
    let show = |template: &Template| scope.in_words(template);
    let taken = |step: String, writes: bool| Taken { step: memory.secrets().mask(&step), writes, ..Taken::default() };
    let sign_in = memory.sign_in(&program.app)?.map(|sign_in| Planned {
        task: "Sign in, if the app asks".to_owned(),
        steps: sign_in.steps.iter().map(|step| taken(step.in_words(&show), false)).collect(),
    });
    let asked = program.reads.values().filter(|read| read.find || program.steps.is_empty());
    let reads = asked.map(|read| taken(format!("read {}", show(&read.request)), false));
    let steps = program.steps.iter().filter(|step| step.templates().all(|own| scope.can_fill(own)));
    let steps = reads.chain(steps.map(|step| taken(step.in_words(&show), !step.sends.is_empty()))).collect();
    let plan = sign_in.into_iter().chain([Planned { task: call.in_words(memory), steps }]).collect();
    Ok(Preview { app: program.app.clone(), plan, reason: refusal(call), ..Preview::default() })
}
