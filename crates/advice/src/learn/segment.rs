//! Cuts a cleaned run where the page's state changes. The stages cover it in order.

use std::ops::Range;

use trodden_page::role::{self, Family};
use trodden_page::run::{Action, Effect};

use super::Observed;
use crate::lexicon::{lexicon, names_a_dismissal, names_a_search};
use crate::memory::Gesture;

pub fn segment(steps: &[Observed]) -> Vec<Range<usize>> {
    let mut stages = Vec::new();
    let mut start = 0;
    for end in 1..=steps.len() {
        if steps.get(end).is_none_or(|next| ends_stage(&steps[start..end], next)) {
            stages.push(start..end);
            start = end;
        }
    }
    stages
}

fn ends_stage(stage: &[Observed], next: &Observed) -> bool {
    let step = &stage[stage.len() - 1];
    let has_form = stage.iter().any(|step| step.action().edits());
    let is_command = *step.action() == Action::Click && role::family(step.role) == Family::Command;
    let is_in_widget =
        matches!(next.gesture, Some(Gesture::Picks | Gesture::Confirms)) || step.gesture == Some(Gesture::Opens);
    let has_closed_widget = matches!(step.gesture, Some(Gesture::Picks | Gesture::Confirms))
        && step.is_watched()
        && !step.effect.may_write();
    if next.action.answers_dialog() || is_in_widget || has_closed_widget && !step.leaves_page() {
        return false;
    }
    if step.signs_in || next.signs_in {
        return step.signs_in != next.signs_in || is_command;
    }
    let is_foreign = |step: &Observed| matches!(step.action(), Action::Other(_) | Action::Goto | Action::Back);
    let opens_confirmation =
        next.effect == Effect::Write && !has_form && step.after.dialog().is_some() && step.before.dialog().is_none();
    let toggles_dialog =
        step.before.is_tree && step.after.is_tree && step.before.dialog().is_some() != step.after.dialog().is_some();
    let turns_page = is_command && step.role == "button" && lexicon().next_step.is_in(&step.name);
    let sends_form = turns_page
        || has_form
            && (step.presses_enter()
                || step.role == "button"
                    && is_command
                    && (names_a_search(&step.name) || lexicon().running.is_in(&step.name)));
    let tidies_up =
        is_command && stage.len() == 1 && (names_a_dismissal(&step.name) || lexicon().clearing.is_in(&step.name));
    // With no pages to compare, a link is taken to lead somewhere.
    let is_blind = step.before.url.is_empty() && !step.before.is_tree;
    is_foreign(step)
        || is_foreign(next)
        || step.leaves_page()
        || toggles_dialog && !opens_confirmation
        || !has_form && step.opened_form().is_some()
        || sends_form
        || tidies_up
        || step.effect == Effect::Write
        || step.action.answers_dialog()
        || is_blind && step.role == "link"
}
