//! One task by untaught steps: its tab, what its words were taken to mean, and what its source has done so far.

use std::time::Instant;

use trodden::{Approval, Meter};
use trodden_page::run::ToolCall;

use crate::untaught::free::state::FreeSteps;
use crate::untaught::tab::Tab;

pub struct Session<'a> {
    pub tab: Tab<'a>,
    pub app: String,
    pub task: String,
    pub meaning: Meaning,
    /// What is known of the steps that no run has shown, once there are any.
    pub free: Option<FreeSteps>,
    pub meter: Meter,
    pub started: Instant,
    /// What a call within it waits for, and who has approved one.
    pub approval: Option<Approval>,
    pub approved_by: Option<String>,
}

#[derive(Default)]
pub struct Meaning {
    /// The tools that the task was read as, and the calls, if no run had its words.
    pub tools: Vec<String>,
    pub calls: Vec<ToolCall>,
    /// The call of another app's tool that the task is, and what is told of that tool.
    pub declared: Option<ToolCall>,
    pub hints: Vec<String>,
}

impl<'a> Session<'a> {
    pub fn new(tab: Tab<'a>, meaning: Meaning, meter: Meter) -> Self {
        let attempt = tab.ledger().attempt.clone();
        Self {
            tab,
            app: attempt.app,
            task: attempt.task,
            meaning,
            free: None,
            meter,
            started: Instant::now(),
            approval: None,
            approved_by: None,
        }
    }
}
