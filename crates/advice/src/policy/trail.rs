//! Which record a page is about, by what it shows and by the way that led to it.

use std::ops::Range;

use trodden_page::Snapshot;
use trodden_page::address::{self, Address, is_variable};
use trodden_page::run::{Action, Run};
use trodden_page::text::{plain, quoted_values, same_text, words};

use super::conduct::is_search;
use crate::lexicon::lexicon;
use crate::lexicon::wording::Task;
use crate::memory::holds_value;
use crate::memory::requests::is_key;

/// The pages of a run under way: that of each step with the step's element, and then the current one.
pub(super) struct Trail<'a> {
    pub run: &'a Run,
    pub pages: Vec<(Snapshot, Option<usize>)>,
}

/// What a task may know its records by: its quotations, and numbers such as `#8`.
pub(super) fn names_in(task: &str) -> Vec<&str> {
    let quoted = quoted_values(task);
    let numbers = task.split_whitespace().map(|word| word.trim_end_matches(|c: char| !c.is_alphanumeric()));
    let numbers = numbers.filter(|word| number_of(word).is_some() && quoted.iter().all(|quote| !quote.contains(word)));
    numbers.chain(quoted.iter().copied()).collect()
}

fn number_of(name: &str) -> Option<&str> {
    name.strip_prefix('#').filter(|number| number.parse::<u64>().is_ok())
}

/// Whether a text is a record's whole name, or its number with or without a `#`.
pub(super) fn is_name(text: &str, record: &str) -> bool {
    same_text(text, record) || number_of(record) == Some(text.trim())
}

/// Whether a text is a record's whole name, perhaps with one of the keys of its address before or after it.
fn is_title(text: &str, record: &str, keys: &[String]) -> bool {
    let is_key = |word: &str| keys.iter().any(|key| key == word.trim_matches(|c: char| !c.is_alphanumeric()));
    let (first, last) = (text.trim().split_once(' '), text.trim().rsplit_once(' '));
    same_text(text, record)
        || first.is_some_and(|(key, name)| is_key(key) && same_text(name, record))
        || last.is_some_and(|(name, key)| is_key(key) && same_text(name, record))
}

/// An address up to its last number or key, which is the same for the pages of one record.
fn record_address(url: &str) -> (Vec<String>, Vec<String>) {
    let address = Address::parse(url);
    let mut segments: Vec<String> = address.segments().map(str::to_owned).collect();
    match segments.iter().rposition(|segment| is_variable(segment)) {
        Some(last) => (segments.drain(..=last).collect(), Vec::new()),
        None => (segments, address.query.split('&').filter(|pair| is_variable(pair)).map(str::to_owned).collect()),
    }
}

/// Whether an address has keys, and a page's address has all of them.
fn has_keys_of(page: &Snapshot, url: &str) -> bool {
    let (wanted, own) = (Address::parse(url).keys(), page.address().keys());
    !wanted.is_empty() && wanted.iter().all(|key| is_key(key, &own))
}

/// The links with a whole name that lead to other records of the kind that `link` leads to.
fn rivals(page: &Snapshot, link: usize, name: &str) -> Vec<usize> {
    let Some(own) = page.link(link) else { return Vec::new() };
    let is_rival = |other: &String| {
        address::pattern(other, &[]) == address::pattern(&own, &[]) && record_address(other) != record_address(&own)
    };
    let named = page.texts(0..page.nodes.len()).filter(|(_, text)| same_text(text, name));
    named.map(|(node, _)| node).filter(|&node| page.link(node).as_ref().is_some_and(is_rival)).collect()
}

fn row_of(page: &Snapshot, node: usize) -> Range<usize> {
    let item = || page.inside(node, &["listitem"]).filter(|&item| page.subtree(item).len() <= 12);
    page.card(node).or_else(|| item().map(|item| page.subtree(item))).unwrap_or(page.subtree(node))
}

