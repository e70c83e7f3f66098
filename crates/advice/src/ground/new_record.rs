//! The record that a write has made.

use trodden_page::Snapshot;
use trodden_page::address::Address;
use trodden_page::run::{Action, Reply};
use trodden_page::text::same_text;

use crate::memory::holds_value;
use crate::task::Clause;

impl Clause {
    /// Its address and its number, as far as the write's reply and the page after it show them.
    pub fn new_record(
        &self,
        before: &Snapshot,
        after: &Snapshot,
        reply: Option<&Reply>,
    ) -> (Option<String>, Option<String>) {
        let typed: Vec<&str> = self
            .steps
            .iter()
            .filter(|step| step.step().action == Action::Fill && step.edits())
            .filter_map(|step| step.entered())
            .collect();
        let known = before.address().keys();
        let new_key = |url: &str| {
            let mut keys = Address::parse(url)
                .keys()
                .into_iter()
                .filter(|key| !known.contains(key) && key.len() <= 40 && !key.contains(' '));
            keys.next().filter(|first| keys.all(|other| other == *first))
        };
        let named = |page: &'_ Snapshot| {
            let links = (0..page.nodes.len()).filter(|&node| {
                page.nodes[node].role == "link" && typed.iter().any(|value| same_text(value, &page.name(node)))
            });
            links.filter_map(|node| page.link(node)).collect::<Vec<_>>()
        };
        let (earlier, mut links) = (named(before), named(after));
        links.retain(|link| !earlier.contains(link) && new_key(link).is_some());
        let link = links.first().filter(|first| links.iter().all(|other| new_key(other) == new_key(first))).cloned();
        let is_shown = after.headlines().any(|text| holds_value(&text, &typed))
            || after.nodes.iter().any(|node| typed.contains(&node.value.as_str()));
        let address = (is_shown && new_key(&after.url).is_some()).then(|| after.url.clone()).or(link);
        let beside =
            reply.map(|reply| reply.beside(|value| typed.iter().any(|own| same_text(own, value)))).unwrap_or_default();
        let id = beside.into_iter().find(|(name, _)| name.rsplit('.').next() == Some("id")).map(|(_, id)| id.clone());
        // A query that still has the chosen record's key leads to that record, whatever else it has gained.
        let is_chosen_one = after.address().pairs().any(|(_, value)| known.contains(&value));
        let is_its_own = self.steps.iter().all(|step| !step.chooses_record())
            || address.as_ref() == Some(&after.url) && !is_chosen_one;
        (address.clone().filter(|_| is_its_own), id.or_else(|| new_key(&address?)).filter(|_| is_its_own))
    }
}
