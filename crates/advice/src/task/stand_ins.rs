//! Where a task may say something in other words than its runs did, and where it may not.

use trodden_page::run::Action;
use trodden_page::text::words;

use super::{Gap, Match};
use crate::lexicon::form::Form;
use crate::lexicon::{concept, concepts, is_stop_word, lexicon, singular, stem};
use crate::memory::{Gesture, Workflow, holds_value};

/// Each of a task's words that only a stem or a synonym ties to a word of the route's runs, with that word.
///
/// A stem names no field, since "rating" is not "rate". No synonym asks for a deed that can't be taken back, and none
/// counts where the app tells the two words apart.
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
            false => {
                phrasing.writes && (lexicon().grave_deeds.has(&word) || is_grave(found))
                    || are_told_apart(found, &word, own)
            }
        };
        if is_refused {
            return Err(Gap::Words(phrasing.outline(), vec![word]));
        }
        stand_ins.push((word, own.clone()));
    }
    Ok(stand_ins)
}

/// Whether a route deletes, sends or pays, by its verb or by the control that writes.
fn is_grave(found: &Match) -> bool {
    let writes = workflows(found).flat_map(|workflow| &workflow.steps).filter(|step| step.effect.may_write());
    let controls = writes.filter_map(|step| Some(step.target.as_ref()?.label().to_owned()));
    let mut deeds = controls
        .chain([found.phrasing().template.wording()])
        .filter_map(|text| words(&text).into_iter().find(|word| !is_stop_word(word)));
    deeds.any(|deed| lexicon().grave_deeds.has(&deed) || lexicon().sending_deeds.has(&deed))
}

fn workflows(found: &Match) -> impl Iterator<Item = &Workflow> {
    found
        .phrasing()
        .calls
        .iter()
        .filter_map(|call| found.index.memory.workflows.get(&call.workflow))
        .filter(|own| !own.signs_in)
}

/// Whether the app has a use of its own for a word: in another task that says all that this one does, as another option of
/// a list, or as a control beside the taught one.
fn are_told_apart(found: &Match, word: &str, taught: &str) -> bool {
    let has = |text: &str, wanted: &str| words(text).iter().any(|own| stem(own) == stem(wanted));
    let needed = concepts(&found.phrasing().template.wording());
    let others = found.index.memory.phrasings().filter(|(intent, _)| Some(intent.id.as_str()) != found.intent());
    let mut others = others
        .filter(|(_, other)| {
            other.writes == found.phrasing().writes
                && !other.has_deed_of(found.phrasing())
                && !other.has_route_of(found.phrasing())
        })
        .map(|(_, other)| other.template.wording());
    let is_on_page = |workflow: &Workflow| {
        workflow.steps.iter().filter_map(|step| step.target.as_ref()).any(|target| {
            let swapped: Vec<String> = words(target.label())
                .into_iter()
                .map(|own| if stem(&own) == stem(taught) { word.to_owned() } else { own })
                .collect();
            let is_rival = |element: &String| {
                element.split_once(' ').is_some_and(|(role, name)| role == target.role && words(name) == swapped)
            };
            let offers = |wanted: &str| target.options.iter().any(|option| has(option, wanted));
            offers(word) && offers(taught)
                || has(target.label(), taught) && workflow.before.elements.iter().any(is_rival)
        })
    };
    others.any(|other| {
        has(&other, word) && !has(&other, taught) && needed.iter().all(|own| concepts(&other).contains(own))
    }) || workflows(found).any(is_on_page)
}

/// Whether a value for a list is no known option, and has more words than a name with the example's shape would.
pub fn is_too_long_for_entry(found: &Match, slot: usize) -> bool {
    let (phrasing, given) = (found.phrasing(), found.values[slot].as_deref().unwrap_or_default());
    let mut lists =
        found.index.memory.uses(phrasing, slot).filter(|(_, step, finds)| {
            !finds && (step.action == Action::Select || step.gesture == Some(Gesture::Picks))
        });
    let extra = words(given).len().saturating_sub(words(&phrasing.slots[slot].value).len());
    let is_long = !given.contains('@') && (extra > 2 || extra > 0 && given.split(' ').any(is_stop_word));
    lists.any(|(_, step, _)| {
        is_long && step.target.iter().flat_map(|target| &target.options).all(|option| !holds_value(option, &[given]))
    })
}

/// Whether no item of a list is much longer than the example's, and so may be another clause.
pub fn are_items_alike(found: &Match, slot: usize) -> bool {
    let joiner = found.phrasing().joiner(slot).unwrap_or_default();
    let longest = |list: &str| Form::items(joiner, list).iter().map(|item| item.split(' ').count()).max().unwrap_or(0);
    let given = found.values[slot].as_deref().unwrap_or_default();
    let quoted = trodden_page::text::quoted_values(given);
    let outside = quoted.iter().fold(given.to_owned(), |rest, item| rest.replacen(item, " ", 1));
    match quoted.is_empty() {
        true => longest(given) <= longest(&found.phrasing().slots[slot].value) + 2,
        false => words(&outside).iter().all(|word| word == joiner || lexicon().conjunctions.has(word)),
    }
}
