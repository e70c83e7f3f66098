//! Taking one step that a model or a caller has chosen.

use trodden_advice::ground::Miss;
use trodden_advice::policy;
use trodden_advice::policy::conduct::{self, Objection};
use trodden_browser::{BrowserError, Obstacle};
use trodden_page::redact::{PASSWORD, placeholder_name};
use trodden_page::run::Effect;
use trodden_page::text::{quote, shorten};
use trodden_page::{Action, RunStep, Snapshot, address};
use trodden_tool::StopKind;
use trodden_tool::untaught::Entry;

use super::route;
use super::state::{Purpose, Refusal, Taking};
use crate::untaught::halt::{OrHalt, stop};
use crate::untaught::session::Session;
use crate::untaught::widgets::list;

/// A password that is refused is not tried again and again, since that locks accounts.
const MAX_PASSWORDS: usize = 2;
/// How often an element that steps is aimed at. Each try waits for a frame, and one that fails does nothing.
const MAX_TRIES: usize = 60;

/// Refs are those of the page that a step was chosen on, so no step follows one that left it.
pub fn is_as_seen(reference: &str, seen: &Snapshot, now: &Snapshot) -> bool {
    let described = |page: &Snapshot| {
        page.by_reference(reference).map(|node| (page.nodes[node].role.clone(), page.name(node).into_owned()))
    };
    seen.url == now.url && described(seen) == described(now)
}

