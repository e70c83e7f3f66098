//! Where a task may say something in other words than its runs did, and where it may not.

use super::{Gap, Match};
use crate::lexicon::form::Form;
use crate::lexicon::{concept, lexicon, singular, stem};
use crate::text::words;

/// Each of a task's words that only a stem or a synonym ties to a word of the route's runs, with that word.
///
/// A stem names no field, since "rating" is not "rate", and no synonym asks for a deed that can't be taken back.
pub fn of<'a>(found: &Match, given: impl Iterator<Item = &'a str>) -> Result<Vec<(String, String)>, Gap> {
    let (phrasing, memory) = (found.phrasing(), &found.index.memory);
    let edits = (0..phrasing.slots.len())
        .flat_map(|slot| memory.uses(phrasing, slot))
        .filter(|(_, step, finds)| !finds && step.edits());
    let labels: Vec<String> =
        edits.filter_map(|(_, step, _)| step.target.as_ref()).flat_map(|target| words(target.label())).collect();
    let taught: Vec<String> = found.siblings().iter().flat_map(|sibling| words(&sibling.template.wording())).collect();
    let mut stand_ins = Vec::new();
    for word in
        given.flat_map(words).filter(|word| taught.iter().chain(&labels).all(|own| singular(own) != singular(word)))
    {
        let Some(own) = taught.iter().chain(&labels).find(|own| concept(own) == concept(&word)) else { continue };
        let is_refused = match stem(own) == stem(&word) {
            true => labels.contains(own) && !lexicon().light_words.has(&word) && !word.ends_with("ed"),
            false => phrasing.writes && lexicon().grave_deeds.has(&word) != lexicon().grave_deeds.has(own),
        };
        if is_refused {
            return Err(Gap::Words(phrasing.outline(), vec![word]));
        }
        stand_ins.push((word, own.clone()));
    }
    Ok(stand_ins)
}

/// Whether no item of a list is much longer than the example's, and so may be another clause.
pub fn are_items_alike(found: &Match, slot: usize) -> bool {
    let joiner = found.phrasing().joiner(slot).unwrap_or_default();
    let longest = |list: &str| Form::items(joiner, list).iter().map(|item| item.split(' ').count()).max().unwrap_or(0);
    let given = found.values[slot].as_deref().unwrap_or_default();
    let quoted = crate::lexicon::wording::quoted_values(given);
    let outside = quoted.iter().fold(given.to_owned(), |rest, item| rest.replacen(item, " ", 1));
    match quoted.is_empty() {
        true => longest(given) <= longest(&found.phrasing().slots[slot].value) + 2,
        false => words(&outside).iter().all(|word| word == joiner || lexicon().conjunctions.has(word)),
    }
}
