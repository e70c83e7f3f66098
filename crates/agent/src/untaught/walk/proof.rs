//! What shows that a clause's last write is made: the record, or else the page as the example's was, or the reply.

use std::time::{Duration, Instant};

use trodden_advice::memory::PageChange;
use trodden_advice::policy::{self, AfterWrite};
use trodden_browser::Verdict;
use trodden_page::{Action, Snapshot};
use trodden_tool::StopKind;
use trodden_tool::proof::{Change, Ground};
use trodden_tool::untaught::{Answer, Entry, Shown};

use super::state::{Ending, Sent, Walk};
use crate::report::Record;
use crate::untaught::halt::{OrHalt, stop};

/// How long a page that keeps changing may take to show a write's result, once its requests are answered.
const PROOF_LIMIT: Duration = Duration::from_secs(8);

impl Walk<'_, '_> {
    /// Whether the page shows what the example's did. If not, the message that it has in place of the example's.
    fn page_proof(&self, sent: &Sent) -> Result<String, Option<String>> {
        let is_of_write = |own: &&(usize, Entry)| {
            let workflow = &self.clause.steps[own.0].workflow;
            !own.1.text.is_empty() && (workflow.may_write() || workflow.is_watched)
        };
        let entered: Vec<&str> =
            self.progress.entered.iter().filter(is_of_write).map(|(_, entry)| entry.text.as_str()).collect();
        let names = &self.progress.records.names;
        let values = [self.clause.values(), entered.clone(), names.iter().map(String::as_str).collect()].concat();
        let earlier: Vec<&Snapshot> = self.progress.starts.iter().collect();
        let record = names.first().map(String::as_str);
        let change =
            PageChange { earlier: &earlier, before: &sent.before, after: &self.tab.page, values: &values, record };
        let after_write =
            AfterWrite { change, entered: &entered, was_sent: sent.answer.is_some(), is_fresh: sent.is_fresh };
        self.clause.proof(&self.clause.steps[sent.at], &after_write)
    }

    /// What shows just now that the write is made: the record, or where that can't be read, the page or the reply.
    fn proof(&mut self, sent: &Sent) -> Result<(Ground, String, Vec<Change>), String> {
        let (shown, page) = (self.tab.read_back(&sent.written), &self.tab.page);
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
                    is_still = !self.tab.observe_change()?;
                    self.tab.refuse_dialogs().and_then(|()| self.check_answer(&mut sent))?;
                }
                Err(_) if self.load_again(&mut sent)? => {}
                Err(reason) => return self.give_up_write(&sent, reason),
            }
        };
        let tab = &mut *self.tab;
        let write = tab.browser.exchanges().iter().rfind(|own| own.verdict == Some(Verdict::Write));
        let (address, number) =
            self.clause.new_record(&sent.before, &tab.page, write.and_then(|own| own.request.reply.as_ref()));
        if address.is_some() || number.is_some() {
            tab.found.record = Some(Record { address: address.map(|own| tab.mask(&own)), number });
        }
        tab.note_proof(ground, changes);
        Ok(Ending::Written(proof))
    }

    /// Has the page drawn anew, unless it has been, or a form was posted to it. False if it wasn't.
    fn load_again(&mut self, sent: &mut Sent) -> OrHalt<bool> {
        let tab = &mut *self.tab;
        let is_posted =
            tab.browser.caused().iter().any(|own| own.verdict == Some(Verdict::Write) && own.request.navigates);
        if sent.answer.is_none()
            || sent.is_fresh
            || is_posted
            || policy::asks_first(&sent.before, &tab.page, &self.clause.values())
        {
            return Ok(false);
        }
        sent.is_fresh = tab.explore(Action::Goto, None, &tab.page.url.clone(), ", to see what is stored")?;
        tab.observe_change().map(|_| sent.is_fresh)
    }

    /// A step that has set off no request at all, where its run's did, has written nothing.
    fn give_up_write(&mut self, sent: &Sent, reason: String) -> OrHalt<Ending> {
        let step = &self.clause.steps[sent.at];
        if step.workflow.is_watched
            && !sent.follows_another
            && self.tab.written().requests.is_empty()
            && sent.written.requests.is_empty()
        {
            self.tab.ledger().note_not_taken();
            return stop(StopKind::NotSent, format!("nothing was sent after the step {step}"));
        }
        stop(StopKind::Unproven, reason)
    }
}
