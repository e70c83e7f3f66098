//! Mending with nobody there: by the likeliest candidate, and else by a model.

use trodden::{MendReply, Role, TypedCall};
use trodden_advice::ground::renamed;
use trodden_page::text::{list, quote};
use trodden_tool::mend::{limits, without_step};
use trodden_tool::program::File;
use trodden_tool::{Program, StopKind};

use super::mender::{Mended, Mender, Outcome, Trial, unrehearsed};
use crate::error::Error;
use crate::pattern::Pattern;
use crate::report::{Report, Stopped};

/// How many steps of one tool are mended by guessing, and how often a model is asked.
const MAX_GUESSES: usize = 4;
const MAX_REPLIES: usize = 4;

fn enters_a_value(program: &Program) -> bool {
    program.parameters.keys().any(|name| !program.names_record(name))
}

/// The programs that may get past a stop. There are none unless the gate can tell a right one from a wrong one: a write that
/// carries no value may turn a state either way, unless the record says which it has.
pub fn guesses(program: &Program, stop: &Stopped) -> Vec<Program> {
    let is_read_first =
        program.proofs.iter().all(|proof| proof.read.as_ref().is_some_and(|read| program.reads[read].is_own()));
    let can_tell = program.unseen().is_empty() && (enters_a_value(program) || is_read_first);
    let at = stop.step.map(|number| number - 1).filter(|at| program.first_sender().is_some_and(|sender| *at <= sender));
    let Some(at) = at.filter(|_| can_tell && stop.kind == StopKind::Element) else { return Vec::new() };
    let step = &program.steps[at];
    let names: Vec<String> = step.names().iter().filter_map(|own| Some(own.literal()?.to_owned())).collect();
    let controls: Vec<(&str, &str)> = stop.elements.iter().map(|own| (own.role.as_str(), own.name.as_str())).collect();
    let likeliest = renamed(step.on.iter().find_map(|own| own.role.as_deref()), &names, &controls);
    let picked = likeliest.and_then(|own| stop.elements[own].put_into(program, at));
    [picked, without_step(program, at)].into_iter().flatten().filter(|own| own != program).collect()
}

/// How many steps were still to come when it stopped.
fn steps_left(program: &Program, report: &Report) -> Option<usize> {
    Some(program.steps.len() - report.stop.as_ref()?.step?)
}

