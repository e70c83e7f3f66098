//! One call for each row of a file. Every row is checked first, and the same command goes on where it was cut, even after
//! rows were added, mended or moved.

mod jobs;
mod reading;
mod results;

use std::io::Write;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use serde_json::Value;
use trodden::{Begun, Callable, Meant, Memory, Slot, TypedCall};
use trodden_agent::{Goal, Pool, Preview, Report, Request, Status, StopKind, Stopped, Supervisor, Taken, result_under};

use crate::acting::{IDLE_LIMIT, ended, exit_code, preview_code};
use crate::failure::{Failure, Result};
use crate::output::{self, count, printable};
use crate::parallel;
use crate::terminal::{Terminal, say};
use jobs::{Job, Jobs};
use results::result_line;

/// After this many stops in a row for one and the same reason, the cause is not in the rows.
const MAX_SAME_STOPS: usize = 5;

pub struct Batch<'a> {
    memory: &'a Memory,
    tool: &'a Callable,
    parameters: Vec<Slot>,
    path: &'a Path,
    common: Request,
    meant: Meant,
    rows: Vec<Row>,
}

struct Row {
    line: usize,
    /// Each parameter's cell, with secrets masked.
    cells: Vec<String>,
    /// Who signs in for it, and the secrets that it brings.
    username: Option<String>,
    secrets: Vec<(String, String)>,
    /// With what is equal for equal rows. Or what is wrong with the row.
    call: std::result::Result<(TypedCall, String), String>,
}

/// A row's steps would bury the progress, so only its questions and its check reach the terminal.
struct Quiet(Terminal);

impl Supervisor for Quiet {
    fn took(&mut self, _: &Taken) {}

    fn note(&mut self, _: &str) {}

    fn asks(&self) -> bool {
        self.0.asks()
    }

    fn allows(&mut self, write: &str) -> bool {
        self.0.allows(write)
    }

    fn check(&mut self, report: &Report) -> Option<bool> {
        self.0.check(report)
    }
}

