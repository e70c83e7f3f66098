//! Turns one stage of a run into a sighting of a workflow, and a call of it.

use std::ops::Range;

use trodden_page::address::Address;
use trodden_page::role::{self, Family};
use trodden_page::run::{Action, Chooser, Effect};
use trodden_page::text::{Template, identifier, name_key, same_text, shorten};
use trodden_page::{Element, Snapshot};

use super::naming::telling_label;
use super::slots::{Named, StepSlots};
use super::{Observed, entries};
use crate::lexicon::{Words, is_vague};
use crate::memory::requests::RequestKind;
use crate::memory::{
    Argument, Call, Condition, Gesture, MAX_OPTIONS, MAX_PRELUDES, PageChange, Shown, Slot, Source, Step, Target,
    Workflow, holds_value, place, sentence_shape,
};

const MAX_RIVALS: usize = 8;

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

/// What the stages of one run share.
pub struct Context<'a> {
    pub app: &'a str,
    pub task: &'a str,
    /// Those of the task's slots.
    pub values: &'a [&'a str],
}

/// `earlier` are the stages before it, each with the id of its workflow.
pub fn build(
    context: &Context,
    run: &[Observed],
    range: Range<usize>,
    found: &[StepSlots],
    earlier: &[(Range<usize>, String)],
) -> (Workflow, Call) {
    let Context { app, values, .. } = *context;
    let opener = range.start.checked_sub(1).map(|before| &run[before]);
    let (stage, found) = (&run[range.clone()], &found[range.clone()]);
    let mut slots = Slots::default();
    let mut steps: Vec<Step> =
        stage.iter().zip(found).map(|(step, found)| abstract_step(step, found, values, &mut slots)).collect();
    for (at, step) in steps.iter_mut().enumerate().skip(1) {
        let entries = drawn_entries(&stage[at - 1..]);
        step.target.iter_mut().for_each(|target| target.add_options(entries.iter().map(String::as_str)));
    }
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
        is_watched: first.is_watched(),
        support: u32::from(stage.iter().any(|step| step.step.by != Some(Chooser::Memory))),
        ..Workflow::default()
    };
    let mut key: Vec<String> = workflow.steps.iter().map(Step::signature).collect();
    key.push(place(&workflow));
    key.extend(stage.iter().filter_map(counted_link));
    workflow.id = identifier('w', &[app, &key.join("\n")]);
    workflow.describe();
    let stages = [earlier, &[(range.clone(), workflow.id.clone())]].concat();
    if workflow.may_write() {
        add_write(&mut workflow, context, &run[..range.end], &stages);
    }
    let kinds = stage.iter().flat_map(|step| &step.preparations).map(|request| RequestKind::of(request, values));
    workflow.preparations = kinds.collect();
    let call = Call {
        workflow: workflow.id.clone(),
        pattern: workflow.before.pattern.clone(),
        shows: Shown::all(first.before, values),
        arguments: slots.arguments,
    };
    (workflow, call)
}

/// The entries of a list that the first of these steps opens and the second picks from, if it showed them all. One that
/// can be typed into, or has a button to confirm it, may hold many more.
fn drawn_entries(steps: &[Observed]) -> Vec<String> {
    let gestures: Vec<Option<Gesture>> = steps.iter().take(3).map(|step| step.gesture).collect();
    let (page, opener) = (steps[1].before, steps[0].node.map(|node| &steps[0].before.nodes[node].reference));
    let takes_typing = page
        .nodes
        .iter()
        .any(|node| node.state.focused && role::is_field(&node.role) && Some(&node.reference) != opener);
    let is_whole = gestures.starts_with(&[Some(Gesture::Opens), Some(Gesture::Picks)])
        && !gestures.contains(&Some(Gesture::Confirms))
        && !takes_typing
        && steps[0].role != "combobox"
        && !page.nodes.iter().any(|node| node.state.is_partial);
    let entries = steps[1].node.filter(|_| is_whole).map(|node| page.peers(node)).unwrap_or_default();
    entries.into_iter().map(|entry| page.name(entry).into_owned()).collect()
}

/// Gives the workflow of the last stage what its pages showed of its write.
fn add_write(workflow: &mut Workflow, context: &Context, steps: &[Observed], stages: &[(Range<usize>, String)]) {
    let own = stages[stages.len() - 1].0.clone();
    let after = steps[steps.len() - 1].after;
    let Some(write) = steps[own].iter().rfind(|step| step.before.is_tree && after.is_tree) else { return };
    let entered: Vec<&str> = entries::entries(steps, context.task).into_iter().map(|(_, value)| value).collect();
    let earlier: Vec<&Snapshot> = stages.iter().map(|(stage, _)| steps[stage.start].before).collect();
    let (records, values) =
        (entries::records(steps, context.task, context.values), [&entered, context.values].concat());
    let change = PageChange {
        earlier: &earlier,
        before: write.before,
        after,
        values: &values,
        record: records.first().map(String::as_str),
    };
    workflow.after = std::mem::take(&mut workflow.after).with_proof(&change, &entered);
}

/// For a link whose name has a count, how deep its address is. "Issues 3" of a project is not the site's "Issues".
fn counted_link(step: &Observed) -> Option<String> {
    let node =
        step.node.filter(|&node| step.before.name_without_count(node) != step.name && !step.name.ends_with(')'))?;
    Some(Address::parse(&step.before.link(node)?).segments().count().to_string())
}

