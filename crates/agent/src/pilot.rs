//! The browser with the page as it was last seen, and the run that is recorded on the way.

use std::rc::Rc;
use std::time::Duration;

use trodden_browser::{Browser, BrowserError, Delivery, Writes};
use trodden_core::acting::{Itinerary, conduct, says_it_writes};
use trodden_core::run::{Chooser, Effect};
use trodden_core::text::quote;
use trodden_core::{Action, Page, RunStep, Secrets, Snapshot};

use crate::halt::{Step, stop};
use crate::ledger::Ledger;
use crate::mend::Mending;
use crate::scout::Draft;
use crate::venture::Venture;
use crate::{Connect, Error, Request, Supervisor, Taken};

/// A page that stays as it is for this long has nothing more to show: with no request open, and with one.
const QUIET: (Duration, Duration) = (Duration::from_millis(800), Duration::from_millis(2500));

const MAX_DIALOGS: usize = 4;

pub struct Pilot<'a> {
    pub request: &'a Request,
    pub itinerary: Rc<Itinerary>,
    pub secrets: &'a Secrets,
    pub supervisor: &'a mut dyn Supervisor,
    pub ledger: Ledger<'a>,
    pub browser: Browser,
    pub seen: Page,
    pub page: Snapshot,
    pub steps: Vec<RunStep>,
    pub taken: Vec<Taken>,
    /// While it is set, steps only look, and every request that writes is blocked.
    pub is_rehearsing: bool,
    /// While it is set, each route is rehearsed from its first step.
    pub is_verifying: bool,
    pub sign_ins: usize,
    pub mending: Mending,
    /// For a borrowed task, the run that was drafted for each clause.
    pub drafts: Vec<Draft>,
    /// What is known of the steps that belong to no itinerary, once there are any.
    pub venture: Option<Venture>,
}

impl<'a> Pilot<'a> {
    /// Starts the browser. It may go to these origins.
    pub fn start(
        request: &'a Request,
        origins: Vec<String>,
        secrets: &'a Secrets,
        supervisor: &'a mut dyn Supervisor,
        ledger: Ledger<'a>,
    ) -> Result<Self, Error> {
        let mut browser = match &request.connect {
            Connect::Launch(launch) => Browser::launch(launch)?,
            Connect::Attach(address) => Browser::attach(address)?,
        };
        origins.into_iter().for_each(|origin| browser.allow(origin));
        browser.uploads = request.uploads.clone();
        request.downloads.iter().try_for_each(|folder| browser.download_to(folder))?;
        let (itinerary, seen, page, steps, taken, mending, drafts, venture) = Default::default();
        let (is_rehearsing, is_verifying, sign_ins) = (false, false, 0);
        Ok(Self {
            request,
            itinerary,
            secrets,
            supervisor,
            ledger,
            browser,
            seen,
            page,
            steps,
            taken,
            is_rehearsing,
            is_verifying,
            sign_ins,
            mending,
            drafts,
            venture,
        })
    }

    pub fn note(&mut self, text: &str) {
        self.supervisor.note(&self.secrets.mask(text));
    }

