//! What a route does to records, whatever way it took there. It tells the runs of one tool from those of another.

use trodden_page::run::Action;
use trodden_page::text::{name_key, plain};

use super::{AppMemory, Call, Gesture, Phrasing, Step, Workflow, place};
use crate::lexicon::content_stems;

#[derive(Default, PartialEq)]
pub struct WriteSignature {
    /// The controls that write, each with the kind of page that it is on.
    controls: Vec<String>,
    /// The fields that take a value of the task.
    fields: Vec<String>,
    /// What is chosen or ticked although the task gives no value for it.
    choices: Vec<String>,
    /// Whether it is about a record that the task names. One form may both make records and change them.
    has_record: bool,
}

/// What a person would call the field that a step edits. A list goes by the control that opened it.
pub fn field_label(steps: &[Step], at: usize) -> &str {
    let is_of_list = |step: &&Step| matches!(step.gesture, Some(Gesture::Opens | Gesture::Narrows));
    let is_inside = matches!(steps[at].gesture, Some(Gesture::Narrows | Gesture::Picks));
    let opener = steps[..at].iter().rev().take_while(is_of_list).last().filter(|_| is_inside);
    opener.unwrap_or(&steps[at]).target.as_ref().map_or("", |target| target.label())
}

impl WriteSignature {
    /// `fresh` are workflows that memory may not have yet.
    pub fn of(phrasing: &Phrasing, memory: &AppMemory, fresh: &[Workflow]) -> Self {
        let workflow = |call: &Call| {
            fresh.iter().find(|own| own.id == call.workflow).or_else(|| memory.workflows.get(&call.workflow))
        };
        let mut deed = Self::default();
        for (call, workflow) in phrasing.calls.iter().filter_map(|call| Some((call, workflow(call)?))) {
            for (at, step) in workflow.steps.iter().enumerate().filter(|_| workflow.may_write()) {
                let label = name_key(field_label(&workflow.steps, at));
                let arguments = || step.slots().filter_map(|slot| call.arguments.get(slot));
                if step.effect.may_write() && !step.edits() {
                    deed.controls.push(format!("{} {} {label}", place::of(&call.pattern), step.action));
                } else if !step.edits() || workflow.searches_at(at) {
                } else if arguments().any(|argument| argument.task_slots().next().is_some()) {
                    deed.fields.push(label);
                } else if step.action != Action::Fill {
                    let chosen: Vec<String> = arguments().map(|argument| plain(&argument.seen)).collect();
                    deed.choices.push(format!("{} {}", step.signature(), chosen.join(" ")));
                }
            }
        }
        let finds = |call: &Call| {
            let own = workflow(call).into_iter().flat_map(|workflow| &workflow.steps).filter(|step| !step.edits());
            let mut slots = own.filter_map(|step| step.target.as_ref()).flat_map(|target| target.slots());
            slots.any(|slot| call.arguments.get(slot).is_some_and(|argument| argument.task_slots().next().is_some()))
        };
        deed.has_record = phrasing.calls.iter().any(finds);
        deed.fields.sort();
        deed.fields.dedup();
        deed.choices.sort();
        deed
    }

    /// Whether both send one form, have a field in common, and differ only in what else they fill.
    pub fn shares_form(&self, other: &Self) -> bool {
        !self.controls.is_empty()
            && (&self.controls, &self.choices, self.has_record) == (&other.controls, &other.choices, other.has_record)
            && self.fields.iter().any(|field| !field.is_empty() && other.fields.contains(field))
    }
}

/// Whether one call may stand for both. "Turn on" and "turn off" have most words in common, and are two tools.
pub fn is_same_task(
    (ours, our_deed): (&Phrasing, &WriteSignature),
    (theirs, their_deed): (&Phrasing, &WriteSignature),
) -> bool {
    let wording = |phrasing: &Phrasing| phrasing.template.wording();
    if plain(&wording(ours)) == plain(&wording(theirs)) {
        return true;
    } else if !ours.writes || !theirs.writes {
        let is_read_alike =
            ours.readings.iter().any(|own| theirs.readings.iter().any(|other| own.label == other.label));
        return ours.writes == theirs.writes
            && (is_read_alike || ours.readings.is_empty() || theirs.readings.is_empty());
    }
    let has_same_words = content_stems(&wording(ours)) == content_stems(&wording(theirs));
    our_deed.shares_form(their_deed)
        || our_deed.fields == their_deed.fields
            && (our_deed.controls == their_deed.controls || has_same_words || !our_deed.fields.is_empty())
            && (our_deed.choices == their_deed.choices || has_same_words && our_deed.controls != their_deed.controls)
}
