//! Workflows, lessons and runs by their words.

use maud::html;
use trodden_core::lexicon::concepts;
use trodden_core::text::{quote, shorten};

use super::frame::Page;
use super::{Fields, parts};
use crate::access::Caller;
use crate::fault::Result;

const SHOWN: usize = 20;

pub fn draw(caller: &Caller, Fields { text, .. }: &Fields) -> Result<Page> {
    let (memory, text) = (&caller.memory, shorten(text.trim(), 200));
    let (wanted, spelled) = (concepts(&text), text.to_lowercase());
    let fits = |found: &str| {
        found.to_lowercase().contains(&spelled)
            || !wanted.is_empty() && wanted.iter().all(|concept| concepts(found).contains(concept))
    };
    let (mut workflows, mut lessons) = (Vec::new(), Vec::new());
    for app in memory.apps_near(&text)? {
        workflows.extend(
            memory.list(Some(&app))?.into_iter().filter(|workflow| fits(&workflow.description) || workflow.id == text),
        );
        lessons.extend(
            memory
                .app_index(&app)?
                .memory
                .lessons
                .iter()
                .rev()
                .filter(|lesson| fits(&lesson.summary()))
                .take(SHOWN)
                .map(parts::lesson),
        );
    }
    workflows.sort_by_key(|workflow| std::cmp::Reverse(workflow.support));
    workflows.truncate(SHOWN);
    let runs = memory.newest_runs(None, &text, 0..SHOWN)?;
    let body = html! {
        h1 { "Search for " (quote(&text)) }
        @if workflows.is_empty() && lessons.is_empty() && runs.is_empty() {
            p.card.empty { "Nothing has these words. Use fewer, or " a href="/try" { "try it as a task" } "." }
        } @else { p.lead { "The first " (SHOWN) " of each kind." } }
        @if !workflows.is_empty() { h2 { "Workflows" } div.card.flush { (parts::workflow_table(&workflows, true)) } }
        @if !runs.is_empty() { h2 { "Runs" } div.card.flush { (parts::run_table(&runs, true)) } }
        @if !lessons.is_empty() { h2 { "Lessons" } ul.card.rows { @for lesson in lessons.iter().take(SHOWN) { (lesson) } } }
    };
    Ok(Page { title: "Search".to_owned(), section: "", body })
}
