//! The remembered phrasings that are nearest to a task.

use std::sync::Arc;

use trodden_page::text::{Template, cosine, find_whole, same_text};

use super::bind::{Binding, value_text};
use super::tokens::{self, Token};
use super::{Index, Origin};
use crate::lexicon::concepts;
use crate::lexicon::form::Form;
use crate::lexicon::wording::Task;
use crate::memory::{Argument, Lesson, Phrasing, Source};

/// How many of the nearest phrasings have their slots bound, and how many different ones of them are embedded.
const BOUND: usize = 64;
const EMBEDDED: usize = 24;
/// The cosines of unrelated tasks and of close paraphrases.
const COSINE_RANGE: (f32, f32) = (0.2, 0.9);
/// The part of the similarity that embeddings decide.
const MEANING_SHARE: f32 = 0.35;
/// From this similarity by words, a task is no paraphrase.
const SETTLED: f32 = 0.7;
/// Below this, words have found nothing to go by.
const LOST: f32 = 0.2;

/// A remembered phrasing that resembles a task.
#[derive(Clone, Debug)]
pub struct Match {
    pub index: Arc<Index>,
    pub(crate) entry: usize,
    /// From 0 to 1, by words and meaning.
    pub similarity: f32,
    /// The same by the wording alone, and by all words with the values.
    pub by_wording: f32,
    pub by_words: f32,
    /// The cosine of their embeddings, scaled from 0 to 1, if it is known.
    pub by_meaning: Option<f32>,
    /// Whether the task is the phrasing word for word, but for its values.
    pub is_exact: bool,
    /// The task's value for each of the phrasing's slots.
    pub values: Vec<Option<String>>,
    /// In a plan, whether it has just the phrasing's own words. A later part may leave its record to an earlier one.
    pub is_verbatim: bool,
}

/// The nearest phrasings by words, before vectors are known.
pub struct Shortlist {
    matches: Vec<Match>,
    /// The task first, then the phrasings.
    texts: Vec<String>,
    /// The text of each match, if it is embedded.
    embedded: Vec<Option<usize>>,
}

impl Shortlist {
    pub fn new(indexes: &[Arc<Index>], task: &str) -> Self {
        let (tokens, all) = (tokens::of_task(task), concepts(task));
        let mut matches: Vec<Match> = nearest(indexes, &all, BOUND, |_| true)
            .map(|(index, entry)| {
                let pattern = &index.entries[entry].pattern;
                let is_apt = |binding: &Binding| {
                    binding.iter().enumerate().all(|(slot, span)| {
                        span.clone().is_some_and(|span| span.len() <= 12 && pattern.fits(slot, &tokens[span]))
                    })
                };
                let exact = pattern.bind_exactly(&tokens).filter(is_apt);
                let is_exact = exact.is_some();
                Match {
                    is_exact,
                    ..Match::new(index, entry, task, &tokens, &exact.unwrap_or_else(|| pattern.bind(&tokens)))
                }
            })
            .collect();
        matches.sort_by(|left, right| right.similarity.total_cmp(&left.similarity));
        let mut texts = vec![without_quotations(task)];
        let mut place = |found: &Match| {
            let text = without_quotations(&found.phrasing().task());
            texts.iter().position(|known| *known == text).or_else(|| {
                (texts.len() <= EMBEDDED).then(|| {
                    texts.push(text);
                    texts.len() - 1
                })
            })
        };
        let embedded = matches.iter().map(&mut place).collect();
        Self { matches, texts, embedded }
    }

    /// The texts to embed. There are none if vectors would change nothing.
    pub fn texts(&self) -> &[String] {
        if self.texts.len() > 1 { &self.texts } else { &[] }
    }

    /// Whether the task is the nearest phrasing word for word, but for its values.
    pub fn is_exact(&self) -> bool {
        self.is_settled() && self.matches[0].is_exact
    }

    /// Whether words alone have found the task.
    pub fn is_settled(&self) -> bool {
        self.matches.first().is_some_and(|best| best.similarity >= SETTLED)
    }

    pub fn is_lost(&self) -> bool {
        self.matches.first().is_none_or(|best| best.similarity < LOST)
    }

    /// The matches, best first. `vectors` are of length 1, one for each of [`Shortlist::texts`], or none.
    pub fn matches(mut self, vectors: &[impl AsRef<[f32]>]) -> Vec<Match> {
        if vectors.len() == self.texts.len() {
            let meaning = |text: usize| {
                let cosine = cosine(vectors[0].as_ref(), vectors[text].as_ref());
                ((cosine - COSINE_RANGE.0) / (COSINE_RANGE.1 - COSINE_RANGE.0)).clamp(0.0, 1.0).powi(2)
            };
            for (found, text) in self.matches.iter_mut().zip(&self.embedded) {
                found.by_meaning = text.map(meaning);
                found.similarity += MEANING_SHARE * found.by_meaning.map_or(0.0, |meaning| meaning - found.similarity);
            }
        }
        self.matches.sort_by(|left, right| right.similarity.total_cmp(&left.similarity));
        self.matches
    }
}

