//! A plan with every step bound, checked as a whole before anything is done.

use std::sync::Arc;

use trodden_page::journal::Write;
use trodden_page::text::{identifier, plain, quoted_values, same_text, with_initial};

use super::entry::is_agreed;
use super::{BoundStep, Entry, Gap, Index, Match, Plan, sign_in};
use crate::lexicon::form::Form;
use crate::memory::{Call, Gesture, Reading, Shown, Source, Status, Step, Workflow};
use crate::task::Objection;

#[derive(Default)]
pub struct BoundTask {
    pub clauses: Vec<Clause>,
    /// The app's way to sign in. It is no part of a clause, since it is needed whenever the app asks for it.
    pub sign_in: Option<Clause>,
}

/// One intent of a task, as the steps that carry it out.
#[derive(Clone)]
pub struct Clause {
    pub found: Match,
    pub steps: Vec<BoundStep>,
    /// Whether its run had to sign in.
    pub needs_sign_in: bool,
}

impl BoundTask {
    pub fn of(index: &Arc<Index>, task: &str) -> Result<Self, Objection> {
        let plan = Plan::of(std::slice::from_ref(index), task);
        let Plan { clauses, others } =
            match plan.and_then(|own| if own.is_verbatim() { Ok(own) } else { Err(Gap::Loose) }) {
                Ok(plan) => plan,
                Err(gap) => return Self::of_calls(index, &index.read_wording(task).ok_or(Objection::Gap(gap))?),
            };
        // Another route of the same task may be sound where the best is not.
        let bind = |found: &Match| {
            Clause::of_task(found)
                .or_else(|objection| others.iter().find_map(|other| Clause::of_task(other).ok()).ok_or(objection))
                .map(|clause| super::call::by_best_route(&clause.found).unwrap_or(clause))
        };
        Ok(Self::new(index, clauses.iter().map(bind).collect::<Result<_, _>>()?))
    }

    pub(crate) fn new(index: &Arc<Index>, clauses: Vec<Clause>) -> Self {
        let own = clauses.iter().find_map(|clause| sign_in::of(&clause.found));
        Self { sign_in: own.or_else(|| sign_in::any(index)), clauses }
    }

    /// The names of the secrets that the task itself enters.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        let steps = self.clauses.iter().flat_map(|clause| &clause.steps);
        steps.filter_map(|step| if let Entry::Secret(name) = &step.entry { Some(name.as_str()) } else { None })
    }
}

/// Whether the workflow of a call may be followed. A failure or a retirement says that it is poor advice, and stops a
/// tool only where a person has retired the tool's own end: a write of it, its last workflow or its whole route.
pub(crate) fn check_status(found: &Match, call: usize) -> Result<(), Objection> {
    let (memory, calls) = (&found.index.memory, &found.phrasing().calls);
    let own = memory.workflows.get(&calls[call].workflow).ok_or(Objection::Forgotten)?;
    let unfit = |status: Status, workflow: &Workflow| {
        Err(Objection::Unfit(status, workflow.id.clone(), memory.description(workflow)))
    };
    match found.index.retired_at(&calls[..=call]) {
        Some(retired) if own.may_write() || call + 1 == calls.len() => unfit(Status::Retired, retired),
        _ if !own.is_confirmed() => unfit(Status::Unconfirmed, own),
        _ => Ok(()),
    }
}

impl Clause {
    pub(crate) fn new(found: &Match) -> Result<Self, Objection> {
        let signing_in = sign_in::calls(found);
        let mut calls = (0..found.phrasing().calls.len()).filter(|call| !signing_in.contains(call));
        calls.try_for_each(|call| check_status(found, call)).and_then(|()| Self::of_any_status(found))
    }

    /// The same for a part of a task, whose route must write if its words ask for that.
    pub(super) fn of_task(found: &Match) -> Result<Self, Objection> {
        if found.phrasing().lacks_its_write() { Err(Objection::NoWrite) } else { Self::new(found) }
    }

