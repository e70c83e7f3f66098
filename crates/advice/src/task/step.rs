//! A step of a workflow with its target and its value bound for a task.

use std::sync::Arc;

use trodden_page::redact::placeholder;
use trodden_page::run::Action;
use trodden_page::text::{quote, shorten};

use super::{BoundTarget, Entry, Match, Objection, Wanted};
use crate::lexicon::form::Form;
use crate::memory::{Gesture, Source, Step, Target, Workflow};

#[derive(Clone)]
pub struct BoundStep {
    pub workflow: Arc<Workflow>,
    /// Its place in the workflow, and the workflow's among the phrasing's calls.
    pub index: usize,
    pub call: usize,
    pub target: Option<BoundTarget>,
    /// The same for the step's former targets, for what its target is behind, and for where a drag ends.
    pub former: Vec<BoundTarget>,
    pub opener: Option<BoundTarget>,
    pub onto: Option<BoundTarget>,
    /// The same for each of its preludes.
    pub preludes: Vec<BoundTarget>,
    /// If it gives a list its value, the steps that the example took for that after this one.
    pub list: Option<ListSteps>,
    pub entry: Entry,
    pub writes: bool,
}

/// The rest of the steps that give a list its value. Its entry stands for them all.
#[derive(Clone)]
pub struct ListSteps {
    pub narrows: Option<Box<BoundStep>>,
    /// The place of the click on the entry in the workflow.
    pub picks: usize,
    pub confirms: Option<Box<BoundStep>>,
}

/// The steps of one call. Those of a list count as one, and those that take an item of the task's come once for each.
pub(super) fn of_call(found: &Match, call: usize, workflow: &Arc<Workflow>) -> Result<Vec<BoundStep>, Objection> {
    let arguments = &found.phrasing().calls[call].arguments;
    let listed = |step: &Step| {
        step.slots().find_map(|slot| match &arguments[slot].source {
            Source::Task { form: Form::Each { joiner }, .. } => Some((arguments[slot].task_slots().next()?, joiner)),
            _ => None,
        })
    };
    let (mut bound, mut at) = (Vec::new(), 0);
    while at < workflow.steps.len() {
        let mut end = at + list_length(&workflow.steps[at..]);
        let Some((slot, joiner)) = workflow.steps[at..end].iter().find_map(listed) else {
            bound.push(BoundStep::new(found, call, workflow, at)?);
            at = end;
            continue;
        };
        let first_end = end;
        end += workflow.steps[end..]
            .iter()
            .take_while(|step| {
                step.gesture.is_none()
                    && (step.action == Action::Press || listed(step).is_some())
                    && !step.effect.may_write()
            })
            .count();
        for item in Form::items(joiner, found.values[slot].as_deref().unwrap_or_default()) {
            let mut single = found.clone();
            single.values[slot] = Some(item);
            for index in [at].into_iter().chain(first_end..end) {
                bound.push(BoundStep::new(&single, call, workflow, index)?);
            }
        }
        at = end;
    }
    Ok(bound)
}

/// How many of these steps give one list its value; 1 if the first does something else.
pub(super) fn list_length(steps: &[Step]) -> usize {
    let has =
        |at: usize, gesture: Gesture| usize::from(steps.get(at).is_some_and(|step| step.gesture == Some(gesture)));
    let opens = has(0, Gesture::Opens);
    let picks = opens + has(opens, Gesture::Narrows);
    if picks > 0 && has(picks, Gesture::Picks) == 1 { picks + 1 + has(picks + 1, Gesture::Confirms) } else { 1 }
}

impl BoundStep {
    fn new(found: &Match, call: usize, workflow: &Arc<Workflow>, index: usize) -> Result<Self, Objection> {
        let own = index..index + list_length(&workflow.steps[index..]);
        let with = |gesture: Gesture| own.clone().skip(1).find(|&at| workflow.steps[at].gesture == Some(gesture));
        let part = |gesture: Gesture| with(gesture).map(|at| Box::new(Self::without_entry(found, call, workflow, at)));
        let list = with(Gesture::Picks).map(|picks| ListSteps {
            narrows: part(Gesture::Narrows),
            picks,
            confirms: part(Gesture::Confirms),
        });
        Ok(Self {
            entry: match &list {
                Some(list) => Entry::of_pick(found, call, workflow, &workflow.steps[list.picks])?,
                None => Entry::of(found, call, workflow, &workflow.steps[index])?,
            },
            writes: !workflow.signs_in && workflow.steps[own.clone()].iter().any(|step| step.effect.may_write()),
            list,
            ..Self::without_entry(found, call, workflow, index)
        })
    }

