//! What Trodden keeps and says while an agent works through Playwright MCP.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use trodden::{NextOptions, RecallOptions};
use trodden_formats::Transcript;
use trodden_page::run::limits;
use trodden_page::{Evidence, Outcome, Run, redact};

use crate::access::Caller;
use crate::fault::{Fault, Kind, Result};
use crate::operations::words;

/// State the task before you use the browser. The reply has the workflows that memory knows for it, and from then on
/// each browser tool's result has a suggested step.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StateTask {
    /// The whole task, with the names of records and other values in quotes.
    task: String,
    /// The address of the app.
    url: Option<String>,
    /// The app's name, if it has one.
    app: Option<String>,
}

/// Say that the task has ended, so that memory learns from it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FinishTask {
    /// Whether the task is done.
    success: bool,
    /// For a question, the answer as the page shows it.
    answer: Option<String>,
    /// The name of a check in the server's configuration, which verifies the result.
    check: Option<String>,
}

pub struct Notebook {
    caller: Caller,
    pub transcript: Transcript,
    task: Option<StateTask>,
    has_reminded: bool,
}

impl Notebook {
    pub fn new(caller: Caller) -> Self {
        Self { caller, transcript: Transcript::default(), task: None, has_reminded: false }
    }

    fn run(&self) -> Result<Option<Run>> {
        let Some(StateTask { task, url, app }) = &self.task else { return Ok(None) };
        let run = Run { task: task.clone(), ..self.transcript.run() };
        let app = self.caller.app_for(app.clone(), Some(url.as_ref().unwrap_or(&redact::app_of(&run))))?;
        Ok(Some(Run { app, ..run }))
    }

    /// Steps that were taken before any task was stated count as this one's.
    pub fn begin(&mut self, task: StateTask) -> Result<String> {
        limits::check_task(&task.task).map_err(trodden::Error::from)?;
        if task.task.trim().is_empty() {
            return Err(Fault::new(Kind::Invalid, "the task is empty", "say what will be done, with its values"));
        } else if self.task.as_ref().is_some_and(|known| known.task != task.task) {
            self.abandon()?;
        }
        self.task = Some(task);
        let (run, memory) = (self.run()?.unwrap_or_default(), &self.caller.memory);
        let recalled = memory
            .recall(&run.task, &run.app.iter().fold(RecallOptions::default(), |options, app| options.app(app)))?;
        let is_known = run
            .app
            .as_ref()
            .map(|app| memory.bind_task(app, &run.task))
            .transpose()?
            .is_some_and(|planned| planned.is_ok());
        let next = if is_known {
            "Memory knows this whole task, so call `trodden_run`."
        } else {
            "Do it with the browser's tools, then call `trodden_finish`."
        };
        Ok(format!("{}\n{next}", recalled.text).trim().to_owned())
    }

    /// What to add to the result of a browser's tool.
    pub fn guidance(&mut self) -> Result<Vec<String>> {
        // An agent that never ends a task must not fill the memory of this process.
        if self.transcript.steps() >= limits::MAX_STEPS / 4 {
            self.abandon()?;
        }
        Ok(match self.run()? {
            Some(run) => {
                let suggestion = self
                    .caller
                    .memory
                    .next(&self.caller.memory.secrets().mask_run(&run).into(), &NextOptions::default())?;
                self.transcript.advice.clone_from(&suggestion.advice);
                words::guidance(&suggestion)
            }
            None if std::mem::replace(&mut self.has_reminded, true) => Vec::new(),
            None => vec!["State your task with `trodden_task` to get what memory knows about it.".to_owned()],
        })
    }

    pub fn finish(&mut self, FinishTask { success, answer, check }: FinishTask) -> Result<String> {
        let run = self.run()?.ok_or_else(|| {
            Fault::new(Kind::Invalid, "no task is under way", "state it with `trodden_task`; the steps so far are kept")
        })?;
        let (memory, check) =
            (&self.caller.memory, self.caller.place(run.app.as_deref(), "")?.access.check(check.as_deref())?);
        if run.steps.is_empty() && answer.is_none() {
            self.clear();
            return Ok("No step was taken here, so there is nothing to learn.".to_owned());
        }
        let told = json!({"task": memory.secrets().mask_echoes(&run, &run.task), "app": run.app, "answer": answer});
        // A goal may have been met before, so a check doesn't make a route of steps that the agent itself gave up on.
        let verdict = check.and_then(|check| check(&told)).filter(|&passed| success || !passed);
        let outcome = verdict.map_or(Outcome { success, evidence: Evidence::Claim }, |success| Outcome {
            success,
            evidence: Evidence::Check,
        });
        let answer = answer.filter(|_| trodden_advice::lexicon::is_question(&run.task));
        let learned =
            memory.learn(Run { answer, outcome: Some(outcome), at: Some(jiff::Timestamp::now()), ..run }.into())?;
        self.clear();
        let standing = match verdict {
            Some(true) => "The check passed.",
            Some(false) => "The check failed, so the task is not done.",
            None if learned.is_refuted => "The last page denies that the task is done.",
            None if success => "What it shows is unconfirmed until a check or a person confirms it.",
            None => "It gives a lesson.",
        };
        Ok(format!("Stored as the run {}. {standing}", learned.id))
    }

    /// A run that nobody ended is stored, and teaches nothing until someone reports its outcome.
    pub fn abandon(&mut self) -> Result<()> {
        let run = self.run()?.filter(|run| !run.steps.is_empty());
        self.clear();
        let unended = |run| Run {
            inconclusive: true,
            outcome: Some(Outcome { success: false, evidence: Evidence::Claim }),
            ..run
        };
        Ok(run.into_iter().try_for_each(|run| self.caller.memory.learn(unended(run).into()).map(drop))?)
    }

    pub fn clear(&mut self) {
        self.transcript.restart();
        (self.task, self.has_reminded) = (None, false);
    }
}
