//! Which steps of a run sign in.

use trodden_page::redact::{ONE_TIME_CODE, PASSWORD, placeholder_name};
use trodden_page::role::{self, Family};
use trodden_page::run::{Action, Run};
use trodden_page::text::find_whole;

use super::Observed;
use crate::lexicon::names_a_sign_in;

/// How many steps may lie between a secret and the step that sends it.
const REACH: usize = 5;

/// A sign-in is the stretch of one page from its first field, over a password or a code, to the step that sends them.
/// It is known by its words, or in any language by standing before the task: nothing was entered earlier, its form
/// takes nothing from the task, and the run goes on after it.
pub fn mark(steps: &mut [Observed], run: &Run) {
    for index in 0..steps.len() {
        let Some(secret) = placeholder_name(steps[index].value()) else { continue };
        let sends = |step: &Observed| {
            step.presses_enter() || step.action == Action::Click && role::family(step.role) == Family::Command
        };
        let is_code = secret == ONE_TIME_CODE && steps[..index].iter().rev().take(REACH).any(|step| step.signs_in);
        // The form for a code may send itself.
        let sends_itself = (is_code
            && (steps[index].leaves_page() || steps[index].requests.iter().any(|request| !request.is_safe())))
        .then_some(index);
        let Some(end) = sends_itself.or_else(|| (index..steps.len()).take(REACH).find(|&later| sends(&steps[later])))
        else {
            continue;
        };
        let on_form = |step: &&Observed| {
            (step.action.edits() || role::is_field(step.role)) && !step.leaves_page() && !step.signs_in
        };
        let start = index - steps[..index].iter().rev().take_while(on_form).count();
        let page = steps[index].before;
        let says_so = names_a_sign_in(&steps[end].name)
            || names_a_sign_in(&page.title)
            || page.address().segments().any(names_a_sign_in)
            || steps[end].presses_enter()
                && page.nodes.iter().any(|node| node.role == "button" && names_a_sign_in(&node.name));
        let is_of_task = |step: &Observed| step.entered().is_some_and(|value| !find_whole(&run.task, value).is_empty());
        let stands_before = secret == PASSWORD
            && !steps[..=end].iter().any(is_of_task)
            && steps[start..=end].iter().filter(|step| placeholder_name(step.value()).is_some()).count() == 1
            && (end + 1 < steps.len() || run.answer.is_some() || names_a_sign_in(&run.task));
        if says_so || is_code || stands_before {
            steps[start..=end].iter_mut().for_each(|step| step.signs_in = true);
        }
    }
}
