//! A workflow memory for web agents: it learns routines from an agent's runs and gives them back.
//!
//! [`Memory`] is the way in. It takes [`Run`]s, masks their secrets, and keeps the workflows, intents and lessons
//! that they show. It is synchronous, and one value can be shared between threads.
//!
//! ```
//! use trodden::{Memory, RecallOptions, Run};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! let memory = Memory::open(folder.path().join("memory.db"))?;
//! memory.learn(Run::from_json(r#"{
//!     "app": "shop", "task": "Find the orders of Ada Lovelace",
//!     "steps": [
//!         {"action": "fill", "target": {"role": "textbox", "name": "Customer"}, "value": "Ada Lovelace"},
//!         {"action": "click", "target": {"role": "button", "name": "Search"}}],
//!     "outcome": {"success": true, "evidence": "check"}}"#)?)?;
//!
//! assert_eq!(memory.list(Some("shop"))?[0].description, "Search for {customer}");
//!
//! let recalled = memory.recall("Find the orders of Alan Turing", &RecallOptions::default())?;
//! assert!(recalled.text.contains(r#"fill textbox "Customer" with "{customer}""#));
//! assert!(recalled.text.contains(r#"customer = "Alan Turing""#));
//! # Ok(())
//! # }
//! ```

#![warn(missing_docs)]

mod approvals;
mod batches;
mod binding;
mod cache;
mod edit;
mod embeddings;
mod error;
mod evaluate;
mod export;
mod files;
mod folders;
mod forget;
mod history;
mod import;
mod inspect;
mod jobs;
mod journal;
mod learn;
mod list;
mod logins;
mod matching;
mod memory;
mod model;
mod next;
mod notes;
mod operating;
mod origins;
mod programs;
mod progress;
mod propose;
mod readiness;
mod recall;
mod repair;
mod report;
mod revision;
mod run;
mod sealing;
mod show;
mod tools;
mod trail;
mod turns;

#[doc(hidden)]
pub use approvals::{Approval, Decision};
#[doc(hidden)]
pub use batches::{Begun, Meant, Sheet, keys_by_line, row_key};
pub use embeddings::{Embeddings, Fetch};
pub use error::{Error, ErrorKind, Result};
#[doc(hidden)]
pub use evaluate::{EvaluateOptions, Evaluation, JudgeScores, PageFigures, Quality, Scores};
pub use export::{Export, Exported};
pub use forget::Forgotten;
pub use history::HistoryEntry;
pub use import::{Imported, LearnOptions, Progress, Remark};
#[doc(hidden)]
pub use inspect::RunRow;
#[doc(hidden)]
pub use jobs::Job;
pub use journal::Unresolved;
pub use learn::Learned;
pub use list::{AppSummary, WorkflowSummary};
#[doc(hidden)]
pub use logins::Login;
pub use memory::{DEFAULT_TENANT, Memory};
pub use model::{Briefing, Choice, Interpretation, Judgement, MendReply, Meter, Model, Move, Role};
pub use next::{Candidate, Explanation, NextOptions, Suggestion};
pub use operating::{Leak, Offer, Right, Token};
pub use programs::Revised;
#[doc(hidden)]
pub use programs::{Callable, Completion, Mend, ProgramCall, SIGN_IN, Slot, TypedCall, arguments_of};
#[doc(hidden)]
pub use progress::ProcessProgress;
pub use propose::{Proposal, ProposedCall};
pub use readiness::Readiness;
pub use recall::{RecallOptions, Recalled};
pub use run::{Run, Situation};
pub use show::{ConditionDetails, RunSummary, StepDetails, WorkflowDetails};
pub use tools::Tool;
#[doc(hidden)]
pub use trail::{CallEntry, CalledTool};
pub use trodden_advice::Status;
pub use trodden_page::Evidence;
pub use trodden_store::Note;
#[doc(hidden)]
pub use trodden_store::{Address, Batch};
pub use trodden_tool::program::{Asks, State};
pub use turns::Turns;
