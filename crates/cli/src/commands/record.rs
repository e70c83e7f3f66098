use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use serde_json::json;
use trodden::{Completion, Learned, Memory, Role};
use trodden_advice::memory::RESERVED_PARAMETERS;
use trodden_advice::task::{CheckedCall, said_by_names};
use trodden_agent::{Lesson, Watched};
use trodden_page::run::ToolCall;
use trodden_page::text::{composed, quote};
use trodden_page::{Evidence, Outcome};
use trodden_tool::recording::Control;
use trodden_tool::{Recording, compile};

use super::learn::REFUTED;
use crate::acting::setting;
use crate::browser::BrowserOptions;
use crate::failure::{Failure, Result};
use crate::keyboard::Keyboard;
use crate::models::ModelOptions;
use crate::output::{self, count};
use crate::settings::Settings;
use crate::teaching::{self, Teaching};
use crate::terminal::Terminal;

/// Record a person in a new browser, or any agent in a running one, and learn the run
///
/// The recording ends when you press Enter or Ctrl-C here, on SIGTERM, or when the task's tabs close. Without
/// --check it then asks whether the task succeeded. What is typed into a password field is never stored. With
/// --model, a model names what --task leaves unnamed, describes a declared tool, and mends one whose rehearsal stops.
#[derive(clap::Args)]
#[command(mut_arg("headed", |headed| headed.hide(true)))]
pub struct Record {
    /// What will be done, with its values, such as "Close the ticket 'Search is slow'"
    #[arg(long, required_unless_present = "tool")]
    task: Option<String>,
    /// Declare the tool that it shows, such as assign_ticket, so that nothing is guessed from the task's words
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
    /// One of the tool's parameters, with the value that this recording uses; give it once for each item of a list
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting, requires = "tool")]
    set: Vec<(String, String)>,
    /// Rehearse the tool afterwards with this value; the other parameters keep the example's
    #[arg(long = "try", value_name = "NAME=VALUE", value_parser = setting, requires = "tool")]
    trial: Vec<(String, String)>,
    /// Put this example in place of the tool's program and the app's sign-in, and don't add to them
    #[arg(long, requires = "tool")]
    replace: bool,
    /// Save the whole example as JSON, to report a fault of the compiler; the file holds passwords and tokens
    #[arg(long, value_name = "FILE", requires = "tool", hide = true)]
    save_example: Option<PathBuf>,
    /// The page to open for a person
    #[arg(long, required_unless_present = "cdp", conflicts_with = "cdp")]
    url: Option<String>,
    /// The app that the run belongs to [default: the origin of its first page]
    #[arg(long, value_name = "NAME")]
    app: Option<String>,
    /// A shell command that looks at the app's records afterwards; the run succeeded if it exits with 0
    #[arg(long, value_name = "COMMAND")]
    check: Option<String>,
    /// For a question, the answer as the last page shows it [default: ask]
    #[arg(long, value_name = "TEXT")]
    answer: Option<String>,
    #[command(flatten)]
    browser: BrowserOptions,
    #[command(flatten)]
    models: ModelOptions,
}

/// Checked before anything is recorded, since a mistake in it would waste the recording.
fn lesson(tool: &str, options: &Record) -> Result<Lesson> {
    Memory::check_tool_name(tool)?;
    let description = options.task.clone().unwrap_or_default();
    let mut lesson = Lesson { tool: tool.to_owned(), description, answer: options.answer.clone(), ..Lesson::default() };
    for (name, value) in options.set.iter().map(|(name, value)| (name, composed(value.trim().to_owned()))) {
        Memory::check_tool_name(name)?;
        if RESERVED_PARAMETERS.contains(&name.as_str()) {
            return Err(Failure::new(format!("{name} is a name that every call has"), "choose another"));
        } else if value.is_empty() {
            return Err(Failure::new(format!("{name} has no value"), "give the one that this recording uses"));
        }
        lesson.arguments.entry(name.clone()).or_default().push(value);
    }
    match options.trial.iter().find(|(name, _)| !lesson.arguments.contains_key(name)) {
        Some((name, _)) => {
            Err(Failure::new(format!("--try names {name}, which is no parameter"), "declare it with --set"))
        }
        None => Ok(lesson),
    }
}

