//! The one loop that waits for a step's element, and tries what a person would when it doesn't come.

use std::time::{Duration, Instant};

use trodden_advice::ground::{Miss, remedies};
use trodden_advice::policy;
use trodden_browser::{MAX_NODES, Obstacle};
use trodden_page::Action;
use trodden_page::run::MissingElement;
use trodden_tool::Stop;
use trodden_tool::StopKind;

use super::state::{Awaited, Walk};
use crate::untaught::halt::{Halt, OrHalt, stop};
use crate::untaught::step_failure::{StepFailure, Try};

/// How long a page that keeps changing may take to show an element, besides the time that its requests take.
pub const LIMIT: Duration = Duration::from_secs(6);
const MAX_BANNERS: usize = 3;

impl Walk<'_, '_> {
    /// Tries something until it works, or until the page has nothing more to offer.
    pub fn persist<T>(&mut self, awaited: &Awaited, mut attempt: impl FnMut(&mut Self) -> Try<T>) -> OrHalt<T> {
        let (mut deadline, mut banners, mut has_searched) = (Instant::now() + LIMIT, 0, false);
        let mut has_opened = false;
        let mut log: Vec<StepFailure> = Vec::new();
        let mut has_prepared = false;
        loop {
            self.session.refuse_dialogs()?;
            let step_failure = match attempt(self)? {
                Ok(done) => return Ok(done),
                Err(step_failure) => step_failure,
            };
            let is_missing = matches!(step_failure, StepFailure::Miss(Miss::Absent | Miss::NoRecord));
            let is_unclear = is_missing || matches!(step_failure, StepFailure::Miss(Miss::Tied(_)));
            let opener = awaited
                .step
                .filter(|_| is_missing && !has_opened)
                .and_then(|step| self.clause.opener(step, &self.session.page));
            let is_passing = matches!(step_failure, StepFailure::Obstacle(Obstacle::Moving | Obstacle::Detached));
            let is_unready = is_missing
                || matches!(
                    step_failure,
                    StepFailure::Obstacle(
                        Obstacle::Hidden | Obstacle::Covered(_) | Obstacle::NotEditable | Obstacle::Disabled
                    )
                );
            // A page of scripts may stand still for a while before it draws its list.
            let is_undrawn = is_missing
                && awaited
                    .step
                    .is_some_and(|step| step.step().target.as_ref().is_some_and(|target| !target.column.is_empty()))
                && self.session.page.nodes.iter().all(|node| node.role != "row");
            let has_banner = matches!(step_failure, StepFailure::Obstacle(Obstacle::Covered(_)))
                || is_missing
                    && self.session.page.dialog().is_some()
                    && awaited.step.is_some_and(|step| step.index == 0 && step.workflow.before.dialog.is_none());
            log.retain(|earlier| *earlier != step_failure);
            log.push(step_failure);

            if is_missing && let Some(outage) = self.session.page_outage() {
                return stop(StopKind::Outage, outage);
            } else if is_missing && let Some(barrier) = policy::barrier(&self.session.page, &self.clause.values()) {
                return stop(StopKind::Barred, barrier);
            } else if is_missing && self.is_signed_out() {
                return Err(Halt::SignedOut);
            } else if has_banner && banners < MAX_BANNERS && self.put_banner_away(awaited)? {
                banners += 1;
            } else if opener.is_some() {
                has_opened = true;
                self.session.explore(Action::Click, opener, "", ", to show the control")?;
            } else if is_unready && !std::mem::replace(&mut has_prepared, true) && self.take_preludes(awaited)? {
                continue;
            } else if Instant::now() < deadline && is_passing {
                self.session.observe()?;
            } else if Instant::now() < deadline && (self.session.observe_change()? || is_undrawn) {
                continue;
            } else if is_unclear && awaited.step.is_some_and(|step| self.session.mending.allow(step)) {
                // The page has settled without it, so the next try may go by meaning.
            } else if is_missing && !std::mem::replace(&mut has_searched, true) && self.search(awaited)? {
                deadline = Instant::now() + LIMIT;
            } else {
                let refusal = self
                    .session
                    .guard
                    .rules()
                    .refusals
                    .first()
                    .map(|refusal| format!("a request was held back, since {refusal}"));
                let cut = self
                    .session
                    .browser
                    .is_cut()
                    .then(|| format!("only the page's first {MAX_NODES} elements are read"));
                let page = &self.session.page;
                let missing = awaited.step.filter(|_| is_unclear).and_then(|step| step.missing_on(page));
                // No pick can tell two records of one name apart.
                let is_mendable = is_missing || awaited.record.is_none();
                self.session.missing = missing
                    .map(|own| (MissingElement { may_pick: own.may_pick && is_mendable, ..own }, page.fingerprint()));
                return Err(give_up(awaited, log, refusal.into_iter().chain(cut)));
            }
        }
    }

    /// The way out of the dialog that holds the element is no banner's.
    fn put_banner_away(&mut self, awaited: &Awaited) -> OrHalt<bool> {
        let own = awaited
            .step
            .and_then(|step| self.clause.locate(step, &self.session.page, None).ok())
            .and_then(|node| self.session.page.inside(node, &["dialog"]));
        for node in remedies::dismissals(&self.session.page) {
            if own.is_none_or(|own| !self.session.page.subtree(own).contains(&node))
                && self.session.explore(Action::Click, Some(node), "", ", to put a banner away")?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// `remarks` are what else may explain it.
fn give_up(awaited: &Awaited, mut log: Vec<StepFailure>, remarks: impl Iterator<Item = String>) -> Halt {
    let last = log.pop().unwrap_or(StepFailure::Miss(Miss::Absent));
    let kind = match &last {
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
    let remarks: String = remarks.map(|remark| format!("; {remark}")).collect();
    let stop = Stop::new(kind, format!("can't {what}: {last}{earlier}{remarks}"));
    Halt::Stop { stop, workflow: misfit.map(|step| step.workflow.id.clone()) }
}
