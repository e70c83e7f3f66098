use trodden::{AppSummary, Memory, WorkflowSummary};

use crate::failure::Result;
use crate::output::{self, count, printable};
use crate::settings::Settings;

/// List the workflows in memory, best supported first
#[derive(clap::Args)]
pub struct List {
    /// Only this app's
    #[arg(long, value_name = "APP")]
    app: Option<String>,
}

impl List {
    pub fn run(self, settings: &Settings) -> Result {
        let memory = settings.open()?;
        let wanted = self.app.map(|app| memory.app_named(&app)).transpose()?;
        let workflows = memory.list(wanted.as_deref())?;
        if settings.json {
            return output::json(&workflows);
        }
        note_if_unknown(&memory, wanted.as_deref())?;
        let apps = memory.apps()?.into_iter().filter(|app| wanted.as_ref().is_none_or(|wanted| *wanted == app.app));
        let mut lines = Vec::new();
        for app in apps {
            let own: Vec<WorkflowSummary> =
                workflows.iter().filter(|workflow| workflow.app == app.app).cloned().collect();
            lines.extend([workflow_table(&app, &own), readiness_lines(&memory, &app.app)?].concat());
        }
        output::lines(lines.into_iter().skip(1))
    }
}

/// Says why there is nothing to show, if memory is empty or lacks the app.
pub fn note_if_unknown(memory: &Memory, app: Option<&str>) -> Result<()> {
    let known: Vec<String> = memory.apps()?.into_iter().map(|known| known.app).collect();
    match app {
        _ if known.is_empty() => eprintln!("Memory is empty. Teach it with `trodden learn FILE`."),
        Some(app) if !known.iter().any(|known| known == app) => {
            eprintln!("{}", printable(&format!("Memory has no app {app:?}. It has: {}.", known.join(", "))));
        }
        _ => {}
    }
    Ok(())
}

/// A blank line, the app's heading, and a row for each workflow.
pub fn workflow_table(app: &AppSummary, workflows: &[WorkflowSummary]) -> Vec<String> {
    let heading = format!(
        "{}: {} from {} of {}",
        app.app,
        count(app.workflows, "workflow"),
        count(app.runs, "run"),
        count(app.intents, "intent")
    );
    let row = |workflow: &WorkflowSummary| {
        let calls =
            if workflow.calls.is_empty() { String::new() } else { format!("  (calls {})", workflow.calls.len()) };
        let numbers = [workflow.support as usize, workflow.intents, workflow.steps].map(|number| number.to_string());
        [
            &[workflow.id.clone()][..],
            &numbers,
            &[workflow.status.to_string(), format!("{}{calls}", workflow.description)],
        ]
        .concat()
    };
    let header = ["id", "support", "intents", "steps", "status", "description"].map(str::to_owned).to_vec();
    let rows: Vec<Vec<String>> =
        [header].into_iter().filter(|_| !workflows.is_empty()).chain(workflows.iter().map(row)).collect();
    [vec![String::new(), heading], output::table(&rows, "  ")].concat()
}

pub fn not_ready(memory: &Memory, app: &str) -> Result<Vec<trodden::Readiness>> {
    Ok(memory.readiness(app)?.into_iter().filter(|task| !task.ready).collect())
}

/// How many of an app's tasks can be replayed, and what the first of the others lack.
pub fn readiness_lines(memory: &Memory, app: &str) -> Result<Vec<String>> {
    const SHOWN: usize = 12;
    let (ready, others): (Vec<_>, Vec<_>) = memory.readiness(app)?.into_iter().partition(|task| task.ready);
    let all = ready.len() + others.len();
    let total = (all > 0).then(|| format!("  Ready to replay: {} of {}.", ready.len(), count(all, "task")));
    let more = (others.len() > SHOWN)
        .then(|| format!("  and {} more; `trodden show ID` names those of a workflow", others.len() - SHOWN));
    Ok(total.into_iter().chain(others.iter().take(SHOWN).map(|task| format!("  {task}"))).chain(more).collect())
}
