//! Makes optional the steps that seemed to do nothing, and drops the detours. A step is judged by what the page did, not by its error.

use trodden_page::run::{Action, Effect};
use trodden_page::text::name_key;
use trodden_page::{Snapshot, role};

use super::Observed;
use crate::lexicon::paging;
use crate::memory::place;

/// Returns the steps that are kept, and those that changed the page and were dropped all the same.
pub fn clean<'a>(
    steps: Vec<Observed<'a>>,
    pages: &[(Snapshot, Option<usize>)],
) -> (Vec<Observed<'a>>, Vec<Observed<'a>>) {
    let states: Vec<Option<u64>> = pages.iter().map(|(page, _)| page.fingerprint()).collect();
    let (mut kept, mut dropped): (Vec<Observed>, Vec<Observed>) = Default::default();
    let mut idle: Vec<Observed> = Vec::new();
    let turns: Vec<bool> = (0..steps.len()).map(|at| turns_page(&steps[at..])).collect();
    for (mut step, turns_page) in steps.into_iter().zip(turns) {
        let (before, after) = (states[step.index], step.after.fingerprint());
        if did_nothing(&step, before.zip(after).map(|(before, after)| before != after)) {
            idle.extend(may_prepare(&step).then_some(step));
            continue;
        } else if turns_page {
            continue;
        }
        step.preludes = std::mem::take(&mut idle);
        let own = step.clone();
        step.preludes.retain(|prelude| !prelude.has_element_of(&own) && prelude.before.url == own.before.url);
        dropped.push(step.clone());
        while kept.last().is_some_and(|last| is_replaced(last, &step)) {
            step.preludes.splice(0..0, kept.pop().into_iter().flat_map(|last| last.preludes));
        }
        let reads = kept.iter().rev().take_while(|step| is_harmless(step)).count();
        let mut harmless = kept.len() - reads..kept.len();
        if is_harmless(&step)
            && step.gesture.is_none()
            && step.action != Action::Prompt
            && after.is_some()
            && before != after
            && let Some(start) = harmless.clone().find(|&start| states[kept[start].index] == after)
        {
            kept.truncate(start);
            continue;
        }
        if let Some((start, node)) = harmless.find_map(|start| Some((start, shortcut(&kept[start..], &step)?))) {
            (step.before, step.node) = (kept[start].before, Some(node));
            kept.truncate(start);
        }
        kept.push(step);
    }
    dropped.retain(|step| kept.binary_search_by_key(&step.index, |kept| kept.index).is_err());
    (kept, dropped)
}

/// Whether a step that changed nothing in the tree may yet have opened a menu, or readied a field.
fn may_prepare(step: &Observed) -> bool {
    const MAX_NODES: usize = 30;
    let is_small = step.node.is_some_and(|node| step.before.subtree(node).len() <= MAX_NODES);
    matches!(step.action, Action::Click | Action::Hover) && is_small && step.step.error.is_none()
}

/// Whether the first of these steps only turned a list's page. A replay finds a record's page by itself.
fn turns_page(steps: &[Observed]) -> bool {
    let (step, Some(node)) = (&steps[0], steps[0].node) else { return false };
    let number = step.name.parse().ok().and_then(|number| paging::numbered_page(step.before, number));
    let is_pager = || {
        [number, paging::first_page(step.before), paging::next_page(step.before, 1)].contains(&Some(node))
            && step.before.address().path == step.after.address().path
    };
    step.is_watched()
        && step.action == Action::Click
        && is_harmless(step)
        && is_pager()
        && step.after.nodes.iter().any(|node| matches!(node.role.as_str(), "row" | "listitem"))
        && steps.get(1).is_none_or(|next| !role::is_field(next.role))
}

fn is_harmless(step: &Observed) -> bool {
    !step.effect.may_write() && !step.signs_in && step.step.download.is_none()
}

/// `changed` is whether the page's state did, if both pages are known.
fn did_nothing(step: &Observed, changed: Option<bool>) -> bool {
    let failed = step.step.error.as_ref().is_some_and(|error| !error.trim().is_empty());
    match (step.action(), changed) {
        _ if step.step.effect == Some(Effect::Write) && !step.is_watched() => false,
        _ if !step.writes.is_empty() || step.step.download.is_some() || step.gesture.is_some() && !failed => false,
        // The recorder can only guess at a hover, from what came into view under the pointer.
        (Action::Hover, _) if step.is_watched() => true,
        (Action::Scroll, Some(false) | None) => true,
        (Action::Other(_), None) => step.node.is_none() && !step.leaves_page(),
        (_, None) => failed && !step.leaves_page() && !step.effect.may_write(),
        (_, Some(true)) => false,
        // Trees lack passwords, an editor's text and a menu's ticks, and a save may draw the same page again.
        (action, Some(false)) => {
            failed
                || !(action.edits()
                    || step.is_choice()
                    || step.effect == Effect::Write
                    || step.signs_in && step.role == "button"
                    || action.answers_dialog()
                    || *action == Action::Drag)
        }
    }
}

/// Whether a step only prepared a field, or gave it a value, that the next step sets anyway.
fn is_replaced(last: &Observed, step: &Observed) -> bool {
    let prepares = *last.action() == Action::Click && role::is_field(last.role) || last.action() == step.action();
    // Without pages, a click before typing may be what opened the field.
    step.action().enters_value()
        && last.writes.is_empty()
        && last.has_element_of(step)
        && prepares
        && !last.leaves_page()
        && last.before.is_tree
}

/// The same link on the page where a chain of links began, which makes the chain a detour.
fn shortcut(chain: &[Observed], step: &Observed) -> Option<usize> {
    let is_link = |step: &Observed| *step.action() == Action::Click && step.role == "link" && step.leaves_page();
    let start = chain.first()?.before;
    if !is_link(step) || !chain.iter().all(is_link) {
        return None;
    }
    let link = step.before.link(step.node?)?;
    // A record's link on a page of recent activity is there by chance, and the chain to its list is the route.
    let pattern = trodden_page::address::pattern(&step.after.url, &[]);
    let is_in_field = step.after.nodes.iter().any(|node| !node.value.is_empty() && node.value == step.name);
    let is_record = place::of(&pattern).contains('*') || pattern.contains('*') && is_in_field;
    let row = |page: &Snapshot, node: usize| page.inside(node, &["row"]).map(|row| page.children(row).count());
    (0..start.nodes.len()).find(|&node| {
        start.nodes[node].role == "link"
            && name_key(&start.name(node)) == name_key(&step.name)
            && start.link(node).as_ref() == Some(&link)
            && (!is_record
                || row(start, node).is_some_and(|cells| step.node.and_then(|own| row(step.before, own)) == Some(cells)))
    })
}
