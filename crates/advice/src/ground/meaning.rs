//! What a control means, whatever it is called.
//!
//! Two labels mean the same if they differ only by synonyms and by words that add nothing. A word more is another
//! meaning: "Backup email" is not "Email", and "Save draft" is not "Save".

use trodden_page::{Snapshot, role};

use crate::lexicon::{Words, concept, lexicon, names_a_search};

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

/// The fields that hold a record's values, as against those that search or lead elsewhere.
pub fn fields(page: &Snapshot) -> impl Iterator<Item = usize> {
    controls(page).filter(|&node| {
        role::is_field(&page.nodes[node].role)
            && page.nodes[node].role != "searchbox"
            && page.inside(node, &["search", "navigation", "banner"]).is_none()
            && !names_a_search(&page.name(node))
    })
}

/// The fields with this meaning. A field that stands alone under a heading goes by that heading too.
pub fn fields_called(page: &Snapshot, label: &str, implied: &[u64]) -> Vec<usize> {
    let (wanted, all): (_, Vec<usize>) = (Words::of_label(label, true), fields(page).collect());
    let means = |text: &str| Words::of_label(text, true).means(&wanted, implied);
    let by_label: Vec<usize> =
        all.iter().copied().filter(|&node| labels(page, node).iter().any(|label| means(label))).collect();
    let by_section = || all.iter().copied().filter(|&node| means(&page.section(node))).collect::<Vec<_>>();
    if by_label.is_empty() { Some(by_section()).filter(|found| found.len() == 1).unwrap_or_default() } else { by_label }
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
