//! A file of tasks, done in order while memory grows. Each has a key, so a stream that was cut goes on where it was.

use std::path::Path;

use serde::{Deserialize, Serialize};
use trodden::Memory;
use trodden_agent::{Goal, Pool, Report, Request, Status};
use trodden_page::text::identifier;

use crate::acting::{IDLE_LIMIT, STOPPED, ended, exit_code, plan, preview_code};
use crate::curve::{Chart, draw};
use crate::failure::{Failure, Result};
use crate::output::{self, count, printable};
use crate::terminal::{Terminal, say};

/// How many apps and users of a file keep a browser.
const MAX_BROWSERS: usize = 4;

/// A line that is a JSON object may differ from the command line in these.
#[derive(Default, Deserialize)]
struct Line {
    task: String,
    url: Option<String>,
    app: Option<String>,
    check: Option<String>,
}

#[derive(Serialize)]
struct Row {
    task: String,
    #[serde(flatten)]
    report: Report,
}

/// Each task with the number of its line. One bad line means that no task is begun.
fn read(path: &Path, has_url: bool) -> Result<Vec<(usize, Line)>> {
    let hint = r#"give a task a line, as plain text or as {"task", "url", "app", "check"}"#;
    let bad = |place: String, cause: &dyn std::fmt::Display| {
        Failure::new(format!("{}{place}: {cause}", path.display()), hint)
    };
    let file = std::fs::File::open(path).map_err(|error| bad(String::new(), &error))?;
    let text = trodden_formats::read_text(file).map_err(|error| bad(String::new(), &error))?;
    let lines = text.split("\r\n").flat_map(|line| line.split(['\n', '\r'])).map(str::trim).zip(1..);
    let read = |(text, number): (&str, usize)| {
        let line = match text.starts_with(['{', '[']) {
            true => serde_json::from_str(text).map_err(|error| {
                bad(format!(":{number}"), &format!("it is no task's JSON object (column {})", error.column()))
            })?,
            false => Line { task: text.to_owned(), ..Line::default() },
        };
        match &line {
            Line { task, .. } if task.trim().is_empty() => Err(bad(format!(":{number}"), &"the task is empty")),
            Line { url: None, .. } if !has_url => {
                Err(bad(format!(":{number}"), &"the task has no `url`, and there is no --url"))
            }
            _ => Ok((number, line)),
        }
    };
    let tasks =
        lines.filter(|(text, _)| !text.is_empty() && !text.starts_with('#')).map(read).collect::<Result<Vec<_>>>()?;
    if tasks.is_empty() { Err(bad(String::new(), &"it holds no task")) } else { Ok(tasks) }
}

impl Line {
    fn request(&self, common: &Request) -> Request {
        Request {
            goal: Goal::Task(self.task.clone()),
            app: self.app.clone().or_else(|| common.app.clone()),
            allowed: common.allowed.iter().chain(&self.url).cloned().collect(),
            url: self.url.clone().unwrap_or_else(|| common.url.clone()),
            ..common.clone()
        }
    }
}

/// Prints each task's plan, by what memory knows now.
pub fn preview(memory: &Memory, path: &Path, common: &Request, is_json: bool) -> Result {
    let mut previews = Vec::new();
    for (number, line) in read(path, true)? {
        let preview = trodden_agent::preview(memory, &line.request(common)).map_err(|error| {
            Failure::new(format!("{}:{number}: {error}", path.display()), error.hint().unwrap_or("mend that line"))
        })?;
        previews.push((number, memory.secrets().mask(&line.task), preview));
    }
    let printed = match is_json {
        true => output::json(
            &previews.iter().map(|(_, task, preview)| output::with(preview, "task", task)).collect::<Vec<_>>(),
        ),
        false => output::lines(previews.iter().flat_map(|(number, task, preview)| {
            [format!("Line {number}: {task}")]
                .into_iter()
                .chain(plan(preview).into_iter().map(|line| format!("  {line}")))
        })),
    };
    ended(printed, previews.iter().map(|(.., preview)| preview_code(preview)).max().unwrap_or(0))
}

