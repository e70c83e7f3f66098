//! How far the pages bear out that a run is done, whoever says so.

use trodden_page::Snapshot;
use trodden_page::run::{Action, Run, RunStep};
use trodden_page::text::{find_whole, quote, quoted_values, same_text, words};

use super::conduct::{entered, has_written, searches};
use super::trail::{Trail, names_in};
use super::{asks_first, barrier, complaint};
use crate::lexicon::{announces, asks_for_change, asks_to_go, asks_to_see, is_question};
use crate::memory::{Listing, Shown, holds_value};

pub enum Shortfall {
    /// A write was sent, and nothing shows its result.
    Unproven,
    /// The answer stands on no page, as a count doesn't.
    Unread,
    Undone(String),
}

/// A write that no run has taught, with the pages around it.
pub struct FreeWrite {
    /// The page on which its values began to be entered.
    pub start: Snapshot,
    pub before: Snapshot,
    pub after: Snapshot,
    /// The element of `before` that set it off.
    pub control: Option<usize>,
    /// What was typed or chosen for it.
    pub entered: Vec<String>,
}

impl FreeWrite {
    /// Whether a page that was fetched afterwards announces a write that had no values, or no longer offers it.
    pub fn is_announced(&self) -> bool {
        let has_notice = self.after.new_texts(&self.before).any(|node| self.after.is_live(node));
        self.entered.is_empty()
            && (has_notice || self.is_no_longer_offered(&self.after))
            && !self.is_questioned_on(&self.after, &[])
    }

    /// Whether the same page has lost the control, as it does when "Close" becomes "Reopen".
    fn is_no_longer_offered(&self, page: &Snapshot) -> bool {
        let is_gone =
            |control: usize| !page.lists(&self.before.name(control)) && self.before.lists(&self.before.name(control));
        self.entered.is_empty()
            && page.address().path == self.before.address().path
            && page.dialog().is_none()
            && self.control.is_some_and(is_gone)
    }

    pub fn is_questioned_on(&self, page: &Snapshot, values: &[&str]) -> bool {
        let values: Vec<&str> = self.entered.iter().map(String::as_str).chain(values.iter().copied()).collect();
        asks_first(&self.before, page, &values) || complaint(&self.before, page, &values, &Default::default()).is_some()
    }

    /// Whether a page has any sign of its result. That is less than a proof.
    fn shows_on(&self, page: &Snapshot, values: &[&str]) -> bool {
        let is_there = |value: &String| {
            page.newly_shows(&self.start, value) || page.nodes.iter().any(|node| same_text(&node.value, value))
        };
        let is_shown = page.new_texts(&self.before).any(|node| announces(page, node))
            || self.entered.iter().any(is_there)
            || self.is_no_longer_offered(page)
            || values.iter().any(|value| self.start.lists(value) && !page.lists(value));
        is_shown && !self.is_questioned_on(page, values)
    }
}

/// What a run has written so far.
#[derive(Clone, Copy)]
pub enum Writes<'a> {
    Nothing,
    Proven,
    /// The last of those that have no proof.
    Unproven(&'a FreeWrite),
}

/// Whether a step entered a value, or was taken on its record or wrote on that record's page.
fn is_about(step: &RunStep, (page, node): &(Snapshot, Option<usize>), value: &str) -> bool {
    let is_named =
        |node: usize| page.texts(page.card(node).unwrap_or(page.subtree(node))).any(|(_, text)| same_text(text, value));
    entered(step).is_some_and(|typed| holds_value(typed, &[value]))
        || node.is_some_and(is_named)
        || has_written(step) && !Shown::find(page, 0, value).is_empty()
}

/// Why the pages don't bear out that a run is done. `page` is the current one, and `used` are the arguments
/// of the programs that it has called, and the names that the gate has found in its writes.
pub fn shortfall(run: &Run, page: &Snapshot, writes: Writes, used: &[String]) -> Option<Shortfall> {
    let (task, values) = (&run.task, quoted_values(&run.task));
    let undone = |reason: &str| Some(Shortfall::Undone(reason.to_owned()));
    if let Some(barrier) = barrier(page, &values) {
        return undone(&barrier);
    }
    let trail = Trail::of(run, page, None);
    let typed: Vec<&str> = run.steps.iter().filter_map(entered).collect();
    let is_met = |value: &&str| {
        run.steps.iter().zip(&trail.pages).any(|(step, page)| is_about(step, page, value))
            || matches!(writes, Writes::Nothing) && page.lists(value)
            || !Shown::find(page, 0, value).is_empty()
            || trail.has_consulted(value, &typed)
            || trail.is_label(value)
    };
    if let Some(value) = values.iter().find(|value| !used.iter().any(|own| same_text(own, value)) && !is_met(value)) {
        return undone(&format!("no step used {}", quote(value)));
    }
    let mut unsent = run.steps.iter().rev().take_while(|step| !has_written(step));
    let asks = is_question(task) || asks_to_see(task);
    match (writes, &run.answer) {
        (Writes::Nothing, Some(answer)) if asks || !asks_for_change(task) => {
            let shows = |page: &Snapshot, item: &str| {
                let shows = |text: &str| !find_whole(text, item.trim_end_matches('.')).is_empty();
                page.nodes.iter().any(|node| node.role != "option" && shows(&node.name) || shows(&node.value))
            };
            let items = Listing::items_of(answer);
            let is_listed =
                !items.is_empty() && items.iter().all(|item| trail.pages.iter().any(|(page, _)| shows(page, item)));
            (!(asks && (shows(page, answer) || is_listed))).then_some(Shortfall::Unread)
        }
        (Writes::Nothing, _) if is_question(task) => undone("no answer was given"),
        (Writes::Nothing, _) if asks || asks_to_go(task) => None,
        (Writes::Nothing, _) => undone("nothing was written"),
        _ if unsent.any(|step| step.action.edits() && !searches(step) && step.workflow.is_none()) => {
            undone("a field was changed after the last write, and never sent")
        }
        (Writes::Proven, _) => None,
        // A page may show a write's result only later.
        (Writes::Unproven(write), _) => {
            (!write.shows_on(&write.after, &values) && !write.shows_on(page, &values)).then_some(Shortfall::Unproven)
        }
    }
}

/// Whether a run chose an option that its task doesn't spell, and that no record of the task has shown. A proof says
/// that the option is stored, and not that it was meant.
pub fn has_own_choice(run: &Run, page: &Snapshot) -> bool {
    let trail = Trail::of(run, page, None);
    let is_copied = |value: &str, until: usize| {
        let has_it = |page: &Snapshot| page.lists(value) || page.nodes.iter().any(|node| node.value == value);
        let is_source = |at: usize| {
            names_in(&run.task).iter().any(|name| trail.is_page_of(at, name) && !trail.is_page_of(until, name))
        };
        (0..until).any(|at| has_it(&trail.pages[at].0) && is_source(at))
    };
    run.steps.iter().enumerate().filter(|(_, step)| step.action == Action::Select).any(|(at, step)| {
        let value = step.value.as_deref().unwrap_or_default();
        !words(value).iter().any(|word| holds_value(&run.task, &[word])) && !is_copied(value, at)
    })
}
