//! The rules for a step that belongs to no itinerary, such as one that a model chose.

use super::sign_in::Form;
use super::{barrier, complaint};
use crate::memory::{Shown, holds_value};
use crate::redact::{PASSWORD, placeholder_name, secret_field_name};
use crate::role::{self, Family};
use crate::run::{Action, Effect, Run, RunStep};
use crate::snapshot::Snapshot;
use crate::task::Task;
use crate::template::Template;
use crate::text::{find_whole, identifier, quote, same_text};
use crate::vocabulary::{asks_to_see, is_question, names_a_search, says};

/// Words with which a task asks for a text of the agent's own.
const COMPOSING: &str = "write|draft|compose|describe|summarise|summarize|explain|translate|reply|apologise|apologize|thank|suitable|polite";

/// What a task puts in quotes.
pub fn quoted_values(task: &str) -> Vec<&str> {
    Task::new(task).quotes.into_iter().map(|quote| task[quote].trim()).filter(|value| !value.is_empty()).collect()
}

/// Whether two tasks may ask for the same write: they are the same words, or share a quoted value or a number.
pub fn may_be_same_write(task: &str, other: &str) -> bool {
    let numbers = task.split_whitespace().filter(|word| word.contains(|c: char| c.is_ascii_digit()));
    let values: Vec<&str> =
        numbers.map(|word| word.trim_matches(|c: char| !c.is_alphanumeric())).chain(quoted_values(task)).collect();
    same_text(task, other) || holds_value(other, &values) || holds_value(task, &quoted_values(other))
}

/// Whether a step on this element sends or fills the form that signs in.
pub fn is_signing_in(page: &Snapshot, node: usize) -> bool {
    Form::on(page).is_some_and(|form| [form.user, Some(form.password), Some(form.button)].contains(&Some(node)))
}

/// Why a step must not be taken, in words for whoever chose it.
pub fn objection(task: &str, page: &Snapshot, action: &Action, node: Option<usize>, value: &str) -> Option<String> {
    if value.contains("{secret:") {
        let is_its_field = |name: &str| {
            node.is_some_and(|node| {
                secret_field_name(page, node) == Some(name) && (name != PASSWORD || is_signing_in(page, node))
            })
        };
        let is_sound = *action == Action::Fill && placeholder_name(value).is_some_and(is_its_field);
        return (!is_sound).then(|| "a secret goes only into the field that asks for it".to_owned());
    }
    let (node, values) = (node?, quoted_values(task));
    let own = &page.nodes[node];
    if *action == Action::Fill && secret_field_name(page, node).is_some() && !holds_value(task, &[value]) {
        return secret_field_name(page, node)
            .map(|name| format!("this field takes a secret, so fill it with {{secret:{name}}}"));
    }
    // Each row of a list has such a control, and only its row says what it acts on.
    let acts_on_row = matches!(role::family(&own.role), Family::Toggle | Family::Command)
        && (own.role != "link" || super::says_it_writes(page, node))
        && !values.is_empty();
    let rows: Vec<usize> = if acts_on_row { page.look_alikes(node) } else { Vec::new() };
    let is_named = |&other: &usize| {
        page.card(other)
            .is_some_and(|row| page.texts(row).any(|(_, text)| values.iter().any(|value| same_text(text, value))))
    };
    let is_in_list = rows.len() > 1 && page.inside(node, &["row"]).is_some() && !is_question(task);
    let named: Vec<usize> = rows.iter().copied().filter(is_named).collect();
    let mentions = || {
        rows.iter().any(|&other| {
            page.card(other).is_some_and(|row| page.texts(row).any(|(_, text)| holds_value(text, &values)))
        })
    };
    match named.len() {
        _ if !is_in_list => None,
        0 if !mentions() => None,
        count if !named.contains(&node) => Some(format!(
            "its row doesn't have the whole name of the task's record{}",
            if count == 0 { ", and no row here does" } else { "" }
        )),
        count if count > values.len() => Some(format!("{count} rows have the name of the task's record")),
        _ => None,
    }
}