/// The call as a run keeps it, with a placeholder for each value that was typed into a password field.
fn declaration(lesson: &Lesson, example: Option<&Recording>) -> ToolCall {
    let typed = example.iter().flat_map(|own| &own.events);
    let passwords: Vec<&String> =
        typed.filter(|own| own.element.control == Control::Password).map(|own| &own.value).collect();
    let open = lesson.arguments.iter().filter(|(_, values)| !values.iter().any(|value| passwords.contains(&value)));
    ToolCall {
        tool: lesson.tool.clone(),
        arguments: open.map(|(name, values)| (name.clone(), values.join(", "))).collect(),
    }
}

impl Record {
    pub fn run(self, settings: &Settings) -> Result {
        let lesson = self.tool.as_ref().map(|tool| lesson(tool, &self)).transpose()?;
        let memory = self.models.attach(settings.open()?, settings, &[Role::Act, Role::Learn], false)?;
        let keyboard = Keyboard::listen()?;
        match lesson {
            Some(lesson) => self.teach_tool(memory, &lesson, &keyboard, settings),
            None => self.learn_task(&memory, &keyboard, settings),
        }
    }

    /// With `--tool`, the example is compiled as it was declared.
    fn teach_tool(self, memory: Memory, lesson: &Lesson, keyboard: &Keyboard, settings: &Settings) -> Result {
        let task = self.task.clone().unwrap_or_else(|| said_by_names(&declaration(lesson, None)));
        let mut watched = self.watch(&memory, &task, lesson, keyboard, settings)?;
        let example = watched.example.take();
        let memory = example.iter().fold(memory, teaching::with_passwords);
        watched.declare(declaration(lesson, example.as_ref()));
        let is_question =
            watched.is_question() || std::io::stdin().is_terminal() && example.as_ref().is_some_and(only_reads);
        let answer = self.answer(is_question, keyboard);
        let outcome = self.outcome(&memory.secrets().mask(&task), answer.as_deref(), keyboard);
        // A declared tool has its names.
        let learned = memory.clone().without_model(Role::Learn).learn(watched.ended(answer.clone(), outcome)?)?;
        let Some(example) = example.filter(|_| outcome.is_none_or(|outcome| outcome.success)) else {
            return print_run(&memory, &learned, None, settings);
        };
        let example = Recording { app: learned.app.clone(), answer, ..example };
        if let Some(file) = &self.save_example {
            save(&example, file)?;
        }
        let teaching = Teaching { memory: &memory, learned: &learned, example: &example, replaces: self.replace };
        let ask = |question: &str| {
            if std::io::stdin().is_terminal() && !settings.json { keyboard.ask(question) } else { None }
        };
        teaching.finish(self.trial, &ask, (self.url, self.browser), settings)
    }

    /// With only `--task`, the run is learned first, which names the tool and finds its parameters.
    fn learn_task(self, memory: &Memory, keyboard: &Keyboard, settings: &Settings) -> Result {
        let task = self.task.clone().unwrap_or_default();
        let mut watched = self.watch(memory, &task, &Lesson::of_words(&task), keyboard, settings)?;
        let (example, answer) = (watched.example.take(), self.answer(watched.is_question(), keyboard));
        let outcome = self.outcome(&memory.secrets().mask(&task), answer.as_deref(), keyboard);
        let learned = memory.learn(watched.ended(answer.clone(), outcome)?)?;
        let completion = match (memory.call_of_run(&learned.app, &learned.id)?, example) {
            (Some(call), Some(example)) => {
                Some(memory.complete(&learned.app, &call, Recording { answer, ..example }, &learned.id)?)
            }
            _ => None,
        };
        print_run(memory, &learned, completion, settings)
    }

