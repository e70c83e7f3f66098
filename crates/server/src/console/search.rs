//! Tools, workflows, runs and lessons by their words.

use maud::html;
use trodden_advice::lexicon::concepts;
use trodden_page::text::{composed, quote, shorten};

use super::Fields;
use super::frame::Page;
use super::parts::{self, address, with_quotes, with_slots};
use crate::access::Caller;
use crate::fault::Result;

const FOUND_A_PAGE: usize = 20;

/// What a page shows of the results of one kind, and whether there are more.
fn page_of<T>(found: &[T], page: usize) -> (&[T], bool) {
    let rest = found.get(page * FOUND_A_PAGE..).unwrap_or_default();
    (&rest[..rest.len().min(FOUND_A_PAGE)], rest.len() > FOUND_A_PAGE)
}

pub fn draw(caller: &Caller, Fields { text, which, page, .. }: &Fields) -> Result<Page> {
    let (memory, text) = (&caller.memory, composed(text.trim().to_owned()));
    let (wanted, spelled) = (concepts(&text), text.to_lowercase());
    let has_words = |found: &str| {
        let found = found.to_lowercase();
        spelled.split_whitespace().all(|word| found.contains(word.trim_matches(['"', '\''])))
    };
    let means = |found: &str| {
        let own = concepts(found);
        has_words(found) || !wanted.is_empty() && wanted.iter().all(|concept| own.contains(concept))
    };
    let (mut tools, mut workflows, mut lessons) = (memory.tools(None)?, memory.list(None)?, Vec::new());
    tools.retain(|tool| means(&format!("{} {}", tool.name, tool.description)));
    workflows.retain(|workflow| means(&workflow.description) || workflow.id == text);
    workflows.sort_by_key(|workflow| std::cmp::Reverse(workflow.support));
    for app in memory.apps()? {
        let index = memory.app_index(&app.app)?;
        let fitting = index
            .memory
            .lessons
            .iter()
            .rev()
            .filter(|own| has_words(&format!("{} {}", own.phrasing.task(), parts::lesson_text(own))));
        lessons.extend(fitting.map(parts::lesson));
    }
    let runs = memory.newest_runs(None, |run| has_words(&run.task) || run.id == text, 0..usize::MAX)?;

    let section = |name: &str, count: usize, has_more: bool, list: maud::Markup| {
        html! {
            @if count > 0 && (which.is_empty() || which == name) {
                h2 { (name) " " span.quiet { (count) } }
                (list)
                (parts::pages(&address("/search", &[("text", &text), ("which", name)]), *page, has_more))
            }
        }
    };
    let (own_tools, own_workflows) = (page_of(&tools, *page), page_of(&workflows, *page));
    let (own_runs, own_lessons) = (page_of(&runs, *page), page_of(&lessons, *page));
    let body = html! {
        h1 { "Search for " (with_quotes(&quote(&shorten(&text, 200)))) }
        @if tools.len() + workflows.len() + runs.len() + lessons.len() == 0 {
            p.card.empty { "Nothing has all these words. Use fewer, or " a href="/try" { "try it as a task" } "." }
        }
        (section("Tools", tools.len(), own_tools.1, html! {
            ul.card.rows { @for tool in own_tools.0 { li { (parts::tool_link(&tool.app, &tool.name)) " " (with_slots(&tool.description)) span.quiet { " in " (tool.app) } } } }
        }))
        (section("Workflows", workflows.len(), own_workflows.1, html! { div.card.flush { (parts::workflow_table(own_workflows.0, true)) } }))
        (section("Runs", runs.len(), own_runs.1, html! { div.card.flush { (parts::run_table(own_runs.0, true)) } }))
        (section("Lessons", lessons.len(), own_lessons.1, html! { ul.card.rows { @for lesson in own_lessons.0 { (lesson) } } }))
    };
    Ok(Page { title: "Search".to_owned(), section: "", body })
}
