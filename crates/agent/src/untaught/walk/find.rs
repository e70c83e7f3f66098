//! The one loop that waits for a step's element, and tries what a person would when it doesn't come.

use std::mem::replace;
use std::time::{Duration, Instant};

use trodden_advice::ground::{Miss, remedies};
use trodden_advice::policy;
use trodden_browser::{MAX_NODES, Obstacle};
use trodden_page::Action;
use trodden_page::run::MissingElement;
use trodden_tool::{Stop, StopKind};

use super::state::{Awaited, Walk};
use crate::untaught::halt::{Halt, OrHalt, stop};
use crate::untaught::step_failure::{StepFailure, Try};

/// How long a page that keeps changing may take to show an element, besides the time that its requests take.
pub const LIMIT: Duration = Duration::from_secs(6);
const MAX_BANNERS: usize = 3;

/// The remedies that have been used on one step.
struct Used {
    deadline: Instant,
    banners: usize,
    opener: bool,
    preludes: bool,
    search: bool,
}

impl Walk<'_, '_> {
    /// Tries something until it works, or until the page has nothing more to offer.
    pub fn persist<T>(&mut self, awaited: &Awaited, mut attempt: impl FnMut(&mut Self) -> Try<T>) -> OrHalt<T> {
        let deadline = Instant::now() + LIMIT;
        let mut used = Used { deadline, banners: 0, opener: false, preludes: false, search: false };
        let mut log: Vec<StepFailure> = Vec::new();
        loop {
            self.tab.refuse_dialogs()?;
            let failure = match attempt(self)? {
                Ok(done) => return Ok(done),
                Err(failure) => failure,
            };
            log.retain(|earlier| *earlier != failure);
            if failure.is_missing() {
                self.check_access()?;
            }
            if !self.remedy(awaited, &failure, &mut used)? {
                self.note_missing(awaited, &failure);
                return Err(give_up(awaited, &failure, &log, &self.remarks()));
            }
            log.push(failure);
        }
    }

    /// Stops if the page can't have the element, whatever is tried on it.
    fn check_access(&self) -> OrHalt {
        if let Some(outage) = self.tab.page_outage() {
            stop(StopKind::Outage, outage)
        } else if let Some(barrier) = policy::barrier(&self.tab.page, &self.clause.values()) {
            stop(StopKind::Barred, barrier)
        } else if self.is_signed_out() {
            Err(Halt::SignedOut)
        } else {
            Ok(())
        }
    }

    /// Does the next thing that may help. False if there is none.
    fn remedy(&mut self, awaited: &Awaited, failure: &StepFailure, used: &mut Used) -> OrHalt<bool> {
        if used.banners < MAX_BANNERS && self.has_banner(awaited, failure) && self.put_banner_away(awaited)? {
            used.banners += 1;
            return Ok(true);
        }
        let opener = awaited.step.and_then(|step| self.clause.opener(step, &self.tab.page));
        if failure.is_missing() && opener.is_some() && !replace(&mut used.opener, true) {
            self.tab.explore(Action::Click, opener, "", ", to show the control")?;
            return Ok(true);
        }
        if failure.is_unready() && !replace(&mut used.preludes, true) && self.take_preludes(awaited)? {
            return Ok(true);
        }
        if Instant::now() < used.deadline && self.wait(awaited, failure)? {
            return Ok(true);
        }
        // The page has settled without it, so the next try may go by meaning.
        if failure.is_unclear() && awaited.step.is_some_and(|step| self.tab.mending.allow(step)) {
            return Ok(true);
        }
        let has_found = failure.is_missing() && !replace(&mut used.search, true) && self.search(awaited)?;
        used.deadline = Instant::now() + LIMIT;
        Ok(has_found)
    }

    /// False if the page has nothing more to show.
    fn wait(&mut self, awaited: &Awaited, failure: &StepFailure) -> OrHalt<bool> {
        if matches!(failure, StepFailure::Obstacle(Obstacle::Moving | Obstacle::Detached)) {
            return self.tab.observe().map(|()| true);
        }
        // A page of scripts may stand still for a while before it draws its list.
        let target = awaited.step.and_then(|step| step.step().target.as_ref());
        let awaits_list = failure.is_missing() && target.is_some_and(|target| !target.column.is_empty());
        let is_undrawn = awaits_list && self.tab.page.nodes.iter().all(|node| node.role != "row");
        Ok(self.tab.observe_change()? || is_undrawn)
    }

    fn has_banner(&self, awaited: &Awaited, failure: &StepFailure) -> bool {
        let began_without = awaited.step.is_some_and(|step| step.index == 0 && step.workflow.before.dialog.is_none());
        let has_new_dialog = began_without && self.tab.page.dialog().is_some();
        matches!(failure, StepFailure::Obstacle(Obstacle::Covered(_))) || failure.is_missing() && has_new_dialog
    }

    /// Keeps the element that is given up on, so that a person can pick it in the console.
    fn note_missing(&mut self, awaited: &Awaited, failure: &StepFailure) {
        let page = &self.tab.page;
        let missing = awaited.step.filter(|_| failure.is_unclear()).and_then(|step| step.missing_on(page));
        // No pick can tell two records of one name apart.
        let is_mendable = failure.is_missing() || awaited.record.is_none();
        self.tab.mending.missing = missing.map(|missing| {
            (MissingElement { may_pick: missing.may_pick && is_mendable, ..missing }, page.fingerprint())
        });
    }

    /// What else may explain that an element hasn't come.
    fn remarks(&self) -> String {
        let mut remarks = String::new();
        if let Some(refusal) = self.tab.guard.rules().refusals.first() {
            remarks += &format!("; a request was held back, since {refusal}");
        }
        if self.tab.browser.is_cut() {
            remarks += &format!("; only the page's first {MAX_NODES} elements are read");
        }
        remarks
    }

    /// The way out of the dialog that holds the element is no banner's.
    fn put_banner_away(&mut self, awaited: &Awaited) -> OrHalt<bool> {
        let own = awaited
            .step
            .and_then(|step| self.clause.locate(step, &self.tab.page, None).ok())
            .and_then(|node| self.tab.page.inside(node, &["dialog"]));
        for node in remedies::dismissals(&self.tab.page) {
            if own.is_none_or(|own| !self.tab.page.subtree(own).contains(&node))
                && self.tab.explore(Action::Click, Some(node), "", ", to put a banner away")?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn give_up(awaited: &Awaited, last: &StepFailure, log: &[StepFailure], remarks: &str) -> Halt {
    let kind = match last {
        StepFailure::Miss(Miss::NoRecord) => StopKind::NoRecord,
        StepFailure::Miss(Miss::NoOption(_)) | StepFailure::Obstacle(Obstacle::NoOption(_)) => StopKind::NoOption,
        StepFailure::Miss(Miss::Tied(_)) if awaited.record.is_some() => StopKind::Namesakes,
        _ if awaited.step.is_none() => StopKind::Read,
        _ => StopKind::Element,
    };
    let misfit = awaited.step.filter(|_| kind == StopKind::Element && matches!(last, StepFailure::Miss(_)));
    let earlier: Vec<String> = log.iter().map(ToString::to_string).collect();
    let earlier = if earlier.is_empty() { String::new() } else { format!(" (before that, {})", earlier.join("; ")) };
    let what = awaited.step.map_or_else(|| "read the answer".to_owned(), ToString::to_string);
    let stop = Stop::new(kind, format!("can't {what}: {last}{earlier}{remarks}"));
    Halt::Stop { stop, workflow: misfit.map(|step| step.workflow.id.clone()) }
}