    /// Waits for what the last action set off, and looks. A write that nobody expected is journalled before it
    /// is let through. A dialog hides the page, so the last look stands until it is answered.
    pub fn observe(&mut self) -> Step {
        loop {
            let has_settled = self.browser.settle(self.request.patience)?;
            if self.browser.has_held_write() {
                self.release_held_write()?;
            } else if !has_settled {
                let open = self.browser.exchanges().iter().find(|exchange| exchange.state == Delivery::Pending);
                let request = open.map(|open| format!(" to {} {}", open.method, open.path)).unwrap_or_default();
                return stop(format!("the app gave no answer{request} in {} seconds", self.request.patience.as_secs()));
            } else if let Some(origin) = self.browser.refused_origin() {
                return stop(format!("the page leads to {origin}, which is not allowed; allow it with --allow-origin"));
            } else if self.browser.dialog().is_some() {
                return Ok(());
            } else {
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
    }

    /// Has the supervisor allow a write, and journals it.
    pub fn permit(&mut self, write: &str) -> Step {
        if self.supervisor.allows(&self.secrets.mask(write)) {
            self.ledger.open()
        } else {
            stop("a write was not confirmed")
        }
    }

    fn release_held_write(&mut self) -> Step {
        let held = self.browser.exchanges().iter().find(|exchange| exchange.state == Delivery::Held);
        let request = held.map_or_else(|| "a request".to_owned(), |held| format!("{} {}", held.method, held.path));
        self.permit(&format!("the page sends {request}, which may write"))?;
        // A field may now save itself, and a button that once only asked "Are you sure?" may now do it at once.
        let may_save = |step: &RunStep| {
            let (page, node) = step.snapshot();
            node.is_some_and(|node| {
                if step.action.edits() { !conduct::is_search(&page, node) } else { says_it_writes(&page, node) }
            })
        };
        self.ledger.may_have_written |= self.steps.last().is_some_and(may_save);
        Ok(self.browser.set_writes(Writes::Allow)?)
    }

    /// Looks again once the page has changed. False if it stays as it is.
    pub fn observe_change(&mut self) -> Step<bool> {
        let has_changed =
            self.browser.await_change(if self.browser.has_open_requests() { QUIET.1 } else { QUIET.0 })?;
        if has_changed {
            self.observe()?;
        }
        Ok(has_changed)
    }

    /// Adds a step that has been taken on the last page to the run.
    pub fn record(&mut self, step: RunStep, words: &str) {
        let by = step.by.or(Some(Chooser::Memory));
        let taken = Taken {
            by_model: by == Some(Chooser::Model),
            step: self.secrets.mask(words),
            workflow: step.workflow.clone(),
            writes: step.effect.is_some_and(Effect::may_write),
        };
        self.supervisor.took(&taken);
        self.taken.push(taken);
        let page = (step.action != Action::Dialog && !self.seen.url.is_empty()).then(|| self.seen.clone());
        self.steps.push(RunStep { page, by, ..step });
    }

    /// Takes a step of no workflow, with writes blocked. False if something was in its way.
    pub fn explore(&mut self, action: Action, node: Option<usize>, value: &str, purpose: &str) -> Step<bool> {
        let reference = node.map(|node| self.page.nodes[node].reference.clone());
        self.browser.set_writes(Writes::Block)?;
        match self.browser.act(&action, reference.as_deref(), value) {
            Err(BrowserError::Obstacle(_)) => return Ok(false),
            acted => acted?,
        }
        let element = node.map(|node| format!(" {}", self.element(node)));
        let given =
            (!value.is_empty()).then(|| format!(" {}{}", if node.is_some() { "with " } else { "" }, quote(value)));
        let words = format!("{action}{}{}{purpose}", element.unwrap_or_default(), given.unwrap_or_default());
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
        stop("the page keeps opening dialogs")
    }

    /// Opens the request's address. An app may post to fetch its first page, which is its own doing, but a page
    /// that is left must not save what a rehearsal has typed into it.
    pub fn go_to_start(&mut self) -> Step {
        self.browser.set_writes(if self.steps.is_empty() && !self.is_verifying {
            Writes::Allow
        } else {
            Writes::Block
        })?;
        let url = &self.request.url;
        self.browser.act(&Action::Goto, None, url)?;
        let step = RunStep {
            action: Action::Goto,
            value: Some(url.clone()),
            effect: Some(Effect::Read),
            ..RunStep::default()
        };
        self.record(step, &format!("goto {url}"));
        if self.browser.dialog().is_some_and(|dialog| dialog.kind == "beforeunload") {
            self.browser.act(&Action::Dialog, None, "accept")?;
        } else if !self.is_verifying {
            self.browser.set_writes(Writes::Allow)?;
        }
        self.observe()
    }
}
