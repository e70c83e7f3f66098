//! A name, prepared for quick comparison.

use std::cell::RefCell;

use foldhash::HashMap;
use smallvec::SmallVec;
use trodden_page::text::{bare_name, for_each_word, hash, split_number, words};

use super::lexicon;
use crate::lexicon::{concept, is_stop_word};

const MAX_NAMES: usize = 7_000;

thread_local! {
    /// An app's pages repeat most of their names. This keeps only hashes, and no text.
    static NAMES: RefCell<HashMap<u64, Words>> = RefCell::default();
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Words {
    pub text: String,
    /// Equal for names with the same words; 0 for no name.
    pub key: u64,
    /// The key of a name without the number that it begins or ends with; 0 if it has none.
    pub uncounted: u64,
    pub concepts: SmallVec<[u64; 4]>,
    /// One bit for each concept, so that most strangers are told apart at once.
    pub mask: u128,
}

impl Words {
    /// A control's name, without its count or colon.
    pub fn of_name(name: &str) -> Self {
        let read = || {
            let bare = bare_name(name);
            Self { uncounted: split_number(bare).map_or(0, |(rest, _)| Self::key_of(rest)), ..Self::read(bare) }
        };
        let known = NAMES.with_borrow_mut(|names| {
            if names.len() >= MAX_NAMES {
                names.clear();
            }
            names.entry(hash(name)).or_insert_with(read).clone()
        });
        Self { text: name.to_owned(), ..known }
    }

    /// A value, in which every word counts.
    pub fn of_value(value: &str) -> Self {
        Self { text: value.to_owned(), ..Self::read(value) }
    }

    /// The key that a text's words would have.
    pub fn key_of(text: &str) -> u64 {
        let mut key = 0;
        for_each_word(text, |word| key = hash(&(key, word)));
        key
    }

    fn read(text: &str) -> Self {
        let mut words = Self::default();
        for_each_word(text, |word| {
            words.key = hash(&(words.key, word));
            if !is_stop_word(word)
                && let concept = concept(word)
                && !words.concepts.contains(&concept)
            {
                words.concepts.push(concept);
                words.mask |= 1 << (concept % 128);
            }
        });
        if words.key == 0 && !text.is_empty() {
            words.key = hash(text);
        }
        words
    }

    pub fn is_empty(&self) -> bool {
        self.key == 0
    }

    /// Whether both are one name. "Issues" is "Issues 3", but "Page 2" is not "Page 3".
    pub fn is(&self, other: &Self) -> bool {
        self.key != 0
            && other.key != 0
            && (self.key == other.key || self.key == other.uncounted || self.uncounted == other.key)
    }

    /// A label without the words that add nothing to it. What follows a colon or a bracket is help if it is a
    /// sentence or a format, and else it tells.
    pub fn of_label(label: &str, is_field: bool) -> Self {
        let lexicon = lexicon();
        let mut parts = bare_name(label).split([':', '(']).filter(|part| !part.trim().is_empty());
        let tells = |part: &&str| {
            words(part).len() <= 2
                && !part.contains(['/', '+'])
                && !part.contains(char::is_numeric)
                && !lexicon.field_filler.is_in(part)
        };
        let all = words(&parts.next().into_iter().chain(parts.filter(tells)).collect::<Vec<_>>().join(" "));
        let is_filler = |word: &String| {
            is_stop_word(word) || lexicon.command_filler.has(word) || is_field && lexicon.field_filler.has(word)
        };
        let telling: Vec<String> = all.iter().filter(|word| !is_filler(word)).cloned().collect();
        Self::of_value(&if telling.is_empty() { all } else { telling }.join(" "))
    }

    pub fn is_among(&self, concepts: &[u64]) -> bool {
        !self.concepts.is_empty() && self.concepts.iter().all(|concept| concepts.contains(concept))
    }

    pub fn shared(&self, other: &Self) -> usize {
        if self.mask & other.mask == 0 {
            0
        } else {
            self.concepts.iter().filter(|concept| other.concepts.contains(concept)).count()
        }
    }

    /// The share of this one's concepts that the other has too.
    pub fn within(&self, other: &Self) -> f32 {
        self.shared(other) as f32 / self.concepts.len().max(1) as f32
    }

    /// Dice's coefficient of the concepts.
    pub fn likeness(&self, other: &Self) -> f32 {
        if self.is(other) {
            1.0
        } else {
            2.0 * self.shared(other) as f32 / (self.concepts.len() + other.concepts.len()).max(1) as f32
        }
    }
}
