//! The steps that a task or a call would take. No browser is started, and nothing is stored.

use maud::{Markup, html};
use trodden_agent::{Goal, Preview};

use super::frame::sentence;
use super::parts::{self, with_quotes};
use crate::access::Caller;
use crate::fault::Result;

pub fn preview(caller: &Caller, app: &str, goal: Goal) -> Result<Preview> {
    let place = caller.place(Some(app), "")?;
    // The plan is worth seeing on a server that has no password too.
    let memory = match place.memory.secrets().get("PASSWORD") {
        Some(_) => place.memory.clone(),
        None => place.memory.clone().with_secret("PASSWORD", &crate::sessions::random_name()),
    };
    Ok(trodden_agent::preview(&memory, &caller.request(&place, goal, String::new()))?)
}

pub fn draw(preview: &Preview) -> Markup {
    html! {
        @if let Some(reason) = &preview.reason {
            p.notice.warn { strong { @if preview.needs_model { "It would ask the model. " } @else { "It would stop before its first step. " } } (with_quotes(&sentence(reason))) }
        }
        @for part in &preview.plan {
            h3 { (part.task) }
            ol.card.steps {
                @for step in &part.steps {
                    li {
                        @if let Some(id) = &step.workflow { a.plain href=(parts::address("/workflow", &[("id", id)])) { (with_quotes(&step.step)) } } @else { (with_quotes(&step.step)) }
                        @if step.writes { " " span.badge.warn { "writes" } }
                    }
                }
            }
        }
    }
}
