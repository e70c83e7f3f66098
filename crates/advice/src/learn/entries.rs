//! What the steps before a write entered, and the records that they chose.

use trodden_page::run::Action;
use trodden_page::text::plain;

use super::Observed;
use super::traffic::{record_names, searches};

/// The steps up to a write whose entries it may send, each with its place among them.
pub fn entries<'s>(steps: &'s [Observed], task: &str) -> Vec<(usize, &'s str)> {
    let start = steps[..steps.len() - 1]
        .iter()
        .rposition(|step| step.effect.may_write() && step.leaves_page())
        .map_or(0, |last| last + 1);
    (start..steps.len())
        .filter(|&at| !searches(steps, at, task))
        .filter_map(|at| Some((at, steps[at].entered()?)))
        .collect()
}

/// The names of the records that the steps have chosen: those of the last to choose any, and of its like before it.
pub fn records(steps: &[Observed], task: &str, values: &[&str]) -> Vec<String> {
    let names = |step: &Observed| {
        let names = record_names(step, task);
        if names.is_empty() { values_in_row(step, values) } else { names }
    };
    let mut chosen = steps.iter().rev().map(|step| (step, names(step))).filter(|(_, names)| !names.is_empty());
    let Some((last, names)) = chosen.next() else { return Vec::new() };
    let alike = chosen.take_while(|(step, _)| step.role == last.role && step.before.url == last.before.url);
    names.into_iter().chain(alike.flat_map(|(_, names)| names)).collect()
}

/// The task's values that the row of a ticked box or a clicked control shows, perhaps between marks.
fn values_in_row(step: &Observed, values: &[&str]) -> Vec<String> {
    let chooses =
        matches!(step.action, Action::Click | Action::Check) && step.role != "radio" && step.gesture.is_none();
    let row = step.node.filter(|_| chooses).and_then(|node| step.before.card(node));
    let row = row.filter(|row| step.before.peers(row.start).len() > 1).unwrap_or_default();
    let is_shown = |value: &&&str| step.before.texts(row.clone()).any(|(_, text)| plain(text) == plain(value));
    values.iter().filter(is_shown).map(|&value| value.to_owned()).collect()
}
