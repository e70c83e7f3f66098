//! A task that stops before a browser starts.

use trodden::Memory;
use trodden_core::run::{RunReport, Standing};
use trodden_core::task::CheckedCall;
use trodden_core::{Outcome, Run, redact};

use crate::{Report, Request, Supervisor};

pub struct Unbegun<'a> {
    pub memory: &'a Memory,
    pub request: &'a Request,
    pub task: &'a str,
    /// Empty if the task was not understood.
    pub tools: &'a [String],
    pub guesses: &'a [Vec<CheckedCall>],
}

impl Unbegun<'_> {
    /// Stores it as a run that teaches nothing, so that the console shows it. It never makes an app of its own.
    pub fn keep(&self, report: Report, supervisor: &mut dyn Supervisor) -> Report {
        if !self.request.allowance.uses_memory || self.memory.app_index(&report.app).is_err() {
            return report;
        }
        let (mut memory, mut task) = (self.memory.clone(), self.task.to_owned());
        let mut own = RunReport {
            standing: Standing::Stopped,
            reason: report.reason.clone(),
            tools: self.tools.to_vec(),
            millis: 0,
            model_calls: report.model_calls as u32,
            missing: None,
            proposals: self.guesses.iter().map(|calls| calls.iter().map(CheckedCall::plain).collect()).collect(),
        };
        if self.tools.is_empty() && redact::speaks_of_a_secret(self.task) {
            task = redact::placeholder("TASK");
            own.reason = "the task was not understood, and its words are not kept, since it speaks of a secret".into();
            own.proposals.clear();
        } else if self.tools.is_empty() {
            for (number, word) in (1..).zip(redact::password_like_words(self.task)) {
                memory = memory.with_secret(&format!("WORD_{number}"), word);
            }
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
        let learned = memory.learn(run.into());
        let learned = learned.inspect_err(|error| supervisor.note(&format!("The run could not be stored: {error}")));
        Report { run: learned.ok().map(|learned| learned.id), ..report }
    }
}
