//! What each step of a run without requests did to the app's records. In doubt it is `unknown`, which counts as a write.

use trodden_page::address::Address;
use trodden_page::role::{self, Family};
use trodden_page::run::{Action, Effect, Run};

use super::Observed;
use crate::lexicon::{asks_to_go, asks_to_see, is_question, lexicon, names_a_dismissal, names_a_search, names_a_write};

pub fn infer(steps: &mut [Observed], run: &Run, only_asks: bool) {
    let (task, has_answer) = (&run.task, run.answer.is_some());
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
        // An app may write by a plain link. That shows in a link that comes back to its own page, or leads to a message.
        if let Some(last) = steps.last_mut().filter(|last| {
            last.role == "link" && last.step.effect.is_none() && !asks_to_go(task) && !names_a_record(last)
        }) {
            let leads_elsewhere = last
                .node
                .and_then(|node| last.before.link(node))
                .is_some_and(|link| !Address::parse(&link).same_document(last.after.address()));
            let comes_back = leads_elsewhere && last.before.address().path == last.after.address().path;
            if comes_back
                || last.before.is_tree && last.after.new_texts(last.before).any(|node| last.after.is_live(node))
            {
                last.effect = Effect::Unknown;
            }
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
        let query = trodden_page::address::decode(&step.after.address().query).to_lowercase();
        step.leaves_page()
            && form
                .iter()
                .any(|field| !field.value().is_empty() && query.contains(&format!("={}", field.value().to_lowercase())))
    };
    let is_confirmed = next.is_some_and(|next| next.action.answers_dialog());
    match step.action() {
        _ if step.signs_in => Effect::Read,
        Action::Dialog if step.value().eq_ignore_ascii_case("dismiss") => Effect::Read,
        Action::Dialog | Action::Prompt | Action::Upload | Action::Drag => Effect::Unknown,
        Action::Other(_) if step.node.is_none() => Effect::Read,
        Action::Other(_) => Effect::Unknown,
        Action::Press if step.presses_enter() && !(only_searches || is_search_field(step) || is_query()) => {
            Effect::Unknown
        }
        Action::Click | Action::DoubleClick => {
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
    let controls =
        |page: &trodden_page::Snapshot| page.nodes.iter().filter(|node| role::is_control(&node.role)).count();
    step.before.is_tree
        && !step.leaves_page()
        && controls(step.after) > controls(step.before)
        && !step.after.new_texts(step.before).any(|node| crate::lexicon::announces(step.after, node))
}
