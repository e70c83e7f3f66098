//! Turns one stage of a run into a sighting of a workflow, and a call of it.

use std::ops::Range;

use super::Observed;
use super::slots::{Named, StepSlots};
use crate::lexicon::is_vague;
use crate::memory::{Argument, Call, Condition, Shown, Slot, Source, Step, Target, Workflow, holds_value, place};
use crate::page::address::Address;
use crate::page::{Element, Snapshot, role};
use crate::run::{Action, Chooser};
use crate::text::{Template, identifier, same_text, shorten};

const MAX_OPTIONS: usize = 24;

#[derive(Default)]
struct Slots {
    slots: Vec<Slot>,
    arguments: Vec<Argument>,
}

impl Slots {
    fn add(&mut self, Named { name, argument }: &Named) -> usize {
        self.slots.push(Slot {
            name: name.clone(),
            is_secret: matches!(argument.source, Source::Secret(_)),
            usual: (argument.source == Source::Unexplained).then(|| argument.seen.clone()),
            same_as: self.arguments.iter().position(|earlier| is_same_value(earlier, argument)),
        });
        self.arguments.push(argument.clone());
        self.slots.len() - 1
    }

    fn template<'a>(&mut self, text: &str, holes: impl IntoIterator<Item = &'a (Range<usize>, Named)>) -> Template {
        Template::cut(text, holes.into_iter().map(|(range, named)| (range.clone(), self.add(named))).collect())
    }
}

pub fn is_same_value(left: &Argument, right: &Argument) -> bool {
    let overlap = holds_value(&left.seen, &[&right.seen]) || holds_value(&right.seen, &[&left.seen]);
    match (&left.source, &right.source) {
        (Source::Task { template: left, .. }, Source::Task { template: right, .. }) => {
            left.slots().eq(right.slots()) && overlap
        }
        (ours, theirs) => ours == theirs && same_text(&left.seen, &right.seen),
    }
}

/// `values` are those of the task's slots.
pub fn build(
    app: &str,
    run: &[Observed],
    range: Range<usize>,
    found: &[StepSlots],
    values: &[&str],
) -> (Workflow, Call) {
    let opener = range.start.checked_sub(1).map(|before| &run[before]);
    let (stage, found) = (&run[range.clone()], &found[range]);
    let mut slots = Slots::default();
    let steps: Vec<Step> =
        stage.iter().zip(found).map(|(step, found)| abstract_step(step, found, values, &mut slots)).collect();
    let (first, last) = (&stage[0], &stage[stage.len() - 1]);
    let mut examples: Vec<&str> =
        slots.arguments.iter().map(|argument| argument.seen.as_str()).filter(|_| !first.signs_in).collect();
    examples.extend(values);
    let mut workflow = Workflow {
        before: Condition::of(first.before, &examples)
            .in_form(opener.filter(|opener| !opener.signs_in).and_then(Observed::opened_form), &examples),
        after: Condition::of(last.after, &examples).in_form(last.opened_form().filter(|_| !last.signs_in), &examples),
        steps,
        slots: slots.slots,
        signs_in: first.signs_in,
        support: u32::from(stage.iter().any(|step| step.step.by != Some(Chooser::Memory))),
        ..Workflow::default()
    };
    if workflow.may_write() {
        workflow.after = workflow.after.with_news(first.before, last.after, &examples);
    }
    let mut key: Vec<String> = workflow.steps.iter().map(Step::signature).collect();
    key.push(place(&workflow));
    workflow.id = identifier('w', &[app, &key.join("\n")]);
    workflow.describe();
    let changed = |has_changed: fn(&Snapshot, &Snapshot, &str) -> bool| {
        let is_seen = workflow.may_write() && first.before.is_tree && last.after.is_tree;
        (0..slots.arguments.len())
            .filter(|&slot| is_seen && has_changed(first.before, last.after, &slots.arguments[slot].seen))
            .collect()
    };
    let call = Call {
        workflow: workflow.id.clone(),
        pattern: workflow.before.pattern.clone(),
        shows: Shown::all(first.before, values),
        adds: changed(|before, after, value| after.newly_shows(before, value)),
        removes: changed(|before, after, value| after.has_lost(before, value)),
        arguments: slots.arguments,
        leads_to: None,
    };
    (workflow, call)
}

/// The kind of page that makes these steps this workflow and no other. Steps with telling names are the same
/// wherever they are taken; "Edit" is known by where it leads, and "Save" by where it is pressed.
fn place(workflow: &Workflow) -> String {
    let says_little = |step: &Step| step.target.as_ref().is_some_and(|target| is_vague(target.label()));
    match workflow.steps.last() {
        _ if workflow.signs_in => String::new(),
        Some(last) if workflow.may_write() && says_little(last) => place::of(&workflow.before.pattern),
        _ if workflow.steps.iter().all(says_little) => place::of(&workflow.after.pattern),
        _ => String::new(),
    }
}

fn abstract_step(step: &Observed, found: &StepSlots, values: &[&str], slots: &mut Slots) -> Step {
    let target = step.node.map(|node| {
        let (page, own) = (step.before, &step.before.nodes[node]);
        let general = |text: String| if holds_value(&text, values) { String::new() } else { text };
        let mut hints = own.details.as_deref().cloned().unwrap_or_default();
        hints = Element { reference: own.reference.clone(), role: String::new(), name: String::new(), ..hints };
        hints.attributes.remove("value");
        if !own.href.is_empty() && found.name.is_none() && found.row.is_none() {
            hints
                .attributes
                .insert("href".to_owned(), shorten(&page.link(node).unwrap_or_else(|| own.href.clone()), 300));
        }
        Target {
            role: own.role.clone(),
            row: found.row.as_ref().map(|row| slots.add(row)),
            name: match &found.name {
                Some(hole) => slots.template(&step.name, [hole]),
                None => Template::text(&shorten(&page.name_without_count(node), 200)),
            },
            caption: if step.name.is_empty() && (found.row.is_none() || role::is_field(step.role)) {
                general(step.label.clone())
            } else {
                String::new()
            },
            section: general(page.section(node)),
            column: found
                .row
                .as_ref()
                .and_then(|row| {
                    let cells = page.subtree(page.inside(node, &["row"])?);
                    page.texts(cells)
                        .filter(|(_, text)| *text == row.argument.seen)
                        .find_map(|(cell, _)| page.column(cell))
                })
                .map(general)
                .unwrap_or_default(),
            was_empty: *step.action() == Action::Fill && page.is_tree && own.value.is_empty(),
            position: found.position,
            options: page.options(node).take(MAX_OPTIONS).map(|option| shorten(option, 60)).collect(),
            hints,
        }
    });
    let value = step.step.value.as_ref().filter(|_| *step.action() != Action::Click).map(|value| {
        // An app keeps its memory when its address changes, so an address on it is kept without the origin.
        let origin = Address::parse(value).origin;
        let is_local = *step.action() == Action::Goto
            && origin == step.before.address().origin
            && origin.len() < value.len()
            && value.starts_with(&origin);
        let skip = if is_local { origin.len() } else { 0 };
        let holes: Vec<_> =
            found.values.iter().map(|(range, named)| (range.start - skip..range.end - skip, named.clone())).collect();
        slots.template(&value[skip..], &holes)
    });
    Step { action: step.action().clone(), target, value, effect: step.effect, ..Step::default() }
}
