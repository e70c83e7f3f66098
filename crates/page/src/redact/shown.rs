//! Secrets that a page shows as text: a key beside its label, a token in a message, a card's number.

use std::sync::LazyLock;

use regex::Regex;

use super::fields;
use super::requests::looks_random;
use crate::page::{Snapshot, role};

/// How many texts before a key its label may stand.
const LABEL_REACH: usize = 3;
/// A random word in a message is a token from this length on, whatever the message says.
const UNLABELLED: usize = 24;

fn pattern(expression: &str) -> Regex {
    Regex::new(expression).expect("a fixed pattern")
}

/// Each secret's name and value. A word of the task or of an address names a record, and is none.
pub fn keys<'p>(page: &'p Snapshot, task: &str) -> Vec<(&'static str, &'p str)> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Za-z0-9][A-Za-z0-9_+/~-]{15,}={0,2}"));
    static UUID: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$"));
    let is_public = |word: &str| {
        task.contains(word) || page.url.contains(word) || page.nodes.iter().any(|node| node.href.contains(word))
    };
    let mut found = Vec::new();
    for (at, node) in page.nodes.iter().enumerate().filter(|(at, node)| node.end == at + 1) {
        for text in [&node.name, &node.value] {
            for word in WORD.find_iter(text).filter(|word| looks_random(word.as_str()) && !is_public(word.as_str())) {
                let is_announced = page.is_live(at) && word.len() >= UNLABELLED && !UUID.is_match(word.as_str());
                let name = label(page, at, &text[..word.start()]).or(is_announced.then_some("TOKEN"));
                found.extend(name.map(|name| (name, word.as_str())));
            }
        }
    }
    found
}

/// The secret that is named before a node's word: in its own text, in its column's header, or just before it.
fn label(page: &Snapshot, node: usize, own: &str) -> Option<&'static str> {
    let start = page.inside(node, &["row"]).unwrap_or(0);
    let is_text = |&at: &usize| {
        let before = &page.nodes[at];
        before.end == at + 1 && !before.name.is_empty() && role::family(&before.role) != role::Family::Command
    };
    let mut before = (start..node).rev().filter(is_text).take(LABEL_REACH);
    fields::by_label(own)
        .or_else(|| fields::by_label(&page.column(node)?))
        .or_else(|| before.find_map(|at| fields::by_label(&page.nodes[at].name)))
}

/// The numbers that have the start, the length and the check digit of a payment card's.
pub fn card_numbers(text: &str) -> impl Iterator<Item = &str> {
    static CARD: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?-u:\b)(?:(?:4[0-9]{3}|5[1-5][0-9]{2}|2[2-7][0-9]{2}|6011|65[0-9]{2})(?:[ -]?[0-9]{4}){3}|3[47][0-9]{2}[ -]?[0-9]{6}[ -]?[0-9]{5})(?-u:\b)",
        )
    });
    let adds_up = |number: &&str| {
        let digits = number.chars().rev().filter_map(|digit| digit.to_digit(10)).zip([1, 2].into_iter().cycle());
        digits.map(|(digit, weight)| digit * weight / 10 + digit * weight % 10).sum::<u32>() % 10 == 0
    };
    // In a path, in a longer code or after a decimal point, it is some other number.
    let stands_alone = |found: &regex::Match| !text[..found.start()].ends_with(['/', '.', '-', '#']);
    CARD.find_iter(text).filter(stands_alone).map(|found| found.as_str()).filter(adds_up)
}

/// Whether a picture of the page would hold one of these.
pub fn shows_secret(page: &Snapshot, task: &str) -> bool {
    let mut texts = page.nodes.iter().flat_map(|node| [&node.name, &node.value]);
    !keys(page, task).is_empty() || texts.any(|text| card_numbers(text).next().is_some())
}
