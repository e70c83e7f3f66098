//! Where a value stands that no header, term or colon labels.

use serde::{Deserialize, Serialize};
use trodden_page::Snapshot;
use trodden_page::text::{bare_name, name_key, same_text, shorten};

use super::reading::shown;
use super::{Reading, holds_value};

/// How many boxes may lie between a value and what it shares with its label or its record's name.
const MAX_DEPTH: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Layout {
    /// In a box that holds only the label and the value, in either order.
    Pair,
    /// As the only text of its role in a group that has the label as its name.
    Group,
    /// In the card of the task's record, at this way down: each child's place, and how many children its box has.
    Card(Vec<(usize, usize)>),
}

fn leaves(page: &Snapshot, outer: usize) -> impl Iterator<Item = usize> {
    page.subtree(outer).filter(|&node| page.nodes[node].end == node + 1 && !shown(page, node).is_empty())
}

impl Layout {
    /// The label of a node in this layout. A card has none.
    fn label(&self, page: &Snapshot, node: usize) -> Option<String> {
        let mut boxes = page.ancestors(node).take(MAX_DEPTH);
        let label = match self {
            Self::Pair => {
                let others = |outer: usize| leaves(page, outer).filter(|&other| other != node).take(2).collect();
                let [label] = boxes.map(others).find(|others: &Vec<usize>| !others.is_empty())?[..] else {
                    return None;
                };
                label
            }
            Self::Group => {
                boxes.find(|&outer| !page.nodes[outer].name.is_empty() && page.nodes[outer].role != "generic")?
            }
            Self::Card(_) => return None,
        };
        Some(shorten(bare_name(&page.nodes[label].name), 60)).filter(|label| label.contains(char::is_alphabetic))
    }

    fn way_down(page: &Snapshot, card: usize, node: usize) -> Self {
        let inner = [node].into_iter().chain(page.ancestors(node)).take_while(|&own| own != card);
        let step = |own: usize| {
            let children: Vec<usize> =
                page.nodes[own].parent.into_iter().flat_map(|outer| page.children(outer)).collect();
            (children.partition_point(|&other| other < own), children.len())
        };
        Self::Card(inner.map(step).collect())
    }
}

/// The smallest box around a node that has a record's name.
fn card_of(page: &Snapshot, node: usize, record: &str) -> Option<usize> {
    let has_name = |&outer: &usize| page.texts(page.subtree(outer)).any(|(_, text)| same_text(text, record));
    page.ancestors(node).take(MAX_DEPTH).find(has_name)
}

impl Reading {
    /// The places by layout that hold exactly this value, and no other.
    pub(super) fn find_by_layout(page: &Snapshot, value: &str, values: &[&str]) -> Vec<Self> {
        let of_node = |node: usize| {
            let plain = Self { role: page.nodes[node].role.clone(), ..Self::default() };
            let section = Some(page.section(node)).filter(|section| !holds_value(section, values)).unwrap_or_default();
            let labelled = [(Layout::Pair, section), (Layout::Group, String::new())].map(|(layout, section)| {
                let label = layout.label(page, node).filter(|label| !holds_value(label, values))?;
                Some(Self { label, section, layout: Some(layout), ..plain.clone() })
            });
            let in_card = values.iter().enumerate().find_map(|(row, record)| {
                let layout = Layout::way_down(page, card_of(page, node, record)?, node);
                Some(Self { row: Some(row), layout: Some(layout), ..plain.clone() })
            });
            labelled.into_iter().chain([in_card]).flatten()
        };
        let holders = (0..page.nodes.len())
            .filter(|&node| page.nodes[node].end == node + 1 && same_text(shown(page, node), value));
        let is_clear =
            |own: &Self| own.read(page, own.row.map(|row| values[row])).is_some_and(|read| same_text(&read, value));
        let mut found: Vec<Self> = holders.flat_map(of_node).filter(is_clear).collect();
        // A label holds where a record has more or fewer details than the example's, and a place may not.
        if found.iter().any(|own| own.row.is_none()) {
            found.retain(|own| own.row.is_none());
        }
        found
    }

    pub(super) fn read_by_layout(&self, layout: &Layout, page: &Snapshot, row: Option<&str>) -> Option<String> {
        let is_there = |&node: &usize| match row {
            Some(record) => {
                card_of(page, node, record).is_some_and(|card| Layout::way_down(page, card, node) == *layout)
            }
            None => {
                layout.label(page, node).is_some_and(|label| name_key(&label) == name_key(&self.label))
                    && (self.section.is_empty() || name_key(&page.section(node)) == name_key(&self.section))
            }
        };
        let is_text = |&node: &usize| {
            page.nodes[node].role == self.role && page.nodes[node].end == node + 1 && !shown(page, node).is_empty()
        };
        let mut places = (0..page.nodes.len()).filter(is_text).filter(is_there);
        places.next().filter(|_| places.next().is_none()).map(|node| shown(page, node).to_owned())
    }
}
