use trodden::{ConditionDetails, ErrorKind, Memory, RunSummary, WorkflowDetails};

use crate::failure::{Failure, Result};
use crate::output::{self, count};
use crate::settings::Settings;

const SHOWN_ELEMENTS: usize = 6;

/// Show a tool's program, a workflow with its steps, conditions and the runs behind it, or a run with its lesson
#[derive(clap::Args)]
pub struct Show {
    /// A tool's name, `_sign_in`, a workflow's id or the start of one, or a run's id
    id: String,
    /// The app whose tool it is [default: the only one with such a tool]
    #[arg(long, value_name = "APP")]
    app: Option<String>,
}

impl Show {
    pub fn run(self, settings: &Settings) -> Result {
        let memory = settings.open()?;
        if let Some(text) = program_text(&memory, self.app.as_deref(), &self.id)? {
            let tool = memory
                .tool(self.app.as_deref(), &self.id)
                .map_or_else(|_| serde_json::json!({}), |tool| serde_json::json!(tool));
            return if settings.json {
                output::json(&output::with(&tool, "text", &text))
            } else {
                output::lines(text.lines())
            };
        }
        match memory.show(&self.id) {
            Ok(workflow) => {
                let mut not_ready = super::list::not_ready(&memory, &workflow.summary.app)?;
                not_ready.retain(|task| task.workflows.contains(&workflow.summary.id));
                if settings.json {
                    return output::json(&output::with(&workflow, "not_ready", &not_ready));
                }
                let gap = not_ready.first().map(|_| String::new());
                output::lines(
                    workflow_lines(&workflow).into_iter().chain(gap).chain(not_ready.iter().map(ToString::to_string)),
                )
            }
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
            Err(_) => match memory.show_run(&self.id).map_err(|error| unknown_id(error, &self.id))? {
                run if settings.json => output::json(&run),
                run => output::lines(run_lines(&run)),
            },
        }
    }
}

/// Nothing if the name is that of no program.
pub fn program_text(memory: &Memory, app: Option<&str>, name: &str) -> Result<Option<String>> {
    match memory.program_text(app, name) {
        Err(error)
            if error.kind() == ErrorKind::NotFound && name != trodden::SIGN_IN && memory.tool(app, name).is_err() =>
        {
            Ok(None)
        }
        text => Ok(Some(text?)),
    }
}

pub fn unknown_id(error: trodden::Error, id: &str) -> Failure {
    match error.kind() {
        ErrorKind::NotFound => Failure::new(
            format!("there is no workflow or run {id:?}"),
            "`trodden list` shows the workflows, and `trodden show ID` the runs behind one",
        ),
        _ => error.into(),
    }
}

fn workflow_lines(workflow: &WorkflowDetails) -> Vec<String> {
    let summary = &workflow.summary;
    let mut lines = vec![summary.description.clone(), String::new()];
    let facts = [
        ("id", summary.id.clone()),
        ("app", summary.app.clone()),
        ("status", format!("{}, on the evidence of a {}", summary.status, workflow.evidence)),
        (
            "support",
            format!(
                "{}; successes: {}; failures: {}",
                count(summary.support as usize, "run"),
                workflow.successes,
                workflow.failures
            ),
        ),
        ("prompt", workflow.prompt.clone().unwrap_or_default()),
        ("slots", summary.slots.join(", ")),
        ("before", condition(&workflow.before)),
        ("after", condition(&workflow.after)),
    ];
    lines.extend(facts.iter().filter(|(_, fact)| !fact.is_empty()).map(|(name, fact)| format!("{name:8} {fact}")));

    lines.extend([String::new(), "Steps".to_owned()]);
    for (index, step) in workflow.actions.iter().enumerate() {
        if step.workflow != summary.id && (index == 0 || workflow.actions[index - 1].workflow != step.workflow) {
            lines.push(format!("  {} ({})", step.within, step.workflow));
        }
        let marks = [(step.writes, "  [writes]"), (!step.replayable, "  [not replayable]")];
        let marks: String = marks.iter().filter(|(applies, _)| *applies).map(|(_, mark)| *mark).collect();
        lines.push(format!("{:>5}. {}, {}: {}{marks}", index + 1, step.state, step.reason, step.action));
    }
    lines.extend([String::new(), "Intents".to_owned()]);
    lines.extend(workflow.used_by.iter().map(|intent| format!("  {intent}")));
    lines.extend([String::new(), "Runs".to_owned()]);
    let width = workflow.runs.iter().map(|run| run.id.chars().count()).max().unwrap_or(0);
    lines.extend(workflow.runs.iter().map(|run| format!("  {:width$}  {:6}  {}", run.id, run.evidence, run.task)));
    lines
}

fn condition(condition: &ConditionDetails) -> String {
    let more = if condition.elements.len() > SHOWN_ELEMENTS { ", …" } else { "" };
    let elements = condition.elements.iter().take(SHOWN_ELEMENTS).cloned().collect::<Vec<_>>().join(", ");
    let parts = [
        Some(format!("{:?}", condition.page)).filter(|_| !condition.page.is_empty()),
        Some(format!("at {}", condition.pattern)).filter(|_| !condition.pattern.is_empty()),
        condition.dialog.as_ref().map(|dialog| format!("in the dialog {dialog:?}")),
        condition.texts.first().map(|text| format!("saying {text:?}")),
        Some(format!("with {elements}{more}")).filter(|_| !elements.is_empty()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

pub fn run_lines(run: &RunSummary) -> Vec<String> {
    vec![
        run.task.clone(),
        String::new(),
        format!("run      {}", run.id),
        format!("outcome  {}, on the evidence of a {}", if run.success { "success" } else { "failure" }, run.evidence),
        format!("steps    {}, or {} after cleaning", run.steps, run.cleaned_steps),
        format!("route    {}", run.route.join(" ")),
        format!("lesson   {}", run.lesson),
    ]
    .into_iter()
    .chain(run.prompts.iter().map(|prompt| format!("prompt   {prompt}")))
    .collect()
}
