//! What is known of the steps that a model or a caller has chosen.

use trodden_advice::policy::claim::FreeWrite;
use trodden_advice::policy::conduct::Objection;
use trodden_page::Snapshot;
use trodden_tool::untaught::{Entry, Shown};

use crate::untaught::tab::writes::Written;

#[derive(Clone)]
pub enum Claim {
    /// Perhaps with the answer.
    Done(Option<String>),
    /// With the reason why the task needs no change.
    NothingToDo(String),
}

/// A step that is about to be taken, as the rules see it.
pub struct Taking {
    pub before: Snapshot,
    /// Its element, or for a key the one that has the cursor.
    pub control: Option<usize>,
    /// That control, if the step presses it.
    pub pressed: Option<usize>,
    pub words: String,
    /// What a write of it is known by in the journal.
    pub signature: String,
    pub purpose: Purpose,
    pub edits: bool,
    pub searches: bool,
    pub signs_in: bool,
    /// Whether it follows a link that may write by a request which looks like a read.
    pub is_writing_link: bool,
    /// Why it must not write.
    pub objection: Option<Objection>,
}

/// Whether a step is meant to change records, by its source's word or else by its control's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Saves,
    Looks,
    Unsaid,
}

pub struct Sent {
    pub write: FreeWrite,
    pub written: Written,
    /// Its signature in the journal, and the places of its step in the run and in the report.
    pub key: String,
    pub step: (usize, usize),
    pub is_proven: bool,
    /// What the app showed when it was last read again.
    pub shown: Shown,
    /// Whether a field sent it by itself, which it may do only to have its form drawn again.
    pub may_only_redraw: bool,
}

/// Why a step was not taken, in words for whoever chose it.
pub type Refusal = Option<String>;

#[derive(Default)]
pub struct FreeSteps {
    /// Whether the model was away, or over a limit.
    pub is_interrupted: bool,
    /// Whether an agent outside chooses the steps.
    pub is_guided: bool,
    /// Whether a tool or a workflow has proven a write, or found its goal met.
    pub is_proven: bool,
    /// What each tool has read or proven, in words, and the last answer that one gave.
    pub results: Vec<String>,
    pub answer: Option<String>,
    /// The page on which the values since the last write began to be entered, and those values by their fields' refs.
    pub start: Option<Snapshot>,
    pub entered: Vec<(String, Entry)>,
    /// The writes that have been sent, in order.
    pub sent: Vec<Sent>,
    /// What the last step, which wasn't meant to save, has been kept from sending.
    pub held_back: Option<String>,
    /// How many steps the run had whenever a write was refused.
    pub dead_ends: Vec<usize>,
    /// The key of the write that an open dialog asks about.
    pub asked: Option<String>,
    pub passwords: usize,
    /// Whether a program has run. Its steps are not in the run.
    pub has_called_program: bool,
    /// The values that programs were done with, and the names that the gate has found in a write.
    pub used: Vec<String>,
}

impl FreeSteps {
    pub fn enter(&mut self, field: Option<&str>, entry: Entry) {
        let field = field.unwrap_or_default();
        self.entered.retain(|(own, _)| own != field);
        self.entered.push((field.to_owned(), entry));
    }

    /// Why a model that is away has ended the run, in words.
    pub fn interrupt(&mut self, error: &trodden::Error) -> String {
        self.is_interrupted = true;
        format!("{error}{}", error.hint().map(|hint| format!("; {hint}")).unwrap_or_default())
    }
}
