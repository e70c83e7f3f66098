//! What stands between a page and the app: some rules, and the journal that a write is in before it leaves.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use trodden_browser::{Exchange, Gate, Verdict};
use trodden_tool::Stop;

use crate::error::Outcome;
use crate::ledger::Ledger;

/// A program's, or those for untaught steps.
pub trait Rules: Send + 'static {
    /// It opens the ledger before it lets a write go.
    fn judge(&mut self, exchange: &Exchange, earlier: &[Exchange], ledger: &mut Ledger) -> Outcome<Verdict>;
}

/// The browser asks it about each request while the steps wait, so no lock may be kept while the browser runs.
pub struct Gatekeeper<R> {
    rules: Arc<Mutex<R>>,
    ledger: Arc<Mutex<Ledger>>,
    failure: Arc<Mutex<Option<Stop>>>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The page's exchanges that were not held.
pub fn traffic(exchanges: &[Exchange]) -> Vec<&trodden_tool::traffic::Exchange> {
    exchanges.iter().filter(|own| own.verdict != Some(Verdict::Refuse)).map(|own| &own.whole).collect()
}

impl<R: Rules> Gatekeeper<R> {
    pub fn new(rules: R, ledger: Ledger) -> Self {
        Self { rules: Arc::new(Mutex::new(rules)), ledger: Arc::new(Mutex::new(ledger)), failure: Arc::default() }
    }

    /// Another one, that keeps the same journal.
    pub fn with_rules<S>(&self, rules: S) -> Gatekeeper<S> {
        Gatekeeper { rules: Arc::new(Mutex::new(rules)), ledger: Arc::clone(&self.ledger), failure: Arc::default() }
    }

    pub fn rules(&self) -> MutexGuard<'_, R> {
        locked(&self.rules)
    }

    pub fn ledger(&self) -> MutexGuard<'_, Ledger> {
        locked(&self.ledger)
    }

    /// Why a request could not be ruled on or journalled since this was last asked. It has been held.
    pub fn failure(&self) -> Outcome {
        locked(&self.failure).take().map_or(Ok(()), Err)
    }

    pub fn gate(&self) -> Gate {
        let (rules, ledger, failure) = (Arc::clone(&self.rules), Arc::clone(&self.ledger), Arc::clone(&self.failure));
        Box::new(move |exchange, earlier| {
            locked(&rules).judge(exchange, earlier, &mut locked(&ledger)).unwrap_or_else(|stop| {
                locked(&failure).get_or_insert(stop);
                Verdict::Refuse
            })
        })
    }
}
