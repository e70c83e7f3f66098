//! Compiling untaught steps that have succeeded, so that their tool's next call runs a program.

use trodden::{Completion, arguments_of};
use trodden_advice::task::CheckedCall;

use crate::lesson::Lesson;
use crate::report::{Report, Status};
use crate::untaught::halt::OrHalt;
use crate::untaught::session::Session;

impl Session<'_> {
    /// Has a fresh browser keep what an example needs. Without a call, the task's words stand for its values.
    pub fn witness(&mut self, call: Option<&CheckedCall>) -> OrHalt {
        let lesson = match call {
            Some(call) => Lesson { arguments: arguments_of(call), ..Lesson::default() },
            None => Lesson::of_words(&self.task),
        };
        if self.tab.browser.is_warm || !self.tab.request.allowance.uses_memory {
            return Ok(());
        }
        Ok(self.tab.browser.witness(lesson.declared())?)
    }

    /// Whether the steps were a way to the task and nothing else.
    fn is_example(&self, report: &Report) -> bool {
        let is_plain = self
            .free
            .as_ref()
            .is_none_or(|free| free.dead_ends.is_empty() && free.results.is_empty() && !free.is_proven);
        let has_shown_it = !report.writes.is_empty() || report.answer.is_some() || !report.downloads.is_empty();
        self.tab.browser.is_witness()
            && report.status == Status::Done
            && is_plain
            && has_shown_it
            && self.tab.sign_ins <= 1
    }

    /// `call` is the one that was followed. A model's or a caller's run has just taught its own. The task is over, so a
    /// failure here is only noted.
    pub fn complete_tool(&mut self, call: Option<CheckedCall>, report: &Report) {
        let Some(run) = report.run.as_ref().filter(|_| self.is_example(report)) else { return };
        let taught = || self.tab.memory.call_of_run(&self.app, run).ok().flatten();
        let Some(call) = (if self.free.is_some() { taught() } else { call }) else { return };
        let lesson = Lesson { arguments: arguments_of(&call), answer: report.answer.clone(), ..Lesson::default() };
        let example = lesson.example(&mut self.tab.browser, true).map_err(|error| error.to_string());
        let completion = example.and_then(|example| {
            self.tab.memory.complete(&self.app, &call, example, run).map_err(|error| error.to_string())
        });
        match completion {
            Ok(Completion::Kept) => self.tab.note(&format!("Compiled the program of {}", call.tool.name())),
            Ok(Completion::NotNeeded) => {}
            Ok(Completion::Lacking(cause)) | Err(cause) => {
                self.tab.note(&format!("{} has no program yet, since {cause}", call.tool.name()))
            }
        }
    }
}
