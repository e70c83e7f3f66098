//! One run: how it ended, its timeline, and its verdicts.

use maud::{Markup, html};
use trodden_advice::{AppMemory, ItemKind, Route};
use trodden_page::run::Standing;
use trodden_page::text::shorten;
use trodden_page::{Evidence, Run};

use super::frame::Page;
use super::parts::{self, count, with_quotes};
use super::{Fields, Reply, stop, timeline};
use crate::access::Caller;
use crate::fault::{Fault, Kind, Result};

pub fn screenshot(caller: &Caller, Fields { id, .. }: Fields) -> Result<Reply> {
    let missing = || Fault::new(Kind::NotFound, "this run has no screenshot", "one is taken where a run stops");
    caller.memory.screenshot(&id)?.map(Reply::Picture).ok_or_else(missing)
}

pub fn draw(caller: &Caller, Fields { id, page, .. }: &Fields) -> Result<Page> {
    let (run, route) = caller.memory.stored_run(id)?;
    let app = run.app.clone().unwrap_or_default();
    let index = caller.memory.app_index(&app)?;
    let body = html! {
        p.crumbs { (parts::app_link(&app)) " › run " code { (id) } }
        h1 { (shorten(&run.task, 400)) " " (parts::standing(route.standing())) }
        p.lead {
            (parts::time(route.phrasing.at)) " · " (count(run.steps.len(), "step"))
            @if let Some(report) = &run.report {
                @if report.millis > 0 { " · " (parts::seconds(report.millis as usize)) }
                " · " (count(report.model_calls as usize, "model call"))
                @for tool in &report.tools { " · " (parts::tool_link(&app, tool)) }
            }
            @if route.bare.is_some() { " · its pages have been dropped" }
        }
        div.columns {
            div {
                (stop::draw(caller, &run, &index.memory)?)
                @if !run.is_unbegun() { h2 { "Timeline" } (timeline::draw(&run, &index.memory, *page)) }
            }
            aside {
                @if !run.is_unbegun() { h2 { "Verdict" } (verdict(caller, &run, &route)) }
                h2 { "What it taught" }
                (taught(&route, &index.memory))
                (parts::if_writer(caller, html! { div.actions { (parts::forgetting("This erases the run. What it stood behind is made again from the other runs, or goes with it.")) } }))
            }
        }
    };
    Ok(Page { title: run.task.clone(), section: "/runs", body })
}

fn taught(route: &Route, memory: &AppMemory) -> Markup {
    let items = route.items();
    let ids = route
        .followed
        .clone()
        .unwrap_or_else(|| route.phrasing.calls.iter().map(|call| call.workflow.clone()).collect());
    let counted =
        ids.iter().filter(|id| items.iter().any(|item| item.id == **id)).filter_map(|id| memory.workflows.get(id));
    html! {
        ul.card.rows {
            @if items.is_empty() { li.quiet { "Nothing was learned from it." } }
            @if items.iter().any(|item| item.kind == ItemKind::Lesson) { li { (with_quotes(&route.lesson().summary())) } }
            @if route.wording.is_some() && route.outcome.success { li { "Tasks in its words now run unattended." } }
            @for workflow in counted {
                li { span.quiet { @if route.outcome.success { "It counts for " } @else { "It counts against " } } (parts::workflow_link(&workflow.id, &workflow.description)) }
            }
        }
    }
}

fn verdict(caller: &Caller, run: &Run, route: &Route) -> Markup {
    let own = run.outcome.unwrap_or_default();
    let reported = route.reported.filter(|standing| own.evidence == Evidence::Claim || *standing == Standing::Unknown);
    html! {
        div.card.stack {
            @if let Some(standing) = reported { p { (parts::standing(standing)) " by Trodden" } }
            @else { p { (parts::outcome(own.success)) " by " (own.evidence.name()) } }
            @for later in &route.verdicts {
                p { (parts::outcome(later.outcome.success)) " by " (later.outcome.evidence.name()) @if !later.reason.is_empty() { span.quiet { ": " (later.reason) } } }
            }
            @if route.is_refuted { p.quiet { "Its last page denies that claim." } }
            (parts::if_writer(caller, html! {
                form.stack method="post" {
                    // Enter in the field sends a form by its first button, and must not give a verdict.
                    button disabled hidden {}
                    label { "Correct it, and say why" input name="text" maxlength="500"; }
                    @if route.outcome.evidence == Evidence::Check { p.quiet { "A check gave this verdict, and yours would overrule it. Look at the app's records first." } }
                    div.actions { button name="deed" value="success" { "It succeeded" } button name="deed" value="failure" { "It failed" } }
                }
            }))
        }
    }
}
