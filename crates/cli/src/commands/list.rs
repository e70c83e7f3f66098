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
        let tables = apps.flat_map(|app| {
            let own: Vec<WorkflowSummary> =
                workflows.iter().filter(|workflow| workflow.app == app.app).cloned().collect();
            workflow_table(&app, &own)
        });
        output::lines(tables.skip(1))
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
