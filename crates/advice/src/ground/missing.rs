//! What a page has in place of an element that a step didn't find, for a person to look at.

use trodden_page::run::MissingElement;
use trodden_page::text::same_text;
use trodden_page::{Snapshot, role};

use super::meaning;
use crate::lexicon::Words;
use crate::task::BoundStep;

const MAX_CANDIDATES: usize = 40;

impl BoundStep {
    pub fn missing_on(&self, page: &Snapshot) -> Option<MissingElement> {
        let target = self.step().target.as_ref()?;
        let row = |node: usize| page.texts(page.card(node).unwrap_or(page.subtree(node))).map(|(_, text)| text);
        let is_of_record =
            |&node: &usize| self.record().is_none_or(|record| row(node).any(|text| same_text(text, record)));
        let is_of_kind = |&node: &usize| role::family(&page.nodes[node].role) == role::family(&target.role);
        let mut nodes: Vec<usize> = meaning::controls(page).filter(is_of_kind).collect();
        // Nothing could tell the write of a wrong pick from the right one.
        let is_safe = !self.writes && !self.edits();
        let may_pick = is_safe && target.name.fixed().is_some() && nodes.iter().any(is_of_record);
        nodes.retain(|node| !may_pick || is_of_record(node));

        let (label, record) = (Words::of_name(target.label()), Words::of_name(self.record().unwrap_or_default()));
        let likeness = |wanted: &Words, text: &str| (100.0 * Words::of_name(text).likeness(wanted)) as u32;
        nodes.sort_by_cached_key(|&node| {
            let by_label = meaning::labels(page, node).iter().map(|text| likeness(&label, text)).max();
            let by_record = row(node).map(|text| likeness(&record, text)).max();
            let is_in_place = !target.section.is_empty() && same_text(&page.section(node), &target.section);
            let by_words = by_label.unwrap_or_default() + by_record.unwrap_or_default();
            std::cmp::Reverse((by_words, page.nodes[node].role == target.role, is_in_place))
        });
        Some(MissingElement {
            workflow: self.workflow.id.clone(),
            step: self.index + 1,
            wanted: self.workflow.target_text(target),
            candidates: nodes.iter().take(MAX_CANDIDATES).map(|&node| page.nodes[node].reference.clone()).collect(),
            may_pick,
        })
    }
}