/// The entries that share most words with a task, best first.
pub(super) fn nearest<'a>(
    indexes: &'a [Arc<Index>],
    task: &[u64],
    count: usize,
    is_wanted: fn(&Origin) -> bool,
) -> impl Iterator<Item = (&'a Arc<Index>, usize)> + use<'a> {
    let mut scored = Vec::new();
    for index in indexes {
        let wanted = index.entries.iter().enumerate().filter(|(_, entry)| is_wanted(&entry.origin));
        scored.extend(wanted.map(|(position, entry)| {
            (index.coverage(&entry.wording, task) + index.coverage(task, &entry.all), index, position)
        }));
    }
    scored.sort_by(|left, right| right.0.total_cmp(&left.0));
    scored.into_iter().take(count).map(|(_, index, entry)| (index, entry))
}

/// Quoted values would outweigh what a short task asks for.
pub fn without_quotations(task: &str) -> String {
    Template::cut(task, Task::new(task).quotes.into_iter().map(|quote| (quote, 0)).collect()).render(|_| "X".to_owned())
}

impl Match {
    pub(super) fn new(index: &Arc<Index>, entry: usize, task: &str, tokens: &[Token], binding: &Binding) -> Self {
        let own = &index.entries[entry];
        let is_free = |&(position, _): &(usize, &Token)| binding.iter().flatten().all(|span| !span.contains(&position));
        let wording: Vec<&str> =
            tokens.iter().enumerate().filter(is_free).map(|(_, token)| &task[token.range.clone()]).collect();
        let both_ways = |ours: &[u64], theirs: &[u64]| {
            if ours == theirs { 1.0 } else { (index.coverage(ours, theirs) * index.coverage(theirs, ours)).sqrt() }
        };
        let (by_wording, by_words) =
            (both_ways(&concepts(&wording.join(" ")), &own.wording), both_ways(&concepts(task), &own.all));
        let value = |(span, slot): (&Option<std::ops::Range<usize>>, &crate::memory::TaskSlot)| match span {
            Some(span) => Some(value_text(task, &tokens[span.clone()]).to_owned()),
            None => (slot.value.len() > 3 && !find_whole(task, &slot.value).is_empty()).then(|| slot.value.clone()),
        };
        let values = binding.iter().zip(&index.phrasing(entry).slots).map(value).collect();
        Self {
            index: Arc::clone(index),
            entry,
            similarity: 0.7 * by_wording + 0.3 * by_words,
            by_wording,
            by_words,
            by_meaning: None,
            is_exact: false,
            is_verbatim: false,
            values,
        }
    }

    /// The only phrasing of an index, with values that a caller gave by name.
    pub fn given(index: Arc<Index>, values: Vec<Option<String>>) -> Self {
        Self {
            index,
            entry: 0,
            similarity: 1.0,
            by_wording: 1.0,
            by_words: 1.0,
            by_meaning: None,
            is_exact: true,
            is_verbatim: false,
            values,
        }
    }

    pub fn phrasing(&self) -> &Phrasing {
        self.index.phrasing(self.entry)
    }

    /// The workflows of its route, but for those that are retired or complete a retired one.
    pub fn workflows_in_use(&self) -> impl Iterator<Item = &crate::memory::Workflow> {
        let calls = &self.phrasing().calls;
        let in_use = (0..calls.len()).filter(|&at| self.index.retired_at(&calls[..=at]).is_none());
        in_use.filter_map(|at| self.index.memory.workflows.get(&calls[at].workflow))
    }

    /// The lesson that it is of, if it is of a failed run.
    pub fn failure(&self) -> Option<&Lesson> {
        match self.index.entries[self.entry].origin {
            Origin::Lesson(lesson) => Some(&self.index.memory.lessons[lesson]),
            Origin::Intent(..) => None,
        }
    }

    /// The phrasings of its intent that took the same route, its own included.
    pub fn siblings(&self) -> Vec<&Phrasing> {
        match &self.index.entries[self.entry].origin {
            Origin::Intent(id, _) => self.index.memory.intents[id]
                .phrasings
                .iter()
                .filter(|other| other.has_route_of(self.phrasing()))
                .collect(),
            Origin::Lesson(_) => Vec::new(),
        }
    }

    /// Whether the task gives an argument the very values that the example did.
    pub fn repeats(&self, argument: &Argument) -> bool {
        let is_same = |slot: usize| {
            self.values[slot].as_ref().is_some_and(|value| same_text(value, &self.phrasing().slots[slot].value))
        };
        matches!(argument.source, Source::Task { .. }) && argument.task_slots().all(is_same)
    }

    /// An argument's value for the new task, where the task gives one.
    pub fn value_of(&self, argument: &Argument) -> Option<String> {
        let Source::Task { template, form } = &argument.source else { return None };
        if *form == Form::Loose && self.repeats(argument) {
            return Some(argument.seen.clone());
        }
        template.try_render(|slot| form.apply(self.values.get(slot)?.as_deref()?))
    }
}
