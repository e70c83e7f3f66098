//! The steps taken so far, and how far along a remembered route they have come.

use trodden_page::Snapshot;
use trodden_page::run::{Action, RunStep};

use super::expectation::{Expectation, Move};
use crate::lexicon::Words;

/// Only this many of the latest steps are looked at.
const REMEMBERED: usize = 60;
/// A step that resembles a remembered one less than this is another step.
const RESEMBLES: f32 = 0.25;

/// The steps so far, parsed.
pub struct History<'a> {
    pub taken: Vec<Taken<'a>>,
    /// How many steps there were in all.
    pub length: usize,
}

pub struct Taken<'a> {
    pub step: &'a RunStep,
    pub page: Snapshot,
    pub node: Option<usize>,
    pub role: String,
    pub name: Words,
    pub value: Words,
}

impl<'a> History<'a> {
    pub fn new(steps: &'a [RunStep]) -> Self {
        let take = |step: &'a RunStep| {
            let (page, node) = step.snapshot();
            let label = |node: usize| {
                Some(page.name(node).into_owned()).filter(|name| !name.is_empty()).unwrap_or_else(|| {
                    if trodden_page::role::is_field(&page.nodes[node].role) {
                        page.caption(node)
                    } else {
                        String::new()
                    }
                })
            };
            let (role, name) =
                node.map(|node| (page.nodes[node].role.clone(), Words::of_name(&label(node)))).unwrap_or_default();
            Taken { step, node, role, name, value: Words::of_value(step.value.as_deref().unwrap_or_default()), page }
        };
        Self { taken: steps[steps.len().saturating_sub(REMEMBERED)..].iter().map(take).collect(), length: steps.len() }
    }

    pub fn last(&self) -> Option<&Taken<'a>> {
        self.taken.last()
    }

    /// What was typed in the last step.
    pub fn just_typed(&self) -> Option<&Words> {
        self.last().filter(|last| last.step.action == Action::Fill && !last.value.is_empty()).map(|last| &last.value)
    }
}

/// How the steps so far lie along one route.
pub(super) struct Progress {
    /// The first move after the last one that was taken.
    pub pointer: usize,
    /// How much the last step, and the one before it, resemble each move.
    pub last: Vec<f32>,
    pub before_last: Vec<f32>,
    /// Whether each move has been taken at any time.
    pub was_taken: Vec<bool>,
}

impl Progress {
    /// Aligns both in order, as a longest common subsequence does.
    pub fn of(moves: &[Move], resemblances: &Resemblances) -> Self {
        let history = resemblances.history;
        let mut best = vec![0.0_f32; moves.len() + 1];
        let (mut last, mut before_last) = (vec![0.0; moves.len()], vec![0.0; moves.len()]);
        let mut was_taken = vec![false; moves.len()];
        for (taken, targets) in history.taken.iter().zip(&resemblances.targets) {
            std::mem::swap(&mut last, &mut before_last);
            let mut diagonal = 0.0;
            for (index, planned) in moves.iter().enumerate() {
                let likeness = planned.sought.map_or(0.8, |sought| targets[sought]);
                last[index] =
                    if likeness > 0.0 { likeness * same_action(&planned.action, &taken.step.action) } else { 0.0 };
                was_taken[index] |= last[index] >= 0.7 && taken.step.error.is_none();
                let matched = if last[index] >= RESEMBLES { diagonal + last[index] } else { 0.0 };
                diagonal = best[index + 1];
                best[index + 1] = best[index + 1].max(best[index]).max(matched);
            }
        }
        let total = best[moves.len()];
        let pointer = best.iter().position(|&score| score >= total).unwrap_or(0);
        Self { pointer, last, before_last, was_taken }
    }
}

/// How much each step so far resembles each of an expectation's targets.
pub(super) struct Resemblances<'a> {
    history: &'a History<'a>,
    targets: Vec<Vec<f32>>,
}

impl<'a> Resemblances<'a> {
    pub fn new(expectation: &Expectation, history: &'a History) -> Self {
        let of = |taken: &Taken| {
            let family = trodden_page::role::family(&taken.role);
            expectation.targets.iter().map(|sought| sought.resembles(&taken.role, family, &taken.name)).collect()
        };
        Self { history, targets: history.taken.iter().map(of).collect() }
    }
}

fn same_action(planned: &Action, taken: &Action) -> f32 {
    match (planned, taken) {
        _ if planned == taken => 1.0,
        (Action::Click, Action::Hover | Action::Check) | (Action::Hover | Action::Check, Action::Click) => 0.7,
        _ => 0.0,
    }
}
