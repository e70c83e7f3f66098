//! What came of a write that no run has taught: the app's answer, its proof, and whether it was a write at all.

use trodden_advice::policy;
use trodden_advice::policy::claim::FreeWrite;
use trodden_page::Snapshot;
use trodden_page::run::Effect;
use trodden_page::text::{quote, quoted_values};
use trodden_tool::StopKind;
use trodden_tool::proof::Ground;
use trodden_tool::untaught::{Answer, Shown};

use super::state::{Refusal, Sent};
use crate::untaught::halt::{OrHalt, stop};
use crate::untaught::session::Session;

impl Session<'_> {
    /// Settles a write by the app's answer. One whose outcome stays unknown ends the run, so that none follows it.
    pub(super) fn judge_free_write(
        &mut self,
        (before, control): (Snapshot, Option<usize>),
        key: String,
        is_by_field: bool,
    ) -> OrHalt<Refusal> {
        let task = self.task.clone();
        let complaint = policy::complaint(&before, &self.page, &quoted_values(&task), &Default::default());
        let said = complaint.as_ref().map(|complaint| format!("the page says {}", quote(&complaint.text)));
        let (trouble, is_turned_down) = match self.answer() {
            Some(Answer::Refused(reason)) => (Some(reason), true),
            Some(Answer::Unclear(reason)) => (Some(reason), false),
            _ => (None, complaint.is_some_and(|complaint| complaint.is_refusal) && self.page.url == before.url),
        };
        match trouble.or(said).or_else(|| policy::barrier(&self.page, &quoted_values(&task))) {
            Some(trouble) if is_turned_down => {
                if let Some(step) = self.steps.last_mut() {
                    (step.effect, step.error) = (Some(Effect::Read), Some(trouble.clone()));
                }
                self.free.get_or_insert_default().dead_ends.push(self.steps.len());
                self.ledger().settle(false)?;
                return Ok(Some(format!("the app turned it down: {trouble}")));
            }
            Some(trouble) => return stop(StopKind::Unproven, trouble),
            None => self.ledger().settle(true)?,
        }
        let (written, answer) = (self.written(), self.answer());
        let requests = || written.requests.iter().map(|at| &self.browser.exchanges()[*at].whole);
        let is_fresh = requests().any(|own| own.request.navigates && own.address() != own.request.url);
        let declares_a_change = requests().any(|own| own.request.declares_a_change());
        let start = self.free.as_ref().and_then(|free| free.start.clone()).unwrap_or_else(|| before.clone());
        let entered =
            written.asked.entries.iter().map(|entry| entry.text.clone()).filter(|text| !text.is_empty()).collect();
        let write = FreeWrite { start, entered, after: self.page.clone(), before, control };
        let step = (self.steps.len() - 1, self.taken.len() - 1);
        let mut sent =
            Sent { write, written, key, step, is_proven: false, shown: Shown::Nothing, may_only_redraw: false };
        // Fetching a form that is still being filled in may outdate its token.
        if !is_by_field || declares_a_change {
            self.prove_by_reading(&mut sent);
        }
        let ground = match answer {
            Some(Answer::Stored(_)) => Some(Ground::Reply),
            _ => (is_fresh && sent.write.is_announced()).then_some(Ground::Message),
        };
        if let Some(ground) = ground.filter(|_| !sent.is_proven && !sent.written.is_part && !sent.shown.denies()) {
            sent.is_proven = true;
            self.note_proof(ground, Vec::new());
        }
        sent.may_only_redraw = is_by_field && !sent.is_proven && !declares_a_change;
        let free = self.free.get_or_insert_default();
        // The form that a field has posted is now sent by its button, with that field.
        let is_superseded = |earlier: &mut Sent| {
            earlier.may_only_redraw && !is_by_field && earlier.write.before.url == sent.write.before.url
        };
        let superseded: Vec<Sent> = free.sent.extract_if(.., is_superseded).collect();
        if !sent.may_only_redraw {
            (free.start, free.entered) = Default::default();
        }
        free.sent.push(sent);
        superseded.iter().try_for_each(|sent| self.withdraw(sent))?;
        Ok(None)
    }

    /// Takes what has turned out to be no write out of the journal and the report.
    fn withdraw(&mut self, sent: &Sent) -> OrHalt {
        (self.steps[sent.step.0].effect, self.taken[sent.step.1].writes) = (Some(Effect::Read), false);
        Ok(self.ledger().withdraw(&sent.key)?)
    }

    /// A page that asks first may show the values too.
    fn prove_by_reading(&mut self, sent: &mut Sent) {
        sent.shown = self.read_back(&sent.written);
        if let Shown::Stored(changes) = &sent.shown
            && !sent.write.is_questioned_on(&self.page, &[])
        {
            sent.is_proven = true;
            self.note_proof(Ground::Read, changes.clone());
        }
    }

    /// Reads back each write that has no proof yet. Unless `is_claimed`, it only settles what may have been no write.
    pub fn read_writes_back(&mut self, is_claimed: bool) -> OrHalt {
        let Some(mut all) = self.free.as_mut().map(|free| std::mem::take(&mut free.sent)) else { return Ok(()) };
        for sent in all.iter_mut().filter(|sent| !sent.is_proven && (is_claimed || sent.may_only_redraw)) {
            self.prove_by_reading(sent);
        }
        let has_only_redrawn = |sent: &mut Sent| sent.may_only_redraw && matches!(sent.shown, Shown::AsBefore { .. });
        let withdrawn: Vec<Sent> = all.extract_if(.., has_only_redrawn).collect();
        self.free.get_or_insert_default().sent = all;
        withdrawn.iter().try_for_each(|sent| self.withdraw(sent))
    }
}
