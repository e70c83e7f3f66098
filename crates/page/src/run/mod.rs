//! A run as it was recorded. These types serialise to the run format.

mod body;
pub mod limits;
mod report;
mod request;

use std::collections::BTreeMap;
use std::fmt;

pub use body::{fields_of, multipart};
use jiff::Timestamp;
pub use report::{CallReport, MissingElement, RunReport, Standing, WriteReport};
pub use request::{Code, FEW_REPLY_FIELDS, Fields, Reply, Request, SOCKET, is_error};
use serde::{Deserialize, Serialize};

use crate::page::{Element, Page, Snapshot};

/// One attempt at a task.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub app: Option<String>,
    pub task: String,
    /// What the task means. In a demonstration, one call declares its tool.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<ToolCall>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<Timestamp>,
    /// What the first page sent before the first step.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requests: Vec<Request>,
    pub steps: Vec<RunStep>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub final_page: Option<Page>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answer: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    /// The steps of workflows that no longer fitted the page, and how the run got past each.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub repairs: Vec<RunRepair>,
    /// The app whose workflows the run followed by meaning, if that is not its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub borrowed_from: Option<String>,
    /// Whether it ended for a reason that says nothing about its route, such as a model that didn't answer.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub inconclusive: bool,
    /// Whether Trodden saw the proof of each of its writes, or its answer on a page where the judge read it too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub proven: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub report: Option<RunReport>,
    /// What others have said of its outcome since, oldest first. They are kept beside the run and are no part of it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub verdicts: Vec<Verdict>,
    /// Belongs to the file's author. It is redacted and exported, and never read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub meta: Option<serde_json::Value>,
}

impl Run {
    /// The run with only the addresses of its pages, and each step's element by role and name. Thoughts, errors,
    /// reasons, requests and `meta` may quote a page, so they go too.
    pub fn without_pages(self) -> Self {
        let address = |page: Option<Page>| page.map(|page| Page { url: page.url, ..Page::default() });
        let bare = |step: RunStep| {
            let (page, node) = step.snapshot();
            let target = node.map(|node| Element {
                role: page.nodes[node].role.clone(),
                name: page.name(node).into_owned(),
                ..Element::default()
            });
            RunStep {
                page: address(step.page),
                target,
                reference: None,
                thought: None,
                advice: None,
                error: None,
                proof: None,
                onto: None,
                question: None,
                requests: None,
                codes: Vec::new(),
                ..step
            }
        };
        Self {
            steps: self.steps.into_iter().map(bare).collect(),
            final_page: address(self.final_page),
            requests: Vec::new(),
            report: self.report.map(|report| RunReport { reason: String::new(), missing: None, call: None, ..report }),
            meta: None,
            ..self
        }
    }

    /// Whether it never came to a page: a task that Trodden didn't begin, or one that only says which calls it means.
    pub fn is_unbegun(&self) -> bool {
        self.steps.is_empty() && self.final_page.is_none() && (self.report.is_some() || !self.calls.is_empty())
    }

    /// Whether its steps come with their requests.
    pub fn is_watched(&self) -> bool {
        self.steps.iter().any(|step| step.requests.is_some())
    }

    /// The page before each step, then the final page.
    pub fn pages(&self) -> impl Iterator<Item = Option<&Page>> {
        self.steps.iter().map(|step| step.page.as_ref()).chain([self.final_page.as_ref()])
    }
}

/// A tool by its name, and the value of each parameter.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolCall {
    pub tool: String,
    #[serde(default)]
    pub arguments: BTreeMap<String, String>,
}

/// One recorded action, with the page as it was before it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RunStep {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<Page>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub thought: Option<String>,
    /// What the coach had said before it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub advice: Option<String>,
    pub action: Action,
    #[serde(default, rename = "ref", skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<Element>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effect: Option<Effect>,
    /// For a replay's write, what showed that it had gone through.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proof: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by: Option<Chooser>,
    /// The id of the workflow that memory took the step from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workflow: Option<String>,
    /// Which of that workflow's steps it was, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workflow_step: Option<usize>,
    /// For a drag, the ref of the element that it ended on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub onto: Option<String>,
    /// For the answer to a dialog, what the dialog asked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub question: Option<String>,
    /// What was sent between this step and the next. Nothing if that was not watched.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub requests: Option<Vec<Request>>,
    /// The codes of the choices on its page, if it sent a form.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub codes: Vec<Code>,
    /// The name of the file that it made the app send.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub download: Option<String>,
}

impl RunStep {
    /// Its page, and the node that it acted on.
    pub fn snapshot(&self) -> (Snapshot, Option<usize>) {
        let mut snapshot = self.page.as_ref().map(Snapshot::parse).unwrap_or_default();
        let by_reference = self.reference.as_deref().and_then(|reference| snapshot.by_reference(reference));
        let node = by_reference.or_else(|| Some(snapshot.include(self.target.as_ref()?)));
        (snapshot, node)
    }
}

