//! Finds the goal of a gesture: that a list holds an entry, that a field holds a date, that a switch is on.

use trodden_page::Snapshot;
use trodden_page::role::{self, Family};
use trodden_page::run::Action;
use trodden_page::text::{name_key, same_text};

use super::Observed;
use crate::lexicon::form::{Form, find_value};
use crate::memory::{Gesture, holds_value};

/// How many clicks a calendar may take.
const MAX_CALENDAR_CLICKS: usize = 60;
/// A widget's box holds no more nodes than this.
const WIDGET_NODES: usize = 14;

pub fn understand<'a>(mut steps: Vec<Observed<'a>>, task: &str) -> Vec<Observed<'a>> {
    steps.iter_mut().filter(|step| step.is_watched()).for_each(aim_at_whole);
    let mut at = 0;
    while at < steps.len() {
        fold_calendar(&mut steps, at, task);
        at += 1;
    }
    for at in 0..steps.len() {
        mark_list(&mut steps, at);
        let step = &mut steps[at];
        fold_native_list(step);
        step.gesture = step
            .gesture
            .or_else(|| takes_all(step).then_some(Gesture::TakesAll))
            .or_else(|| new_state(step).map(Gesture::Turns));
    }
    steps
}

/// A click lands on whichever part of a thing is under the pointer. The thing is the cell, or the field in its box.
fn aim_at_whole(step: &mut Observed) {
    let Some(node) = step
        .node
        .filter(|_| !role::is_control(step.role) && matches!(step.action, Action::Click | Action::DoubleClick))
    else {
        return;
    };
    let page = step.before;
    let cell = page.inside(node, &["cell"]).filter(|&cell| !step.name.is_empty() && page.name(cell) == step.name);
    let boxes = [node]
        .into_iter()
        .chain(page.ancestors(node).take(2))
        .take_while(|&outer| page.subtree(outer).len() <= WIDGET_NODES);
    let is_list = |&inner: &usize| {
        page.nodes[inner].role == "combobox" && page.options(inner).next().is_none()
            || page.nodes[inner].state.is_read_only
    };
    let field = boxes
        .into_iter()
        .find_map(|outer| page.subtree(outer).find(is_list))
        .filter(|&field| !page.nodes[field].reference.is_empty());
    if let Some(whole) =
        cell.filter(|&cell| !page.nodes[cell].reference.is_empty()).or(field.filter(|_| !step.leaves_page()))
    {
        step.aim_at(whole);
    }
}

/// Makes one `fill` of the clicks from this one on, if they end with a field showing a date of the task.
fn fold_calendar(steps: &mut Vec<Observed>, first: usize, task: &str) {
    let (start, Some(opener)) = (steps[first].before, steps[first].node) else { return };
    let only_clicks = |step: &&Observed| {
        step.is_watched() && !step.leaves_page() && (step.action != Action::Fill || step.value().len() <= 4)
    };
    let dated = |step: &Observed| {
        let near = opener.saturating_sub(WIDGET_NODES)..start.nodes.len().min(opener + WIDGET_NODES);
        near.filter(|&field| role::is_field(&start.nodes[field].role)).find_map(|field| {
            let value = &step.after.nodes[step.after.by_reference(&start.nodes[field].reference)?].value;
            let is_date = value.len() > 5
                && matches!(
                    Form::find(task, value),
                    Some((_, Form::Date { .. } | Form::UnorderedDate { .. } | Form::AsWritten))
                );
            (is_date && *value != start.nodes[field].value && step.action == Action::Click)
                .then(|| (field, value.clone()))
        })
    };
    let clicks = steps[first..].iter().take(MAX_CALENDAR_CLICKS).take_while(only_clicks).enumerate();
    // Each click after the first is on something that the first has brought up.
    let is_in_popup = |(at, step): &(usize, &Observed)| {
        *at == 0 || step.step.reference.as_deref().is_some_and(|own| start.by_reference(own).is_none())
    };
    let Some((count, (field, value))) =
        clicks.take_while(is_in_popup).skip(1).find_map(|(at, step)| Some((at, dated(step)?)))
    else {
        return;
    };
    let folded: Vec<Observed> = steps.drain(first + 1..=first + count).collect();
    let step = &mut steps[first];
    step.aim_at(field);
    step.gesture = Some(Gesture::PicksDate);
    (step.action, step.value, step.after) = (Action::Fill, Some(value), folded[count - 1].after);
    step.requests.extend(folded.iter().flat_map(|later| &later.requests));
}

/// Whether a page shows a text, in a field or by itself, more often than an earlier one.
fn has_gained(page: &Snapshot, earlier: &Snapshot, text: &str) -> bool {
    let count = |page: &Snapshot| {
        let shown = page.nodes.iter().filter(|node| node.role != "option");
        shown.filter(|node| same_text(&node.name, text) || same_text(&node.value, text)).count()
    };
    count(page) > count(earlier)
}

