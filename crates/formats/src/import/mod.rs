//! The files of other tools, each known by its content and read by a module of its own.
//!
//! A step that can't be carried over gets a note. If it may have changed the page, it also stays in the run under its
//! own name, so that the workflow around it is never replayed without it.

pub(crate) mod awm;
mod browser_use;
mod chrome_recorder;
mod element;
mod mind2web;
pub(crate) mod playwright_mcp;
mod playwright_network;
pub(crate) mod playwright_trace;
mod selenium;

use serde_json::Value;
use trodden_page::run::limits;
use trodden_page::text::{composed, shorten};
use trodden_page::{Action, Element, Evidence, Outcome, Page, Run, RunStep};

use crate::{Problem, runs};

/// What a file may lack.
#[derive(Clone, Debug, Default)]
pub struct Given {
    /// It also takes the place of a recording's title.
    pub task: Option<String>,
    pub app: Option<String>,
    pub outcome: Option<Outcome>,
}

/// A run, and what could not be carried over into it. No note holds a value, which may be a secret.
#[derive(Debug, Default)]
pub struct Entry {
    pub run: Run,
    pub notes: Vec<String>,
    passed_over: Vec<String>,
    /// What the recording is called, which serves as its task if nothing better is given.
    title: String,
    /// What its kind of file says of the outcome, which is less than the user's word.
    presumed: Option<Outcome>,
}

const BY_A_PERSON: Option<Outcome> = Some(Outcome { success: true, evidence: Evidence::Person });

/// A string, or a number as a spreadsheet may have left it.
fn text(value: &Value) -> String {
    match value {
        Value::String(text) => composed(text.clone()),
        Value::Number(number) => number.to_string(),
        _ => String::new(),
    }
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn page_at(url: &str) -> Option<Page> {
    url.starts_with("http").then(|| Page { url: url.to_owned(), ..Page::default() })
}

impl Entry {
    fn push(&mut self, action: Action, target: Option<Element>, value: Option<String>) -> &mut RunStep {
        let at = self.run.steps.len();
        self.run.steps.push(RunStep { action, target, value, ..RunStep::default() });
        &mut self.run.steps[at]
    }

    /// Notes a step that has no bearing on the route, such as a wait or an assertion.
    fn pass_over(&mut self, name: &str) {
        let name = shorten(name, 40);
        self.passed_over.extend((!self.passed_over.contains(&name)).then_some(name));
    }

    /// Notes a step that may have changed the page in a way that the run format can't say.
    fn cannot_carry(&mut self, name: &str, target: Option<Element>) {
        let name = shorten(name, 40);
        self.notes.push(format!("step {}, {name}, can't be replayed", self.run.steps.len() + 1));
        let target = target.unwrap_or_else(|| Element { role: "document".to_owned(), ..Element::default() });
        self.push(Action::Other(name.to_lowercase()), Some(target), None);
    }

    /// Opens an address. Where a run begins is its first page and no step.
    fn visit(&mut self, url: &str) {
        if self.run.steps.is_empty() {
            self.run.final_page = page_at(url);
        } else {
            self.push(Action::Goto, None, Some(url.to_owned()));
        }
    }

    /// Gives the first step the page that [`Entry::visit`] left, in a file that has no other pages.
    fn starting_there(mut self) -> Self {
        if let Some(first) = self.run.steps.first_mut() {
            first.page = self.run.final_page.take();
        }
        self
    }

    pub(crate) fn complete(mut self, given: &Given) -> Result<Self, Problem> {
        let tasks = [Some(&self.run.task), given.task.as_ref(), Some(&self.title)];
        let task =
            tasks.into_iter().flatten().find(|task| !task.trim().is_empty()).ok_or(Problem::NoTask)?.trim().to_owned();
        self.run.task = task;
        self.run.app = given.app.clone().or(self.run.app);
        self.run.outcome = given.outcome.or(self.run.outcome).or(self.presumed);
        self.notes.extend(
            (!self.passed_over.is_empty())
                .then(|| format!("left out, since they change nothing: {}", self.passed_over.join(", "))),
        );
        if self.run.steps.iter().all(|step| matches!(step.action, Action::Other(_))) {
            return Err(Problem::NoSteps(if self.notes.is_empty() {
                String::new()
            } else {
                format!(" ({})", self.notes[..self.notes.len().min(3)].join("; "))
            }));
        }
        let is_nameless = |step: &&RunStep| {
            step.action.needs_target()
                && step.page.as_ref().is_none_or(|page| page.tree.is_empty() && page.elements.is_empty())
                && step.target.as_ref().is_none_or(|target| target.name.is_empty())
        };
        let nameless = self.run.steps.iter().filter(is_nameless).count();
        self.notes.extend((nameless > 0).then(|| {
            format!("{nameless} of its elements have only an id or a path and no name, so a replay won't find them")
        }));
        limits::check(&self.run)?;
        Ok(self)
    }
}

/// The runs of one JSON value, in whichever format it is.
pub fn from_json(value: Value, given: &Given) -> Vec<Result<Entry, Problem>> {
    let has = |key: &str| value.get(key).is_some_and(|field| !field.is_null());
    let has_typed_steps =
        items(&value["steps"]).iter().any(|step| step.get("type").is_some() && step.get("action").is_none());
    let entries = if value["log"]["entries"].is_array() && !has("steps") {
        let cure =
            ", since a HAR file has only requests; show the task to `trodden record`, or give a Playwright trace";
        return vec![Err(Problem::NoSteps(cure.to_owned()))];
    } else if has("history") && !has("steps") {
        vec![browser_use::read(&value)]
    } else if has("action_reprs") || has("confirmed_task") {
        vec![mind2web::read(&value)]
    } else if has("tests") && !has("steps") {
        selenium::read(&value)
    } else if has_typed_steps && !has("task") {
        let Some(entry) = chrome_recorder::read(&value) else { return vec![Err(Problem::UnknownJson)] };
        vec![entry]
    } else {
        return vec![own_run(value, given)];
    };
    let entries =
        if entries.is_empty() { vec![Entry { title: "none".to_owned(), ..Entry::default() }] } else { entries };
    // One task can't be that of several tests.
    let (is_several, untasked) = (entries.len() > 1 && given.task.is_some(), Given { task: None, ..given.clone() });
    let complete = |mut entry: Entry| {
        let keeps_title = is_several && !entry.title.trim().is_empty();
        entry
            .notes
            .extend(keeps_title.then(|| "the file has several tests, so each keeps its name as its task".to_owned()));
        entry.complete(if keeps_title { &untasked } else { given })
    };
    entries.into_iter().map(complete).collect()
}

/// A run in the run format, which keeps its own task, app and outcome.
fn own_run(mut value: Value, given: &Given) -> Result<Entry, Problem> {
    if let (Some(fields), Some(task)) = (value.as_object_mut(), &given.task) {
        fields.entry("task").or_insert_with(|| task.as_str().into());
    }
    let run = runs::from_value(value)?;
    let run = Run { app: run.app.or_else(|| given.app.clone()), outcome: run.outcome.or(given.outcome), ..run };
    Ok(Entry { run, ..Entry::default() })
}

impl Entry {
    /// Recorders note each of a double click's two clicks before it.
    fn double_click(&mut self, target: Option<trodden_page::Element>) {
        for _ in 0..2 {
            self.run.steps.pop_if(|last| last.action == Action::Click && last.target == target);
        }
        self.push(Action::DoubleClick, target, None);
    }
}
