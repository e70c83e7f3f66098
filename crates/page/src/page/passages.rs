//! A page as the pieces of text that a reader takes as one: a sentence with its links, a cell, a heading.

use super::{Snapshot, role};

/// A longer stretch is several passages.
const MAX_NODES: usize = 24;

pub struct Passage {
    pub node: usize,
    pub text: String,
}

impl Snapshot {
    /// What fields hold and what lists offer is no passage.
    pub fn passages(&self) -> Vec<Passage> {
        let (mut found, mut node) = (Vec::new(), 0);
        while let Some(own) = self.nodes.get(node) {
            let is_entry = role::is_field(&own.role) || matches!(own.role.as_str(), "option" | "img");
            let is_whole =
                own.end == node + 1 || role::is_control(&own.role) && !own.name.is_empty() || self.is_sentence(node);
            if is_whole && !is_entry {
                let text = if own.end == node + 1 || !self.is_sentence(node) {
                    own.name.clone()
                } else {
                    self.spelled(node).into_owned()
                };
                found.extend((!text.is_empty()).then_some(Passage { node, text }));
            }
            node = if is_whole || is_entry && own.role != "combobox" { own.end } else { node + 1 };
        }
        found
    }

    fn is_sentence(&self, node: usize) -> bool {
        let is_inline = |inner: usize| {
            matches!(
                self.nodes[inner].role.as_str(),
                "text" | "strong" | "emphasis" | "code" | "link" | "time" | "img" | "generic"
            )
        };
        self.subtree(node).len() <= MAX_NODES
            && self.children(node).any(|child| self.nodes[child].role == "text")
            && self.subtree(node).skip(1).all(is_inline)
    }

    /// The title and the headings.
    pub fn headlines(&self) -> impl Iterator<Item = String> {
        let headings = (0..self.nodes.len()).filter(|&node| self.nodes[node].role == "heading");
        headings.map(|node| self.name(node).into_owned()).chain([self.title.clone()])
    }
}
