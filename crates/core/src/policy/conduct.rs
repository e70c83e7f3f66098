//! The rules for a step that no run has shown, such as one that a model chose.

use super::barrier;
use crate::ground::sign_in::Form;
use crate::lexicon::wording::{Task, quoted_values};
use crate::lexicon::{asks_to_see, concept, concepts, is_question, lexicon, names_a_search, says_it_writes};
use crate::memory::{Shown, holds_value};
use crate::page::address::{Address, is_variable};
use crate::page::role::{self, Family};
use crate::page::{Page, Snapshot};
use crate::policy::{asks_first, complaint};
use crate::redact::{PASSWORD, placeholder_name, secret_field_name};
use crate::run::{Action, Effect, Run, RunStep};
use crate::task::{BoundStep, Clause};
use crate::text::{Template, find_whole, identifier, quote, same_text};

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
    let does = |word: &String| {
        lexicon().final_deeds.has(word) && !lexicon().dismissing.has(word)
            || lexicon().grave_deeds.has(word)
            || lexicon().turning_down.has(word)
    };
    let local = &Address::parse(value).local();
    if *action == Action::Goto && crate::text::words(local).iter().any(does) {
        return Some("that address may write, so use the page's own control".to_owned());
    }
    let (node, values) = (node?, quoted_values(task));
    let own = &page.nodes[node];
    if *action == Action::Fill && secret_field_name(page, node).is_some() && !holds_value(task, &[value]) {
        return secret_field_name(page, node)
            .map(|name| format!("this field takes a secret, so fill it with {{secret:{name}}}"));
    }
    // Each row of a list has such a control, and only its row says what it acts on.
    let acts_on_row = matches!(role::family(&own.role), Family::Toggle | Family::Command)
        && (own.role != "link" || says_it_writes(page, node))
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

pub fn is_search(page: &Snapshot, node: usize) -> bool {
    let name = page.name(node);
    page.nodes[node].role == "searchbox" || lexicon().search_verbs.is_in(&name) && names_a_search(&name)
}

fn searches(step: &RunStep) -> bool {
    let (page, node) = step.snapshot();
    node.is_some_and(|node| is_search(&page, node))
}

fn has_written(step: &RunStep) -> bool {
    step.effect.is_some_and(Effect::may_write)
}

/// The value that a step gives a record's field.
fn entered(step: &RunStep) -> Option<&str> {
    let is_own =
        |value: &&str| step.action.enters_value() && !value.trim().is_empty() && placeholder_name(value).is_none();
    step.value.as_deref().filter(is_own).filter(|_| !searches(step))
}

/// Whether a link says that it writes, which it may do by a request that looks like a read. A record's name may
/// begin with any verb.
pub fn is_writing_link(task: &str, page: &Snapshot, node: usize) -> bool {
    let name = page.name(node);
    page.link(node).is_some()
        && says_it_writes(page, node)
        && name.split(' ').count() <= 3
        && !quoted_values(task).iter().any(|value| same_text(value, &name))
}

/// Why a step must not write, if it turns out to. `step` is the one about to be taken.
pub fn step_objection(run: &Run, page: &Snapshot, step: &RunStep) -> Option<String> {
    let node = step.reference.as_deref().and_then(|reference| page.by_reference(reference));
    // Some apps search by posting.
    if node.is_some_and(|node| is_search(page, node))
        || step.action == Action::Press && run.steps.last().is_some_and(searches)
    {
        return None;
    }
    let unsent = run.steps.iter().rev().take_while(|step| !has_written(step));
    let unsent = unsent.take_while(|step| step.page.as_ref().is_none_or(|own| own.url == page.url));
    let is_still_there = |earlier: &&RunStep| {
        let field = earlier.reference.as_deref().and_then(|reference| page.by_reference(reference));
        earlier.reference != step.reference || !step.action.edits() && field.is_some()
    };
    let mut latest: Vec<&RunStep> = Vec::new();
    for earlier in [step].into_iter().chain(unsent.filter(is_still_there)).filter(|step| entered(step).is_some()) {
        latest.extend(latest.iter().all(|later| later.reference != earlier.reference).then_some(earlier));
    }
    let entries: Vec<(&Action, &str)> = latest.iter().filter_map(|step| Some((&step.action, entered(step)?))).collect();
    let ticked = (0..page.nodes.len()).filter(|&node| page.nodes[node].state.checked).chain(node);
    let rows = ticked.flat_map(|node| page.texts(page.card(node).unwrap_or(page.subtree(node))));
    write_objection(run, page, &entries, &rows.map(|(_, text)| text).collect::<Vec<_>>())
}