/// Why a step must not write, if it turns out to: the task only asks, a typed value is unexplained, or nothing ties
/// the page to what the task names. `step` is the one about to be taken.
pub fn write_objection(run: &Run, page: &Snapshot, step: &RunStep) -> Option<String> {
    let (task, values) = (&run.task, quoted_values(&run.task));
    let node = step.reference.as_deref().and_then(|reference| page.by_reference(reference));
    let searches = |step: &RunStep| {
        let (page, node) = Snapshot::of_step(step);
        node.is_some_and(|node| page.nodes[node].role == "searchbox" || names_a_search(&page.name(node)))
    };
    // Some apps search by posting.
    if node.is_some_and(|node| names_a_search(&page.name(node)))
        || step.action == Action::Press && run.steps.last().is_some_and(searches)
    {
        return None;
    } else if is_question(task) {
        return Some("the task only asks, and this step would write".to_owned());
    }
    let unsent = run.steps.iter().rev().take_while(|step| step.effect != Some(Effect::Write));
    let unsent: Vec<&RunStep> =
        unsent.take_while(|step| step.page.as_ref().is_none_or(|own| own.url == page.url)).collect();
    let is_still_there = |typed: &&&RunStep| {
        let field = typed.reference.as_deref().and_then(|reference| page.by_reference(reference));
        field.is_none_or(|field| typed.value.as_ref().is_some_and(|value| same_text(&page.nodes[field].value, value)))
    };
    let typed = unsent
        .iter()
        .filter(is_still_there)
        .copied()
        .chain([step])
        .filter(|step| step.action == Action::Fill && !searches(step));
    let typed: Vec<&str> =
        typed.filter_map(|step| step.value.as_deref()).filter(|value| !value.trim().is_empty()).collect();
    let is_explained = |value: &&&str| {
        // A date or an amount may be written in the field's form.
        let is_figure = !value.contains(char::is_alphabetic) && task.contains(|c: char| c.is_ascii_digit());
        let was_read = || run.pages().flatten().any(|seen| Snapshot::parse(seen).lists(value));
        is_figure
            || placeholder_name(value).is_some()
            || holds_value(task, &[value])
            || holds_value(value, &values)
            || was_read()
    };
    if let Some(value) = typed.iter().find(|value| !is_explained(value)).filter(|_| !says(task, COMPOSING)) {
        return Some(format!("neither the task nor a page gives the value {}", quote(value)));
    }
    let ticked = (0..page.nodes.len()).filter(|&node| page.nodes[node].state.checked).chain(node);
    let chosen: Vec<&str> = ticked
        .flat_map(|node| page.texts(page.card(node).unwrap_or(page.subtree(node))))
        .map(|(_, text)| text)
        .collect();
    let is_tied = |value: &&str| {
        typed.iter().any(|typed| holds_value(typed, &[value]))
            || chosen.iter().any(|text| same_text(text, value))
            || run.steps.iter().any(|step| is_about(step, value))
            || !Shown::find(page, 0, value).is_empty()
    };
    // A task of several parts names values that only a later write needs.
    let untied: Vec<&str> = values.iter().copied().filter(|value| !is_tied(value)).collect();
    let is_loose = if says(
        &Template::cut(task, Task::new(task).quotes.into_iter().map(|quote| (quote, 0)).collect()).wording(),
        "and|then",
    ) {
        untied.len() == values.len()
    } else {
        true
    };
    untied
        .first()
        .filter(|_| is_loose)
        .map(|value| format!("this step would write, and nothing so far has been about {}", quote(value)))
}

/// Whether a step entered a value, or was taken on its record or on that record's page.
fn is_about(step: &RunStep, value: &str) -> bool {
    let (page, node) = Snapshot::of_step(step);
    let is_named = |node: usize| {
        let own = if page.link(node).is_some() && !super::says_it_writes(&page, node) { None } else { page.card(node) };
        page.texts(own.unwrap_or(page.subtree(node))).any(|(_, text)| same_text(text, value))
    };
    let is_search = node.is_some_and(|node| page.nodes[node].role == "searchbox" || names_a_search(&page.name(node)));
    let is_entered = step.action.enters_value()
        && !is_search
        && step.value.as_ref().is_some_and(|typed| holds_value(typed, &[value]));
    is_entered
        || node.is_some_and(is_named)
        || step.effect == Some(Effect::Write) && !Shown::find(&page, 0, value).is_empty()
}

