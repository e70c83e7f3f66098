//! How far the pages bear out that a run is done, whoever says so.

use trodden_page::Snapshot;
use trodden_page::run::{Action, Request, Run, RunStep};
use trodden_page::text::{find_whole, quote, quoted_values, same_text, words};

use super::conduct::{entered, has_written, searches};
use super::trail::{Trail, has_keys_of, names_in};
use super::{asks_first, barrier, complaint};
use crate::lexicon::form::find_value;
use crate::lexicon::{announces, asks_for_change, asks_to_go, asks_to_see, is_question};
use crate::memory::signature::{carriage, is_key, places};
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
    /// Whether its requests and the page after them show that it is stored. Words play no part, and neither does a
    /// value that is only still on the page.
    pub fn is_proven(&self, requests: &[&Request]) -> bool {
        let is_fresh = requests
            .iter()
            .any(|own| own.navigates && own.reply.as_ref().is_some_and(|reply| !reply.location.is_empty()));
        let is_same_record =
            self.after.address().path == self.before.address().path || has_keys_of(&self.after, &self.before.url);
        // A short value may stand anywhere on another page by chance.
        let is_new = |value: &String| {
            words(value).len() > 1 && self.after.newly_shows(&self.start, value) && !self.start.lists(value)
        };
        let is_announced = || self.after.new_texts(&self.before).any(|node| self.after.is_live(node));
        let is_shown = match is_same_record {
            _ if self.entered.is_empty() => is_announced() || self.is_no_longer_offered(&self.after),
            true => self.is_stored_on(&self.after),
            false => self.entered.iter().any(is_new),
        };
        (is_fresh && is_shown || requests.iter().any(|request| self.is_acknowledged(request)))
            && !self.is_questioned_on(&self.after, &[])
    }

    /// Whether the app has answered a change to this record, or with these values, by saying that it was made.
    fn is_acknowledged(&self, request: &Request) -> bool {
        let Some(reply) = request.reply.as_ref().filter(|reply| (200..300).contains(&reply.status)) else {
            return false;
        };
        let holds =
            |fields: &[(String, String)], value: &str| fields.iter().any(|(_, own)| carriage(own, value).is_some());
        let (sent, stored) = (places(request), reply.fields.as_deref().unwrap_or_default());
        let is_of_record = sent.iter().any(|(_, value)| is_key(value, &self.before.address().keys()));
        // A reply that only repeats the request has no more fields than that.
        let is_record = stored.len() > request.fields.len() && self.entered.iter().all(|value| holds(stored, value));
        match self.entered.as_slice() {
            [] => is_of_record && request.declares_a_change() && (is_record || reply.status == 204),
            entered => {
                entered.iter().all(|value| holds(&sent, value))
                    && (is_record && (is_of_record || request.declares_a_change()) || reply.status == 201)
            }
        }
    }

    /// Whether a page that was fetched afterwards has a value that wasn't there, and no other in a field that was filled.
    pub fn is_stored_on(&self, page: &Snapshot) -> bool {
        let in_fields = |page: &Snapshot, value: &str| {
            let is_it = |own: &str| {
                same_text(own, value) || find_value(own, value).iter().any(|found| found.len() == own.len())
            };
            page.nodes.iter().filter(|node| is_it(&node.value)).count()
        };
        let is_new = |value: &String| {
            in_fields(page, value) > in_fields(&self.start, value) || page.newly_shows(&self.start, value)
        };
        let is_denied = |value: &String| {
            let mut filled =
                self.before.nodes.iter().filter(|field| same_text(&field.value, value) && !field.name.is_empty());
            !is_new(value)
                && in_fields(page, value) == 0
                && filled.any(|field| {
                    page.nodes
                        .iter()
                        .any(|own| own.role == field.role && own.name == field.name && !own.value.is_empty())
                })
        };
        self.entered.iter().any(is_new) && !self.entered.iter().any(is_denied)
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

    fn is_questioned_on(&self, page: &Snapshot, values: &[&str]) -> bool {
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

/// Why the pages don't bear out that a run is done. `page` is the current one.
pub fn shortfall(run: &Run, page: &Snapshot, writes: Writes) -> Option<Shortfall> {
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
    };
    if let Some(value) = values.iter().find(|value| !is_met(value)) {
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
