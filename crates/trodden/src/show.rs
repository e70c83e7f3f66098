//! Showing one workflow or one run.

use std::sync::Arc;

use serde::Serialize;
use trodden_advice::memory::Condition;
use trodden_advice::task::Index;
use trodden_advice::{ItemId, ItemKind, Route, Workflow};
use trodden_page::text::quote;
use trodden_store::Reader;

use crate::{Error, ErrorKind, Memory, Result, WorkflowSummary};

/// How many of the runs behind a workflow are described.
const SHOWN_RUNS: usize = 100;

/// A workflow with all that is known about it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct WorkflowDetails {
    /// What [`Memory::list`] says of it.
    #[serde(flatten)]
    pub summary: WorkflowSummary,
    /// The strongest evidence among its runs: `check`, `person`, `judge` or `claim`.
    pub evidence: String,
    /// The successful runs that used it, those that only followed memory included.
    pub successes: u32,
    /// The replays that stopped at one of its steps.
    pub failures: u32,
    /// The version of the prompt behind its description, if a model wrote that.
    pub prompt: Option<String>,
    /// What its runs had in common before its first step.
    pub before: ConditionDetails,
    /// What they had in common after its last.
    pub after: ConditionDetails,
    /// Its steps, or those of the workflows that it calls.
    pub actions: Vec<StepDetails>,
    /// The intents that use it, each as a task with slots.
    pub used_by: Vec<String>,
    /// The newest 100 runs behind it, oldest first.
    pub runs: Vec<RunSummary>,
}

/// One step of a workflow.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct StepDetails {
    /// The id of the workflow that holds it.
    pub workflow: String,
    /// That workflow's description.
    pub within: String,
    /// The page's state in words.
    pub state: String,
    /// Why it is taken.
    pub reason: String,
    /// The action, its target and its value in words.
    pub action: String,
    /// Whether it changes records, or may.
    pub writes: bool,
    /// False for an action of the recording agent's own, and where the element is not known.
    pub replayable: bool,
}

/// What holds on a page.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ConditionDetails {
    /// The page in a few words.
    pub page: String,
    /// Its address, with `*` for what varies.
    pub pattern: String,
    /// The name of the open dialog.
    pub dialog: Option<String>,
    /// Its headings and controls, each as role and name.
    pub elements: Vec<String>,
    /// The messages that the workflow brought onto it.
    pub texts: Vec<String>,
}

/// A stored run in brief.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RunSummary {
    /// The run's id.
    pub id: String,
    /// Its task, with secrets masked.
    pub task: String,
    /// Whether it succeeded.
    pub success: bool,
    /// Why that is believed: `check`, `person`, `judge` or `claim`.
    pub evidence: String,
    /// How many steps it took.
    pub steps: usize,
    /// How many of them are left after cleaning.
    pub cleaned_steps: usize,
    /// The ids of the workflows that it went through; after a failure, those before things went wrong.
    pub route: Vec<String>,
    /// Its lesson: the route in words, or what went wrong.
    pub lesson: String,
    /// The versions of the prompts behind its verdict and its lesson, where a model gave them.
    pub prompts: Vec<String>,
}

impl ConditionDetails {
    fn of(condition: &Condition) -> Self {
        let Condition { page, pattern, dialog, elements, texts, .. } = condition.clone();
        Self { page, pattern, dialog, elements, texts }
    }
}

impl RunSummary {
    pub(crate) fn of(route: &Route) -> Self {
        Self {
            id: route.run().to_owned(),
            task: route.phrasing.task(),
            success: route.outcome.success,
            evidence: route.outcome.evidence.name().to_owned(),
            steps: route.steps.0,
            cleaned_steps: route.steps.1,
            route: route.phrasing.calls.iter().map(|call| call.workflow.clone()).collect(),
            lesson: route.lesson().summary(),
            prompts: route
                .verdicts
                .iter()
                .filter_map(|verdict| verdict.prompt.clone())
                .chain(route.proposal.iter().map(|proposal| proposal.prompt.clone()))
                .collect(),
        }
    }
}

fn steps_of(workflow: &Workflow) -> Vec<StepDetails> {
    let details = |step: &trodden_advice::memory::Step| StepDetails {
        workflow: workflow.id.clone(),
        within: workflow.description.clone(),
        state: step.state.clone(),
        reason: step.reason.clone(),
        action: workflow.step_text(step),
        writes: step.effect.may_write() && !workflow.signs_in,
        replayable: step.is_replayable(),
    };
    workflow.steps.iter().map(details).collect()
}

pub(crate) fn no_such_run(id: &str) -> Error {
    Error::new(
        ErrorKind::NotFound,
        format!("there is no run {}", quote(id)),
        "showing a workflow names the runs behind it",
    )
}

impl Memory {
    /// A workflow by its id, or by the start of its id.
    pub fn show(&self, workflow: &str) -> Result<WorkflowDetails> {
        let reader = self.reader()?;
        let (index, id) = self.find_workflow(&reader, workflow)?;
        let (memory, workflow) = (&index.memory, &index.memory.workflows[&id]);
        let behind = reader.runs_behind(&memory.app, &ItemId::new(ItemKind::Workflow, &id))?;
        let mut runs = Vec::new();
        for run in &behind[behind.len().saturating_sub(SHOWN_RUNS)..] {
            runs.extend(reader.route(run)?.as_ref().map(RunSummary::of));
        }
        Ok(WorkflowDetails {
            summary: WorkflowSummary::of(memory, workflow),
            evidence: workflow.evidence.name().to_owned(),
            successes: workflow.successes,
            failures: workflow.failures,
            prompt: workflow.proposed.as_ref().map(|proposed| proposed.prompt.clone()),
            before: ConditionDetails::of(&workflow.before),
            after: ConditionDetails::of(&workflow.after),
            actions: memory.callees(workflow).flat_map(|callee| steps_of(&callee)).chain(steps_of(workflow)).collect(),
            used_by: workflow
                .intents
                .iter()
                .filter_map(|intent| Some(memory.intents.get(intent)?.description()))
                .collect(),
            runs,
        })
    }

    /// A stored run in brief.
    pub fn show_run(&self, id: &str) -> Result<RunSummary> {
        self.reader()?.route(id)?.as_ref().map(RunSummary::of).ok_or_else(|| no_such_run(id))
    }

    /// The app and the full id of the one workflow whose id begins so.
    pub(crate) fn find_workflow(&self, reader: &Reader, start: &str) -> Result<(Arc<Index>, String)> {
        let mut found = if start.len() > "w-".len() { reader.workflows_beginning(start)? } else { Vec::new() };
        if found.is_empty() {
            found.extend(reader.app_of_workflow(start)?.map(|app| (app, start.to_owned())));
        }
        match found.len() {
            1 => {
                let (app, id) = found.remove(0);
                Ok((self.index(reader, &app)?, id))
            }
            0 => Err(Error::new(
                ErrorKind::NotFound,
                format!("there is no workflow {}", quote(start)),
                "listing the workflows shows their ids",
            )),
            count => Err(Error::new(
                ErrorKind::Invalid,
                format!("the ids of {count} workflows begin with {}", quote(start)),
                "give more of the id",
            )),
        }
    }
}
