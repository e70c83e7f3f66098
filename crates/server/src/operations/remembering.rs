//! The operations on memory alone.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use trodden::{
    Evidence, Forgotten, Learned, NextOptions, RecallOptions, Recalled, RunSummary, Suggestion, Unresolved,
    WorkflowDetails, WorkflowSummary,
};

use super::{Operation, Right};
use crate::access::Caller;
use crate::fault::{Fault, Kind, Result};

type Object = Map<String, Value>;

/// Learn one run. Its secrets are masked, and it is on disk when this answers. The same run twice changes nothing.
#[derive(Deserialize, JsonSchema)]
#[schemars(example = json!({"app": "desk", "task": "Find the orders of Ada", "steps": [{"action": "fill", "target": {"role": "textbox", "name": "Customer"}, "value": "Ada"}]}))]
pub struct Learn {
    /// What the run was asked to do.
    task: String,
    /// Each has an `action`, and may have a `page`, a `ref` or a `target`, and a `value`.
    steps: Vec<Object>,
    /// The other fields of the run format.
    #[serde(flatten)]
    rest: Object,
}

impl Operation for Learn {
    const NAME: &str = "learn";
    const RIGHT: Right = Right::Write;
    type Output = Learned;

    fn perform(self, caller: &Caller) -> Result<Learned> {
        let Self { task, steps, mut rest } = self;
        rest.extend([("task".to_owned(), task.into()), ("steps".to_owned(), steps.into())]);
        let mut run = trodden_formats::runs::from_value(rest.into()).map_err(trodden::Error::from)?;
        run.app = caller.app_for(run.app.clone(), Some(&trodden_page::redact::app_of(&run)))?;
        Ok(caller.memory.learn(run.into())?)
    }
}

/// Recall the workflows and lessons for a task, as text for a prompt. The text is empty if nothing fits.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Recall {
    task: String,
    /// The app's name or address. Without it, the app with the nearest task.
    app: Option<String>,
    /// The most tokens that the text may take; 600 by default.
    budget: Option<u32>,
    /// The current page's tree. Workflows that lead up to it are left out.
    page: Option<String>,
}

impl Operation for Recall {
    const NAME: &str = "recall";
    const RIGHT: Right = Right::Read;
    type Output = Recalled;

    fn perform(self, caller: &Caller) -> Result<Recalled> {
        let mut options = RecallOptions::default()
            .budget(self.budget.map_or(RecallOptions::DEFAULT_BUDGET, |budget| budget as usize));
        if let Some(app) = caller.app_for(None, self.app.as_deref())?.or(self.app) {
            options = options.app(&app);
        }
        if let Some(page) = &self.page {
            options = options.page(page)?;
        }
        Ok(caller.memory.recall(&self.task, &options)?)
    }

    fn in_words(recalled: &Recalled) -> Option<String> {
        Some(if recalled.text.is_empty() {
            "Memory has nothing for this task.".to_owned()
        } else {
            recalled.text.clone()
        })
    }
}

/// Suggest the next step on a page, with advice if the run is going wrong. It stores nothing.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Next {
    task: String,
    /// Without it, the app at the page's address.
    app: Option<String>,
    /// The steps so far, as in a run.
    #[serde(default)]
    steps: Vec<Object>,
    /// The current page: `url`, `title`, and `tree` or `elements`.
    page: Object,
    /// The share of `sure` steps that should be right, from 0.5 to 1.
    #[schemars(range(min = 0.5, max = 1))]
    precision: Option<f32>,
    /// Whether to say why this step, and what came second.
    #[serde(default)]
    explain: bool,
}

impl Operation for Next {
    const NAME: &str = "next";
    const RIGHT: Right = Right::Read;
    type Output = Suggestion;