    fn without_entry(found: &Match, call: usize, workflow: &Arc<Workflow>, index: usize) -> Self {
        let step = &workflow.steps[index];
        let bind = |target: &Target| BoundTarget::new(target, &found.phrasing().calls[call].arguments, found);
        Self {
            workflow: Arc::clone(workflow),
            index,
            call,
            target: step.target.as_ref().map(bind),
            former: step.former.iter().map(bind).collect(),
            opener: step.opener.as_ref().map(bind),
            onto: step.onto.as_ref().map(bind),
            preludes: step.preludes.iter().filter_map(|prelude| prelude.target.as_ref()).map(bind).collect(),
            list: None,
            entry: Entry::None,
            writes: !workflow.signs_in && step.effect.may_write(),
        }
    }

    /// Whether it gives the record a value, by typing, choosing, ticking or picking from a menu.
    pub fn edits(&self) -> bool {
        let before = self.workflow.steps[..self.index].last().and_then(|step| step.target.as_ref());
        let follows_list = before.is_some_and(|target| matches!(target.role.as_str(), "combobox" | "listbox" | "menu"))
            && self.workflow.steps[self.index - 1].action == Action::Click;
        self.list.is_some()
            || self.step().edits() && !self.searches()
            || self.step().action == Action::Click && self.record().is_some() && follows_list
    }

    /// The text that it types or picks, if that is known beforehand and is no secret.
    pub fn entered(&self) -> Option<&str> {
        self.entry.text().filter(|_| self.list.is_some() || self.step().action.enters_value())
    }

    /// Whether its recording gave an option's value, which no page shows.
    pub fn is_chosen_by_value(&self) -> bool {
        self.step()
            .target
            .as_ref()
            .is_some_and(|target| !target.hints.attribute(trodden_page::CHOSEN_BY_VALUE).is_empty())
    }

    /// Whether it only types the name of a record that a later step opens.
    pub fn searches(&self) -> bool {
        self.workflow.searches_at(self.index)
    }

    pub fn step(&self) -> &Step {
        &self.workflow.steps[self.index]
    }

    /// The name of the record that it finds, if the task gives one.
    pub fn record(&self) -> Option<&str> {
        let bound = self.target.as_ref()?;
        bound.row.iter().chain([&bound.name]).find_map(|wanted| match wanted {
            Wanted::Bound { value, .. } => Some(value.text.as_str()),
            _ => None,
        })
    }

    /// Whether the name that it finds is a record's, and not a value that it gives one.
    pub fn chooses_record(&self) -> bool {
        let ticks_row = |own: &BoundTarget| {
            own.role == "checkbox" && (!own.verb.is_empty() || matches!(own.name, Wanted::Bound { dress: Some(_), .. }))
        };
        self.record().is_some()
            && self.step().action != Action::Drag
            && (self.has_row() || !self.edits() || self.target.as_ref().is_some_and(ticks_row))
    }

    /// Whether its element is told from others by its record's row.
    pub fn has_row(&self) -> bool {
        self.target.as_ref().is_some_and(|bound| bound.row.is_some())
    }

    /// The element in words, such as `button "Delete" in the row of "T-1"`.
    pub fn target_in_words(&self) -> String {
        let Some(bound) = &self.target else { return String::new() };
        let words = |wanted: &Wanted| match wanted {
            Wanted::Fixed(name) if name.is_empty() || !bound.caption.is_empty() => bound.caption.text.clone(),
            Wanted::Fixed(words) | Wanted::Bound { value: words, .. } | Wanted::Open { seen: words, .. } => {
                words.text.clone()
            }
        };
        let name = [bound.verb.text.as_str(), &words(&bound.name)].join(" ");
        let name =
            Some(name.trim()).filter(|name| !name.is_empty()).map(|name| format!(" {}", quote(&shorten(name, 80))));
        let row = bound.row.as_ref().map(|row| format!(" in the row of {}", quote(&shorten(&words(row), 80))));
        format!("{}{}{}", bound.role, name.unwrap_or_default(), row.unwrap_or_default())
    }
}

impl std::fmt::Display for BoundStep {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let value = match &self.entry {
            Entry::None => String::new(),
            Entry::Secret(name) => placeholder(name),
            Entry::Read { reading, .. } => format!("the value read under {}", quote(&reading.label)),
            Entry::Text(text) | Entry::Option { label: text, .. } => quote(&shorten(text, 80)),
        };
        let link = if self.target.is_some() && !value.is_empty() { "with" } else { "" };
        let action = if self.list.is_some() { "select" } else { self.step().action.name() };
        let parts = [action, &self.target_in_words(), link, &value];
        formatter.write_str(&parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" "))
    }
}
