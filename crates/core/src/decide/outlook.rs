//! What memory expects of a task before any page is seen: the routes that may apply, with their slots bound.

use std::sync::Arc;

use super::analogy::Analogies;
use super::{Evidence, Feature as F};
use crate::actor::{Sought, Words, landmark};
use crate::address::Address;
use crate::form::Form;
use crate::memory::{Argument, Call, Condition, Source, Status, Step, Workflow};
use crate::planner::{Gap, Index, Match, Plan};
use crate::redact::placeholder;
use crate::run::Action;
use crate::text::hash;

/// It depends on the task and on memory alone, so one serves a whole run.
pub struct Outlook {
    pub task: Words,
    pub matches: Vec<Match>,
    pub plan: Result<Plan, Gap>,
    /// Whether it is of other apps than the task's.
    pub is_foreign: bool,
    pub(super) routes: Vec<Course>,
    pub(super) soughts: Vec<Sought>,
    pub(super) analogies: Analogies,
    /// The roles besides those of controls that its steps act on.
    pub(super) other_roles: Vec<String>,
}

/// One remembered route, as the steps that it would take for this task.
pub(super) struct Course {
    pub evidence: Evidence,
    pub moves: Vec<Move>,
    pub end: Place,
    pub answers: bool,
    pub is_planned: bool,
    pub is_failure: bool,
    pub run: String,
}

