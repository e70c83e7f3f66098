//! Before a write, the last checks and the journal. After it, what the app answered and what the page shows.

use std::time::{Duration, Instant};

use trodden_advice::ground::Miss;
use trodden_advice::memory::PageChange;
use trodden_advice::policy::{self, AfterWrite};
use trodden_advice::task::BoundStep;
use trodden_browser::{Obstacle, Verdict};
use trodden_page::text::quote;
use trodden_page::{Action, Snapshot};
use trodden_tool::StopKind;
use trodden_tool::proof::{Change, Ground};
use trodden_tool::untaught::{Answer, Asked, Entry, Permit, Shown};

use super::state::{Current, Ending, Sent, Walk};
use crate::ledger::WriteState;
use crate::report::Record;
use crate::untaught::halt::{Halt, OrHalt, stop};
use crate::untaught::step_failure::{StepFailure, Try};

/// How long a page that keeps changing may take to show a write's result, once its requests are answered.
const PROOF_LIMIT: Duration = Duration::from_secs(8);
/// How long a page may wait before it sends a write, as one does that saves after a pause in the typing.
const LATENESS: Duration = Duration::from_secs(3);

impl Walk<'_, '_> {
    /// Nothing is sent unless this passes.
    pub(super) fn prepare_write(&mut self, current: &mut Current, reference: Option<&str>) -> Try<()> {
        let (clause, step) = (self.clause, current.step);
        self.check_later_options()?;
        match reference.map(|reference| self.session.browser.reach(reference)) {
            Some(Err(trodden_browser::BrowserError::Obstacle(obstacle))) => {
                return Ok(Err(StepFailure::Obstacle(obstacle)));
            }
            reached => reached.transpose()?,
        };
        if !std::mem::replace(&mut current.is_allowed, true) {
            let is_edited =
                !self.progress.records.1.is_empty() && self.progress.fields.0 > 0 && self.progress.write.is_none();
            let form = self.session.loaded_form().filter(|_| is_edited);
            // Two tasks may name one record in two ways, but they come to the same form.
            form.iter().try_for_each(|form| self.session.take_turns(&[form.address()]))?;
            self.session.journal(&format!("{step}, for: {}", clause.description()))?;
            if let Some(form) = form {
                let restored = self.session.keep_others_changes(&form)?;
                self.progress.entered.extend(restored.into_iter().map(|entry| (current.at, entry)));
            }
        }
        // A list may have been drawn again while the element was brought into view or the user was asked.
        if self.session.browser.has_changed() {
            let url = self.session.page.url.clone();
            self.session.observe()?;
            let page = &self.session.page;
            let now = step
                .target
                .as_ref()
                .and_then(|_| self.session.mending.locate(clause, step, page, self.progress.last.as_deref()).ok());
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
        let page = &self.session.page;
        let button = reference.and_then(|own| page.by_reference(own)).map(|node| page.name(node).into_owned());
        let button = button.filter(|name| !name.is_empty()).unwrap_or_else(|| step.to_string());
        self.session.permit(Permit::Write(Asked { button, ..self.asked(current.at) }), true);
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
            records: progress.records.1.clone(),
            entries: progress.entered.iter().filter(is_of_write).map(entry).collect(),
            button: String::new(),
        }
    }

    /// A list that a later clause chooses from is often on this page too, and says now whether it has the option.
    fn check_later_options(&self) -> OrHalt {
        let page = &self.session.page;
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
        let state = std::mem::replace(&mut self.session.ledger().state, WriteState::Sent);
        self.session.observe()?;
        let answered = self.answer_dialogs(current);
        let may_be_late = is_last && !follows_another || current.step.edits() && current.step.workflow.is_watched;
        if answered.is_ok() && may_be_late && self.session.page.url == before.url {
            self.await_request()?;
        }
        let (has_sent, refusal) = {
            let rules = self.session.guard.rules();
            (!rules.sent.is_empty(), rules.refusals.first().cloned())
        };
        let has_stayed = !is_last && self.session.page.url == before.url;
        if !has_sent && (answered.is_err() || refusal.is_some() || has_stayed) {
            self.session.ledger().state = state;
        }
        answered?;
        if let Some(refusal) = refusal.filter(|_| !has_sent) {
            return stop(StopKind::Held, format!("the write was held back, since {refusal}"));
        }
        let written = self.session.written();
        let mut sent = Sent { at: current.at, before, written, follows_another, answer: None, is_fresh: false };
        self.check_answer(&mut sent)?;
        // The last step may only close what an earlier one has saved.
        let earlier =
            self.progress.write.take().filter(|earlier| earlier.answer.is_some() && sent.written.requests.is_empty());
        self.progress.write = Some(earlier.unwrap_or(sent));
        Ok(())
    }

