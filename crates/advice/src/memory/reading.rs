//! Where on a page a value is read.

use serde::{Deserialize, Serialize};
use trodden_page::text::{bare_name, name_key, same_text, shorten};
use trodden_page::{Snapshot, role};

use super::layout::Layout;

const MAX_READINGS: usize = 6;
const MAX_VALUE: usize = 2_000;
/// How many nodes before a value its label may stand.
const LABEL_REACH: usize = 8;

/// A place by its label, as in "the cell under Assignee in the row of {title}".
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reading {
    pub label: String,
    /// The task's slot that names the row.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub row: Option<usize>,
    /// Whether the value is the address of the link there, and not its text.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_address: bool,
    /// Whether the value is a figure that shares its text with the label, as in "4 users".
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_figure: bool,
    /// Where the page has the label twice, the section or else the role that tells this place from the other.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub section: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub role: String,
    /// How the label is found where nothing marks it as one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub layout: Option<Layout>,
}

impl Reading {
    /// The labelled places that hold exactly this value. `values` are those of the task's slots.
    pub fn find(page: &Snapshot, value: &str, values: &[&str]) -> Vec<Self> {
        let mut found: Vec<Self> = Vec::new();
        if value.trim().is_empty() || value.len() > MAX_VALUE {
            return found;
        }
        for node in
            (0..page.nodes.len()).filter(|&node| same_text(shown(page, node), value) || leads_to(page, node, value))
        {
            let is_address = !same_text(shown(page, node), value);
            let Some(label) = label_of(page, node).or_else(|| is_address.then(|| page.nodes[node].name.clone())) else {
                continue;
            };
            let row = values.iter().position(|value| row_holds(page, node, value));
            let plain = Self { label, row, is_address, ..Self::default() };
            let section =
                Some(page.section(node)).filter(|section| !super::holds_value(section, values)).unwrap_or_default();
            let forms = [
                plain.clone(),
                Self { section, ..plain.clone() },
                Self { role: page.nodes[node].role.clone(), ..plain },
            ];
            let is_clear = |reading: &Self| {
                reading
                    .read(page, row.map(|row| values[row]))
                    .is_some_and(|read| same_text(&read, value) || is_address && read.ends_with(value))
            };
            let reading = forms
                .into_iter()
                .find(is_clear)
                .filter(|reading| !values.iter().any(|value| same_text(value, &reading.label)));
            found.extend(reading.filter(|reading| !found.contains(reading)));
            if found.len() == MAX_READINGS {
                break;
            }
        }
        if found.is_empty() {
            let figures = page.texts(0..page.nodes.len()).filter_map(|(node, text)| Some((node, figure_in(text)?)));
            let readings = figures.filter(|(_, (figure, _))| *figure == value.trim()).map(|(node, (_, label))| {
                let row = values.iter().position(|value| item_holds(page, node, value));
                Self { label, row, is_figure: true, ..Self::default() }
            });
            found.extend(readings.filter(|own| own.read(page, own.row.map(|row| values[row])).is_some()).take(1));
        }
        if found.is_empty() { Self::find_by_layout(page, value, values) } else { found }
    }

    /// The value at this place, if the page has one and only one. `row` is the value of the row's slot.
    pub fn read(&self, page: &Snapshot, row: Option<&str>) -> Option<String> {
        let key = name_key(&self.label);
        if let Some(layout) = &self.layout {
            return self.read_by_layout(layout, page, row);
        } else if self.is_figure {
            let texts = page.texts(0..page.nodes.len()).filter(|&(node, _)| page.nodes[node].end == node + 1);
            let own = texts.filter(|&(node, _)| row.is_none_or(|row| item_holds(page, node, row)));
            let mut figures = own.filter_map(|(_, text)| figure_in(text)).filter(|(_, label)| name_key(label) == key);
            return figures.next().filter(|_| figures.next().is_none()).map(|(figure, _)| figure.to_owned());
        } else if self.is_address {
            let is_own = |&node: &usize| {
                name_key(&label_of(page, node).unwrap_or_else(|| page.nodes[node].name.clone())) == key
                    && row.is_none_or(|row| row_holds(page, node, row))
            };
            let mut links = (0..page.nodes.len())
                .filter(|&node| page.nodes[node].role == "link")
                .filter(is_own)
                .filter_map(|node| page.link(node));
            return links.next().filter(|first| links.all(|other| other == *first));
        }
        let mut values = (0..page.nodes.len())
            .filter(|&node| !shown(page, node).is_empty())
            .filter(|&node| row.is_none_or(|row| row_holds(page, node, row)))
            .filter(|&node| label_of(page, node).is_some_and(|label| name_key(&label) == key))
            .filter(|&node| self.section.is_empty() || name_key(&page.section(node)) == name_key(&self.section))
            .filter(|&node| self.role.is_empty() || page.nodes[node].role == self.role);
        let first = values.next()?;
        let is_same_place = |other: usize| {
            row.is_none() && shown(page, other) == shown(page, first) || page.subtree(first).contains(&other)
        };
        // Several links under one label, such as two assignees, are one answer.
        let is_listed =
            |other: &usize| *other == first || page.nodes[first].role == "link" && page.nodes[*other].role == "link";
        let siblings = page.nodes[first].parent.into_iter().flat_map(|parent| page.children(parent));
        let text =
            |node: usize| page.name_without_pictures(node).map_or_else(|| shown(page, node).to_owned(), Into::into);
        let texts: Vec<String> = siblings
            .skip_while(|&other| other != first)
            .take_while(is_listed)
            .filter(|&other| {
                other == first || page.peers(first).contains(&other) && page.name_without_pictures(other).is_some()
            })
            .map(text)
            .collect();
        values.all(is_same_place).then(|| if texts.is_empty() { text(first) } else { texts.join(", ") })
    }
}

