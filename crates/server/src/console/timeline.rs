//! A run's steps, each with its element and its page.

use maud::{Markup, html};
use trodden_advice::AppMemory;
use trodden_advice::suggest::outline;
use trodden_page::run::{Chooser, Effect, Standing};
use trodden_page::text::{find_whole, shorten};
use trodden_page::{Run, Snapshot, role};

use super::parts::{self, address, with_quotes};
use super::write;

const STEPS_A_PAGE: usize = 50;

pub fn draw(run: &Run, memory: &AppMemory, page: usize) -> Markup {
    let (first, has_more) = (page * STEPS_A_PAGE, run.steps.len() > (page + 1) * STEPS_A_PAGE);
    // A recording doesn't say which steps wrote, so that is worked out as learning did.
    let inferred = if run.steps.iter().any(|step| step.effect.is_none() && step.error.is_none()) {
        trodden_advice::effects(run)
    } else {
        Vec::new()
    };
    let writes_at = |at: usize| run.steps[at].effect.or(inferred.get(at).copied()).is_some_and(Effect::may_write);
    // A step of a stopped run may have been meant to write, and been held.
    let written =
        run.report.as_ref().filter(|own| own.standing == Standing::Stopped).and_then(|own| own.written.as_ref());
    let writers: Vec<usize> = (0..run.steps.len()).filter(|at| writes_at(*at)).collect();
    let held = writers
        .last()
        .filter(|_| written.is_some_and(|own| own.len() < writers.len()))
        .filter(|at| run.steps[**at].proof.is_none());
    html! {
        ol.timeline start=(first + 1) {
            @for (at, step) in run.steps.iter().enumerate().skip(first).take(STEPS_A_PAGE) {
                @let is_held = held == Some(&at);
                @let writes = writes_at(at) && !is_held;
                li.writes[writes].failed[step.error.is_some()] { span.mark { (at + 1) } (entry(run, (first, at), (writes, is_held), memory)) }
            }
            @if !has_more { (end(run)) }
        }
        (parts::pages(&address("/run", &[("id", run.id.as_deref().unwrap_or_default())]), page, has_more))
    }
}

/// An element in words. One in a row says which row: by the text that the task has too, or else by its first.
pub fn element(page: &Snapshot, node: usize, task: &str) -> Markup {
    let name = page.name(node);
    let row = page.card(node).map(|row| {
        let texts: Vec<&str> =
            page.texts(row).map(|(_, text)| text).filter(|text| text.contains(char::is_alphabetic)).collect();
        texts.iter().find(|text| !find_whole(task, text).is_empty()).or(texts.first()).copied().unwrap_or_default()
    });
    let row = row.filter(|row| !row.is_empty() && !name.contains(row));
    let label = if name.is_empty() && (row.is_none() || role::is_field(&page.nodes[node].role)) {
        page.caption(node)
    } else {
        name.into_owned()
    };
    html! {
        (page.nodes[node].role)
        @if !label.is_empty() { " \"" (shorten(&label, 120)) "\"" }
        @if let Some(row) = row { " in the row of \"" (shorten(row, 120)) "\"" }
    }
}

fn place(page: &Snapshot) -> Markup {
    html! { @if !page.url.is_empty() { p.place { strong { (shorten(&page.title, 90)) } " " span { (shorten(&page.url, 120)) } } } }
}

/// A page as text, with the line of a step's element marked.
fn content(page: &Snapshot, raw: Option<&trodden_page::Page>, task: &str, node: Option<usize>) -> Markup {
    let mark = node.map(|node| format!("[{}]", page.nodes[node].reference));
    html! {
        @if let Some(raw) = raw.filter(|raw| !raw.tree.is_empty() || !raw.elements.is_empty()) {
            details {
                summary.quiet { "The page" }
                pre {
                    @for line in outline::outline(page, &raw.tree, task, node.as_slice()).split_inclusive('\n') {
                        @if mark.as_ref().is_some_and(|mark| line.contains(mark)) { mark { (line) } } @else { (line) }
                    }
                }
            }
        }
    }
}

/// The step at a position, on a page of the timeline that begins with `first`.
fn entry(run: &Run, (first, at): (usize, usize), (writes, is_held): (bool, bool), memory: &AppMemory) -> Markup {
    let step = &run.steps[at];
    let (page, node) = step.snapshot();
    let earlier = run.steps[first..at].iter().rev().find_map(|earlier| earlier.page.as_ref());
    let workflow = step.workflow.as_ref().and_then(|id| memory.workflows.get(id));
    let chooser = step.by.map(|by| match by {
        Chooser::Memory => ("good", "memory"),
        Chooser::Model => ("info", "model"),
        Chooser::Person => ("plain", "person"),
    });
    html! {
        div {
            @if earlier.is_none_or(|earlier| earlier.url != page.url) { (place(&page)) }
            @if let Some(advice) = &step.advice { p.notice.info { strong { "Advice: " } (with_quotes(advice)) } }
            p {
                strong { (step.action) }
                @if let Some(node) = node { " " (element(&page, node, &run.task)) }
                @if let Some(value) = &step.value { @if node.is_some() { " with" } " " code { (shorten(value, 300)) } }
                @if let Some((tone, word)) = chooser { " " span.badge.(tone) { (word) } }
                @if writes { " " span.badge.warn { "writes" } }
                @if is_held { " " span.badge.plain { "not written" } }
                @if let Some(workflow) = workflow { span.quiet { " from " (parts::workflow_link(&workflow.id, &workflow.description)) } }
            }
            @if let Some(thought) = &step.thought { p.quiet { (shorten(thought, 300)) } }
            @if let Some(error) = &step.error { p.error { (with_quotes(&shorten(error, 600))) } }
            @if writes { (write::draw(step)) }
            (content(&page, step.page.as_ref(), &run.task, node))
        }
    }
}

fn end(run: &Run) -> Markup {
    let page = run.final_page.as_ref().map(Snapshot::parse).unwrap_or_default();
    let is_told = run.steps.last().is_some_and(|last| last.error.is_some() && last.page.is_none());
    let stop = run.report.as_ref().filter(|report| report.standing != Standing::Succeeded && !is_told);
    html! {
        li.failed[stop.is_some()] {
            span.mark { "■" }
            div {
                (place(&page))
                p { strong { "The end" } @if let Some(answer) = &run.answer { ", with the answer " q { (shorten(answer, 600)) } } }
                @if let Some(stop) = stop { p.error { (with_quotes(&stop.reason)) } }
                (content(&page, run.final_page.as_ref(), &run.task, None))
            }
        }
    }
}
