//! What memory would do with a task. No browser is started, and nothing is stored.

use maud::{Markup, html};
use trodden::RecallOptions;
use trodden_agent::Goal;

use super::frame::{Page, sentence};
use super::{Fields, parts};
use crate::access::Caller;
use crate::fault::Result;

pub fn draw(caller: &Caller, Fields { app, text, .. }: &Fields) -> Result<Page> {
    let apps = caller.memory.apps()?;
    let body = html! {
        h1 { "Try a task" }
        @if apps.is_empty() { (parts::first_steps()) } @else {
            p.lead { "See what memory would do, and what it would tell an agent. Nothing is run." }
            form.line method="post" action="/try" {
                label.grow { "Task" input name="text" value=(text) required autofocus[text.is_empty()] placeholder="Say what to do, with the names of records in quotes"; }
                (parts::app_choice(&apps, app))
                button.primary { "Show the plan" }
            }
            @if !text.trim().is_empty() { (result(caller, app, text)?) }
        }
    };
    Ok(Page { title: "Try a task".to_owned(), section: "/try", body })
}

fn result(caller: &Caller, app: &str, task: &str) -> Result<Markup> {
    let place = caller.place(Some(app), "")?;
    // The plan is worth seeing on a server that has no password too.
    let has_password = place.memory.secrets().get("PASSWORD").is_some();
    let memory = if has_password {
        place.memory.clone()
    } else {
        place.memory.clone().with_secret("PASSWORD", &crate::sessions::random_name())
    };
    let preview = trodden_agent::preview(&memory, &caller.request(&place, Goal::Task(task.to_owned()), String::new()))?;
    let recalled = place.memory.recall(task, &RecallOptions::default().app(app))?;
    Ok(html! {
        div.columns.even {
            div {
                h2 { "The plan" }
                @if let Some(reason) = &preview.reason {
                    p.notice.warn { strong { @if preview.needs_model { "It would ask the model. " } @else { "It would stop before its first step. " } } (sentence(reason)) }
                }
                @if let Some(other) = &preview.borrowed_from { p.notice.info { "It would follow the workflows of " (parts::app_link(other)) " by meaning." } }
                @for part in &preview.plan {
                    h3 { (part.task) }
                    ol.card.steps {
                        @for step in &part.steps {
                            li {
                                @if let Some(id) = &step.workflow { a.plain href=(parts::address("/workflow", "id", id)) { (step.step) } } @else { (step.step) }
                                @if step.writes { " " span.badge.warn { "writes" } }
                            }
                        }
                    }
                }
            }
            div {
                h2 { "Recalled for an agent" }
                @if recalled.text.is_empty() { p.card.quiet { "Memory has nothing for this task. Record it once, and it will." } } @else {
                    h3 { (parts::count(recalled.tokens, "token")) }
                    pre.card { (recalled.text) }
                }
            }
        }
    })
}
