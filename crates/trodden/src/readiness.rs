//! Which of an app's tasks can be replayed, and what the others lack.

use serde::Serialize;
use trodden_advice::task::Match;

use crate::{Memory, Result};

/// One way in which a task was taught.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Readiness {
    /// The task, with its slots' names in place of their values.
    pub task: String,
    /// The id of the run that taught it.
    pub run: String,
    /// The ids of the workflows that it takes.
    pub workflows: Vec<String>,
    /// Whether a replay of it can end as done.
    pub ready: bool,
    /// What keeps it from being replayed.
    pub missing: Option<String>,
    /// How to mend that.
    pub cure: Option<String>,
}

impl std::fmt::Display for Readiness {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.missing.as_ref().zip(self.cure.as_ref()) {
            Some((missing, cure)) => write!(formatter, "Not ready: {}: {missing}; {cure}", self.task),
            None => write!(formatter, "Ready: {}", self.task),
        }
    }
}

impl Memory {
    /// Each wording of an app's tasks. One that several runs taught is ready if any of them is.
    pub fn readiness(&self, app: &str) -> Result<Vec<Readiness>> {
        let of = |found: Match| {
            let (phrasing, problem) = (found.phrasing(), found.problem());
            Readiness {
                task: phrasing.outline(),
                run: phrasing.run.clone(),
                workflows: phrasing.calls.iter().map(|call| call.workflow.clone()).collect(),
                ready: problem.is_none(),
                cure: problem.as_ref().map(|problem| problem.cure.to_owned()),
                missing: problem.map(|problem| problem.cause),
            }
        };
        let mut tasks: Vec<Readiness> = self.index(&self.reader()?, app)?.successes().map(of).collect();
        tasks.reverse();
        tasks.sort_by(|left, right| (&left.task, !left.ready).cmp(&(&right.task, !right.ready)));
        tasks.dedup_by(|later, first| later.task == first.task);
        Ok(tasks)
    }
}
