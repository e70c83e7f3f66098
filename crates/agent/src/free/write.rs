//! What came of a write that no run has taught: the app's answer, its proof, and whether it was a write at all.

use trodden_advice::policy::claim::FreeWrite;
use trodden_advice::policy::{self, Answer, Permit};
use trodden_page::run::Effect;
use trodden_page::text::{quote, quoted_values};
use trodden_page::{Action, Snapshot};

use super::Refusal;
use crate::halt::{Step, stop};
use crate::session::Session;

/// How many writes of a run are read back.
const MAX_READ_BACK: usize = 5;

pub(super) struct Sent {
    pub write: FreeWrite,
    /// Its signature in the journal, and the places of its step in the run and in the report.
    pub key: String,
    step: (usize, usize),
    pub is_proven: bool,
    /// Whether a field sent it by itself, which it may do only to have its form drawn again.
    pub may_only_redraw: bool,
}

impl Session<'_> {
    /// Settles a write by the app's answer. One whose outcome stays unknown ends the run, so that none follows it.
    pub(super) fn judge_free_write(
        &mut self,
        (before, control): (Snapshot, Option<usize>),
        key: String,
        is_by_field: bool,
    ) -> Step<Refusal> {
        let task = self.task.clone();
        let complaint = policy::complaint(&before, &self.page, &quoted_values(&task), &Default::default());
        let said = complaint.as_ref().map(|complaint| format!("the page says {}", quote(&complaint.text)));
        let (trouble, is_turned_down) = match self.answer(&[]) {
            Some(Answer::Refused(reason)) => (Some(reason), true),
            Some(Answer::Unclear(reason)) => (Some(reason), false),
            _ => (None, complaint.is_some_and(|complaint| complaint.is_refusal) && self.page.url == before.url),
        };
        match trouble.or(said).or_else(|| policy::barrier(&self.page, &quoted_values(&task))) {
            Some(trouble) if is_turned_down => {
                self.steps
                    .last_mut()
                    .into_iter()
                    .for_each(|step| (step.effect, step.error) = (Some(Effect::Read), Some(trouble.clone())));
                self.free.get_or_insert_default().dead_ends.push(self.steps.len());
                self.ledger().settle(false)?;
                return Ok(Some(format!("the app turned it down: {trouble}")));
            }
            Some(trouble) => return stop(trouble),
            None => self.ledger().settle(true)?,
        }
        let exchanges = self.browser.exchanges();
        let requests: Vec<_> = self.guard.watch().sent.iter().map(|(at, _)| &exchanges[*at].request).collect();
        let free = self.free.get_or_insert_default();
        let write = FreeWrite {
            start: free.start.clone().unwrap_or_else(|| before.clone()),
            entered: free.entered.iter().map(|(_, value)| value.clone()).collect(),
            after: self.page.clone(),
            before,
            control,
        };
        let is_proven = write.is_proven(&requests);
        let may_only_redraw = is_by_field && !is_proven && !requests.iter().any(|request| request.declares_a_change());
        // The form that a field has posted is now sent by its button, with that field.
        let is_superseded = |earlier: &mut Sent| {
            earlier.may_only_redraw && !is_by_field && earlier.write.before.url == write.before.url
        };
        let superseded: Vec<Sent> = free.sent.extract_if(.., is_superseded).collect();
        if !may_only_redraw {
            (free.start, free.entered) = Default::default();
        }
        free.sent.push(Sent {
            write,
            key,
            step: (self.steps.len() - 1, self.taken.len() - 1),
            is_proven,
            may_only_redraw,
        });
        superseded.iter().try_for_each(|sent| self.withdraw(sent))?;
        Ok(None)
    }

    /// Takes what has turned out to be no write out of the journal and the report.
    fn withdraw(&mut self, sent: &Sent) -> Step {
        (self.steps[sent.step.0].effect, self.taken[sent.step.1].writes) = (Some(Effect::Read), false);
        Ok(self.ledger().withdraw(&sent.key)?)
    }

    /// Fetches the page of each write that has no proof yet, to see whether it has the values. That is no part of the
    /// run, so the last look stays as it is. Unless `is_claimed`, it only settles what may have been no write.
    pub fn read_writes_back(&mut self, is_claimed: bool) -> Step {
        let Some(mut all) = self.free.as_mut().map(|free| std::mem::take(&mut free.sent)) else { return Ok(()) };
        let (seen, page, mut no_writes) = (self.seen.clone(), self.page.clone(), Vec::new());
        let is_open = |(_, sent): &(usize, &mut Sent)| {
            !sent.is_proven && !sent.write.entered.is_empty() && (is_claimed || sent.may_only_redraw)
        };
        for (at, sent) in all.iter_mut().enumerate().filter(is_open).take(MAX_READ_BACK) {
            self.permit(Permit::Nothing, false);
            let is_fetched = matches!(self.act(&Action::Goto, None, &sent.write.before.url), Ok(Ok(())))
                && self.observe().is_ok()
                && self.browser.dialog().is_none();
            let is_stored = |session: &Self| sent.write.is_stored_on(&session.page);
            sent.is_proven = is_fetched && (is_stored(self) || self.observe_change().is_ok() && is_stored(self));
            let field = sent.write.control.map(|node| sent.write.before.name(node));
            // Only the same field, without the value, shows that nothing was stored.
            let has_field =
                field.is_some_and(|name| (0..self.page.nodes.len()).any(|node| self.page.name(node) == name));
            no_writes.extend((sent.may_only_redraw && is_fetched && has_field && !sent.is_proven).then_some(at));
        }
        (self.seen, self.page) = (seen, page);
        let withdrawn: Vec<Sent> = no_writes.into_iter().rev().map(|at| all.remove(at)).collect();
        self.free.get_or_insert_default().sent = all;
        withdrawn.iter().try_for_each(|sent| self.withdraw(sent))
    }
}
