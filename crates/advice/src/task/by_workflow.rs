//! The steps of one workflow whose slots are given by name.

use std::sync::Arc;

use trodden_page::text::{Part, Template};

use super::{BoundTask, Clause, Entry, Index, Match, Objection};
use crate::lexicon::form::Form;
use crate::memory::{AppMemory, Intent, Item, Phrasing, Source, Status, TaskSlot, Workflow};

/// The slot of a sign-in that says who signs in.
const USER: &str = "username";

impl BoundTask {
    /// A run that used the workflow says in what form its values are entered, and where its answer is read.
    pub fn of_workflow(index: &Arc<Index>, workflow: &Workflow, given: &[(String, String)]) -> Result<Self, Objection> {
        if workflow.status() == Status::Retired {
            return Err(Objection::Unfit(Status::Retired, workflow.id.clone(), index.memory.description(workflow)));
        }
        let own = if workflow.calls.is_empty() {
            vec![(&workflow.id, (0..workflow.slots.len()).collect())]
        } else {
            workflow.calls.iter().map(|call| (&call.workflow, call.slots.clone())).collect()
        };
        let begins_at = |phrasing: &Phrasing| {
            phrasing
                .calls
                .windows(own.len())
                .position(|calls| calls.iter().zip(&own).all(|(call, (id, _))| call.workflow == **id))
        };
        let fits = |phrasing: &Phrasing| {
            workflow.task.as_ref().is_some_and(|task| task.wording() == phrasing.template.wording())
        };
        let uses = index.memory.phrasings().filter_map(|(_, phrasing)| Some((phrasing, begins_at(phrasing)?)));
        let (example, start) =
            uses.max_by_key(|(phrasing, _)| (fits(phrasing), phrasing.evidence)).ok_or(Objection::Forgotten)?;

        let value_of = |name: &str| given.iter().rfind(|(own, _)| own == name).map(|(_, value)| value.clone());
        let mut phrasing =
            Phrasing { calls: example.calls[start..start + own.len()].to_vec(), asides: Vec::new(), ..example.clone() };
        let mut values = vec![None; phrasing.slots.len()];
        let mut missing = Vec::new();
        for (call, (id, slots)) in phrasing.calls.iter_mut().zip(&own) {
            let signs_in = index.memory.workflows.get(*id).is_some_and(|callee| callee.signs_in);
            for (argument, &slot) in call
                .arguments
                .iter_mut()
                .zip(slots)
                .filter(|(argument, _)| !matches!(argument.source, Source::Secret(_)))
            {
                let (name, task_slot) = (workflow.slot_name(slot), argument.task_slots().next());
                match (value_of(&name), task_slot, &mut argument.source) {
                    (Some(value), Some(task_slot), _) => values[task_slot] = Some(value),
                    (Some(value), None, source) => {
                        *source = Source::Task { template: Template::slot(values.len()), form: Form::AsWritten };
                        phrasing.slots.push(TaskSlot { name, value: argument.seen.clone() });
                        values.push(Some(value));
                    }
                    (None, _, Source::Read { call, .. }) if *call >= start => *call -= start,
                    (None, ..) if signs_in || workflow.constant(slot).is_some() => {}
                    (None, ..) => missing.push(name),
                }
            }
        }
        // A value that only the answer's row uses.
        for (slot, value) in values
            .iter_mut()
            .enumerate()
            .filter(|(slot, value)| value.is_none() && workflow.task.is_some() && *slot < example.slots.len())
        {
            *value = value_of(&example.slots[slot].name);
            missing.extend(value.is_none().then(|| example.slots[slot].name.clone()));
        }
        let is_slot =
            |name: &String| name == USER || (0..workflow.slots.len()).any(|slot| workflow.slot_name(slot) == *name);
        let unknown: Vec<String> = given.iter().map(|(name, _)| name.clone()).filter(|name| !is_slot(name)).collect();
        missing.sort();
        missing.dedup();
        if !missing.is_empty() || !unknown.is_empty() {
            return Err(Objection::Slots { missing, unknown });
        }

        if workflow.task.is_none() {
            let settings = given.iter().map(|(name, value)| format!(", {name} = {}", trodden_page::text::quote(value)));
            phrasing.template =
                Template(vec![Part::Text(index.memory.description(workflow) + &settings.collect::<String>())]);
            (phrasing.answers, phrasing.readings, phrasing.listing, phrasing.shows) = Default::default();
        }
        let workflows = own
            .iter()
            .filter_map(|(id, _)| index.memory.workflows.get(*id))
            .map(|callee| Item::Workflow(Box::new(callee.clone())));
        let intent = Item::Intent(Intent { phrasings: vec![phrasing], ..Intent::default() });
        let alone = Index::new(AppMemory::new(&index.memory.app, workflows.chain([intent])));
        Ok(Self::new(index, vec![Clause::new(&Match::given(Arc::new(alone), values))?]))
    }

    /// Signs in as the user that `given` names, if it names one.
    pub fn sign_in_as(&mut self, given: &[(String, String)]) {
        let Some((_, user)) = given.iter().rfind(|(name, _)| name == USER) else { return };
        let mut steps = self.sign_in.iter_mut().flat_map(|clause| &mut clause.steps);
        if let Some(step) =
            steps.find(|step| step.step().action == trodden_page::run::Action::Fill && step.entry.text().is_some())
        {
            step.entry = Entry::Text(user.clone());
        }
    }
}