/// Whether an element stands for a record: it has the name, or its row has it as the record's title or as one of its
/// values, or the list is headed by it. A name that is another record's of the same kind is none of those.
fn stands_for(page: &Snapshot, node: usize, record: &str) -> bool {
    let has_it = |range: Range<usize>| page.texts(range).any(|(_, text)| is_name(text, record));
    let is_listed_under = || {
        let is_same_kind =
            page.link(node).is_none_or(|link| address::pattern(&link, &[]) == address::pattern(&page.url, &[]));
        let mut headings = (0..page.nodes.len()).filter(|&at| page.nodes[at].role == "heading");
        page.card(node).is_some() && !is_same_kind && headings.any(|at| same_text(&page.name(at), record))
    };
    let keys = page.link(node).map(|link| Address::parse(&link).keys()).unwrap_or_default();
    has_it(page.subtree(node))
        || is_title(&page.name(node), record, &keys)
        || (has_it(row_of(page, node)) || is_listed_under()) && rivals(page, node, record).is_empty()
}

/// Whether a page says by itself that it is a record's.
fn is_headed(page: &Snapshot, record: &str) -> bool {
    // A form of a record's part may say whose it is, as in "Bug #3: the title", where the link has this page's key.
    let follows_own_link = |at: usize| {
        let link = (at.saturating_sub(2)..at).find_map(|before| page.link(before));
        let is_in_field = |link: &str| {
            Address::parse(link).keys().last().is_some_and(|key| page.nodes.iter().any(|field| field.value == *key))
        };
        page.nodes[at].role != "link"
            && link.is_some_and(|link| has_keys_of(page, &link) || is_in_field(&link))
            && plain(&page.nodes[at].name) == plain(record)
    };
    let is_named_by = |at: usize| match (page.nodes[at].role.as_str(), number_of(record)) {
        ("heading", Some(_)) => holds_value(&page.name(at), &[record]),
        ("heading", None) => is_title(&page.name(at), record, &page.address().keys()),
        ("textbox", _) => same_text(&page.nodes[at].value, record) && !is_search(page, at),
        _ => follows_own_link(at),
    };
    number_of(record).is_some_and(|number| is_key(number, &page.address().keys()))
        || (0..page.nodes.len()).any(is_named_by)
}

impl<'a> Trail<'a> {
    pub fn of(run: &'a Run, page: &Snapshot, node: Option<usize>) -> Self {
        Self { run, pages: run.steps.iter().map(|step| step.snapshot()).chain([(page.clone(), node)]).collect() }
    }

    /// The place of the current page.
    pub fn now(&self) -> usize {
        self.pages.len() - 1
    }

    /// The clicks that have led to the record whose page is at a place, each as its page and its element.
    fn openers(&self, at: usize) -> impl Iterator<Item = (&Snapshot, usize)> {
        let page = &self.pages[at].0;
        (0..at).filter(|&step| self.run.steps[step].action == Action::Click).filter_map(move |step| {
            let ((list, node), opened) = (&self.pages[step], &self.pages[step + 1].0);
            let stays_in_list =
                list.url == page.url && page.dialog().is_none() && list.inside((*node)?, &["row"]).is_some();
            let mut since = self.pages[step + 1..=at].iter().filter(|(later, _)| !later.url.is_empty());
            let is_same = record_address(&opened.url) == record_address(&page.url)
                || since.all(|(later, _)| has_keys_of(later, &opened.url));
            (is_same && !stays_in_list).then_some((list, (*node)?))
        })
    }

    /// Whether the page at a place is a record's. An editor may have taken its heading's place, so at a record's own
    /// address it counts as it was since it was opened.
    pub fn is_page_of(&self, at: usize, record: &str) -> bool {
        let page = &self.pages[at].0;
        let is_same = |earlier: &&Snapshot| earlier.url == page.url && !page.address().keys().is_empty();
        let mut stay = self.pages[..at].iter().rev().map(|(earlier, _)| earlier).take_while(is_same);
        is_headed(page, record)
            || page.dialog().is_none() && stay.any(|earlier| earlier.dialog().is_none() && is_headed(earlier, record))
            || self.openers(at).any(|(list, node)| stands_for(list, node, record))
    }

    /// Whether the current page was opened by one of several links with a record's name, and the task says nothing
    /// that only its row has.
    pub fn is_one_of_several(&self, record: &str) -> bool {
        self.openers(self.now()).filter(|(list, node)| same_text(&list.name(*node), record)).any(|(list, node)| {
            let others = rivals(list, node, record);
            let is_shared = |text: &str| {
                others.iter().any(|&other| list.texts(row_of(list, other)).any(|(_, theirs)| same_text(theirs, text)))
            };
            let is_telling = |(_, text): (usize, &str)| holds_value(&self.run.task, &[text]) && !is_shared(text);
            !others.is_empty() && !list.texts(row_of(list, node)).any(is_telling)
        })
    }

