//! The repairs of a run: which steps may be found by meaning, and how each was got past.

use trodden_advice::ground::Miss;
use trodden_advice::task::{BoundStep, Clause};
use trodden_page::Snapshot;
use trodden_page::run::{RepairKind, RunRepair};

use crate::session::Session;

/// A step by its workflow's id and its place there.
type Place = (String, usize);

#[derive(Default)]
pub struct Mending {
    /// The steps that the page has lacked after it had settled.
    lacking: Vec<Place>,
    /// The steps that no search has found either, for which a guess may be put to the gate.
    guessing: Vec<Place>,
    /// The steps whose elements have been found, each with the record that it found.
    pub met: Vec<(Place, Option<String>)>,
    /// Each repair, with its words.
    pub repairs: Vec<(RunRepair, String)>,
}

fn place(step: &BoundStep) -> Place {
    (step.workflow.id.clone(), step.index)
}

impl Mending {
    /// Lets a step be found by meaning from now on. False if it already may be.
    pub fn allow(&mut self, step: &BoundStep) -> bool {
        let is_new = !self.is_allowed(step);
        self.lacking.extend(is_new.then(|| place(step)));
        is_new
    }

    /// Lets a step take the one new control in its place from now on. False if it already may.
    pub fn allow_guess(&mut self, step: &BoundStep) -> bool {
        let is_new = !self.may_guess(step);
        self.guessing.extend(is_new.then(|| place(step)));
        is_new
    }

    pub fn may_guess(&self, step: &BoundStep) -> bool {
        self.guessing.contains(&place(step))
    }

    pub fn is_allowed(&self, step: &BoundStep) -> bool {
        self.lacking.contains(&place(step))
    }

    pub fn meet(&mut self, step: &BoundStep) {
        self.met.push((place(step), step.record().map(str::to_owned)));
    }

    /// The element of a step, and whether it was found by meaning.
    pub fn locate(
        &self,
        clause: &Clause,
        step: &BoundStep,
        page: &Snapshot,
        last: Option<&str>,
    ) -> Result<(usize, bool), Miss> {
        clause.locate(step, page, last).map(|node| (node, false)).or_else(|miss| {
            // Two records with one name stay a tie.
            let may_heal = self.is_allowed(step) && !(matches!(miss, Miss::Tied(_)) && step.record().is_some());
            let guess =
                || (miss == Miss::Absent && self.may_guess(step)).then(|| clause.successor(step, page, last)).flatten();
            let healed = may_heal.then(|| clause.heal(step, page, last)).flatten().or_else(guess);
            healed.map(|node| (node, true)).ok_or(miss)
        })
    }
}

impl Session<'_> {
    /// Notes a repair. `taken` is the run's step on the element, from 1, and `element` is that element in words.
    pub fn repair(&mut self, step: &BoundStep, kind: RepairKind, taken: Option<usize>, element: &str) {
        let news = match kind {
            RepairKind::Changed => format!("is now {element}"),
            RepairKind::Behind => format!("is behind {element}"),
            RepairKind::Gone => "is gone".to_owned(),
        };
        let words = self.secrets.mask(&format!("{} {news}", step.target_in_words()));
        let repair = RunRepair { workflow: step.workflow.id.clone(), step: step.index + 1, kind, taken };
        let is_same = |(other, _): &(RunRepair, String)| RunRepair { taken, ..other.clone() } == repair;
        match self.mending.repairs.iter().position(is_same) {
            Some(known) => drop(self.mending.repairs.remove(known)),
            None => self.supervisor.note(&format!("Healing: {words}")),
        }
        self.mending.repairs.push((repair, words));
    }
}
