//! The list of runs.

use maud::html;
use trodden_page::run::Standing;
use trodden_page::text::with_initial;

use super::Fields;
use super::frame::Page;
use super::parts::{self, address, standing_name};
use crate::access::Caller;
use crate::fault::Result;

const RUNS_A_PAGE: usize = 50;

pub fn draw(caller: &Caller, fields @ Fields { app, which, page, .. }: &Fields) -> Result<Page> {
    let only = fields.only_app();
    let is_wanted = |run: &trodden::RunRow| which.is_empty() || standing_name(run.standing) == which;
    let runs = caller.memory.newest_runs(only, is_wanted, fields.range(RUNS_A_PAGE))?;
    let list = |outcome: &str| address("/runs", &[("app", app), ("which", outcome)]);
    let tab = |outcome: &str| {
        (
            if outcome.is_empty() { "All".to_owned() } else { with_initial(outcome, true) },
            list(outcome),
            outcome == which,
        )
    };
    let body = html! {
        h1 { "Runs" @if only.is_some() { " of " (parts::app_link(app)) } }
        @if runs.is_empty() && *page == 0 && which.is_empty() { (parts::first_steps()) } @else {
            p.lead { "The last to be learned come first." }
            (parts::tabs("Outcomes", [""].into_iter().chain(Standing::ALL.map(standing_name)).map(tab)))
            @if runs.is_empty() { p.card.empty { "No run has this outcome." } } @else {
                div.card.flush { (parts::run_table(&runs[..runs.len().min(RUNS_A_PAGE)], only.is_none())) }
            }
            (parts::pages(&list(which), *page, runs.len() > RUNS_A_PAGE))
        }
    };
    Ok(Page { title: "Runs".to_owned(), section: "/runs", body })
}
