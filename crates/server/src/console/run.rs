//! One run as a timeline, with its verdicts.

use maud::{Markup, html};
use trodden_core::run::{Chooser, Effect};
use trodden_core::suggest::outline;
use trodden_core::text::{quote, shorten};
use trodden_core::{Route, Run, RunStep, Snapshot};

use super::frame::Page;
use super::parts::{self, address, count};
use super::{Fields, Reply};
use crate::access::Caller;
use crate::fault::{Fault, Kind, Result};

const STEPS_A_PAGE: usize = 50;

pub fn screenshot(caller: &Caller, Fields { id, .. }: Fields) -> Result<Reply> {
    let missing = || Fault::new(Kind::NotFound, "this run has no screenshot", "one is taken where a run stops");
    caller.memory.screenshot(&id)?.map(Reply::Picture).ok_or_else(missing)
}

pub fn draw(caller: &Caller, Fields { id, page, .. }: &Fields) -> Result<Page> {
    let ((run, route), page) = (caller.memory.stored_run(id)?, usize::from(*page));
    let (app, first) = (run.app.clone().unwrap_or_default(), page * STEPS_A_PAGE);
    let (index, has_more) = (caller.memory.app_index(&app)?, run.steps.len() > first + STEPS_A_PAGE);
    let workflow =
        |id: &String| index.memory.workflows.get(id).map(|workflow| parts::workflow_link(id, &workflow.description));
    let success = (!route.is_inconclusive).then_some(route.outcome.success && !route.is_refuted);
    let used: Vec<Markup> = route
        .followed
        .clone()
        .unwrap_or_else(|| route.phrasing.calls.iter().map(|call| call.workflow.clone()).collect())
        .iter()
        .filter_map(workflow)
        .collect();
    let body = html! {
        p.crumbs { (parts::app_link(&app)) " › run " code { (id) } }
        h1 { (shorten(&run.task, 400)) " " (parts::outcome(success)) }
        p.lead { (parts::time(route.phrasing.at)) " · " (count(run.steps.len(), "step")) @if route.bare.is_some() { " · its pages have been dropped" } }
        div.columns {
            div {
                h2 { "Timeline" }
                ol.timeline start=(first + 1) {
                    @for (at, step) in run.steps.iter().enumerate().skip(first).take(STEPS_A_PAGE) {
                        @let earlier = run.steps[first..at].iter().rev().find_map(|earlier| earlier.page.as_ref());
                        li.writes[step.effect == Some(Effect::Write)] {
                            span.mark { (at + 1) }
                            (entry(step, &run.task, earlier.map(|page| page.url.as_str()), step.workflow.as_ref().and_then(workflow)))
                        }
                    }
                    @if !has_more { li { span.mark { "■" } (end(&run, caller.memory.screenshot(id)?.is_some())) } }
                }
                (parts::pages(&address("/run", "id", id), page, has_more))
            }
            aside {
                h2 { "Verdict" }
                (verdict(caller, &run, &route))
                h2 { @if success == Some(true) { "Its workflows" } @else { "Its lesson" } }
                @match success {
                    Some(true) if !used.is_empty() => ol.card.rows { @for link in used { li { (link) } } },
                    Some(false) if route.followed.is_none() && !route.items().is_empty() => p.card { (route.lesson().summary()) },
                    Some(false) if route.followed.is_some() && !used.is_empty() => p.card { "It counts against " @for link in used { (link) } "." },
                    _ => p.card.quiet { "Nothing was learned from it." },
                }
                (parts::if_writer(caller, html! { div.actions { (parts::forgetting("/run", id, "This erases the run. What it stood behind is made again from the other runs, or goes with it.")) } }))
            }
        }
    };
    Ok(Page { title: run.task.clone(), section: "/runs", body })
}

fn place(page: &Snapshot) -> Markup {
    html! { @if !page.url.is_empty() { p.place { strong { (shorten(&page.title, 90)) } " " span { (shorten(&page.url, 120)) } } } }
}

fn content(page: &Snapshot, raw: Option<&trodden_core::Page>, task: &str, node: Option<usize>) -> Markup {
    html! {
        @if let Some(raw) = raw.filter(|raw| !raw.tree.is_empty() || !raw.elements.is_empty()) {
            details { summary.quiet { "The page" } pre { (outline::outline(page, &raw.tree, task, node.as_slice())) } }
        }
    }
}

fn entry(step: &RunStep, task: &str, earlier: Option<&str>, workflow: Option<Markup>) -> Markup {
    let (page, node) = step.snapshot();
    let label =
        |node: usize| if page.name(node).is_empty() { page.caption(node) } else { page.name(node).into_owned() };
    let chooser = step.by.map(|by| match by {
        Chooser::Memory => ("good", "memory"),
        Chooser::Model => ("info", "model"),
        Chooser::Person => ("plain", "person"),
    });
    html! {
        div {
            @if earlier != Some(&page.url) { (place(&page)) }
            @if let Some(advice) = &step.advice { p.notice.info { strong { "Advice: " } (advice) } }
            p {
                strong { (step.action) }
                @if let Some(node) = node { " " (page.nodes[node].role) " " (quote(&shorten(&label(node), 120))) }
                @if let Some(value) = &step.value { @if node.is_some() { " with" } " " code { (shorten(value, 300)) } }
                @if let Some((tone, word)) = chooser { " " span.badge.(tone) { (word) } }
                @if step.effect == Some(Effect::Write) { " " span.badge.warn { "writes" } }
                @if let Some(workflow) = workflow { span.quiet { " from " (workflow) } }
            }
            @if let Some(thought) = &step.thought { p.quiet { (shorten(thought, 300)) } }
            @if let Some(error) = &step.error { p.error { (shorten(error, 200)) } }
            (content(&page, step.page.as_ref(), task, node))
        }
    }
}

fn end(run: &Run, has_screenshot: bool) -> Markup {
    let page = run.final_page.as_ref().map(Snapshot::parse).unwrap_or_default();
    html! {
        div {
            (place(&page))
            p { strong { "The end" } @if let Some(answer) = &run.answer { ", with the answer " q { (shorten(answer, 600)) } } }
            @if has_screenshot { img.screenshot src=(address("/screenshot", "id", run.id.as_deref().unwrap_or_default())) alt="The page where the run stopped"; }
            (content(&page, run.final_page.as_ref(), &run.task, None))
        }
    }
}

fn verdict(caller: &Caller, run: &Run, route: &Route) -> Markup {
    let all = [(run.outcome.unwrap_or_default(), "")]
        .into_iter()
        .chain(route.verdicts.iter().map(|verdict| (verdict.outcome, verdict.reason.as_str())));
    let is_checked = route.outcome.evidence == trodden::Evidence::Check;
    html! {
        div.card.stack {
            @for (outcome, reason) in all {
                p { (parts::outcome(Some(outcome.success))) " by " (outcome.evidence.name()) @if !reason.is_empty() { span.quiet { ": " (reason) } } }
            }
            @if route.is_refuted { p.quiet { "Its last page denies that claim." } }
            (parts::if_writer(caller, html! {
                form.stack method="post" action="/run" {
                    input type="hidden" name="id" value=[&run.id];
                    // Enter in the field sends a form by its first button, and must not give a verdict.
                    button disabled hidden {}
                    label { "Correct it, and say why" input name="text" maxlength="500"; }
                    @if is_checked { p.quiet { "A check gave this verdict, and yours would take its place. Look at the app's records first." } }
                    div.actions { button name="deed" value="success" { "It succeeded" } button name="deed" value="failure" { "It failed" } }
                }
            }))
        }
    }
}
