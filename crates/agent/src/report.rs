//! How a run ended, or what it would do.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trodden::{Approval, CalledTool, Proposal};
use trodden_page::run::Standing;
use trodden_tool::StopKind;
use trodden_tool::gate::Mismatch;
use trodden_tool::mend::Candidate;
use trodden_tool::proof::{Change, Ground};
use trodden_tool::route::Route;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Done,
    #[default]
    Stopped,
    /// A write was sent, and its result could not be seen.
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(rename = "Result")]
pub struct Report {
    pub status: Status,
    pub answer: Option<String>,
    /// The answer as rows, if it is a list or a table.
    pub rows: Option<Vec<serde_json::Value>>,
    /// The record that it made, if the app showed one.
    pub record: Option<Record>,
    /// Why it stopped, or what shows that it is done.
    pub reason: String,
    /// How a tool's program was run.
    pub route: Option<Route>,
    /// Why its write is believed.
    pub proof: Option<Ground>,
    /// What the record showed before and after.
    pub changes: Vec<Change>,
    /// Each request of a tool's program that has left to write, in order.
    pub sent: Vec<SentRequest>,
    /// The requests of its last step that the gate kept back.
    pub held: Vec<String>,
    /// Whether a program's gate has held a request with the call's values, at any step.
    #[serde(skip)]
    #[doc(hidden)]
    pub has_held_write: bool,
    /// Whether the app has asked for a pause, after which the same call may work.
    #[serde(skip)]
    #[doc(hidden)]
    pub is_put_off: bool,
    /// The parameters that no request showed, so that they were checked only on the page.
    pub unseen: Vec<String>,
    /// What kind of stop it was, and where.
    pub stop: Option<Stopped>,
    /// After a stop of the kind `approval`, what a person is asked.
    pub approval: Option<Approval>,
    /// Who has approved its write.
    pub approved_by: Option<String>,
    /// The tools that it has called, each with its version.
    pub tools: Vec<CalledTool>,
    /// In a process, what became of each call.
    pub calls: Vec<CallResult>,
    /// In a rehearsal, the write as a person would be asked about it.
    #[serde(skip)]
    #[doc(hidden)]
    pub foreseen: Option<trodden_tool::Foreseen>,
    /// In a rehearsal, the write that passed the gate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<HeldRequest>,
    pub steps: usize,
    pub model_calls: usize,
    pub model_tokens: usize,
    /// Whether it stopped because a model was away or over a limit, which says nothing about the task.
    pub interrupted: bool,
    /// Whether it stopped for something that passes, such as an outage. The same request may be sent again, with its key.
    pub retryable: bool,
    /// Whether an outside check confirmed it.
    pub verified: bool,
    pub app: String,
    pub key: String,
    /// Whether this is the result of an earlier request with the same key.
    pub repeated: bool,
    /// The id of the stored run.
    pub run: Option<String>,
    pub taken: Vec<Taken>,
    pub writes: Vec<Written>,
    /// The steps that no longer fitted the page, each with what was done about it.
    pub healed: Vec<String>,
    pub downloads: Vec<PathBuf>,
    /// Where things stand, unless it is done.
    pub page: Option<Handover>,
    /// What a task in unknown words may mean, best first.
    pub proposals: Vec<Proposal>,
}

/// One call that a process has come to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CallResult {
    /// Its name in the process.
    pub name: String,
    /// The call in words.
    pub task: String,
    pub status: CallStatus,
    pub answer: Option<String>,
    pub record: Option<Record>,
    pub run: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CallStatus {
    Done,
    /// An earlier try of the process has made it.
    DoneBefore,
    /// Its `unless` has found the record.
    Exists,
    /// Its `when` doesn't hold.
    Skipped,
    Rehearsed,
    /// It can't be rehearsed, since it needs an earlier write.
    Planned,
    Stopped,
    Unknown,
}

impl CallStatus {
    pub fn in_words(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().replace('_', " ")
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Stopped {
    pub kind: StopKind,
    /// The number of the program's step, from 1. Nothing before the first and after the last.
    pub step: Option<usize>,
    /// The records, options or elements that could have been meant.
    pub candidates: Vec<String>,
    /// The ways in which the step's element was looked for.
    #[serde(default)]
    pub locators: Vec<String>,
    /// The page's elements that come nearest to it, each with its locators.
    #[serde(default)]
    pub elements: Vec<Candidate>,
    /// Each field for which a write was held.
    #[serde(default)]
    pub fields: Vec<Mismatch>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SentRequest {
    /// Its method and its path.
    pub request: String,
    /// Nothing if the app gave no answer.
    pub status: Option<u16>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct HeldRequest {
    pub method: String,
    /// Without its query, which is among the fields.
    pub url: String,
    /// Without tokens.
    pub fields: serde_json::Map<String, serde_json::Value>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Record {
    pub address: Option<String>,
    /// What the app knows it by, which may be no figure.
    pub number: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Taken {
    /// The step in words.
    pub step: String,
    /// Nothing for a step that only found the way, such as putting a banner away.
    pub workflow: Option<String>,
    pub writes: bool,
    /// Whether a model chose it.
    #[serde(default)]
    pub by_model: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Written {
    /// The part of the task that it was for.
    pub write: String,
    /// False if its outcome is unknown.
    pub confirmed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Handover {
    pub url: String,
    pub title: String,
    pub tree: String,
    pub screenshot: Option<PathBuf>,
}

/// The steps of a task with their values, or why it would not be begun.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Preview {
    pub app: String,
    pub plan: Vec<Planned>,
    pub reason: Option<String>,
    pub proposals: Vec<Proposal>,
    /// How often a model was asked to read the task.
    pub model_calls: usize,
    /// Whether a model would be asked, since memory can't do the task.
    pub needs_model: bool,
}

/// One part of a task.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Planned {
    pub task: String,
    pub steps: Vec<Taken>,
}

impl Status {
    pub(crate) fn standing(self) -> Standing {
        match self {
            Self::Done => Standing::Succeeded,
            Self::Stopped => Standing::Stopped,
            Self::Unknown => Standing::Unknown,
        }
    }
}

impl Stopped {
    #[doc(hidden)]
    pub fn of(kind: StopKind) -> Self {
        Self {
            kind,
            step: None,
            candidates: Vec::new(),
            locators: Vec::new(),
            elements: Vec::new(),
            fields: Vec::new(),
        }
    }

    /// Its evidence, a line for each piece.
    pub fn lines(&self) -> Vec<String> {
        let mut lines: Vec<String> = self.step.iter().map(|step| format!("At step {step}.")).collect();
        lines.extend(self.locators.iter().map(|locator| format!("Tried: {locator}")));
        for own in &self.elements {
            lines.push(format!(
                "Candidate {}: on = {}{}",
                own.in_words(),
                own.on,
                if own.frame { ", frame = true" } else { "" }
            ));
        }
        lines.extend(self.fields.iter().map(|field| format!("Held: {field}")));
        lines
    }
}

impl Report {
    pub(crate) fn stopped(self, kind: StopKind, reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), stop: Some(Stopped::of(kind)), retryable: kind == StopKind::Outage, ..self }
    }

    /// The status and the reason, as a sentence.
    pub fn headline(&self) -> String {
        let word = match self.status {
            Status::Done if self.verified => "Done and verified",
            Status::Done => "Done",
            Status::Stopped => "Stopped",
            Status::Unknown => "Outcome unknown",
        };
        format!("{word}: {}.", self.reason)
    }
}
