//! An app's tools, with how their calls have gone.

use maud::{Markup, html};
use trodden::{RunRow, Tool};
use trodden_page::run::Standing;

use super::frame::sentence;
use super::parts::{self, with_quotes, with_slots};
use super::tallies;

pub const FIGURES: [&str; 4] = ["Calls", "Succeeded", "Median time", "Model calls saved"];

pub const OF_A_PROCESS: &str = "A process counts with the tools that it calls.";

/// Those of the runs that called a tool, under any of its names.
pub fn calls_of(tool: &Tool, runs: &[RunRow]) -> Vec<RunRow> {
    let is_own = |name: &String| *name == tool.name || tool.former_names.contains(name);
    runs.iter().filter(|run| run.tools.iter().any(is_own)).cloned().collect()
}

/// In the order of [`FIGURES`]. An agent without memory asks its model at each step, so each step by memory saves a call.
/// A run that called several tools counts for each with an equal share.
pub fn figures(calls: &[RunRow]) -> [String; 4] {
    let done = || calls.iter().filter(|run| run.standing == Standing::Succeeded);
    let mut times: Vec<usize> = done().map(|run| run.millis / run.tools.len()).collect();
    times.sort_unstable();
    [
        calls.len().to_string(),
        tallies::percent(tallies::success(calls)),
        times.get(times.len() / 2).map_or_else(|| "–".to_owned(), |&median| parts::seconds(median)),
        done().map(|run| run.unaided.saturating_sub(run.model_calls) / run.tools.len()).sum::<usize>().to_string(),
    ]
}

pub fn readiness(tool: &Tool) -> Markup {
    html! { @if tool.awaits_approval { span.badge.warn { "awaits approval" } } @else if tool.ready { span.badge.good { "ready" } } @else { span.badge.warn { "not ready" } } }
}

pub fn problems(tool: &Tool) -> Markup {
    html! { @for problem in &tool.problems { p.notice.warn { (with_quotes(&sentence(problem))) } } }
}

pub fn table(tools: &[Tool], runs: &[RunRow]) -> Markup {
    html! {
        div.card.flush {
            table {
                thead { tr { th { "Tool" } th { "State" } @for name in FIGURES { th.number.wide { (name) } } } }
                tbody {
                    @for tool in tools {
                        tr {
                            td {
                                (parts::tool_link(&tool.app, &tool.name))
                                @if tool.writes { " " span.badge.plain { "writes" } }
                                p.quiet { (with_slots(&tool.description)) }
                                (problems(tool))
                            }
                            td { (readiness(tool)) }
                            @if tool.is_process { td.wide.quiet colspan=(FIGURES.len()) { (OF_A_PROCESS) } }
                            @else { @for figure in figures(&calls_of(tool, runs)) { td.number.wide { (figure) } } }
                        }
                    }
                }
            }
        }
    }
}
