//! What came of a write that no run has taught: the app's answer, its proof, and whether it was a write at all.

use trodden_advice::policy::claim::FreeWrite;
use trodden_page::Snapshot;
use trodden_page::run::Effect;
use trodden_page::text::quoted_values;
use trodden_tool::StopKind;
use trodden_tool::proof::Ground;
use trodden_tool::untaught::{Answer, Permit, Shown};

use super::state::{Refusal, Sent, Taking};
use crate::untaught::halt::{OrHalt, stop};
use crate::untaught::session::Session;
use crate::untaught::tab::writes::Reception;

impl Session<'_> {
    /// Settles a write by the app's answer. One whose outcome stays unknown ends the run, so that none follows it.
    pub(super) fn judge_free_write(&mut self, taking: Taking) -> OrHalt<Refusal> {
        match self.reception(&taking.before) {
            Reception::Taken => {}
            Reception::Unclear(trouble) => return stop(StopKind::Unproven, trouble),
            Reception::Refused(trouble) => {
                if let Some(step) = self.tab.steps.last_mut() {
                    (step.effect, step.error) = (Some(Effect::Read), Some(trouble.clone()));
                }
                self.free.get_or_insert_default().dead_ends.push(self.tab.steps.len());
                self.tab.ledger().settle(false)?;
                return Ok(Some(format!("the app turned it down: {trouble}")));
            }
        }
        let (is_by_field, count) = (taking.edits, self.tab.guard.rules().sent.len());
        let sent = self.prove(taking);
        // While the record was read, the page may have followed its write with another request.
        if self.tab.guard.rules().sent.len() > count {
            self.tab.observe()?;
            if let Some(Answer::Refused(trouble) | Answer::Unclear(trouble)) = self.tab.answer() {
                return stop(StopKind::Unproven, trouble);
            }
        }
        self.tab.ledger().settle(true)?;
        if matches!(sent.shown, Shown::Stored(_)) && sent.is_proven {
            self.tab.permit(Permit::Nothing, false);
        }
        self.keep_sent(sent, is_by_field).map(|()| None)
    }

    fn reception(&self, before: &Snapshot) -> Reception {
        self.tab.reception(before, &quoted_values(&self.task), &Default::default())
    }

    /// The write that has just been taken, with what shows it: the record, or else the reply or the page.
    fn prove(&mut self, Taking { before, control, signature: key, edits, .. }: Taking) -> Sent {
        let (written, answer) = (self.tab.written(), self.tab.answer());
        let requests = || written.requests.iter().map(|at| &self.tab.browser.exchanges()[*at].whole);
        let is_fresh = requests().any(|sent| sent.request.navigates && sent.address() != sent.request.url);
        let is_meant = !edits || requests().any(|sent| sent.request.declares_a_change());
        let start = self.free.as_ref().and_then(|free| free.start.clone()).unwrap_or_else(|| before.clone());
        let entered =
            written.asked.entries.iter().map(|entry| entry.text.clone()).filter(|text| !text.is_empty()).collect();
        let write = FreeWrite { start, entered, after: self.tab.page.clone(), before, control };
        let step = (self.tab.steps.len() - 1, self.tab.taken.len() - 1);
        let mut sent =
            Sent { write, written, key, step, is_proven: false, shown: Shown::Nothing, may_only_redraw: false };
        // Fetching a form that is still being filled in may outdate its token.
        if is_meant {
            self.prove_by_reading(&mut sent);
        }
        let ground = match answer {
            Some(Answer::Stored(_)) => Some(Ground::Reply),
            _ => (is_fresh && sent.write.is_announced()).then_some(Ground::Message),
        };
        if let Some(ground) = ground.filter(|_| !sent.is_proven && !sent.written.is_part && !sent.shown.denies()) {
            sent.is_proven = true;
            self.tab.note_proof(ground, Vec::new());
        }
        Sent { may_only_redraw: !is_meant && !sent.is_proven, ..sent }
    }

    fn keep_sent(&mut self, sent: Sent, is_by_field: bool) -> OrHalt {
        let free = self.free.get_or_insert_default();
        free.used.extend(sent.written.asked.unshown.clone());
        // The form that a field has posted is now sent by its button, with that field.
        let is_superseded = |earlier: &mut Sent| {
            earlier.may_only_redraw && !is_by_field && earlier.write.before.url == sent.write.before.url
        };
        let superseded: Vec<Sent> = free.sent.extract_if(.., is_superseded).collect();
        if !sent.may_only_redraw {
            (free.start, free.entered) = Default::default();
        }
        free.sent.push(sent);
        superseded.iter().try_for_each(|sent| self.withdraw(sent))
    }

    /// Takes what has turned out to be no write out of the journal and the report.
    fn withdraw(&mut self, sent: &Sent) -> OrHalt {
        (self.tab.steps[sent.step.0].effect, self.tab.taken[sent.step.1].writes) = (Some(Effect::Read), false);
        Ok(self.tab.ledger().withdraw(&sent.key)?)
    }

    /// A page that asks first may show the values too.
    fn prove_by_reading(&mut self, sent: &mut Sent) {
        sent.shown = self.tab.read_back(&sent.written);
        if let Shown::Stored(changes) = &sent.shown
            && !sent.write.is_questioned_on(&self.tab.page, &[])
        {
            sent.is_proven = true;
            self.tab.note_proof(Ground::Read, changes.clone());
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
