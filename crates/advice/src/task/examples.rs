//! The routes that a verification walks: each remembered one, with its example's values.

use super::{BoundTask, Clause, Index, Match, sign_in};
use std::sync::Arc;

impl BoundTask {
    /// One for each successful phrasing that could be replayed, newest first. Stale and unconfirmed workflows are
    /// walked too, since a walk writes nothing, and retired ones are not.
    pub fn examples(index: &Arc<Index>) -> Vec<Self> {
        let mut successes: Vec<Match> = index.successes().collect();
        successes.sort_by_key(|found| std::cmp::Reverse(found.phrasing().at));
        let is_in_use = |found: &&Match| {
            let calls = &found.phrasing().calls;
            (0..calls.len()).all(|call| index.retired_at(&calls[..=call]).is_none())
        };
        let bound = |found: &Match| {
            let sign_in = sign_in::of_any_status(found).or_else(|| sign_in::any(index));
            Some(Self { clauses: vec![Clause::of_any_status(found).ok()?], sign_in })
        };
        successes.iter().filter(is_in_use).filter_map(bound).collect()
    }

    /// The same for other records. `record` gives one that a workflow has found, if it knows any.
    pub fn with_records(&self, record: impl Fn(&str) -> Option<String>) -> Option<Self> {
        let clause = self.clauses.first()?;
        let mut found = clause.found.clone();
        for step in clause.steps.iter().filter(|step| step.record().is_some() && !step.edits()) {
            if let Some(other) = record(&step.workflow.id) {
                clause.slots_of(step).into_iter().for_each(|slot| found.values[slot] = Some(other.clone()));
            }
        }
        let sign_in = sign_in::of_any_status(&found).or_else(|| sign_in::any(&found.index));
        (found.values != clause.found.values)
            .then_some(Self { clauses: vec![Clause::of_any_status(&found).ok()?], sign_in })
    }
}
