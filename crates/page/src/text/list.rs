//! A list of words and phrases, as a data file gives it.

use foldhash::HashMap;
use serde::Deserialize;

use crate::text::{for_each_word, word_ranges};

/// Words and phrases in lower case, in the order in which they are written.
#[derive(Default, Deserialize)]
#[serde(from = "String")]
pub struct List {
    entries: Vec<String>,
    /// The entries that begin with each word.
    by_first_word: HashMap<String, Vec<usize>>,
    /// How many words the longest entry has.
    most_words: usize,
}

impl From<String> for List {
    fn from(text: String) -> Self {
        let entries =
            text.split(',').map(|entry| entry.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase());
        let mut list = Self { entries: entries.filter(|entry| !entry.is_empty()).collect(), ..Self::default() };
        for (at, entry) in list.entries.iter().enumerate() {
            list.by_first_word.entry(first_word(entry).to_owned()).or_default().push(at);
            list.most_words = list.most_words.max(word_ranges(entry).count());
        }
        list
    }
}

fn first_word(text: &str) -> &str {
    text.split(' ').next().unwrap_or(text)
}

impl List {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(String::as_str)
    }

    /// Where an entry stands in the list.
    pub fn position(&self, entry: &str) -> Option<usize> {
        self.by_first_word.get(first_word(entry))?.iter().copied().find(|&at| self.entries[at] == entry)
    }

    /// Whether a lower-case word or phrase is an entry.
    pub fn has(&self, entry: &str) -> bool {
        self.position(entry).is_some()
    }

    /// Whether a text holds an entry as whole words.
    pub fn is_in(&self, text: &str) -> bool {
        let (spaced, mut start) = (spaced(text), 0);
        spaced.split_inclusive(' ').any(|word| {
            start += word.len();
            self.is_at_start(&spaced[start - word.len()..])
        })
    }

    /// Whether a text begins with an entry.
    pub fn begins(&self, text: &str) -> bool {
        let end = word_ranges(text).nth(self.most_words).map_or(text.len(), |word| word.start);
        self.is_at_start(&spaced(&text[..end]))
    }

    fn is_at_start(&self, spaced: &str) -> bool {
        let mut entries = self.by_first_word.get(first_word(spaced)).into_iter().flatten();
        entries.any(|&at| spaced.strip_prefix(self.entries[at].as_str()).is_some_and(|rest| rest.starts_with(' ')))
    }
}

/// A text's words in lower case, each followed by a space.
fn spaced(text: &str) -> String {
    let mut spaced = String::with_capacity(text.len() + 1);
    for_each_word(text, |word| spaced.extend([word, " "]));
    spaced
}
