//! A record's identity in a list: its name in the column where the runs found it, or else its number.

use trodden_page::Snapshot;
use trodden_page::address::Address;
use trodden_page::text::{name_key, same_text, words};

use crate::lexicon::paging;
use crate::memory::requests::is_key;
use crate::memory::{Condition, Target, dress_of, landmark};
use crate::task::{BoundTarget, Wanted};

fn is_same_column(header: &str, target: &Target) -> bool {
    // A header may gain or lose the word for its sorting.
    let (ours, theirs) = (words(&target.column), words(header));
    name_key(header) == name_key(&target.column)
        || !ours.is_empty()
            && !theirs.is_empty()
            && (ours.starts_with(&theirs) || theirs.starts_with(&ours))
            && header.contains('_') != target.column.contains('_')
}

/// The cell of a node's row in the taught column, if its table has that column.
fn taught_cell(page: &Snapshot, node: usize, target: &Target) -> Option<usize> {
    let row = page.inside(node, &["row"]).filter(|_| !target.column.is_empty())?;
    page.children(row).find(|&cell| page.header(cell).is_some_and(|header| is_same_column(&header, target)))
}

/// Whether a control's row has the record's name in the taught column, and the record's detail anywhere.
pub(super) fn is_of_record(page: &Snapshot, node: usize, target: &Target, bound: &BoundTarget) -> bool {
    let holds = |range: std::ops::Range<usize>, wanted: &Wanted| {
        let Wanted::Bound { value, dress, .. } = wanted else { return true };
        let is_it = |text: &str| {
            same_text(text, &value.text)
                || is_same_number(text, &value.text)
                || dress.as_ref().is_some_and(|dress| dress.fits(text, &value.text))
        };
        page.texts(range.clone()).any(|(_, text)| is_it(text)) || is_it(&page.name(range.start))
    };
    let is_in_column = taught_cell(page, node, target).is_none_or(|cell| match &bound.row {
        Some(row) => holds(page.subtree(cell), row),
        None => !matches!(bound.name, Wanted::Bound { .. }) || page.subtree(cell).contains(&node),
    });
    is_in_column && bound.row_detail.as_ref().is_none_or(|detail| page.card(node).is_some_and(|row| holds(row, detail)))
}

/// Whether the taught column is gone, and the control stands in one that stood beside it.
pub(super) fn is_in_other_column(page: &Snapshot, node: usize, target: &Target, before: &Condition) -> bool {
    let stood_beside =
        |header: String| landmark("columnheader", &header).is_some_and(|key| before.elements.contains(&key));
    !target.column.is_empty()
        && target.row.is_none()
        && taught_cell(page, node, target).is_none()
        && page.column(node).is_some_and(stood_beside)
}

/// The nodes that hold a record's whole name where the runs found it, one for each row.
pub(super) fn cells(page: &Snapshot, target: &Target, record: &str) -> Vec<usize> {
    let is_own = |&(node, text): &(usize, &str)| {
        same_text(text, record)
            && page.card(node).is_some()
            && taught_cell(page, node, target).is_none_or(|cell| page.subtree(cell).contains(&node))
    };
    let mut cells: Vec<usize> = page.texts(0..page.nodes.len()).filter(is_own).map(|(node, _)| node).collect();
    cells.dedup_by_key(|node| page.card(*node));
    cells
}

fn number(text: &str) -> Option<u64> {
    text.trim().trim_start_matches('#').parse().ok()
}

fn is_same_number(left: &str, right: &str) -> bool {
    number(left).is_some() && number(left) == number(right)
}

/// Whether a value is a number where the example's was a name.
pub(super) fn stands_for_name(value: &str, example: &str) -> bool {
    number(value).is_some() && number(example).is_none()
}

/// The links to the record with a number: its row shows that number, and the link's address has it too.
pub(super) fn by_number(page: &Snapshot, target: &Target, bound: &BoundTarget) -> Vec<usize> {
    let Wanted::Bound { value, .. } = &bound.name else { return Vec::new() };
    let leads_there = |node: usize| {
        page.link(node).is_some_and(|link| {
            Address::parse(&link).keys().last().is_some_and(|last| is_key(last, std::slice::from_ref(&value.text)))
        })
    };
    let is_it = |&node: &usize| {
        let row = || {
            page.card(node)
                .or_else(|| page.inside(node, &["listitem"]).map(|item| page.subtree(item)))
                .unwrap_or_default()
        };
        page.nodes[node].role == target.role
            && leads_there(node)
            && page.texts(row()).any(|(_, text)| is_same_number(text, &value.text))
    };
    let mut links: Vec<usize> = (0..page.nodes.len()).filter(|_| number(&value.text).is_some()).filter(is_it).collect();
    links.dedup_by_key(|node| page.link(*node).map(|link| Address::parse(&link).keys()));
    links
}

/// What tells a node's record from others: where it leads, or else what its row says.
pub fn row_key(page: &Snapshot, node: usize) -> String {
    let row = page.card(node).unwrap_or(page.subtree(node));
    page.link(node).unwrap_or_else(|| page.texts(row).map(|(_, text)| text).collect::<Vec<_>>().join("\n"))
}

/// Whether a page shows all of its list at once.
pub fn is_whole_list(page: &Snapshot) -> bool {
    paging::next_page(page, 1).is_none()
        && paging::first_page(page).is_none()
        && page.nodes.iter().all(|node| !node.state.is_partial)
}

/// The link by its number in each row that has a record's name, or the link that has the number which stands for it.
pub(super) fn numbered_links(page: &Snapshot, target: &Target, record: &str) -> Vec<usize> {
    let is_of_kind = |&node: &usize| {
        page.nodes[node].role == target.role && Some(dress_of(&page.name(node), "").as_str()) == target.name.fixed()
    };
    let named = cells(page, target, record).into_iter().filter_map(|cell| page.card(cell)?.find(is_of_kind));
    let has_number = |&node: &usize| words(&page.name(node)).iter().any(|word| is_same_number(word, record));
    let mut links: Vec<usize> = named.collect();
    if links.is_empty() {
        links.extend(
            (0..page.nodes.len()).filter(|&node| page.card(node).is_some()).filter(is_of_kind).filter(has_number),
        );
    }
    links.dedup_by_key(|node| page.link(*node));
    links
}
