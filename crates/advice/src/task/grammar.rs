//! The small words of a task. They are no part of a concept, and yet they say whether a change is asked for, and what
//! each value is for.

use std::ops::Range;

use trodden_page::text::words;

use super::bind::Binding;
use super::tokens::{self, Shape, Token};
use super::{Gap, Match};
use crate::lexicon::{Meanings, concept, is_stop_word, lexicon};
use crate::memory::{Phrasing, field_label};

/// How many tokens before a value its preposition may stand.
const PREPOSITION_REACH: usize = 4;

/// Says which word keeps a task from asking for what a writing route does.
pub fn check(found: &Match, task: &str, tokens: &[Token], binding: &Binding) -> Result<(), Gap> {
    if !found.phrasing().writes {
        return Ok(());
    }
    let free: Vec<Option<String>> = (0..tokens.len())
        .map(|at| {
            binding
                .iter()
                .flatten()
                .all(|span| !span.contains(&at))
                .then(|| task[tokens[at].range.clone()].to_lowercase())
        })
        .collect();
    let spans: Vec<(usize, Range<usize>)> =
        binding.iter().enumerate().filter_map(|(slot, span)| Some((slot, span.clone()?))).collect();
    let taught: Vec<Vec<String>> = (0..binding.len()).map(|slot| taught_prepositions(found, slot)).collect();
    let stray = || spans.iter().find_map(|(slot, span)| stray_preposition(found, (*slot, &taught[*slot]), &free, span));
    match other_mood(found, &free).or_else(stray).or_else(|| swapped_quotation(found, &spans, &taught, tokens, &free)) {
        Some(word) => Err(Gap::Words(found.phrasing().outline(), vec![word])),
        None => Ok(()),
    }
}

/// The preposition that shows a quotation to have been given another's place. `taught` has each slot's prepositions.
fn swapped_quotation(
    found: &Match,
    spans: &[(usize, Range<usize>)],
    taught: &[Vec<String>],
    tokens: &[Token],
    free: &[Option<String>],
) -> Option<String> {
    let quoted = || spans.iter().filter(|(_, span)| tokens[span.start].shape == Shape::Quoted);
    let untaught = |(slot, span): &(usize, Range<usize>)| {
        preposition_before(free, span.start).filter(|given| taught[*slot].iter().all(|own| own != given))
    };
    let is_lacked = |given: &&str| {
        quoted().any(|(slot, span)| {
            taught[*slot].iter().any(|own| own == given) && preposition_before(free, span.start).is_none()
        })
    };
    let swapped = || quoted().filter_map(untaught).find(is_lacked).map(str::to_owned);
    // In an order that no run had, only its own preposition says that a quotation is a field's value.
    let is_reordered = || {
        let (memory, mut given) = (&found.index.memory, quoted().collect::<Vec<_>>());
        given.sort_by_key(|(_, span)| span.start);
        let order = |phrasing: &Phrasing, slots: &mut dyn Iterator<Item = usize>| {
            let places = memory.places(phrasing);
            slots.map(|slot| places[slot].clone()).collect::<Vec<_>>()
        };
        let own = order(found.phrasing(), &mut given.iter().map(|(slot, _)| *slot));
        found
            .siblings()
            .iter()
            .all(|other| !order(other, &mut other.template.slots()).iter().filter(|place| own.contains(place)).eq(&own))
    };
    let is_link = |given: &&str| !lexicon().joiners.has(given) && !lexicon().copulas.has(given);
    let beside = |(_, span): &&(usize, Range<usize>)| {
        span.start > 0 && free[span.start - 1].as_ref().is_some_and(|word| lexicon().prepositions.has(word))
    };
    let entered = || quoted().filter(|(slot, _)| !found.index.memory.names_record(found.phrasing(), *slot));
    let misplaced =
        || entered().filter(beside).filter_map(untaught).find(is_link).filter(|_| is_reordered()).map(str::to_owned);
    swapped().or_else(misplaced)
}

