//! What holds on the page before and after a workflow.

use serde::{Deserialize, Serialize};
use trodden_page::role::{self, Family};
use trodden_page::text::{self, find_whole, name_key, overlap, shorten};
use trodden_page::{Passage, Snapshot, address};

use super::PageChange;
use crate::memory::place;

const MAX_ELEMENTS: usize = 32;
const MAX_TEXTS: usize = 8;
const MAX_MARKS: usize = 24;
/// The share of words that two forms of one message have in common.
const AKIN_MESSAGES: f32 = 0.6;
const MAX_PAGE_NAME: usize = 36;

/// What the runs behind a workflow had in common on a page. Each part is one signal; none is required.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Condition {
    /// The page in a few words.
    pub page: String,
    /// The address, with `*` for what varies.
    pub pattern: String,
    /// The open dialog's name, which may be empty.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dialog: Option<String>,
    /// Headings and controls, each as its role and name.
    pub elements: Vec<String>,
    /// Those of them that a model found to tell this page from others.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub telling: Vec<String>,
    /// The proof of a write begins here. These are its messages, with `*` for values and numbers.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub texts: Vec<String>,
    /// The short texts that its record gained, such as a new status.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub marks: Vec<String>,
    /// How many of the entered values the record then showed, and the shapes of the texts that held them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub values_shown: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub showings: Vec<String>,
    /// Whether its record left the list.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub loses_record: bool,
}

impl Condition {
    /// What one run shows. `values` are its task's, and nothing that holds one is kept.
    pub fn of(page: &Snapshot, values: &[&str]) -> Self {
        let pattern = address::pattern(&page.url, values);
        let mut elements: Vec<String> = Vec::new();
        let scope = page.dialog().map_or(0..page.nodes.len(), |dialog| page.subtree(dialog));
        for node in scope.filter(|_| page.is_tree).map(|index| &page.nodes[index]) {
            if elements.len() < MAX_ELEMENTS
                && let Some(key) = landmark(&node.role, &node.name)
                && !elements.contains(&key)
                && !holds_value(&node.name, values)
            {
                elements.push(key);
            }
        }
        let dialog = page.dialog_name().map(|name| page_words(&name, values).unwrap_or_default());
        Self { page: page_name(page, &pattern, values), pattern, dialog, elements, ..Self::default() }
    }

    /// Takes a form that came up over the page for a dialog.
    pub fn in_form(self, heading: Option<&str>, values: &[&str]) -> Self {
        Self { dialog: self.dialog.or_else(|| page_words(heading?, values)), ..self }
    }

    /// Adds what a write changed. `entered` are the values that it sent.
    pub fn with_proof(self, change: &PageChange, entered: &[&str]) -> Self {
        let showings: Vec<Vec<String>> = entered.iter().map(|value| change.new_showings(value)).collect();
        let shown = showings.iter().filter(|shapes| !shapes.is_empty()).count();
        // On a page that is seen for the first time, a plain sentence may be part of its layout.
        let is_telling = |(own, shape): &(Passage, String)| {
            change.after.is_live(own.node) || change.is_comparable() || shape.contains('*') || shown == 0
        };
        let mut texts: Vec<String> =
            change.messages().into_iter().filter(is_telling).map(|(_, shape)| shape).take(MAX_TEXTS).collect();
        texts.dedup();
        let mut marks = change.new_states();
        marks.retain(|mark| !texts.contains(mark));
        marks.truncate(MAX_MARKS);
        let showings = showings.into_iter().flatten().take(MAX_MARKS).collect();
        Self { texts, marks, values_shown: Some(shown), showings, loses_record: change.has_lost_record(), ..self }
    }

    pub fn is_empty(&self) -> bool {
        self.page.is_empty() && self.pattern.is_empty() && self.elements.is_empty()
    }

