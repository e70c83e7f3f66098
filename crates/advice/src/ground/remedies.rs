//! The controls that may get a replay past what is in its way. Writes are blocked while they are tried.

use trodden_page::Snapshot;
use trodden_page::text::{name_key, same_text};

use super::meaning;
use crate::lexicon::{lexicon, names_a_search, names_a_write};

fn usable(page: &Snapshot) -> impl Iterator<Item = usize> {
    (0..page.nodes.len()).filter(|&node| !page.nodes[node].reference.is_empty() && !page.nodes[node].state.disabled)
}

fn commands(page: &Snapshot) -> impl Iterator<Item = usize> {
    usable(page).filter(|&node| matches!(page.nodes[node].role.as_str(), "button" | "link"))
}

/// The controls that put a banner away without agreeing to anything, best first.
pub fn dismissals(page: &Snapshot) -> Vec<usize> {
    let rank = |node: usize| {
        let name = name_key(&page.name(node));
        let dialog = page.inside(node, &["dialog"]);
        let is_about_cookies = dialog
            .is_some_and(|dialog| page.texts(page.subtree(dialog)).any(|(_, text)| lexicon().cookies.is_in(text)));
        let names = [
            (true, &lexicon().notice_dismissals),
            (is_about_cookies, &lexicon().cookie_dismissals),
            (dialog.is_some(), &lexicon().dialog_dismissals),
        ];
        let rank = names
            .iter()
            .filter(|(applies, _)| *applies)
            .flat_map(|(_, names)| names.iter())
            .chain(["×", "✕"])
            .position(|known| known == name)?;
        Some((dialog.is_none(), rank, node))
    };
    let mut ranked: Vec<_> = commands(page).filter_map(rank).collect();
    ranked.sort_unstable();
    ranked.into_iter().map(|(.., node)| node).collect()
}

/// Whether a control says that it shows more, or has the state of something closed.
fn is_closed(page: &Snapshot, node: usize) -> bool {
    let (own, label) = (&page.nodes[node], meaning::labels(page, node).into_iter().next().unwrap_or_default());
    let unfolds = || {
        let is_fold = own.href.starts_with('#') && page.inside(node, &["heading"]).is_some();
        is_fold
            || label.split_whitespace().count() <= 3 && lexicon().unfolding.is_in(&label)
            || ["…", "...", "⋯", "⋮"].contains(&label.as_str())
    };
    let is_shut = own.state.expanded.map_or_else(|| own.state.has_popup || unfolds(), |is_open| !is_open);
    is_shut && !names_a_write(&label, false) && page.link(node).is_none()
}

/// The closed menus and disclosures, those of the page's own content first.
pub fn disclosures(page: &Snapshot) -> Vec<usize> {
    // Each row's own menu would offer the control for another record.
    let is_of_page = |&node: &usize| page.inside(node, &["row"]).is_none() && page.look_alikes(node).len() == 1;
    // The arrow of a split button has no name, and is known by the button beside it.
    let is_arrow = |&node: &usize| !page.nodes[node].glyph.is_empty() && page.nodes[node].state.expanded == Some(false);
    let mut found: Vec<usize> = commands(page)
        .filter(|&node| is_closed(page, node))
        .chain(usable(page).filter(is_arrow))
        .filter(is_of_page)
        .collect();
    found.dedup();
    found.sort_by_key(|&node| page.inside(node, &["navigation", "banner", "contentinfo"]).is_some());
    found
}

/// The closed menus of the rows that hold a record's whole name.
pub fn row_disclosures(page: &Snapshot, record: &str) -> Vec<usize> {
    let is_of_record =
        |&node: &usize| page.card(node).is_some_and(|row| page.texts(row).any(|(_, text)| same_text(text, record)));
    commands(page).filter(|&node| is_closed(page, node)).filter(is_of_record).collect()
}

/// The tabs that are not open.
pub fn tabs(page: &Snapshot) -> Vec<usize> {
    let is_shut = |&node: &usize| page.nodes[node].role == "tab" && !page.nodes[node].state.selected;
    usable(page).filter(is_shut).filter(|&node| page.link(node).is_none()).collect()
}

/// The field that searches the page's own list, if there is just one.
pub fn search_field(page: &Snapshot) -> Option<usize> {
    let searches = |&node: &usize| {
        let role = page.nodes[node].role.as_str();
        (role == "searchbox"
            || role == "textbox"
                && (names_a_search(&page.name(node))
                    || page.name(node).is_empty() && names_a_search(&page.caption(node))))
            && page.inside(node, &["navigation", "banner", "listbox", "menu"]).is_none()
    };
    let mut fields = usable(page).filter(searches);
    fields.next().filter(|_| fields.next().is_none())
}

/// What the pointer may have to be over for a record's row to show its controls, the last in the row first.
pub fn row_hovers(page: &Snapshot, record: &str) -> Vec<usize> {
    let mut named = page.texts(0..page.nodes.len()).filter(|(_, text)| same_text(text, record));
    let row = named.find_map(|(node, _)| page.card(node)).unwrap_or_default();
    row.rev().filter(|&node| !page.nodes[node].reference.is_empty()).collect()
}
