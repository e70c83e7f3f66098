//! What each step of an imported run did to the app's records. In doubt it is `unknown`, which counts as a write.

use super::Observed;
use crate::lexicon::{
    asks_to_see, is_question, lexicon, names_a_dismissal, names_a_search, names_a_sign_in, names_a_write,
};
use crate::page::role::{self, Family};
use crate::redact::placeholder_name;
use crate::run::{Action, Effect};

pub fn infer(steps: &mut [Observed], task: &str, has_answer: bool) {
    mark_sign_in(steps);
    let only_asks = has_answer && (is_question(task) || asks_to_see(task));
    let mut form_start = 0;
    for index in 0..steps.len() {
        let form: Vec<&Observed> = steps[form_start..index].iter().filter(|step| step.action().edits()).collect();
        let inferred = match of_step(&steps[index], &form, steps.get(index + 1)) {
            Effect::Unknown if only_asks => Effect::Read,
            inferred => inferred,
        };
        let step = &mut steps[index];
        step.effect = step.step.effect.unwrap_or(inferred);
        if step.leaves_page()
            || step.signs_in
            || step.effect.may_write()
            || step.presses_enter()
            || names_a_search(&step.name) && step.role == "button"
        {
            form_start = index + 1;
        }
    }
    // Where a task ends with choices that nothing submits, the page saved them by itself.
    let may_save = |step: &Observed| {
        let opens_something = step.after.dialog().is_some() && step.before.dialog().is_none();
        let is_seen_to_act = step.action().edits()
            || step.is_choice()
            || role::family(step.role) == Family::Toggle
            || step.after.is_tree && !role::is_field(step.role);
        is_seen_to_act
            && step.step.effect.is_none()
            && !step.leaves_page()
            && !opens_something
            && !is_search_field(step)
            && !names_a_search(&step.label)
    };
    if !has_answer
        && !is_question(task)
        && !asks_to_see(task)
        && steps.iter().all(|step| step.signs_in || !step.effect.may_write())
    {
        let last_page = steps
            .iter_mut()
            .rev()
            .take_while(|step| !step.leaves_page() && !step.signs_in && !names_a_search(&step.name));
        for step in
            last_page.filter(|step| may_save(step) && (step.action().edits() || *step.action() == Action::Click))
        {
            step.effect = Effect::Unknown;
        }
    }
}

/// A sign-in is the stretch of one page from its first field, over a password, to the step that sends them.
fn mark_sign_in(steps: &mut [Observed]) {
    for index in 0..steps.len() {
        if placeholder_name(steps[index].value()).is_none() {
            continue;
        }
        let sends = |step: &Observed| {
            step.presses_enter() || *step.action() == Action::Click && role::family(step.role) == Family::Command
        };
        let Some(end) = (index..steps.len()).take(5).find(|&later| sends(&steps[later])) else { continue };
        let page = steps[index].before;
        let is_sign_in_page = || names_a_sign_in(&page.title) || page.address().segments().any(names_a_sign_in);
        let has_button = || page.nodes.iter().any(|node| node.role == "button" && names_a_sign_in(&node.name));
        if names_a_sign_in(&steps[end].name) || is_sign_in_page() || steps[end].presses_enter() && has_button() {
            let on_form =
                |step: &&Observed| (step.action().edits() || role::is_field(step.role)) && !step.leaves_page();
            let start = index - steps[..index].iter().rev().take_while(on_form).count();
            steps[start..=end].iter_mut().for_each(|step| step.signs_in = true);
        }
    }
}

fn is_search_field(step: &Observed) -> bool {
    step.role == "searchbox" || lexicon().search_fields.is_in(&step.label)
}

fn of_step(step: &Observed, form: &[&Observed], next: Option<&Observed>) -> Effect {
    let only_searches = !form.is_empty() && form.iter().all(|field| is_search_field(field));
    // A form whose values come back in the address was sent with GET.
    let is_query = || {
        let query = crate::page::address::decode(&step.after.address().query).to_lowercase();
        step.leaves_page()
            && form
                .iter()
                .any(|field| !field.value().is_empty() && query.contains(&format!("={}", field.value().to_lowercase())))
    };
    let is_confirmed = next.is_some_and(|next| *next.action() == Action::Dialog);
    match step.action() {
        _ if step.signs_in => Effect::Read,
        Action::Dialog if step.value().eq_ignore_ascii_case("dismiss") => Effect::Read,
        Action::Dialog | Action::Upload => Effect::Unknown,
        Action::Other(_) if step.node.is_none() => Effect::Read,
        Action::Other(_) => Effect::Unknown,
        Action::Press if step.presses_enter() && !(only_searches || is_search_field(step) || is_query()) => {
            Effect::Unknown
        }
        Action::Click => {
            let node = step.node.map(|node| &step.before.nodes[node]);
            let is_link = step.role == "link";
            let opens_dialog = step.after.dialog().is_some() && step.before.dialog().is_none();
            let opens_form = next.is_some_and(|next| next.action().edits())
                && form.is_empty()
                && lexicon().form_openers.is_in(&step.name);
            let discloses = node.is_some_and(|node| node.state.expanded.is_some() || node.state.has_popup);
            match role::family(step.role) {
                Family::Field | Family::Choice | Family::Toggle => Effect::Read,
                _ if matches!(step.role, "tab" | "columnheader" | "label")
                    || opens_dialog
                    || opens_form
                    || discloses =>
                {
                    Effect::Read
                }
                _ if is_link && names_a_record(step) => Effect::Read,
                _ if only_searches
                    && step.role == "button"
                    && crate::lexicon::is_vague(&step.name)
                    && !lexicon().firm_writes.is_in(&step.name) =>
                {
                    Effect::Read
                }
                _ if names_a_write(&step.name, is_link) => Effect::Write,
                _ if is_confirmed => Effect::Unknown,
                _ if names_a_search(&step.name) || names_a_dismissal(&step.name) || is_query() => Effect::Read,
                _ if is_link || step.role == "menuitem" && step.leaves_page() => Effect::Read,
                _ if form.is_empty() && lexicon().paging.is_in(&step.name) => Effect::Read,
                _ if step.role == "menuitem" && next.is_some() && !form.is_empty() => Effect::Read,
                _ if (form.is_empty() || !lexicon().going_on.is_in(&step.name)) && only_reveals(step) => Effect::Read,
                _ => Effect::Unknown,
            }
        }
        _ => Effect::Read,
    }
}

/// A link that leads to a record's page may begin with any verb: it is the record's name.
fn names_a_record(step: &Observed) -> bool {
    let heads = |text: &str| crate::memory::holds_value(text, &[&step.name]);
    let is_shown = heads(&step.after.title)
        || step.after.nodes.iter().any(|node| node.role == "heading" && heads(&node.name) || node.value == step.name);
    step.leaves_page() && (is_shown || step.name.split(' ').count() > 4)
}

/// Whether the page kept its address, gained controls and announced nothing.
fn only_reveals(step: &Observed) -> bool {
    let controls = |page: &crate::page::Snapshot| page.nodes.iter().filter(|node| role::is_control(&node.role)).count();
    step.before.is_tree
        && !step.leaves_page()
        && controls(step.after) > controls(step.before)
        && !step.after.new_texts(step.before).any(|node| crate::lexicon::announces(step.after, node))
}
