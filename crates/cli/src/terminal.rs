//! A run as the terminal sees it: the steps as they are taken, the question before a write, and the outside check.

use std::io::{IsTerminal, Write};

use trodden::{Approval, Proposal};
use trodden_agent::{Report, Supervisor, Taken};

use crate::output::printable;
use crate::shell;

#[derive(Default)]
pub struct Terminal {
    pub confirms_writes: bool,
    /// Whether it may ask what a task means, if a person is there.
    pub may_ask: bool,
    pub check: Option<String>,
    pub steps: usize,
}

pub fn step_line(number: usize, step: &Taken) -> String {
    let marks = [(step.by_model, "  [model]"), (step.writes, "  [write]")]
        .map(|(applies, mark)| if applies { mark } else { "" });
    format!("{number:>3}. {}{}", printable(&step.step), marks.concat())
}

/// A closed standard error must not end a run between two steps.
pub fn say(text: &str) {
    let _ = write!(std::io::stderr(), "{text}");
}

pub fn agrees(question: &str) -> bool {
    say(&format!("{question} [y/N] "));
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer).is_ok() && matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
}

impl Supervisor for Terminal {
    fn took(&mut self, step: &Taken) {
        self.steps += 1;
        say(&(step_line(self.steps, step) + "\n"));
    }

    fn note(&mut self, text: &str) {
        say(&format!("     {}\n", printable(text)));
    }

    fn asks(&self) -> bool {
        self.confirms_writes
    }

    fn allows(&mut self, write: &str) -> bool {
        if !self.confirms_writes {
            return true;
        }
        agrees(&format!("     About to write: {}\n     Go on?", printable(write)))
    }

    fn chooses(&mut self, proposals: &[Proposal]) -> Option<usize> {
        proposals.iter().position(|proposal| {
            self.is_attended() && agrees(&format!("Did you mean: {}?", printable(proposal.task.trim_end_matches('?'))))
        })
    }

    fn approves(&mut self, approval: &Approval) -> Option<bool> {
        let lines: Vec<String> =
            approval.writes.iter().flat_map(|own| own.lines()).map(|line| printable(&line)).collect();
        self.is_attended().then(|| agrees(&format!("This needs your approval:\n{}\nApprove it?", lines.join("\n"))))
    }

    fn check(&mut self, report: &Report) -> Option<bool> {
        self.verdict(report)
    }
}

impl Terminal {
    fn is_attended(&self) -> bool {
        self.may_ask && std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
    }

    /// Runs the check, with `input` as JSON on its standard input. It gets no secret, and what it prints is no part of
    /// the result.
    pub fn verdict(&mut self, input: &impl serde::Serialize) -> Option<bool> {
        let verdict = shell::check(shell::command(self.check.as_ref()?, &[]).stdout(std::io::stderr()), input, None);
        if verdict.is_none() {
            self.note("The check could not be run, so the result is not verified");
        }
        verdict
    }
}