    fn perform(self, caller: &Caller) -> Result<Suggestion> {
        let app = caller.app_for(self.app, self.page.get("url").and_then(Value::as_str))?;
        let mut situation = json!({"app": app, "task": self.task});
        (situation["steps"], situation["page"]) = (self.steps.into(), self.page.into());
        let situation = trodden_formats::runs::situation(situation).map_err(trodden::Error::from)?;
        let options = NextOptions::default().precision(self.precision.unwrap_or(NextOptions::DEFAULT_PRECISION))?;
        Ok(caller.memory.next(&situation.into(), &options.explain(self.explain))?)
    }
}

/// Say how a stored run really ended. The strongest evidence wins, and what was learned from the run follows.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReportOutcome {
    /// The run's id.
    run: String,
    success: bool,
    /// Why that is believed.
    #[schemars(with = "String", extend("enum" = ["claim", "judge", "person", "check"]))]
    evidence: Evidence,
    #[serde(default)]
    reason: String,
}

impl Operation for ReportOutcome {
    const NAME: &str = "report";
    const RIGHT: Right = Right::Write;
    type Output = RunSummary;

    fn perform(self, caller: &Caller) -> Result<RunSummary> {
        Ok(caller.memory.report(&self.run, self.success, self.evidence, &self.reason)?)
    }
}

/// List the workflows, by app and best supported first.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct List {
    /// Only this app's.
    app: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Workflows {
    workflows: Vec<WorkflowSummary>,
}

impl Operation for List {
    const NAME: &str = "list";
    const RIGHT: Right = Right::Read;
    type Output = Workflows;

    fn perform(self, caller: &Caller) -> Result<Self::Output> {
        Ok(Workflows { workflows: caller.memory.list(self.app.as_deref())? })
    }
}

/// Show a workflow with its steps, its conditions and the runs behind it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Show {
    /// Its id, or the start of it.
    workflow: String,
}

impl Operation for Show {
    const NAME: &str = "show";
    const RIGHT: Right = Right::Read;
    type Output = WorkflowDetails;

    fn perform(self, caller: &Caller) -> Result<WorkflowDetails> {
        Ok(caller.memory.show(&self.workflow)?)
    }
}

/// Erase one run, workflow or app, with all that was derived from it. Name exactly one.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Forget {
    run: Option<String>,
    workflow: Option<String>,
    app: Option<String>,
}

impl Operation for Forget {
    const NAME: &str = "forget";
    const RIGHT: Right = Right::Write;
    type Output = Forgotten;

    fn perform(self, caller: &Caller) -> Result<Forgotten> {
        Ok(match (self.run, self.workflow, self.app) {
            (Some(run), None, None) => caller.memory.forget_run(&run)?,
            (None, Some(workflow), None) => caller.memory.forget_workflow(&workflow)?,
            (None, None, Some(app)) => caller.memory.forget_app(&app)?,
            _ => {
                return Err(Fault::new(
                    Kind::Invalid,
                    "it is not clear what to forget",
                    "name exactly one of `run`, `workflow` and `app`",
                ));
            }
        })
    }
}

/// List the writes whose outcome is unknown. Each blocks the same write until it is resolved.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListUnresolved {}

#[derive(Serialize, JsonSchema)]
pub struct Writes {
    writes: Vec<Unresolved>,
}

impl Operation for ListUnresolved {
    const NAME: &str = "unresolved";
    const RIGHT: Right = Right::Read;
    type Output = Writes;

    fn perform(self, caller: &Caller) -> Result<Self::Output> {
        Ok(Writes { writes: caller.memory.unresolved()? })
    }
}

/// Settle a write whose outcome is unknown, with what the app's records say.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Resolve {
    /// The attempt's key.
    key: String,
    /// Whether the records show the write.
    written: bool,
}

impl Operation for Resolve {
    const NAME: &str = "resolve";
    const RIGHT: Right = Right::Write;
    type Output = Unresolved;

    fn perform(self, caller: &Caller) -> Result<Unresolved> {
        Ok(caller.memory.resolve(&self.key, self.written)?)
    }
}