/// The word that makes a task a statement or a question: one such as "will" before its verb, or the verb in another form.
fn other_mood(found: &Match, free: &[Option<String>]) -> Option<String> {
    let lexicon = lexicon();
    let wordings: Vec<Vec<String>> =
        found.siblings().iter().map(|sibling| words(&sibling.template.wording())).collect();
    let is_taught = |word: &String| wordings.iter().any(|wording| wording.contains(word));
    let verbs: Vec<u64> = wordings
        .iter()
        .filter_map(|wording| wording.iter().find(|word| !is_stop_word(word)))
        .map(|verb| concept(verb))
        .collect();
    let is_plain =
        |word: &String| lexicon.change_verbs.has(word) || lexicon.synonyms.iter().any(|group| group.has(word));
    let is_verb = |word: &String| {
        verbs.contains(&concept(word)) || lexicon.change_verbs.has(word) || lexicon.general_verbs.means(concept(word))
    };
    for (at, word) in free.iter().enumerate().filter_map(|(at, word)| Some((at, word.as_ref()?))) {
        let is_beside_courtesy = [at.wrapping_sub(1), at + 1]
            .iter()
            .filter_map(|&at| free.get(at)?.as_ref())
            .any(|other| lexicon.courtesies.has(other) && !lexicon.moods.has(other));
        if is_verb(word) {
            return (!is_taught(word) && !is_plain(word)).then(|| word.clone());
        } else if lexicon.moods.has(word) && !is_taught(word) && !(lexicon.courtesies.has(word) && is_beside_courtesy) {
            return Some(word.clone());
        }
    }
    None
}

/// The preposition before a position, with nothing but a label between them. `words` has nothing where a value stands.
pub(super) fn preposition_before(words: &[Option<String>], at: usize) -> Option<&str> {
    let before = words[..at].iter().rev().take(PREPOSITION_REACH).map_while(Option::as_deref);
    before.take_while(|word| word.contains(char::is_alphabetic)).find(|word| lexicon().prepositions.has(word))
}

/// The preposition that a phrasing has before one of its slots.
pub(super) fn taught_preposition(phrasing: &Phrasing, slot: usize) -> Option<String> {
    let own = tokens::of_phrasing(phrasing);
    let word = |token: &Token| {
        let preposition = lexicon().prepositions.iter().find(|word| concept(word) == token.concept);
        (!matches!(token.shape, Shape::Slot(_)))
            .then(|| preposition.unwrap_or(if token.shape == Shape::Punctuation { "," } else { "word" }).to_owned())
    };
    let at = own.iter().position(|token| token.shape == Shape::Slot(slot))?;
    preposition_before(&own.iter().map(word).collect::<Vec<_>>(), at).map(str::to_owned)
}

/// Those that a route's runs had before a slot, and the direction that its field's label has.
fn taught_prepositions(found: &Match, slot: usize) -> Vec<String> {
    let (memory, phrasing) = (&found.index.memory, found.phrasing());
    let place = memory.places(phrasing).swap_remove(slot);
    let of_sibling =
        |sibling: &Phrasing| taught_preposition(sibling, memory.places(sibling).iter().position(|own| *own == place)?);
    let labels = memory
        .uses(phrasing, slot)
        .flat_map(|(workflow, step, _)| words(field_label(&workflow.steps, workflow.position(step))));
    found
        .siblings()
        .into_iter()
        .filter_map(of_sibling)
        .chain(labels.filter(|word| lexicon().directions.has(word)))
        .collect()
}

/// "From the account" is not "to the account". A direction counts as it was taught, and no other word takes its place.
fn stray_preposition(
    found: &Match,
    (slot, taught): (usize, &[String]),
    free: &[Option<String>],
    span: &Range<usize>,
) -> Option<String> {
    let (lexicon, memory, phrasing) = (lexicon(), &found.index.memory, found.phrasing());
    let given = preposition_before(free, span.start)?;
    let direction = taught.iter().find(|word| lexicon.directions.has(word));
    let is_origin = |word: &str| lexicon.directions.position(word) == Some(0);
    let is_stray = match direction {
        _ if taught.iter().any(|own| own == given) => false,
        _ if is_origin(given) => true,
        Some(own) if is_origin(own) => lexicon.directions.has(given) || !memory.names_record(phrasing, slot),
        Some(own) => {
            let is_alike = given.ends_with(own.as_str()) || lexicon.copulas.has(given) || lexicon.joiners.has(given);
            !is_alike && !memory.names_record(phrasing, slot) && free[span.start - 1].as_deref() == Some(given)
        }
        None => false,
    };
    is_stray.then(|| given.to_owned())
}
