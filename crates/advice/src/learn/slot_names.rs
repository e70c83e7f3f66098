//! What the slots of a task are called, once every step has been seen.

use trodden_page::text::Template;

use super::Observed;
use super::naming::field_name;
use super::slots::StepSlots;
use crate::lexicon::form::Form;
use crate::lexicon::wording::Task;
use crate::memory::{Argument, Gesture, Source, TaskSlot};

/// Whether the first of these steps types only the start of an entry that the task has whole.
pub fn begins_entry(task: &str, steps: &[Observed]) -> bool {
    let [typed, pick, ..] = steps else { return false };
    let entry = Task::new(task).shared_with(&pick.name).filter(|_| typed.gesture == Some(Gesture::Narrows));
    entry.is_some_and(|entry| entry.in_task.len() > typed.value().trim().len())
}

/// Names the slot of the entry that the last step picks after its list, and gives it to the step that narrowed the list.
pub fn name_after_widget(steps: &[Observed], found: &mut [StepSlots], slots: &mut [TaskSlot]) {
    let pick = steps.len() - 1;
    let own =
        steps[..pick].iter().rev().take_while(|step| matches!(step.gesture, Some(Gesture::Opens | Gesture::Narrows)));
    let Some((_, named)) = &mut found[pick].name else { return };
    if let Some(name) =
        own.last().filter(|first| first.is_watched()).and_then(field_name).filter(|name| name != "query")
    {
        named.argument.task_slots().for_each(|slot| slots[slot].name.clone_from(&name));
        named.name = name;
    }
    let (mut named, typed) = (named.clone(), &steps[pick - 1]);
    let slot = named.argument.task_slots().next();
    if let Some(slot) = slot.filter(|_| typed.gesture == Some(Gesture::Narrows) && found[pick - 1].values.is_empty()) {
        named.argument = Argument {
            seen: slots[slot].value.clone(),
            source: Source::Task { template: Template::slot(slot), form: Form::AsWritten },
        };
        found[pick - 1].values.push((0..typed.value().len(), named));
    }
}

/// Gives a slot that has no name yet that of its step's, and numbers those that share one.
pub fn name_after_fields(found: &[StepSlots], slots: &mut [TaskSlot]) {
    for named in found.iter().flat_map(|step| step.values.iter().chain(&step.name)).map(|(_, named)| named) {
        for slot in named.argument.task_slots().filter(|_| !["query", "text"].contains(&named.name.as_str())) {
            if slots[slot].name == "item" {
                slots[slot].name.clone_from(&named.name);
            }
        }
    }
    for at in (0..slots.len()).rev() {
        let namesakes = slots[..at].iter().filter(|earlier| earlier.name == slots[at].name).count();
        if namesakes > 0 {
            slots[at].name += &format!("_{}", namesakes + 1);
        }
    }
}
