//! A task in new words, as a wording that later tasks can be matched with.

use trodden_page::run::Run;
use trodden_page::text::{Template, same_text};

use crate::lexicon::form::find_value;
use crate::lexicon::wording::{Task, without_courtesies};
use crate::memory::{TaskSlot, Wording};

/// Nothing unless each value of the run's calls stands in its task at one place, with some words left around them.
pub fn of(run: &Run) -> Option<Wording> {
    let task = Task::new(without_courtesies(&run.task));
    let (mut slots, mut holes, mut calls) = (Vec::<TaskSlot>::new(), Vec::new(), Vec::new());
    for call in &run.calls {
        let mut arguments = Vec::new();
        for (name, value) in &call.arguments {
            let known = slots.iter().position(|slot| same_text(&slot.value, value));
            arguments.push((name.clone(), known.unwrap_or(slots.len())));
            if known.is_none() {
                let mut spans = find_value(task.text, value);
                spans.retain(|span| task.quotes.iter().all(|quote| quote == span || !quote.contains(&span.start)));
                holes.push((spans.pop().filter(|_| spans.is_empty())?, slots.len()));
                slots.push(TaskSlot { name: name.clone(), value: value.clone() });
            }
        }
        // Equal values of one call don't show which is which.
        if arguments.iter().enumerate().any(|(at, (_, slot))| arguments[..at].iter().any(|(_, other)| other == slot)) {
            return None;
        }
        calls.push((call.tool.clone(), arguments));
    }
    let template = Template::cut(task.text, holes);
    let is_whole = template.slots().count() == slots.len() && template.wording().contains(char::is_alphabetic);
    (is_whole && !calls.is_empty()).then_some(Wording { template, slots, calls })
}
