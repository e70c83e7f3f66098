//! The rules for a step that no run has shown, such as one that a model chose.

use trodden_page::Snapshot;
use trodden_page::address::Address;
use trodden_page::redact::{PASSWORD, placeholder_name, secret_field_name};
use trodden_page::role::{self, Family};
use trodden_page::run::{Action, Effect, Run, RunStep};
use trodden_page::text::{Template, identifier, quote, quoted_values, same_text};

use super::trail::{Trail, is_name, names_in};
use crate::ground::sign_in::Form;
use crate::lexicon::wording::Task;
use crate::lexicon::{Meanings, concept, concepts, is_question, lexicon, names_a_search, says_it_writes};
use crate::memory::{Shown, holds_value};
use crate::task::{BoundStep, Clause};

/// What speaks against a write.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Objection {
    Refused(String),
    /// The page doesn't show that it is about the records with these names. Its request may.
    Unshown(Vec<String>),
}

impl std::fmt::Display for Objection {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Refused(reason) => formatter.write_str(reason),
            Self::Unshown(names) => {
                let names: Vec<String> = names.iter().map(|name| quote(name)).collect();
                write!(
                    formatter,
                    "this step would write, and the page doesn't show that it is about {}",
                    names.join(" and ")
                )
            }
        }
    }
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
    let does = |word: &String| {
        lexicon().final_deeds.has(word) && !lexicon().dismissing.has(word)
            || lexicon().grave_deeds.has(word)
            || lexicon().turning_down.has(word)
    };
    let local = &Address::parse(value).local();
    if *action == Action::Goto && trodden_page::text::words(local).iter().any(does) {
        return Some("that address may write, so use the page's own control".to_owned());
    }
    let node = node?;
    if *action == Action::Fill && secret_field_name(page, node).is_some() && !holds_value(task, &[value]) {
        return secret_field_name(page, node)
            .map(|name| format!("this field takes a secret, so fill it with {{secret:{name}}}"));
    }
    row_objection(task, page, node)
}

/// Each row of a list has the same controls, and only its row says what one of them acts on.
fn row_objection(task: &str, page: &Snapshot, node: usize) -> Option<String> {
    let (role, values) = (&page.nodes[node].role, quoted_values(task));
    let acts = matches!(role::family(role), Family::Toggle | Family::Command)
        && (role != "link" || says_it_writes(page, node));
    if !acts || values.is_empty() || is_question(task) || page.inside(node, &["row"]).is_none() {
        return None;
    }
    let rows = page.look_alikes(node);
    let texts = |control: usize| page.texts(page.card(control).unwrap_or_default());
    let is_quoted = |text: &str| values.iter().any(|value| same_text(text, value));
    if rows.len() < 2 || !rows.iter().any(|&row| texts(row).any(|(_, text)| holds_value(text, &values))) {
        return None;
    }
    // A task may name its record without quotation marks, and quote only a value that another row happens to have.
    let (wording, is_telling) = (wording_of(task), |cell: usize| page.look_alikes(cell).len() < rows.len());
    let first_text = |row: usize| texts(row).find(|&(cell, _)| is_telling(cell)).map(|(_, text)| text);
    let is_meant =
        |row: &&usize| first_text(**row).is_some_and(|text| is_quoted(text) || holds_value(&wording, &[text]));
    let named: Vec<usize> = rows.iter().copied().filter(|&row| texts(row).any(|(_, text)| is_quoted(text))).collect();
    if !named.contains(&node) {
        let nor_another = if named.is_empty() { ", and no row here does" } else { "" };
        let is_only_one = rows.iter().filter(is_meant).eq([&node]);
        return (!is_only_one)
            .then(|| format!("its row doesn't have the whole name of the task's record{nor_another}"));
    }
    let is_its_alone =
        |text: &str| named.iter().all(|&row| row == node || texts(row).all(|(_, other)| !same_text(other, text)));
    if texts(node).any(|(_, text)| is_quoted(text) && is_its_alone(text)) {
        return None;
    }
    // A value that rows share, such as their project, describes them. A name that they share leaves it open which is meant.
    let is_title = |&(cell, text): &(usize, &str)| {
        page.nodes[cell].role == "link" && !text.contains(|c: char| c.is_ascii_digit()) && is_telling(cell)
    };
    let is_titled_so = |&row: &usize| texts(row).find(is_title).is_none_or(|(_, title)| is_quoted(title));
    (named.len() > values.len() && named.iter().any(is_titled_so))
        .then(|| format!("{} rows have the name of the task's record", named.len()))
}