    /// Whether a text is the label of a field that a step has set, or of the radio buttons that it is one of.
    pub fn is_label(&self, text: &str) -> bool {
        let mut edits = self.run.steps.iter().zip(&self.pages).filter(|(step, _)| step.action.edits());
        edits.any(|(_, (page, field))| field.is_some_and(|field| page.is_label_of(field, text)))
    }

    /// Each element with a record's whole name.
    fn sightings(&self, record: &str) -> impl Iterator<Item = (&Snapshot, usize)> {
        self.pages.iter().flat_map(move |(page, _)| {
            let named = page.texts(0..page.nodes.len()).filter(move |(_, text)| same_text(text, record));
            named.map(move |(node, _)| (page, node))
        })
    }

    pub fn has_shown(&self, value: &str) -> bool {
        self.pages.iter().any(|(page, _)| page.lists(value) || page.nodes.iter().any(|node| node.value == value))
    }

    /// Whether a list has shown a name as that of another record than `chosen`.
    pub fn is_rival(&self, name: &str, chosen: &str) -> bool {
        self.sightings(chosen).any(|(page, node)| !rivals(page, node, name).is_empty())
    }

    /// Whether a page has shown that a record has a number, a title or a value.
    pub fn describes(&self, name: &str, chosen: &str) -> bool {
        let has_key = |page: &Snapshot, node: usize| {
            number_of(name)
                .zip(page.link(node))
                .is_some_and(|(number, link)| is_key(number, &Address::parse(&link).keys()))
        };
        self.sightings(chosen).any(|(page, node)| stands_for(page, node, name) || has_key(page, node))
            || (0..=self.now()).any(|at| is_headed(&self.pages[at].0, chosen) && is_headed(&self.pages[at].0, name))
    }

    /// Whether the run has read a record: on its page, or in its row, which then holds one of the `values`.
    pub fn has_consulted(&self, record: &str, values: &[&str]) -> bool {
        let holds_one = |(page, node): (&Snapshot, usize)| {
            page.texts(row_of(page, node)).any(|(_, text)| values.iter().any(|value| same_text(text, value)))
        };
        (0..=self.now()).any(|at| self.is_page_of(at, record)) || self.sightings(record).any(holds_one)
    }

    /// What tells the records of a write at a place from others: its address's keys, and its rows by their first texts.
    pub fn subject(&self, at: usize) -> Vec<String> {
        let (page, node) = &self.pages[at];
        let ticked = (0..page.nodes.len()).filter(|&node| page.nodes[node].state.checked);
        let rows = ticked.chain(*node).filter_map(|node| page.card(node)).filter_map(|row| {
            let first = || page.texts(row.start + 1..row.end).next().map(|(_, text)| text.to_owned());
            row.clone().find_map(|node| page.link(node)).or_else(first)
        });
        page.address().keys().into_iter().chain(rows).collect()
    }

    /// Whether the task names a record as the place of what it asks for, as in `in the project "X"`, and the page lies
    /// below that place: its name is part of the address, or is that of a link to a start of the address.
    pub fn is_within(&self, record: &str) -> bool {
        let (task, page) = (&self.run.task, &self.pages[self.now()].0);
        let mut quotes = Task::new(task).quotes.into_iter().filter(|quote| task[quote.clone()].trim() == record);
        let is_place = number_of(record).is_none()
            && quotes.all(|quote| {
                words(&task[..quote.start]).iter().rev().take(3).any(|word| lexicon().place_cues.has(word))
            });
        let path = &page.address().path;
        let leads_here = |node: usize| {
            let start = page.link(node).map(|link| Address::parse(&link).path.trim_end_matches('/').to_owned());
            start.is_some_and(|start| {
                !start.is_empty() && path.strip_prefix(&start).is_some_and(|rest| rest.starts_with('/'))
            }) && same_text(&page.name(node), record)
        };
        is_place
            && (page.address().segments().any(|segment| same_text(segment, record))
                || (0..page.nodes.len()).any(leads_here))
    }
}