pub(super) fn shown(page: &Snapshot, node: usize) -> &str {
    let own = &page.nodes[node];
    match own.role.as_str() {
        role if role::is_field(role) => &own.value,
        "option" | "img" | "columnheader" | "button" | "row" => "",
        _ => &own.name,
    }
}

fn leads_to(page: &Snapshot, node: usize, address: &str) -> bool {
    address.contains('/') && (page.nodes[node].href == address || page.link(node).is_some_and(|link| link == address))
}

/// The one figure of a short text, and the words around it.
fn figure_in(text: &str) -> Option<(&str, String)> {
    let (figures, label): (Vec<&str>, Vec<&str>) =
        text.split_whitespace().partition(|word| word.contains(|c: char| c.is_ascii_digit()));
    let is_labelled = (1..=3).contains(&label.len()) && text.contains(char::is_alphabetic);
    <[&str; 1]>::try_from(figures).ok().filter(|_| is_labelled).map(|[figure]| (figure, label.join(" ")))
}

fn item_holds(page: &Snapshot, node: usize, value: &str) -> bool {
    page.inside(node, &["row", "listitem"])
        .is_some_and(|item| page.texts(page.subtree(item)).any(|(_, text)| same_text(text, value)))
}

fn row_holds(page: &Snapshot, node: usize, value: &str) -> bool {
    page.inside(node, &["row"]).is_some_and(|row| page.texts(page.subtree(row)).any(|(_, text)| same_text(text, value)))
}

/// A field that opens a picker is a button whose first text is its value. It shares a box with its label alone.
fn label_of_picker(page: &Snapshot, node: usize) -> Option<String> {
    let first_text = |outer: usize| {
        let mut leaves = page.texts(page.subtree(outer)).filter(|&(own, _)| page.nodes[own].end == own + 1);
        leaves.find(|&(own, _)| page.nodes[own].role != "img")
    };
    let picker =
        page.inside(node, &["button"]).filter(|&picker| first_text(picker).is_some_and(|(own, _)| own == node))?;
    let [label, second] = page.children(page.nodes[picker].parent?).collect::<Vec<_>>()[..] else { return None };
    first_text(label).filter(|_| second == picker).map(|(_, text)| shorten(bare_name(text), 60))
}

fn label_of(page: &Snapshot, node: usize) -> Option<String> {
    let own = &page.nodes[node];
    if role::is_field(&own.role) {
        let name = page.name(node);
        return Some(
            if name.is_empty()
                || page.look_alikes(node).len() > 1 && own.role != "combobox" && page.inside(node, &["row"]).is_none()
            {
                page.caption(node)
            } else {
                bare_name(&name).to_owned()
            },
        )
        .filter(|label| !label.is_empty());
    }
    let cell =
        [node].into_iter().chain(page.ancestors(node).take(3)).find(|&outer| role::is_cell(&page.nodes[outer].role));
    if let Some(cell) = cell {
        let has_field = page.subtree(cell).take(LABEL_REACH).any(|inner| role::is_field(&page.nodes[inner].role));
        return page.header(cell).filter(|_| !has_field);
    }
    if let Some(label) = label_of_picker(page, node) {
        return Some(label);
    }
    let earlier = (node.saturating_sub(LABEL_REACH)..node).rev().filter(|&index| page.nodes[index].end <= node);
    let before = earlier
        .map(|index| (index, &page.nodes[index]))
        .find(|(_, before)| !before.name.is_empty() && before.role != "img")?;
    let (index, before) = before;
    let is_label = before.name.ends_with(':')
        || [index]
            .into_iter()
            .chain(before.parent)
            .any(|outer| matches!(page.nodes[outer].role.as_str(), "strong" | "term" | "label" | "heading"));
    is_label.then(|| shorten(bare_name(&before.name), 60))
}
