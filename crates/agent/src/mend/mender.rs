//! What all the ways to mend share: the rehearsal of a program, and keeping one that has passed.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use trodden::{Memory, Mend, Meter, ProgramCall, Revised, State};
use trodden_page::text::list;
use trodden_tool::mend::limits;
use trodden_tool::{Program, StopKind, letters};

use crate::error::Error;
use crate::interpreter::{self, Observed};
use crate::report::{Report, Status};
use crate::request::{Request, Supervisor};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "MendStatus")]
pub enum Outcome {
    /// The tool passes its rehearsal as it is.
    Unchanged,
    /// It has a new version, which calls use.
    Mended,
    /// It has a new version, which waits for a person's approval.
    Proposed,
    /// Nothing was kept.
    Stopped,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Mended {
    pub status: Outcome,
    /// Why nothing was kept, or why the version needs approval.
    pub reason: String,
    /// The new version, and how it differs from the one before.
    pub revised: Option<Revised>,
    /// The last rehearsal, with its stop if it had one.
    pub rehearsal: Report,
    pub model_calls: usize,
    pub model_tokens: usize,
}

impl Mended {
    /// As a sentence.
    pub fn headline(&self) -> String {
        let (version, name) = self.revised.as_ref().map_or((0, ""), |own| (own.version, own.name.as_str()));
        match self.status {
            Outcome::Unchanged => format!("Nothing needs mending: {}.", self.reason),
            Outcome::Mended => format!("Rehearsed, and saved as version {version} of {name}."),
            Outcome::Proposed => {
                format!(
                    "Rehearsed, and proposed as version {version} of {name}. A person must approve it, since {}.",
                    self.reason
                )
            }
            Outcome::Stopped => format!("Nothing was kept: {}.", self.reason),
        }
    }
}

/// One rehearsal of one program.
pub struct Trial {
    pub call: ProgramCall,
    pub report: Report,
    pub observed: Observed,
}

impl Trial {
    pub fn has_passed(&self) -> bool {
        self.report.status == Status::Done
    }

    pub fn kind(&self) -> Option<StopKind> {
        self.report.stop.as_ref().map(|stop| stop.kind)
    }

    /// The place of the step at which it stopped.
    pub fn place(&self) -> Option<usize> {
        Some(self.report.stop.as_ref()?.step? - 1)
    }
}

pub struct Mender<'a> {
    pub memory: &'a Memory,
    pub request: &'a Request,
    /// Of the program that is in use, with the values to rehearse with.
    pub call: &'a ProgramCall,
    pub meter: &'a mut Meter,
    pub supervisor: &'a mut dyn Supervisor,
    pub is_variant: bool,
}

impl<'a> Mender<'a> {
    pub fn new(
        memory: &'a Memory,
        request: &'a Request,
        call: &'a ProgramCall,
        meter: &'a mut Meter,
        supervisor: &'a mut dyn Supervisor,
    ) -> Self {
        Self { memory, request, call, meter, supervisor, is_variant: false }
    }

    pub fn trial(&mut self, program: Program) -> Result<Trial, Error> {
        let mut arguments = self.call.arguments.clone();
        arguments.retain(|name, _| program.parameters.contains_key(name));
        self.trial_of(ProgramCall::new(Arc::new(program), arguments))
    }

    pub fn trial_of(&mut self, call: ProgramCall) -> Result<Trial, Error> {
        self.supervisor.note(&format!("Rehearsing: {}", call.in_words(self.memory)));
        let (report, observed) = interpreter::try_out(self.memory, self.request, &call, self.supervisor)?;
        Ok(Trial { call, report, observed })
    }

    /// A trial of a program whose elements nobody has seen at work.
    pub fn trial_of_guess(&mut self, program: Program) -> Result<Trial, Error> {
        let mut trial = self.trial(program)?;
        if trial.has_passed()
            && trial.observed.is_already_so
            && limits::is_idle(&self.call.program, &trial.observed.scope)
        {
            let reason = "the record has that value already, and the new element didn't show it; try another value";
            trial.report = Report { status: Status::Stopped, ..trial.report.stopped(StopKind::Argument, reason) };
        }
        Ok(trial)
    }

