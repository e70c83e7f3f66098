//! Listing apps and workflows.

use std::cmp::Reverse;

use serde::Serialize;
use trodden_advice::{AppMemory, Status, Workflow};

use crate::{Memory, Result};

/// A workflow in one line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct WorkflowSummary {
    /// The same whenever the same steps are learned for the same app.
    pub id: String,
    /// The app that it was learned on.
    pub app: String,
    /// What it does, with its slots in braces.
    pub description: String,
    /// The names of the values that a caller gives it.
    pub slots: Vec<String>,
    /// Its steps, those of the workflows that it calls included.
    pub steps: usize,
    /// How many distinct runs showed it without being led by memory.
    pub support: u32,
    /// How far it is believed.
    #[cfg_attr(feature = "schema", schemars(with = "String"))]
    pub status: Status,
    /// How many intents use it, counted up to 64.
    pub intents: usize,
    /// The ids of the workflows that it calls, in order.
    pub calls: Vec<String>,
}

/// How much is known about one app.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct AppSummary {
    /// Its name, or else its origin.
    pub app: String,
    /// Its stored runs.
    pub runs: usize,
    /// Its kinds of task.
    pub intents: usize,
    /// Its workflows.
    pub workflows: usize,
}

impl WorkflowSummary {
    pub(crate) fn of(memory: &AppMemory, workflow: &Workflow) -> Self {
        let callees = workflow.calls.iter().filter_map(|call| memory.workflows.get(&call.workflow));
        Self {
            id: workflow.id.clone(),
            app: memory.app.clone(),
            description: memory.description(workflow),
            slots: workflow.open_slots().map(|slot| workflow.slot_name(slot)).collect(),
            steps: callees.chain([workflow]).map(|workflow| workflow.steps.len()).sum(),
            support: workflow.support,
            status: memory.status(workflow),
            intents: workflow.intents.len(),
            calls: workflow.calls.iter().map(|call| call.workflow.clone()).collect(),
        }
    }
}

impl Memory {
    /// The workflows of one app or of all, by app and then best supported first.
    pub fn list(&self, app: Option<&str>) -> Result<Vec<WorkflowSummary>> {
        let app = app.map(|app| self.app_named(app)).transpose()?;
        let (app, reader) = (app.as_deref(), self.reader()?);
        let mut listed = Vec::new();
        for known in reader.apps()?.iter().filter(|known| app.is_none_or(|app| app == known.app)) {
            let memory = &self.index(&reader, &known.app)?.memory;
            let workflows = memory.workflows.values().filter(|workflow| workflow.is_listed());
            listed.extend(workflows.map(|workflow| WorkflowSummary::of(memory, workflow)));
        }
        listed.sort_by_cached_key(|row| {
            (row.app.clone(), Reverse(row.support), !row.calls.is_empty(), row.description.clone())
        });
        Ok(listed)
    }

    /// Every app that has a run, by name.
    pub fn apps(&self) -> Result<Vec<AppSummary>> {
        let summary =
            |trodden_store::AppCounts { app, runs, intents, workflows }| AppSummary { app, runs, intents, workflows };
        Ok(self.reader()?.app_counts()?.into_iter().map(summary).collect())
    }
}
