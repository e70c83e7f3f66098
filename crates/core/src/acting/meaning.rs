//! What a control means, whatever it is called. Healing and transfer both find controls by it.
//!
//! Two labels mean the same if they differ only by synonyms and by words that add nothing. A word more is another
//! meaning: "Backup email" is not "Email", and "Save draft" is not "Save".

use crate::lexicon::{among, concept, concepts, is_record_noun, is_stop_word, names_a_search, says};
use crate::page::{Snapshot, role};
use crate::text::{bare_name, words};

/// Words that add nothing to a control's name, and those that add nothing to a field's.
const FILLER: &str = "now here entry form selected changes";
const FIELD_FILLER: &str = "add new change edit leave write enter type select choose pick optional required run";
/// Words with which a button sends its form and says no more.
const SENDING: &str = "save submit go run apply ok done update send post execute";

/// The concepts of a label, sorted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Gist(Vec<u64>);

impl Gist {
    fn without(label: &str, is_filler: impl Fn(&str) -> bool) -> Self {
        // What follows a colon or a bracket is help if it is a sentence or a format, and else it tells.
        let mut parts = bare_name(label).split([':', '(']).filter(|part| !part.trim().is_empty());
        let tells = |part: &&str| {
            words(part).len() <= 2
                && !part.contains(['/', '+'])
                && !part.contains(char::is_numeric)
                && !says(part, "optional|required")
        };
        let head = parts.next().into_iter().chain(parts.filter(tells)).collect::<Vec<_>>().join(" ");
        let all: Vec<String> = words(&head.replace('_', " ")).into_iter().filter(|word| !is_stop_word(word)).collect();
        let telling: Vec<&String> = all.iter().filter(|word| !is_filler(word)).collect();
        let kept = if telling.is_empty() { all.iter().collect() } else { telling };
        let mut concepts: Vec<u64> = kept.into_iter().map(|word| concept(word)).collect();
        concepts.sort_unstable();
        concepts.dedup();
        Self(concepts)
    }

    pub fn of_command(label: &str) -> Self {
        Self::without(label, |word| among(FILLER, word))
    }

    pub fn of_field(label: &str) -> Self {
        Self::without(label, |word| among(FILLER, word) || among(FIELD_FILLER, word))
    }

    pub fn has(&self, concept: u64) -> bool {
        self.0.contains(&concept)
    }

    /// Whether both are the same but for `implied`, the kind of record that the task is about.
    pub fn is(&self, other: &Self, implied: &[u64]) -> bool {
        let own = |gist: &Self| gist.0.iter().filter(|concept| !implied.contains(concept)).copied().collect::<Vec<_>>();
        !self.0.is_empty() && (self == other || !own(self).is_empty() && own(self) == own(other))
    }

    pub fn is_among(&self, concepts: &[u64]) -> bool {
        !self.0.is_empty() && self.0.iter().all(|concept| concepts.contains(concept))
    }
}

/// The kind of record that a task's wording is about: the first noun after its verb that names no field.
pub fn subject(wording: &str) -> Vec<u64> {
    const OF_FIELDS: &str = "title name status priority keyword label tag color colour size quantity price amount \
        date email address comment note";
    let nouns = words(wording).into_iter().skip(1).filter(|word| is_record_noun(word) && !among(OF_FIELDS, word));
    nouns.take(1).map(|noun| concept(&noun)).collect()
}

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
    let (wanted, all): (_, Vec<usize>) = (Gist::of_field(label), fields(page).collect());
    let means = |text: &str| Gist::of_field(text).is(&wanted, implied);
    let by_label: Vec<usize> =
        all.iter().copied().filter(|&node| labels(page, node).iter().any(|label| means(label))).collect();
    let by_section = || all.iter().copied().filter(|&node| means(&page.section(node))).collect::<Vec<_>>();
    if by_label.is_empty() { Some(by_section()).filter(|found| found.len() == 1).unwrap_or_default() } else { by_label }
}

/// Whether a button only sends its form. `deeds` are concepts that it may name besides, such as "create".
pub fn only_sends(label: &str, deeds: &[u64], implied: &[u64]) -> bool {
    let (gist, verbs) = (Gist::of_command(label), [concepts(SENDING).as_slice(), deeds].concat());
    // "Edit" and "Change" are synonyms of "Update" that open a form and send none.
    let opens = words(label).first().is_some_and(|verb| among("edit change modify set switch", verb));
    !opens && gist.is_among(&[&verbs, implied].concat()) && verbs.iter().any(|verb| gist.has(*verb))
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
