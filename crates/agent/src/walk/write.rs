//! Before a write, the last checks and the journal. After it, what the app answered and what the page shows.

use std::time::{Duration, Instant};

use trodden_advice::ground::Miss;
use trodden_advice::memory::PageChange;
use trodden_advice::memory::signature::record_keys;
use trodden_advice::policy::{self, Aftermath, Answer, Expected, Guess, Permit};
use trodden_advice::task::BoundStep;
use trodden_browser::{Obstacle, Verdict};
use trodden_page::text::quote;
use trodden_page::{Action, Snapshot};
use trodden_tool::put_back::changed_meanwhile;
use trodden_tool::traffic::{Exchange, Request};

use super::step::Current;
use super::{Ending, Hindrance, Mode, Try, Walk};
use crate::halt::{Cause, Halt, Step, stop, unfamiliar};
use crate::ledger::WriteState;

/// How long a page that keeps changing may take to show a write's result, once its requests are answered.
const PROOF_LIMIT: Duration = Duration::from_secs(8);
/// How much later than twice the example's delay a write may be sent.
const LATENESS: Duration = Duration::from_millis(1500);

/// The latest write of a clause.
pub(super) struct Sent {
    at: usize,
    before: Snapshot,
    /// Whether an earlier write of the clause sent a request, so that a refusal of this one doesn't undo it all.
    follows_another: bool,
    answer: Option<Answer>,
    /// Whether a page has been fetched since.
    is_fresh: bool,
}

