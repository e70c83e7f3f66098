//! Before a write, the last checks and the journal. After it, what the app has answered.

use std::time::Duration;

use trodden_advice::ground::Miss;
use trodden_advice::task::BoundStep;
use trodden_browser::{Exchange, Obstacle, Verdict};
use trodden_page::{Action, Snapshot};
use trodden_tool::StopKind;
use trodden_tool::untaught::{Answer, Asked, Entry, Permit, Shown};

use super::state::{Current, Fields, Sent, Walk};
use crate::ledger::WriteState;
use crate::untaught::halt::{Halt, OrHalt, stop};
use crate::untaught::step_failure::{StepFailure, Try};
use crate::untaught::tab::writes::Reception;

/// How long a page may wait before it sends a write, as one does that saves after a pause in the typing.
const LATENESS: Duration = Duration::from_secs(3);

/// Another way to the same write would be forbidden, or throttled, all the same.
fn is_forbidden(exchange: &Exchange) -> bool {
    exchange.request.reply.as_ref().is_some_and(|reply| matches!(reply.status, 401 | 403 | 429))
}

/// Whether it has brought a page that the app has drawn anew, and not a form's own answer.
fn fetches_page(Exchange { request, .. }: &Exchange) -> bool {
    request.navigates && request.reply.as_ref().is_some_and(|reply| request.is_safe() || !reply.location.is_empty())
}

impl Walk<'_, '_> {
    /// Nothing is sent unless this passes.
    pub(super) fn prepare_write(&mut self, current: &mut Current, reference: Option<&str>) -> Try<()> {
        let (clause, step) = (self.clause, current.step);
        self.check_later_options()?;
        match reference.map(|reference| self.tab.browser.reach(reference)) {
            Some(Err(trodden_browser::BrowserError::Obstacle(obstacle))) => {
                return Ok(Err(StepFailure::Obstacle(obstacle)));
            }
            reached => reached.transpose()?,
        };
        if !std::mem::replace(&mut current.is_allowed, true) {
            let is_edited = !self.progress.records.names.is_empty()
                && self.progress.fields != Fields::None
                && self.progress.write.is_none();
            let form = self.tab.loaded_form().filter(|_| is_edited);
            // Two tasks may name one record in two ways, but they come to the same form.
            form.iter().try_for_each(|form| self.tab.lock_records(&[form.address()]))?;
            self.tab.journal(&format!("{step}, for: {}", clause.description()))?;
            if let Some(form) = form {
                let restored = self.tab.keep_others_changes(&form)?;
                self.progress.entered.extend(restored.into_iter().map(|entry| (current.at, entry)));
            }
        }
        // A list may have been drawn again while the element was brought into view or the user was asked.
        if self.tab.browser.has_changed() {
            let url = self.tab.page.url.clone();
            self.tab.observe()?;
            let page = &self.tab.page;
            let now = step
                .target
                .as_ref()
                .and_then(|_| self.tab.mending.locate(clause, step, page, self.progress.last.as_deref()).ok());
            if page.url != url || now.map(|(node, _)| page.nodes[node].reference.as_str()) != reference {
                return Ok(Err(StepFailure::Obstacle(Obstacle::Detached)));
            }
        }
        let start = self.progress.starts.last().cloned().unwrap_or_default();
        for edit in self.progress.edits.clone() {
            if !self.has_kept(&edit, &start)? {
                let reason = format!("{} has lost its value", clause.steps[edit.at].target_in_words());
                return Err(Halt::misfit(&step.workflow.id, reason));
            }
        }
        let page = &self.tab.page;
        let button = reference.and_then(|own| page.by_reference(own)).map(|node| page.name(node).into_owned());
        let button = button.filter(|name| !name.is_empty()).unwrap_or_else(|| step.to_string());
        self.tab.permit(Permit::Write(Asked { button, ..self.asked(current.at) }), true);
        Ok(Ok(()))
    }

    /// What a write of the step at a position would be for.
    pub(super) fn asked(&self, at: usize) -> Asked {
        let (steps, progress) = (&self.clause.steps, &self.progress);
        let written = progress.write.as_ref().filter(|write| write.answer.is_some()).map(|write| write.at);
        let is_of_write = |own: &&(usize, Entry)| {
            let workflow = &steps[own.0].workflow;
            (workflow.may_write() || workflow.is_watched)
                && written.is_none_or(|written| own.0 > written || steps[own.0].call == steps[at].call)
        };
        let is_in_field = |own: usize| {
            let is_typed = steps[own].step().action == Action::Fill && steps[own].list.is_none();
            is_typed
                && written.is_none_or(|written| own > written)
                && (own == at || progress.edits.iter().any(|edit| edit.at == own))
        };
        let entry = |(own, entry): &(usize, Entry)| Entry {
            is_in_field: is_in_field(*own) && !entry.text.is_empty(),
            ..entry.clone()
        };
        Asked {
            records: progress.records.names.clone(),
            entries: progress.entered.iter().filter(is_of_write).map(entry).collect(),
            ..Asked::default()
        }
    }

