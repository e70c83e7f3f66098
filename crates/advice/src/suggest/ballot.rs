//! The possible next steps, and every way in which memory arrives at each.

use foldhash::HashMap;
use trodden_page::run::Action;
use trodden_page::text::same_text;

use super::Settings;
use super::expectation::Move;
use super::history::History;
use crate::ground::{Evidence, Feature as F, Identity, Scene, Weights};
use crate::lexicon::Words;

/// What could happen next.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Choice {
    NoAnswer,
    Finished,
    /// `control` is an index into the scene's controls.
    Step {
        action: Action,
        control: Option<usize>,
        value: Option<String>,
    },
}

/// One way of arriving at a choice.
#[derive(Clone)]
pub struct Vote<'a> {
    pub choice: usize,
    /// Indexes into the ballot's evidence. Many votes share each.
    pub parts: [usize; 4],
    pub(super) source: Option<Source<'a>>,
}

/// The remembered step behind a vote, and what `sure` needs to know of it.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub step: &'a Move,
    pub run: &'a str,
    pub similarity: f32,
    pub identity: Identity,
    pub is_tied: bool,
    /// Whether it is from a successful run of this app, and not by analogy.
    pub is_own: bool,
    /// Whether the task has a plan, this route is it, and the value is explained.
    pub is_accounted_for: bool,
}

pub struct Ballot<'a> {
    pub choices: Vec<Choice>,
    pub votes: Vec<Vote<'a>>,
    /// The first is empty.
    pub evidence: Vec<Evidence>,
    /// Each choice's index, and that of the evidence that all its votes share.
    known: HashMap<Choice, (usize, usize)>,
    weights: Weights,
    /// The score of each piece of evidence, and the sum of the votes' exponentials.
    scores: Vec<f32>,
    mass: f32,
}

/// What every vote is cast on.
pub(super) struct Situation<'a> {
    pub scene: &'a Scene<'a>,
    pub history: &'a History<'a>,
    pub task: &'a Words,
    /// The task's concepts that no step has used yet.
    pub unused: Vec<u64>,
    pub segments: Option<Vec<u64>>,
    /// Whether the last step led to another address.
    pub has_moved: bool,
    pub settings: &'a Settings,
}

impl<'a> Ballot<'a> {
    pub(super) fn new(weights: &Weights) -> Self {
        Self {
            choices: Vec::new(),
            votes: Vec::new(),
            evidence: vec![Evidence::default()],
            known: HashMap::default(),
            weights: weights.clone(),
            scores: vec![0.0],
            mass: 0.0,
        }
    }

    pub(super) fn keep(&mut self, evidence: Evidence) -> usize {
        self.scores.push(self.weights.score(&evidence));
        self.evidence.push(evidence);
        self.evidence.len() - 1
    }

    pub(super) fn vote(
        &mut self,
        situation: &Situation,
        choice: Choice,
        parts: [usize; 3],
        source: Option<Source<'a>>,
    ) {
        let folded = match &choice {
            Choice::Step { action, control, value } => Choice::Step {
                action: action.clone(),
                control: *control,
                value: value.as_deref().map(str::to_lowercase),
            },
            other => other.clone(),
        };
        let (index, own) = self.known.get(&folded).copied().unwrap_or_else(|| {
            let entry = (self.choices.len(), self.keep(situation.judge(&choice)));
            self.choices.push(choice);
            self.known.insert(folded, entry);
            entry
        });
        let parts = [parts[0], parts[1], parts[2], own];
        self.mass += parts.iter().map(|&part| self.scores[part]).sum::<f32>().exp();
        self.votes.push(Vote { choice: index, parts, source });
    }

    pub(super) fn mass(&self) -> f32 {
        self.mass
    }

    /// The choices that may be suggested: the steps that some workflow stands behind.
    pub fn steps(&self) -> Vec<usize> {
        let mut is_housed = vec![false; self.choices.len()];
        self.votes
            .iter()
            .for_each(|vote| is_housed[vote.choice] |= vote.source.is_some_and(|source| source.step.home.is_some()));
        (0..self.choices.len()).filter(|&choice| is_housed[choice]).collect()
    }

