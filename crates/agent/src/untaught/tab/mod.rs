//! The browser behind its gate, the page as it was last seen, and the steps that have been taken on the way.
//!
//! Whoever chooses the steps, they act through [`Tab::act`], and a write is judged by [`Tab::reception`] and
//! [`Tab::read_back`].

pub mod lists;
mod outage;
mod sign_in;
pub mod writes;

use std::rc::Rc;
use std::sync::MutexGuard;
use std::time::Duration;

use trodden::Memory;
use trodden_advice::task::Clause;
use trodden_browser::{BrowserError, Obstacle, Verdict};
use trodden_page::run::{Chooser, Effect};
use trodden_page::text::{quote, shorten};
use trodden_page::{Action, Page, RunStep, Snapshot};
use trodden_tool::StopKind;
use trodden_tool::proof::{Change, Ground};
use trodden_tool::untaught::Permit;

use crate::gatekeeper::Gatekeeper;
use crate::ledger::Ledger;
use crate::report::{Record, Taken};
use crate::request::{Request, Supervisor};
use crate::task_browser::TaskBrowser;
use crate::untaught::halt::{OrHalt, stop};
use crate::untaught::mend::Mending;
use crate::untaught::rules::UntaughtRules;

/// A page that stays as it is for this long has nothing more to show: with no request open, and with one.
const QUIET: (Duration, Duration) = (Duration::from_millis(800), Duration::from_millis(2500));
const MAX_DIALOGS: usize = 4;

pub struct Tab<'a> {
    pub request: &'a Request,
    pub memory: &'a Memory,
    pub supervisor: &'a mut dyn Supervisor,
    pub browser: TaskBrowser,
    pub guard: Gatekeeper<UntaughtRules>,
    /// The page as the browser gave it, and as a tree.
    pub seen: Page,
    pub page: Snapshot,
    /// The steps as the run has them, and as the report does.
    pub steps: Vec<RunStep>,
    pub taken: Vec<Taken>,
    /// How many of the steps belong to clauses that have ended.
    pub settled_steps: usize,
    /// The first exchange of each step that the browser took.
    first_exchanges: Vec<usize>,
    /// The exchanges that may have written, whatever their method.
    unrepeatable: Vec<usize>,
    /// The app's way to sign in, and how often it has been taken.
    pub sign_in: Option<Rc<Clause>>,
    pub sign_ins: usize,
    pub mending: Mending,
    pub found: Found,
}

/// What the steps have brought back for the report.
#[derive(Default)]
pub struct Found {
    /// The last record that a write has made, and the last list that was read.
    pub record: Option<Record>,
    pub rows: Option<Vec<serde_json::Value>>,
    /// Why the writes are believed, by the weakest ground, and what they have changed.
    pub proof: Option<Ground>,
    pub changes: Vec<Change>,
}

/// Such as `fill textbox "Title" with "Sea"`.
pub fn step_in_words(action: &Action, element: Option<String>, value: Option<String>) -> String {
    match (element, value) {
        (Some(element), Some(value)) => format!("{action} {element} with {value}"),
        (Some(only), None) | (None, Some(only)) => format!("{action} {only}"),
        (None, None) => action.to_string(),
    }
}

impl<'a> Tab<'a> {
    pub fn new(
        memory: &'a Memory,
        request: &'a Request,
        mut browser: TaskBrowser,
        ledger: Ledger,
        supervisor: &'a mut dyn Supervisor,
    ) -> trodden::Result<Self> {
        let rules = UntaughtRules {
            known_reads: memory.known_reads(&ledger.attempt.app)?,
            may_journal: !supervisor.asks(),
            guarded: memory.guarded_programs(&ledger.attempt.app)?,
            ..UntaughtRules::default()
        };
        let guard = Gatekeeper::new(rules, ledger);
        browser.set_gate(guard.gate());
        Ok(Self {
            request,
            memory,
            supervisor,
            browser,
            guard,
            seen: Page::default(),
            page: Snapshot::default(),
            steps: Vec::new(),
            taken: Vec::new(),
            settled_steps: 0,
            first_exchanges: Vec::new(),
            unrepeatable: Vec::new(),
            sign_in: None,
            sign_ins: 0,
            mending: Mending::default(),
            found: Found::default(),
        })
    }

