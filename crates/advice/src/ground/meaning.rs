//! What a control is called, and which button sends a form.

use trodden_page::{Snapshot, role};

use crate::lexicon::{Words, concept, lexicon};

/// What a person might call a control: its text, the name of its icon, its placeholder, or else the text beside it.
pub fn labels(page: &Snapshot, node: usize) -> Vec<String> {
    let (own, name) = (&page.nodes[node], page.name(node));
    let mut labels = vec![page.name_without_pictures(node).unwrap_or_else(|| name.clone()).into_owned()];
    if role::family(&own.role) != role::Family::Command && (own.name.is_empty() || own.name == own.placeholder) {
        labels.push(page.caption(node));
    }
    labels.retain(|label| !label.is_empty());
    labels
}

/// The controls that can be acted on. Behind an open dialog, none can.
pub fn controls(page: &Snapshot) -> impl Iterator<Item = usize> {
    let scope = page.dialog().map_or(0..page.nodes.len(), |dialog| page.subtree(dialog));
    scope.filter(|&node| !page.nodes[node].reference.is_empty() && role::is_control(&page.nodes[node].role))
}

/// Whether a button only sends its form. `deeds` are concepts that it may name besides, such as "create".
pub fn only_sends(label: &str, deeds: &[u64], implied: &[u64]) -> bool {
    let own = Words::of_label(label, false);
    let verbs: Vec<u64> = lexicon().sending.iter().map(concept).chain(deeds.iter().copied()).collect();
    // "Edit" and "Change" are synonyms of "Update" that open a form and send none.
    let opens = lexicon().editing.begins(label);
    !opens && own.is_among(&[&verbs, implied].concat()) && verbs.iter().any(|verb| own.concepts.contains(verb))
}

/// The button that sends the form of a field: of those that only send, the nearest, unless another is as near.
pub fn sender(page: &Snapshot, field: usize, deeds: &[u64], implied: &[u64]) -> Option<usize> {
    let sends = |&node: &usize| {
        page.nodes[node].role == "button"
            && page.inside(node, &["search", "navigation", "banner"]).is_none()
            && labels(page, node).first().is_some_and(|label| only_sends(label, deeds, implied))
    };
    let shared = |node: usize| page.ancestors(node).find(|&outer| page.subtree(outer).contains(&field));
    let buttons: Vec<usize> = controls(page).filter(sends).collect();
    let nearest = buttons.iter().map(|&node| shared(node)).max()?;
    let mut level = buttons.into_iter().filter(|&node| shared(node) == nearest);
    level.next().filter(|_| level.next().is_none())
}