/// Why a workflow that a model calls must not be followed.
pub fn call_objection(run: &Run, page: &Snapshot, clause: &Clause) -> Option<String> {
    let records: Vec<&str> = clause.steps.iter().filter(|step| !step.edits()).filter_map(BoundStep::record).collect();
    let (values, _) = (quoted_values(&run.task), clause.first_write()?);
    let is_named = |record: &&&str| {
        if values.iter().any(|value| holds_value(value, &[record])) {
            values.iter().any(|value| same_text(value, record))
        } else {
            holds_value(&run.task, &[record])
        }
    };
    if let Some(record) = records.iter().find(|record| !is_named(record)) {
        return Some(format!("the task doesn't name the record {}", quote(record)));
    }
    let entering = clause.steps.iter();
    let entries: Vec<(&Action, &str)> = entering
        .filter_map(|step| {
            Some((if step.list.is_some() { &Action::Select } else { &step.step().action }, step.entered()?))
        })
        .collect();
    write_objection(run, page, &entries, &records)
}

/// Why a write must not be sent: the task only asks, a typed value is unexplained, the same values have been sent, or
/// the page isn't the record's. `chosen` are the texts of the rows and records that it acts on.
fn write_objection(run: &Run, page: &Snapshot, entries: &[(&Action, &str)], chosen: &[&str]) -> Option<String> {
    let (task, values) = (&run.task, quoted_values(&run.task));
    if is_question(task) {
        return Some("the task only asks, and this step would write".to_owned());
    }
    let is_explained = |value: &str| {
        // A date or an amount may be written in the field's form.
        let is_figure = !value.contains(char::is_alphabetic) && task.contains(|c: char| c.is_ascii_digit());
        let was_read = || run.pages().flatten().any(|seen| Snapshot::parse(seen).lists(value));
        is_figure
            || holds_value(task, &[value])
            || holds_value(value, &values)
            || lexicon().composing.is_in(task)
            || was_read()
    };
    if let Some((_, value)) = entries.iter().find(|(action, value)| **action == Action::Fill && !is_explained(value)) {
        return Some(format!("neither the task nor a page gives the value {}", quote(value)));
    }
    let given: Vec<&str> =
        run.steps.iter().filter_map(entered).chain(entries.iter().map(|(_, value)| *value)).collect();
    let records: Vec<&str> =
        values.iter().copied().filter(|value| !given.iter().any(|given| holds_value(given, &[value]))).collect();
    let sent_the_same = |sent: &&[RunStep]| {
        let own: Vec<&str> = sent.iter().filter_map(entered).collect();
        sent.last().is_some_and(has_written)
            && entries.iter().all(|(_, value)| own.iter().any(|own| same_text(own, value)))
    };
    // A task that names several records may send the same values to each.
    let repeats = run.steps.split_inclusive(has_written).filter(sent_the_same).count();
    if !entries.is_empty() && repeats >= records.len().max(1) {
        return Some("it would send the same values again".to_owned());
    }
    let is_tied = |record: &&&str| chosen.iter().any(|text| same_text(text, record)) || is_page_of(run, page, record);
    // A task of several parts quotes values that only a later write needs, and one that makes a record finds none first.
    let wording = Template::cut(task, Task::new(task).quotes.into_iter().map(|quote| (quote, 0)).collect()).wording();
    let names_new = || {
        let mut named = page
            .nodes
            .iter()
            .filter(|field| concepts(&field.name).iter().any(|word| lexicon().name_nouns.means(*word)));
        concepts(task).first() == Some(&concept("create"))
            && named.any(|field| entries.iter().any(|(_, value)| same_text(&field.value, value)))
    };
    let is_enough =
        lexicon().conjunctions.is_in(&wording) && (records.iter().any(|record| is_tied(&record)) || names_new());
    let loose = records.iter().find(|record| !is_tied(record) && !is_within(task, page, record)).filter(|_| !is_enough);
    loose.map(|record| format!("this step would write, and the page doesn't show that it is about {}", quote(record)))
}

