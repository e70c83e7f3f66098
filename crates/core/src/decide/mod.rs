//! The one function that answers a task, the steps so far and a page with ranked steps.
//!
//! Each step of each near route votes for the controls that could be its target. A vote's weight comes from the
//! task, the place in the route, the conditions and the element; "finished" and "no answer" are voted on in the
//! same way. A step's confidence is its share of all votes.

mod analogy;
mod ballot;
mod evidence;
mod history;
mod outlook;
mod routes;
mod weights;

pub use ballot::{Ballot, Choice, shares};
pub use evidence::{Evidence, Weights};
pub use history::{History, Taken};
pub use outlook::Outlook;
pub use routes::option_for;
pub use weights::{Feature, TABLE};

use self::Feature as F;
use self::ballot::{Situation, Vote};
use crate::actor::{Identity, Scene};
use crate::address;
use crate::run::Action;
use crate::snapshot::Snapshot;
use crate::text::{quote, shorten};

pub const DEFAULT_PRECISION: f32 = 0.9;
/// Below this confidence, other apps are consulted too.
const WIDEN_BELOW: f32 = 0.25;
/// Below this, there is no suggestion.
const ABSTAIN_BELOW: f32 = 0.01;
/// From this confidence, the task counts as finished.
const FINISHED_FROM: f32 = 0.6;
/// Steps above a confidence are on average this many times less often wrong than a step right at it.
const ERROR_RATIO: f32 = 2.5;

/// A part that is left out, to measure what it is worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ablation {
    /// Only the nearest run is consulted.
    FlatMemory,
    /// Elements are found by their recorded ids.
    RawIds,
    NoConditions,
    /// No analogies and no other apps.
    NoFallback,
}

#[derive(Clone, Debug)]
pub struct Settings {
    /// The share of `sure` steps that should be right.
    pub precision: f32,
    pub weights: Weights,
    pub ablation: Option<Ablation>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { precision: DEFAULT_PRECISION, weights: Weights::default(), ablation: None }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Decision {
    /// The likeliest steps, best first.
    pub ranked: Vec<Suggestion>,
    /// Why the first of them is not suggested, if it isn't.
    pub abstention: Option<&'static str>,
    /// The confidence that the task is done.
    pub finished: f32,
    /// Whether other apps might know better.
    pub wants_wider: bool,
}

#[derive(Clone, Debug)]
pub struct Suggestion {
    pub action: Action,
    /// An index into the page's nodes.
    pub node: Option<usize>,
    pub value: Option<String>,
    pub confidence: f32,
    /// Why it would not be taken without asking a model. Nothing means `sure`.
    pub doubt: Option<&'static str>,
    pub app: String,
    pub workflow: String,
    pub description: String,
    /// From 0.
    pub step: usize,
    /// The run whose route speaks most for it, and how many routes do.
    pub run: String,
    pub routes: usize,
    /// The features of its best vote, each with its meaning and what it added, largest first.
    pub reasons: Vec<(&'static str, f32)>,
}

impl Suggestion {
    pub fn in_words(&self, page: &Snapshot) -> String {
        let label = |node: usize| {
            Some(page.name(node).into_owned()).filter(|name| !name.is_empty()).unwrap_or_else(|| page.caption(node))
        };
        let target = self.node.map(|node| format!(" {} {}", page.nodes[node].role, quote(&shorten(&label(node), 60))));
        let value = self.value.as_ref().map(|value| format!(" with {}", quote(&shorten(value, 60))));
        format!("{}{}{}", self.action, target.unwrap_or_default(), value.unwrap_or_default())
    }
}

impl Decision {
    pub fn suggestion(&self) -> Option<&Suggestion> {
        self.ranked.first().filter(|_| self.abstention.is_none())
    }

    pub fn is_finished(&self) -> bool {
        self.finished >= FINISHED_FROM
    }
}

/// The page, prepared for these outlooks.
pub fn scene<'a>(outlooks: &[&Outlook], page: &'a Snapshot) -> Scene<'a> {
    Scene::new(page, &outlooks.iter().flat_map(|outlook| outlook.other_roles.clone()).collect::<Vec<_>>())
}