/// A task without what it quotes.
fn wording_of(task: &str) -> String {
    Template::cut(task, Task::new(task).quotes.into_iter().map(|quote| (quote, 0)).collect()).wording()
}

pub fn is_search(page: &Snapshot, node: usize) -> bool {
    let name = page.name(node);
    page.nodes[node].role == "searchbox" || lexicon().search_verbs.is_in(&name) && names_a_search(&name)
}

pub fn searches(step: &RunStep) -> bool {
    let (page, node) = step.snapshot();
    node.is_some_and(|node| is_search(&page, node))
}

pub(super) fn has_written(step: &RunStep) -> bool {
    step.effect.is_some_and(Effect::may_write)
}

/// The value that a step gives a record's field.
pub fn entered(step: &RunStep) -> Option<&str> {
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
pub fn step_objection(run: &Run, page: &Snapshot, step: &RunStep) -> Option<Objection> {
    let node = step.reference.as_deref().and_then(|reference| page.by_reference(reference));
    // Some apps search by posting.
    if node.is_some_and(|node| is_search(page, node))
        || step.action == Action::Press && run.steps.last().is_some_and(searches)
    {
        return None;
    }
    // What has signed in is spent, though the app may show its first page at the same address.
    let signs_in = |step: &RunStep| {
        let is_gone = step
            .reference
            .as_deref()
            .is_none_or(|own| page.by_reference(own).is_none_or(|own| secret_field_name(page, own).is_none()));
        step.value.as_deref().and_then(placeholder_name) == Some(PASSWORD) && is_gone
    };
    let unsent = run.steps.iter().rev().take_while(|step| !has_written(step) && !signs_in(step));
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
    write_objection(
        &Trail::of(run, page, node),
        &entries,
        Records::OnPage(&rows.map(|(_, text)| text).collect::<Vec<_>>()),
    )
}

/// What a task quotes and no step has entered, which is what it knows its records by.
pub fn record_names(run: &Run) -> Vec<String> {
    let given: Vec<&str> = run.steps.iter().filter_map(entered).collect();
    let names =
        quoted_values(&run.task).into_iter().filter(|name| !given.iter().any(|given| holds_value(given, &[name])));
    names.map(str::to_owned).collect()
}

/// Why a workflow or a tool that a model calls must not be followed.
pub fn clause_objection(run: &Run, page: &Snapshot, clause: &Clause) -> Option<String> {
    clause.first_write()?;
    let records: Vec<&str> = clause.steps.iter().filter(|step| !step.edits()).filter_map(BoundStep::record).collect();
    let action = |step: &BoundStep| {
        if step.list.is_some() || step.step().action != Action::Fill { &Action::Select } else { &Action::Fill }
    };
    let entries: Vec<(&Action, &str)> =
        clause.steps.iter().filter_map(|step| Some((action(step), step.entered()?))).collect();
    call_objection(run, page, &records, &entries)
}

/// The same for a call that writes these entries to these records.
pub fn call_objection(run: &Run, page: &Snapshot, records: &[&str], entries: &[(&Action, &str)]) -> Option<String> {
    let (values, trail) = (quoted_values(&run.task), Trail::of(run, page, None));
    let is_meant = |record: &&&str| {
        let is_of_another =
            || values.iter().any(|value| holds_value(value, &[record]) || trail.is_rival(value, record));
        values.iter().any(|value| same_text(value, record))
            || !is_of_another() && (holds_value(&run.task, &[record]) || trail.has_shown(record))
    };
    if let Some(record) = records.iter().find(|record| !is_meant(record)) {
        return Some(format!("the task doesn't name the record {}", quote(record)));
    }
    let records = if records.is_empty() { Records::OnPage(&[]) } else { Records::Named(records) };
    write_objection(&trail, entries, records).map(|objection| objection.to_string())
}

/// What a write acts on.
#[derive(Clone, Copy)]
enum Records<'a> {
    /// The record of the current page, or the rows with these texts.
    OnPage(&'a [&'a str]),
    /// The records that a replay finds by these names.
    Named(&'a [&'a str]),
}