impl Batch<'_> {
    fn request(&self, row: &Row, call: &TypedCall) -> (Memory, Request) {
        let mut request = Request { goal: Goal::of(call.clone(), None), retries_stop: true, ..self.common.clone() };
        request.values.extend(row.username.clone().map(|user| ("username".to_owned(), user)));
        (row.secrets.iter().fold(self.memory.clone(), |memory, (name, value)| memory.with_secret(name, value)), request)
    }

    fn plans(&self) -> Result<Vec<Preview>> {
        let plan = |row: &Row| match &row.call {
            Ok((call, _)) => {
                let (memory, request) = self.request(row, call);
                Ok(trodden_agent::preview(&memory, &request)?)
            }
            Err(reason) => Ok(Preview {
                app: self.common.app.clone().unwrap_or_default(),
                reason: Some(reason.clone()),
                ..Preview::default()
            }),
        };
        self.rows.iter().map(plan).collect()
    }

    /// A result with the line of its row, and that row's cells.
    fn json(&self, row: &Row, result: &impl serde::Serialize) -> Value {
        let names = self.parameters.iter().map(|own| own.name.clone());
        let cells = || {
            names
                .zip(&row.cells)
                .filter(|(_, cell)| !cell.is_empty())
                .map(|(name, cell)| (name, cell.as_str().into()))
                .collect()
        };
        let arguments = row.call.as_ref().map_or_else(|_| cells(), |(call, _)| call.arguments(self.memory));
        output::with(&output::with(result, "line", &row.line), "arguments", &arguments)
    }

    pub fn preview(&self, is_json: bool) -> Result {
        let mut plans = self.plans()?;
        let mut jobs = self.jobs(&plans, true)?;
        self.ask_which(&jobs, &mut plans)?;
        self.carry_progress(&mut jobs, &mut plans, true)?;
        let line = |(row, plan): (&Row, &Preview)| match (&plan.reason, plan.plan.last()) {
            (None, Some(part)) => format!("Line {}: {}", row.line, part.task),
            (reason, _) => format!("Line {} would stop: {}.", row.line, reason.as_deref().unwrap_or_default()),
        };
        let sound = plans.iter().filter(|plan| plan.reason.is_none()).count();
        let total = format!("{sound} of {} can be called. Nothing was done.", count(plans.len(), "row"));
        let printed = match is_json {
            true => {
                output::json(&self.rows.iter().zip(&plans).map(|(row, plan)| self.json(row, plan)).collect::<Vec<_>>())
            }
            false => output::lines(self.rows.iter().zip(&plans).map(line).chain([total])),
        };
        ended(printed, plans.iter().map(preview_code).max().unwrap_or(0))
    }

    /// `undone` are the earlier jobs that would change their record if the file were called again.
    fn call(
        &self,
        job: &Job,
        undone: &[&Job],
        pool: &Pool,
        terminal: &Terminal,
    ) -> std::result::Result<Report, trodden_agent::Error> {
        if let Some((report, at)) = job.key.as_ref().map(|key| result_under(self.memory, key)).transpose()?.flatten() {
            let reason = if report.status == Status::Done {
                format!("it was done before, at {at}")
            } else {
                report.reason.clone()
            };
            return Ok(Report { reason, ..report });
        } else if let Some(earlier) = undone.iter().find(|earlier| earlier.may_share_record(job)) {
            let reason =
                format!("it waits for line {}, which may be about the same record", self.rows[earlier.at].line);
            return Ok(Report {
                app: self.app(),
                reason,
                stop: Some(Stopped::of(StopKind::Declined)),
                ..Report::default()
            });
        }
        let (memory, request) = self.request(&self.rows[job.at], job.call);
        let request = Request { key: job.key.clone(), pool: Some(pool.clone()), ..request };
        trodden_agent::run(&memory, &request, &mut Quiet(Terminal { check: terminal.check.clone(), ..*terminal }))
    }

    /// Calls the rows in `workers` browsers, and gives `keep` each row's result in the order of the file.
    fn call_all(
        &self,
        (plans, jobs): (&[Preview], &Jobs),
        (terminal, workers): (&Terminal, usize),
        mut keep: impl FnMut(&Row, &Report) -> std::io::Result<()>,
    ) -> Result<Vec<Report>> {
        // A browser serves one tool.
        let tools = if let Callable::Program(program) = self.tool {
            program.calls.len() + program.calls.iter().flat_map(|own| &own.unless).count()
        } else {
            0
        };
        let (pool, undone) = (Pool::new(workers * tools.max(1), IDLE_LIMIT), Mutex::new(Vec::<&Job>::new()));
        let undone = || undone.lock().unwrap_or_else(PoisonError::into_inner);
        let keeps_order = jobs.begun.is_some() && self.memory.tool(Some(&self.app()), self.tool.name())?.destructive;
        let untried = |at: usize, reason: &str| Report {
            app: plans[at].app.clone(),
            reason: reason.to_owned(),
            ..Report::default()
        };
        let mut reports: Vec<Option<Report>> =
            plans.iter().enumerate().map(|(at, plan)| Some(untried(at, plan.reason.as_ref()?))).collect();
        for (row, report) in self.rows.iter().zip(&reports).filter_map(|(row, report)| Some((row, report.as_ref()?))) {
            say(&format!("Line {} is left out: {}.\n", row.line, printable(&report.reason)));
        }
        let work = |job: usize| {
            let earlier = undone().clone();
            self.call(&jobs.jobs[job], &earlier, &pool, terminal)
        };
        let (mut kept, mut same_stops, mut failure) = (0, Vec::<String>::new(), None);
        let mut keep_ended = |reports: &[Option<Report>]| {
            while let Some(Some(report)) = reports.get(kept) {
                keep(&self.rows[kept], report)?;
                kept += 1;
            }
            std::io::Result::Ok(())
        };
        parallel::each(&jobs.turns(), workers, work, |job, result| {
            let (job, at) = (&jobs.jobs[job], jobs.jobs[job].at);
            let line = self.rows[at].line;
            match result {
                Ok(report) => {
                    // A row that names no record holds up none, and one that has written is over.
                    let names_nothing = report.stop.as_ref().is_some_and(|stop| stop.kind == StopKind::NoRecord);
                    let is_open = report.status == Status::Unknown
                        || report.status == Status::Stopped && report.writes.is_empty();
                    if keeps_order && is_open && !names_nothing {
                        undone().push(job);
                    }
                    say(&format!("[{}/{}] Line {line}: {}\n", at + 1, self.rows.len(), printable(&report.headline())));
                    same_stops.retain(|reason| report.status == Status::Stopped && *reason == report.reason);
                    if report.status == Status::Stopped {
                        same_stops.push(report.reason.clone());
                    }
                    reports[at] = Some(report);
                    failure = failure.take().or(keep_ended(&reports).err().map(Failure::from));
                }
                Err(error) => {
                    let hint = format!("{}; the same command goes on from there", error.hint().unwrap_or("mend that"));
                    failure = Some(Failure::new(format!("{}:{line}: {error}", self.path.display()), hint));
                }
            }
            let is_cut = failure.is_some() || same_stops.len() >= MAX_SAME_STOPS || self.common.is_called_off();
            if is_cut { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        failure.map_or(Ok(()), Err)?;
        let cut = match self.common.is_called_off() {
            true => "it was not tried, since the command was called off".to_owned(),
            false => format!("it was not tried, since {MAX_SAME_STOPS} rows in turn had stopped for one reason"),
        };
        reports.iter_mut().enumerate().for_each(|(at, report)| _ = report.get_or_insert_with(|| untried(at, &cut)));
        keep_ended(&reports)?;
        Ok(reports.into_iter().flatten().collect())
    }

    pub fn run(&self, terminal: &Terminal, workers: usize, results: Option<&Path>, is_json: bool) -> Result {
        let mut file = results.map(|path| self.results_file(path)).transpose()?;
        let keep =
            |row: &Row, report: &Report| file.iter_mut().try_for_each(|file| file.write_all(&result_line(row, report)));
        let mut plans = self.plans()?;
        let mut jobs = self.jobs(&plans, false)?;
        let is_unclear = self.ask_which(&jobs, &mut plans)?;
        jobs.jobs.retain(|_| !is_unclear);
        self.carry_progress(&mut jobs, &mut plans, false)?;
        let reports = self.call_all((&plans, &jobs), (terminal, workers), keep)?;
        if let Some(Begun::As(name)) =
            jobs.begun.as_ref().filter(|_| reports.iter().all(|own| own.status == Status::Done))
        {
            self.memory.finish_batch(&self.app(), name)?;
        }
        let printed = match is_json {
            true => output::json(
                &self.rows.iter().zip(&reports).map(|(row, report)| self.json(row, report)).collect::<Vec<_>>(),
            ),
            false => output::lines(self.summary(&reports, is_unclear)),
        };
        ended(printed, reports.iter().map(|report| exit_code(report.status)).max().unwrap_or(0))
    }
}
