//! How each family of controls is brought to the state that a step wants.

mod calendar;
mod code;
pub mod list;
mod pointer;
pub mod text;

use trodden_advice::task::{BoundStep, Clause, Entry};
use trodden_page::redact::{ONE_TIME_CODE, placeholder};
use trodden_page::run::Effect;
use trodden_page::{Action, RunStep};

use crate::hindrance::{Hindrance, Try};
use crate::session::Session;

/// A step, and the element that it has been found on.
pub struct Control<'c> {
    pub clause: &'c Clause,
    pub step: &'c BoundStep,
    pub reference: Option<&'c str>,
    pub value: &'c str,
    pub writes: bool,
    /// Whether the element has lost the value once already.
    pub is_retry: bool,
}

/// A step as the run has it, without its element and its value.
pub fn run_step(step: &BoundStep, writes: bool) -> RunStep {
    RunStep {
        action: step.step().action.clone(),
        effect: Some(if writes { step.step().effect.max(Effect::Unknown) } else { Effect::Read }),
        workflow: Some(step.workflow.id.clone()),
        workflow_step: Some(step.index + 1),
        ..RunStep::default()
    }
}

impl Control<'_> {
    /// One try. After a hindrance nothing has been written.
    pub fn work(&self, session: &mut Session) -> Try<()> {
        let is_drawn = |session: &mut Session| {
            self.reference.is_some_and(|own| session.browser.facts(own).is_ok_and(|facts| !facts.is_native_list))
        };
        match (&self.step.step().action, &self.step.entry) {
            _ if self.step.list.is_some() => list::choose(self, session),
            (Action::Select, _) if is_drawn(session) => list::choose(self, session),
            (Action::Fill, Entry::Secret(name)) if name == ONE_TIME_CODE => code::enter(self, session),
            (Action::Fill, _) => text::enter(self, session),
            (Action::Drag, _) => pointer::drag(self, session),
            _ => self.act(session),
        }
    }

    /// Takes the step's own action on its element.
    fn act(&self, session: &mut Session) -> Try<()> {
        let codes = if self.writes { session.browser.codes() } else { Vec::new() };
        let acted = session.act(&self.step.step().action, self.reference, self.value);
        // An action that broke off may have been taken.
        session.ledger().note_sent(self.writes && acted.is_err() && self.step.workflow.current_signatures().is_empty());
        Ok(acted?
            .map(|()| session.record(RunStep { codes, ..self.run_step() }, &self.step.to_string()))
            .map_err(Hindrance::Obstacle))
    }

    fn run_step(&self) -> RunStep {
        let value = match &self.step.entry {
            Entry::None => None,
            Entry::Secret(name) => Some(placeholder(name)),
            _ => Some(self.value.to_owned()),
        };
        RunStep { reference: self.reference.map(str::to_owned), value, ..run_step(self.step, self.writes) }
    }

    fn node(&self, session: &Session) -> Option<usize> {
        session.page.by_reference(self.reference?)
    }
}
