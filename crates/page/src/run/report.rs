//! What Trodden says of a run that it made itself. It is there to be shown, and no route is learned from it.

use serde::{Deserialize, Serialize};

use super::ToolCall;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunReport {
    pub standing: Standing,
    /// Why it stopped, or what shows that it is done.
    pub reason: String,
    /// The tools that its task was read as.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<String>,
    #[serde(default)]
    pub millis: u32,
    #[serde(default)]
    pub model_calls: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub missing: Option<MissingElement>,
    /// What a task in unknown words may mean, best first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub proposals: Vec<Vec<ToolCall>>,
    /// Where a program's call stopped, with what it takes to mend that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stop: Option<serde_json::Value>,
    /// The parts of its task that were written, or may have been. Nothing if the run doesn't say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub written: Option<Vec<String>>,
    /// What a program's call did, since its run has no steps of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call: Option<CallReport>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct CallReport {
    pub version: Option<usize>,
    pub by_request: bool,
    /// Each in words with its locator, and whether it was to write.
    pub steps: Vec<(String, bool)>,
    pub writes: Vec<WriteReport>,
    /// Each field of the record that has changed, before and after.
    pub changes: Vec<[String; 3]>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct WriteReport {
    /// Its method and its path.
    pub request: String,
    /// Nothing if the app gave no answer.
    pub status: Option<u16>,
    /// Each field's name, source and value. The value of one that is kept or is a token is left out.
    pub fields: Vec<[String; 3]>,
}

/// How a run is listed. A store keeps the numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    Succeeded = 1,
    Failed = 0,
    /// It ended for a reason that says nothing about its route.
    Unjudged = -1,
    /// Trodden gave up, with no write in doubt.
    Stopped = -2,
    /// A write was sent, and its result was not seen.
    Unknown = -3,
}

impl Standing {
    pub const ALL: [Self; 5] = [Self::Succeeded, Self::Stopped, Self::Unknown, Self::Failed, Self::Unjudged];
}

/// The element that a run's last page lacked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MissingElement {
    pub workflow: String,
    /// Which of the workflow's steps, from 1.
    pub step: usize,
    /// The step's target in words, as the workflow had it then.
    pub wanted: String,
    /// The refs of the page's controls of that kind, the most similar first.
    pub candidates: Vec<String>,
    /// Whether one of them may take its place. It may not if the task's record is what is missing.
    pub may_pick: bool,
}