impl Session<'_> {
    /// The text to enter for a step, or why it is refused.
    fn vet(&mut self, step: &RunStep, node: Option<usize>) -> OrHalt<Result<String, String>> {
        let value = step.value.clone().unwrap_or_default();
        let refusal = match (&step.action, &step.reference) {
            (action, _) if self.tab.browser.dialog().is_some() != (*action == Action::Dialog) => Some(
                if *action == Action::Dialog { "no dialog is open" } else { "the dialog must be answered first" }
                    .to_owned(),
            ),
            (_, Some(reference)) if node.is_none() => {
                Some(format!("the page has no element {}", quote(&shorten(reference, 40))))
            }
            (action, _) => conduct::objection(&self.task, &self.tab.page, action, node, &value),
        };
        Ok(match (refusal, placeholder_name(&value), node) {
            (Some(refusal), ..) => Err(refusal),
            (None, Some(name), Some(node)) => {
                self.tab.check_secret_field(name, node)?;
                let free = self.free.get_or_insert_default();
                free.passwords += usize::from(name == PASSWORD);
                if free.passwords > MAX_PASSWORDS {
                    return stop(StopKind::SignIn, "the app keeps asking to sign in");
                }
                Ok(self.tab.secret(name)?)
            }
            _ if step.action == Action::Goto => address::resolve(&self.tab.page.url, &value)
                .filter(|url| self.tab.browser.allows(url))
                .ok_or_else(|| "that address is not on this app's origins".to_owned()),
            _ => Ok(value),
        })
    }

    /// `saves` is whether the step is meant to change records, if its source says.
    pub fn take_free_step(&mut self, mut step: RunStep, saves: Option<bool>) -> OrHalt<Refusal> {
        if !self.is_still_there(&step)? {
            return Ok(Some("the page has changed, so choose the step again".to_owned()));
        }
        let node = step.reference.as_deref().and_then(|reference| self.tab.page.by_reference(reference));
        let value = match self.vet(&step, node)? {
            Ok(value) => value,
            Err(refusal) => return Ok(Some(refusal)),
        };
        match self.click_in_place_of(&step, node, &value)? {
            Ok(None) => {}
            Ok(reference) => {
                return self.take_free_step(RunStep { action: Action::Click, reference, value: None, ..step }, saves);
            }
            Err(miss) => return Ok(Some(miss.to_string())),
        }
        step.value = match step.action {
            Action::Goto => Some(value.clone()),
            Action::Fill => step.value,
            _ => step.value.filter(|value| !value.is_empty()),
        };
        let taking = self.taking(&step, node, &value, saves);
        if let Some(refusal) = self.refusal_of_link(&taking) {
            return Ok(Some(refusal));
        }
        let entry = node.filter(|_| !taking.signs_in).and_then(|node| self.entry_of(&step, node));
        self.permit_free_step(&taking, entry.as_ref())?;
        step.codes = if self.tab.browser.dialog().is_none() { self.tab.browser.codes() } else { Vec::new() };
        if let Err(obstacle) = self.act_when_still(&step, &value)? {
            self.tab.ledger().settle(false)?;
            return Ok(Some(obstacle.to_string()));
        }
        self.tab.browser.settle(self.tab.request.patience)?;
        if !saves.unwrap_or(step.action != Action::Fill) {
            self.rehearse_on();
        } else if self.has_rehearsed() {
            self.tab.record(RunStep { effect: Some(Effect::Write), ..step }, &taking.words);
            return Ok(None);
        }
        self.follow_step(step, entry, taking)
    }

    /// A model takes its time, and the rules must see the page that the step is taken on.
    fn is_still_there(&mut self, step: &RunStep) -> OrHalt<bool> {
        if self.tab.browser.dialog().is_some() || !self.tab.browser.has_changed() {
            return Ok(true);
        }
        let seen = self.tab.page.clone();
        self.tab.observe()?;
        let known = step.reference.as_deref().filter(|reference| seen.by_reference(reference).is_some());
        Ok(known.is_none_or(|reference| is_as_seen(reference, &seen, &self.tab.page)))
    }

    /// The element whose click does what a step asks, and can be learned: a link for an address, since that has its
    /// record's key, and an entry for the option of a list that the page draws.
    fn click_in_place_of(
        &mut self,
        step: &RunStep,
        node: Option<usize>,
        value: &str,
    ) -> OrHalt<Result<Option<String>, Miss>> {
        if step.action == Action::Goto {
            let page = &self.tab.page;
            let leads_there = |&node: &usize| page.link(node).as_deref() == Some(value) && !page.name(node).is_empty();
            let link = (0..page.nodes.len()).find(leads_there).map(|link| page.nodes[link].reference.clone());
            return Ok(Ok(link.filter(|link| self.tab.browser.reach(link).is_ok())));
        }
        let Some(list) = node.filter(|_| step.action == Action::Select).and_then(|node| self.drawn_list(node)) else {
            return Ok(Ok(None));
        };
        let revealed = list::reveal(&mut self.tab, list, value)?;
        if revealed.is_ok() {
            let picked = self.tab.entry(step.reference.as_deref(), value);
            self.free.get_or_insert_default().enter(step.reference.as_deref(), picked);
        }
        Ok(revealed.map(Some))
    }

    fn act_when_still(&mut self, step: &RunStep, value: &str) -> OrHalt<Result<(), Obstacle>> {
        for _ in 0..MAX_TRIES {
            match self.tab.act(&step.action, step.reference.as_deref(), value)? {
                Err(Obstacle::Moving) => {}
                acted => return Ok(acted),
            }
        }
        Ok(Err(Obstacle::Moving))
    }

    /// Sees what has come of a step that the browser has taken, and adds it to the run.
    fn follow_step(&mut self, mut step: RunStep, entry: Option<Entry>, taking: Taking) -> OrHalt<Refusal> {
        let was_sent = self.tab.answer().is_some() || taking.is_writing_link;
        if !was_sent && let Some(refusal) = self.dead_end(&taking)? {
            return Ok(Some(refusal));
        }
        let is_button = taking.pressed.is_some_and(|node| taking.before.nodes[node].role == "button");
        let held = self.why_held(&taking).filter(|_| is_button && !was_sent);
        let free = self.free.get_or_insert_default();
        free.held_back = held.map(|held| format!("At the last step, {held}."));
        if let Some(entry) = entry {
            free.enter(step.reference.as_deref(), entry);
        }
        step.effect = match taking.purpose {
            Purpose::Saves | Purpose::Unsaid if was_sent => Some(Effect::Write),
            Purpose::Saves => None,
            Purpose::Looks | Purpose::Unsaid => Some(Effect::Read),
        };
        let (is_click, before) = (step.action == Action::Click, &taking.before);
        self.tab.record(step, &taking.words);
        self.await_page(&taking)?;

        let free = self.free.get_or_insert_default();
        free.asked = self.tab.browser.dialog().map(|_| taking.signature.clone());
        free.start = free.start.take().filter(|start| start.url == before.url).or_else(|| Some(before.clone()));
        if taking.is_writing_link && self.tab.answer().is_none() && policy::asks_first(before, &self.tab.page, &[]) {
            if let Some(step) = self.tab.steps.last_mut() {
                step.effect = Some(Effect::Read);
            }
            self.tab.ledger().settle(false)?;
        }
        if self.tab.ledger().attempt.is_unresolved() {
            return self.judge_free_write(taking);
        } else if self.tab.page.address().path != before.address().path && !taking.edits {
            self.free.get_or_insert_default().entered.clear();
        } else if is_click {
            self.note_filled_by_click(before);
        }
        Ok(None)
    }

    /// Why a step that has sent no write has come to nothing. The page is then as it was before.
    fn dead_end(&mut self, taking: &Taking) -> OrHalt<Refusal> {
        if self.tab.browser.refused_origin().is_some() {
            self.tab.browser.forget_action();
            return self.tab.observe().map(|()| Some("it leads away from this app's origins".to_owned()));
        }
        let Some(held) = self.why_held(taking).filter(|_| !self.has_gone_on(taking)) else { return Ok(None) };
        self.free.get_or_insert_default().dead_ends.push(self.tab.steps.len());
        self.tab.browser.forget_action();
        self.recover_form(&taking.before, taking.control)?;
        Ok(Some(held))
    }

    fn why_held(&self, taking: &Taking) -> Option<String> {
        let refusal = self.tab.guard.rules().refusals.first()?.clone();
        Some(match (taking.purpose, &taking.objection) {
            (Purpose::Looks, _) => format!("its request was held back, since `saves` is false and {refusal}"),
            (_, Some(Objection::Refused(reason))) => reason.clone(),
            _ => format!("its request was held back, since {refusal}"),
        })
    }

    /// Looks at the page after a step, once it has drawn what that set off.
    fn await_page(&mut self, Taking { before, pressed, searches, edits, .. }: &Taking) -> OrHalt {
        let tab = &mut self.tab;
        tab.observe()?;
        // A list may search only after a pause in the typing.
        if *searches && *edits && tab.browser.caused().is_empty() && tab.browser.dialog().is_none() {
            tab.observe_change()?;
        }
        // A page that a script draws may come well after its address.
        if tab.page.url != before.url && has_nothing_new(&tab.page, before) {
            tab.observe_change()?;
        }
        // A dialog may slide away long after its button was pressed.
        let button =
            pressed.filter(|&node| before.nodes[node].role == "button" && before.inside(node, &["dialog"]).is_some());
        let is_still_shown = button.is_some_and(|node| tab.page.by_reference(&before.nodes[node].reference).is_some());
        if is_still_shown && tab.browser.dialog().is_none() {
            tab.observe_change()?;
        }
        Ok(())
    }

    /// The control that opens a list which the page draws itself. It may lie over one of the browser's own.
    fn drawn_list(&mut self, node: usize) -> Option<usize> {
        let reference = self.tab.page.nodes[node].reference.clone();
        if self.tab.browser.facts(&reference).is_ok_and(|facts| !facts.is_native_list) {
            return Some(node);
        }
        let is_covered =
            matches!(self.tab.browser.reach(&reference), Err(BrowserError::Obstacle(Obstacle::Covered(_))));
        let end = self.tab.page.nodes[node].end;
        let mut beside = end..self.tab.page.nodes.len().min(end + 2);
        beside.find(|&other| is_covered && matches!(self.tab.page.nodes[other].role.as_str(), "combobox" | "button"))
    }

    /// Whether a step has done its work although a request was held back, as a link has whose page reports each visit.
    /// The last look stays that of before the step.
    fn has_gone_on(&mut self, Taking { before, control, edits, purpose, .. }: &Taking) -> bool {
        let (pressed, only_looks) = (control.filter(|_| !edits), *purpose == Purpose::Looks);
        let Ok(now) = self.tab.browser.look().map(|seen| Snapshot::parse(&seen)) else { return false };
        let is_link = pressed.is_some_and(|node| before.link(node).is_some());
        let is_stuck = pressed.is_some_and(|node| route::is_disabled_on(&now, before, node));
        match now.url == before.url {
            true => only_looks && !is_stuck && (*edits || now.fingerprint() != before.fingerprint()),
            false => (only_looks || is_link) && self.tab.browser.allows(&now.url),
        }
    }
}

fn has_nothing_new(page: &Snapshot, before: &Snapshot) -> bool {
    page.nodes.iter().all(|node| node.reference.is_empty() || before.by_reference(&node.reference).is_some())
}
