//! What a run that only followed memory says about the workflows that it followed.

use trodden_page::Snapshot;
use trodden_page::run::{Action, Chooser, Effect, Outcome, RepairKind, Run, RunRepair, RunStep};

use crate::memory::{MAX_OPTIONS, Mend, Repair, Target};

/// The workflows that such a run counts for or against; nothing for a run that teaches a route of its own.
///
/// A failed run counts against the workflow whose step has the error. One without stopped for a reason that says
/// nothing about its workflows, such as a missing record or an outage. A success that turns out to be none counts against
/// the workflows that wrote, and against the last. Those that only led there serve other tasks too.
pub fn followed(run: &Run, outcome: Outcome) -> Option<Vec<String>> {
    if run.is_unbegun() {
        return Some(Vec::new());
    } else if run.borrowed_from.is_some() {
        return (!outcome.success).then(Vec::new);
    }
    let is_led = |step: &RunStep| step.by == Some(Chooser::Memory);
    let was_success = run.outcome.unwrap_or_default().success;
    let last = run.steps.iter().rposition(|step| step.workflow.is_some());
    let is_blamed = |at: usize, step: &RunStep| {
        step.error.is_some() || was_success && (step.effect.is_some_and(Effect::may_write) || Some(at) == last)
    };
    let counted = run.steps.iter().enumerate().filter(|(at, step)| outcome.success || is_blamed(*at, step));
    let repaired = run.repairs.iter().filter(|_| outcome.success).map(|repair| repair.workflow.clone());
    let mut ids: Vec<String> = counted.filter_map(|(_, step)| step.workflow.clone()).chain(repaired).collect();
    ids.sort();
    ids.dedup();
    let is_replay = run.steps.iter().any(|step| step.workflow.is_some())
        || run.steps.iter().all(|step| step.effect == Some(Effect::Read));
    (!run.steps.is_empty() && is_replay && run.steps.iter().all(is_led)).then_some(ids)
}

/// Each repair with its workflow. `pages` are those of the run's steps, each with the step's element.
pub fn repairs(run: &Run, pages: &[(Snapshot, Option<usize>)], values: &[&str]) -> Vec<(String, Repair)> {
    let repair = |RunRepair { workflow, step, kind, taken }: &RunRepair| {
        let target = || {
            let (page, node) = pages.get(taken.as_ref()?.checked_sub(1)?)?;
            Some(Target::seen(page, (*node)?, values))
        };
        let mend = match kind {
            RepairKind::Changed => Mend::Changed(target()?),
            RepairKind::Behind => Mend::Behind(target()?),
            RepairKind::Gone => Mend::Gone,
        };
        Some((workflow.clone(), Repair { step: step.checked_sub(1)?, mend }))
    };
    run.repairs.iter().filter_map(repair).collect()
}

/// What each list that the run chose from had on offer.
pub fn offers(run: &Run, pages: &[(Snapshot, Option<usize>)]) -> Vec<(String, usize, Vec<String>)> {
    let offer = |(step, (page, node)): (&RunStep, &(Snapshot, Option<usize>))| {
        let node = (*node)?;
        let offered: Vec<String> = match step.action {
            Action::Select => page.options(node).take(MAX_OPTIONS).map(str::to_owned).collect(),
            Action::Click if page.peers(node).len() > 1 => vec![page.name(node).into_owned()],
            _ => return None,
        };
        Some((step.workflow.clone()?, step.workflow_step?.checked_sub(1)?, offered))
    };
    run.steps.iter().zip(pages).filter_map(offer).collect()
}
