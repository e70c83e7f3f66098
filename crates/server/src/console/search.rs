//! Apps, tools, workflows, runs and lessons by their words.

use maud::html;
use trodden::RunRow;
use trodden_advice::lexicon::concepts;
use trodden_page::run::Standing;
use trodden_page::text::{composed, quote, shorten};

use super::Fields;
use super::frame::Page;
use super::parts::{self, address, with_quotes, with_slots};
use crate::access::Caller;
use crate::fault::Result;

const FOUND_A_PAGE: usize = 20;
/// A reason is found only by reading its run, so only this many of the newest that didn't succeed are read.
const READ_STOPS: usize = 500;

/// Why Trodden stopped, and what people have said since.
fn reasons(caller: &Caller, run: &str) -> Result<String> {
    let (run, route) = caller.memory.stored_run(run)?;
    let said = route.verdicts.into_iter().map(|own| own.reason);
    Ok(run.report.map(|own| own.reason).into_iter().chain(said).collect::<Vec<_>>().join(" "))
}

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
    let is_named =
        |run: &RunRow| has_words(&format!("{} {} {}", run.task, run.tools.join(" "), run.app)) || run.id == text;
    let (mut runs, mut unread) = (Vec::new(), 0..READ_STOPS);
    for run in memory.newest_runs(None, |run| is_named(run) || run.standing != Standing::Succeeded, 0..usize::MAX)? {
        if is_named(&run) || unread.next().is_some() && has_words(&reasons(caller, &run.id)?) {
            runs.push(run);
        }
    }
    let apps: Vec<String> = memory.apps()?.into_iter().map(|known| known.app).filter(|app| has_words(app)).collect();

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
        @if apps.len() + tools.len() + workflows.len() + runs.len() + lessons.len() == 0 {
            p.card.empty { "Nothing has all these words. Use fewer, or " a href="/try" { "try it as a task" } "." }
        }
        (section("Apps", apps.len(), false, html! { ul.card.rows { @for app in &apps { li { (parts::app_link(app)) } } } }))
        (section("Tools", tools.len(), own_tools.1, html! {
            ul.card.rows { @for tool in own_tools.0 { li { (parts::tool_link(&tool.app, &tool.name)) " " (with_slots(&tool.description)) span.quiet { " in " (tool.app) } } } }
        }))
        (section("Workflows", workflows.len(), own_workflows.1, html! { div.card.flush { (parts::workflow_table(own_workflows.0, true)) } }))
        (section("Runs", runs.len(), own_runs.1, html! { div.card.flush { (parts::run_table(own_runs.0, true)) } }))
        (section("Lessons", lessons.len(), own_lessons.1, html! { ul.card.rows { @for lesson in own_lessons.0 { (lesson) } } }))
    };
    Ok(Page { title: "Search".to_owned(), section: "", body })
}
