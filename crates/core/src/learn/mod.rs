//! From one run to its route: clean, find slots, segment, abstract.

mod clean;
mod compose;
mod effect;
mod naming;
pub mod proposal;
mod replay;
mod segment;
mod shortcut;
mod slots;
mod stage;
pub mod trouble;

pub use proposal::Proposal;
use serde::{Deserialize, Serialize};

use self::trouble::Visit;
use crate::memory::{
    Aside, ItemId, ItemKind, Lesson, Phrasing, Reading, Repair, Shown, Trouble, TroubleKind, Workflow,
};
use crate::page::Snapshot;
use crate::redact::Redacted;
use crate::run::{Action, Effect, Evidence, Outcome, Run, RunStep, Verdict};

/// How many asides a run keeps, and how many elements of the page each does.
const MAX_ASIDES: usize = 16;
const ASIDE_ELEMENTS: usize = 12;

/// All that memory takes from one run. It holds no page, so it outlives the run's pages.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Route {
    pub digest: String,
    pub outcome: Outcome,
    /// Set by whoever files the route; see [`crate::AppMemory::intent_for`].
    pub intent: String,
    /// The id of its lesson as an item.
    pub lesson_key: String,
    pub phrasing: Phrasing,
    /// This run's sighting of the workflow of each call, and then of each sequence of them.
    pub workflows: Vec<Workflow>,
    /// The plain words of the task that other runs have shown to be slots.
    pub known_slots: Vec<String>,
    pub troubles: Vec<Trouble>,
    /// How many steps the run took, and how many are left after cleaning.
    pub steps: (usize, usize),
    /// For a run that only followed memory, the workflows that it counts for, or after a failure the one that it
    /// counts against. Such a run may have skipped steps, so it teaches no route.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub followed: Option<Vec<String>>,
    /// For such a run that succeeded, each repair with its workflow.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub repairs: Vec<(String, Repair)>,
    /// Whether the run only claims a success that its last page denies. Nothing is learned from it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_refuted: bool,
    /// Whether nobody knows how it went. Nothing is learned from it either.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_inconclusive: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub verdicts: Vec<Verdict>,
    /// What a model has said of the run, as far as the run bears it out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proposal: Option<Proposal>,
    /// Once the run's pages are dropped, whether the route was taken from a success. It can't be taken again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bare: Option<bool>,
}

/// A step with the pages around it.
#[derive(Clone)]
struct Observed<'a> {
    /// Its place in the run.
    index: usize,
    step: &'a RunStep,
    before: &'a Snapshot,
    after: &'a Snapshot,
    node: Option<usize>,
    role: &'a str,
    name: String,
    /// The name, or else the caption.
    label: String,
    effect: Effect,
    signs_in: bool,
}

impl Observed<'_> {
    fn action(&self) -> &Action {
        &self.step.action
    }

    fn value(&self) -> &str {
        self.step.value.as_deref().unwrap_or_default()
    }

    fn presses_enter(&self) -> bool {
        self.step.action == Action::Press && self.value().to_lowercase().ends_with("enter")
    }

    fn leaves_page(&self) -> bool {
        !self.before.url.is_empty()
            && !self.after.url.is_empty()
            && !self.before.address().same_document(self.after.address())
    }

    /// Whether it picks an entry of a list.
    fn is_choice(&self) -> bool {
        let is_listed = self.node.is_some_and(|node| self.before.inside(node, &["listbox"]).is_some());
        self.step.action == Action::Click
            && (self.role == "option" || is_listed && !crate::page::role::is_field(self.role))
    }

    /// The heading of a form that the step brought up on the same page. Many dialogs don't say that they are one.
    fn opened_form(&self) -> Option<&str> {
        let may_open =
            self.before.is_tree && self.step.action == Action::Click && !self.effect.may_write() && !self.leaves_page();
        let fresh: Vec<usize> = may_open.then(|| self.after.new_texts(self.before).collect())?;
        let is_new = |role: &str| fresh.iter().copied().find(|&node| self.after.nodes[node].role == role);
        is_new("textbox")
            .and(is_new("button"))
            .and(is_new("heading"))
            .map(|heading| self.after.nodes[heading].name.as_str())
    }

    fn has_element_of(&self, other: &Self) -> bool {
        let reference = |step: &Self| step.node.map(|node| step.before.nodes[node].reference.clone());
        self.node.is_some()
            && self.role == other.role
            && self.label == other.label
            && reference(self) == reference(other)
    }
}

impl Route {
    /// `now` dates a run that has no date, in seconds since 1970.
    pub fn of(redacted: &Redacted, outcome: Outcome, now: i64, known_slots: Vec<String>) -> Self {
        Self::proposed(redacted, outcome, now, known_slots, None)
    }