    pub(crate) fn of_any_status(found: &Match) -> Result<Self, Objection> {
        let signing_in = sign_in::calls(found);
        let calls = (0..found.phrasing().calls.len()).filter(|call| !signing_in.contains(call));
        let clause = Self { needs_sign_in: !signing_in.is_empty(), ..Self::of_calls(found, calls)? };
        if found.phrasing().calls.is_empty() && !found.phrasing().answers {
            return Err(Objection::NoSteps);
        }
        if found.phrasing().decides {
            return Err(Objection::Decides);
        }
        clause.check_values().and(clause.check_records()).map(|()| clause)
    }

    pub(crate) fn of_calls(found: &Match, calls: impl Iterator<Item = usize>) -> Result<Self, Objection> {
        let mut steps = Vec::new();
        for call in calls {
            let workflow =
                found.index.memory.workflows.get(&found.phrasing().calls[call].workflow).ok_or(Objection::Forgotten)?;
            if !workflow.steps.iter().all(Step::is_replayable) {
                return Err(Objection::NotReplayable(workflow.description.clone()));
            }
            steps.extend(super::step::of_call(found, call, &Arc::new(workflow.clone()))?);
        }
        Ok(Self { found: found.clone(), steps, needs_sign_in: false })
    }

    /// Each value must be used by a step or looked for on a page. Only a task that doesn't write may repeat one of the
    /// example's that wasn't, since a recording may have lost the step that entered it.
    fn check_values(&self) -> Result<(), Objection> {
        let phrasing = self.found.phrasing();
        for (slot, value) in self.found.values.iter().enumerate() {
            let is_used = phrasing
                .calls
                .iter()
                .flat_map(|call| &call.arguments)
                .any(|argument| argument.task_slots().any(|own| own == slot))
                || phrasing.readings.iter().any(|reading| reading.row == Some(slot))
                || self.shows(self.first_write()).iter().any(|shown| shown.slot == slot);
            if let Some(value) = value.as_ref().filter(|value| {
                !is_used
                    && (!same_text(value, &phrasing.slots[slot].value)
                        || self.first_write().is_some()
                            && quoted_values(&phrasing.task()).contains(&phrasing.slots[slot].value.as_str()))
            }) {
                return Err(Objection::Unused(value.clone()));
            }
        }
        Ok(())
    }

    fn check_records(&self) -> Result<(), Objection> {
        for (at, step) in self.steps.iter().enumerate().filter(|_| self.first_write().is_some()) {
            // A link on the way to the list in which the task's record is then found is the example's way there.
            let is_on_the_way = !step.workflow.may_write()
                && self.steps[at + 1..].iter().any(|later| later.chooses_record() && later.record().is_some());
            let slots = step.step().target.iter().flat_map(|target| target.slots());
            for slot in slots {
                let argument = &self.call(step).arguments[slot];
                let is_named = match argument.source {
                    Source::Unexplained => {
                        // A scout names no link but those that lead to a list.
                        step.workflow.constant(slot).is_some()
                            || is_on_the_way
                            || is_agreed(&self.found, step.call, slot)
                            || step.workflow.borrowed_from.is_some() && !step.has_row()
                    }
                    Source::Task { .. } => true,
                    _ => false,
                };
                if !is_named {
                    return Err(Objection::Unnamed(argument.seen.clone()));
                }
            }
        }
        Ok(())
    }

    pub fn call(&self, step: &BoundStep) -> &Call {
        &self.found.phrasing().calls[step.call]
    }

    /// The whole text for a step that adds an item to those that its field holds. One that is there isn't added again.
    pub fn with_added(&self, step: &BoundStep, held: &str, item: &str) -> Option<String> {
        let slot = step.step().value.as_ref()?.slots().next()?;
        let Source::Task { form: Form::Added { separator }, .. } = &self.call(step).arguments[slot].source else {
            return None;
        };
        let mark = Some(separator.trim_matches(' ')).filter(|mark| !mark.is_empty())?;
        Some(match held.trim() {
            "" => item.to_owned(),
            _ if held.split(mark).any(|own| same_text(own, item)) => held.to_owned(),
            held => format!("{held}{separator}{item}"),
        })
    }

    /// Whether it does just what its values say, with nothing that a page decides: no record by its rank, no "all", and
    /// no value that is read on the way.
    pub fn is_fixed_by_values(&self) -> bool {
        let mut arguments = self.found.phrasing().calls.iter().flat_map(|call| &call.arguments);
        !arguments.any(|own| matches!(own.source, Source::Rank(_) | Source::Read { .. }))
            && self.steps.iter().all(|step| step.step().gesture != Some(Gesture::TakesAll))
    }