/// Whether a task names a record as the place of what it asks for, as in `in the project "X"`, and the page lies below
/// that place: its name is part of the address, or is that of a link to a start of the address.
fn is_within(task: &str, page: &Snapshot, record: &str) -> bool {
    let is_place =
        Task::new(task).quotes.into_iter().filter(|quote| task[quote.clone()].trim() == record).all(|quote| {
            let before = crate::text::words(&task[..quote.start]);
            before.iter().rev().take(3).any(|word| lexicon().place_cues.has(word))
        });
    let path = &page.address().path;
    let leads_here = |node: usize| {
        let link = page.link(node);
        let start = link.as_deref().map(|link| Address::parse(link).path.trim_end_matches('/').to_owned());
        start.is_some_and(|start| {
            !start.is_empty() && path.strip_prefix(&start).is_some_and(|rest| rest.starts_with('/'))
        }) && same_text(&page.name(node), record)
    };
    is_place
        && (page.address().segments().any(|segment| same_text(segment, record))
            || (0..page.nodes.len()).any(leads_here))
}

/// An address up to its last number or key, which is the same for the pages of one record.
fn record_address(url: &str) -> (Vec<String>, Vec<String>) {
    let address = Address::parse(url);
    let mut segments: Vec<String> = address.segments().map(str::to_owned).collect();
    match segments.iter().rposition(|segment| is_variable(segment)) {
        Some(last) => (segments.drain(..=last).collect(), Vec::new()),
        None => (segments, address.query.split('&').filter(|pair| is_variable(pair)).map(str::to_owned).collect()),
    }
}

/// Whether a page is a record's: a heading or a field is its whole name, or a click on that name has led here.
fn is_page_of(run: &Run, page: &Snapshot, record: &str) -> bool {
    let is_headed = page.nodes.iter().enumerate().any(|(at, node)| {
        node.role == "heading" && same_text(&page.name(at), record)
            || node.role == "textbox" && same_text(&node.value, record) && !is_search(page, at)
    });
    let opened = |(step, next): (&RunStep, Option<&Page>)| {
        let (own, node) = step.snapshot();
        let is_named = |node: usize| {
            let row = own.card(node).filter(|_| own.look_alikes(node).len() > 1);
            own.texts(row.unwrap_or(own.subtree(node))).any(|(_, text)| same_text(text, record))
        };
        let stays_in_list = own.url == page.url
            && page.dialog().is_none()
            && node.is_some_and(|node| own.inside(node, &["row"]).is_some());
        step.action == Action::Click
            && !stays_in_list
            && node.is_some_and(is_named)
            && next.is_some_and(|next| record_address(&next.url) == record_address(&page.url))
    };
    is_headed || run.steps.iter().zip(run.pages().skip(1)).any(opened)
}

/// Whether a step entered a value, or was taken on its record or wrote on that record's page.
fn is_about(step: &RunStep, value: &str) -> bool {
    let (page, node) = step.snapshot();
    let is_named =
        |node: usize| page.texts(page.card(node).unwrap_or(page.subtree(node))).any(|(_, text)| same_text(text, value));
    entered(step).is_some_and(|typed| holds_value(typed, &[value]))
        || node.is_some_and(is_named)
        || has_written(step) && !Shown::find(&page, 0, value).is_empty()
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
    identifier('s', &[&page.address().path, &page.address().query, &name, &parts.join("\n")])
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
            let mut unsent = run.steps.iter().rev().take_while(|step| !has_written(step));
            if unsent.any(|step| step.action.edits() && !searches(step)) {
                return undone("a field was changed after the last write, and never sent".to_owned());
            }
            let is_shown = after.new_texts(before).any(|node| crate::lexicon::announces(after, node))
                || typed.iter().any(|value| {
                    after.newly_shows(start, value) || after.nodes.iter().any(|node| same_text(&node.value, value))
                })
                || values.iter().any(|value| start.lists(value) && !after.lists(value))
                || after.new_texts(before).any(|node| says_deed(task, &after.nodes[node].name));
            (!is_shown
                || asks_first(before, after, &all)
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
        (None, _) if asks_to_see(task) || crate::lexicon::asks_to_go(task) => None,
        (None, _) => undone("nothing was written".to_owned()),
    }
}

/// Whether a short text says a task's verb in another form, as "Closed" does for "close".
fn says_deed(task: &str, text: &str) -> bool {
    let (verb, words) = (crate::text::words(task).into_iter().next().unwrap_or_default(), crate::text::words(text));
    words.len() <= 6
        && !lexicon().reservations.is_in(text)
        && words.iter().any(|word| word.ends_with("ed") && concept(word) == concept(&verb))
}
