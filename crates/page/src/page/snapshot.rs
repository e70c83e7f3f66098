//! One model of a page, whichever tool recorded it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use super::{aria, browsergym};
use crate::page::address::Address;
use crate::page::{Element, Page, role};
use crate::text::tidy;

/// An element, or a piece of text.
#[derive(Clone, Debug, Default)]
pub struct Node {
    /// The recording tool's handle; empty if there is none.
    pub reference: String,
    pub role: String,
    pub name: String,
    pub value: String,
    pub href: String,
    pub placeholder: String,
    /// What the markup of an icon without a name calls it, such as its classes.
    pub glyph: String,
    /// The columns that a cell covers, in a table that has merged cells.
    pub columns: Option<Range<usize>>,
    pub state: State,
    pub parent: Option<usize>,
    /// The index after this node's last descendant.
    pub end: usize,
    /// Where the rest of the node's line, after its role and name, stands in the tree's text.
    pub tail: Range<usize>,
    /// What a list of elements says beyond role and name.
    pub details: Option<Box<Element>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct State {
    pub checked: bool,
    pub selected: bool,
    pub expanded: Option<bool>,
    pub disabled: bool,
    pub focused: bool,
    pub required: bool,
    pub has_popup: bool,
    /// The rest is only told by Trodden's own trees.
    pub is_password: bool,
    pub is_read_only: bool,
    /// Whether it is a button that stays pressed, now or not.
    pub is_toggle: bool,
    /// Whether it is the link to the page that is shown, or says that it leads to the next one.
    pub is_current: bool,
    pub is_next: bool,
    /// Whether it scrolls, and draws only the items in view.
    pub is_partial: bool,
}

impl From<&Element> for Node {
    fn from(element: &Element) -> Self {
        Self {
            reference: element.reference.clone(),
            role: role::canonical(if element.role.is_empty() { &element.tag } else { &element.role }),
            name: tidy(&element.name),
            value: element.attribute("value").to_owned(),
            href: element.attribute("href").to_owned(),
            placeholder: element.attribute("placeholder").to_owned(),
            details: Some(Box::new(element.clone())),
            ..Self::default()
        }
    }
}

/// A parsed page: its nodes in document order.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    pub url: String,
    address: Address,
    pub title: String,
    pub nodes: Vec<Node>,
    /// False for a list of elements, whose order and nesting mean nothing.
    pub is_tree: bool,
}

impl Snapshot {
    /// Never fails: a line that is no node is passed over.
    pub fn parse(page: &Page) -> Self {
        let mut builder = Builder::default();
        let first =
            page.tree.lines().map(str::trim_start).find(|line| !line.is_empty() && !line.starts_with(['`', '#']));
        match first {
            Some(line) if line.starts_with("- ") => aria::parse(&page.tree, &mut builder),
            Some(_) => browsergym::parse(&page.tree, &mut builder),
            None => {}
        }
        let is_tree = !builder.nodes.is_empty();
        if !is_tree {
            page.elements.iter().for_each(|element| builder.push(0, element.into()));
        }
        Self {
            url: page.url.clone(),
            address: Address::parse(&page.url),
            title: tidy(&page.title),
            nodes: builder.finish(),
            is_tree,
        }
    }

    /// The node of an element that is known by its role and name. One that the page lacks is added to it.
    pub fn include(&mut self, element: &Element) -> usize {
        let named = Node::from(element);
        let is_same = |node: &Node| node.role == named.role && node.name == named.name;
        let same: Vec<usize> = (0..self.nodes.len()).filter(|&index| is_same(&self.nodes[index])).collect();
        if let [only] = same[..] {
            self.nodes[only].details = self.nodes[only].details.take().or(named.details);
            return only;
        }
        self.nodes.push(Node { end: self.nodes.len() + 1, ..named });
        self.nodes.len() - 1
    }

    pub fn by_reference(&self, reference: &str) -> Option<usize> {
        self.nodes.iter().position(|node| !reference.is_empty() && node.reference == reference)
    }

    pub fn address(&self) -> &Address {
        &self.address
    }

    /// Equal for two pages in the same state, whatever has the focus and whatever their clocks say.
    /// A page that was recorded without a tree has none.
    pub fn fingerprint(&self) -> Option<u64> {
        let mut hasher = DefaultHasher::new();
        let address = self.address();
        (&address.path, &address.query).hash(&mut hasher);
        for node in
            self.nodes.iter().filter(|node| node.role != "timer" && !node.reference.is_empty() || node.role == "text")
        {
            let State { checked, selected, expanded, disabled, .. } = node.state;
            (&node.role, &node.value, checked, selected, expanded, disabled).hash(&mut hasher);
            let is_clock = |parent: usize| matches!(self.nodes[parent].role.as_str(), "timer" | "time");
            let ticks = tells_time(&node.name) || node.parent.is_some_and(is_clock);
            node.name.bytes().filter(|byte| !(ticks && byte.is_ascii_digit())).for_each(|byte| hasher.write_u8(byte));
        }
        self.is_tree.then(|| hasher.finish())
    }
}

fn tells_time(text: &str) -> bool {
    text.as_bytes()
        .windows(4)
        .any(|window| window[1] == b':' && [window[0], window[2], window[3]].iter().all(u8::is_ascii_digit))
}

/// Nests nodes by the indentation of their lines.
#[derive(Default)]
pub(super) struct Builder {
    nodes: Vec<Node>,
    /// The indentation and index of each node that may still get children.
    open: Vec<(usize, usize)>,
}

impl Builder {
    fn close_to(&mut self, indent: usize) {
        while let Some((_, index)) = self.open.pop_if(|(open, _)| *open >= indent) {
            self.nodes[index].end = self.nodes.len();
        }
    }

    pub fn push(&mut self, indent: usize, mut node: Node) {
        self.close_to(indent);
        node.parent = self.open.last().map(|&(_, index)| index);
        if node.role == "option" && node.state.selected {
            let select = self.open.iter().rev().take(3).find(|&&(_, index)| self.nodes[index].role == "combobox");
            if let Some(&(_, select)) = select.filter(|&&(_, select)| self.nodes[select].value.is_empty()) {
                self.nodes[select].value.clone_from(&node.name);
            }
        }
        self.open.push((indent, self.nodes.len()));
        self.nodes.push(node);
    }

    /// The node that a line at this indentation belongs to.
    pub fn parent_at(&mut self, indent: usize) -> Option<&mut Node> {
        self.close_to(indent);
        self.open.last().map(|&(_, index)| &mut self.nodes[index])
    }

    fn finish(mut self) -> Vec<Node> {
        self.close_to(0);
        self.nodes
    }
}

/// Each line without its indentation, with that indentation's width and the offset of the line's end.
pub(super) fn indented_lines(tree: &str) -> impl Iterator<Item = (usize, &str, usize)> {
    let mut start = 0;
    tree.split_inclusive('\n').map(move |whole| {
        let line = whole.trim_end();
        let end = start + line.len();
        start += whole.len();
        let text = line.trim_start();
        (line.len() - text.len(), text, end)
    })
}
