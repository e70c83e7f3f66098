//! What went wrong in an app's failed runs.

use maud::html;

use super::Fields;
use super::frame::Page;
use super::parts::{self, address};
use crate::access::Caller;
use crate::fault::Result;

const LESSONS_A_PAGE: usize = 30;

pub fn draw(caller: &Caller, Fields { app, page, .. }: &Fields) -> Result<Page> {
    let (apps, page) = (caller.memory.apps()?, *page);
    let busiest = apps.iter().max_by_key(|known| known.runs).map(|known| &known.app);
    let index =
        Some(app).filter(|app| !app.is_empty()).or(busiest).map(|app| caller.memory.app_index(app)).transpose()?;
    let body = html! {
        h1 { "Lessons" }
        @if let Some(memory) = index.as_ref().map(|index| &index.memory) {
            p.lead { "What went wrong in failed runs. The coach warns a run that is about to repeat one of these." }
            form.line { (parts::app_choice(&apps, &memory.app)) button { "Show" } }
            @if memory.lessons.is_empty() {
                p.card.empty { "No run of this app has failed. If one did, open it among " a href=(address("/runs", &[("app", &memory.app)])) { "the runs" } " and correct its verdict." }
            } @else {
                ul.card.rows { @for lesson in memory.lessons.iter().rev().skip(page * LESSONS_A_PAGE).take(LESSONS_A_PAGE) { (parts::lesson(lesson)) } }
                (parts::pages(&address("/lessons", &[("app", &memory.app)]), page, memory.lessons.len() > (page + 1) * LESSONS_A_PAGE))
            }
        } @else { (parts::first_steps()) }
    };
    Ok(Page { title: "Lessons".to_owned(), section: "/lessons", body })
}
