//! What a model or an agent may change in a program: how an element or a record is found, and never what is written.
//!
//! Page text may have put words into its mouth, so its version is compared with the one that a person stands behind.

use crate::fields::same_values;
use crate::program::{Action, Hole, Parameter, Part, Program, Read, Source, Step, Template};
use crate::scope::{Likeness, Scope};
use crate::traffic::Request;

/// Whether an address stays on the app's own origin, whatever fills its holes.
fn is_local(address: &Template) -> bool {
    let text = address.to_string();
    let is_page_of_row = address.only_hole().is_some_and(|hole| hole.name.ends_with(crate::read::PAGE));
    let leads_on = |rest: &str| !rest.starts_with(['/', '\\', '{']) && !rest.starts_with(char::is_control);
    text.is_empty() || is_page_of_row || text.strip_prefix('/').is_some_and(leads_on)
}

fn secrets(program: &Program) -> Vec<&Template> {
    program.templates().filter(|own| own.uses("@secret")).collect()
}

/// The changes by which even a rehearsal could write, or give something away.
pub fn unsafe_to_try(old: &Program, new: &Program) -> Vec<String> {
    let mut found = Vec::new();
    for pass in new.passes.iter().filter(|pass| !old.passes.contains(pass)) {
        found.push(format!("{} would leave as a read", pass.request));
    }
    for write in old.writes.values().filter(|own| own.request.method_and_address().0 == "GET") {
        if !new.writes.values().any(|own| own == write) {
            found.push(format!("{} would leave as a read", write.request));
        }
    }
    for (name, read) in new.reads.iter().filter(|(_, read)| read.is_own()) {
        let is_known = |own: &Read| {
            own.is_own() && (&own.request, &own.headers, &own.body) == (&read.request, &read.headers, &read.body)
        };
        let (method, address) = read.request.method_and_address();
        let has_known_headers = read.headers.is_empty() || old.reads.values().any(|own| own.headers == read.headers);
        if !old.reads.values().any(is_known) && (method != "GET" || !is_local(&address) || !has_known_headers) {
            found.push(format!("the read {name} would send something else than a plain GET to the app"));
        }
    }
    let is_new = |step: &&Step| !old.steps.iter().any(|own| (own.action, &own.value) == (step.action, &step.value));
    for step in new.steps.iter().filter(is_new) {
        match step.action {
            Action::Goto | Action::Route if !is_local(&step.value) => {
                found.push(format!("{} is not the app's", step.value))
            }
            Action::Upload => found.push("a step would upload another file".to_owned()),
            _ => {}
        }
    }
    if new.start != old.start && !is_local(&new.start) {
        found.push(format!("{} is not the app's", new.start));
    }
    let enters_secret = |step: &&Step| step.templates().any(|own| own.uses("@secret"));
    if secrets(old) != secrets(new) || new.steps.iter().filter(enters_secret).any(|step| !old.steps.contains(step)) {
        found.push("a secret would go elsewhere".to_owned());
    }
    found
}

/// The changes that go beyond how an element or a record is found.
pub fn beyond_finding(old: &Program, new: &Program) -> Vec<String> {
    let bare = |(name, own): (&String, &Parameter)| {
        (name.clone(), Parameter { description: String::new(), example: Vec::new(), ..own.clone() })
    };
    let parts = [
        ("parameters", old.parameters.iter().map(bare).eq(new.parameters.iter().map(bare))),
        ("writes", old.writes == new.writes && old.passes == new.passes),
        ("proofs", old.proofs == new.proofs),
        ("result", old.result == new.result),
        ("record", old.record == new.record),
        ("calls", old.calls == new.calls),
        ("approval", old.approval == new.approval),
        ("time zone", old.time_zone == new.time_zone),
        ("problems", old.problems == new.problems),
        ("reads", old.reads.keys().eq(new.reads.keys())),
    ];
    let mut found: Vec<String> = parts
        .into_iter()
        .filter(|(_, is_same)| !is_same)
        .map(|(part, _)| format!("it changes the tool's {part}"))
        .collect();
    for (name, read) in &new.reads {
        if old.reads.get(name).is_some_and(|former| !asks_as_much(former, read)) {
            found.push(format!("the read {name} asks for something else"));
        }
    }
    let enters = |step: &&Step| {
        matches!(
            step.action,
            Action::Fill
                | Action::Type
                | Action::Select
                | Action::Check
                | Action::Pick
                | Action::Slide
                | Action::Prompt
        )
    };
    let is_new_text =
        |step: &&Step| step.value.literal().is_some() && old.steps.iter().all(|own| own.value != step.value);
    if let Some(step) = new.steps.iter().filter(enters).find(is_new_text) {
        found.push(format!("a step enters the new value {:?}", step.value.to_string()));
    }
    let applied = new.parameters_of(&new.steps);
    if let Some(name) = old.parameters_of(&old.steps).into_iter().find(|name| !applied.contains(name)) {
        found.push(format!("no step uses {name} any more"));
    }
    if !new.unseen().is_empty() && old.steps != new.steps {
        found.push("no request shows what its steps write".to_owned());
    }
    found
}