/// The kind of page that makes these steps this workflow and no other. Steps with telling names are the same
/// wherever they are taken; "Edit" is known by where it leads, and "Save" by where it is pressed.
fn place(workflow: &Workflow) -> String {
    let says_little = |step: &Step| step.target.as_ref().is_some_and(|target| is_vague(target.label()));
    match workflow.steps.last() {
        _ if workflow.signs_in => String::new(),
        // A bare button says little in any language.
        Some(last)
            if workflow.may_write()
                && workflow.steps.len() == 1
                && workflow.is_watched
                && last.target.as_ref().is_some_and(|target| target.row.is_none()) =>
        {
            place::of(&workflow.before.pattern)
        }
        Some(last) if workflow.may_write() && says_little(last) => place::of(&workflow.before.pattern),
        _ if workflow.steps.iter().all(says_little) => place::of(&workflow.after.pattern),
        _ => String::new(),
    }
}

fn abstract_step(step: &Observed, found: &StepSlots, values: &[&str], slots: &mut Slots) -> Step {
    let target = step.node.map(|node| {
        let (page, own) = (step.before, &step.before.nodes[node]);
        let general = |text: String| if holds_value(&text, values) { String::new() } else { text };
        let label = telling_label(step).map(general).filter(|label| !label.is_empty());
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
            row_detail: found.row_detail.as_ref().map(|detail| slots.add(detail)),
            shows_value: step.shows_value,
            is_numbered: found.is_numbered,
            glyph: own.glyph.clone(),
            rivals: rivals(page, node, &step.name),
            name: match &found.name {
                Some(hole) => slots.template(&step.name, [hole]),
                None if step.shows_value => Template::default(),
                None if found.is_numbered => Template::text(&crate::memory::dress_of(&step.name, "")),
                None => Template::text(&shorten(&page.name_without_count(node), 200)),
            },
            caption: if step.shows_value
                || step.name.is_empty() && own.glyph.is_empty() && (found.row.is_none() || role::is_field(step.role))
            {
                general(step.label.clone())
            } else {
                label.clone().unwrap_or_default()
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
                .or_else(|| found.name.as_ref().and_then(|_| page.column(node)))
                .map(general)
                .unwrap_or_default(),
            lineage: telling_lineage(page, node),
            was_empty: matches!(step.action(), Action::Fill | Action::Select) && page.is_tree && own.value.is_empty(),
            position: found.position.filter(|_| label.is_none() && !step.shows_value),
            options: page.options(node).take(MAX_OPTIONS).map(|option| shorten(option, 60)).collect(),
            hints,
        }
    });
    let value = step.value.as_ref().filter(|_| *step.action() != Action::Click).map(|value| {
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
    let row = target.as_ref().and_then(|target| target.row);
    let onto = step
        .step
        .onto
        .as_deref()
        .and_then(|onto| step.before.by_reference(onto))
        .map(|node| drop_target(step, node, found, values, slots));
    Step {
        action: step.action().clone(),
        preludes: step
            .preludes
            .iter()
            .rev()
            .take(MAX_PRELUDES)
            .rev()
            .filter_map(|prelude| abstract_prelude(prelude, row, values))
            .collect(),
        target,
        value,
        onto,
        effect: step.effect,
        gesture: step.gesture,
        question: step.step.question.as_ref().map(|question| sentence_shape(question, values)),
        downloads: step.step.download.is_some(),
        ..Step::default()
    }
}

/// A node's lineage, if that tells it from an element of its role whose name begins with its own.
fn telling_lineage(page: &Snapshot, node: usize) -> String {
    let (own, name) = (page.lineage(node), page.name(node));
    let is_alike = |&other: &usize| {
        page.nodes[other].role == page.nodes[node].role && name_key(&page.name(other)).starts_with(&name_key(&name))
    };
    let is_telling = (0..page.nodes.len()).filter(is_alike).any(|other| page.lineage(other) != own);
    if is_telling { own } else { String::new() }
}

/// The names of the other controls of a node's kind that share a word with its own.
fn rivals(page: &Snapshot, node: usize, name: &str) -> Vec<String> {
    let (own, family) = (Words::of_name(name), role::family(&page.nodes[node].role));
    let others = page
        .nodes
        .iter()
        .filter(|other| matches!(family, Family::Field | Family::Toggle) && role::family(&other.role) == family);
    let names =
        others.map(|other| Words::of_name(&other.name)).filter(|theirs| !theirs.is(&own) && theirs.shared(&own) > 0);
    names.take(MAX_RIVALS).map(|theirs| name_key(&theirs.text)).collect()
}

/// An optional step is for the row of the step that it comes before, if that has one.
fn abstract_prelude(step: &Observed, row: Option<usize>, values: &[&str]) -> Option<Step> {
    let mut target = Target::seen(step.before, step.node?, values);
    target.row = row.filter(|_| step.node.is_some_and(|node| step.before.card(node).is_some()));
    if target.row.is_some() {
        target.caption.clear();
    }
    let is_known = !target.label().is_empty() || !target.glyph.is_empty() || role::is_control(&target.role);
    is_known.then(|| Step {
        action: step.action.clone(),
        target: Some(target),
        effect: Effect::Read,
        is_optional: true,
        ..Step::default()
    })
}

/// Where a drag ends: on what the task names, at a place in the dragged item's own list, or on a fixed part of the page.
fn drop_target(step: &Observed, node: usize, found: &StepSlots, values: &[&str], slots: &mut Slots) -> Target {
    let (target, peers) =
        (Target::seen(step.before, node, values), step.node.map(|own| step.before.peers(own)).unwrap_or_default());
    match (&found.onto, peers.iter().position(|&peer| peer == node)) {
        (Some(named), _) => Target { name: Template::slot(slots.add(named)), position: None, ..target },
        (None, Some(place)) => Target { role: target.role, position: Some((place, peers.len())), ..Target::default() },
        (None, None) => target,
    }
}