    fn watch(
        &self,
        memory: &Memory,
        task: &str,
        lesson: &Lesson,
        keyboard: &Keyboard,
        settings: &Settings,
    ) -> Result<Watched> {
        let mut browser = self.browser.clone();
        browser.headed = true;
        let place = (&browser.connect(settings)?, self.url.as_deref().unwrap_or_default());
        let is_over = |_: &dyn Fn() -> _| keyboard.has_ended();
        Ok(trodden_agent::record(
            memory,
            (task, self.app.clone()),
            Some(lesson),
            place,
            &mut Terminal::default(),
            is_over,
        )?)
    }

    fn answer(&self, is_question: bool, keyboard: &Keyboard) -> Option<String> {
        let answer = match &self.answer {
            None if is_question => keyboard.ask("What is the answer, as the page shows it?"),
            given => given.clone(),
        };
        answer.filter(|answer| !answer.is_empty())
    }

    /// By the check, or else by the person's word.
    fn outcome(&self, task: &str, answer: Option<&str>, keyboard: &Keyboard) -> Option<Outcome> {
        let mut terminal = Terminal { check: self.check.clone(), ..Terminal::default() };
        match terminal.verdict(&json!({"task": task, "answer": answer})) {
            Some(success) => Some(Outcome { success, evidence: Evidence::Check }),
            None => Some(Outcome { success: keyboard.has_succeeded()?, evidence: Evidence::Person }),
        }
    }
}

fn only_reads(example: &Recording) -> bool {
    compile(example).program.writes.values().all(|write| write.request.method_and_address().0 == "GET")
}

/// Only its owner can read a temporary file, and it stays so.
fn save(example: &Recording, path: &Path) -> std::io::Result<()> {
    let file = tempfile::NamedTempFile::new_in(std::path::absolute(path)?.parent().unwrap_or(path))?;
    std::fs::write(&file, serde_json::to_vec_pretty(example)?)?;
    file.persist(path).map(drop).map_err(|error| error.error)
}

fn print_run(memory: &Memory, learned: &Learned, completion: Option<Completion>, settings: &Settings) -> Result {
    let call = memory.call_of_run(&learned.app, &learned.id)?;
    let used = memory.show_run(&learned.id)?.route;
    let readiness = memory.readiness(&learned.app)?.into_iter().filter(|_| learned.success && !learned.is_refuted);
    let readiness = readiness
        .filter(|task| task.run == learned.id || task.workflows == used && !used.is_empty())
        .max_by_key(|task| task.run == learned.id);
    let tool = memory.tool_of_run(&learned.id)?.map(|tool| memory.tool(Some(&tool.app), &tool.name)).transpose()?;
    if settings.json {
        return output::json(&output::with(&output::with(learned, "readiness", &readiness), "tool", &tool));
    }
    let run = memory.show_run(&learned.id)?;
    let mut lines =
        vec![format!("Recorded {} as the run {} of {}.", count(learned.steps, "step"), learned.id, learned.app)];
    if learned.is_refuted {
        lines.push(format!("It {REFUTED}."));
    } else if !learned.success {
        lines.push(format!("It failed, so it gives a lesson and no workflow: {}", run.lesson));
    } else {
        let listed = memory.list(Some(&learned.app))?;
        let used = run.route.iter().filter_map(|id| listed.iter().find(|workflow| workflow.id == *id));
        let rows =
            used.map(|workflow| vec![workflow.id.clone(), workflow.status.to_string(), workflow.description.clone()]);
        lines.extend(output::table(&rows.collect::<Vec<_>>(), "  "));
    }
    lines.extend(readiness.map(|task| task.to_string()));
    lines.extend(tool.map(|tool| format!("Tool: {}", super::tools::signature(&tool))));
    for (parameter, value) in call.iter().flat_map(CheckedCall::given) {
        lines.push(format!("  {} was {}", parameter.name.current, quote(value)));
    }
    if let Some(Completion::Lacking(cause)) = completion {
        lines.push(format!("It has no program yet, since {cause}. A call follows this run."));
    }
    output::lines(lines)
}
