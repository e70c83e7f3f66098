//! The controls that turn a list's pages. Numbers, arrows and addresses say so in any language, and words come last.

use trodden_page::Snapshot;
use trodden_page::address::Address;
use trodden_page::text::{name_key, words};

use super::lexicon;

/// How far apart the numbers of one pager may stand, in nodes.
const NUMBER_REACH: usize = 8;

fn is_command(page: &Snapshot, node: usize) -> bool {
    let own = &page.nodes[node];
    let is_in_record = page.inside(node, &["row"]).is_some_and(|row| page.peers(row).len() > 2);
    matches!(own.role.as_str(), "button" | "link" | "listitem")
        && !own.reference.is_empty()
        && !own.state.disabled
        && !is_in_record
}

/// The number that a node of a pager shows: alone, or after a few words as in "Go to page 2". "#2" is a record's.
fn number_of(page: &Snapshot, node: usize) -> Option<usize> {
    let own = &page.nodes[node];
    let shown = page
        .subtree(node)
        .take(3)
        .map(|inner| page.nodes[inner].name.as_str())
        .find(|name| name.parse::<usize>().is_ok());
    let named =
        || own.name.rsplit_once(' ').filter(|(words, _)| lexicon().page_words.is_in(words)).map(|(_, number)| number);
    shown.filter(|_| own.end <= node + 3).or_else(named)?.parse().ok()
}

/// The control for the page with this number, from 1. A number that stands alone is a count.
pub fn numbered_page(page: &Snapshot, number: usize) -> Option<usize> {
    let has_neighbour = |node: usize| {
        let mut near = node.saturating_sub(NUMBER_REACH)..page.nodes.len().min(node + NUMBER_REACH);
        near.any(|other| number_of(page, other).is_some_and(|theirs| theirs.abs_diff(number) == 1))
    };
    let is_it = |&node: &usize| number_of(page, node) == Some(number) && is_command(page, node) && has_neighbour(node);
    let found: Vec<usize> = (0..page.nodes.len()).filter(is_it).collect();
    let is_control = |node: &usize| page.nodes[*node].role != "listitem";
    // An item of a list that has no control in it is the page that is shown, unless none of its kind has one.
    let is_bare_list = |node: &usize| {
        page.nodes[*node].parent.is_some_and(|list| page.subtree(list).all(|inner| page.nodes[inner].role != "link"))
    };
    found.iter().copied().find(is_control).or_else(|| found.iter().copied().find(is_bare_list))
}

/// The control for the first page, if another one may be shown.
pub fn first_page(page: &Snapshot) -> Option<usize> {
    let first = numbered_page(page, 1)?;
    let own = &page.nodes[first];
    let is_back_disabled = (first.saturating_sub(NUMBER_REACH)..first).any(|before| page.nodes[before].state.disabled);
    let leads_here = page.link(first).is_some_and(|link| Address::parse(&link).same_document(page.address()));
    (!own.state.is_current && !own.state.selected && !is_back_disabled && !leads_here).then_some(first)
}

/// The control that leads on from the page with this number.
pub fn next_page(page: &Snapshot, number: usize) -> Option<usize> {
    let commands =
        || (0..page.nodes.len()).filter(|&node| page.nodes[node].role != "listitem" && is_command(page, node));
    let says_so = |&node: &usize| {
        let name = page.name(node);
        page.nodes[node].state.is_next || ["›", ">", "→"].contains(&&*name) || lexicon().next_page.has(&name_key(&name))
    };
    let by_address = |&node: &usize| {
        page.link(node).is_some_and(|link| is_one_further(page.address(), &Address::parse(&link), number))
    };
    commands()
        .find(says_so)
        .or_else(|| numbered_page(page, number + 1))
        .or_else(|| commands().rfind(by_address))
        .or_else(|| commands().find(|&node| page.name(node) == "»"))
        .filter(|&next| !counts_to_the_end(page, next))
}

/// Whether a text beside a pager's control says that the list's last row is shown, as "21–25 of 25" does.
fn counts_to_the_end(page: &Snapshot, control: usize) -> bool {
    let near = control.saturating_sub(2 * NUMBER_REACH)..page.nodes.len().min(control + NUMBER_REACH);
    page.texts(near).any(|(node, text)| {
        let numbers: Vec<usize> = words(text).iter().filter_map(|word| word.parse().ok()).collect();
        let is_range =
            words(text).len() <= 8 && text.contains(char::is_alphabetic) && page.inside(node, &["row"]).is_none();
        is_range && matches!(numbers[..], [first, last, all] if first <= last && last == all)
    })
}

/// Whether a link keeps a list's address but for one number, which is that of the next page.
fn is_one_further(here: &Address, link: &Address, number: usize) -> bool {
    let own: Vec<(String, String)> = here.pairs().collect();
    let mut numbers = link
        .pairs()
        .filter(|pair| !own.contains(pair))
        .filter_map(|(name, value)| Some((name, value.parse::<usize>().ok()?)));
    let counts_pages = |name: &str| {
        own.iter().find(|(known, _)| known == name).map_or(number == 1, |(_, value)| *value == number.to_string())
    };
    let is_next = |(name, value): (String, usize)| {
        value == number + 1 && counts_pages(&name) && ["p", "page"].contains(&name.as_str())
    };
    here.path == link.path && numbers.next().is_some_and(is_next) && numbers.next().is_none()
}
