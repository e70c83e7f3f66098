//! What a word means: its stem, and the concept that it shares with its synonyms.

use std::sync::LazyLock;

use foldhash::HashMap;
use trodden_page::text::{for_each_word, hash, words};

use super::{List, lexicon};

/// For the stem of each word that has synonyms, the first word of its group.
static GROUPS: LazyLock<HashMap<u64, &str>> = LazyLock::new(|| {
    let members = |group: &'static List| group.iter().filter_map(|word| Some((hash(stem(word)), group.iter().next()?)));
    lexicon().synonyms.iter().flat_map(members).collect()
});

pub fn is_stop_word(word: &str) -> bool {
    lexicon().stop_words.has(word)
}

fn without_ending<'a>(word: &'a str, endings: &List) -> &'a str {
    endings.iter().find_map(|ending| word.strip_suffix(ending).filter(|root| root.len() >= 3)).unwrap_or(word)
}

fn without_plural(word: &str) -> &str {
    if word.ends_with("ss") || word.ends_with("us") { word } else { without_ending(word, &lexicon().plural_endings) }
}

pub fn singular(word: &str) -> String {
    let root = without_plural(word);
    root.strip_suffix("ie").filter(|_| root != word).map_or_else(|| root.to_owned(), |root| format!("{root}y"))
}

/// A lower-case word without its inflection, so that "closed", "closes" and "close" meet. So do "rate" and "rating",
/// which is why a stem only ranks and proposes.
pub fn stem(word: &str) -> &str {
    if word.len() <= 3 || !word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return word;
    }
    let root = without_ending(without_plural(word), &lexicon().endings);
    match root.as_bytes() {
        [_, _, .., last_but_one, last] if last == last_but_one && *last != b's' => &root[..root.len() - 1],
        _ => root,
    }
}

/// The stems of the words that carry meaning.
pub fn content_stems(text: &str) -> Vec<String> {
    words(text).iter().filter(|word| !is_stop_word(word)).map(|word| stem(word).to_owned()).collect()
}

/// A word's meaning as a number: equal for its inflections and its synonyms.
pub fn concept(word: &str) -> u64 {
    let stem = hash(stem(word));
    // "Note" has the stem of "not".
    let group = GROUPS.get(&stem).filter(|_| !lexicon().negations.has(word));
    group.map_or(stem, |name| !hash(*name))
}

/// A concept as a word, which unlike its number may be stored.
pub fn concept_name(word: &str) -> &str {
    GROUPS.get(&hash(stem(word))).copied().unwrap_or_else(|| stem(word))
}

pub fn has_synonyms(word: &str) -> bool {
    GROUPS.contains_key(&hash(stem(word)))
}

/// The concepts of the words that carry meaning, each once.
pub fn concepts(text: &str) -> Vec<u64> {
    let mut found: Vec<u64> = Vec::new();
    for_each_word(text, |word| {
        if !is_stop_word(word)
            && let concept = concept(word)
            && !found.contains(&concept)
        {
            found.push(concept);
        }
    });
    found
}

/// A list whose words stand for their synonyms too.
pub trait Meanings {
    /// Whether a concept is that of an entry.
    fn means(&self, wanted: u64) -> bool;
}

impl Meanings for List {
    fn means(&self, wanted: u64) -> bool {
        self.iter().any(|entry| concept(entry) == wanted)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inflections_share_a_stem() {
        for group in [["close", "closed", "closes"], ["reply", "replies", "replied"], ["label", "labelled", "labels"]] {
            assert!(group.iter().all(|word| stem(word) == stem(group[0])), "{group:?}");
        }
    }
}
