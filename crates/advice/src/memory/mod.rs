//! What is remembered of one app, and how a route changes it.

mod change;
mod condition;
mod describe;
mod directory;
mod health;
mod history;
mod intent;
mod layout;
mod lesson;
mod listing;
pub mod place;
mod reading;
pub mod requests;
pub mod share;
mod shown;
mod target;
mod tool_names;
mod workflow;
mod write_signature;

use std::collections::BTreeMap;

pub use change::PageChange;
pub use condition::{Condition, holds_value, landmark, sentence_shape};
pub use health::Status;
pub use history::{Change, Event, Mend, Repair, Rulings, Version};
pub use intent::{Argument, Aside, Call, Intent, Mention, Phrasing, Source, TaskSlot, Wording};
pub use lesson::{Lesson, Trouble, TroubleKind};
pub use listing::Listing;
pub use reading::Reading;
use serde::{Deserialize, Serialize};
pub use shown::{Shown, dress_of};
pub use target::{MAX_OPTIONS, Target};
pub use tool_names::{MAX_TOOL_NAME, Name, RESERVED_PARAMETERS, ToolNames, as_tool_name, is_tool_name};
pub use workflow::{Callee, Gesture, MAX_PRELUDES, Slot, Step, Workflow};
pub use write_signature::{WriteSignature, field_label, is_same_task};

use crate::lexicon::content_stems;
use trodden_page::text::{find_whole, identifier, overlap, plain, with_initial};

/// How many of an app's newest lessons are consulted.
pub const MAX_LESSONS: usize = 1_000;
/// The share of words that two tasks must have in common before their differences count as slots.
const SIMILAR_TASKS: f32 = 0.4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ItemKind {
    Workflow,
    Intent,
    Lesson,
}

/// Words that a model gave an item, and the version of the prompt that it was given.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Worded<T> {
    pub words: T,
    pub prompt: String,
}

/// The address of one item in an app's memory.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ItemId {
    pub kind: ItemKind,
    pub id: String,
}

impl ItemId {
    pub fn new(kind: ItemKind, id: &str) -> Self {
        Self { kind, id: id.to_owned() }
    }
}

/// One item, as it is stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Item {
    Workflow(Box<Workflow>),
    Intent(Intent),
    Lesson(Box<Lesson>),
}

/// One app's memory. Each item is a fold over the routes behind it, so it can be updated with one more
/// route, or made again from those that remain.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AppMemory {
    pub app: String,
    pub workflows: BTreeMap<String, Workflow>,
    /// Only this type's methods may change an intent's phrasings or its name, since the directory goes by them.
    pub intents: BTreeMap<String, Intent>,
    /// Those of failures, oldest first.
    pub lessons: Vec<Lesson>,
    directory: directory::Directory,
}

impl AppMemory {
    pub fn new(app: &str, items: impl IntoIterator<Item = Item>) -> Self {
        let mut memory = Self { app: app.to_owned(), ..Self::default() };
        for item in items {
            match item {
                Item::Workflow(workflow) => drop(memory.workflows.insert(workflow.id.clone(), *workflow)),
                Item::Intent(intent) => memory.put_intent(intent),
                Item::Lesson(lesson) => memory.lessons.push(*lesson),
            }
        }
        let unnamed = memory.intents.values_mut().filter(|intent| intent.names.name.current.is_empty());
        let unnamed: Vec<String> = unnamed
            .map(|intent| {
                intent.names.is_unsaved = true;
                intent.id.clone()
            })
            .collect();
        memory.name_tools(&unnamed);
        memory
    }

    pub fn get(&self, item: &ItemId) -> Option<Item> {
        match item.kind {
            ItemKind::Workflow => self.workflows.get(&item.id).cloned().map(Box::new).map(Item::Workflow),
            ItemKind::Intent => self.intents.get(&item.id).cloned().map(Item::Intent),
            ItemKind::Lesson => {
                self.lessons.iter().rfind(|lesson| lesson.key == item.id).cloned().map(Box::new).map(Item::Lesson)
            }
        }
    }