    pub fn first_write(&self) -> Option<usize> {
        self.steps.iter().position(|step| step.writes)
    }

    pub fn last_write(&self) -> Option<usize> {
        self.steps.iter().rposition(|step| step.writes && !step.step().action.answers_dialog()).or(self.first_write())
    }

    /// The task's values, and the forms in which they are entered.
    pub fn values(&self) -> Vec<&str> {
        let entered = self.steps.iter().filter_map(|step| step.entered().or(step.record()));
        self.found.values.iter().flatten().map(String::as_str).chain(entered).collect()
    }

    /// The names of the records that its steps find, and of those whose rows hold its answer.
    pub fn records(&self) -> impl Iterator<Item = &str> {
        let rows = self.readings().into_iter().filter_map(|reading| self.found.values[reading.row?].as_deref());
        self.steps.iter().filter_map(|step| step.record()).chain(rows)
    }

    /// The clause as its phrasing would say it.
    pub fn description(&self) -> String {
        let phrasing = self.found.phrasing();
        with_initial(&phrasing.template.render(|slot| self.found.values[slot].clone().unwrap_or_default()), true)
    }

    /// What its write may change: the records that it chooses last, or else the page whose values it sets.
    pub fn subjects(&self) -> Vec<&str> {
        let Some(write) = self.last_write() else { return Vec::new() };
        let chosen = || self.steps[..=write].iter().filter(|step| step.chooses_record());
        match chosen().next_back() {
            Some(last) => chosen().filter(|step| step.call == last.call).filter_map(|step| step.record()).collect(),
            None if self.sets_state() => vec![&self.call(&self.steps[write]).pattern],
            None => Vec::new(),
        }
    }

    /// The journal's entry for its write, as the clause with this index.
    pub fn write(&self, index: usize) -> Write {
        Write {
            clause: index,
            signature: self.signature(),
            description: self.description(),
            is_free: false,
            is_confirmed: false,
        }
    }

    /// Where the example's page showed the task's values: at the start of a step's workflow, or at the end.
    pub(crate) fn shows(&self, at: Option<usize>) -> &[Shown] {
        at.map_or(&self.found.phrasing().shows, |at| &self.call(&self.steps[at]).shows)
    }

    /// The places that held the answer in every run of this route, or else in the nearest.
    pub fn readings(&self) -> Vec<&Reading> {
        let own = self.found.phrasing();
        let siblings = self.found.siblings();
        let asks_the_same = |other: &&&crate::memory::Phrasing| {
            other.readings.iter().any(|theirs| own.readings.iter().any(|ours| ours.label == theirs.label))
        };
        let is_common = |reading: &&Reading| {
            siblings
                .iter()
                .filter(asks_the_same)
                .all(|other| other.readings.iter().any(|theirs| theirs.label == reading.label))
        };
        own.readings.iter().filter(is_common).collect()
    }

    /// Equal for the same write with the same values, however the task was worded.
    pub fn signature(&self) -> String {
        let arguments = self.found.phrasing().calls.iter().flat_map(|call| &call.arguments);
        let used: Vec<usize> = arguments.clone().flat_map(|argument| argument.task_slots()).collect();
        let unused = self
            .found
            .values
            .iter()
            .enumerate()
            .filter(|(slot, _)| !used.contains(slot))
            .filter_map(|(_, value)| value.clone());
        let mut values: Vec<String> = arguments
            .filter_map(|argument| self.found.value_of(argument))
            .chain(unused)
            .map(|value| plain(&value))
            .collect();
        values.sort();
        values.dedup();
        let workflow = self.last_write().map_or("", |write| &self.steps[write].workflow.id);
        identifier('s', &[workflow, &values.join("\n")])
    }
}

impl Clause {
    /// The task's slots that a step uses.
    pub(crate) fn slots_of(&self, step: &BoundStep) -> Vec<usize> {
        let own = [step.index]
            .into_iter()
            .chain(step.list.as_ref().map(|list| list.picks))
            .map(|at| &step.workflow.steps[at]);
        let slots = own.flat_map(Step::slots);
        slots.flat_map(|slot| self.call(step).arguments[slot].task_slots()).collect()
    }
}
