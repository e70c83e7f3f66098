//! The first page: what needs attention, and how each app is doing.

use maud::html;
use trodden::Status;
use trodden_advice::memory::Event;
use trodden_advice::{AppMemory, Workflow};

use super::frame::Page;
use super::inbox::Inbox;
use super::parts::{self, app_link, count, workflow_link};
use super::{Fields, tallies};
use crate::access::Caller;
use crate::fault::Result;

const APPS_A_PAGE: usize = 12;
/// How many entries of each kind are shown.
const SHOWN: usize = 20;

/// Each reason to look at a workflow, gravest first: its word, its tone and what to do.
const CONCERNS: [(&str, &str, &str); 4] = [
    ("stale", "bad", "Out of use after several failures. Teach the task again, or edit."),
    ("suspect", "warn", "Failed last time, and still in use."),
    ("healed", "info", "Repaired after the app changed. Look at the difference, and approve or restore."),
    ("unconfirmed", "warn", "Known only by an agent's word, and not replayed until you approve."),
];

fn concern(memory: &AppMemory, workflow: &Workflow) -> Option<usize> {
    let last = workflow.history.iter().rfind(|change| !matches!(change.deed, Event::Verified(_)));
    match memory.status(workflow) {
        _ if !workflow.calls.is_empty() => None,
        Status::Stale => Some(0),
        Status::Suspect => Some(1),
        Status::Unconfirmed => Some(3),
        _ => last.filter(|change| matches!(change.deed, Event::Healed { .. })).map(|_| 2),
    }
}

pub fn draw(caller: &Caller, fields: &Fields) -> Result<Page> {
    let (memory, page) = (&caller.memory, fields.page);
    let (mut apps, waiting) = (memory.apps()?, Inbox::of(caller)?.counts());
    apps.sort_by_key(|app| std::cmp::Reverse(app.runs));
    let (mut cards, mut concerns) = (Vec::new(), CONCERNS.map(|_| Vec::new()));
    for app in apps.iter().skip(page * APPS_A_PAGE).take(APPS_A_PAGE) {
        let (index, runs) = (memory.app_index(&app.app)?, tallies::runs_of(caller, &app.app)?);
        for workflow in index.memory.workflows.values() {
            let entry = || html! { li { (workflow_link(&workflow.id, &workflow.description)) span.quiet { " in " (app.app) } } };
            concern(&index.memory, workflow).into_iter().for_each(|kind| concerns[kind].push(entry()));
        }
        cards.push(html! {
            article.card {
                header { h3 { (app_link(&app.app)) } p.quiet { (count(app.intents, "intent")) " · " (count(app.workflows, "workflow")) } }
                (tallies::figures(&runs))
                (tallies::curve(&runs))
            }
        });
    }
    let body = html! {
        h1 { "Overview" }
        @if apps.is_empty() { (parts::first_steps()) } @else {
            p.lead { (count(apps.iter().map(|app| app.workflows).sum(), "workflow")) " from " (count(apps.iter().map(|app| app.runs).sum(), "run")) " of " (count(apps.len(), "app")) "." }
        }
        @if !apps.is_empty() || !waiting.is_empty() {
            h2 { "Needs attention" @if apps.len() > APPS_A_PAGE { span.quiet { " among the apps below" } } }
            div.card.attention {
                @if !waiting.is_empty() { p { span.badge.bad { "inbox" } " " a href="/inbox" { (waiting.join(", ")) } } }
                @for ((word, tone, advice), entries) in CONCERNS.iter().zip(&concerns).filter(|(_, entries)| !entries.is_empty()) {
                    details open[entries.len() <= 3] {
                        summary { span.badge.(tone) { (word) } strong { (count(entries.len(), "workflow")) } span.quiet { (advice) } }
                        ul { @for entry in entries.iter().take(SHOWN) { (entry) } @if entries.len() > SHOWN { li.quiet { "Each app's page lists the rest." } } }
                    }
                }
                @if waiting.is_empty() && concerns.iter().all(Vec::is_empty) { p { span.badge.good { "all clear" } " Nothing waits in the inbox, and every workflow in use is trusted." } }
            }
            h2 { "Apps" }
            div.cards { @for card in cards { (card) } }
            (parts::pages("/?", page, apps.len() > (page + 1) * APPS_A_PAGE))
        }
    };
    Ok(Page { title: "Overview".to_owned(), section: "/", body })
}
