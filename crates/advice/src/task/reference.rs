//! What a later clause of a task takes from the earlier ones: "it", "that project", or a record that it leaves out.
//!
//! Two slots are about the same kind of thing if their phrasings call them by the same noun.

use trodden_page::run::Action;

use super::Match;
use super::tokens::{self, Shape, Token};
use crate::lexicon::{Meanings, concept, lexicon};
use crate::memory::{Phrasing, Source};

/// The concepts of the words that stand beside a slot in the phrasings of its route: "user" in "the user {name}".
pub(super) fn nouns(found: &Match, slot: usize) -> Vec<u64> {
    let memory = &found.index.memory;
    let place = memory.places(found.phrasing()).swap_remove(slot);
    let of_sibling = |sibling: &Phrasing| {
        let own = memory.places(sibling).iter().position(|other| other.is_some() && *other == place)?;
        let tokens = tokens::of_phrasing(sibling);
        let at = tokens.iter().position(|token| token.shape == Shape::Slot(own))?;
        Some(nouns_beside(&tokens, at))
    };
    found.siblings().into_iter().filter_map(of_sibling).flatten().collect()
}

fn nouns_beside(tokens: &[Token], at: usize) -> Vec<u64> {
    let is_word = |token: &&Token| matches!(token.shape, Shape::Word | Shape::Capitalised);
    // The first word says what is done.
    let before: Vec<&Token> = tokens[at.min(1)..at].iter().rev().take_while(is_word).collect();
    let after: Vec<&Token> = tokens[at + 1..].iter().take_while(is_word).collect();
    let is_of_next = tokens.get(at + 1 + after.len()).is_some_and(|next| matches!(next.shape, Shape::Slot(_)));
    let nouns = if before.is_empty() && at > 1 && !is_of_next { after } else { before };
    nouns.iter().map(|token| token.concept).filter(|&noun| !lexicon().light_words.means(noun)).collect()
}

/// Whether the words in a value's place only say what kind of thing is meant, as "that project" does.
pub(super) fn refers_back(found: &Match, slot: usize, value: &[Token]) -> bool {
    let nouns = nouns(found, slot);
    value
        .iter()
        .filter(|token| token.is_telling())
        .all(|token| token.shape == Shape::Word && nouns.contains(&token.concept))
}

/// The values of the slots that a clause lacks, as far as the earlier clauses give them. `words` are the clause's own.
pub(super) fn fill(found: &mut Match, earlier: &[Match], words: &[u64]) {
    let lacking: Vec<usize> = (0..found.values.len()).filter(|&slot| found.values[slot].is_none()).collect();
    let mut taken: Vec<String> = Vec::new();
    for &slot in &lacking {
        let nouns = nouns(found, slot);
        // Any other value that is left out may be meant to stay empty.
        let is_called_for =
            found.index.memory.names_record(found.phrasing(), slot) || nouns.iter().any(|noun| words.contains(noun));
        let value = earlier.iter().rev().find_map(|clause| called_alike(clause, &nouns, is_called_for));
        found.values[slot] = value.filter(|value| !taken.contains(value));
        taken.extend(found.values[slot].clone());
    }
    let is_record =
        |&slot: &usize| found.values[slot].is_none() && found.index.memory.names_record(found.phrasing(), slot);
    if let Some(slot) = lacking.into_iter().find(is_record) {
        found.values[slot] = earlier.last().and_then(record_of).filter(|record| !taken.contains(record));
    }
}

/// The one value of a clause that one of these nouns names. Unless `may_be_any`, it must be the clause's record.
fn called_alike(clause: &Match, wanted: &[u64], may_be_any: bool) -> Option<String> {
    let is_called_so = |&slot: &usize| nouns(clause, slot).iter().any(|noun| wanted.contains(noun));
    let (slots, record): (Vec<usize>, _) =
        ((0..clause.values.len()).filter(is_called_so).collect(), record_slot(clause));
    let finds = |&slot: &usize| clause.index.memory.names_record(clause.phrasing(), slot);
    // A name with no noun of its own is the new name of the record that was found.
    let is_renamed = |record: usize| {
        !finds(&record)
            && slots.iter().any(finds)
            && nouns(clause, record).into_iter().all(|noun| lexicon().name_nouns.means(noun))
    };
    let slot = match (record, &slots[..]) {
        (Some(record), _) if slots.contains(&record) || is_renamed(record) => record,
        (_, &[only]) if may_be_any => only,
        _ => return None,
    };
    clause.values[slot].clone()
}

/// The name of the record that a clause was about: the one that it made, or else the one that it found.
pub(super) fn record_of(clause: &Match) -> Option<String> {
    clause.values[record_slot(clause)?].clone()
}

fn record_slot(clause: &Match) -> Option<usize> {
    let (phrasing, memory): (&Phrasing, _) = (clause.phrasing(), &clause.index.memory);
    let is_typed = |slot: usize| {
        phrasing.calls.iter().flat_map(|call| &call.arguments).any(|argument| {
            matches!(argument.source, Source::Task { .. }) && argument.task_slots().any(|own| own == slot)
        })
    };
    let finds = |slot: usize| memory.uses(phrasing, slot).any(|(.., finds)| finds);
    let names = |slot: &usize| {
        let last = concept(phrasing.slots[*slot].name.rsplit('_').next().unwrap_or_default());
        is_typed(*slot)
            && !finds(*slot)
            && lexicon().name_nouns.means(last)
            && memory.uses(phrasing, *slot).any(|(_, step, _)| step.action == Action::Fill)
    };
    let slots = 0..phrasing.slots.len();
    slots
        .clone()
        .find(names)
        .or_else(|| slots.clone().rfind(|&slot| finds(slot)))
        .or_else(|| phrasing.readings.iter().find_map(|reading| reading.row))
        .or((phrasing.slots.len() == 1).then_some(0))
}
