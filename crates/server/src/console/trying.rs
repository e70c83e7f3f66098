//! What memory would do with a task. No browser is started, and nothing is stored.

use maud::{Markup, html};
use trodden::RecallOptions;
use trodden_agent::Goal;

use super::frame::Page;
use super::{Fields, parts, plan};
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
    let preview = plan::preview(caller, app, Goal::Task(task.to_owned()))?;
    let recalled = caller.memory.recall(task, &RecallOptions::default().app(app))?;
    Ok(html! {
        div.columns.even {
            div {
                h2 { "The plan" }
                (plan::draw(&preview))
                @if !preview.proposals.is_empty() {
                    h3 { "It would propose" }
                    ul.card.rows { @for own in &preview.proposals {
                        li.spread { span { (own.task) } (parts::if_writer(caller, parts::command(&[("app", app), ("text", task), ("which", &own.task)], "teach", "It means this", ""))) }
                    } }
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
