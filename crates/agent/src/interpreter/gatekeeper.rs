//! The gate as the browser meets it: it asks the program about each request, and journals a write before it leaves.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use trodden_browser::{BrowserError, Exchange, Gate, Verdict};
use trodden_tool::gate::{self, Mismatch, Ruling};
use trodden_tool::program::Template;
use trodden_tool::traffic::Request;
use trodden_tool::{Scope, Stop, StopKind};

use crate::halt::{Cause, Halt};
use crate::ledger::Ledger;

/// Neither lock may be kept while the browser runs, which needs them for each request.
#[derive(Clone)]
pub struct Gatekeeper {
    watch: Arc<Mutex<Watch>>,
    ledger: Arc<Mutex<Ledger>>,
}

#[derive(Default)]
pub struct Watch {
    /// That of the step under way.
    pub scope: Scope,
    pub signing_in: Option<SigningIn>,
    /// The sign-in's passes, while a page is loaded. It may post to renew its session.
    pub while_loading: Vec<Template>,
    /// The writes that may leave, each once.
    pub due: Vec<String>,
    pub is_rehearsal: bool,
    /// Once it is set, no first write leaves.
    pub called_off: Arc<AtomicBool>,
    /// The name and the exchange of each write that has left.
    pub sent: Vec<(String, usize)>,
    /// The write that a rehearsal has found right.
    pub rehearsed: Option<Request>,
    /// What was held since the last step began, with the fields that were wrong if it was meant as a write.
    pub held: Vec<(Request, Vec<Mismatch>)>,
    pub failure: Option<Stop>,
}

#[derive(Default)]
pub struct SigningIn {
    pub passes: Vec<Template>,
    pub typed: Vec<String>,
}

pub fn stop_of(halt: Halt) -> Stop {
    match halt {
        Halt::Stop { reason, cause: Cause::Passing } => Stop::new(StopKind::Outage, reason),
        Halt::Stop { reason, .. } => Stop::new(StopKind::Declined, reason),
        Halt::SignedOut | Halt::Retry => Stop::new(StopKind::SignIn, "the app asks to sign in"),
    }
}

/// The page's exchanges that were not held.
pub fn traffic(exchanges: &[Exchange]) -> Vec<&trodden_tool::traffic::Exchange> {
    exchanges.iter().filter(|own| own.verdict != Some(Verdict::Refuse)).map(|own| &own.whole).collect()
}

impl Gatekeeper {
    pub fn new(ledger: Ledger, is_rehearsal: bool) -> Self {
        Self {
            watch: Arc::new(Mutex::new(Watch { is_rehearsal, ..Watch::default() })),
            ledger: Arc::new(Mutex::new(ledger)),
        }
    }

    pub fn watch(&self) -> MutexGuard<'_, Watch> {
        self.watch.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn gate(&self) -> Gate {
        let own = self.clone();
        Box::new(move |exchange, earlier| {
            own.judge(&exchange.whole.request, earlier).unwrap_or_else(|stop| {
                own.watch().failure.get_or_insert(stop);
                Verdict::Refuse
            })
        })
    }

    fn judge(&self, request: &Request, earlier: &[Exchange]) -> Result<Verdict, Stop> {
        let watch = &mut *self.watch();
        if watch.signing_in.as_ref().is_some_and(|own| own.admits(&watch.scope, request)) {
            return Ok(Verdict::Read);
        } else if !request.is_safe() {
            watch.scope.overhear(&traffic(earlier))?;
        }
        let name = match gate::rule(&watch.scope, &watch.due, request)? {
            Ruling::Read => return Ok(Verdict::Read),
            Ruling::Write(name) => name,
            Ruling::Hold(_) if watch.renews_session(request) => return Ok(Verdict::Read),
            Ruling::Hold(mismatches) => {
                watch.held.push((request.clone(), mismatches));
                return Ok(Verdict::Refuse);
            }
        };
        watch.due.retain(|own| *own != name);
        if watch.is_rehearsal {
            if !watch.scope.program.writes[&name].optional {
                watch.rehearsed.get_or_insert_with(|| request.clone());
            }
            return Ok(Verdict::Refuse);
        }
        if watch.sent.is_empty() && watch.called_off.load(Ordering::Relaxed) {
            return Err(super::stop_for(BrowserError::CalledOff));
        }
        let mut ledger = self.ledger();
        ledger.open().map_err(stop_of)?;
        ledger.note_sent(true);
        watch.sent.push((name, earlier.len()));
        Ok(Verdict::Write)
    }
}

impl Watch {
    fn renews_session(&self, request: &Request) -> bool {
        let is_like_write = self.scope.program.writes.values().any(|write| self.scope.is_like(&write.request, request));
        !is_like_write && self.while_loading.iter().any(|pass| self.scope.is_at(pass, request))
    }
}

impl SigningIn {
    /// Only the sign-in's own steps are taken meanwhile, so a form that is sent is one of its pages.
    fn admits(&self, scope: &Scope, request: &Request) -> bool {
        let carries_typed = || request.fields().pairs().any(|(_, value)| self.typed.iter().any(|typed| typed == value));
        request.navigates || carries_typed() || self.passes.iter().any(|pass| scope.is_at(pass, request))
    }
}
