//! What the app's runs tend to do after the step just taken, whatever their tasks were.

use trodden_page::role;
use trodden_page::run::Action;

use super::expectation::{Expectation, Move};
use super::history::History;
use super::signals::{Signal, Signals};
use crate::lexicon::Words;

/// From this resemblance, a remembered step's target is a given element.
const SAME: f32 = 0.7;

/// Each list has, for each run that has any, the steps that followed.
pub(super) struct Habits<'a> {
    expectation: &'a Expectation,
    after_last: Vec<Vec<&'a Move>>,
    /// After a step with the last one's action and role.
    after_kind: Vec<Vec<&'a Move>>,
}

/// A step that has been taken or could be. One without an element has no role.
pub(super) struct StepKind<'a> {
    pub action: &'a Action,
    pub role: &'a str,
    pub name: &'a Words,
}

impl StepKind<'_> {
    fn is(&self, step: &Move, expectation: &Expectation) -> bool {
        let is_target =
            |own: usize| expectation.targets[own].resembles(self.role, role::family(self.role), self.name) >= SAME;
        step.action == *self.action && step.sought.map_or(self.role.is_empty(), is_target)
    }

    fn is_of_kind(&self, step: &Move, expectation: &Expectation) -> bool {
        step.action == *self.action && step.sought.map_or("", |own| &expectation.targets[own].role) == self.role
    }
}

impl<'a> Habits<'a> {
    pub fn new(expectation: &'a Expectation, history: &History) -> Self {
        let last =
            history.last().map(|last| StepKind { action: &last.step.action, role: &last.role, name: &last.name });
        let after = |is_last: &dyn Fn(&StepKind, &Move) -> bool| {
            // A run's last version is the one with its detours.
            let versions = expectation.routes.chunk_by(|left, right| left.run == right.run);
            let followers = versions.map(|own| &own[own.len() - 1].moves).map(|moves| match &last {
                Some(last) => moves.windows(2).filter(|pair| is_last(last, &pair[0])).map(|pair| &pair[1]).collect(),
                // A run may begin signed in already.
                None => moves.first().into_iter().chain(moves.iter().find(|step| !step.signs_in())).collect::<Vec<_>>(),
            });
            followers.filter(|steps| !steps.is_empty()).collect()
        };
        Self {
            expectation,
            after_last: after(&|last, step| last.is(step, expectation)),
            after_kind: after(&|last, step| last.is_of_kind(step, expectation)),
        }
    }

    /// Adds the signals of habit for a possible next step.
    pub fn weigh(&self, next: &StepKind, signals: &mut Signals) {
        let share = |runs: &[Vec<&Move>], is_next: &dyn Fn(&Move) -> bool| {
            runs.iter().filter(|steps| steps.iter().any(|step| is_next(step))).count() as f32 / (runs.len() + 1) as f32
        };
        signals[Signal::UsualAfterLast] = share(&self.after_last, &|step| next.is(step, self.expectation));
        signals[Signal::UsualKind] = share(&self.after_kind, &|step| next.is_of_kind(step, self.expectation));
    }
}
