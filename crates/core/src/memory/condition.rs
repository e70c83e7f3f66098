//! What holds on the page before and after a workflow.

use serde::{Deserialize, Serialize};

use crate::memory::place;
use crate::page::role::{self, Family};
use crate::page::{Snapshot, address};
use crate::text::{self, find_whole, name_key, shorten};

const MAX_ELEMENTS: usize = 32;
const MAX_TEXTS: usize = 8;
const MAX_MARKS: usize = 24;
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
    /// Sentences that the workflow brought onto the page, with `*` for values and numbers.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub texts: Vec<String>,
    /// The other short texts that a write brought onto the page that it was made on, such as a new status.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub marks: Vec<String>,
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

    /// Adds the sentences that are on `after` and were not on `before`.
    pub fn with_news(mut self, before: &Snapshot, after: &Snapshot, values: &[&str]) -> Self {
        let fresh = after.new_texts(before).filter(|&node| crate::lexicon::announces(after, node));
        self.texts = fresh.map(|node| sentence_shape(&after.nodes[node].name, values)).take(MAX_TEXTS).collect();
        self.texts.dedup();
        if before.is_tree && before.address().path == after.address().path {
            self.marks = Self::marks(before, after, values).take(MAX_MARKS).collect();
        }
        self
    }

    /// The shapes of the short texts that are on `after` and were not on `before`.
    pub fn marks(before: &Snapshot, after: &Snapshot, values: &[&str]) -> impl Iterator<Item = String> {
        let shapes = after.new_texts(before).map(|node| sentence_shape(&after.nodes[node].name, values));
        shapes.filter(|shape| shape.len() <= 40 && shape.contains(char::is_alphabetic))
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
        self.texts.retain(|text| other.texts.contains(text));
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
    let holes = values.iter().flat_map(|value| find_whole(sentence, value)).map(|range| (range, 0)).collect();
    let numbered = crate::text::Template::cut(sentence, holes).render(|_| " 0 ".to_owned());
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