    /// What a trial that has passed leaves open, if no person stands behind its program.
    pub fn doubts(&mut self, trial: &Trial) -> Result<Vec<String>, Error> {
        let (old, new) = (&self.call.program, &trial.call.program);
        if let Some(write) = &trial.observed.rehearsed {
            return Ok(limits::unvouched(old, &trial.observed.scope, write));
        }
        let is_same_way = (&old.steps, &old.reads, &old.start) == (&new.steps, &new.reads, &new.start);
        let is_shown = is_same_way || !new.may_write() && self.answers_as_example(trial)?;
        Ok(if is_shown {
            Vec::new()
        } else {
            vec!["no gate checks its result, and it wasn't the example's".to_owned()]
        })
    }

    fn answers_as_example(&mut self, trial: &Trial) -> Result<bool, Error> {
        let Some(expected) = self.memory.example_answer(&self.call.program)? else { return Ok(false) };
        let examples = self.call.program.parameters.iter().map(|(name, own)| (name.clone(), own.example.clone()));
        let call = ProgramCall::new(Arc::clone(&trial.call.program), examples.collect());
        let report =
            if call.arguments == trial.call.arguments { trial.report.clone() } else { self.trial_of(call)?.report };
        Ok(report.answer.is_some_and(|answer| letters(&answer) == letters(&expected)))
    }

    /// Keeps the program of a trial that has passed. With any doubt it is only proposed.
    pub fn keep(&mut self, trial: Trial, event: &str, doubts: &[String]) -> Result<Mended, Error> {
        self.keep_as(
            trial,
            Mend { event: event.to_owned(), from: Some(Arc::clone(&self.call.program)), ..Mend::default() },
            doubts,
        )
    }

    pub fn keep_as(&mut self, trial: Trial, mend: Mend, doubts: &[String]) -> Result<Mended, Error> {
        if !trial.has_passed() {
            return Ok(self.ended(Outcome::Stopped, trial.report.reason.clone(), trial.report));
        }
        let (program, sign_in) = (Arc::clone(&trial.call.program), trial.call.sign_in.clone());
        let is_same = mend.from.as_ref() == Some(&program) && mend.text.is_none() && sign_in.is_none();
        let mend = Mend { program, sign_in, is_proposed: !doubts.is_empty(), is_variant: self.is_variant, ..mend };
        let revised = if is_same { None } else { Some(self.memory.keep_mend(&mend)?) };
        self.memory.note_state(&trial.call, State::Rehearsed)?;
        let (status, reason) = match &revised {
            Some(_) if mend.is_proposed => (Outcome::Proposed, list(doubts)),
            Some(revised) if !revised.difference.is_empty() => (Outcome::Mended, trial.report.reason.clone()),
            _ => (Outcome::Unchanged, trial.report.reason.clone()),
        };
        Ok(Mended { revised, ..self.ended(status, reason, trial.report) })
    }

    pub fn ended(&self, status: Outcome, reason: String, rehearsal: Report) -> Mended {
        let (model_calls, model_tokens) = (self.meter.usage.calls, self.meter.usage.tokens);
        Mended {
            status,
            reason: self.memory.secrets().mask(&reason),
            revised: None,
            rehearsal,
            model_calls,
            model_tokens,
        }
    }

    /// The tool's whole file. An agent's is not even rehearsed if that could write.
    pub fn by_text(&mut self, text: &str, is_persons: bool) -> Result<Mended, Error> {
        let (old, new) = (Arc::clone(&self.call.program), self.memory.program_in(&self.call.program, text)?);
        let mend = |event: &str| Mend {
            event: event.to_owned(),
            text: Some(text.to_owned()),
            from: Some(Arc::clone(&old)),
            ..Mend::default()
        };
        if is_persons {
            let trial = self.trial(new)?;
            return self.keep_as(trial, mend("edited"), &[]);
        }
        let dangers = limits::unsafe_to_try(&old, &new);
        if !dangers.is_empty() {
            let cause = format!("this version can't be rehearsed, since {}", list(&dangers));
            return Err(Error::Request { cause, hint: "a person can save it with `trodden edit`" });
        }
        let (mut doubts, trial) = (limits::beyond_finding(&old, &new), self.trial_of_guess(new)?);
        if trial.has_passed() {
            doubts.extend(self.doubts(&trial)?);
            doubts.extend(unrehearsed(&old, &trial.call.program));
        }
        self.keep_as(trial, mend("edited by an agent"), &doubts)
    }
}

/// A rehearsal ends at the first write, so it says nothing for a change after that.
pub fn unrehearsed(old: &Program, new: &Program) -> Option<String> {
    let rest = |program: &Program| program.first_sender().map(|at| program.steps[at + 1..].to_vec());
    (rest(old) != rest(new)).then(|| "it changes steps after the first write, which no rehearsal reaches".to_owned())
}