    fn await_request(&mut self) -> OrHalt {
        let session = &mut *self.session;
        let guard = &session.guard;
        let has_ruled = || {
            let rules = guard.rules();
            !rules.sent.is_empty() || !rules.refusals.is_empty()
        };
        if !has_ruled() && !session.browser.caused().iter().any(|own| own.request.navigates) {
            session.browser.await_exchanges(LATENESS, |_| has_ruled())?;
            session.observe()?;
        }
        Ok(())
    }

    fn check_answer(&mut self, sent: &mut Sent) -> OrHalt {
        let (values, session) = (self.clause.values(), &*self.session);
        let complaint =
            policy::complaint(&sent.before, &session.page, &values, &self.clause.steps[sent.at].workflow.after);
        let said = complaint
            .as_ref()
            .map(|complaint| format!("the page says {}", quote(&complaint.text)))
            .or_else(|| policy::barrier(&session.page, &values));
        let is_turned_down =
            complaint.is_some_and(|complaint| complaint.is_refusal) && session.page.url == sent.before.url;
        let and_said = said.as_ref().map(|said| format!(", and {said}")).unwrap_or_default();
        let answer = session.answer();
        let is_error = session.browser.caused().iter().any(|own| {
            own.verdict == Some(Verdict::Write) && own.request.reply.as_ref().is_none_or(|reply| reply.status >= 400)
        });
        // Another way to the same write would be forbidden, or throttled, all the same.
        let is_forbidden = session
            .browser
            .caused()
            .iter()
            .filter_map(|own| own.request.reply.as_ref())
            .any(|reply| matches!(reply.status, 401 | 403 | 429));
        let is_refused =
            (matches!(answer, Some(Answer::Refused(_))) || is_turned_down && !is_error) && !sent.follows_another;
        if is_refused {
            session.ledger().note_not_taken();
        }
        if self.is_signed_out() {
            return self.recover_sign_in(sent);
        }
        match (answer, said) {
            (Some(Answer::Refused(reason)), _) if is_forbidden => stop(StopKind::Barred, reason + &and_said),
            (Some(Answer::Refused(reason)), _) => stop(StopKind::Rejected, reason + &and_said),
            (Some(Answer::Unclear(reason)), _) => stop(StopKind::Unproven, reason + &and_said),
            (_, Some(said)) => stop(if is_refused { StopKind::Rejected } else { StopKind::Unproven }, said),
            (answer, None) => {
                let caused = session.browser.caused();
                let write = caused.iter().position(|own| own.verdict == Some(Verdict::Write)).unwrap_or(0);
                let is_fetched = |own: &trodden_browser::Exchange| {
                    own.request.navigates
                        && own
                            .request
                            .reply
                            .as_ref()
                            .is_some_and(|reply| own.request.is_safe() || !reply.location.is_empty())
                };
                (sent.is_fresh, sent.answer) =
                    (caused[write..].iter().any(is_fetched) && answer.is_some(), answer.or(sent.answer.take()));
                Ok(())
            }
        }
    }

    /// The app has asked to sign in at the write. It is tried again only if the record shows that it wasn't taken.
    fn recover_sign_in(&mut self, sent: &Sent) -> OrHalt {
        if self.session.ledger().may_have_written() && self.clause.sets_state() && !self.rounds.has_written() {
            self.session.sign_in()?;
            if matches!(self.session.read_back(&sent.written), Shown::AsBefore { .. }) {
                self.session.ledger().note_not_taken();
                self.session.go_to_start()?;
                return Err(Halt::Retry);
            }
        }
        Err(Halt::SignedOut)
    }

    /// Whether the page shows what the example's did. If not, the message that it has in place of the example's.
    fn page_proof(&self, sent: &Sent) -> Result<String, Option<String>> {
        let is_of_write = |own: &&(usize, Entry)| {
            let workflow = &self.clause.steps[own.0].workflow;
            !own.1.text.is_empty() && (workflow.may_write() || workflow.is_watched)
        };
        let entered: Vec<&str> =
            self.progress.entered.iter().filter(is_of_write).map(|(_, entry)| entry.text.as_str()).collect();
        let names = &self.progress.records.1;
        let values = [self.clause.values(), entered.clone(), names.iter().map(String::as_str).collect()].concat();
        let earlier: Vec<&Snapshot> = self.progress.starts.iter().collect();
        let record = names.first().map(String::as_str);
        let change =
            PageChange { earlier: &earlier, before: &sent.before, after: &self.session.page, values: &values, record };
        let aftermath =
            AfterWrite { change, entered: &entered, was_sent: sent.answer.is_some(), is_fresh: sent.is_fresh };
        self.clause.proof(&self.clause.steps[sent.at], &aftermath)
    }

