//! What memory expects of a task before any page is seen: the routes that may apply, with their slots bound.

use std::sync::Arc;

use trodden_page::address::Address;
use trodden_page::redact::placeholder;
use trodden_page::run::Action;
use trodden_page::text::hash;

use super::analogy::Analogies;
use crate::ground::{Evidence, Feature as F, landmark};
use crate::lexicon::Words;
use crate::lexicon::form::Form;
use crate::memory::{Argument, Call, Condition, Source, Step, Workflow};
use crate::task::{BoundTarget, Gap, Index, Match, Plan};

/// It depends on the task and on memory alone, so one serves a whole run.
pub struct Expectation {
    pub task: Words,
    pub matches: Vec<Match>,
    pub plan: Result<Plan, Gap>,
    /// Whether it is of other apps than the task's.
    pub is_foreign: bool,
    pub(super) routes: Vec<Course>,
    pub(super) targets: Vec<BoundTarget>,
    pub(super) places: Vec<Place>,
    pub(super) analogies: Analogies,
    /// The roles besides those of controls that its steps act on.
    pub(super) other_roles: Vec<String>,
}

/// One remembered route, as the steps that it would take for this task.
pub(super) struct Course {
    pub evidence: Evidence,
    pub moves: Vec<Move>,
    /// An index into the expectation's places.
    pub end: usize,
    pub similarity: f32,
    pub is_planned: bool,
    pub is_failure: bool,
    pub run: String,
}

/// A step of a workflow, bound for this task.
#[derive(Clone)]
pub(super) struct Move {
    pub index: Arc<Index>,
    /// The workflow that has this step, and where. An aside may have none.
    pub home: Option<(String, usize)>,
    /// Its place in its stage.
    pub step: usize,
    /// For an aside, whether its run was still sound.
    pub aside: Option<bool>,
    pub action: Action,
    pub sought: Option<usize>,
    /// The values that it might enter; empty if it needs one and the task gives none.
    pub values: Vec<Value>,
    /// An index into the expectation's places.
    pub place: usize,
    pub writes: bool,
    pub is_trusted: bool,
}

impl Move {
    pub fn signs_in(&self) -> bool {
        self.home.iter().any(|(id, _)| self.index.memory.workflows.get(id).is_some_and(|own| own.signs_in))
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Value {
    pub text: Option<String>,
    pub feature: Option<F>,
    /// Whether the task or two runs say so, which a write demands.
    pub is_explained: bool,
}

/// A condition, prepared for comparison with a page.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Place {
    /// The address's segments, with 0 for one that varies.
    pub segments: Option<Vec<u64>>,
    pub landmarks: Vec<u64>,
    pub in_dialog: bool,
}

impl Place {
    fn new(pattern: &str, condition: &Condition) -> Self {
        let element =
            |element: &String| element.split_once(' ').map(|(role, name)| landmark(role, Words::key_of(name)));
        Self {
            segments: segments(pattern),
            landmarks: condition.elements.iter().filter_map(element).collect(),
            in_dialog: condition.dialog.is_some(),
        }
    }
}

pub(super) fn segments(pattern: &str) -> Option<Vec<u64>> {
    (!pattern.is_empty()).then(|| {
        Address::parse(pattern).segments().map(|segment| if segment == "*" { 0 } else { hash(segment) }).collect()
    })
}

impl Expectation {
    /// `matches` are from the task's own app, or else `is_foreign`.
    pub fn new(task: &str, matches: Vec<Match>, plan: Result<Plan, Gap>, is_foreign: bool) -> Self {
        let mut expectation = Self {
            task: Words::of_value(task),
            analogies: Analogies::new(task, &matches),
            matches: Vec::new(),
            plan: Err(Gap::Unknown),
            is_foreign,
            routes: Vec::new(),
            targets: Vec::new(),
            places: vec![Place::default()],
            other_roles: Vec::new(),
        };
        let best = matches.first().map_or(0.0, |best| best.similarity);
        match &plan {
            // A route for one clause would call a task of two finished too early.
            Ok(Plan { clauses, .. }) if clauses.len() > 1 => expectation.add_route(clauses, best, true, false),
            _ => {
                let planned: Vec<&Match> =
                    plan.iter().flat_map(|plan| plan.clauses.iter().chain(&plan.others)).collect();
                let is_same = |left: &Match, right: &Match| left.phrasing().run == right.phrasing().run;
                let unlisted =
                    planned.iter().copied().filter(|clause| matches.iter().all(|found| !is_same(found, clause)));
                for found in unlisted.chain(&matches) {
                    let clause = planned.iter().find(|clause| is_same(clause, found));
                    let found = [clause.map_or_else(
                        || found.clone(),
                        |clause| Match { values: clause.values.clone(), ..found.clone() },
                    )];
                    if found[0].failure().is_none() {
                        expectation.add_route(&found, best, clause.is_some(), false);
                    }
                    if !found[0].phrasing().asides.is_empty() {
                        expectation.add_route(&found, best, clause.is_some(), true);
                    }
                }
            }
        }
        Self { matches, plan, ..expectation }
    }

