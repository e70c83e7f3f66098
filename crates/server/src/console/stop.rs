//! Why a run of Trodden's own ended as it did, and what a person can do about a stop.

use maud::{Markup, html};
use trodden_advice::AppMemory;
use trodden_page::run::{MissingElement, Standing};
use trodden_page::{Run, Snapshot};

use super::frame::sentence;
use super::parts::{self, address, with_quotes, with_slots};
use super::{mending, proposals, timeline};
use crate::access::Caller;
use crate::fault::Result;

/// How many candidates are listed before the rest is folded away.
const LISTED: usize = 5;

/// What a run that wasn't done has left in the app.
pub fn written(run: &Run) -> Markup {
    let Some(report) = run.report.as_ref().filter(|own| own.standing != Standing::Succeeded) else { return html! {} };
    let Some(written) = &report.written else { return html! {} };
    let (certain, doubtful) =
        written.split_at(written.len().saturating_sub(usize::from(report.standing == Standing::Unknown)));
    html! {
        @if written.is_empty() { p.notice.plain { "Nothing was written." } }
        @for write in certain { p.notice.warn { strong { "Written before it stopped: " } (write) } }
        @for write in doubtful { p.notice.bad { strong { "Sent, with no result seen: " } (write) } }
    }
}

pub fn draw(caller: &Caller, run: &Run, memory: &AppMemory) -> Result<Markup> {
    let id = run.id.as_deref().unwrap_or_default();
    let Some(report) = &run.report else {
        return Ok(
            html! { @if run.is_unbegun() { h2 { "What its words mean" } div.card { (proposals::calls(&memory.app, &run.calls)) } } },
        );
    };
    let heading = match report.standing {
        Standing::Succeeded => "What shows that it is done",
        Standing::Unknown => "Why its outcome is unknown",
        _ if run.is_unbegun() && report.call.is_none() => "Why it stopped before its first step",
        _ => "Why it stopped",
    };
    let page = run.final_page.as_ref().map(Snapshot::parse).unwrap_or_default();
    Ok(html! {
        @if !report.reason.is_empty() {
            h2 { (heading) }
            p.notice.(parts::standing_tone(report.standing)) { (with_quotes(&sentence(&report.reason))) }
        }
        @if !report.proposals.is_empty() {
            h2 { "What it may mean" }
            @if caller.memory.is_unknown_wording(&memory.app, &run.task)? { div.card { (proposals::choices(caller, (&memory.app, id), &report.proposals)) } }
            @else { p.card { "Memory knows these words now." } }
        }
        @if let Some(missing) = &report.missing { (candidates(caller, missing, &page, memory)) }
        (mending::stop(caller, id)?)
        @if caller.memory.screenshot(id)?.is_some() {
            h2 { "The page at that moment" }
            @let picture = address("/screenshot", &[("id", id)]);
            a href=(picture) title="Enlarge it" { img.screenshot src=(picture) alt="The page where the run stopped"; }
        }
    })
}

fn candidates(caller: &Caller, missing: &MissingElement, page: &Snapshot, memory: &AppMemory) -> Markup {
    let workflow = memory.workflows.get(&missing.workflow);
    let candidate = |reference: &String| {
        html! {
            @if let Some(node) = page.by_reference(reference) {
                li.spread {
                    span {
                        (timeline::element(page, node, ""))
                        @let section = page.section(node);
                        @if !section.is_empty() && page.card(node).is_none() { span.quiet { " under " (section) } }
                    }
                    @if missing.may_pick && workflow.is_some() { (parts::if_writer(caller, parts::command(&[("which", reference)], "pick", "Use this one", ""))) }
                }
            }
        }
    };
    let (first, rest) = missing.candidates.split_at(missing.candidates.len().min(LISTED));
    html! {
        h2 { "What the page has instead" }
        p.quiet {
            "Step " (missing.step) @if let Some(workflow) = workflow { " of " (parts::workflow_link(&workflow.id, &workflow.description)) }
            " looks for " (with_slots(&missing.wanted)) ". "
            @if first.is_empty() { "The page has no control of that kind." }
            @else if missing.may_pick { "If the app has changed, pick the control that took its place. That makes a new version of the workflow, and runs nothing." }
            @else { "These come nearest. If another record is meant, run the task again with its whole name. If the app has changed, record the task again." }
        }
        @if !first.is_empty() { ul.card.rows aria-label="Candidates" { @for reference in first { (candidate(reference)) } } }
        @if !rest.is_empty() { details { summary.quiet { (rest.len()) " more" } ul.card.rows { @for reference in rest { (candidate(reference)) } } } }
    }
}