    /// The route of a stored run again, after its verdicts, its known slots or its proposal have changed.
    pub fn again(&self, redacted: &Redacted) -> Self {
        let outcome = redacted.run().outcome.unwrap_or_default().after(&self.verdicts);
        if self.bare.is_some() {
            return self.judged(outcome);
        }
        let route =
            Self::proposed(redacted, outcome, self.phrasing.at, self.known_slots.clone(), self.proposal.clone());
        Self { intent: self.intent.clone(), digest: self.digest.clone(), verdicts: self.verdicts.clone(), ..route }
    }

    /// The same steps with another outcome.
    fn judged(&self, outcome: Outcome) -> Self {
        let (mut route, is_claim) = (Self { outcome, ..self.clone() }, outcome.evidence == Evidence::Claim);
        route.workflows.iter_mut().for_each(|workflow| workflow.evidence = outcome.evidence);
        (route.phrasing.evidence, route.is_refuted, route.is_inconclusive) =
            (outcome.evidence, self.is_refuted && is_claim, self.is_inconclusive && is_claim);
        // Nothing says any more which workflow a replay's failure was due to.
        if outcome.success != self.outcome.success && self.followed.is_some() {
            (route.followed, route.repairs) = (Some(Vec::new()), Vec::new());
        }
        route
    }

    pub fn with_proposal(self, redacted: &Redacted, proposal: Proposal) -> Self {
        let known_slots = proposal.slots.iter().map(|slot| slot.value.clone()).collect();
        Self { proposal: Some(proposal), known_slots, ..self }.again(redacted)
    }

    fn proposed(
        redacted: &Redacted,
        outcome: Outcome,
        now: i64,
        known_slots: Vec<String>,
        proposal: Option<Proposal>,
    ) -> Self {
        let run = redacted.run();
        let at = run.at.map_or(now, |at| at.as_second());
        let pages = pages_of(run);
        let (mut steps, dropped) = cleaned(run, &pages);
        let induced = proposal.as_ref().filter(|_| outcome.success);
        let (stages, kept) = (
            induced.and_then(|induced| induced.stages(steps.len())).unwrap_or_else(|| segment::segment(&steps)),
            steps.len(),
        );
        steps.extend(dropped.into_iter().take(MAX_ASIDES));
        let found = slots::find(&run.task, &steps, &stages, &known_slots);
        let values: Vec<&str> = found.slots.iter().map(|slot| slot.value.as_str()).collect();

        let visits: Vec<Visit> = pages
            .iter()
            .enumerate()
            .map(|(index, (page, node))| Visit::new(page, *node, run.steps.get(index)))
            .collect();
        let (troubles, sound_steps) = trouble::in_run(&visits, &values, outcome.success);
        let sound = stages.iter().filter(|stage| outcome.success || steps[stage.end - 1].index < sound_steps);
        let (mut workflows, mut calls): (Vec<_>, Vec<_>) =
            sound.map(|stage| stage::build(redacted.app(), &steps, stage.clone(), &found.steps, &values)).unzip();

        for ((workflow, call), stage) in workflows.iter_mut().zip(&calls).zip(&stages) {
            induced.into_iter().for_each(|induced| induced.describe(stage, workflow, call, &found.slots));
        }

        let aside = |at: usize| {
            let (mut sighting, call) =
                stage::build(redacted.app(), &steps[at..=at], 0..1, &found.steps[at..=at], &values);
            sighting.before.elements.truncate(ASIDE_ELEMENTS);
            let sighting = Workflow {
                steps: sighting.steps,
                slots: sighting.slots,
                before: sighting.before,
                signs_in: sighting.signs_in,
                ..Workflow::default()
            };
            let position = steps[..kept].partition_point(|step| outcome.success && step.index < steps[at].index);
            Aside { position, is_sound: steps[at].index < sound_steps, sighting, call }
        };
        let mut outside: Vec<usize> = (if outcome.success { kept } else { 0 }..steps.len()).collect();
        outside.sort_by_key(|&at| steps[at].index);

        let last_page = &pages[run.steps.len()].0;
        for (index, stage) in stages.iter().enumerate().take(calls.len()) {
            calls[index].leads_to = shortcut::address(&steps[stage.end - 1].after.url, &calls[..=index]);
        }
        let phrasing = Phrasing {
            run: redacted.id().to_owned(),
            template: found.template.clone(),
            slots: found.slots.clone(),
            calls,
            asides: outside.into_iter().take(MAX_ASIDES).map(aside).collect(),
            writes: workflows.iter().any(Workflow::may_write),
            answers: run.answer.as_ref().is_some_and(|answer| !answer.trim().is_empty()),
            readings: run.answer.iter().flat_map(|answer| Reading::find(last_page, answer, &values)).collect(),
            shows: Shown::all(last_page, &values),
            mentions: found.mentions.clone(),
            normal: induced.and_then(Proposal::intent),
            evidence: outcome.evidence,
            at,
        };
        if outcome.success {
            workflows.extend(compose::sequences(redacted.app(), &phrasing, &workflows));
        }
        for workflow in &mut workflows {
            (workflow.evidence, workflow.last_success) = (outcome.evidence, at);
            workflow.borrowed_from.clone_from(&run.borrowed_from);
        }
        let steps = (run.steps.len(), kept);
        let followed = replay::followed(run, outcome);
        let is_claim = outcome.success && outcome.evidence == Evidence::Claim;
        Self {
            // Each replay is another success, even if it went exactly as the last.
            digest: [redacted.digest(), if followed.is_some() { redacted.id() } else { "" }].concat(),
            repairs: if outcome.success && followed.is_some() {
                replay::repairs(run, &pages, &values)
            } else {
                Vec::new()
            },
            is_refuted: is_claim && trouble::ends_in_error(&visits, &values),
            is_inconclusive: run.inconclusive && outcome.evidence == Evidence::Claim,
            verdicts: Vec::new(),
            proposal,
            bare: None,
            followed,
            outcome,
            intent: String::new(),
            lesson_key: Lesson::key_of(&phrasing, &troubles),
            phrasing,
            workflows,
            known_slots,
            troubles,
            steps,
        }
    }

