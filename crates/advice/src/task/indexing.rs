//! Makes an [`Index`], and keeps it up with a change to memory at the cost of that change.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::bind::Pattern;
use super::{Index, Origin, Prepared};
use crate::lexicon::concepts;
use crate::memory::{AppMemory, Call, ItemId, ItemKind, Lesson, Status};

impl Index {
    pub fn new(memory: AppMemory) -> Self {
        let mut index = Self { memory, ..Self::default() };
        index.memory.workflows.keys().cloned().collect::<Vec<_>>().iter().for_each(|id| index.list_steps(id, true));
        index.memory.intents.keys().cloned().collect::<Vec<_>>().iter().for_each(|id| index.prepare_intent(id));
        (0..index.memory.lessons.len()).for_each(|at| index.prepare(index.entries.len(), Origin::Lesson(at)));
        index
    }

    /// Becomes the index of `edited`, which differs from its own memory in these items.
    pub fn follow(&mut self, edited: &AppMemory, changed: &BTreeSet<ItemId>) {
        let ids = |kind: ItemKind| changed.iter().filter(move |item| item.kind == kind).map(|item| item.id.as_str());
        let reshaped: Vec<&str> = ids(ItemKind::Workflow).filter(|id| self.follow_workflow(edited, id)).collect();
        // A pattern depends on the steps that take its task's values.
        let is_affected = |calls: &[Call]| {
            calls.iter().any(|call| {
                reshaped.contains(&call.workflow.as_str())
                    && call.arguments.iter().any(|argument| argument.task_slots().next().is_some())
            })
        };
        let affected = edited.phrasings().filter(|(_, phrasing)| is_affected(&phrasing.calls));
        for id in affected.map(|(intent, _)| intent.id.as_str()).chain(ids(ItemKind::Intent)).collect::<BTreeSet<_>>() {
            self.memory.take_intent(id);
            edited.intents.get(id).cloned().into_iter().for_each(|intent| self.memory.put_intent(intent));
            self.prepare_intent(id);
        }
        self.follow_lessons(edited, |lesson| {
            ids(ItemKind::Lesson).any(|key| key == lesson.key) || is_affected(&lesson.phrasing.calls)
        });
    }

    /// Whether its steps have changed.
    fn follow_workflow(&mut self, edited: &AppMemory, id: &str) -> bool {
        self.list_steps(id, false);
        let (old, new) = (self.memory.workflows.remove(id), edited.workflows.get(id));
        self.memory.workflows.extend(new.map(|new| (id.to_owned(), new.clone())));
        self.list_steps(id, true);
        old.as_ref().map(|old| &old.steps) != new.map(|new| &new.steps)
    }

    fn follow_lessons(&mut self, edited: &AppMemory, is_stale: impl Fn(&Lesson) -> bool) {
        let entries = self.entries.split_off(self.entries.len() - self.memory.lessons.len());
        let known = std::mem::take(&mut self.memory.lessons).into_iter().zip(entries);
        let mut known: HashMap<String, (Lesson, Prepared)> = known.map(|own| (own.0.key.clone(), own)).collect();
        for (at, lesson) in edited.lessons.iter().enumerate() {
            if let Some((kept, entry)) = (!is_stale(lesson)).then(|| known.remove(&lesson.key)).flatten() {
                self.memory.lessons.push(kept);
                self.entries.push(Prepared { origin: Origin::Lesson(at), ..entry });
            } else {
                self.memory.lessons.push(lesson.clone());
                self.prepare(self.entries.len(), Origin::Lesson(at));
            }
        }
        known.values().for_each(|(_, entry)| self.discount(entry));
    }

    /// Enters a workflow's steps, or strikes them out.
    fn list_steps(&mut self, id: &str, is_listed: bool) {
        let Some(workflow) = self.memory.workflows.get(id) else { return };
        if workflow.status() == Status::Retired {
            return set_member(&mut self.retired, id.to_owned(), is_listed);
        }
        for (at, step) in workflow.steps.iter().enumerate() {
            let home = (workflow.support, (id.to_owned(), at));
            set_member(self.steps.entry(step.signature()).or_default(), home, is_listed);
        }
    }

    /// Replaces an intent's entries with those of its phrasings as they are now.
    fn prepare_intent(&mut self, id: &str) {
        let end_of = |is_before: fn(&str, &str) -> bool| {
            self.entries.partition_point(|entry| matches!(&entry.origin, Origin::Intent(own, _) if is_before(own, id)))
        };
        let (start, end) = (end_of(|own, id| own < id), end_of(|own, id| own <= id));
        self.entries.drain(start..end).collect::<Vec<_>>().iter().for_each(|entry| self.discount(entry));
        let count = self.memory.intents.get(id).map_or(0, |intent| intent.phrasings.len());
        (0..count).for_each(|at| self.prepare(start + at, Origin::Intent(id.to_owned(), at)));
    }

    fn prepare(&mut self, position: usize, origin: Origin) {
        let phrasing = origin.phrasing(&self.memory);
        let (all, wording) = (concepts(&phrasing.task()), concepts(&phrasing.template.wording()));
        all.iter().for_each(|&concept| *self.frequency.entry(concept).or_default() += 1);
        self.entries.insert(position, Prepared { pattern: Pattern::new(phrasing, &self.memory), origin, all, wording });
    }

    fn discount(&mut self, entry: &Prepared) {
        for &concept in &entry.all {
            if self.frequency.get_mut(&concept).is_some_and(|count| std::mem::replace(count, *count - 1) == 1) {
                self.frequency.remove(&concept);
            }
        }
    }
}

fn set_member<T: Ord>(set: &mut BTreeSet<T>, item: T, is_member: bool) {
    if is_member {
        set.insert(item);
    } else {
        set.remove(&item);
    }
}
