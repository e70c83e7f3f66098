//! The one loop that waits for a move's element, and tries what a person would when it doesn't come.

use std::time::{Duration, Instant};

use trodden_browser::{BrowserError, Obstacle};
use trodden_core::acting::{self, Clause, Miss, Move, remedies};
use trodden_core::{Action, Snapshot};

use crate::halt::{Cause, Halt, Step, stop};
use crate::pilot::Pilot;

/// How long a page that keeps changing may take to show an element, besides the time that its requests take.
const LIMIT: Duration = Duration::from_secs(6);
const MAX_BANNERS: usize = 3;

/// Why one try came to nothing. The page is as it was.
#[derive(PartialEq)]
pub enum Hindrance {
    Miss(Miss),
    Obstacle(Obstacle),
    /// The page may not be the one that the move is for.
    Doubt(String),
}

impl std::fmt::Display for Hindrance {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Miss(miss) => miss.fmt(formatter),
            Self::Obstacle(obstacle) => obstacle.fmt(formatter),
            Self::Doubt(doubt) => doubt.fmt(formatter),
        }
    }
}

pub type Try<T> = Step<Result<T, Hindrance>>;

/// An obstacle is a reason to try again, and any other failure of the browser is one to stop.
pub fn hindered<T>(result: trodden_browser::Result<T>) -> Try<T> {
    match result {
        Err(BrowserError::Obstacle(obstacle)) => Ok(Err(Hindrance::Obstacle(obstacle))),
        result => Ok(Ok(result?)),
    }
}

/// What is being looked for.
pub struct Quest<'a> {
    pub clause: &'a Clause,
    /// Nothing at the end of a clause, where its answer is read.
    pub step: Option<&'a Move>,
    /// The move before it.
    pub previous: Option<&'a Move>,
    pub record: Option<&'a str>,
    pub is_there: &'a dyn Fn(&Snapshot) -> bool,
    /// Whether nothing would be lost by leaving the page.
    pub may_leave: bool,
}

impl Pilot<'_> {
    /// Tries something until it works, or until the page has nothing more to offer.
    pub fn persist<T>(&mut self, quest: &Quest, mut attempt: impl FnMut(&mut Self) -> Try<T>) -> Step<T> {
        let (mut deadline, mut banners, mut has_searched) = (Instant::now() + LIMIT, 0, false);
        let mut has_opened = false;
        let mut log: Vec<Hindrance> = Vec::new();
        let is_signing_in = self.itinerary.sign_in.as_ref().is_some_and(|sign_in| std::ptr::eq(sign_in, quest.clause));
        loop {
            self.refuse_dialogs()?;
            let hindrance = match attempt(self)? {
                Ok(done) => return Ok(done),
                Err(hindrance) => hindrance,
            };
            let is_missing = matches!(hindrance, Hindrance::Miss(Miss::Absent | Miss::NoRecord));
            let is_unclear = is_missing || matches!(hindrance, Hindrance::Miss(Miss::Tied(_)));
            let opener =
                quest.step.filter(|_| is_missing && !has_opened).and_then(|step| quest.clause.opener(step, &self.page));
            let is_passing = matches!(hindrance, Hindrance::Obstacle(Obstacle::Moving | Obstacle::Detached));
            let has_banner = matches!(hindrance, Hindrance::Obstacle(Obstacle::Covered(_)))
                || is_missing
                    && self.page.dialog().is_some()
                    && quest.step.is_some_and(|step| step.index == 0 && step.workflow.before.dialog.is_none());
            log.retain(|earlier| *earlier != hindrance);
            log.push(hindrance);

            if is_missing && let Some(barrier) = acting::barrier(&self.page, &quest.clause.values()) {
                return stop(barrier);
            } else if !is_signing_in && (is_missing && self.is_asked_to_sign_in(quest.clause)) {
                return Err(Halt::SignedOut);
            } else if has_banner && banners < MAX_BANNERS && self.put_banner_away(quest)? {
                banners += 1;
            } else if opener.is_some() {
                has_opened = true;
                self.explore(Action::Click, opener, "", ", to show the control")?;
            } else if Instant::now() < deadline && is_passing {
                self.observe()?;
            } else if Instant::now() < deadline && self.observe_change()? {
                continue;
            } else if is_unclear && quest.step.is_some_and(|step| self.mending.allow(step)) {
                // The page has settled without it, so the next try may go by meaning.
            } else if is_missing && !std::mem::replace(&mut has_searched, true) && self.search(quest)? {
                deadline = Instant::now() + LIMIT;
            } else {
                return Err(give_up(quest, log));
            }
        }
    }

    /// A link to sign in says little on a page that never needed it, and a form says more.
    pub fn is_asked_to_sign_in(&self, clause: &Clause) -> bool {
        let asked =
            self.itinerary.sign_in.as_ref().and_then(|sign_in| Some(&sign_in.moves[sign_in.asks_at(&self.page)?]));
        asked.is_some_and(|step| clause.needs_sign_in || step.step().action == Action::Fill)
    }

    /// The way out of the dialog that holds the element is no banner's.
    fn put_banner_away(&mut self, quest: &Quest) -> Step<bool> {
        let own = quest
            .step
            .and_then(|step| quest.clause.locate(step, &self.page, None).ok())
            .and_then(|node| self.page.inside(node, &["dialog"]));
        for node in remedies::dismissals(&self.page) {
            if own.is_none_or(|own| !self.page.subtree(own).contains(&node))
                && self.explore(Action::Click, Some(node), "", ", to put a banner away")?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn give_up(quest: &Quest, mut log: Vec<Hindrance>) -> Halt {
    let last = log.pop().unwrap_or(Hindrance::Miss(Miss::Absent));
    let cause = match (&last, quest.step) {
        (Hindrance::Miss(Miss::NoRecord | Miss::NoOption(_)) | Hindrance::Obstacle(Obstacle::NoOption(_)), _) => {
            Cause::Task
        }
        (Hindrance::Miss(Miss::Tied(_)), _) if quest.record.is_some() => Cause::Task,
        (Hindrance::Miss(_), Some(step)) => Cause::Workflow(step.workflow.id.clone()),
        _ => Cause::Circumstance,
    };
    let earlier: Vec<String> = log.iter().map(ToString::to_string).collect();
    let earlier = if earlier.is_empty() { String::new() } else { format!(" (before that, {})", earlier.join("; ")) };
    let what = quest.step.map_or_else(|| "read the answer".to_owned(), ToString::to_string);
    Halt::Stop { reason: format!("can't {what}: {last}{earlier}"), cause }
}