impl Mender<'_> {
    pub fn unattended(&mut self) -> Result<Mended, Error> {
        let trial = self.trial(Program::clone(&self.call.program))?;
        if trial.has_passed() {
            return self.keep(trial, "", &[]);
        } else if trial.observed.is_already_so && !enters_a_value(&self.call.program) {
            let reason = format!("{}; the record is as asked already, so try another", trial.report.reason);
            return Ok(self.ended(
                Outcome::Stopped,
                reason,
                trial.report.stopped(StopKind::Argument, "the record is as asked already"),
            ));
        } else if let Some(mended) = self.by_itself(&trial.report)? {
            return Ok(mended);
        }
        match trial.kind() {
            _ if !self.memory.has_model(Role::Act) || trial.observed.is_shut_out => self.keep(trial, "", &[]),
            Some(StopKind::SignIn) => self.redo(),
            Some(kind) if kind.is_mendable() || kind == StopKind::NoRecord => self.by_model(trial, true),
            _ => self.keep(trial, "", &[]),
        }
    }

    /// Nothing if no guess has passed.
    pub fn by_itself(&mut self, report: &Report) -> Result<Option<Mended>, Error> {
        let Some(trial) = self.guess_on(Program::clone(&self.call.program), report.clone())? else { return Ok(None) };
        let doubts = self.doubts(&trial)?;
        self.keep(trial, "mended by itself", &doubts).map(Some)
    }

    /// Follows the guesses for as long as one gets further.
    pub fn guess_on(&mut self, mut program: Program, mut report: Report) -> Result<Option<Trial>, Error> {
        'step: for _ in 0..MAX_GUESSES {
            for guess in report.stop.iter().flat_map(|stop| guesses(&program, stop)).collect::<Vec<_>>() {
                let trial = self.trial_of_guess(guess.clone())?;
                if trial.has_passed() {
                    return Ok(Some(trial));
                }
                // Without its step, the next one may be missing only because the page never came.
                let is_further = guess.steps.len() == program.steps.len()
                    && steps_left(&guess, &trial.report).is_some_and(|left| Some(left) < steps_left(&program, &report));
                if is_further && trial.kind() == Some(StopKind::Element) {
                    (program, report) = (guess, trial.report);
                    continue 'step;
                }
            }
            break;
        }
        Ok(None)
    }

    /// With `may_redo`, the model may show the task anew.
    pub fn by_model(&mut self, mut trial: Trial, may_redo: bool) -> Result<Mended, Error> {
        let (lacks_record, mut refusal) = (trial.kind() == Some(StopKind::NoRecord), None);
        for _ in 0..MAX_REPLIES {
            let text = match self.ask(&trial, refusal.take()) {
                Ok(MendReply::Edited(text)) => text,
                Ok(MendReply::Redo) if may_redo => return self.redo(),
                Ok(MendReply::Redo) => {
                    return Ok(self.given_up(
                        trial,
                        "the model says that the task must be shown anew, which `trodden mend --model` does",
                    ));
                }
                Ok(MendReply::GivesUp(reason)) => {
                    return Ok(self.given_up(trial, &format!("the model gave up: {}", quote(&reason))));
                }
                Err(error) => return Ok(self.given_up(trial, &error.to_string())),
            };
            match text.and_then(|text| self.within_limits(&text)) {
                Ok(program) => trial = self.trial_of_guess(program)?,
                Err(cause) => refusal = Some(cause),
            }
            if trial.has_passed() {
                let mut doubts = self.doubts(&trial)?;
                if lacks_record {
                    doubts.push("it finds a record where the tool found none".to_owned());
                }
                if trial.call.program.writes != self.call.program.writes {
                    doubts.push("its write goes to another address".to_owned());
                }
                return self.keep(trial, "mended by a model", &doubts);
            } else if trial.observed.is_shut_out {
                break;
            }
        }
        Ok(self.given_up(trial, "the model found no mend"))
    }

    fn given_up(&self, trial: Trial, cause: &str) -> Mended {
        self.ended(Outcome::Stopped, format!("{}, and {cause}", trial.report.reason), trial.report)
    }

    fn ask(&mut self, Trial { call, report, observed }: &Trial, refusal: Option<String>) -> trodden::Result<MendReply> {
        let mut lines = vec![format!("It stopped: {}.", report.reason)];
        lines.extend(report.stop.iter().flat_map(Stopped::lines));
        if report.stop.as_ref().is_some_and(|stop| stop.kind != StopKind::Element) {
            lines.extend(observed.replies.iter().map(|line| format!("Read: {line}")));
        }
        lines.extend(refusal.map(|cause| format!("Your last edits were refused, since {cause}.")));
        let page = report.page.as_ref().map(|own| own.as_page());
        let task = call.in_words(self.memory);
        self.memory.ask_for_mend(&call.program.to_string(), (&task, &lines), &page.unwrap_or_default(), self.meter)
    }

    fn within_limits(&self, text: &str) -> Result<Program, String> {
        let old = &self.call.program;
        let File::Tool(new) = File::parse(text).map_err(|flaw| flaw.to_string())? else {
            return Err("it is no tool".to_owned());
        };
        let new =
            Program { tool: old.tool.clone(), app: old.app.clone(), former_names: old.former_names.clone(), ..*new };
        let mut faults = limits::unsafe_to_try(old, &new);
        faults.extend(limits::beyond_finding(old, &limits::without_moves(old, &new)));
        faults.extend(unrehearsed(old, &new));
        if faults.is_empty() {
            Ok(Program { description: old.description.clone(), parameters: old.parameters.clone(), ..new })
        } else {
            Err(list(&faults))
        }
    }

    fn redo(&mut self) -> Result<Mended, Error> {
        let (app, call) = (&self.call.program.app, TypedCall::Program(self.call.clone()));
        let pattern = Pattern::of(self.memory, app, &call)?;
        self.supervisor.note("The model shows the task anew, with its write held");
        self.show_anew(&pattern, app, None)
    }
}