/// Every vote on the next step. The first outlook is the app's own.
pub fn ballot<'a>(outlooks: &[&'a Outlook], history: &History, scene: &Scene, settings: &Settings) -> Ballot<'a> {
    let task = &outlooks[0].task;
    let is_used = |concept: &u64| {
        history
            .taken
            .iter()
            .any(|taken| taken.name.concepts.contains(concept) || taken.value.concepts.contains(concept))
    };
    let situation = Situation {
        scene,
        history,
        task,
        unused: task.concepts.iter().copied().filter(|concept| !is_used(concept)).collect(),
        segments: outlook::segments(&address::pattern(&scene.page.url, &[])),
        has_moved: history.last().is_some_and(|last| !last.page.address().same_document(scene.page.address())),
        weights: &settings.weights,
    };
    let mut ballot = Ballot::new();
    outlooks.iter().for_each(|outlook| routes::vote(&mut ballot, outlook, &situation, settings.ablation));
    let widest =
        outlooks.iter().max_by_key(|outlook| outlook.matches.len().min(24) * 2 + usize::from(!outlook.is_foreign));
    if let Some(outlook) = widest.filter(|_| matches!(settings.ablation, None | Some(Ablation::NoConditions))) {
        analogy::vote(&mut ballot, outlook, &situation);
    }
    let repeats = |(index, taken): (usize, &Taken)| {
        history.taken[..index]
            .iter()
            .any(|earlier| earlier.name.is(&taken.name) && earlier.step.action == taken.step.action)
    };
    let mut evidence = Evidence::default();
    evidence.add(F::NoAnswer, 1.0);
    evidence.add(F::NoAnswerNearest, outlooks[0].nearest());
    evidence.add(F::NoAnswerLate, (history.length as f32).ln_1p());
    evidence.note(F::NoAnswerRepeats, history.taken.iter().enumerate().any(repeats));
    evidence.note(
        if scene.controls.first().is_some_and(|control| scene.markup(control).is_some()) {
            F::NoAnswerMarkup
        } else {
            F::NoAnswerList
        },
        !scene.page.is_tree,
    );
    let doubt = ballot.keep(evidence);
    ballot.vote(&situation, Choice::NoAnswer, [doubt, 0, 0], None);
    ballot
}

pub fn decide(outlooks: &[&Outlook], history: &History, page: &Snapshot, settings: &Settings) -> Decision {
    let scene = scene(outlooks, page);
    count(&ballot(outlooks, history, &scene, settings), &scene, settings)
}

/// Turns the votes into a decision.
pub fn count(ballot: &Ballot, scene: &Scene, settings: &Settings) -> Decision {
    const SHOWN: usize = 3;
    let shares = ballot.shares(&settings.weights);
    let mut totals = vec![0.0; ballot.choices.len()];
    ballot.votes.iter().zip(&shares).for_each(|(vote, share)| totals[vote.choice] += share);
    let mut order = ballot.steps();
    order.sort_by(|&left, &right| totals[right].total_cmp(&totals[left]));
    order.truncate(SHOWN * 4);

    // An element and its wrapper are one step, and so are two links to one page.
    let mut steps: Vec<(usize, f32)> = Vec::new();
    for choice in order {
        let is_same = |&(other, _): &(usize, f32)| match (&ballot.choices[choice], &ballot.choices[other]) {
            (
                Choice::Step { action, control: Some(ours), value },
                Choice::Step { action: other, control: Some(theirs), value: given },
            ) => action == other && value == given && scene.are_one(&scene.controls[*ours], &scene.controls[*theirs]),
            _ => false,
        };
        match steps.iter().position(is_same) {
            Some(known) => steps[known].1 += totals[choice],
            None => steps.push((choice, totals[choice])),
        }
    }
    steps.sort_by(|left, right| right.1.total_cmp(&left.1));
    let suggested: Vec<(Suggestion, bool)> = steps
        .iter()
        .take(SHOWN)
        .filter_map(|&(choice, confidence)| suggest(ballot, &shares, choice, confidence, scene, settings))
        .collect();
    let finished =
        ballot.choices.iter().position(|choice| *choice == Choice::Finished).map_or(0.0, |choice| totals[choice]);
    let best = suggested.first().map_or(0.0, |(best, _)| best.confidence);
    let abstention = match suggested.first() {
        _ if finished >= FINISHED_FROM => Some("the task is finished"),
        None => Some("no remembered step can be taken on this page"),
        Some((_, true)) => Some("two elements fit equally well"),
        Some(_) if best < ABSTAIN_BELOW => Some("no step is likely"),
        Some(_) => None,
    };
    let wants_wider = best.max(finished) < WIDEN_BELOW
        && !matches!(settings.ablation, Some(Ablation::NoFallback | Ablation::FlatMemory));
    Decision {
        ranked: suggested.into_iter().map(|(suggestion, _)| suggestion).collect(),
        abstention,
        finished,
        wants_wider,
    }
}