/// How often these values have been sent to the same records, or to none that can be told from them.
fn repeats(trail: &Trail, entries: &[(&Action, &str)], records: Records) -> usize {
    let is_elsewhere = |at: usize| {
        let (theirs, ours) = (trail.subject(at), trail.subject(trail.now()));
        let is_there = |name: &&str| {
            trail.is_page_of(at, name)
                || !Shown::find(&trail.pages[at].0, 0, name).is_empty()
                || theirs.iter().any(|key| is_name(key, name))
        };
        match records {
            Records::Named(names) => !theirs.is_empty() && !names.iter().any(is_there),
            Records::OnPage(_) => {
                theirs.iter().any(|key| !ours.contains(key)) && ours.iter().any(|key| !theirs.contains(key))
            }
        }
    };
    let mut end = 0;
    let sent_the_same = |sent: &&[RunStep]| {
        end += sent.len();
        let own: Vec<&str> = sent.iter().filter_map(entered).collect();
        sent.last().is_some_and(has_written)
            && entries.iter().all(|(_, value)| own.iter().any(|own| same_text(own, value)))
            && !is_elsewhere(end - 1)
    };
    if entries.is_empty() { 0 } else { trail.run.steps.split_inclusive(has_written).filter(sent_the_same).count() }
}

/// Why a write must not be sent: the task only asks, a typed value is unexplained, the same values have been sent, or
/// the record isn't the task's.
fn write_objection(trail: &Trail, entries: &[(&Action, &str)], records: Records) -> Option<Objection> {
    let (task, page) = (&trail.run.task, &trail.pages[trail.now()].0);
    let refused = |reason: String| Some(Objection::Refused(reason));
    if is_question(task) {
        return refused("the task only asks, and this step would write".to_owned());
    }
    let is_explained = |value: &str| {
        // A date or an amount may be written in the field's form or unit.
        let is_figure = !value.contains(char::is_alphabetic) && task.contains(|c: char| c.is_ascii_digit());
        let is_held =
            |(seen, _): &(Snapshot, _)| seen.url != page.url && seen.nodes.iter().any(|node| node.value == value);
        is_figure
            || holds_value(task, &[value])
            || holds_value(value, &quoted_values(task))
            || lexicon().composing.is_in(task)
            || trail.pages.iter().any(|seen| seen.0.lists(value) || is_held(seen))
    };
    if let Some((_, value)) = entries.iter().find(|(action, value)| **action == Action::Fill && !is_explained(value)) {
        return refused(format!("neither the task nor a page gives the value {}", quote(value)));
    }
    let sent: Vec<&str> = entries.iter().map(|(_, value)| *value).collect();
    let given: Vec<&str> = trail.run.steps.iter().filter_map(entered).chain(sent.iter().copied()).collect();
    let mut names = names_in(task);
    names.retain(|name| !given.iter().any(|given| holds_value(given, &[name]) || is_name(given, name)));
    names.retain(|name| !trail.is_label(name));
    // Where the pages don't tell records apart, a task that names several may send the same values to each.
    let is_told_apart = matches!(records, Records::Named(_)) || !trail.subject(trail.now()).is_empty();
    if repeats(trail, entries, records) >= if is_told_apart { 1 } else { names.len().max(1) } {
        return refused("it would send the same values again".to_owned());
    }
    let is_tied = |name: &&str| match records {
        Records::OnPage(texts) => texts.iter().any(|text| is_name(text, name)) || trail.is_page_of(trail.now(), name),
        Records::Named(chosen) => chosen.iter().any(|chosen| is_name(chosen, name) || trail.describes(name, chosen)),
    };
    let (tied, mut loose): (Vec<&str>, Vec<&str>) = names.into_iter().partition(is_tied);
    if let (Records::OnPage(_), Some(name)) = (records, tied.iter().find(|name| trail.is_one_of_several(name))) {
        return refused(format!("several records have the name {}, and the task doesn't say which", quote(name)));
    }
    // A task of several parts quotes values that only a later write needs, and one that makes a record finds none first.
    let wording = wording_of(task);
    let names_new = || {
        let mut named = page
            .nodes
            .iter()
            .filter(|field| concepts(&field.name).iter().any(|word| lexicon().name_nouns.means(*word)));
        concepts(task).first() == Some(&concept("create"))
            && named.any(|field| sent.iter().any(|value| same_text(&field.value, value)))
    };
    if lexicon().conjunctions.is_in(&wording) && (!tied.is_empty() || names_new()) {
        return None;
    }
    // A record that was only read, for a value or a condition, is named beside the one that is written.
    loose.retain(|name| !(trail.is_within(name) || !tied.is_empty() && trail.has_consulted(name, &sent)));
    (!loose.is_empty()).then(|| Objection::Unshown(loose.into_iter().map(str::to_owned).collect()))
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
