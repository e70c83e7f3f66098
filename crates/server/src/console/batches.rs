//! Files of rows and processes, with how far each row has come.

use std::collections::HashMap;

use maud::{Markup, html};
use trodden::{Batch, CallEntry, ProcessProgress, keys_by_line};
use trodden_agent::{Status, result_under};

use super::Fields;
use super::frame::Page;
use super::parts::{self, address, count};
use crate::access::Caller;
use crate::fault::{Fault, Kind, Result};

const ROWS_A_PAGE: usize = 200;
const SHOWN_BATCHES: usize = 20;
/// A row that has stopped and written nothing is known only from the trail, of which this much is read.
const TRAIL_READ: usize = 5000;

/// Where a row stands: a word, its tone, and the rest.
struct Standing(&'static str, &'static str, Markup);

struct Rows<'a> {
    caller: &'a Caller,
    /// The newest entry for each key.
    trail: HashMap<String, CallEntry>,
}

fn at_call(own: &ProcessProgress) -> Markup {
    let done: Vec<&str> = own.written.keys().map(String::as_str).filter(|name| *name != own.call).collect();
    html! {
        "at " @if let Some(run) = &own.run { (parts::run_link(run, &own.call)) } @else { (own.call) }
        @if !done.is_empty() { span.quiet { "; written: " (done.join(", ")) } }
    }
}

impl<'a> Rows<'a> {
    fn of(caller: &'a Caller, app: &str) -> Result<Self> {
        let entries = caller.memory.trail(Some(app), TRAIL_READ)?.into_iter().rev();
        Ok(Self { caller, trail: entries.filter_map(|own| Some((own.key.clone()?, own))).collect() })
    }

    fn standing(&self, key: &str) -> Result<Standing> {
        let link = |run: Option<&String>, words: &str| html! { @if let Some(run) = run { (parts::run_link(run, words)) } @else { (words) } };
        let last = self.trail.get(key);
        if let Some((report, _)) = result_under(&self.caller.memory, key)? {
            let words = report.writes.first().map_or(&report.reason, |own| &own.write);
            return Ok(match report.status {
                Status::Done => Standing(
                    "done",
                    "good",
                    link(report.run.as_ref().or(report.calls.first().and_then(|own| own.run.as_ref())), words),
                ),
                Status::Stopped => Standing("stopped", "warn", link(report.run.as_ref(), &report.reason)),
                Status::Unknown => Standing("outcome unknown", "bad", html! { a href="/inbox" { (words) } }),
            });
        }
        let underway = self.caller.memory.progress(key)?;
        let rest = underway.as_ref().map_or_else(
            || last.map_or(html! {}, |own| link(own.run.as_ref(), own.task.as_deref().unwrap_or("its last try"))),
            at_call,
        );
        Ok(match last.map(|own| own.outcome.as_str()) {
            None if underway.is_none() => Standing("not tried", "plain", rest),
            Some("begun") => Standing("under way or cut off", "info", rest),
            Some("unknown") => Standing("outcome unknown", "bad", rest),
            Some("done") => Standing("done", "good", rest),
            _ => Standing("stopped", "warn", rest),
        })
    }

    fn all(&self, batch: &Batch) -> Result<Vec<(usize, Standing)>> {
        keys_by_line(batch).into_iter().map(|(line, key)| Ok((line, self.standing(&key)?))).collect()
    }
}

fn tally(rows: &[(usize, Standing)]) -> Markup {
    let mut kinds: Vec<(&str, &str)> = rows.iter().map(|(_, own)| (own.0, own.1)).collect();
    kinds.sort_unstable();
    html! { @for same in kinds.chunk_by(|left, right| left == right) { span.badge.(same[0].1) { (same.len()) " " (same[0].0) } " " } }
}

fn one(caller: &Caller, Fields { app, id, page, .. }: &Fields) -> Result<Markup> {
    let missing = || Fault::new(Kind::NotFound, "there is no such batch", "only an app's last hundred are kept");
    let batch = caller.memory.batches(app)?.into_iter().find(|own| own.name == *id).ok_or_else(missing)?;
    let rows = Rows::of(caller, app)?.all(&batch)?;
    Ok(html! {
        p.crumbs { (parts::app_link(app)) " › batch" }
        h1 { (count(rows.len(), "row")) " for " (parts::tool_link(app, &batch.tool)) }
        p.lead { (parts::time(batch.at)) " " (tally(&rows)) }
        div.card.flush { table {
            thead { tr { th.number { "Line" } th { "State" } th { "Call" } } }
            tbody { @for (line, Standing(word, tone, rest)) in rows.iter().skip(page * ROWS_A_PAGE).take(ROWS_A_PAGE) {
                tr { td.number { (line) } td { span.badge.(tone) { (word) } } td { (rest) } }
            } }
        } }
        (parts::pages(&address("/batches", &[("app", app), ("id", id)]), *page, rows.len() > (page + 1) * ROWS_A_PAGE))
    })
}

fn list(caller: &Caller) -> Result<Markup> {
    let (mut batches, mut entries) = (Vec::new(), Vec::new());
    for known in caller.memory.apps()? {
        batches.extend(caller.memory.batches(&known.app)?.into_iter().map(|batch| (known.app.clone(), batch)));
    }
    batches.sort_by_key(|(_, batch)| std::cmp::Reverse(batch.at));
    for (app, batch) in batches.iter().take(SHOWN_BATCHES) {
        let state = if batch.is_finished {
            html! { span.badge.good { "finished" } }
        } else {
            tally(&Rows::of(caller, app)?.all(batch)?)
        };
        entries.push(html! {
            a href=(address("/batches", &[("app", app), ("id", &batch.name)])) { (count(batch.lines.len(), "row")) " for " (batch.tool) } " " (state)
            p.quiet { (app) " · " (parts::time(batch.at)) }
        });
    }
    let underway = caller.memory.unfinished_processes(None)?;
    Ok(html! {
        h1 { "Batches" }
        p.lead { "Files of rows, newest first. One that only asks or only sets states needs no memory, and is among the runs." }
        @if entries.is_empty() { p.card.empty { "No file of rows has been called. " code { "trodden call TOOL --rows FILE" } " does that." } }
        @else { ul.card.rows { @for entry in entries { li { (entry) } } } }
        @if !underway.is_empty() {
            h2 { "Processes that have not ended" }
            ul.card.rows { @for own in underway.iter().take(ROWS_A_PAGE) {
                li { (parts::tool_link(&own.app, &own.tool)) @if own.has_stopped { " stopped " } @else { " is " } (at_call(own)) p.quiet { (own.app) " · " (parts::time(own.at)) } }
            } }
        }
    })
}

pub fn draw(caller: &Caller, fields: &Fields) -> Result<Page> {
    let body = if fields.id.is_empty() { list(caller)? } else { one(caller, fields)? };
    Ok(Page { title: "Batches".to_owned(), section: "/batches", body })
}
