//! What stands between the page and the app: the gate, and the journal that a write is in before it leaves.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use trodden_advice::memory::signature::Signature;
use trodden_advice::policy::{Gate, Ruling};
use trodden_browser::{Exchange, Verdict};
use trodden_page::run::Request;

use crate::halt::Halt;
use crate::ledger::Ledger;

/// The browser asks it about each request while the session waits, so both hold it.
#[derive(Clone)]
pub struct Guard {
    watch: Arc<Mutex<Watch>>,
    ledger: Arc<Mutex<Ledger>>,
}

/// The gate, and what it has ruled since the step under way began.
#[derive(Default)]
pub struct Watch {
    pub gate: Gate,
    /// Whether a write that isn't in the journal yet may be put there without asking anyone.
    pub may_journal: bool,
    /// Whether a write of this step would be the task's, and not just a search that is posted.
    pub may_change_records: bool,
    /// Each write that has left, by its exchange, with the signature that it matched.
    pub sent: Vec<(usize, Option<Signature>)>,
    /// Why each request was refused.
    pub refusals: Vec<String>,
    /// A write that was refused only because nobody has been asked, in words.
    pub unasked: Option<String>,
    /// Why the journal could not take a write.
    pub failure: Option<Halt>,
}

impl Guard {
    pub fn new(gate: Gate, ledger: Ledger) -> Self {
        Self { watch: Arc::new(Mutex::new(Watch { gate, ..Watch::default() })), ledger: Arc::new(Mutex::new(ledger)) }
    }

    pub fn watch(&self) -> MutexGuard<'_, Watch> {
        self.watch.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn judge(&self, request: &Request, earlier: &[Exchange]) -> Verdict {
        let (mut watch, mut ledger) = (self.watch(), self.ledger());
        match watch.gate.rule(request, &earlier.iter().map(|exchange| &exchange.request).collect::<Vec<_>>()) {
            Ruling::Harmless => return Verdict::Read,
            Ruling::Refuse(reason) => watch.refusals.push(reason),
            Ruling::Write(_) if !watch.may_journal && !ledger.attempt.is_unresolved() => {
                watch.unasked = Some(request.in_words())
            }
            Ruling::Write(signature) => match ledger.open() {
                Ok(()) => {
                    ledger.note_sent(watch.may_change_records);
                    watch.sent.push((earlier.len(), signature));
                    return Verdict::Write;
                }
                Err(failure) => watch.failure = Some(failure),
            },
        }
        Verdict::Refuse
    }
}
