//! The current page, prepared for grounding. What few targets need is worked out on first use.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};

use super::Words;
use super::markup::Markup;
use crate::address;
use crate::role::{self, Family};
use crate::snapshot::{Node, Snapshot};
use crate::text::hash;

/// How many of a row's texts are compared with a value.
const ROW_TEXTS: usize = 40;

pub struct Scene<'a> {
    pub page: &'a Snapshot,
    pub controls: Vec<Control<'a>>,
    pub dialog: Option<usize>,
    /// The role and name of every heading and control.
    landmarks: HashSet<u64>,
    /// The controls that share each role and name, in the page's order.
    twins: HashMap<u64, Vec<usize>>,
}

/// An element that can be acted on.
pub struct Control<'a> {
    pub index: usize,
    pub node: &'a Node,
    pub family: Family,
    pub name: Words,
    caption: OnceCell<Words>,
    section: OnceCell<Words>,
    link: OnceCell<String>,
    row: OnceCell<Vec<Words>>,
    markup: OnceCell<Option<Markup>>,
}

pub fn landmark(role: &str, name: &Words) -> u64 {
    hash(&(role, name.key))
}

impl<'a> Scene<'a> {
    /// `other_roles` are those besides controls that remembered steps have acted on.
    pub fn new(page: &'a Snapshot, other_roles: &[String]) -> Self {
        let mut scene = Self {
            page,
            controls: Vec::new(),
            dialog: page.dialog(),
            landmarks: HashSet::default(),
            twins: HashMap::default(),
        };
        for (index, node) in page.nodes.iter().enumerate().filter(|(_, node)| !node.reference.is_empty()) {
            let family = role::family(&node.role);
            let is_folded = || {
                node.parent.is_some_and(|list| {
                    page.nodes[list].role == "combobox" && page.nodes[list].state.expanded != Some(true)
                })
            };
            let is_control = match family {
                Family::Other => !page.is_tree || other_roles.contains(&node.role),
                Family::Choice => !is_folded(),
                _ => true,
            };
            if is_control || matches!(node.role.as_str(), "heading" | "columnheader") {
                let name = Words::of_name(&page.name(index));
                scene.landmarks.insert(landmark(&node.role, &name));
                if is_control {
                    scene.twins.entry(landmark(&node.role, &name)).or_default().push(index);
                    let (caption, section, link, row, markup) = Default::default();
                    scene.controls.push(Control { index, node, family, name, caption, section, link, row, markup });
                }
            }
        }
        scene
    }

    pub fn has_landmark(&self, landmark: u64) -> bool {
        self.landmarks.contains(&landmark)
    }

    /// The nodes with this control's role and name, its own included.
    pub fn twins(&self, control: &Control) -> &[usize] {
        &self.twins[&landmark(&control.node.role, &control.name)]
    }

    pub fn caption<'c>(&self, control: &'c Control) -> &'c Words {
        control.caption.get_or_init(|| Words::of_name(&self.page.caption(control.index)))
    }

    pub fn section<'c>(&self, control: &'c Control) -> &'c Words {
        control.section.get_or_init(|| Words::of_name(&self.page.section(control.index)))
    }

    /// The pattern of the address that a link leads to; empty if it has none.
    pub fn link<'c>(&self, control: &'c Control) -> &'c str {
        control
            .link
            .get_or_init(|| self.page.link(control.index).map(|link| address::pattern(&link, &[])).unwrap_or_default())
    }

    /// The texts of the row or card that a control belongs to.
    pub fn row<'c>(&self, control: &'c Control) -> &'c [Words] {
        control.row.get_or_init(|| {
            let twins = self.twins(control);
            let card = self.page.card(control.index);
            let record = if twins.len() > 1 { Some(self.page.record(control.index, twins)) } else { card };
            let texts = record
                .into_iter()
                .flat_map(|record| self.page.texts(record))
                .filter(|&(node, _)| node != control.index);
            let near =
                control.node.details.as_ref().map(|details| details.near.as_str()).filter(|near| !near.is_empty());
            texts.map(|(_, text)| text).chain(near).take(ROW_TEXTS).map(Words::of_value).collect()
        })
    }

    pub fn markup<'c>(&self, control: &'c Control) -> Option<&'c Markup> {
        control.markup.get_or_init(|| Markup::of(control.node.details.as_deref()?, &control.node.name)).as_ref()
    }

    /// Whether two controls are one thing to a user: links to one page, or an element and its wrapper.
    pub fn are_one(&self, left: &Control, right: &Control) -> bool {
        let nests = |outer: &Control, inner: &Control| {
            let by_path = outer.node.details.as_ref().zip(inner.node.details.as_ref()).is_some_and(|(outer, inner)| {
                !outer.xpath.is_empty() && inner.xpath.rsplit_once('/').is_some_and(|(parent, _)| parent == outer.xpath)
            });
            by_path || inner.node.parent == Some(outer.index) && outer.name.is(&inner.name)
        };
        let same_link = || {
            self.page.is_tree
                && left.name.is(&right.name)
                && self.page.link(left.index).is_some_and(|link| self.page.link(right.index) == Some(link))
        };
        nests(left, right) || nests(right, left) || same_link()
    }
}
