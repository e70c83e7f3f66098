//! Going through a whole list without writing: by its search, its pages or its scroll bar.

use std::time::Instant;

use trodden_advice::ground::{is_whole_list, remedies};
use trodden_advice::lexicon::paging;
use trodden_browser::{BrowserError, Exchange, Obstacle, Verdict};
use trodden_page::address::Address;
use trodden_page::text::{quote, same_text};
use trodden_page::{Action, Snapshot};
use trodden_tool::StopKind;

use crate::untaught::halt::{OrHalt, stop};
use crate::untaught::tab::Tab;

const MAX_PAGES: usize = 50;
const MAX_LOOKS: usize = 8;
/// The share of the time that a page may take which a list gets for its next rows.
const ROWS_SHARE: u32 = 6;
const MAX_SCREENS: usize = 400;
/// How much of a box is scrolled at a time, so that no row is passed over.
const SCREEN: f64 = 0.8;

/// What tells apart each record on a page that has the wanted name.
pub type Sight<'a> = &'a dyn Fn(&Snapshot) -> Vec<String>;

/// What has come of a click on a pager's control.
enum Turned {
    /// Another page of the list.
    Other,
    /// The control does nothing, as at the list's end.
    Dead,
    /// The page has changed, but its rows have not.
    SameRows,
    /// The control can't be reached, or the request for its rows has failed.
    Failed,
}

fn too_long<T>(what: &str, limit: usize, unit: &str) -> OrHalt<T> {
    let reason = format!(
        "the list is too long to be sure of {what}: the limit is {limit} {unit}; begin at an address that filters it"
    );
    stop(StopKind::PartialList, reason)
}

fn not_come<T>(page: &str, what: &str) -> OrHalt<T> {
    stop(StopKind::PartialList, format!("the list's {page} page didn't come, so nothing is sure of {what}"))
}

/// That there is no such page is an answer, and no failure.
fn has_failed(exchange: &Exchange) -> bool {
    match exchange.whole.status() {
        404 | 410 => false,
        400.. => true,
        _ => exchange.has_failed && exchange.verdict != Some(Verdict::Refuse),
    }
}

