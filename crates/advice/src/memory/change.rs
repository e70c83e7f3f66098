//! What a write changed on the pages. Learning keeps this as the write's proof, and a replay looks for it again.
//!
//! Only the structure of pages is used, so it holds in any language.

use std::ops::Range;

use trodden_page::text::{find_whole, same_text, words};
use trodden_page::{Passage, Snapshot, role};

use super::sentence_shape;
use crate::lexicon::form::find_value;

const MAX_MESSAGE: usize = 240;
const MAX_STATE: usize = 40;
/// How many words of a long value must be shown, since lists and previews cut it.
const SHOWN_WORDS: usize = 12;

/// A page after a write, beside the pages before it.
pub struct PageChange<'a> {
    /// The pages on which the task's workflows began, oldest first.
    pub earlier: &'a [&'a Snapshot],
    /// The page just before the write.
    pub before: &'a Snapshot,
    pub after: &'a Snapshot,
    /// The task's values and what was entered for them.
    pub values: &'a [&'a str],
    /// The name of the record that was changed, unless one was made.
    pub record: Option<&'a str>,
}

/// The start of a long value, which stands for all of it.
fn opening(value: &str) -> &str {
    let line = value.trim().lines().next().unwrap_or(value);
    trodden_page::text::word_ranges(line).nth(SHOWN_WORDS).map_or(line, |word| line[..word.start].trim_end())
}

