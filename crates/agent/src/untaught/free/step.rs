//! Taking one step that a model or a caller has chosen.

use trodden_advice::policy::{self, conduct};
use trodden_browser::{BrowserError, Obstacle};
use trodden_page::journal::Write;
use trodden_page::redact::{PASSWORD, placeholder, placeholder_name, secret_field_name};
use trodden_page::run::Effect;
use trodden_page::text::{quote, quoted_values, shorten};
use trodden_page::{Action, RunStep, Snapshot, address};
use trodden_tool::StopKind;
use trodden_tool::untaught::Permit;

use super::route;
use super::state::Refusal;
use crate::untaught::halt::{OrHalt, stop};
use crate::untaught::session::Session;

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
    /// What whoever chooses the next step must know, and the page doesn't show.
    pub fn standing_notes(&self) -> Vec<String> {
        let dialog = self.browser.dialog().map(|dialog| {
            format!("A dialog is open, and must be answered first: {}", quote(&shorten(&dialog.message, 300)))
        });
        let user = self.request.values.iter().rfind(|(name, _)| name == "username");
        let user = user.filter(|_| self.sign_ins == 0 && self.free.as_ref().is_none_or(|free| free.passwords == 0));
        let user = user.map(|(_, user)| {
            format!("If the app offers to sign in, sign in as {} with {{secret:PASSWORD}}.", quote(user))
        });
        let (ledger, free) = (self.ledger(), self.free.as_ref());
        let is_unclear = |write: &Write| {
            free.is_some_and(|free| free.sent.iter().any(|own| own.may_only_redraw && own.key == write.signature))
        };
        let written = ledger.attempt.writes.iter().map(|write| match is_unclear(write) {
            true => format!(
                "The page sent a request at {}. If its form has a button to save, that is still needed.",
                write.description
            ),
            false => format!("This has been written, and must not be again: {}.", write.description),
        });
        let results = free.into_iter().flat_map(|free| free.results.iter().chain(&free.held_back)).cloned();
        dialog.into_iter().chain(self.hints.clone()).chain(user).chain(written).chain(results).collect()
    }

    /// The text to enter for a step, or why it is refused.
    fn vet(&mut self, step: &RunStep, node: Option<usize>) -> OrHalt<Result<String, String>> {
        let value = step.value.clone().unwrap_or_default();
        let refusal = match (&step.action, &step.reference) {
            (action, _) if self.browser.dialog().is_some() != (*action == Action::Dialog) => Some(
                if *action == Action::Dialog { "no dialog is open" } else { "the dialog must be answered first" }
                    .to_owned(),
            ),
            (_, Some(reference)) if node.is_none() => {
                Some(format!("the page has no element {}", quote(&shorten(reference, 40))))
            }
            (action, _) => conduct::objection(&self.task, &self.page, action, node, &value),
        };
        Ok(match (refusal, placeholder_name(&value), node) {
            (Some(refusal), ..) => Err(refusal),
            (None, Some(name), Some(node)) => {
                self.check_secret_field(name, node)?;
                let free = self.free.get_or_insert_default();
                free.passwords += usize::from(name == PASSWORD);
                if free.passwords > MAX_PASSWORDS {
                    return stop(StopKind::SignIn, "the app keeps asking to sign in");
                }
                Ok(self.secret(name)?)
            }
            _ if step.action == Action::Goto => address::resolve(&self.page.url, &value)
                .filter(|url| self.browser.allows(url))
                .ok_or_else(|| "that address is not on this app's origins".to_owned()),
            _ => Ok(value),
        })
    }

    /// `saves` is whether the step is meant to change records, if its source says.
    pub fn take_free_step(&mut self, mut step: RunStep, saves: Option<bool>) -> OrHalt<Refusal> {
        // A model takes its time, and the rules must see the page that the step is taken on.
        if self.browser.dialog().is_none() && self.browser.has_changed() {
            let seen = self.page.clone();
            self.observe()?;
            if step.reference.iter().any(|own| seen.by_reference(own).is_some() && !is_as_seen(own, &seen, &self.page))
            {
                return Ok(Some("the page has changed, so choose the step again".to_owned()));
            }
        }
        let node = step.reference.as_deref().and_then(|reference| self.page.by_reference(reference));
        let value = match self.vet(&step, node)? {
            Ok(value) => value,
            Err(refusal) => return Ok(Some(refusal)),
        };
        // An address has its record's key, and the link to it is the same for every record.
        let leads_there =
            |&node: &usize| self.page.link(node).as_ref() == Some(&value) && !self.page.name(node).is_empty();
        if let Some(link) = (0..self.page.nodes.len()).filter(|_| step.action == Action::Goto).find(leads_there)
            && let reference = self.page.nodes[link].reference.clone()
            && self.browser.reach(&reference).is_ok()
        {
            return self.take_free_step(
                RunStep { action: Action::Click, reference: Some(reference), value: None, ..step },
                saves,
            );
        }
        if let Some(list) = node.filter(|_| step.action == Action::Select).and_then(|node| self.drawn_list(node)) {
            return match crate::untaught::widgets::list::reveal(self, list, &value)? {
                Ok(entry) => {
                    let picked = self.entry(step.reference.as_deref(), &value);
                    self.free.get_or_insert_default().enter(step.reference.as_deref(), picked);
                    self.take_free_step(
                        RunStep { action: Action::Click, reference: Some(entry), value: None, ..step },
                        saves,
                    )
                }
                Err(miss) => Ok(Some(miss.to_string())),
            };
        }
        step.value = if step.action == Action::Goto {
            Some(value.clone())
        } else {
            step.value.filter(|value| !value.is_empty() || step.action == Action::Fill)
        };
        let element = node.map(|node| format!(" {}", self.element(node))).unwrap_or_default();
        let secret = node.filter(|_| step.action == Action::Fill).and_then(|node| secret_field_name(&self.page, node));
        secret.inspect(|name| self.ledger().keep_out(name, &value));
        let given = step.value.as_ref().map(|value| {
            let shown = placeholder_name(value).or(secret).map_or_else(|| quote(&shorten(value, 200)), placeholder);
            format!(" {}{shown}", if node.is_some() { "with " } else { "" })
        });
        let words = format!("{}{element}{}", step.action, given.unwrap_or_default());

        let focused =
            || self.page.nodes.iter().rposition(|node| node.state.focused).filter(|_| step.action == Action::Press);
        let control = node.or_else(focused);
        let signs_in = control.is_some_and(|node| conduct::is_signing_in(&self.page, node));
        let searches = control.is_some_and(|node| conduct::is_search(&self.page, node));
        let objection = conduct::step_objection(&self.run_so_far(), &self.page, &step);
        let (before, free) = (self.page.clone(), self.free.get_or_insert_default());
        let own_key = conduct::write_key(&before, node) + if step.action.edits() { &words } else { "" };
        let signature = free.asked.take().filter(|_| step.action == Action::Dialog).unwrap_or(own_key);
        let objection =
            self.ledger().has_made(&signature).then(|| "it would send the same write again".to_owned()).or(objection);

        let pressed = control.filter(|_| matches!(step.action, Action::Click | Action::Press) && !signs_in);
        let is_writing_link = pressed.is_some_and(|node| conduct::is_writing_link(&self.task, &before, node));
        let says_so = saves.unwrap_or_else(|| {
            step.action == Action::Dialog
                || pressed.is_some_and(|node| {
                    before.link(node).is_none() && trodden_advice::lexicon::says_it_writes(&before, node)
                })
        });
        let (edits, only_looks) = (step.action.edits(), saves == Some(false) && !is_writing_link);
        if objection.is_some() && is_writing_link {
            return Ok(objection);
        } else if self.is_rehearsal()
            && (is_writing_link || says_so && pressed.is_some_and(|node| before.link(node).is_some()))
        {
            return Ok(Some("a link's write can't be held in a rehearsal, so use a form".to_owned()));
        }
        let (clause, description) = (self.ledger().attempt.writes.len(), words.clone());
        self.ledger().turn_to(Write {
            clause,
            signature: signature.clone(),
            description,
            is_free: true,
            is_confirmed: false,
        });
        if is_writing_link {
            self.journal(&words)?;
            self.ledger().note_sent(true);
        }
        let values =
            quoted_values(&self.task).into_iter().chain(self.steps.iter().filter_map(|step| step.value.as_deref()));
        self.guard.rules().step.values = values.map(str::to_owned).collect();
        let entry = node.filter(|_| !signs_in).and_then(|node| self.entry_of(&step, node));
        let permit = if signs_in {
            Permit::SignIn
        } else if only_looks && searches {
            Permit::Search
        } else if objection.is_some() || only_looks && !edits {
            Permit::Nothing
        } else {
            // A field may post its form to have it drawn again, and nothing tells that from saving until later.
            Permit::Write(self.asked(entry.as_ref(), pressed.filter(|_| says_so))?)
        };
        self.permit(permit, true);
        self.guard.rules().is_free = true;
        step.codes = if self.browser.dialog().is_none() { self.browser.codes() } else { Default::default() };
        for tries in 1.. {
            match self.act(&step.action, step.reference.as_deref(), &value)? {
                Ok(()) => break,
                Err(Obstacle::Moving) if tries < MAX_TRIES => {}
                Err(obstacle) => return Ok(self.ledger().settle(false).map(|()| Some(obstacle.to_string()))?),
            }
        }
        self.browser.settle(self.request.patience)?;
        if !saves.unwrap_or(step.action != Action::Fill) {
            self.rehearse_on();
        } else if self.has_rehearsed() {
            self.record(RunStep { effect: Some(Effect::Write), ..step }, &words);
            return Ok(None);
        }
        let was_sent = self.answer().is_some() || is_writing_link;
        if self.browser.refused_origin().is_some() && !was_sent {
            self.browser.forget_action();
            return self.observe().map(|()| Some("it leads away from this app's origins".to_owned()));
        }
        let held_back = self.guard.rules().refusals.first().cloned().filter(|_| !was_sent);
        let told = held_back.as_ref().map(|refusal| match objection {
            Some(objection) if !only_looks => objection,
            _ if only_looks => format!("its request was held back, since `saves` is false and {refusal}"),
            _ => format!("its request was held back, since {refusal}"),
        });
        if let Some(told) = &told
            && !self.has_gone_on(&before, control.filter(|_| !edits), only_looks, edits)
        {
            let at = self.steps.len();
            self.free.get_or_insert_default().dead_ends.push(at);
            self.browser.forget_action();
            self.recover_form(&before, control)?;
            return Ok(Some(told.clone()));
        }
        let free = self.free.get_or_insert_default();
        free.held_back = told
            .filter(|_| pressed.is_some_and(|node| before.nodes[node].role == "button"))
            .map(|told| format!("At the last step, {told}."));
        if let Some(entry) = entry {
            free.enter(step.reference.as_deref(), entry);
        }
        let is_click = step.action == Action::Click;
        step.effect = if was_sent && !only_looks { Some(Effect::Write) } else { (!says_so).then_some(Effect::Read) };
        self.record(step, &words);
        self.observe()?;
        // A list may search only after a pause in the typing.
        if searches && edits && self.browser.caused().is_empty() && self.browser.dialog().is_none() {
            self.observe_change()?;
        }
        // A page that a script draws may come well after its address.
        if self.page.url != before.url && has_nothing_new(&self.page, &before) {
            self.observe_change()?;
        }
        // A dialog may slide away long after its button was pressed.
        let is_in_dialog = |page: &Snapshot, node: usize| page.inside(node, &["dialog"]).is_some();
        let button = pressed.filter(|&node| before.nodes[node].role == "button" && is_in_dialog(&before, node));
        if button.is_some_and(|node| self.page.by_reference(&before.nodes[node].reference).is_some())
            && self.browser.dialog().is_none()
        {
            self.observe_change()?;
        }

        let (has_dialog, free) = (self.browser.dialog().is_some(), self.free.get_or_insert_default());
        free.asked = has_dialog.then_some(signature.clone());
        free.start = free.start.take().filter(|start| start.url == before.url).or_else(|| Some(before.clone()));
        if is_writing_link && self.answer().is_none() && policy::asks_first(&before, &self.page, &[]) {
            if let Some(step) = self.steps.last_mut() {
                step.effect = Some(Effect::Read);
            }
            self.ledger().settle(false)?;
        }
        if self.ledger().attempt.is_unresolved() {
            return self.judge_free_write((before, control), signature, edits);
        } else if self.page.address().path != before.address().path && !edits {
            self.free.get_or_insert_default().entered.clear();
        } else if is_click {
            self.note_filled_by_click(&before);
        }
        Ok(None)
    }

    /// The control that opens a list which the page draws itself. It may lie over one of the browser's own.
    fn drawn_list(&mut self, node: usize) -> Option<usize> {
        let reference = self.page.nodes[node].reference.clone();
        if self.browser.facts(&reference).is_ok_and(|facts| !facts.is_native_list) {
            return Some(node);
        }
        let is_covered = matches!(self.browser.reach(&reference), Err(BrowserError::Obstacle(Obstacle::Covered(_))));
        let end = self.page.nodes[node].end;
        let mut beside = end..self.page.nodes.len().min(end + 2);
        beside.find(|&other| is_covered && matches!(self.page.nodes[other].role.as_str(), "combobox" | "button"))
    }

    /// Whether a step has done its work although a request was held back, as a link has whose page reports each visit.
    /// The last look stays that of before the step.
    fn has_gone_on(&mut self, before: &Snapshot, pressed: Option<usize>, only_looks: bool, edits: bool) -> bool {
        let Ok(now) = self.browser.look().map(|seen| Snapshot::parse(&seen)) else { return false };
        let is_link = pressed.is_some_and(|node| before.link(node).is_some());
        let is_stuck = pressed.is_some_and(|node| route::is_disabled_on(&now, before, node));
        match now.url == before.url {
            true => only_looks && !is_stuck && (edits || now.fingerprint() != before.fingerprint()),
            false => (only_looks || is_link) && self.browser.allows(&now.url),
        }
    }
}

fn has_nothing_new(page: &Snapshot, before: &Snapshot) -> bool {
    page.nodes.iter().all(|node| node.reference.is_empty() || before.by_reference(&node.reference).is_some())
}
