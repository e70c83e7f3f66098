//! One call for each row of a file. Every row is checked first, and each that writes has a key made of its values, so
//! the same command goes on where it was cut, even after rows were added, mended or moved.

use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::ops::ControlFlow;
use std::path::Path;

use serde_json::{Map, Value};
use trodden::{Callable, Memory, Slot, TypedCall};
use trodden_agent::{Goal, Pool, Preview, Report, Request, Status, Supervisor, Taken};
use trodden_formats::rows;
use trodden_page::text::{identifier, list, plain, quote, shorten};

use crate::acting::{IDLE_LIMIT, ended, exit_code, preview_code};
use crate::failure::{Failure, Result};
use crate::output::{self, count, printable};
use crate::parallel;
use crate::terminal::{Terminal, say};

/// After this many stops in a row for one and the same reason, the cause is not in the rows.
const MAX_SAME_STOPS: usize = 5;
const RESULT_COLUMNS: [&str; 6] = ["status", "reason", "answer", "record number", "record address", "files"];

pub struct Batch<'a> {
    memory: &'a Memory,
    tool: &'a Callable,
    parameters: Vec<Slot>,
    path: &'a Path,
    common: Request,
    rows: Vec<Row>,
}

struct Row {
    line: usize,
    /// Each parameter's cell, with secrets masked.
    cells: Vec<String>,
    /// Or what is wrong with the row.
    call: std::result::Result<TypedCall, String>,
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

impl<'a> Batch<'a> {
    /// `fixed` are the arguments that every row has.
    pub fn read(
        memory: &'a Memory,
        (tool, fixed): (&'a Callable, &Map<String, Value>),
        (path, takes_new_options): (&'a Path, bool),
        common: Request,
    ) -> Result<Self> {
        let parameters = tool.parameters();
        let hint =
            format!("give CSV with a header, or JSON Lines; {} takes {}", tool.name(), tool.parameters_in_words());
        let bad = |cause: &dyn std::fmt::Display| Failure::new(format!("{}: {cause}", path.display()), &hint);
        let text =
            trodden_formats::read_text(File::open(path).map_err(|error| bad(&error))?).map_err(
                |error| match error {
                    trodden_formats::Problem::Binary => bad(&"it is not text; save the sheet as CSV"),
                    error => bad(&error),
                },
            )?;
        let read = rows::read(&text, |name| tool.parameter_named(name).is_some()).map_err(|cause| bad(&cause))?;
        let mut columns: Vec<&String> =
            read.iter().flat_map(|row| &row.cells).flat_map(Map::keys).filter(|name| !name.is_empty()).collect();
        columns.sort();
        columns.dedup();
        let is_given =
            |at: usize| columns.iter().copied().chain(fixed.keys()).any(|name| tool.parameter_named(name) == Some(at));
        let lacking: Vec<_> = (0..parameters.len()).filter(|&at| !is_given(at)).map(|at| &parameters[at]).collect();
        let others: Vec<String> = columns
            .iter()
            .filter(|name| tool.parameter_named(name).is_none())
            .map(|name| quote(&shorten(&memory.secrets().mask(name), 40)))
            .collect();
        match lacking.iter().find(|own| own.is_required).or(lacking.first().filter(|_| !others.is_empty())) {
            _ if read.is_empty() => return Err(bad(&"it holds no row")),
            _ if columns.is_empty() => {}
            // One of the other columns may be meant for it.
            Some(lacked) if !others.is_empty() => {
                return Err(bad(&format!("no column is for {}, and {} can't be placed", lacked.name, list(&others))));
            }
            Some(lacked) => return Err(bad(&format!("no column is for {}", lacked.name))),
            None if !others.is_empty() => {
                say(&format!("note: no parameter takes {}, which is left out\n", printable(&list(&others))))
            }
            None => {}
        }
        let row = |rows::Row { line, cells }| {
            let arguments = cells.map(|mut cells: Map<String, Value>| {
                cells.retain(|name, _| tool.parameter_named(name).is_some());
                let is_filled = |at: Option<usize>| {
                    cells.iter().any(|(name, cell)| tool.parameter_named(name) == at && !cell.is_null() && cell != "")
                };
                let defaults: Vec<_> =
                    fixed.clone().into_iter().filter(|(name, _)| !is_filled(tool.parameter_named(name))).collect();
                cells.into_iter().chain(defaults).collect::<Map<_, _>>()
            });
            let cell = |at: usize| {
                let own = arguments
                    .iter()
                    .flatten()
                    .rfind(|(name, cell)| tool.parameter_named(name) == Some(at) && !cell.is_null());
                memory.secrets().mask(&own.map(|(_, cell)| trodden_page::text::of_json(cell)).unwrap_or_default())
            };
            let cells = (0..parameters.len()).map(cell).collect();
            Row {
                line,
                cells,
                call: arguments.and_then(|given| {
                    memory.typed_call(tool, &given, takes_new_options).map_err(|error| error.to_string())
                }),
            }
        };
        let rows = read.into_iter().map(row).collect();
        Ok(Self { memory, tool, parameters, path, common, rows })
    }

    fn request(&self, call: &TypedCall) -> Request {
        Request { goal: Goal::of(call.clone(), None), retries_stop: true, ..self.common.clone() }
    }

    fn plans(&self) -> Result<Vec<Preview>> {
        let plan = |row: &Row| match &row.call {
            Ok(call) => Ok(trodden_agent::preview(self.memory, &self.request(call))?),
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
        let arguments = row.call.as_ref().map_or_else(|_| cells(), |call| call.arguments(self.memory));
        output::with(&output::with(result, "line", &row.line), "arguments", &arguments)
    }

    pub fn preview(&self, is_json: bool) -> Result {
        let plans = self.plans()?;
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

    fn results_file(&self, path: &Path) -> Result<File> {
        let bad = |cause: &dyn std::fmt::Display| {
            Failure::new(format!("{}: {cause}", path.display()), "give --results another file")
        };
        if path.canonicalize().is_ok_and(|own| self.path.canonicalize().is_ok_and(|rows| own == rows)) {
            return Err(bad(&"the results would replace the rows"));
        }
        let names = self.parameters.iter().map(|own| own.name.as_str());
        let head = [rows::TABLE_START.as_bytes(), &rows::line(["line"].into_iter().chain(names).chain(RESULT_COLUMNS))]
            .concat();
        File::create(path).and_then(|mut file| file.write_all(&head).map(|()| file)).map_err(|error| bad(&error))
    }

    /// The call of each row that can be called, with that row's index and its key.
    fn calls(&self, plans: &[Preview]) -> Vec<(usize, &TypedCall, Option<String>)> {
        let file_name = || self.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let name = self.common.key.clone().unwrap_or_else(file_name);
        let [app, origin] =
            [self.common.app.clone(), trodden_page::address::origin(&self.common.url)].map(Option::unwrap_or_default);
        let mut seen = HashMap::<String, usize>::new();
        let keyed = |at: usize| {
            let call = self.rows[at].call.as_ref().ok().filter(|_| plans[at].reason.is_none())?;
            let identity = identifier('c', &[&name, &app, &origin, &call.identity(self.memory)]);
            let number = *seen.entry(identity.clone()).and_modify(|number| *number += 1).or_insert(1);
            Some((at, call, self.tool.writes().then(|| format!("row-{}-{number}", &identity[2..]))))
        };
        (0..self.rows.len()).filter_map(keyed).collect()
    }

    /// The cells of a row that name the record which it changes.
    fn records(&self, row: &Row) -> Vec<String> {
        let named = self.parameters.iter().zip(&row.cells).filter(|(own, _)| own.names_record && self.tool.writes());
        let record: Vec<String> = named.map(|(_, cell)| plain(cell)).collect();
        (!record.is_empty()).then(|| record.join("\n")).into_iter().collect()
    }

    /// Calls the rows in `workers` browsers, and gives `keep` each row's result in the order of the file.
    fn call_all(
        &self,
        terminal: &Terminal,
        workers: usize,
        mut keep: impl FnMut(&Row, &Report) -> std::io::Result<()>,
    ) -> Result<Vec<Report>> {
        let (plans, pool) = (self.plans()?, Pool::new(workers, IDLE_LIMIT));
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
        let calls = self.calls(&plans);
        let work = |job: usize| {
            let (_, call, key) = &calls[job];
            let request = Request { key: key.clone(), pool: Some(pool.clone()), ..self.request(call) };
            trodden_agent::run(
                self.memory,
                &request,
                &mut Quiet(Terminal { check: terminal.check.clone(), ..*terminal }),
            )
        };
        let (mut kept, mut same_stops, mut failure) = (0, Vec::<String>::new(), None);
        let mut keep_ended = |reports: &[Option<Report>]| {
            while let Some(Some(report)) = reports.get(kept) {
                keep(&self.rows[kept], report)?;
                kept += 1;
            }
            std::io::Result::Ok(())
        };
        let records: Vec<Vec<String>> = calls.iter().map(|(at, ..)| self.records(&self.rows[*at])).collect();
        parallel::each(&records, workers, work, |job, result| {
            let (at, line) = (calls[job].0, self.rows[calls[job].0].line);
            match result {
                Ok(report) => {
                    let before = if report.repeated { "From before. " } else { "" };
                    say(&format!(
                        "[{}/{}] Line {line}: {before}{}\n",
                        at + 1,
                        self.rows.len(),
                        printable(&report.headline())
                    ));
                    same_stops.retain(|reason| report.status == Status::Stopped && *reason == report.reason);
                    same_stops.extend((report.status == Status::Stopped).then(|| report.reason.clone()));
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
        let reports = self.call_all(terminal, workers, keep)?;
        let printed = match is_json {
            true => output::json(
                &self.rows.iter().zip(&reports).map(|(row, report)| self.json(row, report)).collect::<Vec<_>>(),
            ),
            false => output::lines(self.summary(&reports)),
        };
        ended(printed, reports.iter().map(|report| exit_code(report.status)).max().unwrap_or(0))
    }

    /// The rows that have an answer or were not done, and the counts.
    fn summary(&self, reports: &[Report]) -> Vec<String> {
        let line = |(row, report): (&Row, &Report)| {
            let said = if report.status == Status::Done { report.answer.clone()? } else { report.headline() };
            Some(format!("Line {} ({}): {said}", row.line, shorten(&row.cells.join(", "), 60)))
        };
        let among = |test: fn(&Report) -> bool| reports.iter().filter(|report| test(report)).count();
        let (done, repeated) =
            (among(|own| own.status == Status::Done), among(|own| own.status == Status::Done && own.repeated));
        let notes = [
            Some(format!("{done} of {} done.", count(reports.len(), "row"))),
            (repeated > 0)
                .then(|| format!("{repeated} of them had been done before. To do them anew, give --key another name.")),
            (among(|own| own.status == Status::Stopped) > 0)
                .then(|| "The same command tries the rows that stopped again, and no other.".to_owned()),
            (among(|own| own.status == Status::Unknown) > 0).then(|| {
                "Look at the app's records for each unknown outcome, and settle it with `trodden resolve`.".to_owned()
            }),
        ];
        self.rows.iter().zip(reports).filter_map(line).chain(notes.into_iter().flatten()).collect()
    }
}

fn result_line(row: &Row, report: &Report) -> Vec<u8> {
    let (line, status) = (row.line.to_string(), format!("{:?}", report.status).to_lowercase());
    let files: Vec<String> = report.downloads.iter().map(|file| file.display().to_string()).collect();
    let (record, files) = (report.record.as_ref(), files.join("\n"));
    let known = [
        report.answer.as_ref(),
        record.and_then(|own| own.number.as_ref()),
        record.and_then(|own| own.address.as_ref()),
    ];
    let cells = [&line].into_iter().chain(&row.cells).chain([&status, &report.reason]).map(String::as_str);
    rows::line(cells.chain(known.map(|cell| cell.map_or("", String::as_str))).chain([files.as_str()]))
}