impl PageChange<'_> {
    pub fn shape(&self, text: &str) -> String {
        sentence_shape(text, self.values)
    }

    /// The earlier pages at the address of the one after.
    fn counterparts(&self) -> impl Iterator<Item = &Snapshot> {
        let is_same = |page: &&Snapshot| page.is_tree && page.address().segments().eq(self.after.address().segments());
        self.earlier.iter().copied().filter(is_same)
    }

    /// Whether the page after has been seen before the write too, so that what is new on it can be told.
    pub fn is_comparable(&self) -> bool {
        self.counterparts().next().is_some()
    }

    /// The part of a page that is about the record: its row, or all of its own page. Nothing on any other page.
    fn scope(&self, page: &Snapshot) -> Option<Range<usize>> {
        let Some(record) = self.record else { return Some(0..page.nodes.len()) };
        let mut named =
            page.texts(0..page.nodes.len()).filter(|&(node, text)| same_text(text, record) && !page.is_live(node));
        let row = named.find_map(|(node, _)| {
            page.card(node).filter(|card| page.peers(card.start).len() > 1 || !self.is_headed(page, record))
        });
        let is_own = self.is_headed(page, record)
            || page.nodes.iter().any(|node| node.role == "textbox" && same_text(&node.value, record))
            // A page that is headed by its record's number has the name as text.
            || page.address().keys().last().is_some_and(|key| self.is_headed(page, key))
                && page.nodes.iter().any(|node| node.role != "link" && same_text(&node.name, record));
        if is_own && row.is_none() || same_text(&page.title, record) || !find_whole(&page.title, record).is_empty() {
            Some(0..page.nodes.len())
        } else {
            row
        }
    }

    fn is_headed(&self, page: &Snapshot, value: &str) -> bool {
        page.headlines().any(|text| !find_whole(&text, value).is_empty())
    }

    /// The passages whose shape stands on the page after more often than on any of these.
    fn news<'p>(
        &self,
        others: impl Iterator<Item = &'p Snapshot>,
        pieces: impl Fn(&Snapshot) -> Vec<Passage>,
    ) -> Vec<(Passage, String)> {
        let shaped =
            |page: &Snapshot| pieces(page).into_iter().map(|own| (self.shape(&own.text), own)).collect::<Vec<_>>();
        let mut known: foldhash::HashMap<String, usize> = Default::default();
        for page in others {
            let mut counts: foldhash::HashMap<String, usize> = Default::default();
            shaped(page).into_iter().for_each(|(shape, _)| *counts.entry(shape).or_default() += 1);
            for (shape, count) in counts {
                known.entry(shape).and_modify(|most| *most = count.max(*most)).or_insert(count);
            }
        }
        let is_new = |(shape, _): &(String, Passage)| {
            known.get_mut(shape).filter(|left| **left > 0).map(|left| *left -= 1).is_none()
        };
        shaped(self.after).into_iter().filter(is_new).map(|(shape, passage)| (passage, shape)).collect()
    }

    /// The sentences that no page before the write had, in order, each with its shape. An old line of history is none.
    pub fn new_sentences(&self) -> Vec<(Passage, String)> {
        let page = self.after;
        let mut news = self.news(self.counterparts().chain([self.before]), Snapshot::passages);
        news.retain(|(Passage { node, text }, shape)| {
            let own = &page.nodes[*node];
            let is_in_list = page.inside(*node, &["row"]).is_some_and(|row| page.peers(row).len() > 1);
            let is_prose = !role::is_control(&own.role)
                && !is_in_list
                && !matches!(own.role.as_str(), "heading" | "label" | "term" | "columnheader")
                && page.inside(*node, &["heading", "navigation", "contentinfo", "button", "link"]).is_none()
                && !text.ends_with(':')
                && words(shape).len() >= 2;
            text.len() <= MAX_MESSAGE
                && shape.contains(char::is_alphabetic)
                && (is_prose || page.is_live(*node) && !role::is_control(&own.role))
        });
        news
    }

    /// The new sentences that tell how the write went: those in an alert or a status, or else the first and its list.
    /// On a page that is seen for the first time, one that names the record comes before the rest of the layout.
    pub fn messages(&self) -> Vec<(Passage, String)> {
        let (page, mut news) = (self.after, self.new_sentences());
        let list =
            |node: usize| page.nodes[node].parent.filter(|_| page.nodes[node].role == "listitem").unwrap_or(node);
        let names_record = |(own, shape): &&(Passage, String)| {
            !self.is_comparable()
                && words(shape).len() > 2
                && self.record.is_some_and(|record| !find_whole(&own.text, record).is_empty())
        };
        match news.iter().find(names_record).or(news.first()).map(|(first, _)| list(first.node)) {
            _ if news.iter().any(|(own, _)| page.is_live(own.node)) => news.retain(|(own, _)| page.is_live(own.node)),
            first => news.retain(|(own, _)| Some(list(own.node)) == first),
        }
        news
    }

    /// The shapes of the short texts that the record has gained, such as a new status.
    pub fn new_states(&self) -> Vec<String> {
        let leaves = |page: &Snapshot| {
            let texts = page
                .texts(self.scope(page).unwrap_or_default())
                .filter(|&(node, _)| page.nodes[node].end == node + 1 && page.nodes[node].role != "img");
            texts.map(|(node, text)| Passage { node, text: text.to_owned() }).collect()
        };
        let mut comparable: Vec<&Snapshot> = self.counterparts().filter(|page| self.scope(page).is_some()).collect();
        // A write may draw its list again under another address.
        let has_row = |page: &Snapshot| {
            self.scope(page).is_some_and(|scope| page.nodes.get(scope.start).is_some_and(|node| node.role == "row"))
        };
        comparable
            .extend((comparable.is_empty() && has_row(self.before) && has_row(self.after)).then_some(self.before));
        let news = if comparable.is_empty() { Vec::new() } else { self.news(comparable.into_iter(), leaves) };
        let is_state = |(own, shape): &(Passage, String)| {
            shape.len() <= MAX_STATE && !shape.is_empty() && !shape.contains('*') && !self.after.is_live(own.node)
        };
        news.into_iter().filter(is_state).map(|(_, shape)| shape).collect()
    }

    /// The shapes of the passages in which the record shows a value more often than it did; `*` for a field's.
    pub fn new_showings(&self, value: &str) -> Vec<String> {
        let showings = |page: &Snapshot| {
            let (scope, value) = (self.scope(page).unwrap_or_default(), opening(value));
            let passages =
                page.passages().into_iter().filter(|own| scope.contains(&own.node) && !page.is_live(own.node));
            let fields =
                page.nodes[scope.clone()].iter().filter(|node| role::is_field(&node.role) && node.role != "searchbox");
            let texts = passages.map(|own| own.text).chain(fields.map(|node| node.value.clone()));
            let is_cut = |text: &str| {
                trodden_page::text::plain(text).starts_with(&trodden_page::text::plain(value))
                    && words(value).len() >= SHOWN_WORDS
            };
            let shape = |text: String| {
                if is_cut(&text) {
                    Some("*".to_owned())
                } else {
                    (!find_value(&text, value).is_empty()).then(|| self.shape(&text))
                }
            };
            texts.filter_map(shape).collect::<Vec<_>>()
        };
        let (now, earlier): (_, Vec<Vec<String>>) = (showings(self.after), self.counterparts().map(showings).collect());
        let count = |shapes: &[String], shape: &String| shapes.iter().filter(|own| *own == shape).count();
        now.iter().filter(|shape| earlier.iter().all(|then| count(&now, shape) > count(then, shape))).cloned().collect()
    }

    /// Whether the record has left a page that listed it. Other rows may have its name, and differ by a second value.
    pub fn has_lost_record(&self) -> bool {
        let Some(record) = self.record else { return false };
        let lists = |page: &Snapshot| page.passages().iter().any(|own| same_text(&own.text, record));
        let rows = |page: &Snapshot| {
            let shows =
                |row: usize, value: &str| page.texts(page.subtree(row)).any(|(_, text)| words(text) == words(value));
            let rows = (0..page.nodes.len()).filter(|&row| page.nodes[row].role == "row");
            let (all, own): (Vec<usize>, _) = (rows.collect(), |&&row: &&usize| shows(row, record));
            (all.len(), all.iter().filter(own).count())
        };
        let is_shorter = |page: &Snapshot| rows(page) == (rows(self.after).0 + 1, rows(self.after).1 + 1);
        self.counterparts()
            .any(|page| lists(page) && !lists(self.after) && page.address().query == self.after.address().query)
            || is_shorter(self.before)
    }
}
