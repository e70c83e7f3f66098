//! A name, prepared for quick comparison.

use smallvec::SmallVec;

use crate::text::{bare_name, for_each_word, hash};
use crate::vocabulary::{concept, is_stop_word};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Words {
    pub text: String,
    /// Equal for names with the same words; 0 for no name.
    pub key: u64,
    pub concepts: SmallVec<[u64; 4]>,
    /// One bit for each concept, so that most strangers are told apart at once.
    pub(super) mask: u128,
}

impl Words {
    /// A control's name, without its count or colon.
    pub fn of_name(name: &str) -> Self {
        Self { text: name.to_owned(), ..Self::read(bare_name(name)) }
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

    pub fn is(&self, other: &Self) -> bool {
        self.key == other.key && self.key != 0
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
