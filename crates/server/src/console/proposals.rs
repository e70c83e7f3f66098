//! Tasks in unknown words that stopped with proposals, which nobody has confirmed.

use maud::{Markup, html};
use trodden::RunRow;
use trodden_page::run::{Standing, ToolCall};
use trodden_page::text::quote;

use super::Fields;
use super::frame::Page;
use super::parts::{self, address, with_quotes};
use crate::access::Caller;
use crate::fault::Result;

const TASKS_A_PAGE: usize = 20;

/// The newest stopped run of each task that has proposals, with those.
pub fn waiting(caller: &Caller, app: Option<&str>, count: usize) -> Result<Vec<(RunRow, Vec<Vec<ToolCall>>)>> {
    let may_have_proposals = |run: &RunRow| run.standing == Standing::Stopped && run.steps == 0 && run.tools.is_empty();
    let (memory, mut seen, mut waiting) = (&caller.memory, std::collections::HashSet::new(), Vec::new());
    for row in memory.newest_runs(app, may_have_proposals, 0..usize::MAX)? {
        if waiting.len() < count && seen.insert((row.app.clone(), row.task.clone())) {
            let run = memory.stored_run(&row.id)?.0;
            let proposals = run.report.map(|report| report.proposals).unwrap_or_default();
            if !proposals.is_empty() && memory.is_unknown_wording(&row.app, &run.task)? {
                waiting.push((row, proposals));
            }
        }
    }
    Ok(waiting)
}

pub fn draw(caller: &Caller, fields: &Fields) -> Result<Page> {
    let range = fields.range(TASKS_A_PAGE);
    let waiting = waiting(caller, fields.only_app(), range.end)?;
    let body = html! {
        h1 { "Proposals" @if let Some(app) = fields.only_app() { " for " (parts::app_link(app)) } }
        p.lead { "These tasks stopped because their words are new. Say what one means, and tasks in those words run unattended from then on. Nothing is run now." }
        @if fields.command == "taught" { p.notice.good role="status" { "The wording has been learned. To take that back, forget the newest of " a href=(address("/runs", &[("app", &fields.app)])) { "the runs" } "." } }
        @if waiting.is_empty() { p.card.empty { "No proposal is waiting." } } @else {
            ul.card.rows {
                @for (run, proposals) in waiting.iter().skip(range.start).take(TASKS_A_PAGE) {
                    li {
                        p { (parts::run_link(&run.id, &run.task)) span.quiet { " in " (run.app) ", " (parts::time(run.at)) } }
                        (choices(caller, (&run.app, &run.id), proposals))
                    }
                }
            }
            (parts::pages(&address("/proposals", &[("app", &fields.app)]), fields.page, waiting.len() == range.end))
        }
    };
    Ok(Page { title: "Proposals".to_owned(), section: "/inbox", body })
}

pub fn choices(caller: &Caller, (app, run): (&str, &str), proposals: &[Vec<ToolCall>]) -> Markup {
    html! {
        @for (number, proposal) in proposals.iter().enumerate() {
            div.spread.choice {
                (calls(app, proposal))
                (parts::if_writer(caller, parts::command(&[("id", run), ("number", &number.to_string())], "teach", "It means this", "")))
            }
        }
    }
}

pub fn calls(app: &str, calls: &[ToolCall]) -> Markup {
    html! {
        span {
            @for (at, call) in calls.iter().enumerate() {
                @if at > 0 { "; then " }
                (parts::tool_link(app, &call.tool))
                @for (name, value) in &call.arguments { " " var { (name) } " " (with_quotes(&quote(value))) }
            }
        }
    }
}