/// A repair names its elements by the run's steps, so that it holds no page text of its own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunRepair {
    pub workflow: String,
    /// Which of the workflow's steps, from 1.
    pub step: usize,
    pub kind: RepairKind,
    /// Which of the run's steps was taken on the changed element or on the one that it was behind, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub taken: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RepairKind {
    Changed,
    Behind,
    Gone,
}

/// What a step does.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum Action {
    #[default]
    Click,
    Fill,
    Select,
    Check,
    Uncheck,
    Press,
    Hover,
    Upload,
    Goto,
    Back,
    Scroll,
    Dialog,
    DoubleClick,
    Drag,
    /// Types its value into the browser's own prompt, and accepts it.
    Prompt,
    /// An action of the recording agent's own, which cannot be replayed.
    Other(String),
}

impl Action {
    const KNOWN: [Self; 15] = [
        Self::Click,
        Self::Fill,
        Self::Select,
        Self::Check,
        Self::Uncheck,
        Self::Press,
        Self::Hover,
        Self::Upload,
        Self::Goto,
        Self::Back,
        Self::Scroll,
        Self::Dialog,
        Self::DoubleClick,
        Self::Drag,
        Self::Prompt,
    ];

    pub fn name(&self) -> &str {
        match self {
            Self::Click => "click",
            Self::Fill => "fill",
            Self::Select => "select",
            Self::Check => "check",
            Self::Uncheck => "uncheck",
            Self::Press => "press",
            Self::Hover => "hover",
            Self::Upload => "upload",
            Self::Goto => "goto",
            Self::Back => "back",
            Self::Scroll => "scroll",
            Self::Dialog => "dialog",
            Self::DoubleClick => "dblclick",
            Self::Drag => "drag",
            Self::Prompt => "prompt",
            Self::Other(name) => name,
        }
    }

    /// Whether the action gives a field a value.
    pub fn enters_value(&self) -> bool {
        matches!(self, Self::Fill | Self::Select | Self::Upload | Self::Prompt)
    }

    /// Whether the action changes a field, by a value or a tick.
    pub fn edits(&self) -> bool {
        self.enters_value() || matches!(self, Self::Check | Self::Uncheck)
    }

    /// Whether the action makes no sense without an element.
    pub fn needs_target(&self) -> bool {
        self.edits() && *self != Self::Prompt
            || matches!(self, Self::Click | Self::Hover | Self::DoubleClick | Self::Drag)
    }

    /// Whether the action answers a dialog of the browser's own.
    pub fn answers_dialog(&self) -> bool {
        matches!(self, Self::Dialog | Self::Prompt)
    }
}

impl From<String> for Action {
    fn from(name: String) -> Self {
        let name = name.trim().to_lowercase();
        Self::KNOWN.into_iter().find(|action| action.name() == name).unwrap_or(Self::Other(name))
    }
}

impl From<Action> for String {
    fn from(action: Action) -> Self {
        action.name().to_owned()
    }
}

impl fmt::Display for Action {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

/// What a step does to the app's records, from least to most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    Read,
    #[default]
    Unknown,
    Write,
}

impl Effect {
    /// An unknown effect counts as a write.
    pub fn may_write(self) -> bool {
        self != Self::Read
    }
}

/// Who chose a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Chooser {
    Memory,
    Model,
    Person,
}

/// Why an outcome is believed, from weakest to strongest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Evidence {
    /// The agent's own word.
    #[default]
    Claim,
    /// A model that saw the steps and the last page.
    Judge,
    /// Someone who looked.
    Person,
    /// A database, an API or a test.
    Check,
}

impl Evidence {
    /// Its word in the run format.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claim => "claim",
            Self::Judge => "judge",
            Self::Person => "person",
            Self::Check => "check",
        }
    }
}

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outcome {
    pub success: bool,
    #[serde(default)]
    pub evidence: Evidence,
}

/// A later word on how a run ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Verdict {
    #[serde(flatten)]
    pub outcome: Outcome,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reason: String,
    /// The version of the prompt, if a model gave it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
    /// Whether it sets aside all that was said before, however strong its evidence was.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub overrules: bool,
}

impl Outcome {
    /// The strongest evidence that has not been overruled wins, and of equals the latest.
    pub fn after(self, verdicts: &[Verdict]) -> Self {
        verdicts.iter().fold(
            self,
            |so_far, Verdict { outcome, overrules, .. }| {
                if *overrules || outcome.evidence >= so_far.evidence { *outcome } else { so_far }
            },
        )
    }
}

impl Default for Outcome {
    /// A run with no outcome counts as a claimed success.
    fn default() -> Self {
        Self { success: true, evidence: Evidence::Claim }
    }
}

/// Whether a part of a pressed chord names a key that types no text, as the web platform and its drivers spell it.
pub fn is_key_name(name: &str) -> bool {
    const NAMES: [&str; 14] = [
        "Enter",
        "Return",
        "Tab",
        "Escape",
        "Backspace",
        "Delete",
        "Home",
        "End",
        "PageUp",
        "PageDown",
        "Control",
        "Meta",
        "ControlOrMeta",
        "Alt",
    ];
    NAMES.iter().any(|known| known.eq_ignore_ascii_case(name.trim())) || name.to_lowercase().starts_with("arrow")
}
