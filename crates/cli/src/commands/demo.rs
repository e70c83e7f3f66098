use std::io::IsTerminal;
use std::process::ExitCode;

use serde_json::json;
use trodden::{Memory, Run};
use trodden_agent::{Goal, Lesson, Report, Request, Status};
use trodden_page::Action;
use trodden_tool::{Recording, compile};

use super::rehearse::{self, TrialOptions};
use crate::acting::summary;
use crate::browser::BrowserOptions;
use crate::failure::{Failure, Result};
use crate::keyboard::Keyboard;
use crate::output;
use crate::settings::Settings;
use crate::terminal::{Terminal, say};

const APP: &str = "demo";
const TOOL: &str = "assign_ticket";
const EXAMPLE: [&str; 2] = ["Search is slow", "Carol"];
const OTHER: [&str; 2] = ["Invoice total is wrong", "Bob"];

/// See a tool recorded, rehearsed and called on a small built-in app
///
/// It needs only a browser, and uses a store of its own, which is deleted afterwards. Give --headed to watch.
#[derive(clap::Args)]
pub struct Demo {
    #[command(flatten)]
    browser: BrowserOptions,
}

struct Tour<'a> {
    memory: Memory,
    request: Request,
    settings: &'a Settings,
}

impl Tour<'_> {
    /// With --json, only the results go to standard output.
    fn tell(&self, lines: impl IntoIterator<Item = String>) -> Result {
        if self.settings.json { Ok(ExitCode::SUCCESS) } else { output::lines(lines) }
    }

    fn heading(&self, words: &str, command: &str, [title, assignee]: [&str; 2]) -> Result {
        self.tell([
            String::new(),
            words.to_owned(),
            format!("$ trodden {command} --set title={title:?} --set assignee={assignee}"),
        ])
    }

    fn record(&self) -> Result {
        self.heading(
            "1. Record. You would do the task in a window. Here a script does it.",
            &format!("record --tool {TOOL}"),
            EXAMPLE,
        )?;
        let arguments = ["title", "assignee"]
            .into_iter()
            .zip(EXAMPLE)
            .map(|(name, value)| (name.to_owned(), vec![value.to_owned()]));
        let description = format!("Assign the ticket \"{}\" to {}", EXAMPLE[0], EXAMPLE[1]);
        let lesson = Lesson { tool: TOOL.to_owned(), arguments: arguments.collect(), description, answer: None };
        let steps = [
            (Action::Click, "link", EXAMPLE[0], ""),
            (Action::Select, "combobox", "Assignee", EXAMPLE[1]),
            (Action::Click, "button", "Save", ""),
        ];
        let example = trodden_agent::record_scripted(&self.request, &lesson, &steps, &mut Terminal::default())?;
        let run = json!({"app": APP, "task": lesson.description, "steps": [], "inconclusive": true});
        let run = self.memory.learn(Run::from_json(&run.to_string())?)?;
        self.memory.teach(compile(&Recording { app: APP.to_owned(), ..example }), &run.id, false)?;
        let program = self.memory.program_text(Some(APP), TOOL)?;
        let heading = [
            String::new(),
            "It is compiled into this program, which you can read, edit and keep in git:".to_owned(),
            String::new(),
        ];
        self.tell(heading.into_iter().chain(program.lines().map(|line| format!("    {line}"))))
    }

    fn request(&self, [title, assignee]: [&str; 2]) -> Result<Request> {
        let arguments =
            [("title".to_owned(), title.into()), ("assignee".to_owned(), assignee.into())].into_iter().collect();
        let call = self.memory.typed_call(&self.memory.callable(Some(APP), TOOL)?.1, &arguments, false)?;
        Ok(Request { goal: Goal::of(call, None), ..self.request.clone() })
    }

    fn rehearse(&self) -> Result<Report> {
        self.heading(
            "2. Rehearse it on another ticket. The write is checked field by field, and not sent.",
            &format!("rehearse {TOOL}"),
            OTHER,
        )?;
        let report = trodden_agent::rehearse(&self.memory, &self.request(OTHER)?, &mut Terminal::default())?;
        self.tell(rehearse::lines(&report)).map(|_| report)
    }

    fn call(&self, words: &str, values: [&str; 2]) -> Result<Report> {
        self.heading(words, &format!("call {TOOL}"), values)?;
        let report = trodden_agent::run(&self.memory, &self.request(values)?, &mut Terminal::default())?;
        self.tell(summary(&Report { page: None, ..report.clone() })).map(|_| report)
    }
}

impl Demo {
    pub fn run(self, settings: &Settings) -> Result {
        let (folder, url) =
            (tempfile::Builder::new().prefix("trodden-demo-").tempdir()?, trodden_server::demo::start()?);
        let (store, request) = (
            folder.path().join("memory.db"),
            TrialOptions::new(Vec::new(), self.browser).request(url.clone(), Goal::Task(String::new()), settings)?,
        );
        let tour =
            Tour { memory: Memory::open(&store)?, request: Request { app: Some(APP.to_owned()), ..request }, settings };
        tour.tell([format!("A small helpdesk is running at {url}")])?;
        tour.record()?;
        let rehearsed = tour.rehearse()?;
        let called = tour.call("3. Call it. No model is used, and the ticket is read back afterwards.", OTHER)?;
        let refused =
            tour.call("4. Call it with a person who doesn't exist. It stops before it writes.", [OTHER[0], "Zed"])?;
        if settings.json {
            output::json(&json!({"rehearsal": rehearse::as_json(&rehearsed), "call": called, "stop": refused}))?;
        }
        if [rehearsed.status, called.status, refused.status] != [Status::Done, Status::Done, Status::Stopped] {
            return Err(Failure::new("the demo didn't go as it should", "run `trodden doctor`"));
        } else if std::io::stdin().is_terminal() && !settings.json {
            let flags = format!(
                "--store {} --app {APP} --url {url}",
                shlex::try_quote(&store.to_string_lossy()).unwrap_or_default()
            );
            say(&format!(
                "\nYour turn, in another terminal. Rename a ticket in the window that opens:\n  trodden record --tool rename_ticket --set title={:?} --set new_title=\"Search is very slow\" {flags}\nPress Enter here to end the demo.\n",
                EXAMPLE[0]
            ));
            Keyboard::listen()?.ask("");
        }
        Ok(ExitCode::SUCCESS)
    }
}