    /// Begins again in a fresh browser. Nothing may have been written.
    pub fn renew(&mut self) -> OrHalt {
        self.browser.renew()?;
        self.browser.set_gate(self.guard.gate());
        (self.sign_ins, self.settled_steps, self.mending, self.unrepeatable) = Default::default();
        (self.seen, self.page, self.steps, self.taken, self.first_exchanges) = Default::default();
        Ok(())
    }

    /// Gives the browser the session that a person has kept, if there is one.
    pub fn enter(&mut self) -> OrHalt {
        let entered = self.browser.enter();
        self.browser.set_gate(self.guard.gate());
        Ok(entered?)
    }

    pub fn note_proof(&mut self, ground: Ground, changes: Vec<Change>) {
        self.found.proof = self.found.proof.max(Some(ground));
        self.found.changes.extend(changes);
    }

    /// It must not be kept while the browser runs, which needs it for each request.
    pub fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.guard.ledger()
    }

    pub fn mask(&self, text: &str) -> String {
        self.memory.secrets().mask(text)
    }

    pub fn note(&mut self, text: &str) {
        let text = self.mask(text);
        self.supervisor.note(&text);
    }

    /// Says what the next step may send, and whether that may change records.
    pub fn permit(&mut self, permit: Permit, may_change_records: bool) {
        let mut rules = self.guard.rules();
        (rules.step.permit, rules.step.page, rules.may_change_records) =
            (permit, self.page.url.clone(), may_change_records);
        (rules.step.sent, rules.preparations, rules.sent, rules.refusals, rules.unasked, rules.is_free) =
            Default::default();
    }

    /// Has the supervisor allow a write, and journals it.
    pub fn journal(&mut self, write: &str) -> OrHalt {
        let write = self.mask(write);
        if self.supervisor.allows(&write) {
            Ok(self.ledger().open()?)
        } else {
            stop(StopKind::Declined, "a write was not confirmed")
        }
    }

    /// Waits until no other task is at work on these records, and keeps others from them until the run ends.
    pub fn lock_records(&mut self, records: &[&str]) -> OrHalt {
        Ok(self.guard.ledger().lock_records(records, self.request, self.supervisor)?)
    }

    /// Waits for what the last action set off, and looks. A dialog hides the page, so the last look stands until it is
    /// answered.
    pub fn observe(&mut self) -> OrHalt {
        loop {
            let settled = self.browser.await_answers();
            self.guard.failure().and(settled)?;
            if self.browser.dialog().is_some() {
                return Ok(());
            }
            match self.browser.look() {
                Err(BrowserError::Dialog) => {}
                seen => {
                    self.seen = seen?;
                    self.page = Snapshot::parse(&self.seen);
                    return Ok(());
                }
            }
        }
    }

    /// Looks again once the page has changed. False if it stays as it is.
    pub fn observe_change(&mut self) -> OrHalt<bool> {
        let quiet = if self.browser.has_open_requests() { QUIET.1 } else { QUIET.0 };
        let has_changed = self.browser.await_change(quiet)?;
        // What slides into view changes nothing in the document.
        let before = self.page.fingerprint();
        self.observe()?;
        Ok(has_changed || self.page.fingerprint() != before)
    }

    /// One try at an action. A write that it sets off before the supervisor was asked is asked about and set off again.
    pub fn act(&mut self, action: &Action, reference: Option<&str>, value: &str) -> OrHalt<Result<(), Obstacle>> {
        if self.request.is_called_off() && !self.ledger().may_have_written() {
            return Err(BrowserError::CalledOff.into());
        }
        loop {
            match self.browser.act(action, reference, value) {
                Err(BrowserError::Obstacle(obstacle)) => return Ok(Err(obstacle)),
                acted => acted?,
            }
            if self.supervisor.asks() && !self.ledger().attempt.is_unresolved() {
                self.browser.settle(self.request.patience)?;
            }
            let Some(write) = self.guard.rules().unasked.take() else { return Ok(Ok(())) };
            self.journal(&format!("the page sends {write}, which may write"))?;
        }
    }

    /// Adds a step that has been taken on the last page to the run.
    pub fn record(&mut self, step: RunStep, words: &str) {
        let by = step.by.or(Some(Chooser::Memory));
        let writes = step.effect.is_some_and(Effect::may_write);
        let taken = Taken {
            by_model: by == Some(Chooser::Model),
            step: self.mask(words),
            workflow: step.workflow.clone(),
            writes,
        };
        self.supervisor.took(&taken);
        self.taken.push(taken);
        let (all, answers_dialog) = (self.browser.exchanges().len(), step.action.answers_dialog());
        self.first_exchanges.resize(self.steps.len(), all);
        self.first_exchanges.push(if answers_dialog { all } else { all - self.browser.caused().len() });
        let page = (!answers_dialog && !self.seen.url.is_empty()).then(|| self.seen.clone());
        self.steps.push(RunStep { page, by, ..step });
    }

    /// Gives each step the requests that left after it.
    pub fn attach_requests(&mut self) {
        let exchanges = self.browser.exchanges();
        let bound = |at: usize| self.first_exchanges.get(at).copied().unwrap_or(exchanges.len());
        for (at, step) in self.steps.iter_mut().enumerate() {
            let own = exchanges[bound(at)..bound(at + 1).max(bound(at))]
                .iter()
                .filter(|own| own.verdict != Some(Verdict::Refuse) && !own.whole.request.is_asset);
            step.requests = Some(own.map(|own| own.request.clone()).collect());
        }
    }

    /// Takes a step of no workflow, which may send nothing but known harmless requests. False if something was in its way.
    pub fn explore(&mut self, action: Action, node: Option<usize>, value: &str, purpose: &str) -> OrHalt<bool> {
        let reference = node.map(|node| self.page.nodes[node].reference.clone());
        self.permit(Permit::Nothing, false);
        if self.act(&action, reference.as_deref(), value)?.is_err() {
            return Ok(false);
        }
        let element = node.map(|node| self.element(node));
        let shown = if action == Action::Goto && purpose.is_empty() { value.to_owned() } else { quote(value) };
        let words = step_in_words(&action, element, (!value.is_empty()).then_some(shown)) + purpose;
        let value = (!value.is_empty()).then(|| value.to_owned());
        self.record(RunStep { action, reference, value, effect: Some(Effect::Read), ..RunStep::default() }, &words);
        self.observe()?;
        for _ in 0..MAX_DIALOGS {
            let Some(leaves_form) = self.browser.dialog().map(|dialog| dialog.kind == "beforeunload") else {
                return Ok(true);
            };
            self.browser.act(&Action::Dialog, None, if leaves_form { "accept" } else { "dismiss" })?;
            self.observe()?;
        }
        stop(StopKind::Dialog, "the page keeps opening dialogs")
    }

    pub fn go_to_start(&mut self) -> OrHalt {
        let url = &self.request.url;
        if self.explore(Action::Goto, None, url, "")? {
            Ok(())
        } else {
            stop(StopKind::Origin, format!("{url} is not on an allowed origin; allow it with --allow-origin"))
        }
    }

    /// An element of the page in words.
    pub fn element(&self, node: usize) -> String {
        let name = self.page.name(node);
        let name = if name.is_empty() { self.page.caption(node).into() } else { name };
        format!("{} {}", self.page.nodes[node].role, quote(&shorten(&name, 60)))
    }

    /// A notice is acknowledged, since it has no other answer. A question that no run met is the user's to answer.
    pub fn refuse_dialogs(&mut self) -> OrHalt {
        for _ in 0..MAX_DIALOGS {
            let Some(dialog) = self.browser.dialog().cloned() else { return Ok(()) };
            self.browser.act(&Action::Dialog, None, "dismiss")?;
            self.observe()?;
            let message = quote(&shorten(&dialog.message, 200));
            if dialog.kind != "alert" {
                return stop(
                    StopKind::Dialog,
                    format!("the page asked a question that memory has no answer to, and was told no: {message}"),
                );
            }
            self.note(&format!("The page said {message}"));
            // Its text counts as the page's, so that it can confirm a write or be its error.
            self.seen.tree += &format!("\n- alert: {}", quote(&dialog.message));
            self.page = Snapshot::parse(&self.seen);
        }
        self.browser.dialog().map_or(Ok(()), |_| stop(StopKind::Dialog, "the page keeps opening dialogs"))
    }
}