/// Equal for the same control, on the same record, with the same values in the page's fields.
pub fn write_key(page: &Snapshot, node: Option<usize>) -> String {
    let fields =
        page.nodes.iter().filter(|field| role::is_field(&field.role) && !field.value.is_empty() || field.state.checked);
    let mut parts: Vec<&str> = fields.flat_map(|field| [field.name.as_str(), &field.value]).collect();
    let ticked = (0..page.nodes.len()).filter(|&node| page.nodes[node].state.checked);
    parts.extend(
        node.into_iter()
            .chain(ticked)
            .filter_map(|node| page.card(node))
            .flat_map(|row| page.texts(row).map(|(_, text)| text)),
    );
    // Enter in a field and the form's button are one write.
    let is_bare = parts.is_empty();
    let name = node.filter(|_| is_bare).map(|node| page.name(node)).unwrap_or_default();
    identifier('s', &[page.address().path, page.address().query, &name, &parts.join("\n")])
}

/// Why the pages don't bear out that a run is done, whoever says so.
pub enum Shortfall {
    /// A write was sent, and nothing shows its result.
    Unproven,
    Undone(String),
}

/// `written` is the page before the last write was prepared and the one just before it, with the page that followed.
pub fn shortfall(run: &Run, page: &Snapshot, written: Option<[&Snapshot; 3]>) -> Option<Shortfall> {
    let (task, values) = (&run.task, quoted_values(&run.task));
    let undone = |reason: String| Some(Shortfall::Undone(reason));
    if let Some(barrier) = barrier(page, &values) {
        return undone(barrier);
    }
    let typed: Vec<&str> =
        run.steps.iter().filter(|step| step.action.enters_value()).filter_map(|step| step.value.as_deref()).collect();
    let is_met = |value: &&str| {
        let is_shown = || written.is_none() && page.lists(value) || !Shown::find(page, 0, value).is_empty();
        run.steps.iter().any(|step| is_about(step, value)) || is_shown()
    };
    if let Some(value) = values.iter().find(|value| !is_met(value)) {
        return undone(format!("no step used {}", quote(value)));
    }
    match (written, &run.answer) {
        (Some([start, before, after]), _) => {
            let all = [values.as_slice(), &typed].concat();
            let asks_again =
                |node: usize| says(&after.nodes[node].name, "are you sure|please confirm|not saved yet|not yet saved");
            let is_shown = after.new_texts(before).any(|node| after.announces(node))
                || typed.iter().any(|value| {
                    after.newly_shows(start, value) || after.nodes.iter().any(|node| same_text(&node.value, value))
                })
                || values.iter().any(|value| after.has_lost(start, value))
                || after.new_texts(before).any(|node| super::witness::says_deed(task, &after.nodes[node].name));
            (!is_shown
                || after.new_texts(before).any(asks_again)
                || complaint(before, after, &all, &Default::default()).is_some())
            .then_some(Shortfall::Unproven)
        }
        (None, Some(answer)) if is_question(task) || asks_to_see(task) => {
            let shows = |text: &str| !find_whole(text, answer.trim_end_matches('.')).is_empty();
            let is_read =
                page.nodes.iter().any(|node| node.role != "option" && shows(&node.name) || shows(&node.value));
            if is_read { None } else { undone("the page doesn't show the answer".to_owned()) }
        }
        (None, _) if is_question(task) => undone("no answer was given".to_owned()),
        (None, _)
            if asks_to_see(task)
                || says(task.split(' ').next().unwrap_or_default(), "open|go|navigate|visit")
                    && !says(task, "new|and") =>
        {
            None
        }
        (None, _) => undone("nothing was written".to_owned()),
    }
}
