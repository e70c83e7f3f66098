//! "All" of a list that has several pages. Its box takes one page, so the clause is walked once for each.

use trodden_page::{Snapshot, role};
use trodden_tool::StopKind;

use super::state::Walk;
use crate::untaught::halt::{OrHalt, stop};

/// Each row with a box, by what a write leaves as it is: its first link, or else its first text.
fn rows(page: &Snapshot) -> Vec<String> {
    let boxes = (0..page.nodes.len())
        .filter(|&node| page.nodes[node].role == "checkbox" && page.inside(node, &["columnheader"]).is_none());
    let key = |row: usize| {
        let text = || {
            page.texts(page.subtree(row))
                .find(|&(node, _)| node != row && !role::is_control(&page.nodes[node].role))
                .map(|(_, text)| text.to_owned())
        };
        page.subtree(row).find_map(|node| page.link(node)).or_else(text)
    };
    boxes.filter_map(|node| key(page.inside(node, &["row"])?)).collect()
}

impl Walk<'_, '_> {
    /// Turns to the first page whose rows no round has taken. False if there is none.
    pub(super) fn turn_to_untaken(&mut self) -> OrHalt<bool> {
        let taken = &mut self.rounds.taken;
        self.rounds.has_more = !self.tab.shows_whole_list();
        if self.rounds.has_more || !taken.is_empty() {
            self.tab.go_through("all its rows", |page, _| rows(page).iter().any(|row| !taken.contains(row)))?;
        }
        let (shown, is_first) = (rows(&self.tab.page), taken.is_empty());
        let fresh =
            shown.iter().enumerate().filter(|(at, row)| !taken.contains(row) && !shown[..*at].contains(row)).count();
        if fresh == 0 && !is_first {
            return Ok(false);
        } else if fresh < shown.len() && (self.rounds.has_more || !is_first) {
            return stop(
                StopKind::PartialList,
                "the list's rows can't be told apart from page to page, so not all of them can be taken once",
            );
        }
        taken.extend(shown);
        Ok(true)
    }
}
