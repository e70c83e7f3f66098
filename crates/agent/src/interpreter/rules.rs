//! A program's rules as the browser meets them: each request is put to its gate, and a write is journalled before it leaves.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use trodden_browser::{BrowserError, Exchange, Verdict};
use trodden_tool::gate::{self, Mismatch, Ruling};
use trodden_tool::program::Template;
use trodden_tool::traffic::Request;
use trodden_tool::{Foreseen, Scope};

use crate::approval::approver;
use crate::error::{Outcome, stop_for};
use crate::gatekeeper::{Rules, traffic};
use crate::ledger::Ledger;

#[derive(Default)]
pub struct ProgramRules {
    /// That of the step under way.
    pub scope: Scope,
    pub signing_in: Option<SigningIn>,
    /// The sign-in's passes, while a page is loaded. It may post to renew its session.
    pub while_loading: Vec<Template>,
    /// What may then be sent too, word for word, since the sign-in page has tried it before anyone was signed in.
    pub renewals: Vec<Request>,
    /// The writes that may leave, each once.
    pub due: Vec<String>,
    pub is_rehearsal: bool,
    /// The call in words, and whether its first write waits for a person's yes.
    pub task: String,
    pub needs_approval: bool,
    /// That write as it has passed the gate, and who has said yes to it.
    pub foreseen: Option<Foreseen>,
    pub approved_by: Option<String>,
    /// Once it is set, no first write leaves.
    pub called_off: Arc<AtomicBool>,
    /// The name and the exchange of each write that has left.
    pub sent: Vec<(String, usize)>,
    /// The write that a rehearsal has found right.
    pub rehearsed: Option<Request>,
    /// What was held since the last step began, with the fields that were wrong if it was meant as a write.
    pub held: Vec<(Request, Vec<Mismatch>)>,
    /// Whether any step has had a request held that was like a write of the tool, or carried an argument.
    pub has_held_write: bool,
}

#[derive(Default)]
pub struct SigningIn {
    pub passes: Vec<Template>,
    pub typed: Vec<String>,
}

impl Rules for ProgramRules {
    fn judge(&mut self, exchange: &Exchange, earlier: &[Exchange], ledger: &mut Ledger) -> Outcome<Verdict> {
        let request = &exchange.whole.request;
        if self.signing_in.as_ref().is_some_and(|own| own.admits(&self.scope, request)) {
            return Ok(Verdict::Read);
        } else if !request.is_safe() {
            self.scope.overhear(&traffic(earlier))?;
        }
        let name = match gate::rule(&self.scope, &self.due, request)? {
            Ruling::Read => return Ok(Verdict::Read),
            Ruling::Write(name) => name,
            Ruling::Hold(_) if self.renews_session(request) => return Ok(Verdict::Read),
            Ruling::Hold(mismatches) => {
                self.has_held_write |= !mismatches.is_empty() || !gate::written_by(&self.scope, request).is_empty();
                self.held.push((request.clone(), mismatches));
                return Ok(Verdict::Refuse);
            }
        };
        self.due.retain(|own| *own != name);
        let is_needed = !self.scope.program.writes[&name].optional;
        if is_needed && self.foreseen.is_none() {
            self.foreseen = Some(Foreseen::of(&self.scope, &name, request, &self.task));
        }
        if self.is_rehearsal {
            if is_needed {
                self.rehearsed.get_or_insert_with(|| request.clone());
            }
            return Ok(Verdict::Refuse);
        }
        if self.sent.is_empty() && self.called_off.load(Ordering::Relaxed) {
            return Err(stop_for(BrowserError::CalledOff));
        } else if self.needs_approval && self.approved_by.is_none() {
            // Not even a draft leaves before the yes.
            let Some(write) = &self.foreseen else { return Ok(Verdict::Refuse) };
            self.approved_by = Some(approver(ledger.use_decision_on(write)?)?);
        }
        ledger.open()?;
        ledger.note_sent(true);
        self.sent.push((name, earlier.len()));
        Ok(Verdict::Write)
    }
}

impl ProgramRules {
    fn renews_session(&self, request: &Request) -> bool {
        let is_like_write = self.scope.program.writes.values().any(|write| self.scope.is_like(&write.request, request));
        let is_pass = self.while_loading.iter().any(|pass| self.scope.is_at(pass, request));
        let is_same =
            |own: &Request| (&own.method, &own.url, &own.body) == (&request.method, &request.url, &request.body);
        !is_like_write && (is_pass || self.renewals.iter().any(is_same))
    }
}

impl SigningIn {
    /// Only the sign-in's own steps are taken meanwhile, so a form that is sent is one of its pages.
    fn admits(&self, scope: &Scope, request: &Request) -> bool {
        let carries_typed = || request.fields().pairs().any(|(_, value)| self.typed.iter().any(|typed| typed == value));
        request.navigates || carries_typed() || self.passes.iter().any(|pass| scope.is_at(pass, request))
    }
}
