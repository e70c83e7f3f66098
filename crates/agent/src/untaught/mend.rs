//! The repairs of a run: which steps may be found by meaning, and how each was got past.

use trodden_advice::ground::Miss;
use trodden_advice::task::{BoundStep, Clause};
use trodden_page::Snapshot;
use trodden_page::run::{MissingElement, RunRepair};

/// A step by its workflow's id and its place there.
type Place = (String, usize);

#[derive(Default)]
pub struct Mending {
    /// The steps that the page has lacked after it had settled.
    lacking: Vec<Place>,
    /// The steps whose elements have been found, each with the record that it found.
    pub met: Vec<(Place, Option<String>)>,
    /// Each repair, with its words.
    pub repairs: Vec<(RunRepair, String)>,
    /// The last element that was given up on, with the fingerprint of the page that lacked it.
    pub missing: Option<(MissingElement, Option<u64>)>,
}

fn place(step: &BoundStep) -> Place {
    (step.workflow.id.clone(), step.index)
}

impl Mending {
    /// Lets a step be found by meaning from now on. False if it already may be.
    pub fn allow(&mut self, step: &BoundStep) -> bool {
        let is_new = !self.is_allowed(step);
        if is_new {
            self.lacking.push(place(step));
        }
        is_new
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
            let healed = may_heal.then(|| clause.heal(step, page, last)).flatten();
            healed.map(|node| (node, true)).ok_or(miss)
        })
    }
}
