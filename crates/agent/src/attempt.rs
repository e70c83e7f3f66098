//! From a request to its report: by the tools' programs where there are any, and else by untaught steps.

use trodden::{Memory, State};
use trodden_tool::StopKind;

use crate::error::Error;
use crate::interpreter;
use crate::keys::{attempt_for, repeated};
use crate::mend;
use crate::place::{origin, origins};
use crate::reading::Reading;
use crate::report::Report;
use crate::request::{Asker, Goal, Request, Supervisor};
use crate::untaught::{self, Guide};

pub fn run(memory: &Memory, request: &Request, supervisor: &mut dyn Supervisor) -> Result<Report, Error> {
    origin(&request.url)?;
    // A person made this program. One that was compiled from a run is found by `Reading`, beside that run.
    if let Goal::Program(call) = &request.goal {
        return mend::run_or_mend(
            memory,
            request,
            std::slice::from_ref(call),
            &mut request.allowance.meter(),
            supervisor,
        );
    }
    let declared = crate::secrets::declared(memory, request)?;
    let (memory, request) = declared.as_ref().map_or((memory, request), |(memory, request)| (memory, request));
    let mut reading = Reading::of(memory, request)?;
    if let Some(earlier) = earlier_result(memory, request, &reading)? {
        return Ok(earlier);
    }
    reading.widen(memory, request, Some(supervisor))?;
    let is_model = request.asker.is_model || reading.meter.usage.calls > 0;
    let request = &Request { asker: Asker { is_model, ..request.asker.clone() }, ..request.clone() };
    match by_programs(memory, request, &mut reading, supervisor)? {
        Some(report) => Ok(report),
        None => {
            reading.look_elsewhere(memory, request)?;
            untaught::run(memory, request, reading, supervisor, None)
        }
    }
}

pub fn rehearse(memory: &Memory, request: &Request, supervisor: &mut dyn Supervisor) -> Result<Report, Error> {
    let call = match &request.goal {
        Goal::Program(call) => Some(call.clone()),
        _ => Reading::of(memory, request)?.programs.pop(),
    };
    let Some(call) = call else {
        let hint = "call it once, teach it with `trodden record --tool`, or walk its workflows with `trodden verify`";
        return Err(Error::Request { cause: "the tool has no program to rehearse".to_owned(), hint });
    };
    interpreter::rehearse(memory, request, &call, supervisor)
}

pub fn host(
    memory: &Memory,
    request: &Request,
    supervisor: &mut dyn Supervisor,
    guide: &mut dyn Guide,
) -> Result<Report, Error> {
    origin(&request.url)?;
    let mut reading = Reading::of(memory, request)?;
    if let Some(earlier) = earlier_result(memory, request, &reading)? {
        return Ok(earlier);
    }
    (reading.bound, reading.may_improvise) = (Err(reading.bound.err().unwrap_or_default()), !reading.is_retired);
    untaught::run(memory, request, reading, supervisor, Some(guide))
}

/// The answer to a request whose key has been used.
fn earlier_result(memory: &Memory, request: &Request, reading: &Reading) -> Result<Option<Report>, Error> {
    origins(memory, request, &reading.app)?;
    let attempt = attempt_for(memory, request, reading.app.clone(), reading.task.clone())?;
    Ok((attempt.result.is_some() || attempt.is_unresolved()).then(|| repeated(&attempt)))
}

/// Nothing if the task has no programs, or they have sent nothing and another way may do better. A write that a
/// program's gate has held is not tried another way, unless that program has never worked and its run has.
fn by_programs(
    memory: &Memory,
    request: &Request,
    reading: &mut Reading,
    supervisor: &mut dyn Supervisor,
) -> Result<Option<Report>, Error> {
    if reading.programs.is_empty() {
        return Ok(None);
    }
    let has_runs = reading.programs.iter().all(|call| call.stands_in.is_some());
    let is_untested = reading.programs.iter().all(|call| call.stands_in == Some(State::Compiled));
    let request =
        &Request { retries_stop: request.retries_stop || reading.may_improvise || has_runs, ..request.clone() };
    let report = mend::run_or_mend(memory, request, &reading.programs, &mut reading.meter, supervisor)?;
    let is_untouched = report.writes.is_empty() && report.sent.is_empty() && (is_untested || !report.has_held_write);
    let unsent = report.stop.as_ref().filter(|_| is_untouched).map(|stop| stop.kind);
    let is_lost = matches!(unsent, Some(StopKind::Element | StopKind::Read | StopKind::NotSent))
        || is_untested && matches!(unsent, Some(StopKind::SignIn | StopKind::Held | StopKind::Dialog));
    let lacks_value =
        matches!(unsent, Some(StopKind::NoRecord | StopKind::NoOption | StopKind::PartialList | StopKind::Argument));
    if has_runs && (is_lost || lacks_value) {
        supervisor.note(&format!("Following the tool's run, since its program stopped: {}", report.reason));
    } else if reading.may_improvise && is_lost {
        supervisor.note("The model takes over, since the tool no longer fits the app");
        (reading.bound, reading.calls) = (Err(report.reason), Vec::new());
    } else {
        let usage = &reading.meter.usage;
        return Ok(Some(Report { model_calls: usage.calls, model_tokens: usage.tokens, ..report }));
    }
    if is_lost {
        // Steps of a tool without a program are compiled, so this one is replaced if they succeed.
        reading.programs.clear();
    }
    Ok(None)
}
