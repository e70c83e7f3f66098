//! Makes one slot of values that a task lists and that a run treats alike, so that a list of any length can be given.

use std::ops::Range;

use trodden_page::text::{Part, words};

use super::Observed;
use super::slots::{Found, StepSlots};
use crate::lexicon::form::Form;
use crate::memory::{Argument, Source};

/// How many steps one item may take: opening a list, narrowing it and picking.
const MAX_STEPS: usize = 3;

fn arguments(found: &mut StepSlots) -> impl Iterator<Item = &mut Argument> {
    let named = found.name.iter_mut().chain(&mut found.values).map(|(_, named)| named);
    named.chain(&mut found.row).chain(&mut found.row_detail).chain(&mut found.onto).map(|named| &mut named.argument)
}

/// The one slot of the task that these steps use.
fn only_slot(found: &mut [StepSlots]) -> Option<usize> {
    let slots: Vec<usize> =
        found.iter_mut().flat_map(arguments).flat_map(|argument| argument.task_slots().collect::<Vec<_>>()).collect();
    slots.first().copied().filter(|first| slots.iter().all(|slot| slot == first))
}

/// Whether two steps do the same, each with its own item.
fn are_alike((ours, our_slots): (&Observed, &StepSlots), (theirs, their_slots): (&Observed, &StepSlots)) -> bool {
    let is_named_alike = ours.label == theirs.label || our_slots.name.is_some() && their_slots.name.is_some();
    let is_same_field = !ours.action.enters_value() || ours.step.reference == theirs.step.reference;
    ours.is_watched()
        && ours.writes.is_empty()
        && theirs.writes.is_empty()
        && (&ours.action, ours.role) == (&theirs.action, theirs.role)
        && is_named_alike
        && is_same_field
}

/// Keeps the steps of a list's first item, and removes those of the others.
pub fn fold(steps: &mut Vec<Observed>, stages: &mut [Range<usize>], found: &mut Found) {
    while (0..stages.len()).any(|stage| {
        (1..=MAX_STEPS)
            .any(|size| stages[stage].clone().any(|at| fold_next(steps, stages, found, (stage, at, size)).is_some()))
    }) {}
}

/// Folds the `size` steps that follow those from `at` into them.
fn fold_next(
    steps: &mut Vec<Observed>,
    stages: &mut [Range<usize>],
    found: &mut Found,
    (stage, at, size): (usize, usize, usize),
) -> Option<()> {
    let (first, second) = (at..at + size, at + size..at + 2 * size);
    let is_repeat = second.end <= stages[stage].end
        && first
            .clone()
            .all(|own| are_alike((&steps[own], &found.steps[own]), (&steps[own + size], &found.steps[own + size])));
    let (list, item) = (
        only_slot(found.steps.get_mut(first.clone()).filter(|_| is_repeat)?)?,
        only_slot(&mut found.steps[second.clone()])?,
    );
    let parts = &mut found.template.0;
    let place = parts.iter().position(|part| *part == Part::Slot(list))?;
    let [Part::Text(between), Part::Slot(next)] = parts.get(place + 1..place + 3)? else { return None };
    let (between, joiner) = (between.clone(), words(between));
    if *next != item || joiner.len() > 1 {
        return None;
    }
    parts.drain(place + 1..place + 3);
    let mut value = [found.slots[list].value.as_str(), &between, &found.slots[item].value].concat();
    // The quotes around the items belong to the list.
    if let Some((Part::Text(before), Part::Text(after))) =
        place.checked_sub(1).and_then(|before| Some((parts[before].clone(), parts.get(place + 1)?.clone())))
        && let Some((close, open)) = between
            .chars()
            .next()
            .zip(between.chars().next_back())
            .filter(|(close, _)| !close.is_whitespace() && !",;、，".contains(*close) && !close.is_alphanumeric())
    {
        parts[place - 1] = Part::Text(before.strip_suffix(open).unwrap_or(&before).to_owned());
        parts[place + 1] = Part::Text(after.strip_prefix(close).unwrap_or(&after).to_owned());
        value = format!("{}{value}{close}", if before.ends_with(open) { open.to_string() } else { String::new() });
    }
    found.slots[list].value = value;
    found.slots.remove(item);
    steps.drain(second.clone());
    found.steps.drain(second);
    stages[stage].end -= size;
    stages[stage + 1..].iter_mut().for_each(|later| *later = later.start - size..later.end - size);
    for argument in found.steps[first].iter_mut().flat_map(arguments) {
        if let Source::Task { form, .. } = &mut argument.source {
            *form = Form::Each { joiner: joiner.concat() };
        }
    }
    let templates = found.steps.iter_mut().flat_map(arguments).filter_map(|argument| match &mut argument.source {
        Source::Task { template, .. } => Some(template),
        _ => None,
    });
    for part in templates.chain([&mut found.template]).flat_map(|template| &mut template.0) {
        if let Part::Slot(slot) = part {
            let own = if *slot == item { list } else { *slot };
            *slot = own - usize::from(own > item);
        }
    }
    Some(())
}
