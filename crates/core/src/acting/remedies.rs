//! The controls that may get a replay past what is in its way. Writes are blocked while they are tried.

use crate::snapshot::Snapshot;
use crate::text::name_key;
use crate::vocabulary::{names_a_search, names_a_write, says};

/// Names that only ever put a notice away, the most reserved first, and those that do so only inside a dialog.
const DISMISSALS: &str = "reject all|reject all cookies|decline all|decline cookies|reject cookies|only necessary|necessary only|only essential|essential only|necessary cookies only|not now|no thanks|no thank you|maybe later|remind me later|dismiss|got it|skip tour|×|✕";
const DIALOG_DISMISSALS: &str = "close|close dialog|later|skip|x";
const NEXT_PAGE: &str = "next|next page|go to next page|older|load more|show more|more results|›|»|>|→";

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
        let is_about_cookies =
            dialog.is_some_and(|dialog| page.texts(page.subtree(dialog)).any(|(_, text)| says(text, "cookie|cookies")));
        let names =
            [(true, DISMISSALS), (is_about_cookies, "reject|decline|deny"), (dialog.is_some(), DIALOG_DISMISSALS)];
        let rank = names
            .iter()
            .filter(|(applies, _)| *applies)
            .flat_map(|(_, names)| names.split('|'))
            .position(|known| known == name)?;
        Some((dialog.is_none(), rank, node))
    };
    let mut ranked: Vec<_> = commands(page).filter_map(rank).collect();
    ranked.sort_unstable();
    ranked.into_iter().map(|(.., node)| node).collect()
}

/// The closed menus and disclosures, those of the page's own content first.
pub fn disclosures(page: &Snapshot) -> Vec<usize> {
    let is_closed = |&node: &usize| {
        let state = page.nodes[node].state;
        (state.expanded == Some(false) || state.has_popup && state.expanded.is_none())
            && !names_a_write(&page.name(node), false)
            && page.link(node).is_none()
            // Each row's own menu would offer the control for another record.
            && page.inside(node, &["row"]).is_none()
            && page.look_alikes(node).len() == 1
    };
    let mut found: Vec<usize> = commands(page).filter(is_closed).collect();
    found.sort_by_key(|&node| page.inside(node, &["navigation", "banner", "contentinfo"]).is_some());
    found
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

/// The control that leads on from the page of a list with this number.
pub fn next_page(page: &Snapshot, number: usize) -> Option<usize> {
    let by_name = |&node: &usize| {
        NEXT_PAGE.split('|').any(|known| known == name_key(&page.name(node)) || known == page.name(node))
    };
    let wanted = (number + 1).to_string();
    let by_number = |&node: &usize| {
        let name = name_key(&page.name(node));
        name.strip_prefix("page ").unwrap_or(&name) == wanted && page.inside(node, &["row"]).is_none()
    };
    commands(page).find(by_name).or_else(|| commands(page).find(by_number))
}
