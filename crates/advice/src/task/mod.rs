//! From a task to the intents that it may be, with their slots bound.
//!
//! An [`Index`] prepares an app's phrasings. A [`Shortlist`] takes those nearest to a task by words, and compares
//! them closely, with vectors if there are any, giving [`Match`]es. A [`Plan`] is stricter: it exists only if
//! every word of the task is accounted for. A [`BoundTask`] is a plan with each step's target and value settled, and
//! exists only if the whole task can be done from memory.
//!
//! A [`Tool`] is an intent as a typed function, and a [`CheckedCall`] of one is bound with no words at all. For a task
//! that has no plan, [`Guesses`] finds the calls that it may mean.

mod apps;
mod bind;
mod bound;
mod by_workflow;
mod call;
mod entry;
mod examples;
mod grammar;
mod indexing;
mod markup;
mod objection;
mod opening;
mod other_fields;
mod parameter;
mod plan;
mod proposals;
mod readiness;
mod reference;
mod secrets;
mod shortlist;
pub(crate) mod sign_in;
mod stand_ins;
mod stated;
mod step;
mod surroundings;
mod target;
mod tokens;
mod tool;
mod value_search;
mod wordings;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use apps::{app_words, nearest_apps};
pub use bound::{BoundTask, Clause};
pub use call::{CheckedCall, WrongArgument, call_of, said_by_names, said_together};
pub use entry::Entry;
use foldhash::HashMap;
pub use markup::Markup;
pub use objection::Objection;
pub use opening::makes_record;
pub use parameter::{Kind, Parameter};
pub use plan::{Gap, Plan};
pub use proposals::Guesses;
pub use readiness::Problem;
pub use shortlist::{Match, Shortlist, without_quotations};
pub use stated::unstated;
pub use step::{BoundStep, ListSteps};
pub use surroundings::Surroundings;
pub use target::{BoundTarget, Wanted};
pub use tool::Tool;

use self::bind::Pattern;

use crate::memory::{AppMemory, Call, Phrasing};

/// A workflow's id, and a position among its steps.
type Home = (String, usize);

/// An app's memory, prepared for matching tasks.
#[derive(Clone, Debug, Default)]
pub struct Index {
    pub memory: AppMemory,
    /// Those of the intents in the order of their ids, then those of the lessons.
    entries: Vec<Prepared>,
    /// In how many entries each concept stands.
    frequency: HashMap<u64, u32>,
    /// For each step's signature, the workflows that have it and where, by their support.
    steps: HashMap<String, BTreeSet<(u32, Home)>>,
    /// The ids of the retired workflows.
    retired: BTreeSet<String>,
}

#[derive(Clone, Debug)]
struct Prepared {
    origin: Origin,
    pattern: Pattern,
    /// The concepts of the whole task, and of its wording without the values.
    all: Vec<u64>,
    wording: Vec<u64>,
}

/// Where a phrasing is kept.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Origin {
    Intent(String, usize),
    Lesson(usize),
}

impl Origin {
    fn phrasing<'a>(&self, memory: &'a AppMemory) -> &'a Phrasing {
        match self {
            Self::Intent(id, index) => &memory.intents[id].phrasings[*index],
            Self::Lesson(index) => &memory.lessons[*index].phrasing,
        }
    }
}

impl Index {
    /// The retired workflow that the last of these calls is, or completes.
    pub fn retired_at(&self, calls: &[Call]) -> Option<&crate::memory::Workflow> {
        let called = || calls.iter().rev().map(|call| &call.workflow);
        self.retired.iter().map(|id| &self.memory.workflows[id]).find(|retired| match retired.calls.len() {
            0 => called().next() == Some(&retired.id),
            count => called().take(count).eq(retired.calls.iter().rev().map(|call| &call.workflow)),
        })
    }

    /// The best supported workflow that has this step, and where.
    pub fn home_of(&self, step: &crate::memory::Step) -> Option<&Home> {
        self.steps.get(&step.signature())?.last().map(|(_, home)| home)
    }

    /// Each successful phrasing, with its example's values.
    pub fn successes(self: &Arc<Self>) -> impl Iterator<Item = Match> {
        (0..self.entries.len()).filter(|&entry| matches!(self.entries[entry].origin, Origin::Intent(..))).map(|entry| {
            let values = self.phrasing(entry).slots.iter().map(|slot| Some(slot.value.clone())).collect();
            Match { entry, ..Match::given(Arc::clone(self), values) }
        })
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    fn phrasing(&self, entry: usize) -> &Phrasing {
        self.entries[entry].origin.phrasing(&self.memory)
    }

    /// How much a concept tells, which is more the rarer it is.
    pub fn rarity(&self, concept: u64) -> f32 {
        let frequency = self.frequency.get(&concept).copied().unwrap_or(0) as f32;
        ((self.entries.len() as f32 + 8.0) / (frequency + 1.0)).ln()
    }

    /// The share of `part`, by rarity, that is in `whole`.
    pub fn coverage(&self, part: &[u64], whole: &[u64]) -> f32 {
        let weighed = part.iter().map(|concept| (self.rarity(*concept), whole.contains(concept)));
        let (covered, all) = weighed.fold((0.0, f32::EPSILON), |(covered, all), (rarity, is_in)| {
            (covered + if is_in { rarity } else { 0.0 }, all + rarity)
        });
        covered / all
    }
}
