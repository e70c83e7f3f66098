//! The rules for untaught steps as the browser meets them, and what they have ruled since the step under way began.

use trodden_advice::memory::requests::{RequestKind, carriage, places};
use trodden_browser::{Exchange, Verdict};
use trodden_tool::gate::Ruling;
use trodden_tool::untaught::{self, Permit};

use crate::error::Outcome;
use crate::gatekeeper::{Rules, traffic};
use crate::ledger::Ledger;

#[derive(Default)]
pub struct UntaughtRules {
    pub step: untaught::Step,
    /// What the app's runs have shown to read, and what prepares the write of the step's workflow.
    pub known_reads: Vec<RequestKind>,
    pub preparations: Vec<RequestKind>,
    /// The tools that wait for a person's yes, whose writes a model's own steps may not make, and whether the step is one.
    pub guarded: Vec<std::sync::Arc<trodden_tool::Program>>,
    pub is_free: bool,
    /// Whether a write that isn't in the journal yet may be put there without asking anyone.
    pub may_journal: bool,
    /// Whether a write of this step would be the task's, and not just a search that is posted.
    pub may_change_records: bool,
    /// The exchange of each write that has left.
    pub sent: Vec<usize>,
    /// Why each request was held.
    pub refusals: Vec<String>,
    /// A write that was held only because nobody has been asked, in words.
    pub unasked: Option<String>,
    /// In a rehearsal, the exchanges that would have left as writes.
    pub rehearsed: Option<Vec<usize>>,
}

impl UntaughtRules {
    /// A write may have the address of a read, so a step that may write isn't believed to read with the task's values.
    fn is_known_read(&self, Exchange { request, .. }: &Exchange) -> bool {
        let has_value = || {
            places(request).iter().any(|(_, sent)| self.step.values.iter().any(|value| carriage(sent, value).is_some()))
        };
        let may_write = matches!(&self.step.permit, Permit::Write(asked) if !asked.button.is_empty())
            && (request.navigates || has_value());
        self.preparations.iter().any(|kind| kind.has_address(request))
            || !may_write && self.known_reads.iter().any(|kind| kind.has(request))
    }
}

impl Rules for UntaughtRules {
    fn judge(&mut self, exchange: &Exchange, earlier: &[Exchange], ledger: &mut Ledger) -> Outcome<Verdict> {
        let request = &exchange.whole.request;
        if request.is_safe() || self.is_known_read(exchange) {
            return Ok(Verdict::Read);
        }
        match untaught::rule(&self.step, request, !exchange.request.unprompted, &traffic(earlier)) {
            Ruling::Read => return Ok(Verdict::Read),
            Ruling::Hold(mismatches) if mismatches.is_empty() => {
                self.refusals.push(format!("no run has shown {}", request.in_words()))
            }
            Ruling::Hold(mismatches) => {
                let fields: Vec<String> = mismatches.iter().map(ToString::to_string).collect();
                self.refusals.push(format!("in {}, {}", request.in_words(), fields.join("; ")));
            }
            Ruling::Write(_) if let Some(held) = &mut self.rehearsed => held.push(earlier.len()),
            Ruling::Write(_)
                if let Some(tool) = self.guarded.iter().find(|own| self.is_free && own.is_like_its_write(request)) =>
            {
                self.refusals.push(format!(
                    "it is the write of {}, which waits for a person's approval; call that tool",
                    tool.tool
                ));
            }
            Ruling::Write(words) if !self.may_journal && !ledger.attempt.is_unresolved() => self.unasked = Some(words),
            Ruling::Write(_) => {
                ledger.open()?;
                ledger.note_sent(self.may_change_records);
                self.sent.push(earlier.len());
                self.step.sent.push(request.clone());
                return Ok(Verdict::Write);
            }
        }
        Ok(Verdict::Refuse)
    }
}