/// A choice as a suggestion, and whether its element is tied with another.
fn suggest(
    ballot: &Ballot,
    shares: &[f32],
    choice: usize,
    confidence: f32,
    scene: &Scene,
    settings: &Settings,
) -> Option<(Suggestion, bool)> {
    let Choice::Step { action, control, value } = &ballot.choices[choice] else { return None };
    let mut votes: Vec<(&Vote, f32)> =
        ballot.votes.iter().zip(shares.iter().copied()).filter(|(vote, _)| vote.choice == choice).collect();
    votes.sort_by(|left, right| right.1.total_cmp(&left.1));
    let sources = || {
        votes
            .iter()
            .filter(|(_, share)| *share >= 0.01 * votes[0].1)
            .filter_map(|(vote, _)| Some((*vote, vote.source?)))
    };
    let housed =
        || votes.iter().filter_map(|(vote, _)| Some((*vote, vote.source.filter(|source| source.step.home.is_some())?)));
    let (vote, source) = sources().find(|(_, source)| source.is_own).or_else(|| housed().next())?;
    let (workflow, step) = source.step.home.clone()?;
    let tied: f32 =
        votes.iter().filter(|(vote, _)| vote.source.is_some_and(|source| source.is_tied)).map(|(_, share)| share).sum();
    let doubt = match () {
        () if confidence < 1.0 - (ERROR_RATIO * (1.0 - settings.precision)).min(0.9) || settings.precision >= 1.0 => {
            Some("its confidence is too low for the precision")
        }
        () if !source.is_own => Some("no successful run of this app took this step"),
        () if !sources().any(|(_, source)| source.is_own && source.step.is_trusted) => {
            Some("its workflow is unconfirmed")
        }
        () if source.step.writes && !sources().any(|(_, source)| source.is_accounted_for) => {
            Some("it may write, and the task or the form isn't fully accounted for")
        }
        () if source.step.writes
            && control.is_some()
            && sources().all(|(_, source)| source.identity == Identity::Guess) =>
        {
            Some("it may write, and the element's name is not the wanted one")
        }
        () => None,
    };
    let features = vote.parts.iter().flat_map(|&part| &ballot.evidence[part].0);
    let mut reasons: Vec<(&str, f32)> = features
        .map(|&(feature, strength)| (TABLE[feature as usize].2, settings.weights.0[feature as usize] * strength))
        .collect();
    reasons.sort_by(|left, right| right.1.total_cmp(&left.1));
    let memory = &source.step.index.memory;
    let mut runs: Vec<&str> = sources().map(|(_, source)| source.run).collect();
    runs.sort_unstable();
    runs.dedup();
    let suggestion = Suggestion {
        action: action.clone(),
        node: control.map(|control| scene.controls[control].index),
        value: value.clone(),
        confidence: confidence.min(1.0),
        doubt,
        app: memory.app.clone(),
        description: memory.workflows[&workflow].description.clone(),
        workflow,
        step,
        run: source.run.to_owned(),
        routes: runs.len(),
        reasons,
    };
    Some((suggestion, tied > 0.5 * confidence))
}
