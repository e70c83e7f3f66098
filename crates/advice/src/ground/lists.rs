//! The entries of a list that the page draws itself.

use std::ops::Range;

use trodden_page::text::{plain, same_text};
use trodden_page::{Snapshot, role};

use super::Miss;
use crate::task::Entry;

/// A widget's box holds no more nodes than this, besides its entries.
const BOX_NODES: usize = 24;

/// The widget around a field or a button: the largest small box that has no other field.
fn widget(page: &Snapshot, node: usize) -> Range<usize> {
    let is_own = |&outer: &usize| {
        let inner = || page.subtree(outer).filter(|&inner| !is_offered(page, inner));
        inner().count() <= BOX_NODES
            && inner().all(|other| {
                page.subtree(node).contains(&other)
                    || !role::is_field(&page.nodes[other].role) && page.nodes[other].role != "heading"
            })
    };
    page.subtree(page.ancestors(node).take(3).take_while(is_own).last().unwrap_or(node))
}

fn is_offered(page: &Snapshot, node: usize) -> bool {
    page.nodes[node].role == "option" || page.inside(node, &["option", "listbox", "menu"]).is_some()
}

/// Whether the widget at a node shows an entry as its value.
pub fn holds(page: &Snapshot, node: usize, label: &str) -> bool {
    let shows = |inner: usize| same_text(&page.nodes[inner].name, label) || same_text(&page.nodes[inner].value, label);
    widget(page, node).any(|inner| shows(inner) && !is_offered(page, inner))
}

/// The field that has the cursor, if one can type into it.
pub fn focused_field(page: &Snapshot) -> Option<usize> {
    page.nodes.iter().rposition(|node| node.state.focused && role::is_field(&node.role) && !node.state.is_read_only)
}

/// The entries on offer: the options, or else what has come up since `closed` with the role of the example's entry.
pub fn offered(page: &Snapshot, closed: &Snapshot, role: &str) -> Vec<usize> {
    let known: foldhash::HashSet<&str> = closed.nodes.iter().map(|node| node.reference.as_str()).collect();
    let is_entry = |&node: &usize| {
        let own = &page.nodes[node];
        let is_of_native = own
            .parent
            .is_some_and(|list| page.nodes[list].role == "combobox" && page.nodes[list].state.expanded != Some(true));
        let is_new = !known.contains(own.reference.as_str());
        !own.reference.is_empty()
            && !own.state.disabled
            && !is_of_native
            && (own.role == "option" || own.role == role && (is_new || is_offered(page, node)))
    };
    let mut entries: Vec<usize> = (0..page.nodes.len()).filter(is_entry).collect();
    // An entry and what it is wrapped in are one.
    entries.dedup_by(|inner, outer| {
        (page.subtree(*outer).contains(inner) && page.name(*outer) == page.name(*inner))
            .then(|| *outer = *inner)
            .is_some()
    });
    // Another list of the page may stand open all the time.
    if entries.iter().any(|&node| !known.contains(page.nodes[node].reference.as_str())) {
        let holder = |node: usize| page.inside(node, &["listbox"]);
        let fresh: Vec<Option<usize>> = entries
            .iter()
            .filter(|&&node| !known.contains(page.nodes[node].reference.as_str()))
            .map(|&node| holder(node))
            .collect();
        entries.retain(|&node| fresh.contains(&holder(node)));
    }
    entries
}

/// The one of these entries that a step wants. One that has only part of the name counts if `accepts_part`.
pub fn pick(page: &Snapshot, entries: &[usize], wanted: &Entry, accepts_part: bool) -> Result<usize, Miss> {
    let label = wanted.text().unwrap_or_default();
    // The letters that were typed may be marked, which splits the name.
    let letters = |text: &str| plain(text).replace(' ', "");
    let is_whole = |&node: &usize| {
        letters(&page.name(node)) == letters(label)
            || page.name_without_pictures(node).is_some_and(|name| same_text(&name, label))
    };
    let has_line = |&node: &usize| {
        page.children(node).any(|line| {
            page.nodes[line].role != "text"
                && !matches!(page.nodes[line].role.as_str(), "strong" | "mark" | "emphasis")
                && same_text(&page.name(line), label)
        })
    };
    let names: Vec<String> = entries.iter().map(|&node| page.name(node).into_owned()).collect();
    let part = wanted.among(&names.iter().map(String::as_str).collect::<Vec<_>>());
    let mut found: Vec<usize> = entries.iter().copied().filter(is_whole).collect();
    if found.is_empty() && accepts_part {
        let is_part = |&(node, name): &(&usize, &String)| part.map_or_else(|| has_line(node), |part| part == name);
        found = entries.iter().zip(&names).filter(is_part).map(|(node, _)| *node).collect();
    }
    found.dedup_by(|inner, outer| page.subtree(*outer).contains(inner).then(|| *outer = *inner).is_some());
    match found[..] {
        [entry] => Ok(entry),
        _ => Err(Miss::NoOption(label.to_owned())),
    }
}
