//! What a run that only followed memory says about the workflows that it followed.

use crate::memory::{Mend, Repair, Target};
use crate::page::Snapshot;
use crate::run::{Chooser, Effect, Outcome, RepairKind, Run, RunRepair, RunStep};

/// The workflows that such a run counts for or against; nothing for a run that teaches a route of its own.
///
/// A failed run counts against the workflow whose step has the error. One without stopped for a reason that says
/// nothing about its workflows, such as a missing record or an outage.
pub fn followed(run: &Run, outcome: Outcome) -> Option<Vec<String>> {
    if run.borrowed_from.is_some() {
        return (!outcome.success).then(Vec::new);
    }
    let is_led = |step: &RunStep| step.by == Some(Chooser::Memory);
    let counted = run.steps.iter().filter(|step| outcome.success || step.error.is_some());
    let repaired = run.repairs.iter().filter(|_| outcome.success).map(|repair| repair.workflow.clone());
    let mut ids: Vec<String> = counted.filter_map(|step| step.workflow.clone()).chain(repaired).collect();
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