/// Marks the steps that end at this one, if it picks an entry of a list that they opened or narrowed.
fn mark_list(steps: &mut [Observed], pick: usize) {
    let own = &steps[pick];
    let Some(entry) = own.node.filter(|_| {
        own.action == Action::Click && !own.name.is_empty() && !role::is_field(own.role) && own.before.is_tree
    }) else {
        return;
    };
    let is_free = |at: &usize| steps[*at].gesture.is_none() && steps[*at].node.is_some() && !steps[*at].leaves_page();
    let before = |at: usize| (0..at).rev().find(|&earlier| steps[earlier].action != Action::Hover).filter(is_free);
    let types = |at: &usize| {
        steps[*at].action == Action::Fill && own.name.to_lowercase().contains(&steps[*at].value().trim().to_lowercase())
    };
    let narrows = before(pick).filter(types);
    // Only a click that brought up the entry, or the field that narrows the list, has opened it.
    let brings_up = |at: &usize| {
        let next = &steps[narrows.unwrap_or(pick)];
        let reference = next.node.map(|node| next.before.nodes[node].reference.as_str()).unwrap_or_default();
        steps[*at].action == Action::Click && steps[*at].before.by_reference(reference).is_none()
    };
    let opens = before(narrows.unwrap_or(pick)).filter(brings_up);
    let Some(first) = opens.or(narrows) else { return };
    let start = steps[first].before;
    let stays_open = own
        .after
        .by_reference(&own.before.nodes[entry].reference)
        .is_some_and(|node| same_text(&own.after.name(node), &own.name));
    let confirms = Some(pick + 1).filter(|&next| {
        let closes = |step: &Observed| {
            step.action == Action::Click
                && step
                    .step
                    .reference
                    .as_deref()
                    .is_some_and(|own| start.by_reference(own).is_none() && step.after.by_reference(own).is_none())
        };
        stays_open && own.is_watched() && steps.get(next).is_some_and(|step| closes(step) && !step.leaves_page())
    });
    let end = steps[confirms.unwrap_or(pick)].after;
    let is_kept = own.is_watched()
        && !own.leaves_page()
        && (!stays_open || confirms.is_some())
        && has_gained(end, start, &own.name)
        && (confirms.is_some() || own.before.inside(entry, &["row"]).is_none());
    let fills_in = || {
        own.is_watched()
            && narrows.is_some()
            && !own.leaves_page()
            && end
                .nodes
                .iter()
                .any(|node| node.value.len() > steps[first].value().len() && holds_value(&own.name, &[&node.value]))
    };
    let is_option =
        own.role == "option" && (own.is_watched() || narrows.is_some() && opens.is_none() && !own.leaves_page());
    if !(is_option || is_kept || fills_in()) {
        return;
    }
    let (name, holder) = (own.name.clone(), &mut steps[first]);
    let label = holder.node.map(|node| start.label(node)).unwrap_or_default();
    let shows = |node: usize| {
        end.nodes[node].role == holder.role
            && !find_value(&end.name(node), &name).is_empty()
            && name_key(&end.label(node)) == name_key(&label)
    };
    if !label.is_empty() && opens.is_some() && (0..end.nodes.len()).any(shows) && !is_shared(start, holder, &label) {
        (holder.shows_value, holder.label) = (true, label);
    }
    for (at, gesture) in [
        (opens, Gesture::Opens),
        (narrows, Gesture::Narrows),
        (Some(pick), Gesture::Picks),
        (confirms, Gesture::Confirms),
    ] {
        at.into_iter().for_each(|at| steps[at].gesture = Some(gesture));
    }
}

/// Makes a `select` of a click on an entry that the page has drawn for one of the browser's own lists.
fn fold_native_list(step: &mut Observed) {
    let (before, after) = (step.before, step.after);
    let new_value = |list: usize| {
        let own = &before.nodes[list];
        before.options(list).next().filter(|_| own.role == "combobox" && !own.reference.is_empty())?;
        let value = &after.nodes[after.by_reference(&own.reference)?].value;
        (*value != own.value && name_key(value) == name_key(&step.name)).then(|| (list, value.clone()))
    };
    let may_pick = step.is_watched() && step.action == Action::Click && step.gesture.is_none() && !step.name.is_empty();
    if let Some((list, value)) = (0..before.nodes.len()).filter(|_| may_pick && !step.leaves_page()).find_map(new_value)
    {
        step.aim_at(list);
        (step.action, step.value) = (Action::Select, Some(value));
    }
}

/// Whether another widget of the page has the same label.
fn is_shared(page: &Snapshot, step: &Observed, label: &str) -> bool {
    let is_other = |&node: &usize| {
        step.node.is_some_and(|own| !page.subtree(own).contains(&node) && !page.subtree(node).contains(&own))
    };
    let is_rival = |node: usize| {
        page.nodes[node].role == step.role && page.options(node).next().is_none() && page.label(node) == label
    };
    role::is_control(step.role) && (0..page.nodes.len()).filter(is_other).any(is_rival)
}

/// The state in which a click has left a box, a switch or a button that stays pressed.
fn new_state(step: &Observed) -> Option<bool> {
    let own = &step.before.nodes[step.node.filter(|_| step.action == Action::Click && step.before.is_tree)?];
    let is_toggle = role::family(step.role) == Family::Toggle && !step.role.ends_with("radio")
        || own.state.is_toggle && step.role == "button";
    let now = step
        .after
        .by_reference(&own.reference)
        .map(|node| &step.after.nodes[node])
        .filter(|now| now.role == own.role && !step.leaves_page());
    // A button that shows as pressed while its menu is open holds no state of the record's.
    let opens = own.state.is_toggle && step.after.nodes.len() > step.before.nodes.len() + 4;
    match now {
        Some(now) if is_toggle && !opens && now.state.checked != own.state.checked => Some(now.state.checked),
        None if is_toggle && step.is_watched() => Some(!own.state.checked),
        _ => None,
    }
}

/// Whether a step ticks the box in a table's head, and so the box of each row.
fn takes_all(step: &Observed) -> bool {
    let ticked =
        |page: &Snapshot| page.nodes.iter().filter(|node| node.role == "checkbox" && node.state.checked).count();
    let is_in_head = step.node.is_some_and(|node| step.before.inside(node, &["columnheader"]).is_some());
    step.role == "checkbox" && is_in_head && (step.action == Action::Check || ticked(step.after) > ticked(step.before))
}
