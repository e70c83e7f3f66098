//! From a task to the intents that it may be, with their slots bound.

mod bind;
mod tokens;

use std::collections::HashMap;

use self::bind::Pattern;
use self::tokens::Token;
use crate::memory::{AppMemory, Argument, Phrasing, Source};
use crate::vocabulary::concepts;

/// How many of the nearest phrasings have their slots bound.
const SHORTLIST: usize = 48;

/// An app's memory, prepared for matching tasks.
#[derive(Clone, Debug, Default)]
pub struct Index {
    pub memory: AppMemory,
    entries: Vec<Entry>,
    /// In how many entries each concept stands.
    frequency: HashMap<u64, u32>,
}

#[derive(Clone, Debug)]
struct Entry {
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

/// A remembered phrasing that resembles a task.
#[derive(Clone, Debug)]
pub struct Match {
    entry: usize,
    /// From 0 to 1.
    pub similarity: f32,
    /// The task's value for each of the phrasing's slots.
    pub values: Vec<Option<String>>,
}

impl Index {
    pub fn new(memory: AppMemory) -> Self {
        let of_intents = memory.intents.values().flat_map(|intent| {
            intent
                .phrasings
                .iter()
                .enumerate()
                .map(|(index, phrasing)| (Origin::Intent(intent.id.clone(), index), phrasing))
        });
        let failures = memory.lessons.iter().enumerate().filter(|(_, lesson)| !lesson.success);
        let entry = |(origin, phrasing): (Origin, &Phrasing)| Entry {
            origin,
            pattern: Pattern::new(phrasing),
            all: concepts(&phrasing.task()),
            wording: concepts(&phrasing.template.wording()),
        };
        let entries: Vec<Entry> = of_intents
            .chain(failures.map(|(index, lesson)| (Origin::Lesson(index), &lesson.phrasing)))
            .map(entry)
            .collect();
        let mut frequency = HashMap::new();
        entries.iter().flat_map(|entry| &entry.all).for_each(|&concept| *frequency.entry(concept).or_default() += 1);
        Self { memory, entries, frequency }
    }

    pub fn phrasing(&self, found: &Match) -> &Phrasing {
        match &self.entries[found.entry].origin {
            Origin::Intent(id, index) => &self.memory.intents[id].phrasings[*index],
            Origin::Lesson(index) => &self.memory.lessons[*index].phrasing,
        }
    }

    /// The lesson that a match is of, if it is of a failed run.
    pub fn failure(&self, found: &Match) -> Option<&crate::Lesson> {
        match self.entries[found.entry].origin {
            Origin::Lesson(index) => Some(&self.memory.lessons[index]),
            Origin::Intent(..) => None,
        }
    }

    /// How much a concept tells, which is more the rarer it is.
    pub fn rarity(&self, concept: u64) -> f32 {
        let frequency = self.frequency.get(&concept).copied().unwrap_or(0) as f32;
        ((self.entries.len() as f32 + 8.0) / (frequency + 1.0)).ln()
    }

    /// The share of `part`, by rarity, that is in `whole`.
    pub fn coverage(&self, part: &[u64], whole: &[u64]) -> f32 {
        let weigh = |is_counted: &dyn Fn(&u64) -> bool| {
            part.iter().filter(|concept| is_counted(concept)).map(|&concept| self.rarity(concept)).sum::<f32>()
        };
        weigh(&|concept| whole.contains(concept)) / weigh(&|_| true).max(f32::EPSILON)
    }

    /// The phrasings nearest to a task, best first.
    pub fn matches(&self, task: &str) -> Vec<Match> {
        let (tokens, all) = (tokens::of_task(task), concepts(task));
        let rough = |entry: &Entry| self.coverage(&entry.wording, &all) + self.coverage(&all, &entry.all);
        let mut nearest: Vec<(usize, f32)> = self.entries.iter().map(rough).enumerate().collect();
        nearest.sort_by(|left, right| right.1.total_cmp(&left.1));
        let mut matches: Vec<Match> =
            nearest.iter().take(SHORTLIST).map(|&(entry, _)| self.compare(task, &tokens, &all, entry)).collect();
        matches.sort_by(|left, right| right.similarity.total_cmp(&left.similarity));
        matches
    }

    fn compare(&self, task: &str, tokens: &[Token], all: &[u64], index: usize) -> Match {
        let entry = &self.entries[index];
        let binding = entry.pattern.bind(tokens);
        let is_free = |&(position, _): &(usize, &Token)| binding.iter().flatten().all(|span| !span.contains(&position));
        let wording: Vec<&str> =
            tokens.iter().enumerate().filter(is_free).map(|(_, token)| &task[token.range.clone()]).collect();
        let wording = concepts(&wording.join(" "));
        let both_ways =
            |ours: &[u64], theirs: &[u64]| (self.coverage(ours, theirs) * self.coverage(theirs, ours)).sqrt();
        let similarity = 0.7 * both_ways(&wording, &entry.wording) + 0.3 * both_ways(all, &entry.all);
        let values = binding.into_iter().map(|span| Some(bind::value_text(task, &tokens[span?]).to_owned())).collect();
        Match { entry: index, similarity, values }
    }
}

impl Match {
    /// An argument's value for the new task, where the task gives one.
    pub fn value_of(&self, argument: &Argument) -> Option<String> {
        let Source::Task { template, form } = &argument.source else { return None };
        template.try_render(|slot| form.apply(self.values.get(slot)?.as_deref()?))
    }
}
