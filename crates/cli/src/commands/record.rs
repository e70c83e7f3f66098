use std::io::IsTerminal;
use std::path::PathBuf;

use serde_json::json;
use trodden::{Completion, Memory, Role};
use trodden_advice::memory::RESERVED_PARAMETERS;
use trodden_advice::task::{CheckedCall, said_by_names};
use trodden_agent::Lesson;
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
    pub fn run(mut self, settings: &Settings) -> Result {
        let unwatched = self.browser.clone();
        self.browser.headed = true;
        let lesson = self.tool.as_ref().map(|tool| lesson(tool, &self)).transpose()?;
        let task = self
            .task
            .clone()
            .or_else(|| lesson.as_ref().map(|own| said_by_names(&declaration(own, None))))
            .unwrap_or_default();
        let memory = self.models.attach(settings.open()?, settings, &[Role::Act, Role::Learn], false)?;
        let (connect, keyboard) = (self.browser.connect(settings)?, Keyboard::listen()?);
        let mut terminal = Terminal { check: self.check.clone(), ..Terminal::default() };
        let is_over = |_: &dyn Fn() -> _| keyboard.has_ended();
        let place = (&connect, self.url.as_deref().unwrap_or_default());
        let words = Lesson::of_words(&task);
        let mut recording = trodden_agent::record(
            &memory,
            (&task, self.app.clone()),
            lesson.as_ref().or(Some(&words)),
            place,
            &mut terminal,
            is_over,
        )?;

        let example = recording.take_example();
        let (example, guessed) = if lesson.is_some() { (example, None) } else { (None, example) };
        let memory = example.iter().fold(memory, teaching::with_passwords);
        let recording = recording.declaring(lesson.as_ref().map(|own| declaration(own, example.as_ref())));
        let only_reads = |example: &Recording| {
            std::io::stdin().is_terminal()
                && compile(example).program.writes.values().all(|own| own.request.method_and_address().0 == "GET")
        };
        let is_question =
            self.answer.is_none() && (recording.is_question() || example.as_ref().is_some_and(only_reads));
        let asked = || is_question.then(|| keyboard.ask("What is the answer, as the page shows it?"))?;
        let answer = self.answer.clone().or_else(asked).filter(|answer| !answer.is_empty());
        let by_check = terminal.verdict(&json!({"task": memory.secrets().mask(&task), "answer": answer}));
        let by_person = by_check.map_or_else(|| keyboard.has_succeeded(), |_| None);
        let verdicts = [(by_check, Evidence::Check), (by_person, Evidence::Person)];
        let outcome =
            verdicts.into_iter().find_map(|(success, evidence)| Some(Outcome { success: success?, evidence }));
        // A declared tool has its names.
        let learner = if lesson.is_some() { memory.clone().without_model(Role::Learn) } else { memory.clone() };
        let learned = learner.learn(recording.ended(answer.clone(), outcome)?)?;
        if let Some(example) = example.filter(|_| outcome.is_none_or(|own| own.success)) {
            let example = Recording { app: learned.app.clone(), answer, ..example };
            if let Some(file) = &self.save_example {
                std::fs::write(file, serde_json::to_vec_pretty(&example).map_err(std::io::Error::from)?)?;
            }
            let teaching = Teaching { memory: &memory, learned: &learned, example: &example, replaces: self.replace };
            let ask = |question: &str| {
                (std::io::stdin().is_terminal() && !settings.json).then(|| keyboard.ask(question)).flatten()
            };
            return teaching.finish(self.trial, &ask, (self.url, unwatched), settings);
        }
        let call = memory.call_of_run(&learned.app, &learned.id)?;
        let complete =
            |(call, example)| memory.complete(&learned.app, call, Recording { answer, ..example }, &learned.id);
        let completion = call.as_ref().zip(guessed).map(complete).transpose()?;
        let used = memory.show_run(&learned.id)?.route;
        let readiness = memory.readiness(&learned.app)?.into_iter().filter(|_| learned.success && !learned.is_refuted);
        let readiness = readiness
            .filter(|task| task.run == learned.id || task.workflows == used && !used.is_empty())
            .max_by_key(|task| task.run == learned.id);
        let tool = memory.tool_of_run(&learned.id)?.map(|tool| memory.tool(Some(&tool.app), &tool.name)).transpose()?;
        if settings.json {
            return output::json(&output::with(&output::with(&learned, "readiness", &readiness), "tool", &tool));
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
            let rows = used
                .map(|workflow| vec![workflow.id.clone(), workflow.status.to_string(), workflow.description.clone()]);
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
}
