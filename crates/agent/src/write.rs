//! Before a write, the last checks and the journal. After it, what the app answered and what the page shows.

use std::time::{Duration, Instant};

use trodden_browser::{Delivery, Exchange, Obstacle};
use trodden_core::acting::{self, Clause, Miss, Witness};
use trodden_core::text::quote;
use trodden_core::{Action, Snapshot};

use crate::find::{Hindrance, Try, hindered};
use crate::halt::{Cause, Halt, Step, stop};
use crate::pilot::Pilot;
use crate::step::Progress;
use crate::walk::Ending;

/// How long a page that keeps changing may take to show a write's result, once its requests are answered.
const PROOF_LIMIT: Duration = Duration::from_secs(8);

/// The latest write of a clause.
pub struct Sent {
    at: usize,
    start: Snapshot,
    before: Snapshot,
    /// Whether an earlier write of the clause sent a request, so that a refusal of this one doesn't undo it all.
    follows_another: bool,
    was_answered: bool,
    was_reloaded: bool,
}

impl Pilot<'_> {
    /// Nothing is sent unless this passes.
    pub fn prepare_write(
        &mut self,
        clause: &Clause,
        at: usize,
        reference: Option<&str>,
        is_allowed: &mut bool,
        progress: &Progress,
    ) -> Try<()> {
        let step = &clause.moves[at];
        self.check_later_options(clause)?;
        if let Some(Err(hindrance)) = reference.map(|reference| hindered(self.browser.reach(reference))).transpose()? {
            return Ok(Err(hindrance));
        }
        if !*is_allowed
            && !self.supervisor.allows(&self.secrets.mask(&format!("{step}, for: {}", clause.description())))
        {
            return stop("a write was not confirmed");
        }
        *is_allowed = true;
        self.ledger.open()?;
        // A list may have been drawn again while the element was brought into view or the user was asked.
        if self.browser.has_changed() {
            let url = self.page.url.clone();
            self.observe()?;
            let now = step.sought.as_ref().and_then(|_| self.locate(clause, step, progress.last.as_deref()).ok());
            if self.page.url != url || now.map(|node| self.page.nodes[node].reference.as_str()) != reference {
                return Ok(Err(Hindrance::Obstacle(Obstacle::Detached)));
            }
        }
        for edit in &progress.edits {
            if !self.has_kept(clause, edit, &progress.start)? {
                let reason = format!("{} has lost its value", clause.moves[edit.0].target_in_words());
                return Err(Halt::Stop { reason, cause: Cause::Workflow(step.workflow.id.clone()) });
            }
        }
        Ok(if self.browser.is_cut() && step.record().is_some() {
            Err(Hindrance::Doubt("the page is too large to be sure that only one record has that name".to_owned()))
        } else {
            Ok(())
        })
    }

    /// A list that a later clause chooses from is often on this page too, and says now whether it has the option.
    fn check_later_options(&self, clause: &Clause) -> Step {
        for later in self.itinerary.clauses.iter().skip_while(|other| !std::ptr::eq(*other, clause)).skip(1) {
            for step in later.moves.iter().filter(|step| {
                step.step().action == Action::Select
                    && step.step().target.as_ref().is_some_and(|target| !target.label().is_empty())
            }) {
                if let Ok(Err(miss @ Miss::NoOption(_))) =
                    later.locate(step, &self.page, None).map(|node| step.option(&self.page, node))
                {
                    return Err(Halt::Stop { reason: format!("can't {step}: {miss}"), cause: Cause::Task });
                }
            }
        }
        Ok(())
    }

    pub fn write_requests(&self) -> impl Iterator<Item = &Exchange> {
        self.browser.exchanges().iter().filter(|exchange| exchange.writes && exchange.state != Delivery::Blocked)
    }

    pub fn has_sent_write(&self) -> bool {
        self.write_requests().next().is_some()
    }

    /// Stops unless the write at a move went through as far as can be seen now.
    pub fn judge_write(&mut self, clause: &Clause, at: usize, before: Snapshot, progress: &mut Progress) -> Step {
        let follows_another = progress.write.as_ref().is_some_and(|earlier| earlier.was_answered);
        // The last write may have gone by a link or a socket, which no request shows.
        self.ledger.may_have_written |=
            clause.last_write().is_some_and(|last| last <= at) || self.page.url != before.url;
        let mut sent = Sent {
            at,
            start: progress.start.clone(),
            before,
            follows_another,
            was_answered: false,
            was_reloaded: false,
        };
        self.check_answer(clause, &mut sent)?;
        progress.write = Some(sent);
        Ok(())
    }

    fn check_answer(&mut self, clause: &Clause, sent: &mut Sent) -> Step {
        let complaint =
            acting::complaint(&sent.before, &self.page, &clause.values(), &clause.moves[sent.at].workflow.after);
        let said = complaint.as_ref().map(|complaint| format!("the page says {}", quote(&complaint.text)));
        let said = said.or_else(|| acting::barrier(&self.page, &clause.values()));
        let failed =
            self.write_requests().find(|exchange| !matches!(exchange.state, Delivery::Answered(..400))).cloned();
        let (reason, is_refusal) = match failed {
            Some(Exchange { state: Delivery::Answered(status), method, path, .. }) => {
                let is_refusal = status < 500 && status != 408 && self.write_requests().count() == 1;
                (
                    Some(format!(
                        "the app answered {method} {path} with {status}{}",
                        said.map(|said| format!(", and {said}")).unwrap_or_default()
                    )),
                    is_refusal,
                )
            }
            Some(Exchange { method, path, .. }) => (Some(format!("{method} {path} got no answer")), false),
            None => (said, complaint.is_some_and(|complaint| complaint.is_refusal) && self.page.url == sent.before.url),
        };
        if let Some(reason) = reason {
            self.ledger.may_have_written &= !is_refusal || sent.follows_another;
            return stop(reason);
        } else if self.is_asked_to_sign_in(clause) {
            return Err(Halt::SignedOut);
        }
        sent.was_answered = sent.follows_another || self.has_sent_write();
        sent.was_reloaded = self.write_requests().any(|exchange| matches!(exchange.state, Delivery::Answered(300..)));
        Ok(())
    }

    /// Waits for the page to show the result of a clause's last write. Failing that, it opens the record afresh.
    pub fn confirm(&mut self, clause: &Clause, mut sent: Sent) -> Step<Ending> {
        let (write, deadline) = (&clause.moves[sent.at], Instant::now() + PROOF_LIMIT);
        loop {
            let (was_answered, was_reloaded) = (sent.was_answered, sent.was_reloaded);
            if let Some(proof) = clause.proof(
                write,
                &Witness { start: &sent.start, before: &sent.before, after: &self.page, was_answered, was_reloaded },
            ) {
                return Ok(Ending::Written(proof));
            } else if Instant::now() > deadline
                || was_answered && !clause.expects_proof(write)
                || !self.observe_change()?
            {
                break;
            }
            self.refuse_dialogs()?;
            self.check_answer(clause, &mut sent)?;
        }
        if clause.sets_state() && clause.moves.iter().any(|step| step.edits()) {
            self.note("Reading the values back, without writing");
            if self
                .go_to_start()
                .and_then(|()| self.rehearse(clause))
                .is_ok_and(|ending| matches!(ending, Ending::AlreadyMet))
            {
                return Ok(Ending::Written("the record has the values".to_owned()));
            }
        }
        stop("the page shows no new confirmation, and the values can't be read back")
    }
}