impl Walk<'_, '_> {
    /// Nothing is sent unless this passes.
    pub(super) fn prepare_write(&mut self, current: &mut Current, reference: Option<&str>) -> Try<()> {
        let (clause, step) = (self.clause, current.step);
        self.check_later_options()?;
        match reference.map(|reference| self.session.browser.reach(reference)) {
            Some(Err(trodden_browser::BrowserError::Obstacle(obstacle))) => {
                return Ok(Err(Hindrance::Obstacle(obstacle)));
            }
            reached => reached.transpose()?,
        };
        if !std::mem::replace(&mut current.is_allowed, true) {
            self.take_turn_on_form()?;
            self.session.journal(&format!("{step}, for: {}", clause.description()))?;
            self.keep_others_changes()?;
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
                return Ok(Err(Hindrance::Obstacle(Obstacle::Detached)));
            }
        }
        let start = self.progress.starts.last().cloned().unwrap_or_default();
        for edit in self.progress.edits.clone() {
            if !self.has_kept(&edit, &start)? {
                let reason = format!("{} has lost its value", clause.steps[edit.at].target_in_words());
                return Err(Halt::Stop { reason, cause: Cause::Workflow(step.workflow.id.clone()) });
            }
        }
        let (codes, names) = (self.session.browser.codes(), self.progress.records.1.clone());
        let signatures = step.workflow.current_signatures().to_vec();
        let permit = match signatures.is_empty() {
            true => Permit::Unknown,
            false => {
                let (keys, preparations) =
                    (record_keys(&self.session.page, &names, &codes), step.workflow.preparations.clone());
                Permit::Write(Box::new(Expected {
                    signatures,
                    preparations,
                    entered: self.progress.entered.clone(),
                    names,
                    keys,
                    codes,
                    guesses: self.guesses(step),
                }))
            }
        };
        self.session.permit(permit, true);
        Ok(Ok(()))
    }

    /// The reply that gave the page of a record's form.
    fn loaded_form(&self) -> Option<Exchange> {
        let is_page =
            |own: &&trodden_browser::Exchange| own.request.navigates && own.whole.address() == self.session.page.url;
        let loaded = self.session.browser.exchanges().iter().rfind(is_page)?;
        let is_edited =
            !self.progress.records.1.is_empty() && self.progress.fields.0 > 0 && self.progress.write.is_none();
        (is_edited && loaded.request.is_safe() && loaded.whole.body().contains("<form")).then(|| loaded.whole.clone())
    }

    /// Two tasks may name one record in two ways, but they come to the same form.
    fn take_turn_on_form(&mut self) -> Step {
        self.loaded_form().map_or(Ok(()), |form| self.session.take_turns(&[form.address()]))
    }

    /// A form sends all its fields, so it is given what others have stored since it was loaded.
    fn keep_others_changes(&mut self) -> Step {
        let Some(loaded) = self.loaded_form() else { return Ok(()) };
        let browser = &mut self.session.browser;
        let again = browser.fetch(&Request::get(loaded.address()), self.session.request.patience)?;
        for (name, then, now) in changed_meanwhile(&loaded, &again) {
            if browser.controls(false)?.get(&name) == Some(&then)
                && !self.clause.values().iter().any(|own| then == [*own])
            {
                browser.restore(&name, &now, false)?;
            }
        }
        Ok(())
    }

    /// The controls of a write's workflow that were taken on a guess.
    fn guesses(&self, write: &BoundStep) -> Vec<Guess> {
        let steps =
            self.clause.steps.iter().filter(|step| step.call == write.call && self.session.mending.may_guess(step));
        steps.map(|step| if step.edits() { Guess::Field(step.subject()) } else { Guess::Button }).collect()
    }

    /// A list that a later clause chooses from is often on this page too, and says now whether it has the option.
    fn check_later_options(&self) -> Step {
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
                    return Err(Halt::Stop { reason: format!("can't {step}: {miss}"), cause: Cause::Task });
                }
            }
        }
        Ok(())
    }

    /// The values that the clause had to change.
    fn changed_values(&self) -> Vec<String> {
        let is_of_write = |entered: &&policy::Entered| {
            self.clause.steps.iter().any(|step| {
                step.subject() == entered.subject && (step.workflow.may_write() || step.workflow.is_watched)
            })
        };
        self.progress
            .entered
            .iter()
            .filter(|entered| !entered.is_stored && !entered.value.is_empty())
            .filter(is_of_write)
            .map(|entered| entered.value.clone())
            .collect()
    }

    /// Waits for the write that a step has set off. Stops unless it went through as far as can be seen now.
    pub(super) fn follow_write(&mut self, current: &Current, before: Snapshot) -> Step {
        let signatures = current.step.workflow.current_signatures();
        let is_last = self.clause.last_write().is_some_and(|last| last <= current.at);
        let follows_another =
            self.progress.write.as_ref().is_some_and(|earlier| earlier.answer.is_some()) || self.rounds.has_written();
        // Without a signature, the write may go by a link or a socket, and no request tells it from a read.
        let state = self.session.ledger().state;
        self.session.ledger().note_sent(signatures.is_empty());
        self.session.observe()?;
        let answered = self.answer_dialogs(current);
        let (guard, session) = (self.session.guard.clone(), &mut *self.session);
        let has_left = guard.watch().sent.is_empty() && session.page.url != before.url;
        if signatures.is_empty() && guard.watch().sent.is_empty() && (answered.is_err() || !is_last && !has_left) {
            session.ledger().state = state;
        }
        answered?;
        if let Some(delay) = signatures.iter().map(|signature| signature.delay_ms).max() {
            let limit = if is_last || current.step.edits() {
                2 * Duration::from_millis(delay.into()) + LATENESS
            } else {
                Duration::ZERO
            };
            let is_answered = |exchanges: &[trodden_browser::Exchange]| {
                let is_open = |own: &trodden_browser::Exchange| {
                    own.verdict == Some(Verdict::Write) && own.request.reply.is_none() && !own.has_failed
                };
                !exchanges.iter().any(is_open)
            };
            let was_refused = |refusal: &String| refusal.contains("is not the taught write");
            session.browser.await_exchanges(limit, |_| {
                !guard.watch().sent.is_empty() || guard.watch().refusals.iter().any(was_refused)
            })?;
            if signatures.iter().any(|signature| signature.reply.is_some()) {
                session.browser.await_exchanges(session.request.patience, is_answered)?;
            }
            if !session.browser.is_as_seen() {
                session.observe()?;
            }
        }
        let mut sent = Sent { at: current.at, before, follows_another, answer: None, is_fresh: false };
        // A page complains of a request that the gate has held back as of any other that failed.
        let is_held_back = guard.watch().sent.is_empty() && !guard.watch().refusals.is_empty();
        if !(is_held_back && is_last && !signatures.is_empty()) || self.is_signed_out() {
            self.check_answer(&mut sent)?;
        }
        if sent.answer.is_none() && !signatures.is_empty() && is_last {
            let refusal = self.session.guard.watch().refusals.first().cloned();
            match self.progress.write.take().filter(|earlier| earlier.answer.is_some() && refusal.is_none()) {
                Some(earlier) => sent = earlier,
                None if let Some(refusal) = refusal => {
                    return Err(Halt::Stop {
                        reason: format!("the write was held back: {refusal}"),
                        cause: Cause::Workflow(current.step.workflow.id.clone()),
                    });
                }
                None => return unfamiliar(format!("nothing was sent after the step {}", current.step)),
            }
        }
        self.progress
            .entered
            .iter_mut()
            .filter(|_| !is_last && sent.answer.is_some())
            .for_each(|entered| entered.is_stored = true);
        self.progress.write = Some(sent);
        Ok(())
    }

    fn check_answer(&mut self, sent: &mut Sent) -> Step {
        let (values, changed, session) = (self.clause.values(), self.changed_values(), &*self.session);
        let complaint =
            policy::complaint(&sent.before, &session.page, &values, &self.clause.steps[sent.at].workflow.after);
        let said = complaint
            .as_ref()
            .map(|complaint| format!("the page says {}", quote(&complaint.text)))
            .or_else(|| policy::barrier(&session.page, &values));
        let is_turned_down =
            complaint.is_some_and(|complaint| complaint.is_refusal) && session.page.url == sent.before.url;
        let and_said = said.as_ref().map(|said| format!(", and {said}")).unwrap_or_default();
        let answer = session.answer(&changed.iter().map(String::as_str).collect::<Vec<_>>());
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
            session.ledger().state = WriteState::Journalled;
        }
        if self.is_signed_out() {
            return self.recover_sign_in();
        }
        match (answer, said) {
            (Some(Answer::Refused(reason)), _) if !is_forbidden => unfamiliar(reason + &and_said),
            (Some(Answer::Refused(reason) | Answer::Unclear(reason)), _) => stop(reason + &and_said),
            (_, Some(said)) if is_refused => unfamiliar(said),
            (_, Some(said)) => stop(said),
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
    fn recover_sign_in(&mut self) -> Step {
        if self.session.ledger().may_have_written()
            && self.clause.sets_state()
            && self.progress.fields.1 > 0
            && !self.rounds.has_written()
        {
            self.session.sign_in()?;
            if matches!(self.read_back(), Ok(Ending::Rehearsed)) {
                self.session.ledger().state = WriteState::Journalled;
                self.session.go_to_start()?;
                return Err(Halt::Retry);
            }
        }
        Err(Halt::SignedOut)
    }

    fn read_back(&mut self) -> Step<Ending> {
        self.session.note("Reading the values back, without writing");
        self.session.go_to_start()?;
        Walk::new(self.session, self.clause, Mode::ReadBack).run()
    }

    fn proof(&self, sent: &Sent) -> Result<String, Option<String>> {
        let (changed, names) = (self.changed_values(), &self.progress.records.1);
        let entered: Vec<&str> = changed.iter().map(String::as_str).collect();
        let values: Vec<&str> = self
            .clause
            .values()
            .into_iter()
            .chain(entered.iter().copied())
            .chain(names.iter().map(String::as_str))
            .collect();
        let earlier: Vec<&Snapshot> = self.progress.starts.iter().collect();
        let change = PageChange {
            earlier: &earlier,
            before: &sent.before,
            after: &self.session.page,
            values: &values,
            record: names.first().map(String::as_str),
        };
        self.clause.proof(
            &self.clause.steps[sent.at],
            &Aftermath { change, entered: &entered, answer: sent.answer.as_ref(), is_fresh: sent.is_fresh },
        )
    }

    /// Notes the record that a proven write has made.
    fn written(&mut self, sent: &Sent, proof: String) -> Ending {
        let session = &mut *self.session;
        let write = session.browser.exchanges().iter().rfind(|own| own.verdict == Some(Verdict::Write));
        let (address, number) =
            self.clause.new_record(&sent.before, &session.page, write.and_then(|own| own.request.reply.as_ref()));
        if address.is_some() || number.is_some() {
            session.record = Some(crate::Record { address: address.map(|own| session.secrets.mask(&own)), number });
        }
        Ending::Written(proof)
    }

    /// Waits for the page to show the result of a clause's last write. Failing that, it fetches the page again, and
    /// then opens the record afresh.
    pub(super) fn confirm(&mut self, mut sent: Sent) -> Step<Ending> {
        let (write, deadline) = (&self.clause.steps[sent.at], Instant::now() + PROOF_LIMIT);
        let message = loop {
            match self.proof(&sent) {
                Ok(proof) => return Ok(self.written(&sent, proof)),
                Err(message)
                    if Instant::now() > deadline
                        || sent.answer.is_some() && !self.clause.expects_proof(write)
                        || !self.session.observe_change()? =>
                {
                    break message;
                }
                Err(_) => self.session.refuse_dialogs().and_then(|()| self.check_answer(&mut sent))?,
            }
        };
        // A page that a form was posted to may be no page to fetch.
        let is_posted = self
            .session
            .browser
            .caused()
            .iter()
            .any(|own| own.verdict == Some(Verdict::Write) && own.request.navigates);
        let (url, asks_first) = (
            self.session.page.url.clone(),
            policy::asks_first(&sent.before, &self.session.page, &self.clause.values()),
        );
        if sent.answer.is_some()
            && !sent.is_fresh
            && !is_posted
            && !asks_first
            && self.session.explore(Action::Goto, None, &url, ", to see what is stored")?
        {
            sent.is_fresh = true;
            for _ in 0..2 {
                if let Ok(proof) = self.proof(&sent) {
                    return Ok(self.written(&sent, proof));
                }
                self.session.observe_change()?;
            }
        }
        match (self.progress.fields.1 > 0).then(|| self.read_back()) {
            Some(Ok(Ending::AlreadyMet)) => return Ok(Ending::Written("the record has the values".to_owned())),
            Some(Ok(_)) => self.session.note("The fields don't come with the values"),
            Some(Err(Halt::Stop { reason, .. })) => self.session.note(&format!("The fields can't be read: {reason}")),
            _ => {}
        }
        stop(match message {
            Some(message) => {
                format!("the page says {message}, which the example's didn't, and the values can't be read back")
            }
            None => "the page shows no new confirmation, and the values can't be read back".to_owned(),
        })
    }
}