impl Tab<'_> {
    pub fn shows_whole_list(&self) -> bool {
        is_whole_list(&self.page) && !self.browser.is_cut()
    }

    /// How many records of the whole list have a name. If it is one, the page then shows that one.
    pub fn count_records(&mut self, record: &str, may_search: bool, sight: Sight) -> OrHalt<usize> {
        // A list may answer typing only after a pause.
        if self.steps.last().is_some_and(|step| step.action == Action::Fill) {
            self.await_narrowing(sight)?;
        }
        if may_search && (!self.shows_whole_list() || sight(&self.page).is_empty()) {
            self.search_list(record, sight)?;
        }
        if self.shows_whole_list() {
            return Ok(sight(&self.page).len());
        }
        let what = format!("how many records have the name {}", quote(record));
        let (mut found, mut in_view): (Vec<String>, Vec<String>) = Default::default();
        let first = self.go_through(&what, |page, overlaps| {
            let seen = sight(page);
            let is_known = |key: &&String| {
                overlaps && in_view.contains(key) && seen.len() == 1 || key.contains("://") && found.contains(key)
            };
            found.extend(seen.iter().filter(|key| !is_known(key)).cloned().collect::<Vec<_>>());
            in_view = seen;
            found.len() > 1
        })?;
        if found.len() == 1 && sight(&self.page) != found {
            if paging::first_page(&self.page).is_none() && self.scrolling_box().is_none() {
                self.explore(Action::Goto, None, &first, ", to come back to the record")?;
            }
            self.go_through(&what, |page, _| sight(page) == found)?;
            return Ok(usize::from(sight(&self.page) == found));
        }
        Ok(found.len())
    }

    /// Waits until a list that has been searched shows the record and has no more pages, or else stays as it is.
    fn await_narrowing(&mut self, sight: Sight) -> OrHalt {
        for _ in 0..MAX_LOOKS {
            if !self.observe_change()? || !sight(&self.page).is_empty() && self.shows_whole_list() {
                break;
            }
        }
        Ok(())
    }

    /// Leaves the list narrowed to the record, or else as it was.
    fn search_list(&mut self, record: &str, sight: Sight) -> OrHalt {
        let (field, url) = (remedies::search_field(&self.page), self.page.url.clone());
        let Some(field) = field.filter(|&field| !same_text(&self.page.nodes[field].value, record)) else {
            return Ok(());
        };
        let is_narrowed = |tab: &Self| !sight(&tab.page).is_empty() && tab.shows_whole_list();
        if !self.explore(Action::Fill, Some(field), record, ", to find the record")? || is_narrowed(self) {
            return Ok(());
        }
        self.explore(Action::Press, None, "Enter", "")?;
        // A search of the whole site lists other things than this list's records.
        let is_same_list = self.page.address().path == Address::parse(&url).path;
        if is_same_list && !is_narrowed(self) {
            self.await_narrowing(sight)?;
        }
        if !is_same_list || sight(&self.page).is_empty() {
            let kept = remedies::search_field(&self.page).filter(|_| self.page.url == url);
            kept.into_iter()
                .try_for_each(|field| self.explore(Action::Fill, Some(field), "", ", to empty it").map(drop))?;
            self.explore(Action::Goto, None, &url, ", to see the whole list again")?;
        }
        Ok(())
    }

    /// Clicks a pager's control and waits for other rows, since the pager changes before they come.
    fn turn(&mut self, control: usize, purpose: &str) -> OrHalt<Turned> {
        let (before, deadline) = (self.page.clone(), Instant::now() + self.request.patience / ROWS_SHARE);
        let (reference, name) = (before.nodes[control].reference.as_str(), before.name(control));
        loop {
            match self.browser.reach(reference) {
                Ok(()) if self.explore(Action::Click, self.page.by_reference(reference), "", purpose)? => break,
                // A control that is only styled as disabled lets the pointer through to its own pager.
                Err(BrowserError::Obstacle(Obstacle::Covered(text))) if text.contains(&*name) => {
                    return Ok(Turned::Dead);
                }
                Err(BrowserError::Obstacle(Obstacle::Disabled | Obstacle::Hidden)) => return Ok(Turned::Dead),
                Ok(()) | Err(BrowserError::Obstacle(_)) if Instant::now() < deadline => self.observe_change()?,
                Ok(()) | Err(BrowserError::Obstacle(_)) => return Ok(Turned::Failed),
                Err(error) => return Err(error.into()),
            };
        }
        if self.browser.failed_page().is_some() {
            return Ok(Turned::Failed);
        }
        let has_new_rows = |page: &Snapshot| {
            page.new_texts(&before).any(|node| page.record_rank(node).is_some() && page.nodes[node].name.len() > 3)
        };
        while !has_new_rows(&self.page) {
            let is_loaded_anew = self.browser.caused().iter().any(|exchange| exchange.request.navigates);
            if self.observe_change()? && Instant::now() < deadline || has_new_rows(&self.page) {
                continue;
            } else if let Some(refusal) = self.guard.rules().refusals.first() {
                return stop(StopKind::PartialList, format!("the list's other page was not fetched: {refusal}"));
            } else if !is_loaded_anew && Instant::now() < deadline {
                continue;
            } else if self.browser.caused().iter().any(has_failed) {
                return Ok(Turned::Failed);
            } else if is_loaded_anew {
                return Ok(if self.page.url == before.url { Turned::Dead } else { Turned::Other });
            }
            let is_as_before = self.page.url == before.url && self.page.fingerprint() == before.fingerprint();
            return Ok(if is_as_before { Turned::Dead } else { Turned::SameRows });
        }
        Ok(Turned::Other)
    }

    fn scrolling_box(&self) -> Option<String> {
        self.page.nodes.iter().find(|node| node.state.is_partial).map(|node| node.reference.clone())
    }

    /// Shows `visit` each part of the list from its start, until it says that it has seen enough. It is told whether
    /// the part overlaps the last one. Gives the address of the list's first page.
    pub fn go_through(&mut self, what: &str, mut visit: impl FnMut(&Snapshot, bool) -> bool) -> OrHalt<String> {
        if let Some(first) = paging::first_page(&self.page)
            && let Turned::Failed = self.turn(first, ", to begin at the list's start")?
        {
            return not_come("first", what);
        }
        let (first, mut overlaps) = (self.page.url.clone(), false);
        for number in 1..=MAX_PAGES {
            if self.browser.is_cut() {
                return too_long(what, trodden_browser::MAX_NODES, "elements on a page");
            } else if self.scroll_through(what, overlaps, &mut visit)? {
                return Ok(first);
            }
            let before = self.page.clone();
            let Some(next) = paging::next_page(&self.page, number) else { return Ok(first) };
            match self.turn(next, ", to see the rest of the list")? {
                Turned::Other => {}
                Turned::Dead if paging::numbered_page(&before, number + 1) != Some(next) => return Ok(first),
                Turned::Dead | Turned::SameRows | Turned::Failed => return not_come("next", what),
            }
            // "Load more" keeps the rows that were there.
            overlaps = self.page.nodes.len() > before.nodes.len() && before.new_texts(&self.page).count() <= 2;
        }
        too_long(what, MAX_PAGES, "pages")
    }

    /// The same for one page, whose list may draw only the rows in view. True if `visit` has seen enough.
    pub fn scroll_through(
        &mut self,
        what: &str,
        overlaps: bool,
        visit: &mut impl FnMut(&Snapshot, bool) -> bool,
    ) -> OrHalt<bool> {
        let Some(list) = self.scrolling_box() else { return Ok(visit(&self.page, overlaps)) };
        self.permit(trodden_tool::untaught::Permit::Nothing, false);
        self.browser.scroll(&list, -1e6)?;
        for screen in 0..MAX_SCREENS {
            self.observe()?;
            if visit(&self.page, overlaps || screen > 0) {
                return Ok(true);
            } else if !self.browser.scroll(&list, SCREEN)? {
                return Ok(false);
            }
        }
        too_long(what, MAX_SCREENS, "screens")
    }
}