    /// A list that a later clause chooses from is often on this page too, and says now whether it has the option.
    fn check_later_options(&self) -> OrHalt {
        let page = &self.tab.page;
        for later in self.later {
            let is_named_list = |step: &&BoundStep| {
                step.step().action == Action::Select
                    && step.step().target.as_ref().is_some_and(|target| !target.label().is_empty())
            };
            for step in later.steps.iter().filter(is_named_list) {
                if let Ok(Err(miss @ Miss::NoOption(_))) =
                    later.locate(step, page, None).map(|node| step.option(page, node))
                {
                    return stop(StopKind::NoOption, format!("can't {step}: {miss}"));
                }
            }
        }
        Ok(())
    }

    /// Waits for the write that a step has set off. Stops unless it went through as far as can be seen now.
    pub(super) fn follow_write(&mut self, current: &Current, before: Snapshot) -> OrHalt {
        let is_last = self.clause.last_write().is_some_and(|last| last <= current.at);
        let follows_another =
            self.progress.write.as_ref().is_some_and(|earlier| earlier.answer.is_some()) || self.rounds.has_written();
        // The write may go by a link or a socket, and no request tells it from a read.
        let state = std::mem::replace(&mut self.tab.ledger().state, WriteState::Sent);
        self.tab.observe()?;
        let answered = self.answer_dialogs(current);
        let may_be_late = is_last && !follows_another || current.step.edits() && current.step.workflow.is_watched;
        if answered.is_ok() && may_be_late && self.tab.page.url == before.url {
            self.await_request()?;
        }
        let (has_sent, refusal) = {
            let rules = self.tab.guard.rules();
            (!rules.sent.is_empty(), rules.refusals.first().cloned())
        };
        let has_stayed = !is_last && self.tab.page.url == before.url;
        if !has_sent && (answered.is_err() || refusal.is_some() || has_stayed) {
            self.tab.ledger().state = state;
        }
        answered?;
        if let Some(refusal) = refusal.filter(|_| !has_sent) {
            return stop(StopKind::Held, format!("the write was held back, since {refusal}"));
        }
        let written = self.tab.written();
        let mut sent = Sent { at: current.at, before, written, follows_another, answer: None, is_fresh: false };
        self.check_answer(&mut sent)?;
        // The last step may only close what an earlier one has saved.
        let earlier =
            self.progress.write.take().filter(|earlier| earlier.answer.is_some() && sent.written.requests.is_empty());
        self.progress.write = Some(earlier.unwrap_or(sent));
        Ok(())
    }

    fn await_request(&mut self) -> OrHalt {
        let tab = &mut *self.tab;
        let guard = &tab.guard;
        let has_ruled = || {
            let rules = guard.rules();
            !rules.sent.is_empty() || !rules.refusals.is_empty()
        };
        if !has_ruled() && !tab.browser.caused().iter().any(|own| own.request.navigates) {
            tab.browser.await_exchanges(LATENESS, |_| has_ruled())?;
            tab.observe()?;
        }
        Ok(())
    }

    pub(super) fn check_answer(&mut self, sent: &mut Sent) -> OrHalt {
        let usual = &self.clause.steps[sent.at].workflow.after;
        let reception = self.tab.reception(&sent.before, &self.clause.values(), usual);
        let is_undone = matches!(reception, Reception::Refused(_)) && !sent.follows_another;
        if is_undone {
            self.tab.ledger().note_not_taken();
        }
        if self.is_signed_out() {
            return self.recover_sign_in(sent);
        }
        let (caused, answer) = (self.tab.browser.caused(), self.tab.answer());
        let is_refused_by_status = matches!(answer, Some(Answer::Refused(_)));
        match reception {
            Reception::Refused(reason) if is_refused_by_status && caused.iter().any(is_forbidden) => {
                stop(StopKind::Barred, reason)
            }
            Reception::Refused(reason) if is_refused_by_status || is_undone => stop(StopKind::Rejected, reason),
            Reception::Refused(reason) | Reception::Unclear(reason) => stop(StopKind::Unproven, reason),
            Reception::Taken => {
                let write = caused.iter().position(|exchange| exchange.verdict == Some(Verdict::Write)).unwrap_or(0);
                sent.is_fresh = answer.is_some() && caused[write..].iter().any(fetches_page);
                sent.answer = answer.or(sent.answer.take());
                Ok(())
            }
        }
    }

    /// The app has asked to sign in at the write. It is tried again only if the record shows that it wasn't taken.
    fn recover_sign_in(&mut self, sent: &Sent) -> OrHalt {
        if self.tab.ledger().may_have_written() && self.clause.sets_state() && !self.rounds.has_written() {
            self.tab.sign_in()?;
            if matches!(self.tab.read_back(&sent.written), Shown::AsBefore { .. }) {
                self.tab.ledger().note_not_taken();
                self.tab.go_to_start()?;
                return Err(Halt::Retry);
            }
        }
        Err(Halt::SignedOut)
    }
}
