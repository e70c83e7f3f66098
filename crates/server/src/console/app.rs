//! One app: its tools, its figures and its memory tree.

use maud::html;

use super::frame::Page;
use super::parts::{self, address, count};
use super::{Fields, tallies, tools, tree};
use crate::access::Caller;
use crate::fault::Result;

const INTENTS_A_PAGE: usize = 8;
/// How many workflows are listed before the rest of a long list is folded away.
const LISTED: usize = 15;
const LATEST_RUNS: usize = 8;

pub fn draw(caller: &Caller, Fields { app, page, .. }: &Fields) -> Result<Page> {
    let (memory, page) = (&caller.memory, *page);
    let (index, runs, origins, mut workflows) =
        (memory.app_index(app)?, tallies::runs_of(caller, app)?, memory.origins(app)?, memory.list(Some(app))?);
    let tools = memory.tools(Some(app))?;
    workflows.sort_by_key(|workflow| workflow.status == trodden::Status::Trusted);
    let mut intents: Vec<_> = index.memory.intents.values().collect();
    intents.sort_by_cached_key(|intent| (std::cmp::Reverse(intent.successes), intent.description()));
    let shown: Vec<_> = intents.iter().copied().skip(page * INTENTS_A_PAGE).take(INTENTS_A_PAGE).collect();
    let (first, rest) = workflows.split_at(if workflows.len() > 2 * LISTED { LISTED } else { workflows.len() });
    let body = html! {
        h1 { (app) }
        p.lead { (count(tools.len(), "tool")) " and " (count(workflows.len(), "workflow")) @if !origins.is_empty() { ", at " (origins.join(", ")) } "." }
        @if !tools.is_empty() { h2 { "Tools" } (tools::table(&tools, &runs)) }
        h2 { "Runs" }
        div.card.halves { (tallies::figures(&runs)) (tallies::curve(&runs)) }
        h2 #tree { "Memory tree" }
        @if intents.is_empty() {
            p.card.empty { "No run of this app has succeeded yet. Show it a task with " code { "trodden record" } ", or correct the verdict of a run below." }
        } @else {
            p.quiet { "Each intent is a kind of task. Its lines lead to the workflows that carry it out, which intents share." }
            div.card.scroll tabindex="0" role="region" aria-labelledby="tree" { (tree::draw(&index.memory, &shown)) }
            (parts::pages(&address("/app", &[("app", app)]), page, intents.len() > (page + 1) * INTENTS_A_PAGE))
        }
        @if !workflows.is_empty() {
            h2 { "Workflows" }
            div.card.flush {
                (parts::workflow_table(first, false))
                @if !rest.is_empty() { details.rest { summary { (rest.len()) " more" } (parts::workflow_table(rest, false)) } }
            }
        }
        h2 { "Latest runs" }
        div.card.flush { (parts::run_table(&runs[..runs.len().min(LATEST_RUNS)], false)) }
        p.actions {
            @for (path, name) in [("/runs", "All runs"), ("/proposals", "Proposals"), ("/lessons", "Lessons"), ("/try", "Try a task")] { a.button href=(address(path, &[("app", app)])) { (name) } }
        }
    };
    Ok(Page { title: app.clone(), section: "/", body })
}
