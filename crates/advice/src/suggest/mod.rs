//! The one function that answers a task, the steps so far and a page with ranked steps.
//!
//! Each step of each near route votes for the controls that could be its target. A vote's weight comes from the
//! task, the place in the route, the conditions and the element; "finished" and "no answer" are voted on in the
//! same way. A ranker then takes the few steps with most votes, adds what the app's runs usually do and where each
//! element stands, and gives each step its confidence.

mod analogy;
mod ballot;
pub mod coach;
mod count;
mod expectation;
mod habits;
mod history;
pub mod outline;
mod ranker;
pub mod recall;
mod routes;
mod signals;
mod tally;

pub use ballot::{Ballot, Choice, shares};
pub use count::count;
pub use expectation::Expectation;
pub use history::{History, Taken};
pub use ranker::{Ranker, Split, Tree};
pub use signals::{SIGNALS, Signal, Signals};
pub use tally::Tally;

use trodden_page::run::Action;
use trodden_page::text::{quote, shorten};
use trodden_page::{Snapshot, address};

use self::ballot::Situation;
use crate::ground::{Evidence, Feature as F, Scene, Weights};
use crate::lexicon::{concept, concepts, lexicon};
use crate::task::makes_record;

pub const DEFAULT_PRECISION: f32 = 0.9;
/// From this share of the votes, the task counts as finished.
const FINISHED_FROM: f32 = 0.6;
/// A task that is less similar than this to every remembered one gets no step.
const UNRELATED: f32 = 0.01;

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
    /// Whether each suggestion gets its reasons.
    pub explains: bool,
}

impl Settings {
    fn may_widen(&self) -> bool {
        !matches!(self.ablation, Some(Ablation::NoFallback | Ablation::FlatMemory))
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self { precision: DEFAULT_PRECISION, weights: Weights::default(), ablation: None, explains: false }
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
    /// Whether its element has the wanted name, and isn't only the likeliest.
    pub is_identified: bool,
    /// Whether its workflow writes, at this step or a later one.
    pub leads_to_write: bool,
    /// Whether it is on the way of another task to the form for a new record.
    pub is_for_new_record: bool,
    pub app: String,
    pub workflow: String,
    pub description: String,
    /// From 0.
    pub step: usize,
    /// The run whose route speaks most for it, and how many routes do.
    pub run: String,
    pub routes: usize,
    /// If they were asked for, all that counted, each in words and with what it added to the log odds. Largest first.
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

/// The page, prepared for these expectations.
pub fn scene<'a>(expectations: &[&Expectation], page: &'a Snapshot) -> Scene<'a> {
    Scene::new(page, &expectations.iter().flat_map(|expectation| expectation.other_roles.clone()).collect::<Vec<_>>())
}

/// Every vote on the next step. The first expectation is the app's own.
pub fn tally<'a>(expectations: &[&'a Expectation], history: &History, scene: &Scene, settings: &Settings) -> Tally<'a> {
    let task = &expectations[0].task;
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
        segments: expectation::segments(&address::pattern(&scene.page.url, &[])),
        has_moved: history.last().is_some_and(|last| !last.page.address().same_document(scene.page.address())),
        settings,
    };
    let mut ballot = Ballot::new(&settings.weights);
    let mut evidence = Evidence::default();
    evidence.add(F::NoAnswer, 1.0);
    evidence.add(F::NoAnswerLate, (history.length as f32).ln_1p());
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
    expectations.iter().for_each(|expectation| routes::vote(&mut ballot, expectation, &situation));
    let widest = expectations
        .iter()
        .max_by_key(|expectation| expectation.matches.len().min(24) * 2 + usize::from(!expectation.is_foreign));
    if let Some(expectation) = widest.filter(|_| matches!(settings.ablation, None | Some(Ablation::NoConditions))) {
        analogy::vote(&mut ballot, expectation, &situation);
    }
    Tally::new(ballot, expectations[0], &situation)
}

pub fn decide(expectations: &[&Expectation], history: &History, page: &Snapshot, settings: &Settings) -> Decision {
    let scene = scene(expectations, page);
    let mut decision = count(&tally(expectations, history, &scene, settings), &scene, settings);
    if expectations.iter().all(|expectation| expectation.nearest() < UNRELATED) {
        decision = Decision {
            abstention: Some("memory knows no task like this one"),
            wants_wider: settings.may_widen(),
            ..Decision::default()
        };
    }
    if expectations[0].plan.is_err() {
        guard_against_other_tasks(&mut decision, expectations[0], page);
    }
    // Other apps can't know better a task that this one has a plan for.
    decision.wants_wider &= expectations[0].plan.is_err();
    decision
}

/// A like task's route may fit up to a click that does that task's deed, or picks that task's value.
fn guard_against_other_tasks(decision: &mut Decision, expectation: &Expectation, page: &Snapshot) {
    let Some((best, node)) = decision.ranked.first_mut().and_then(|best| best.node.map(|node| (best, node))) else {
        return;
    };
    let (name, is_unasked) = (page.name(node), |concept: &u64| !expectation.task.concepts.contains(concept));
    let verb = trodden_page::text::words(&name).into_iter().next().unwrap_or_default();
    if lexicon().final_deeds.has(&verb) && crate::lexicon::says_it_writes(page, node) && is_unasked(&concept(&verb)) {
        decision.abstention.get_or_insert("the likeliest step does something that the task doesn't ask for");
    }
    let source = expectation.matches.iter().find(|found| found.phrasing().run == best.run);
    best.is_for_new_record = source.is_some_and(|found| makes_record(&found.phrasing().task()));
    let source = source.filter(|_| best.leads_to_write);
    let theirs = source.map(|found| concepts(&found.phrasing().template.wording())).unwrap_or_default();
    if concepts(&name).iter().any(|concept| theirs.contains(concept) && is_unasked(concept)) {
        best.doubt.get_or_insert("it leads to a write, and its element is named after a word of another task");
    }
}
