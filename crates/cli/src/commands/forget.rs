use trodden::ErrorKind;

use super::show::unknown_id;
use crate::failure::Result;
use crate::output::{self, count};
use crate::settings::Settings;

/// Forget a run, a tool's program, a workflow or an app, with all that was derived from it
///
/// What a run stood behind is made again from the other runs. A workflow takes those that call it along, and
/// leaves its runs stored.
#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct Forget {
    /// A run's id, or else a workflow's
    id: Option<String>,
    /// The run with this id
    #[arg(long, value_name = "ID")]
    run: Option<String>,
    /// The workflow with this id
    #[arg(long, value_name = "ID")]
    workflow: Option<String>,
    /// The program of this tool, as NAME or, where several apps have one, as APP/NAME
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
    /// This app, with all its runs
    #[arg(long, value_name = "APP")]
    app: Option<String>,
}

impl Forget {
    pub fn run(self, settings: &Settings) -> Result {
        let memory = settings.open()?;
        let forgotten = match self {
            Self { tool: Some(tool), .. } => {
                let (app, name) = tool.rsplit_once('/').map_or((None, tool.as_str()), |(app, name)| (Some(app), name));
                memory.forget_tool(app, name)?;
                return if settings.json {
                    output::json(&serde_json::json!({"tools": 1}))
                } else {
                    output::lines([format!("Forgot the program of {name}.")])
                };
            }
            Self { run: Some(run), .. } => memory.forget_run(&run)?,
            Self { workflow: Some(workflow), .. } => memory.forget_workflow(&workflow)?,
            Self { app: Some(app), .. } => memory.forget_app(&app)?,
            Self { id, .. } => {
                let id = id.unwrap_or_default();
                match memory.forget_run(&id) {
                    Err(error) if error.kind() == ErrorKind::NotFound => {
                        memory.forget_workflow(&id).map_err(|error| unknown_id(error, &id))?
                    }
                    forgotten => forgotten?,
                }
            }
        };
        if settings.json {
            return output::json(&forgotten);
        }
        let (runs, workflows, intents) =
            (count(forgotten.runs, "run"), count(forgotten.workflows, "workflow"), count(forgotten.intents, "intent"));
        output::lines([format!("Forgot {runs}, {workflows} and {intents}.")])
    }
}
