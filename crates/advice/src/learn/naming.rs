//! What a label says about a value: the name for its slot, and whether it names a record.

use trodden_page::address;
use trodden_page::text::{bare_name, find_whole, words};

use super::Observed;
use crate::lexicon::{is_stop_word, is_vague, lexicon};
use crate::memory::place;

/// A name of this many words is a sentence or a record, not a control.
pub const LONG_NAME: usize = 7;

/// A label as a slot's name: `Due date:` becomes `due_date`.
pub fn slot_name(label: &str) -> Option<String> {
    let unbracketed = label.rsplit(']').next().unwrap_or(label);
    let label = bare_name(unbracketed).split([':', '(', ';', ',']).next().unwrap_or_default();
    let suffix = lexicon().label_suffixes.iter().find_map(|suffix| find_whole(label, suffix).pop());
    let label = suffix.map_or(label, |suffix| &label[..suffix.start]);
    let all = words(label);
    match all.as_slice() {
        [verb, ..] if lexicon().search_verbs.has(verb) => return Some("query".to_owned()),
        [word] if lexicon().directions.has(word) => return Some(word.clone()),
        _ => {}
    }
    let is_telling =
        |word: &&String| !is_stop_word(word) && !lexicon().label_filler.has(word) && word.contains(char::is_alphabetic);
    let alternatives = all.split(|word| lexicon().alternatives.has(word)).next().unwrap_or_default();
    let telling: Vec<&str> = alternatives.iter().filter(is_telling).map(String::as_str).collect();
    (!telling.is_empty() && telling.len() <= 3 && !label.ends_with('.')).then(|| telling.join("_"))
}

pub fn field_name(step: &Observed) -> Option<String> {
    if step.signs_in {
        return Some("username".to_owned());
    }
    slot_name(&telling_label(step).unwrap_or_else(|| step.label.clone())).filter(|name| name != "text")
}

/// The label of a field whose name is a placeholder that other fields have too, if the label tells it from them.
pub fn telling_label(step: &Observed) -> Option<String> {
    let (page, node) =
        (step.before, step.node.filter(|_| trodden_page::role::is_field(step.role) && !step.name.is_empty())?);
    let (label, mut others) = (page.label(node), page.look_alikes(node));
    others.retain(|&other| other != node);
    let is_own = !others.is_empty()
        && page.inside(node, &["row"]).is_none()
        && others.iter().all(|&other| page.label(other) != label);
    (is_own && !label.is_empty() && bare_name(&step.name) != label && page.section(node) != label).then_some(label)
}

/// Whether an element that the task doesn't name is one record among many, and so no fixed part of the app.
pub fn is_record(step: &Observed, node: usize, name: &str) -> bool {
    let page = step.before;
    let count = words(name).len();
    let is_numeric = name.chars().filter(char::is_ascii_digit).count() >= 3
        || name.starts_with(['$', '€', '£'])
        || name.contains('@');
    if name.is_empty() || is_vague(name) || page.inside(node, &["navigation", "menubar"]).is_some() && !is_numeric {
        return false;
    }
    let pattern = address::pattern(&step.after.url, &[name.rsplit(" / ").next().unwrap_or(name)]);
    let leads_to_record = step.leaves_page() && step.role == "link" && pattern.ends_with('*');
    let is_in_address = address::pattern(&step.after.url, &[]).ends_with('*')
        && step.after.address().segments().last().is_some_and(|last| !find_whole(name, last).is_empty());
    let heads_next_page = step.leaves_page()
        && place::of(&pattern).contains('*')
        && count > 1
        && !find_whole(&step.after.title, name).is_empty();
    let is_owned =
        name.split_once('/').is_some_and(|(_, own)| step.after.address().segments().last() == Some(own.trim()));
    is_numeric
        || is_owned
        || heads_next_page && page.record_rank(node).is_some()
        || leads_to_record && (is_in_address || count > 2 && page.record_rank(node).is_some())
        || count >= LONG_NAME && step.role != "button" && place::of(&pattern).contains('*')
}