/// The new program with the old addresses, where a write has only moved within the app. It carries what it did, but only a
/// person can say that it still means the same.
pub fn without_moves(old: &Program, new: &Program) -> Program {
    let mut unmoved = new.clone();
    for (name, write) in &mut unmoved.writes {
        let Some(former) = old.writes.get(name) else { continue };
        let (method, address) = write.request.method_and_address();
        let is_moved = method == former.request.method_and_address().0
            && is_local(&address)
            && !address.0.contains(&Part::Any)
            && address.holes().eq(former.request.holes());
        if is_moved {
            write.request = former.request.clone();
        }
    }
    unmoved
}

/// Whether a read still wants the same whole values, once in the whole list.
fn asks_as_much(old: &Read, new: &Read) -> bool {
    let holes = |read: &Read| read.templates().flat_map(Template::holes).cloned().collect::<Vec<Hole>>();
    let cuts = |read: &Read| {
        let cut = |field: &String| read.values.get(field).map(|own| (own.after.clone(), own.before.clone()));
        read.filter.keys().map(|field| cut(field).unwrap_or_default()).collect::<Vec<_>>()
    };
    (old.find, old.overheard, old.is_screen(), &old.each) == (new.find, new.overheard, new.is_screen(), &new.each)
        && (old.one_page || !new.one_page)
        && old.filter.values().eq(new.filter.values())
        && cuts(old) == cuts(new)
        && holes(old).iter().all(|hole| holes(new).contains(hole))
}

/// What a rehearsal has let pass without showing that it is right. `scope` is that of the new program's call.
pub fn unvouched(old: &Program, scope: &Scope, write: &Request) -> Vec<String> {
    let (new, mut found) = (&scope.program, Vec::new());
    if old.reads != new.reads && !has_second_opinion_on_record(scope) {
        found.push("only the changed read says which record is written".to_owned());
    }
    let sent = write.fields();
    for expected in new.writes.values().filter(|_| old.steps != new.steps) {
        let Some(served) = expected.kept.as_ref().and_then(|read| scope.item(read)) else { continue };
        let sources = expected.fields.as_ref();
        let source = |field: &str| sources.and_then(|own| own.get(field).or(own.get("*")));
        let is_open = |field: &&String| matches!(source(field), Some(Source::Default));
        let chosen = scope.changed_by_page.keys().filter(is_open);
        for field in chosen.filter(|field| !same_values(sent.get(field), served.fields.get(field))) {
            found.push(format!("the write's field {field} is no longer as the app served it"));
        }
    }
    found
}

/// Whether the page finds the record by its name too, or the form that is sent back has that name.
fn has_second_opinion_on_record(scope: &Scope) -> bool {
    let program = &scope.program;
    let Some(record) = &program.record else { return true };
    let served = program.writes.values().filter_map(|write| write.kept.as_ref().filter(|own| *own != record));
    let texts: Vec<String> = served
        .filter_map(|read| scope.item(read))
        .flat_map(|item| item.fields.pairs().map(|(_, text)| text.to_owned()))
        .collect();
    program.reads[record].filter.values().all(|name| {
        let in_locators = program.steps.iter().flat_map(|step| &step.on).flat_map(|own| own.texts());
        let is_located = in_locators.into_iter().any(|own| name.holes().any(|hole| own.uses(&hole.name)));
        is_located || scope.is_among(name, &texts, Likeness::Loose).unwrap_or(false)
    })
}

/// On a record that is as asked already, any control passes the gate. The right one shows the value before its step.
pub fn is_idle(old: &Program, scope: &Scope) -> bool {
    let enters = |step: &&Step| matches!(step.action, Action::Fill | Action::Select) && !old.steps.contains(step);
    let mut holes = scope.program.steps.iter().filter(enters).flat_map(|step| step.value.holes());
    holes.any(|hole| scope.arguments.contains_key(&hole.name) && !scope.left_alone.contains(&hole.name))
}
