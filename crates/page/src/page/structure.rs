//! What a page's structure says about a node: its text, its caption, its row, its section.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use super::Snapshot;
use crate::page::address;
use crate::page::role::{self, Family};
use crate::text::{bare_name, find_whole, hash, same_text, shorten, split_number, words};

const MAX_NAME: usize = 200;
const MAX_CAPTION: usize = 60;
/// How many nodes before a field its caption may stand.
const CAPTION_REACH: usize = 14;
/// How many nodes before an element the heading of its section may stand.
const SECTION_REACH: usize = 400;
/// How many nodes a card may hold, and how many levels above its controls it may stand.
const MAX_CARD: usize = 250;
/// How many wrappers may lie between a control and its label, and how many nodes a label may have besides wrappers.
const LABEL_DEPTH: usize = 5;
const MAX_LABEL_NODES: usize = 5;
const CARD_DEPTH: usize = 6;

impl Snapshot {
    pub fn ancestors(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.nodes[node].parent, |&index| self.nodes[index].parent)
    }

    pub fn children(&self, node: usize) -> impl Iterator<Item = usize> {
        let end = self.nodes[node].end;
        std::iter::successors(Some(node + 1), move |&child| (child < end).then(|| self.nodes[child].end))
            .take_while(move |&child| child < end)
    }

    /// The node and its descendants.
    pub fn subtree(&self, node: usize) -> Range<usize> {
        node..self.nodes[node].end
    }

    /// The nearest ancestor with one of these roles.
    pub fn inside(&self, node: usize, roles: &[&str]) -> Option<usize> {
        self.ancestors(node).find(|&ancestor| roles.contains(&self.nodes[ancestor].role.as_str()))
    }

    /// The node's own name, or else the text that its children spell out.
    pub fn name(&self, node: usize) -> Cow<'_, str> {
        let own = &self.nodes[node];
        if role::is_field(&own.role) && is_generated(&own.name) {
            return Cow::Borrowed("");
        }
        if !own.name.is_empty() || own.end == node + 1 {
            return Cow::Borrowed(if own.name.is_empty() { &own.placeholder } else { &own.name });
        }
        if role::is_field(&own.role) && (own.role != "combobox" || !own.value.is_empty()) {
            return Cow::Borrowed(&own.placeholder);
        }
        self.spelled(node)
    }

    /// The name without the text of its pictures, if it has both: "ada" for an avatar "Ada Lovelace" beside "ada".
    /// Tools differ in which of the two names they give.
    pub fn name_without_pictures(&self, node: usize) -> Option<Cow<'_, str>> {
        let has_picture = self.nodes[self.subtree(node)]
            .iter()
            .skip(1)
            .take(6)
            .any(|inner| inner.role == "img" && !inner.name.is_empty());
        (has_picture && !role::is_field(&self.nodes[node].role)).then(|| self.spelled(node))
    }

    pub(super) fn spelled(&self, node: usize) -> Cow<'_, str> {
        let own = &self.nodes[node];
        let (mut text, mut picture, mut index) = (String::new(), "", node + 1);
        while index < own.end && text.len() < MAX_NAME {
            let inner = &self.nodes[index];
            let is_popup = matches!(inner.role.as_str(), "listbox" | "menu" | "option") || role::is_field(&inner.role);
            match inner.role.as_str() {
                _ if is_popup || inner.name.is_empty() || text == inner.name => {}
                "img" => picture = &inner.name,
                _ => text.extend([if text.is_empty() { "" } else { " " }, &inner.name]),
            }
            index = if is_popup || !inner.name.is_empty() { inner.end } else { index + 1 };
        }
        if text.is_empty() { Cow::Borrowed(picture) } else { Cow::Owned(text) }
    }

    /// The text beside a control that tells a reader what the control is for.
    pub fn caption(&self, node: usize) -> String {
        let own = &self.nodes[node];
        if !self.is_tree {
            return String::new();
        }
        let following = self.nodes.get(own.end).filter(|next| {
            role::family(&own.role) == Family::Toggle && next.parent == own.parent && !role::is_control(&next.role)
        });
        let cell = self.ancestors(node).take(4).find(|&ancestor| role::is_cell(&self.nodes[ancestor].role));
        let caption = following
            .map(|_| self.name(own.end).into_owned())
            .filter(|text| !text.is_empty())
            .or_else(|| self.term(node))
            .or_else(|| self.text_before(node, cell.map_or(0, |cell| cell + 1)))
            .or_else(|| self.header(cell?))
            .or_else(|| self.text_beside(node).filter(|_| role::is_field(&own.role)));
        shorten(bare_name(&caption.unwrap_or_default()), MAX_CAPTION)
    }

    /// What a form calls a control whose own name may be a placeholder or its current value.
    pub fn label(&self, node: usize) -> String {
        self.text_beside(node).map_or_else(|| self.caption(node), |text| shorten(bare_name(&text), MAX_CAPTION))
    }

    /// Whether a text is a field's name, or that of the group which a radio button is one of.
    pub fn is_label_of(&self, field: usize, text: &str) -> bool {
        let is_it = |node: usize| same_text(bare_name(&self.nodes[node].name), text);
        if self.nodes[field].role != "radio" {
            return role::is_field(&self.nodes[field].role) && is_it(field);
        }
        let radios = self.nodes.iter().filter(|node| node.role == "radio");
        let choices: Vec<&str> = radios.map(|radio| radio.name.as_str()).collect();
        let says_more =
            |node: &usize| !self.nodes[*node].name.is_empty() && !choices.contains(&self.nodes[*node].name.as_str());
        let label = (0..field).rev().find(says_more).filter(|_| self.inside(field, &["row"]).is_none());
        label.is_some_and(|label| !matches!(self.nodes[label].role.as_str(), "heading" | "link") && is_it(label))
    }

    /// The first text of the small thing that stands just before a control, or before a wrapper of it.
    fn text_beside(&self, node: usize) -> Option<String> {
        let has_text =
            |index: usize| self.nodes[index].role != "img" && self.nodes[index].name.contains(char::is_alphabetic);
        // A list that the page draws itself often stands beside a hidden one of the browser's.
        let is_something = |&sibling: &usize| {
            self.options(sibling).next().is_none()
                && self.subtree(sibling).any(|inner| has_text(inner) || role::is_control(&self.nodes[inner].role))
        };
        let before = |outer: usize| {
            self.children(self.nodes[outer].parent?).take_while(|&sibling| sibling < outer).filter(is_something).last()
        };
        let wrappers = [node].into_iter().chain(self.ancestors(node).take(LABEL_DEPTH));
        let label = wrappers.take_while(|&outer| self.nodes[outer].role != "row").find_map(before)?;
        let is_label = self.subtree(label).filter(|&inner| self.nodes[inner].role != "generic").count()
            <= MAX_LABEL_NODES
            && self.subtree(label).all(|inner| !role::is_field(&self.nodes[inner].role));
        let first = self.subtree(label).find(|&inner| has_text(inner) && self.nodes[inner].end == inner + 1);
        first.filter(|_| is_label).map(|inner| self.nodes[inner].name.clone())
    }

    /// The term of a definition whose only field is this node.
    fn term(&self, node: usize) -> Option<String> {
        let definition = self.ancestors(node).take(6).find(|&outer| self.nodes[outer].role == "definition")?;
        let before =
            self.children(self.nodes[definition].parent?).take_while(|&sibling| sibling < definition).last()?;
        let fields = self.subtree(definition).filter(|&inner| role::is_field(&self.nodes[inner].role));
        (self.nodes[before].role == "term" && fields.eq([node])).then(|| self.name(before).into_owned())
    }

    /// The nearest plain text before a node, unless it belongs to another field.
    fn text_before(&self, node: usize, floor: usize) -> Option<String> {
        let floor = floor.max(node.saturating_sub(CAPTION_REACH)).max(self.ancestors(node).nth(2).unwrap_or(0));
        for index in (floor..node).rev().filter(|&index| self.nodes[index].end <= node) {
            let before = &self.nodes[index];
            if matches!(role::family(&before.role), Family::Field | Family::Choice) {
                return None;
            }
            let is_text = matches!(before.role.as_str(), "text" | "label" | "heading" | "term" | "legend");
            let in_control = || self.ancestors(index).take(3).any(|outer| role::is_control(&self.nodes[outer].role));
            if is_text && before.name.contains(char::is_alphabetic) && !in_control() {
                return Some(before.name.clone());
            }
        }
        None
    }

    /// What a table says a cell holds: its column's header, or else the header or label just before it.
    pub fn header(&self, cell: usize) -> Option<String> {
        let row = self.nodes[cell].parent?;
        let column = self.children(row).position(|other| other == cell)?;
        let above = self.inside(row, &["table"]).and_then(|table| {
            let is_head = |head: usize| self.nodes[head].role == "columnheader";
            let heads = |&other: &usize| self.nodes[other].role == "row" && self.children(other).any(is_head);
            if let Some(own) = &self.nodes[cell].columns {
                let covers = |&head: &usize| {
                    is_head(head)
                        && self.nodes[head].columns.as_ref().is_some_and(|columns| columns.contains(&own.start))
                };
                // One header across the table heads a group of rows.
                return (table..row)
                    .filter(heads)
                    .filter(|&other| self.children(other).count() > 1)
                    .flat_map(|other| self.children(other))
                    .filter(covers)
                    .last();
            }
            // A head may end in a cell for the table's own controls.
            let fits = |&other: &usize| {
                let (count, own) = (self.children(other).count(), self.children(row).count());
                (count == own || count == own + 1 && self.children(other).last().is_some_and(|last| !is_head(last)))
                    && 2 * self
                        .children(other)
                        .take(own)
                        .filter(|&head| self.nodes[head].role == "cell" && !self.name(head).is_empty())
                        .count()
                        < own.max(1)
            };
            self.children((table..row).filter(heads).find(fits)?).nth(column)
        });
        let beside = || {
            let before = self.children(row).nth(column.checked_sub(1)?)?;
            (self.nodes[before].role != "cell" || self.name(before).ends_with(':')).then_some(before)
        };
        Some(bare_name(&self.name(above.or_else(beside)?)).to_owned()).filter(|header| !header.is_empty())
    }

    /// The header of the cell that a node is, or is in.
    pub fn column(&self, node: usize) -> Option<String> {
        self.header(
            [node]
                .into_iter()
                .chain(self.ancestors(node).take(3))
                .find(|&outer| role::is_cell(&self.nodes[outer].role))?,
        )
    }

    /// The name of the dialog, form or frame around a node, or else the heading above it.
    pub fn section(&self, node: usize) -> String {
        let is_named_box = |&outer: &usize| {
            let outer = &self.nodes[outer];
            !outer.name.is_empty()
                && matches!(
                    outer.role.as_str(),
                    "dialog" | "form" | "group" | "region" | "iframe" | "navigation" | "tabpanel" | "menu"
                )
        };
        let heading = || {
            let earlier = (node.saturating_sub(SECTION_REACH)..node).rev();
            earlier
                .filter(|_| self.is_tree)
                .find(|&index| self.nodes[index].role == "heading" && self.nodes[index].end <= node)
        };
        let section = self.ancestors(node).find(is_named_box).or_else(heading);
        section.map(|section| shorten(bare_name(&self.name(section)), MAX_CAPTION)).unwrap_or_default()
    }

    /// The roles of the boxes around a node, from the inside. A list within a list counts once.
    pub fn lineage(&self, node: usize) -> String {
        let mut roles: Vec<&str> = Vec::new();
        for role in self.ancestors(node).map(|outer| self.nodes[outer].role.as_str()) {
            roles.extend((role != "generic" && !roles.contains(&role)).then_some(role));
        }
        roles.join(" ")
    }

    /// The innermost dialog that is open.
    pub fn dialog(&self) -> Option<usize> {
        (0..self.nodes.len()).rfind(|&index| self.nodes[index].role == "dialog" && self.nodes[index].end > index + 1)
    }

    /// The open dialog's name or heading; empty if it has neither.
    pub fn dialog_name(&self) -> Option<String> {
        let dialog = self.dialog()?;
        let named = self.subtree(dialog).find(|&index| {
            index == dialog && !self.nodes[index].name.is_empty() || self.nodes[index].role == "heading"
        });
        Some(named.map(|index| shorten(&self.name(index), MAX_CAPTION)).unwrap_or_default())
    }

    /// The nodes that go with one of several look-alikes and with no other: its row, card or list item.
    pub fn record(&self, node: usize, look_alikes: &[usize]) -> Range<usize> {
        let position = look_alikes.partition_point(|&other| other < node);
        let before = position.checked_sub(1).map(|index| look_alikes[index]);
        let after = look_alikes[position..].iter().copied().find(|&other| other >= self.nodes[node].end);
        let is_alone = |&outer: &usize| {
            before.is_none_or(|other| other < outer) && after.is_none_or(|other| other >= self.nodes[outer].end)
        };
        // Icons without names look alike within one row too.
        let is_icon = !self.nodes[node].glyph.is_empty();
        let row = self
            .ancestors(node)
            .take_while(|outer| is_icon || is_alone(outer))
            .find(|&outer| self.nodes[outer].role == "row");
        match row.or_else(|| self.ancestors(node).take_while(is_alone).last()) {
            Some(container) => self.subtree(container),
            // A flattened tree has no container, but a record's text stands before its controls.
            None => {
                // The look-alike before it may be one that holds it.
                before.map_or(0, |other| self.nodes[other].end).clamp(node.saturating_sub(CAPTION_REACH), node)
                    ..self.nodes[node].end
            }
        }
    }

    /// The nodes with this one's role and name, itself included. Those without a name must share its caption too,
    /// and a second link to the same page is none.
    pub fn look_alikes(&self, node: usize) -> Vec<usize> {
        let name = self.name(node);
        let link = self.link(node);
        let caption = (name.is_empty() && self.nodes[node].glyph.is_empty()).then(|| self.caption(node));
        let is_alike = |&other: &usize| {
            self.nodes[other].role == self.nodes[node].role
                && bare_name(&self.name(other)) == bare_name(&name)
                && self.nodes[other].glyph == self.nodes[node].glyph
                && caption.as_ref().is_none_or(|caption| self.caption(other) == *caption)
                && (other == node || link.is_none() || self.link(other) != link)
        };
        (0..self.nodes.len()).filter(is_alike).collect()
    }

    /// The page that a link leads to, unless a script decides that.
    pub fn link(&self, node: usize) -> Option<String> {
        let href = &self.nodes[node].href;
        let is_scripted =
            href.is_empty() || href.starts_with("javascript:") || href.starts_with('#') && !href.contains('/');
        (!is_scripted).then(|| address::resolve(&self.url, href).unwrap_or_else(|| href.clone()))
    }

    /// The nearest container of a node that is one of several of its kind, such as a row or a card.
    pub fn card(&self, node: usize) -> Option<Range<usize>> {
        let small = self.ancestors(node).take_while(|&outer| self.subtree(outer).len() <= MAX_CARD);
        let is_card = |&outer: &usize| {
            let is_titled = self.subtree(outer).take(4).any(|inner| self.nodes[inner].role == "heading");
            self.nodes[outer].role == "row" || is_titled && self.peers(outer).len() > 1
        };
        small.take(CARD_DEPTH).find(is_card).map(|card| self.subtree(card))
    }

    /// The place of the list item or row that holds a node, from 0, and how many there are.
    pub fn record_rank(&self, node: usize) -> Option<(usize, usize)> {
        let outwards = [node].into_iter().chain(self.ancestors(node)).take(CARD_DEPTH);
        outwards.filter(|&outer| !role::is_cell(&self.nodes[outer].role)).find_map(|outer| {
            let peers = self.peers(outer);
            let is_list = peers.len() > 2 || matches!(self.nodes[outer].role.as_str(), "row" | "listitem" | "article");
            Some((peers.iter().position(|&peer| peer == outer)?, peers.len())).filter(|_| is_list)
        })
    }

    /// The siblings that begin with the same roles as this node, itself included.
    pub fn peers(&self, node: usize) -> Vec<usize> {
        let shape = |index: usize| self.subtree(index).take(3).map(|inner| self.nodes[inner].role.as_str());
        let siblings = self.nodes[node].parent.into_iter().flat_map(|parent| self.children(parent));
        siblings.filter(|&sibling| shape(sibling).eq(shape(node))).collect()
    }

    /// The names of a list's options.
    pub fn options(&self, node: usize) -> impl Iterator<Item = &str> {
        self.nodes[self.subtree(node)]
            .iter()
            .skip(1)
            .filter(|inner| inner.role == "option")
            .map(|option| option.name.as_str())
    }

    /// The names and texts in a range of nodes, without the options of its lists.
    pub fn texts(&self, range: Range<usize>) -> impl Iterator<Item = (usize, &str)> {
        let is_shown = |&index: &usize| !self.nodes[index].name.is_empty() && self.nodes[index].role != "option";
        range.filter(is_shown).map(|index| (index, self.nodes[index].name.as_str()))
    }

    /// The nodes whose text is on this page more often than on an earlier one.
    pub fn new_texts(&self, earlier: &Self) -> impl Iterator<Item = usize> {
        let mut known: HashMap<u64, usize> = HashMap::new();
        earlier.texts(0..earlier.nodes.len()).for_each(|(_, text)| *known.entry(hash(text)).or_default() += 1);
        self.texts(0..self.nodes.len()).filter_map(move |(index, text)| {
            let left = known.entry(hash(text)).or_default();
            let is_new = *left == 0;
            *left = left.saturating_sub(1);
            is_new.then_some(index)
        })
    }

    /// Whether a text that wasn't on an earlier page holds a value's words, or the first of a long value's.
    pub fn newly_shows(&self, earlier: &Self, value: &str) -> bool {
        const COMPARED: usize = 24;
        let wanted: Vec<String> = words(value).into_iter().take(COMPARED).collect();
        let news: Vec<String> = self.new_texts(earlier).flat_map(|node| words(&self.nodes[node].name)).collect();
        !wanted.is_empty() && news.windows(wanted.len()).any(|window| window == wanted)
    }

    /// Whether a value is one of the page's texts, whole.
    pub fn lists(&self, value: &str) -> bool {
        self.texts(0..self.nodes.len()).any(|(_, text)| same_text(text, value))
    }

    /// Whether a node is in an alert or a status, where a page tells how something went.
    pub fn is_live(&self, node: usize) -> bool {
        let mut outwards = [node].into_iter().chain(self.ancestors(node).take(4));
        outwards.any(|outer| matches!(self.nodes[outer].role.as_str(), "alert" | "status"))
    }

    /// A command's name without the number of things behind it, as in "Issues 3" or "14 pages". A number is part of
    /// the name where it stands in the link's address, or tells the control from another.
    pub fn name_without_count(&self, node: usize) -> String {
        let name = self.name(node);
        let name = if name.ends_with(')') { bare_name(&name) } else { &name };
        let is_command = role::family(&self.nodes[node].role) == Family::Command;
        let Some((rest, number)) = split_number(name).filter(|_| is_command) else { return name.to_owned() };
        let link = self.link(node).map(|link| address::Address::parse(&link).local());
        let tells_apart = |other: usize| {
            self.nodes[other].role == self.nodes[node].role
                && split_number(&self.name(other)).is_some_and(|theirs| theirs.0 == rest && theirs.1 != number)
        };
        // Each record of a list may have a link such as "7 comments".
        let may_recur = link.is_some() && name.starts_with(number);
        let is_own = link.is_some_and(|link| !find_whole(&link, number).is_empty())
            || !may_recur && (0..self.nodes.len()).any(tells_apart);
        if is_own { name } else { rest }.to_owned()
    }
}

/// Whether a name is an id that a page made up, such as `field-8KQ2ZT`.
fn is_generated(name: &str) -> bool {
    name.rsplit_once(['-', '_']).is_some_and(|(head, tail)| {
        !head.contains(' ')
            && tail.len() >= 6
            && tail.bytes().all(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase())
    })
}