    pub fn run(&self) -> &str {
        &self.phrasing.run
    }

    /// The items that this route stands behind. A failure gives only a lesson, and an outage not even that. The lesson
    /// of a success is its intent's phrasing.
    pub fn items(&self) -> Vec<ItemId> {
        let mut items = Vec::new();
        if self.is_refuted || self.is_inconclusive {
            return items;
        } else if let Some(followed) = &self.followed {
            return followed.iter().map(|id| ItemId::new(ItemKind::Workflow, id)).collect();
        } else if self.outcome.success {
            items.extend(self.workflows.iter().map(|workflow| ItemId::new(ItemKind::Workflow, &workflow.id)));
            items.push(ItemId::new(ItemKind::Intent, &self.intent));
        }
        if !self.outcome.success && self.troubles.iter().all(|trouble| trouble.kind != TroubleKind::Outage) {
            items.push(ItemId::new(ItemKind::Lesson, &self.lesson_key));
        }
        items.sort();
        items.dedup();
        items
    }

    pub fn lesson(&self) -> Lesson {
        let mut phrasing = Phrasing { mentions: Vec::new(), readings: Vec::new(), ..self.phrasing.clone() };
        if self.outcome.success {
            // The intent holds the calls of a success.
            (phrasing.calls, phrasing.asides) = Default::default();
        }
        Lesson {
            key: self.lesson_key.clone(),
            phrasing,
            success: self.outcome.success,
            steps: self.steps,
            route: self
                .workflows
                .iter()
                .filter(|workflow| workflow.calls.is_empty())
                .map(|workflow| workflow.description.clone())
                .collect(),
            troubles: self.troubles.clone(),
            note: self.proposal.as_ref().filter(|_| !self.outcome.success).and_then(Proposal::lesson),
        }
    }
}

/// The page of each step with the step's element, and then the final page.
fn pages_of(run: &Run) -> Vec<(Snapshot, Option<usize>)> {
    let last = (run.final_page.as_ref().map(Snapshot::parse).unwrap_or_default(), None);
    run.steps.iter().map(RunStep::snapshot).chain([last]).collect()
}

/// The steps that are kept, and those that changed the page and are dropped.
fn cleaned<'a>(run: &'a Run, pages: &'a [(Snapshot, Option<usize>)]) -> (Vec<Observed<'a>>, Vec<Observed<'a>>) {
    let mut steps = observe(run, pages);
    effect::infer(&mut steps, &run.task, run.answer.is_some());
    clean::clean(steps, pages)
}

fn observe<'a>(run: &'a Run, pages: &'a [(Snapshot, Option<usize>)]) -> Vec<Observed<'a>> {
    let observe = |(index, step): (usize, &'a RunStep)| {
        let (before, node) = &pages[index];
        let name = node.map(|node| before.name(node).into_owned()).unwrap_or_default();
        Observed {
            index,
            step,
            before,
            after: &pages[index + 1].0,
            node: *node,
            role: node.map_or("", |node| &before.nodes[node].role),
            label: node.filter(|_| name.is_empty()).map_or_else(|| name.clone(), |node| before.caption(node)),
            name,
            effect: Effect::Unknown,
            signs_in: false,
        }
    };
    run.steps.iter().enumerate().map(observe).collect()
}
