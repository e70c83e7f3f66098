//! A call that fills other fields of a form than any one run did. Each field is filled as the run that had it showed.

use std::ops::Range;
use std::sync::Arc;

use trodden_page::text::{Part, Template, identifier};

use super::step::list_length;
use super::tool::Way;
use super::{CheckedCall, Index, Match, said_by_names};
use crate::memory::{AppMemory, Argument, Call, Intent, Item, Phrasing, Source, Step, TaskSlot, Workflow};

/// The last call of a route that writes, by its place there, with its workflow.
fn form_of(found: &Match) -> Option<(usize, &Call, &Workflow)> {
    let calls = found.phrasing().calls.iter().enumerate();
    calls
        .filter_map(|(at, call)| Some((at, call, found.index.memory.workflows.get(&call.workflow)?)))
        .rfind(|(.., own)| own.may_write())
}

/// The steps of a route's form that give one of its task's slots to a field. Nothing if the slot does anything else.
fn filling(found: &Match, slot: usize) -> Option<Vec<usize>> {
    let ((_, call, form), memory) = (form_of(found)?, &found.index.memory);
    let is_plain_edit = |(workflow, step, finds): (&Workflow, &Step, bool)| {
        workflow.id == form.id && !finds && !step.effect.may_write()
    };
    let next = |group: &Range<usize>| Some(group.end..group.end + list_length(&form.steps[group.end..]));
    let groups = std::iter::successors(next(&(0..0)), |group| next(group).filter(|next| next.start < form.steps.len()));
    let is_fed = |at: usize| form.steps[at].slots().any(|own| call.arguments[own].task_slots().any(|fed| fed == slot));
    let steps: Vec<usize> = groups.filter(|group| group.clone().any(is_fed)).flatten().collect();
    (!steps.is_empty() && memory.uses(found.phrasing(), slot).all(is_plain_edit)).then_some(steps)
}

fn renumbered(template: &Template, slot: impl Fn(usize) -> usize) -> Template {
    Template(
        template
            .0
            .iter()
            .map(|part| if let Part::Slot(own) = part { Part::Slot(slot(*own)) } else { part.clone() })
            .collect(),
    )
}

/// A step of another workflow, whose slots now come after `offset` others.
fn moved(step: &Step, offset: usize) -> Step {
    let mut step =
        Step { value: step.value.as_ref().map(|value| renumbered(value, |slot| slot + offset)), ..step.clone() };
    for target in step.target.iter_mut().chain(&mut step.former) {
        target.name = renumbered(&target.name, |slot| slot + offset);
        target.row.iter_mut().chain(&mut target.row_detail).for_each(|slot| *slot += offset);
    }
    step
}

impl CheckedCall {
    /// A route with the fields of its form that the call lacks left out, and with those that only other routes have
    /// filled before it is sent. Nothing if they differ in more than that.
    pub(super) fn with_other_fields(&self, way: &Way) -> Option<Match> {
        let found = self.along(way);
        let (at, _, form) = form_of(&found)?;
        let (mut phrasing, mut values, mut changed) = (found.phrasing().clone(), found.values.clone(), form.clone());
        // Each step, with its place in the form if it is the form's own.
        let mut steps: Vec<(Option<usize>, Step)> = (0..).map(Some).zip(form.steps.iter().cloned()).collect();
        for (parameter, value) in self.values.iter().enumerate() {
            match (way.slot_of(parameter), value) {
                (Some(slot), None) => {
                    let dropped = filling(&found, slot)?;
                    steps.retain(|(place, _)| place.is_none_or(|place| !dropped.contains(&place)));
                    values[slot] = None;
                }
                (None, Some(value)) => {
                    let (other, slot) =
                        self.tool.ways.iter().find_map(|other| Some((&other.found, other.slot_of(parameter)?)))?;
                    let ((_, call, theirs), offset, own_slot) = (form_of(other)?, changed.slots.len(), values.len());
                    let added =
                        filling(other, slot)?.into_iter().map(|index| (None, moved(&theirs.steps[index], offset)));
                    let write = steps.iter().position(|(_, step)| step.effect.may_write())?;
                    steps.splice(write..write, added);
                    changed
                        .slots
                        .extend(theirs.slots.iter().map(|own| crate::memory::Slot { same_as: None, ..own.clone() }));
                    phrasing.calls[at]
                        .arguments
                        .extend(call.arguments.iter().map(|argument| moved_argument(argument, slot, own_slot)));
                    phrasing.slots.push(TaskSlot {
                        name: self.tool.parameters[parameter].name.current.clone(),
                        ..other.phrasing().slots[slot].clone()
                    });
                    values.push(Some(value.clone()));
                }
                _ => {}
            }
        }
        // Its steps have other places now, so it is a workflow of its own, and no repair of it is kept.
        changed.id = identifier('w', &[&form.id, &steps.iter().map(|(_, step)| step.signature()).collect::<String>()]);
        (changed.steps, changed.learned) = (steps.into_iter().map(|(_, step)| step).collect(), None);
        phrasing.calls[at].workflow.clone_from(&changed.id);
        Some(alone(
            &found,
            Phrasing { template: Template::text(&said_by_names(&self.plain())), ..phrasing },
            changed,
            values,
        ))
    }
}

/// An argument of another route. Only the one slot carries over from its task.
fn moved_argument(argument: &Argument, from: usize, to: usize) -> Argument {
    let source = match &argument.source {
        Source::Task { template, form } if template.slots().all(|slot| slot == from) => {
            Source::Task { template: renumbered(template, |_| to), form: form.clone() }
        }
        _ => Source::Unexplained,
    };
    Argument { source, ..argument.clone() }
}

/// A changed route as the only one of a memory.
fn alone(found: &Match, phrasing: Phrasing, changed: Workflow, values: Vec<Option<String>>) -> Match {
    let memory = &found.index.memory;
    let workflows: Vec<Workflow> = phrasing
        .calls
        .iter()
        .filter_map(|call| memory.workflows.get(&call.workflow))
        .cloned()
        .chain([changed])
        .collect();
    let intent = Item::Intent(Intent { phrasings: vec![phrasing], ..Intent::default() });
    let items = workflows.into_iter().map(|workflow| Item::Workflow(Box::new(workflow))).chain([intent]);
    Match::given(Arc::new(Index::new(AppMemory::new(&memory.app, items))), values)
}