    pub(super) fn nearest(&self) -> f32 {
        if self.plan.is_ok() { 1.0 } else { self.matches.first().map_or(0.0, |best| best.similarity) }
    }

    /// Adds a route as it was cleaned, or as it was taken. A repaired one is added as it was before too, since
    /// either version of the app may be the one on the page.
    fn add_route(&mut self, clauses: &[Match], best: f32, is_planned: bool, has_asides: bool) {
        self.add_version(clauses, best, is_planned, has_asides, false);
        let is_mended = |found: &Match| {
            let workflows =
                found.phrasing().calls.iter().filter_map(|call| found.index.memory.workflows.get(&call.workflow));
            workflows.flat_map(|workflow| &workflow.steps).any(Step::is_mended)
        };
        if clauses.iter().any(is_mended) {
            self.add_version(clauses, best, is_planned, has_asides, true);
        }
    }

    fn add_version(&mut self, clauses: &[Match], best: f32, is_planned: bool, has_asides: bool, is_former: bool) {
        let first = &clauses[0];
        let [similarity, words] = if clauses.len() > 1 { [1.0, 0.7] } else { [first.similarity, first.by_words] };
        let mut evidence = Evidence::default();
        evidence.add(F::Similarity, similarity);
        evidence.add(F::SameWords, words);
        evidence.add(F::BehindBest, if similarity >= best { 0.0 } else { 1.0 - similarity / best });
        evidence.note(F::Planned, is_planned);
        evidence.add(F::Meaning, first.by_meaning.map_or(0.0, |meaning| meaning - first.by_wording));
        evidence.note(F::AsTaken, has_asides && first.failure().is_none());
        evidence.note(F::Cleaned, !has_asides && !first.phrasing().asides.is_empty());
        evidence.add(F::Length, (first.phrasing().calls.len() as f32 + first.phrasing().asides.len() as f32).ln_1p());
        evidence.note(F::FromFailure, first.failure().is_some());
        evidence.note(F::Foreign, self.is_foreign);
        let mut course = Course {
            evidence,
            moves: Vec::new(),
            end: 0,
            is_planned: is_planned && !has_asides,
            similarity,
            is_failure: first.failure().is_some(),
            run: first.phrasing().run.clone(),
        };
        let mut last_workflow = None;
        for (found, at) in clauses
            .iter()
            .filter(|found| found.failure().is_none())
            .flat_map(|found| (0..found.phrasing().calls.len()).map(move |at| (found, at)))
        {
            let (calls, index) = (&found.phrasing().calls, &found.index);
            let call = &calls[at];
            // A forgotten or retired workflow leaves a hole, and a route with a hole does no task.
            let Some(workflow) =
                index.memory.workflows.get(&call.workflow).filter(|_| index.retired_at(&calls[..=at]).is_none())
            else {
                course.is_failure = true;
                continue;
            };
            last_workflow = Some(workflow);
            let former = is_former.then(|| workflow.unmended());
            let workflow = former.as_ref().unwrap_or(workflow);
            let place = self.place(&call.pattern, &workflow.before);
            for (at, step) in
                workflow.steps.iter().enumerate().filter(|(_, step)| step.is_replayable() && !step.is_optional)
            {
                let own = self.bind(found, call, workflow, at, place);
                if let Some(opener) = &step.opener {
                    let sought = Some(intern(&mut self.targets, BoundTarget::new(opener, &call.arguments, found)));
                    let values = vec![Value { is_explained: true, ..Value::default() }];
                    course.moves.push(Move { action: Action::Click, sought, values, writes: false, ..own.clone() });
                }
                course.moves.push(own);
            }
        }
        course.end = last_workflow.map_or(0, |workflow| self.place(&workflow.after.pattern, &workflow.after));
        for aside in
            first.phrasing().asides.iter().rev().filter(|aside| has_asides && aside.sighting.steps[0].is_replayable())
        {
            let place = self.place(&aside.call.pattern, &aside.sighting.before);
            let home = first.index.home_of(&aside.sighting.steps[0]).cloned();
            let is_sound =
                home.iter().all(|(id, _)| first.index.memory.workflows[id].status() != crate::memory::Status::Stale);
            let step = Move {
                home,
                aside: Some(aside.is_sound),
                is_trusted: first.phrasing().evidence > trodden_page::run::Evidence::Judge && is_sound,
                ..self.bind(first, &aside.call, &aside.sighting, 0, place)
            };
            course.moves.insert(aside.position.min(course.moves.len()), step);
        }
        self.routes.push(course);
    }

