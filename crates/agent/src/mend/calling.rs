//! A call that mends its tool where that needs nobody, and then goes on.

use trodden::{Memory, Meter, ProgramCall, Role};
use trodden_tool::Program;

use super::mender::{Mended, Mender, Outcome};
use crate::error::Error;
use crate::interpreter;
use crate::last_stop::{LastStop, ToMend};
use crate::report::Report;
use crate::request::{Request, Supervisor};

/// The call with the program that is in use now, since an earlier row of its file may have mended that.
fn renewed(call: &ProgramCall, now: &ToMend) -> ProgramCall {
    let fits = now.call.program.parameters == call.program.parameters;
    ProgramCall { program: if fits { &now.call.program } else { &call.program }.clone(), ..call.clone() }
}

pub fn run_or_mend(
    memory: &Memory,
    request: &Request,
    calls: &[ProgramCall],
    meter: &mut Meter,
    supervisor: &mut dyn Supervisor,
) -> Result<Report, Error> {
    // A program that stands in for a run gives way to that run.
    let ([call @ ProgramCall { stands_in: None, .. }], Some(first)) = (calls, calls.first()) else {
        return interpreter::run(memory, request, calls, supervisor);
    };
    let stored = || ToMend::of(memory, Some(&first.program.app), &first.program.tool);
    let before = stored()?;
    let call = renewed(call, &before);
    let report = interpreter::run(memory, request, std::slice::from_ref(&call), supervisor)?;
    let is_untouched = report.writes.is_empty() && report.sent.is_empty() && !report.repeated;
    if !is_untouched || request.is_called_off() || !report.stop.as_ref().is_some_and(|stop| stop.kind.is_mendable()) {
        return Ok(report);
    }
    let mended = mend(Mender::new(memory, request, &call, meter, supervisor), &report, before.last_stop);
    let (model_calls, model_tokens) = (meter.usage.calls, meter.usage.tokens);
    let report = Report { model_calls, model_tokens, ..report };
    let healed = match mended {
        Ok(Some(mended @ Mended { status: Outcome::Mended, .. })) => {
            format!("{}. {}", report.reason, mended.headline())
        }
        Ok(Some(mended @ Mended { status: Outcome::Proposed | Outcome::Stopped, .. })) => {
            return Ok(Report { healed: vec![mended.headline()], ..report });
        }
        Ok(_) => return Ok(report),
        // Another call may have mended it meanwhile.
        Err(_) if stored()?.call.program != call.program => format!("{}. The tool has a newer version.", report.reason),
        Err(error) => return Ok(Report { healed: vec![error.to_string()], ..report }),
    };
    let again = interpreter::run(memory, request, &[renewed(&call, &stored()?)], supervisor)?;
    Ok(Report { healed: vec![healed], model_calls, model_tokens, ..again })
}

/// The guesses that have failed at the tool's last stop are not made again.
fn mend(mut mender: Mender, report: &Report, earlier: Option<LastStop>) -> Result<Option<Mended>, Error> {
    let program = &mender.call.program;
    if mender.memory.proposed_version(Some(&program.app), &program.tool)?.is_some() {
        return Ok(None);
    }
    let step = report.stop.as_ref().and_then(|stop| stop.step);
    let was_guessed = earlier.is_some_and(|own| own.is_of(program) && own.stop.step == step);
    if !was_guessed && let Some(mended) = mender.by_itself(report)? {
        return Ok(Some(mended));
    } else if !mender.memory.has_model(Role::Act) {
        return Ok(None);
    }
    let trial = mender.trial(Program::clone(program))?;
    let is_mendable = trial.kind().is_some_and(|kind| kind.is_mendable());
    is_mendable.then(|| mender.by_model(trial, false)).transpose()
}