    /// Each vote's share. They add up to 1.
    pub(super) fn shares(&self) -> Vec<f32> {
        shares(&self.scores, self.votes.iter().map(|vote| &vote.parts))
    }
}

/// The share of each vote, given as indexes into the scores of its parts.
pub fn shares<'a>(parts: &[f32], votes: impl Iterator<Item = &'a [usize; 4]>) -> Vec<f32> {
    let mut shares: Vec<f32> = votes.map(|vote| vote.iter().map(|&part| parts[part]).sum()).collect();
    let top = shares.iter().copied().fold(f32::MIN, f32::max);
    shares.iter_mut().for_each(|score| *score = (*score - top).exp());
    let total: f32 = shares.iter().sum();
    shares.iter_mut().for_each(|share| *share /= total);
    shares
}

impl Situation<'_> {
    /// What speaks for and against a step, whichever route suggests it.
    fn judge(&self, choice: &Choice) -> Evidence {
        let mut evidence = Evidence::default();
        let Choice::Step { action, control, value } = choice else { return evidence };
        evidence.note(F::IsSelect, *action == Action::Select);
        let value = value.as_deref().unwrap_or_default();
        let has_value = |taken: &super::history::Taken| same_text(&taken.value.text, value);
        let Some(control) = control.map(|control| &self.scene.controls[control]) else {
            evidence.add(F::IsAddress, 1.0);
            return evidence;
        };
        let (node, name) = (control.node, &control.name);
        let is_on_it = |taken: &super::history::Taken| {
            taken.role == node.role
                && (taken.name.key == name.key || name.is_empty() && taken.name.is(self.scene.caption(control)))
        };
        let is_same =
            |taken: &super::history::Taken| is_on_it(taken) && taken.step.action == *action && has_value(taken);
        evidence.add(F::NameInTaskUnused, self.unused_share(name));
        evidence.note(F::DoneLast, self.history.last().is_some_and(is_same));
        if action.enters_value() {
            evidence.note(F::AlreadySet, same_text(&node.value, value));
            evidence.note(
                F::AlreadyFilled,
                !name.is_empty()
                    && self.history.taken.iter().any(|taken| is_on_it(taken) && taken.step.action == *action),
            );
            evidence.note(F::ValueUsed, self.history.taken.iter().any(has_value));
        }
        evidence.note(
            F::AlreadySet,
            *action == Action::Check && node.state.checked || *action == Action::Uncheck && !node.state.checked,
        );
        evidence
            .note(F::Expanded, *action == Action::Click && (node.state.expanded == Some(true) || node.state.checked));
        let last = self.history.last();
        let has_failed = last.is_some_and(|last| last.step.error.is_some()) && !self.has_moved;
        evidence.note(
            F::OtherWayAfterError,
            has_failed && last.is_some_and(|last| last.role != node.role && name.likeness(&last.name) > 0.7),
        );
        evidence.note(F::FailedBefore, has_failed && last.is_some_and(is_same));
        evidence.note(F::IsLabel, node.role == "label");
        if let Some((word, number)) = page_number(&name.text).filter(|_| self.scene.page.is_tree) {
            let mut earlier = self.history.taken.iter().rev().filter_map(|taken| page_number(&taken.name.text));
            let current = earlier.find(|(other, _)| *other == word).map(|(_, number)| number);
            evidence.note(F::NextPage, number == current.unwrap_or(1) + 1);
            evidence.note(F::PreviousPage, Some(number + 1) == current);
        }
        evidence.note(F::Disabled, node.state.disabled);
        evidence.note(
            F::OutsideDialog,
            self.scene.dialog.is_some_and(|dialog| !self.scene.page.subtree(dialog).contains(&control.index)),
        );
        evidence.add(
            F::EchoesTyped,
            self.history.just_typed().filter(|_| *action == Action::Click).map_or(0.0, |typed| typed.within(name)),
        );
        evidence
    }

    pub fn unused_share(&self, name: &Words) -> f32 {
        name.concepts.iter().filter(|concept| self.unused.contains(concept)).count() as f32
            / name.concepts.len().max(1) as f32
    }
}

/// The parts of a name such as "Page 3", in any language.
fn page_number(name: &str) -> Option<(&str, u32)> {
    let (word, number) = name.split_once(' ')?;
    Some((word, number.parse::<u16>().ok()?.into()))
}
