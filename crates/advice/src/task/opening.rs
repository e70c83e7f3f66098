//! How the routes near an unknown task begin. Memory can take those steps, and leave only the rest to a model.

use super::{BoundTask, Clause, Index, Match, sign_in};
use crate::lexicon::{concept, concepts, lexicon};
use crate::memory::Step;

/// A route counts from this similarity, and this much more for each step of it.
const NEAR: f32 = 0.05;
const SHARPNESS: f32 = 4.0;
/// The share of the near routes that must begin with the same steps.
const AGREED: f32 = 0.6;

/// The workflows, each with its values, with which a route only finds its way. The task must give those values.
fn way(found: &Match, finds_records: bool) -> Vec<(usize, (&str, Vec<String>))> {
    let signing_in = sign_in::calls(found);
    let calls = found.phrasing().calls.iter().enumerate().filter(|(at, _)| !signing_in.contains(at));
    let mut way: Vec<_> = calls
        .map_while(|(at, call)| {
            let workflow = found.index.memory.workflows.get(&call.workflow)?;
            let only_leads = !workflow.may_write()
                && workflow
                    .steps
                    .iter()
                    .enumerate()
                    .all(|(at, step)| !step.edits() || workflow.searches_at(at) || is_search(step));
            let from_task = call.arguments.iter().filter(|argument| argument.task_slots().next().is_some());
            let values: Vec<String> = from_task.map(|argument| found.value_of(argument)).collect::<Option<_>>()?;
            (only_leads && workflow.status().may_act() && (finds_records || values.is_empty()))
                .then_some((at, (call.workflow.as_str(), values)))
        })
        .collect();
    // What follows the task's record belongs to the route's own kind of task. A value that no task gave is the
    // example's own record, unless it leads to the task's.
    let after_record = way.iter().rposition(|(_, (_, values))| !values.is_empty()).map(|record| record + 1);
    let of_example = || way.iter().position(|(at, _)| !found.phrasing().calls[*at].arguments.is_empty());
    way.truncate(after_record.or_else(of_example).unwrap_or(way.len()));
    way
}

fn is_search(step: &Step) -> bool {
    step.target.as_ref().is_some_and(|target| target.role == "searchbox")
}

/// Whether a task says that it makes its record, which then can't be looked for.
pub fn makes_record(task: &str) -> bool {
    concepts(task).first() == Some(&concept("create"))
        && !lexicon().existing_cues.is_in(&super::without_quotations(task))
}

impl BoundTask {
    /// The app's sign-in, and as a clause the longest start on which the near routes agree. It only reads.
    pub fn opening(index: &std::sync::Arc<Index>, task: &str, matches: &[Match]) -> Self {
        let near: Vec<(&Match, Vec<_>)> = matches
            .iter()
            .filter(|found| found.failure().is_none() && found.similarity >= NEAR)
            // The way to the form for a new record serves only its own kind of task, and this one is unknown.
            .filter(|found| !makes_record(&found.phrasing().task()))
            .map(|found| (found, way(found, !makes_record(task))))
            .collect();
        let weight = |found: &Match| (SHARPNESS * found.similarity).exp();
        // A route that ends its way early, as one that acts in a list does, says nothing against going on.
        let share = |start: &[(usize, (&str, Vec<String>))]| {
            let agrees =
                |own: &[(usize, (&str, Vec<String>))]| own.iter().zip(start).all(|(ours, theirs)| ours.1 == theirs.1);
            let voters = near.iter().filter(|(_, own)| own.len() >= start.len() || own.is_empty() || !agrees(own));
            let (agreed, all) = voters.fold((0.0, f32::EPSILON), |(agreed, all), (found, own)| {
                (agreed + if !own.is_empty() && agrees(own) { weight(found) } else { 0.0 }, all + weight(found))
            });
            agreed / all
        };
        let starts = near.iter().flat_map(|(found, own)| (1..=own.len()).map(move |length| (*found, &own[..length])));
        let best = starts.filter(|(_, start)| share(start) >= AGREED).rev().max_by_key(|(_, start)| start.len());
        let clause = best.and_then(|(found, start)| {
            let clause = Clause::of_calls(found, start.iter().map(|(call, _)| *call)).ok()?;
            Some(Clause { needs_sign_in: !sign_in::calls(found).is_empty(), ..clause })
        });
        Self::new(index, clause.into_iter().collect())
    }
}