pub fn run(
    memory: &Memory,
    path: &Path,
    common: &Request,
    terminal: &Terminal,
    curve: Option<&Path>,
    is_json: bool,
) -> Result {
    let tasks = read(path, !common.url.is_empty())?;
    let file_name = || path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let name =
        common.key.clone().unwrap_or_else(file_name) + if common.allowance.uses_memory { "" } else { "/no-memory" };
    let pool = Pool::new(MAX_BROWSERS, IDLE_LIMIT);
    let (mut rows, mut seen): (Vec<Row>, Vec<&str>) = Default::default();
    for (number, line) in &tasks {
        let url = line.url.as_ref().unwrap_or(&common.url);
        let task = memory.secrets().mask(&line.task);
        let place = format!("{:?} {url}", line.app.as_ref().or(common.app.as_ref()));
        // A key is of the task and its place and not of its line, so that adding a line does no task twice.
        let key = format!(
            "{name}/{}/{}",
            identifier('t', &[&task, &place]),
            1 + seen.iter().filter(|task| **task == line.task).count()
        );
        seen.push(&line.task);
        let request = Request { key: Some(key), pool: Some(pool.clone()), ..line.request(common) };
        say(&format!("Task {} of {}: {}\n", rows.len() + 1, tasks.len(), printable(&task)));
        let mut terminal =
            Terminal { check: line.check.clone().or_else(|| terminal.check.clone()), steps: 0, ..*terminal };
        let report = trodden_agent::run(memory, &request, &mut terminal).map_err(|error| {
            Failure::new(
                format!("{}:{number}: {error}", path.display()),
                format!("{}; the same command goes on from there", error.hint().unwrap_or("mend that")),
            )
        })?;
        say(&format!("     {}{}\n", if report.repeated { "From before: " } else { "" }, printable(&report.reason)));
        let is_cut = report.interrupted && report.model_tokens == 0;
        rows.push(Row { task, report });
        if is_cut {
            say("The model is away, so the stream ends here. The same command goes on from this task.\n");
            break;
        } else if common.is_called_off() {
            say("It was called off. The same command goes on from here.\n");
            break;
        }
    }
    let printed = if is_json { output::json(&rows) } else { output::lines(table(&rows)) };
    curve.map(|path| draw(path, "tasks", &charts(&rows))).transpose()?;
    let left_over = if rows.len() < tasks.len() { STOPPED } else { 0 };
    ended(printed, rows.iter().map(|row| exit_code(row.report.status)).fold(left_over, u8::max))
}

fn table(rows: &[Row]) -> Vec<String> {
    let line = |(Row { task, report }, number): (&Row, usize)| {
        let status = format!("{:?}", report.status).to_lowercase() + if report.verified { ", verified" } else { "" };
        let figures = [report.steps, report.model_calls, report.model_tokens].map(|figure| figure.to_string());
        [&[number.to_string(), status][..], &figures, std::slice::from_ref(task)].concat()
    };
    let header = ["", "status", "steps", "model calls", "tokens", "task"].map(str::to_owned).to_vec();
    let sum = |read: fn(&Report) -> usize| rows.iter().map(|row| read(&row.report)).sum::<usize>();
    let total = format!(
        "{} of {} done, in {}, {} and {}.",
        sum(|report| usize::from(report.status == Status::Done)),
        rows.len(),
        count(sum(|report| report.steps), "step"),
        count(sum(|report| report.model_calls), "model call"),
        count(sum(|report| report.model_tokens), "token")
    );
    let repeated = sum(|report| usize::from(report.repeated));
    let note = (repeated > 0)
        .then(|| format!("{repeated} of them had been done before. To do them anew, give --key another name."));
    let lines = output::table(&[header].into_iter().chain(rows.iter().zip(1..).map(line)).collect::<Vec<_>>(), "");
    lines.into_iter().chain([String::new(), total]).chain(note).collect()
}

fn charts(rows: &[Row]) -> [Chart<'static>; 3] {
    let each = |read: fn(&Report) -> usize| {
        rows.iter().zip(1..).map(|(row, number)| (number, read(&row.report) as f32)).collect()
    };
    let done = |number: usize| rows[..number].iter().filter(|row| row.report.status == Status::Done).count() as f32;
    let success = (1..=rows.len()).map(|number| (number, 100.0 * done(number) / number as f32)).collect();
    [
        Chart { title: "Tasks done so far", is_percent: true, lines: vec![("success", success)] },
        Chart {
            title: "Steps and model calls of each task",
            is_percent: false,
            lines: vec![("steps", each(|report| report.steps)), ("model calls", each(|report| report.model_calls))],
        },
        Chart {
            title: "Tokens of each task",
            is_percent: false,
            lines: vec![("tokens", each(|report| report.model_tokens))],
        },
    ]
}
