//! Drops the steps that did nothing, and the detours. A step is judged by what the page did, not by its error.

use super::Observed;
use crate::memory::place;
use crate::page::{Snapshot, role};
use crate::run::{Action, Effect};
use crate::text::name_key;

/// Returns the steps that are kept, and those that changed the page and were dropped all the same.
pub fn clean<'a>(
    steps: Vec<Observed<'a>>,
    pages: &[(Snapshot, Option<usize>)],
) -> (Vec<Observed<'a>>, Vec<Observed<'a>>) {
    let states: Vec<Option<u64>> = pages.iter().map(|(page, _)| page.fingerprint()).collect();
    let (mut kept, mut dropped): (Vec<Observed>, Vec<Observed>) = Default::default();
    for mut step in steps {
        let (before, after) = (states[step.index], states[step.index + 1]);
        if did_nothing(&step, before.zip(after).map(|(before, after)| before != after)) {
            continue;
        }
        dropped.push(step.clone());
        while kept.last().is_some_and(|last| is_replaced(last, &step)) {
            kept.pop();
        }
        let reads = kept.iter().rev().take_while(|step| is_harmless(step)).count();
        let mut harmless = kept.len() - reads..kept.len();
        if is_harmless(&step)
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

fn is_harmless(step: &Observed) -> bool {
    !step.effect.may_write() && !step.signs_in
}

/// `changed` is whether the page's state did, if both pages are known.
fn did_nothing(step: &Observed, changed: Option<bool>) -> bool {
    let failed = step.step.error.as_ref().is_some_and(|error| !error.trim().is_empty());
    match (step.action(), changed) {
        _ if step.step.effect == Some(Effect::Write) => false,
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
                    || *action == Action::Dialog)
        }
    }
}

/// Whether a step only prepared a field, or gave it a value, that the next step sets anyway.
fn is_replaced(last: &Observed, step: &Observed) -> bool {
    let prepares = *last.action() == Action::Click && role::is_field(last.role) || last.action() == step.action();
    // Without pages, a click before typing may be what opened the field.
    step.action().enters_value() && last.has_element_of(step) && prepares && !last.leaves_page() && last.before.is_tree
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
    let is_record = place::of(&crate::page::address::pattern(&step.after.url, &[])).contains('*');
    let row = |page: &Snapshot, node: usize| page.inside(node, &["row"]).map(|row| page.children(row).count());
    (0..start.nodes.len()).find(|&node| {
        start.nodes[node].role == "link"
            && name_key(&start.name(node)) == name_key(&step.name)
            && start.link(node).as_ref() == Some(&link)
            && (!is_record
                || row(start, node).is_some_and(|cells| step.node.and_then(|own| row(step.before, own)) == Some(cells)))
    })
}
