//! Mending by a person, who picks an element, shows a step in a window, or accepts a field of a held write.

use std::sync::Arc;

use trodden::ProgramCall;
use trodden_tool::mend::{Candidate, Offer, with_shown};
use trodden_tool::program::Parameter;
use trodden_tool::{Program, StopKind};

use super::mender::{Mended, Mender, Outcome, Trial};
use crate::error::Error;
use crate::interpreter::{self, Shown};
use crate::request::{Connect, Request};

/// How often a person is asked to do something for one tool.
const MAX_ROUNDS: usize = 12;

pub enum Answer {
    No,
    /// With the source that was offered.
    Yes,
    /// With this source, as a program has it.
    Source(String),
}

pub trait Person {
    /// The number of a step that they want to show, although the rehearsal may not stop there.
    fn step(&self) -> Option<usize> {
        None
    }
    /// Whether they can work in a window.
    fn has_window(&self) -> bool;
    /// Whether they have just said that the step is done.
    fn has_finished(&mut self) -> bool {
        true
    }
    /// Whether a field may be sent as the page has it.
    fn accepts(&mut self, offer: &Offer) -> Answer;
}

impl Mender<'_> {
    /// Later steps that have changed too are guessed.
    pub fn by_pick(&mut self, step: usize, candidate: &Candidate) -> Result<Mended, Error> {
        let program = step.checked_sub(1).and_then(|at| candidate.put_into(&self.call.program, at));
        let cause = "the tool has no such step, or the element has no locator".to_owned();
        let program = program.ok_or(Error::Request { cause, hint: "call the tool again, and open that stop" })?;
        let trial = self.trial_of_guess(program.clone())?;
        let is_further = trial.place().is_some_and(|at| at >= step);
        let guessed = if is_further { self.guess_on(program, trial.report.clone())? } else { None };
        self.keep(guessed.unwrap_or(trial), "mended by a pick", &[])
    }

    pub fn attended(&mut self, person: &mut dyn Person) -> Result<Mended, Error> {
        // A value that the tool has no parameter for is one that a shown step will enter.
        let mut program = Program::clone(&self.call.program);
        for (name, values) in &self.call.arguments {
            program
                .parameters
                .entry(name.clone())
                .or_insert_with(|| Parameter { example: values.clone(), ..Parameter::default() });
        }
        let (mut wanted, mut has_shown) = (person.step().map(|number| number - 1), false);
        if wanted.is_some_and(|at| at > program.first_sender().unwrap_or(program.steps.len().saturating_sub(1)))
            || program.steps.is_empty() && wanted.is_some()
        {
            let cause = "a rehearsal doesn't come to that step".to_owned();
            return Err(Error::Request { cause, hint: "name one up to the first write, or record the tool again" });
        }
        for _ in 0..MAX_ROUNDS {
            let at = match wanted.take() {
                Some(at) => at,
                None => {
                    let trial = self.trial(program.clone())?;
                    // What was shown may pass only because the form was put back as the app served it.
                    if (has_shown || !trial.has_passed())
                        && let Some(accepted) = accepted(&trial, person)?
                    {
                        (program, has_shown) = (accepted, false);
                        continue;
                    }
                    let is_of_step =
                        trial.kind().is_some_and(|kind| kind.is_mendable() && (kind != StopKind::Held || !has_shown));
                    match trial.place().filter(|_| is_of_step && person.has_window()) {
                        Some(at) => at,
                        None => return self.keep_shown(trial),
                    }
                }
            };
            match self.show(program, at, person)? {
                Ok(shown) => (program, has_shown) = (shown, true),
                Err(reason) => return Ok(self.ended(Outcome::Stopped, reason, Default::default())),
            }
        }
        let trial = self.trial(program)?;
        self.keep_shown(trial)
    }

    fn keep_shown(&mut self, trial: Trial) -> Result<Mended, Error> {
        let (before, program) = (self.call.program.unseen(), &trial.call.program);
        match program.unseen().into_iter().find(|name| !before.contains(name)).filter(|_| trial.has_passed()) {
            Some(name) => {
                let reason =
                    format!("no field of the write was accepted for {name}; show the step that enters it with --step");
                Ok(self.ended(Outcome::Stopped, reason, trial.report))
            }
            None => self.keep(trial, "mended by a person", &[]),
        }
    }

    /// The program with what the person does in place of a step, or why there is none.
    fn show(&mut self, program: Program, at: usize, person: &mut dyn Person) -> Result<Result<Program, String>, Error> {
        let mut request = Request { pool: None, ..self.request.clone() };
        if let Connect::Launch(launch) = &mut request.connect {
            launch.is_headed = true;
        }
        let call = ProgramCall::new(Arc::new(program), self.call.arguments.clone());
        Ok(
            match interpreter::show(self.memory, &request, (&call, at), self.supervisor, &mut || person.has_finished())?
            {
                Ok(Shown { scope, events, places }) => with_shown(&scope, &events, places),
                Err(stop) => Err(stop.reason),
            },
        )
    }
}

/// The trial's program with the fields that the person accepts. Nothing if they accept none.
fn accepted(trial: &Trial, person: &mut dyn Person) -> Result<Option<Program>, Error> {
    let (scope, Some(held)) = (&trial.observed.scope, &trial.observed.held) else { return Ok(None) };
    let mut fields = Vec::new();
    for offer in held.offers(scope) {
        match person.accepts(&offer) {
            Answer::No => {}
            Answer::Yes => fields.push((offer.mismatch.field, None)),
            Answer::Source(source) => fields.push((offer.mismatch.field, Some(source))),
        }
    }
    let refused = |cause| Error::Request { cause, hint: "docs/mending.md says how a field is accepted" };
    Ok(Some(held.accepted(scope, &fields).map_err(refused)?).filter(|own| *own != *trial.call.program))
}
