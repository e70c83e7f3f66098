//! Sequences of a run's workflows, each a sighting of a workflow that calls them.

use trodden_page::text::{Part, Template, identifier};

use super::stage::is_same_value;
use crate::memory::{Argument, Call, Callee, Phrasing, Slot, Source, Workflow};

/// The whole route, and each chain of workflows in it that only finds the way.
pub fn sequences(app: &str, phrasing: &Phrasing, stages: &[Workflow]) -> Vec<Workflow> {
    let calls: Vec<(&Call, &Workflow)> = phrasing.calls.iter().zip(stages).collect();
    let finds_way = |workflow: &Workflow| {
        !workflow.signs_in && workflow.steps.iter().all(|step| !step.action.edits() && !step.effect.may_write())
    };
    let chains = calls.split(|(_, workflow)| !finds_way(workflow)).filter(|chain| chain.len() >= 2);
    let mut sequences: Vec<Workflow> = chains.map(|chain| caller(app, chain, None)).collect();
    if calls.len() >= 2 && !calls.iter().all(|(_, workflow)| finds_way(workflow)) {
        sequences.push(caller(app, &calls, Some(phrasing)));
    }
    sequences
}

fn caller(app: &str, calls: &[(&Call, &Workflow)], whole: Option<&Phrasing>) -> Workflow {
    let arguments: Vec<&Argument> = calls.iter().flat_map(|(call, _)| &call.arguments).collect();
    let inner = calls.iter().flat_map(|(_, workflow)| &workflow.slots);
    let slot = |(index, inner): (usize, &Slot)| Slot {
        same_as: arguments[..index].iter().position(|earlier| is_same_value(earlier, arguments[index])),
        ..inner.clone()
    };
    let mut slots: Vec<Slot> = inner.enumerate().map(slot).collect();
    let mut next = 0..;
    let callees = calls.iter().map(|(call, _)| Callee {
        workflow: call.workflow.clone(),
        slots: next.by_ref().take(call.arguments.len()).collect(),
    });
    let callees: Vec<Callee> = callees.collect();

    let mut key: Vec<String> = callees.iter().map(|callee| callee.workflow.clone()).collect();
    let task = whole.map(|phrasing| {
        // Two tasks on one route are one workflow only if they agree on whatever they leave unsaid.
        let unsaid = arguments.iter().filter(|argument| argument.source == Source::Unexplained);
        key.extend(unsaid.map(|argument| argument.seen.to_lowercase()));
        key.extend(phrasing.readings.first().map(|reading| reading.label.clone()));
        let parts = phrasing.template.0.iter().map(|part| {
            let Part::Slot(own) = *part else { return part.clone() };
            let uses = |argument: &&Argument| argument.task_slots().any(|slot| slot == own);
            Part::Slot(arguments.iter().position(uses).unwrap_or_else(|| {
                slots.push(Slot { name: phrasing.slots[own].name.clone(), ..Slot::default() });
                slots.len() - 1
            }))
        });
        let task = Template(parts.collect());
        key.push(slots.len().to_string());
        task
    });
    Workflow {
        id: identifier('w', &[app, "calls", &key.join("\n")]),
        slots,
        before: calls[0].1.before.clone(),
        after: calls[calls.len() - 1].1.after.clone(),
        calls: callees,
        task,
        support: calls.iter().map(|(_, workflow)| workflow.support).max().unwrap_or(0),
        ..Workflow::default()
    }
}
