//! A step with the element that it has been found on.

use trodden_advice::task::{BoundStep, Clause, Entry};
use trodden_page::RunStep;
use trodden_page::redact::placeholder;
use trodden_page::run::Effect;

use crate::untaught::step_failure::{StepFailure, Try};
use crate::untaught::tab::Tab;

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
    /// Takes the step's own action on its element.
    pub(super) fn act(&self, tab: &mut Tab) -> Try<()> {
        let codes = if self.writes { tab.browser.codes() } else { Vec::new() };
        let acted = tab.act(&self.step.step().action, self.reference, self.value);
        // An action that broke off may have been taken.
        tab.ledger().note_sent(self.writes && acted.is_err());
        Ok(acted?
            .map(|()| tab.record(RunStep { codes, ..self.run_step() }, &self.step.to_string()))
            .map_err(StepFailure::Obstacle))
    }

    pub(super) fn run_step(&self) -> RunStep {
        let value = match &self.step.entry {
            Entry::None => None,
            Entry::Secret(name) => Some(placeholder(name)),
            _ => Some(self.value.to_owned()),
        };
        RunStep { reference: self.reference.map(str::to_owned), value, ..run_step(self.step, self.writes) }
    }

    pub(super) fn node(&self, tab: &Tab) -> Option<usize> {
        tab.page.by_reference(self.reference?)
    }
}