    fn place(&mut self, pattern: &str, condition: &Condition) -> usize {
        intern(&mut self.places, Place::new(pattern, condition))
    }

    fn bind(&mut self, found: &Match, call: &Call, workflow: &Workflow, index: usize, place: usize) -> Move {
        let step = &workflow.steps[index];
        let sought = step.target.as_ref().map(|target| {
            let sought = BoundTarget::new(target, &call.arguments, found);
            if !trodden_page::role::is_control(&sought.role) && !self.other_roles.contains(&sought.role) {
                self.other_roles.push(sought.role.clone());
            }
            intern(&mut self.targets, sought)
        });
        Move {
            index: Arc::clone(&found.index),
            home: Some((workflow.id.clone(), index)),
            step: index,
            aside: None,
            action: step.action.clone(),
            sought,
            values: values(found, call, workflow, step),
            place,
            writes: !workflow.signs_in && step.effect.may_write(),
            is_trusted: workflow.status().may_act(),
        }
    }
}

fn intern<T: PartialEq>(known: &mut Vec<T>, item: T) -> usize {
    known.iter().position(|other| *other == item).unwrap_or_else(|| {
        known.push(item);
        known.len() - 1
    })
}

fn values(found: &Match, call: &Call, workflow: &Workflow, step: &Step) -> Vec<Value> {
    let Some(template) = &step.value else { return vec![Value { is_explained: true, ..Value::default() }] };
    let agreed = found.siblings().len() >= 2;
    let options = |slot: usize| -> Vec<(String, Option<F>, bool)> {
        let Some(argument @ Argument { seen, source }) = call.arguments.get(slot) else { return Vec::new() };
        match (source, found.value_of(argument)) {
            (Source::Secret(name), _) => vec![(placeholder(name), None, true)],
            (Source::Task { .. }, Some(value)) if found.repeats(argument) => {
                vec![(value, Some(F::ValueRepeated), true)]
            }
            (Source::Task { form: Form::Loose, .. }, Some(value)) => vec![(value, Some(F::ValueLoose), false)],
            (Source::Task { template, .. }, Some(value)) if template.wording().contains(char::is_alphanumeric) => {
                let bare = argument.task_slots().next().and_then(|slot| found.values[slot].clone());
                [(value, Some(F::ValueDressed), false)]
                    .into_iter()
                    .chain(bare.map(|bare| (bare, Some(F::ValueStripped), false)))
                    .collect()
            }
            (Source::Task { .. }, Some(value)) => vec![(value, None, true)],
            // An example's value is never offered for another task's, nor for one that must be read anew.
            (Source::Task { .. } | Source::Read { .. }, _) => Vec::new(),
            _ if workflow.constant(slot).is_some() || agreed || workflow.signs_in => {
                vec![(seen.clone(), None, true)]
            }
            _ => vec![(seen.clone(), Some(F::ValueUnexplained), step.action == Action::Select)],
        }
    };
    let slots: Vec<usize> = template.slots().collect();
    if let [only] = slots[..] {
        let value = |(text, feature, is_explained): (String, Option<F>, bool)| Value {
            text: Some(template.render(|_| text.clone())),
            feature,
            is_explained,
        };
        return options(only).into_iter().map(value).collect();
    }
    let text = template.try_render(|slot| options(slot).into_iter().next().map(|(text, ..)| text));
    text.map(|text| Value { text: Some(text), feature: None, is_explained: slots.is_empty() }).into_iter().collect()
}