/// A step of a workflow, bound for this task.
pub(super) struct Move {
    pub index: Arc<Index>,
    pub workflow: String,
    pub step: usize,
    pub action: Action,
    pub sought: Option<usize>,
    /// The values that it might enter; empty if it needs one and the task gives none.
    pub values: Vec<Value>,
    pub place: Arc<Place>,
    pub support: u32,
    /// Whether the workflow may change records from this step on.
    pub leads_to_write: bool,
    pub is_trusted: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Value {
    pub text: Option<String>,
    pub feature: Option<F>,
    /// Whether the task or two runs say so, which a write demands.
    pub is_explained: bool,
}

/// A condition, prepared for comparison with a page.
#[derive(Clone, Debug, Default)]
pub(super) struct Place {
    /// The address's segments, with 0 for one that varies.
    pub segments: Option<Vec<u64>>,
    pub landmarks: Vec<u64>,
    pub in_dialog: bool,
}

impl Place {
    fn new(pattern: &str, condition: &Condition) -> Self {
        let element =
            |element: &String| element.split_once(' ').map(|(role, name)| landmark(role, &Words::of_value(name)));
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

impl Outlook {
    /// `matches` are from the task's own app, or else `is_foreign`.
    pub fn new(task: &str, matches: Vec<Match>, plan: Result<Plan, Gap>, is_foreign: bool) -> Self {
        let mut outlook = Self {
            task: Words::of_value(task),
            analogies: Analogies::new(task, &matches),
            matches: Vec::new(),
            plan: Err(Gap::Unknown),
            is_foreign,
            routes: Vec::new(),
            soughts: Vec::new(),
            other_roles: Vec::new(),
        };
        let best = matches.first().map_or(0.0, |best| best.similarity);
        if let Ok(plan) = &plan {
            outlook.add_route(&plan.clauses, best, true);
        }
        // A route for one clause would call a task of two finished too early.
        let planned = plan.as_ref().map_or(&[][..], |plan| &plan.clauses);
        for found in matches.iter().filter(|found| {
            planned.len() < 2 && planned.first().is_none_or(|clause| clause.phrasing().run != found.phrasing().run)
        }) {
            outlook.add_route(std::slice::from_ref(found), best, false);
        }
        Self { matches, plan, ..outlook }
    }

    pub(super) fn nearest(&self) -> f32 {
        if self.plan.is_ok() { 1.0 } else { self.matches.first().map_or(0.0, |best| best.similarity) }
    }

    fn add_route(&mut self, clauses: &[Match], best: f32, is_planned: bool) {
        let (first, last) = (&clauses[0], &clauses[clauses.len() - 1]);
        let [similarity, wording, words] = if clauses.len() > 1 {
            [1.0, 1.0, 0.7]
        } else {
            [if is_planned { best.max(first.similarity) } else { first.similarity }, first.by_wording, first.by_words]
        };
        let mut evidence = Evidence::default();
        evidence.add(F::Similarity, similarity);
        evidence.add(F::SimilaritySquared, similarity * similarity);
        evidence.add(F::Wording, wording);
        evidence.add(F::SameWords, words);
        evidence.add(F::BehindBest, if similarity >= best { 0.0 } else { 1.0 - similarity / best });
        evidence.note(F::Planned, is_planned);
        evidence.note(F::FromFailure, first.failure().is_some());
        evidence.note(F::Foreign, self.is_foreign);
        evidence.add(
            F::Unbound,
            first.values.iter().filter(|value| value.is_none()).count() as f32 / first.values.len().max(1) as f32,
        );
        let mut course = Course {
            evidence,
            moves: Vec::new(),
            end: Place::default(),
            answers: last.phrasing().answers,
            is_planned,
            is_failure: first.failure().is_some(),
            run: first.phrasing().run.clone(),
        };
        for (found, call) in
            clauses.iter().flat_map(|found| found.phrasing().calls.iter().map(move |call| (found, call)))
        {
            // A forgotten workflow leaves a hole, and so does a failed run's that no success has shown.
            let Some(workflow) = found.index.memory.workflows.get(&call.workflow) else {
                course.is_failure = true;
                continue;
            };
            let place = Arc::new(Place::new(&call.pattern, &workflow.before));
            course.moves.extend(
                (0..workflow.steps.len())
                    .filter(|&step| workflow.steps[step].is_replayable())
                    .map(|step| self.bind(found, call, workflow, step, &place)),
            );
            course.end = Place::new(&workflow.after.pattern, &workflow.after);
        }
        self.routes.push(course);
    }

    fn bind(&mut self, found: &Match, call: &Call, workflow: &Workflow, index: usize, place: &Arc<Place>) -> Move {
        let step = &workflow.steps[index];
        let sought = step.target.as_ref().map(|target| {
            let sought = Sought::new(target, &call.arguments, found);
            if !crate::role::is_control(&sought.role) && !self.other_roles.contains(&sought.role) {
                self.other_roles.push(sought.role.clone());
            }
            self.soughts.iter().position(|known| *known == sought).unwrap_or_else(|| {
                self.soughts.push(sought);
                self.soughts.len() - 1
            })
        });
        Move {
            index: Arc::clone(&found.index),
            workflow: workflow.id.clone(),
            step: index,
            action: step.action.clone(),
            sought,
            values: values(found, call, workflow, step),
            place: Arc::clone(place),
            support: workflow.support,
            leads_to_write: !workflow.signs_in && (step.effect.may_write() || step.edits() && workflow.may_write()),
            is_trusted: workflow.status() == Status::Trusted,
        }
    }
}

fn values(found: &Match, call: &Call, workflow: &Workflow, step: &Step) -> Vec<Value> {
    let Some(template) = &step.value else { return vec![Value { is_explained: true, ..Value::default() }] };
    let agreed = found.siblings().len() >= 2;
    let options = |slot: usize| -> Vec<(String, F, bool)> {
        let Some(argument @ Argument { seen, source }) = call.arguments.get(slot) else { return Vec::new() };
        match (source, found.value_of(argument)) {
            (Source::Secret(name), _) => vec![(placeholder(name), F::ValueConstant, true)],
            (Source::Task { .. }, Some(value)) if found.repeats(argument) => vec![(value, F::ValueRepeated, true)],
            (Source::Task { form: Form::Loose, .. }, Some(value)) => vec![(value, F::ValueLoose, false)],
            (Source::Task { template, .. }, Some(value)) if template.wording().contains(char::is_alphanumeric) => {
                let bare = argument.task_slots().next().and_then(|slot| found.values[slot].clone());
                [(value, F::ValueDressed, false)]
                    .into_iter()
                    .chain(bare.map(|bare| (bare, F::ValueStripped, false)))
                    .collect()
            }
            (Source::Task { .. }, Some(value)) => vec![(value, F::ValueBound, true)],
            // An example's value is never offered for another task's, nor for one that must be read anew.
            (Source::Task { .. } | Source::Read { .. }, _) => Vec::new(),
            _ if workflow.constant(slot).is_some() || agreed || workflow.signs_in => {
                vec![(seen.clone(), F::ValueConstant, true)]
            }
            _ => vec![(seen.clone(), F::ValueUnexplained, step.action == Action::Select)],
        }
    };
    let slots: Vec<usize> = template.slots().collect();
    if let [only] = slots[..] {
        let value = |(text, feature, is_explained): (String, F, bool)| Value {
            text: Some(template.render(|_| text.clone())),
            feature: Some(feature),
            is_explained,
        };
        return options(only).into_iter().map(value).collect();
    }
    let text = template.try_render(|slot| options(slot).into_iter().next().map(|(text, ..)| text));
    text.map(|text| Value { text: Some(text), feature: None, is_explained: slots.is_empty() }).into_iter().collect()
}
