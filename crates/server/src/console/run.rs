//! One run: how it ended, its timeline, and its verdicts.

use maud::{Markup, html};
use trodden_advice::{AppMemory, ItemKind, Route};
use trodden_page::run::Standing;
use trodden_page::text::shorten;
use trodden_page::{Evidence, Run};

use super::frame::{Page, problem};
use super::parts::{self, count, with_quotes};
use super::{Fields, Reply, call, inbox, stop, timeline};
use crate::access::Caller;
use crate::fault::{Fault, Kind, Result};

pub fn screenshot(caller: &Caller, Fields { id, .. }: Fields) -> Result<Reply> {
    let missing = || Fault::new(Kind::NotFound, "this run has no screenshot", "one is taken where a run stops");
    caller.memory.screenshot(&id)?.map(Reply::Picture).ok_or_else(missing)
}

pub fn draw(caller: &Caller, fields: &Fields) -> Result<Page> {
    with_refusal(caller, fields, None)
}

/// `refusal` is why the verdict in `fields` was not taken.
pub fn with_refusal(caller: &Caller, Fields { id, page, text, .. }: &Fields, refusal: Option<&Fault>) -> Result<Page> {
    let (run, route) = caller.memory.stored_run(id)?;
    let app = run.app.clone().unwrap_or_default();
    let index = caller.memory.app_index(&app)?;
    let call = run.report.as_ref().and_then(|report| report.call.as_ref());
    let in_doubt = caller.memory.unresolved()?.into_iter().find(|own| own.run.as_ref() == Some(id));
    let body = html! {
        p.crumbs { (parts::app_link(&app)) " › run " code { (id) } }
        h1 { (shorten(&run.task, 400)) " " (parts::standing(route.standing())) }
        p.lead {
            (parts::time(route.phrasing.at)) " · " (count(call.map_or(run.steps.len(), |own| own.steps.len()), "step"))
            @if let Some(report) = &run.report {
                @if report.millis > 0 { " · " (parts::seconds(report.millis as usize)) }
                " · " (count(report.model_calls as usize, "model call"))
                @for tool in &report.tools { " · " (parts::tool_link(&app, tool)) }
                @if let Some(version) = call.and_then(|own| own.version) { ", version " (version) }
                @if call.is_some_and(|own| own.by_request) { ", by request" }
            }
            @if route.bare.is_some() { " · its pages have been dropped" }
        }
        div.columns {
            div {
                (stop::written(&run))
                @if let Some(write) = &in_doubt {
                    div.card.stack {
                        p { "Look at the app's records. The same write is refused until you settle it, here or in " a href="/inbox" { "the inbox" } "." }
                        (inbox::settling(caller, "which", write))
                    }
                }
                (stop::draw(caller, &run, &index.memory)?)
                @if let Some(call) = call { (call::draw(call)) } @else if !run.is_unbegun() { h2 { "Timeline" } (timeline::draw(&run, &index.memory, *page)) }
            }
            aside {
                @if in_doubt.is_none() && (call.is_some() || !run.is_unbegun()) { h2 { "Verdict" } (verdict(caller, &run, &route, refusal.map(|fault| (text.as_str(), fault)))) }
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

fn verdict(caller: &Caller, run: &Run, route: &Route, refused: Option<(&str, &Fault)>) -> Markup {
    let own = run.outcome.unwrap_or_default();
    let reported = route.reported.filter(|standing| own.evidence == Evidence::Claim || *standing == Standing::Unknown);
    html! {
        div.card.stack {
            @if let Some(standing) = reported { p { (parts::standing(standing)) " by Trodden" } }
            @else { p { (parts::outcome(own.success)) " by " (own.evidence.name()) } }
            @for later in &route.verdicts {
                p { (parts::outcome(later.outcome.success)) " by " (later.outcome.evidence.name()) @if !later.reason.is_empty() { span.quiet { ": " (later.reason) } } }
            }
            @if route.is_by_hand { p.quiet { "Trodden had stopped, so it was done another way. That doesn't count for the steps here." } }
            @if route.is_refuted { p.quiet { "Its last page denies that claim." } }
            (parts::if_writer(caller, html! {
                form.stack method="post" {
                    // Enter in the field sends a form by its first button, and must not give a verdict.
                    button disabled hidden {}
                    label { "Correct it, and say why" input name="text" maxlength="500" value=[refused.map(|(text, _)| text)]; }
                    @if let Some((_, fault)) = refused { (problem(fault)) }
                    @if route.outcome.evidence == Evidence::Check { p.quiet { "A check gave this verdict, and yours would overrule it. Look at the app's records first." } }
                    div.actions { button name="command" value="success" { "It succeeded" } button name="command" value="failure" { "It failed" } }
                }
            }))
        }
    }
}
