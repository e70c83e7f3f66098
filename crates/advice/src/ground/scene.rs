//! The current page, prepared for grounding. What few targets need is worked out on first use.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;
use trodden_page::role::{self, Family};
use trodden_page::text::hash;
use trodden_page::{Node, Snapshot, address};

use crate::lexicon::Words;
use crate::task::Markup;

/// How many of a row's texts are compared with a value.
const ROW_TEXTS: usize = 40;
const MAX_OPTIONS: usize = 80;

pub struct Scene<'a> {
    pub page: &'a Snapshot,
    pub controls: Vec<Control<'a>>,
    pub dialog: Option<usize>,
    /// Each control's keys, with and without a count, and its mask, packed for quick scans.
    keys: Vec<([u64; 2], u128)>,
    /// The role and name of every heading and control.
    landmarks: HashSet<u64>,
    /// The controls that share each role and name, in the page's order.
    twins: HashMap<u64, SmallVec<[usize; 2]>>,
}

/// An element that can be acted on.
pub struct Control<'a> {
    pub index: usize,
    pub node: &'a Node,
    pub family: Family,
    pub name: Words,
    caption: OnceCell<Box<Words>>,
    section: OnceCell<Box<Words>>,
    link: OnceCell<String>,
    row: OnceCell<Vec<Words>>,
    markup: OnceCell<Option<Box<Markup>>>,
    named_option: OnceCell<Option<String>>,
    rank: OnceCell<Option<(usize, usize)>>,
}

pub fn landmark(role: &str, key: u64) -> u64 {
    hash(&(role, key))
}

impl<'a> Scene<'a> {
    /// `other_roles` are those besides controls that remembered steps have acted on.
    pub fn new(page: &'a Snapshot, other_roles: &[String]) -> Self {
        let mut scene = Self {
            page,
            controls: Vec::with_capacity(256),
            keys: Vec::with_capacity(256),
            dialog: page.dialog(),
            landmarks: HashSet::with_capacity_and_hasher(256, Default::default()),
            twins: HashMap::with_capacity_and_hasher(256, Default::default()),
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
                scene.landmarks.insert(landmark(&node.role, name.key));
                if is_control {
                    scene.twins.entry(landmark(&node.role, name.key)).or_default().push(index);
                    scene
                        .keys
                        .push(([name.key, if family == Family::Command { name.uncounted } else { 0 }], name.mask));
                    let (caption, section, link, row, markup, named_option, rank) = Default::default();
                    scene.controls.push(Control {
                        index,
                        node,
                        family,
                        name,
                        caption,
                        section,
                        link,
                        row,
                        markup,
                        named_option,
                        rank,
                    });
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
        &self.twins[&landmark(&control.node.role, control.name.key)]
    }

    pub fn caption<'c>(&self, control: &'c Control) -> &'c Words {
        control.caption.get_or_init(|| Words::of_name(&self.page.caption(control.index)).into())
    }

    pub fn section<'c>(&self, control: &'c Control) -> &'c Words {
        control.section.get_or_init(|| Words::of_name(&self.page.section(control.index)).into())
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

    pub fn rank(&self, control: &Control) -> Option<(usize, usize)> {
        *control.rank.get_or_init(|| self.page.record_rank(control.index))
    }

    /// The longest option of a list whose words are all in the task.
    pub fn named_option<'c>(&self, control: &'c Control, task: &Words) -> Option<&'c str> {
        let is_named = |option: &&str| {
            option.len() > 1 && task.text.len() > option.len() && Words::of_value(option).within(task) == 1.0
        };
        control
            .named_option
            .get_or_init(|| {
                self.page
                    .options(control.index)
                    .take(MAX_OPTIONS)
                    .filter(is_named)
                    .max_by_key(|option| option.len())
                    .map(str::to_owned)
            })
            .as_deref()
    }

    /// The controls with exactly this name, as indexes into the scene's.
    pub fn named(&self, name: &Words) -> impl Iterator<Item = usize> {
        let key = name.key;
        self.keys.iter().enumerate().filter(move |(_, own)| own.0.contains(&key)).map(|(index, _)| index)
    }

    /// The controls whose names may share a word with one of these.
    pub fn near(&self, names: &[&Words]) -> impl Iterator<Item = usize> + use<'_> {
        let mask = names.iter().fold(0, |mask, name| mask | name.mask);
        self.keys.iter().enumerate().filter(move |(_, own)| own.1 & mask != 0 || own.1 == 0).map(|(index, _)| index)
    }

    pub fn markup<'c>(&self, control: &'c Control) -> Option<&'c Markup> {
        control
            .markup
            .get_or_init(|| Markup::of(control.node.details.as_deref()?, &control.node.name).map(Box::new))
            .as_deref()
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
