//! Every text of a run, with what kind of text it is.

use super::{fields, placeholder};
use crate::page::{Element, Page};
use crate::run::{
    Action, CallReport, Code, MissingElement, Reply, Request, Run, RunRepair, RunReport, RunStep, ToolCall, Verdict,
    WriteReport,
};

/// What a text is, which decides when a short or common secret in it is an echo.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Part of the page with this index.
    Page(usize),
    /// A task, a thought, an error or an answer.
    Prose,
    /// A value typed into an ordinary field, or a name that the file's author gave.
    Public,
}

/// Visits every text of a run. The types are taken apart in full, so a new field can't be forgotten here.
pub fn visit_texts(run: &mut Run, visit: &mut dyn FnMut(&mut String, Kind)) {
    let Run {
        id,
        app,
        task,
        calls,
        at: _,
        requests,
        steps,
        final_page,
        answer,
        outcome: _,
        repairs,
        borrowed_from,
        inconclusive: _,
        proven: _,
        report,
        verdicts,
        meta,
    } = run;
    let count = steps.len();
    requests.iter_mut().for_each(|request| visit_request(request, Kind::Page(0), visit));
    for (index, step) in steps.iter_mut().enumerate() {
        let RunStep {
            page,
            thought,
            advice,
            action,
            reference,
            target,
            value,
            error,
            effect: _,
            proof,
            by: _,
            workflow,
            workflow_step: _,
            onto,
            question,
            requests,
            codes,
            download,
        } = step;
        page.iter_mut().for_each(|page| visit_page(page, Kind::Page(index), visit));
        target.iter_mut().for_each(|target| visit_element(target, Kind::Page(index), visit));
        requests.iter_mut().flatten().for_each(|request| visit_request(request, Kind::Page(index + 1), visit));
        let codes = codes.iter_mut().flat_map(|Code { field, label, code, is_ticked: _ }| [field, label, code]);
        codes.chain(question).chain(download).for_each(|text| visit(text, Kind::Page(index)));
        proof.iter_mut().for_each(|text| visit(text, Kind::Page(index + 1)));
        thought.iter_mut().chain(advice).chain(error).for_each(|text| visit(text, Kind::Prose));
        let kind = match action {
            Action::Goto => Kind::Page(index),
            Action::Other(name) => {
                visit(name, Kind::Public);
                Kind::Prose
            }
            _ => Kind::Public,
        };
        value.iter_mut().for_each(|text| visit(text, kind));
        reference.iter_mut().chain(workflow).chain(onto).for_each(|text| visit(text, Kind::Public));
    }
    final_page.iter_mut().for_each(|page| visit_page(page, Kind::Page(count), visit));
    answer.iter_mut().chain([task]).for_each(|text| visit(text, Kind::Prose));
    calls.iter_mut().for_each(|call| visit_call(call, visit));
    report.iter_mut().for_each(|report| visit_report(report, Kind::Page(count), visit));
    let repaired = repairs.iter_mut().map(|RunRepair { workflow, step: _, kind: _, taken: _ }| workflow);
    id.iter_mut().chain(app).chain(borrowed_from).chain(repaired).for_each(|text| visit(text, Kind::Public));
    for Verdict { outcome: _, reason, prompt, overrules: _ } in verdicts {
        visit(reason, Kind::Prose);
        prompt.iter_mut().for_each(|text| visit(text, Kind::Public));
    }
    meta.iter_mut().for_each(|meta| visit_json(meta, visit));
}

fn visit_call(ToolCall { tool, arguments }: &mut ToolCall, visit: &mut dyn FnMut(&mut String, Kind)) {
    visit(tool, Kind::Public);
    for (mut name, mut value) in std::mem::take(arguments) {
        visit(&mut value, Kind::Prose);
        visit(&mut name, Kind::Public);
        arguments.insert(name, value);
    }
}

/// A reason counts as part of the last page, which it quotes. As prose, "Password changed" would be taken for a password.
fn visit_report(report: &mut RunReport, last_page: Kind, visit: &mut dyn FnMut(&mut String, Kind)) {
    let RunReport { standing: _, reason, tools, millis: _, model_calls: _, missing, proposals, stop, written, call } =
        report;
    written.iter_mut().flatten().for_each(|text| visit(text, Kind::Prose));
    if let Some(CallReport { version: _, by_request: _, steps, writes, changes }) = call {
        steps
            .iter_mut()
            .map(|(words, _)| words)
            .chain(changes.iter_mut().flatten())
            .for_each(|text| visit(text, last_page));
        for WriteReport { request, status: _, fields } in writes {
            fields.iter_mut().flatten().chain([request]).for_each(|text| visit(text, last_page));
        }
    }
    stop.iter_mut().for_each(|stop| visit_json(stop, visit));
    visit(reason, last_page);
    tools.iter_mut().for_each(|text| visit(text, Kind::Public));
    proposals.iter_mut().flatten().for_each(|call| visit_call(call, visit));
    if let Some(MissingElement { workflow, step: _, wanted, candidates, may_pick: _ }) = missing {
        visit(wanted, last_page);
        candidates.iter_mut().chain([workflow]).for_each(|text| visit(text, Kind::Public));
    }
}

fn visit_page(Page { url, title, tree, elements }: &mut Page, kind: Kind, visit: &mut dyn FnMut(&mut String, Kind)) {
    [url, title, tree].into_iter().for_each(|text| visit(text, kind));
    elements.iter_mut().for_each(|element| visit_element(element, kind, visit));
}

fn visit_request(request: &mut Request, kind: Kind, visit: &mut dyn FnMut(&mut String, Kind)) {
    let Request { method, url, navigates: _, unprompted: _, after_ms: _, fields, reply } = request;
    let (location, answered) = reply.as_mut().map(|Reply { status: _, location, fields }| (location, fields)).unzip();
    for (name, value) in fields.iter_mut().chain(answered.into_iter().flatten().flatten()) {
        visit(name, Kind::Public);
        visit(value, kind);
    }
    location.into_iter().chain([url]).for_each(|text| visit(text, kind));
    visit(method, Kind::Public);
}

fn visit_element(element: &mut Element, kind: Kind, visit: &mut dyn FnMut(&mut String, Kind)) {
    let Element { reference, role, name, tag, attributes, xpath, bounds: _, near } = element;
    [name, xpath, near].into_iter().for_each(|text| visit(text, kind));
    attributes.iter_mut().for_each(|(key, text)| visit(text, if key == "type" { Kind::Public } else { kind }));
    [reference, role, tag].into_iter().for_each(|text| visit(text, Kind::Public));
}

fn visit_json(value: &mut serde_json::Value, visit: &mut dyn FnMut(&mut String, Kind)) {
    use serde_json::Value;
    match value {
        Value::String(text) => visit(text, Kind::Prose),
        Value::Array(items) => items.iter_mut().for_each(|item| visit_json(item, visit)),
        Value::Object(fields) => {
            for (mut key, mut inner) in std::mem::take(fields) {
                match fields::by_label(&key)
                    .filter(|_| inner.is_string() || inner.is_number() && fields::by_label(&key) != Some("TOKEN"))
                {
                    Some(name) => inner = Value::String(placeholder(name)),
                    None => visit_json(&mut inner, visit),
                }
                visit(&mut key, Kind::Public);
                fields.insert(key, inner);
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}