    /// Nothing if memory lacks the item, or no person has had a say in it.
    pub fn rulings(&self, item: &ItemId) -> Option<Rulings> {
        let changes = self.workflows.get(&item.id).into_iter().flat_map(Workflow::own_changes).cloned().collect();
        let names = self.intents.get(&item.id).map(|intent| intent.names.clone());
        Some(Rulings { changes, names }).filter(|rulings| *rulings != Rulings::default())
    }

    pub fn has(&self, item: &ItemId) -> bool {
        self.workflows.contains_key(&item.id) || self.intents.contains_key(&item.id)
    }

    pub fn remove(&mut self, item: &ItemId) {
        match item.kind {
            ItemKind::Workflow => drop(self.workflows.remove(&item.id)),
            ItemKind::Intent => drop(self.take_intent(&item.id)),
            ItemKind::Lesson => self.lessons.retain(|lesson| lesson.key != item.id),
        }
    }

    pub fn phrasings(&self) -> impl Iterator<Item = (&Intent, &Phrasing)> {
        self.intents.values().flat_map(|intent| intent.phrasings.iter().map(move |phrasing| (intent, phrasing)))
    }

    /// The steps of a phrasing's route that use one of its task's slots, and whether each finds a record by it.
    pub fn uses<'a>(
        &'a self,
        phrasing: &'a Phrasing,
        slot: usize,
    ) -> impl Iterator<Item = (&'a Workflow, &'a Step, bool)> {
        let calls = phrasing.calls.iter().filter_map(|call| Some((call, self.workflows.get(&call.workflow)?)));
        calls.flat_map(move |(call, workflow)| {
            let is_fed = move |own: usize| {
                call.arguments.get(own).is_some_and(|argument| argument.task_slots().any(|fed| fed == slot))
            };
            workflow.steps.iter().enumerate().filter_map(move |(index, step)| {
                let target = step.target.as_ref();
                let opens = !workflow.steps[..=index].iter().enumerate().any(|(at, step)| {
                    step.edits() && !workflow.searches_at(at)
                        || step.target.as_ref().is_some_and(|target| target.role == "combobox")
                });
                let names = target.is_some_and(|target| target.name.slots().any(is_fed));
                let finds = target.is_some_and(|target| target.row_slots().any(is_fed)) || names && opens;
                (finds || names || step.value.iter().any(|value| value.slots().any(is_fed)))
                    .then_some((workflow, step, finds))
            })
        })
    }

    /// The id of the intent that a phrasing belongs to, which may be a new one. `workflows` are those of its route.
    pub fn intent_for(&self, phrasing: &Phrasing, workflows: &[Workflow]) -> String {
        let fresh = |key: &str| {
            let numbered = (2..).map(|number| identifier('i', &[&self.app, key, &number.to_string()]));
            [identifier('i', &[&self.app, key])]
                .into_iter()
                .chain(numbered)
                .find(|id| !self.intents.contains_key(id))
                .unwrap_or_default()
        };
        if let Some(name) = &phrasing.tool {
            return self.intent_named(name).map_or_else(|| fresh(name), |intent| intent.id.clone());
        }
        let wording = phrasing.template.wording();
        let (stems, deed) = (content_stems(&wording), WriteSignature::of(phrasing, self, workflows));
        let last_place = |phrasing: &Phrasing| phrasing.calls.last().map(|call| place::of(&call.pattern));
        let own_place = last_place(phrasing).filter(|_| phrasing.writes);
        let kinship = |other: &Phrasing| {
            let by_words = phrasing.kinship(&stems, other);
            let is_near = by_words.is_some() || own_place.is_some() && other.writes && last_place(other) == own_place;
            let theirs = is_near.then(|| WriteSignature::of(other, self, &[]))?;
            by_words
                .filter(|_| is_same_task((phrasing, &deed), (other, &theirs)))
                .or(deed.shares_form(&theirs).then_some(0.0))
        };
        let kin = self.phrasings_near(phrasing).filter_map(|(intent, other)| Some((kinship(other)?, intent)));
        let nearest = kin.max_by(|left, right| left.0.total_cmp(&right.0));
        nearest.map_or_else(|| fresh(&plain(&wording)), |(_, intent)| intent.id.clone())
    }

    /// Compares a phrasing with those of similar tasks. Where two name different things at the same step, each
    /// in its own task's words, both words are slots. Returns each run that has such a word, with the word.
    pub fn slots_by_comparison(&self, phrasing: &Phrasing) -> Vec<(String, String)> {
        let mut found: Vec<(String, String)> = Vec::new();
        if phrasing.mentions.is_empty() {
            return found;
        }
        let (task, stems) = (phrasing.task(), content_stems(&phrasing.template.wording()));
        for (_, other) in self.phrasings_near(phrasing) {
            let pairs =
                phrasing.mentions.iter().flat_map(|ours| other.mentions.iter().map(move |theirs| (ours, theirs)));
            for (ours, theirs) in
                pairs.filter(|(ours, theirs)| ours.context == theirs.context && !(ours.is_slot && theirs.is_slot))
            {
                let is_known_slot = theirs.is_slot && ours.text.eq_ignore_ascii_case(&theirs.text);
                let differ =
                    find_whole(&task, &theirs.text).is_empty() && find_whole(&other.task(), &ours.text).is_empty();
                if (differ || is_known_slot)
                    && overlap(&stems, &content_stems(&other.template.wording())) >= SIMILAR_TASKS
                {
                    let both = [(phrasing, ours), (other, theirs)].into_iter().filter(|(_, mention)| !mention.is_slot);
                    found.extend(both.map(|(phrasing, mention)| (phrasing.run.clone(), mention.text.clone())));
                }
            }
        }
        found.sort();
        found.dedup();
        found
    }

    /// A workflow's status. It is the worst of those of the workflows that it calls, and of its own if that is confirmed.
    pub fn status(&self, workflow: &Workflow) -> Status {
        let callees = workflow.calls.iter().filter_map(|call| self.workflows.get(&call.workflow));
        // A replay asks only whether each part is confirmed, so a caller needs no confirmation of its own.
        let own = Some(workflow.status()).filter(|own| *own != Status::Unconfirmed);
        let all = callees.map(Workflow::status).chain(own);
        all.max_by_key(|status| status.gravity()).unwrap_or(Status::Unconfirmed)
    }

    /// A workflow's description. That of a caller is made from its callees as they are now.
    pub fn description(&self, workflow: &Workflow) -> String {
        if let Some(task) = &workflow.task {
            return with_initial(trodden_page::text::tidy(&workflow.show(task)).trim_end_matches('.'), true);
        } else if workflow.calls.is_empty() {
            return workflow.description.clone();
        }
        let parts =
            self.callees(workflow).enumerate().map(|(index, callee)| with_initial(&callee.description, index == 0));
        parts.collect::<Vec<_>>().join(", then ").replace(", then go to ", " › ")
    }

    /// The workflows that one calls, with their slots named and filled as in the caller.
    pub fn callees(&self, caller: &Workflow) -> impl Iterator<Item = Workflow> {
        caller.calls.iter().filter_map(|call| {
            let mut callee = self.workflows.get(&call.workflow)?.clone();
            for (index, (slot, &outer)) in callee.slots.iter_mut().zip(&call.slots).enumerate() {
                slot.name = caller.slot_name(outer);
                slot.usual = caller.constant(outer).map(str::to_owned);
                slot.same_as = call.slots[..index].iter().position(|&earlier| caller.slot_name(earlier) == slot.name);
            }
            callee.apply_history();
            Some(callee)
        })
    }
}
