//! A task that stops before a browser starts.

use trodden::Memory;
use trodden_advice::task::CheckedCall;
use trodden_page::run::{RunReport, Standing};
use trodden_page::{Outcome, Run, redact};

use crate::report::Report;
use crate::request::{Goal, Request, Supervisor};

pub struct EarlyStop<'a> {
    pub memory: &'a Memory,
    pub request: &'a Request,
    pub task: &'a str,
    /// Whether it is in words that memory doesn't know.
    pub is_unknown: bool,
    pub tools: &'a [String],
    pub guesses: &'a [Vec<CheckedCall>],
}

impl EarlyStop<'_> {
    /// Stores it as a run that teaches nothing, so that the console shows it. It never makes an app of its own.
    pub fn keep(&self, report: Report, supervisor: &mut dyn Supervisor) -> Report {
        if !self.request.allowance.uses_memory || self.memory.app_index(&report.app).is_err() {
            return report;
        }
        let mut task = self.task.to_owned();
        let mut own = RunReport {
            standing: Standing::Stopped,
            reason: report.reason.clone(),
            tools: self.tools.to_vec(),
            millis: 0,
            model_calls: report.model_calls as u32,
            missing: None,
            stop: None,
            written: None,
            call: None,
            proposals: self.guesses.iter().map(|calls| calls.iter().map(CheckedCall::plain).collect()).collect(),
        };
        let has_unread_words = match &self.request.goal {
            Goal::Task(_) => self.is_unknown,
            Goal::Calls { wording, .. } => wording.is_some(),
            Goal::Workflow(_) | Goal::Program(_) => false,
        };
        if redact::speaks_of_a_secret(self.task) {
            task = redact::placeholder("TASK");
        } else if has_unread_words {
            task = redact::password_like_words(self.task)
                .fold(task, |task, word| task.replace(word, &redact::placeholder("WORD")));
        }
        // Reasons and proposals quote the words that were not understood.
        if task != self.task && has_unread_words {
            own.reason = "its reason is not kept, since the task may hold a secret".to_owned();
            own.proposals.clear();
        }
        let run = Run {
            app: Some(report.app.clone()),
            task,
            at: Some(jiff::Timestamp::now()),
            outcome: Some(Outcome { success: false, ..Outcome::default() }),
            inconclusive: true,
            report: Some(own),
            ..Run::default()
        };
        let learned = self.memory.learn(run.into());
        let learned = learned.inspect_err(|error| supervisor.note(&format!("The run could not be stored: {error}")));
        Report { run: learned.ok().map(|learned| learned.id), ..report }
    }
}
