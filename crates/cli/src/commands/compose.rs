use trodden::Role;

use crate::failure::Result;
use crate::models::ModelOptions;
use crate::settings::Settings;
use crate::{mending, output};

/// Have a model write a process from an app's tools
///
/// Nothing is run. The process is shown, and waits for `trodden approve`. `trodden rehearse` then shows the calls that it
/// would make.
#[derive(clap::Args)]
pub struct Compose {
    /// What it is to do, such as "close all tickets of bob that are older than a week"
    task: String,
    /// Its name
    #[arg(long, value_name = "NAME")]
    tool: String,
    /// The app whose tools it calls
    #[arg(long, value_name = "APP")]
    app: String,
    #[command(flatten)]
    models: ModelOptions,
}

impl Compose {
    pub fn run(self, settings: &Settings) -> Result {
        let memory = self.models.attach(settings.open()?, settings, &[Role::Act], true)?;
        let revised = memory.compose(&self.app, &self.task, &self.tool)?;
        if settings.json {
            return output::json(&revised);
        }
        let heading = format!("The model has written {}, which waits for your approval.", revised.name);
        output::lines([heading].into_iter().chain(mending::version_lines(&memory, &revised)?))
    }
}