    /// What shows just now that the write is made: the record, or where that can't be read, the page or the reply.
    fn proof(&mut self, sent: &Sent) -> Result<(Ground, String, Vec<Change>), String> {
        let (shown, page) = (self.session.read_back(&sent.written), &self.session.page);
        let asks_first = policy::asks_first(&sent.before, page, &self.clause.values());
        let is_at_end = self.clause.is_at_end(&self.clause.steps[sent.at], page);
        match shown {
            Shown::Stored(changes) if !asks_first && (is_at_end || changes.iter().all(|own| own.before.is_some())) => {
                return Ok((Ground::Read, "the app shows it when it is read again".to_owned(), changes));
            }
            Shown::Otherwise(fault, _) => return Err(format!("the write was sent, but {fault}")),
            shown if shown.denies() => return Err("the write was sent, but the record is as it was".to_owned()),
            _ if sent.written.is_part => {
                return Err("a part of the write was held back, and the record doesn't show the rest".to_owned());
            }
            _ => {}
        }
        match (self.page_proof(sent), &sent.answer) {
            (Ok(proof), _) => Ok((Ground::Message, proof, Vec::new())),
            (Err(None), Some(Answer::Stored(proof))) if !asks_first => Ok((Ground::Reply, proof.clone(), Vec::new())),
            (Err(None), _) => Err("the page shows no new confirmation, and the values can't be read back".to_owned()),
            (Err(Some(message)), _) => {
                Err(format!("the page says {message}, which the example's didn't, and the values can't be read back"))
            }
        }
    }

    /// Waits for the proof of a clause's last write, and notes the record that it has made.
    pub(super) fn confirm(&mut self, mut sent: Sent) -> OrHalt<Ending> {
        let (deadline, mut is_still) = (Instant::now() + PROOF_LIMIT, false);
        let (ground, proof, changes) = loop {
            match self.proof(&sent) {
                Ok(proof) => break proof,
                Err(_) if !is_still && Instant::now() < deadline => {
                    is_still = !self.session.observe_change()?;
                    self.session.refuse_dialogs().and_then(|()| self.check_answer(&mut sent))?;
                }
                Err(_) if self.load_again(&mut sent)? => {}
                Err(reason) => return self.give_up_write(&sent, reason),
            }
        };
        let session = &mut *self.session;
        let write = session.browser.exchanges().iter().rfind(|own| own.verdict == Some(Verdict::Write));
        let (address, number) =
            self.clause.new_record(&sent.before, &session.page, write.and_then(|own| own.request.reply.as_ref()));
        if address.is_some() || number.is_some() {
            session.record = Some(Record { address: address.map(|own| session.secrets.mask(&own)), number });
        }
        session.note_proof(ground, changes);
        Ok(Ending::Written(proof))
    }

    /// Has the page drawn anew, unless it has been, or a form was posted to it. False if it wasn't.
    fn load_again(&mut self, sent: &mut Sent) -> OrHalt<bool> {
        let session = &mut *self.session;
        let is_posted =
            session.browser.caused().iter().any(|own| own.verdict == Some(Verdict::Write) && own.request.navigates);
        if sent.answer.is_none()
            || sent.is_fresh
            || is_posted
            || policy::asks_first(&sent.before, &session.page, &self.clause.values())
        {
            return Ok(false);
        }
        sent.is_fresh = session.explore(Action::Goto, None, &session.page.url.clone(), ", to see what is stored")?;
        session.observe_change().map(|_| sent.is_fresh)
    }

    /// A step that has set off no request at all, where its run's did, has written nothing.
    fn give_up_write(&mut self, sent: &Sent, reason: String) -> OrHalt<Ending> {
        let step = &self.clause.steps[sent.at];
        if step.workflow.is_watched
            && !sent.follows_another
            && self.session.written().requests.is_empty()
            && sent.written.requests.is_empty()
        {
            self.session.ledger().note_not_taken();
            return stop(StopKind::NotSent, format!("nothing was sent after the step {step}"));
        }
        stop(StopKind::Unproven, reason)
    }
}