    /// Keeps what both have in common.
    pub fn absorb(&mut self, other: &Self) {
        if self.is_empty() {
            return self.clone_from(other);
        } else if other.is_empty() {
            return;
        }
        self.pattern = address::common_pattern(&self.pattern, &other.pattern);
        if self.page != other.page
            && let Some(subject) = place::subject(&self.pattern)
        {
            self.page = format!("{subject} page");
        }
        if self.dialog != other.dialog {
            self.dialog = self.dialog.as_ref().and(other.dialog.as_ref()).map(|_| String::new());
        }
        self.elements.retain(|element| other.elements.contains(element));
        if self.telling.is_empty() {
            self.telling.clone_from(&other.telling);
        }
        self.telling.retain(|element| self.elements.contains(element));
        // A message may name what the record held before, and then each of its forms is a known one.
        let is_akin =
            |ours: &String, theirs: &String| overlap(&text::words(ours), &text::words(theirs)) >= AKIN_MESSAGES;
        let known: Vec<String> = other
            .texts
            .iter()
            .filter(|theirs| !self.texts.contains(theirs) && self.texts.iter().any(|ours| is_akin(ours, theirs)))
            .cloned()
            .collect();
        self.texts.retain(|ours| other.texts.iter().any(|theirs| is_akin(ours, theirs)));
        self.texts.extend(known);
        self.texts.truncate(MAX_TEXTS);
        self.values_shown = self.values_shown.into_iter().chain(other.values_shown).min();
        let showings: Vec<String> =
            other.showings.iter().filter(|shape| !self.showings.contains(shape)).cloned().collect();
        self.showings.extend(showings);
        self.showings.truncate(MAX_MARKS);
        self.loses_record &= other.loses_record;
        self.marks.retain(|mark| other.marks.contains(mark));
    }
}

/// The key of an element that tells one kind of page from another.
pub fn landmark(role: &str, name: &str) -> Option<String> {
    let tells = matches!(role, "heading" | "button" | "tab" | "columnheader") || role::family(role) == Family::Field;
    (tells && !name.is_empty() && name.len() <= 40).then(|| format!("{role} {}", name_key(name)))
}

pub fn holds_value(text: &str, values: &[&str]) -> bool {
    values.iter().any(|value| !find_whole(text, value).is_empty())
}

/// A sentence's words, with `*` for each value and number.
pub fn sentence_shape(sentence: &str, values: &[&str]) -> String {
    let holes = values
        .iter()
        .flat_map(|value| crate::lexicon::form::find_value(sentence, value))
        .map(|range| (range, 0))
        .collect();
    let numbered = trodden_page::text::Template::cut(sentence, holes).render(|_| " 0 ".to_owned());
    let mut words = text::words(&numbered);
    words.iter_mut().filter(|word| word.contains(|c: char| c.is_ascii_digit())).for_each(|word| *word = "*".to_owned());
    words.dedup();
    shorten(&words.join(" "), 120)
}

/// The first part of a title, up to any value or number in it.
fn page_words(title: &str, values: &[&str]) -> Option<String> {
    let first = [" | ", " / ", " · ", " – ", " — ", " - ", " :: ", " : "]
        .iter()
        .fold(title, |title, mark| title.split(mark).next().unwrap_or(title));
    let value = values.iter().flat_map(|value| find_whole(first, value)).map(|range| range.start);
    let number = text::word_ranges(first)
        .filter(|word| first[word.clone()].contains(|c: char| c.is_ascii_digit()))
        .map(|word| word.start);
    let head = &first[..value.chain(number).chain(first.find(['"', '“', '{', '('])).min().unwrap_or(first.len())];
    let mut head = head.trim_end_matches(|c: char| !c.is_alphanumeric());
    while let Some((kept, _)) =
        head.rsplit_once(' ').filter(|(_, last)| crate::lexicon::is_stop_word(last) && head.len() < first.len())
    {
        head = kept;
    }
    (!head.is_empty() && head.chars().count() <= MAX_PAGE_NAME).then(|| head.to_owned())
}

fn page_name(page: &Snapshot, pattern: &str, values: &[&str]) -> String {
    let subject = place::subject(pattern);
    let heading = || page.nodes.iter().find(|node| node.role == "heading").map_or("", |node| node.name.as_str());
    let titled = page_words(if page.title.is_empty() { heading() } else { &page.title }, values);
    // The title of a record's page is mostly the record's name, which is an example's value.
    let is_record = place::of(pattern).contains('*');
    let names_kind = |title: &String| {
        subject.as_ref().is_some_and(|subject| {
            crate::lexicon::content_stems(title).iter().any(|word| word == crate::lexicon::stem(subject))
        })
    };
    let fallback = match &subject {
        _ if pattern == "/" => return "start page".to_owned(),
        Some(subject) => format!("{subject} page"),
        None if is_record => "item page".to_owned(),
        None => String::new(),
    };
    // So is the title of a page at `/owner/thing`.
    let is_owner = |title: &String| {
        pattern.split('/').count() > 2
            && pattern.split('/').nth(1).is_some_and(|first| first == text::words(title).concat())
    };
    let titled = titled.filter(|title| !is_owner(title));
    titled.filter(|title| !is_record || names_kind(title)).unwrap_or(fallback)
}
