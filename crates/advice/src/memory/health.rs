//! How far a workflow is believed, from its successes, its failures and their age.

use serde::Serialize;
use trodden_page::run::{Evidence, Outcome};

use super::{Event, Workflow};

/// This many failures in a row make a workflow stale, and one fewer do if its last success is old.
const STALE_FAILURES: usize = 3;
/// A success is old when a failure comes this many seconds after it.
const OLD: i64 = 90 * 24 * 60 * 60;

/// How far a workflow is believed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Status {
    /// Only an agent's own word, or a single verdict of a model, says that it worked.
    Unconfirmed,
    /// It is confirmed, and its last use went well.
    Trusted,
    /// It is confirmed, and its last use failed. It is still used.
    Suspect,
    /// It keeps failing. It is not recalled and never sure.
    Stale,
    /// A person has taken it out of use.
    Retired,
}

impl Status {
    /// Whether its steps may be taken without asking.
    pub(crate) fn may_act(self) -> bool {
        matches!(self, Self::Trusted | Self::Suspect)
    }

    /// Higher for a workflow that is less fit for use.
    pub(crate) fn gravity(self) -> u8 {
        match self {
            Self::Trusted => 0,
            Self::Suspect => 1,
            Self::Unconfirmed => 2,
            Self::Stale => 3,
            Self::Retired => 4,
        }
    }
}

impl std::fmt::Display for Status {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(match self {
            Self::Unconfirmed => "unconfirmed",
            Self::Trusted => "trusted",
            Self::Suspect => "suspect",
            Self::Stale => "stale",
            Self::Retired => "retired",
        })
    }
}

impl Workflow {
    /// Whether more than an agent's word speaks for it.
    pub fn is_confirmed(&self) -> bool {
        if self.evidence == Evidence::Person || self.history.iter().any(|change| change.deed.is_ruling()) {
            return true;
        }
        let is_judged_twice = self.evidence == Evidence::Judge && self.successes >= 2;
        let is_shown = self.borrowed_from.is_some() || self.is_proven || self.evidence == Evidence::Check;
        !self.needs_approval && (is_shown || is_judged_twice)
    }

    pub fn status(&self) -> Status {
        let ruling = self.history.iter().map(|change| &change.deed).rfind(|deed| deed.is_ruling());
        let is_old = self.misses.last().is_some_and(|latest| latest - self.last_success > OLD);
        match self.misses.len() {
            _ if ruling == Some(&Event::Retired) => Status::Retired,
            misses if misses + usize::from(is_old) >= STALE_FAILURES => Status::Stale,
            _ if !self.is_confirmed() => Status::Unconfirmed,
            0 => Status::Trusted,
            _ => Status::Suspect,
        }
    }

    /// Counts a run that followed it.
    pub fn count(&mut self, outcome: Outcome, at: i64) {
        if outcome.success {
            self.successes += 1;
            self.evidence = self.evidence.max(outcome.evidence);
            self.last_success = self.last_success.max(at);
            self.forgive(at);
        } else {
            self.failures += 1;
            self.miss(at);
        }
    }

    /// A failure from before the last success says nothing of today.
    pub(super) fn miss(&mut self, at: i64) {
        if at >= self.last_success {
            self.misses.insert(self.misses.partition_point(|&earlier| earlier <= at), at);
            self.misses.drain(..self.misses.len().saturating_sub(STALE_FAILURES));
        }
    }

    /// Ends the row of failures up to a time.
    pub(super) fn forgive(&mut self, until: i64) {
        self.misses.retain(|&at| at > until);
    }
}
