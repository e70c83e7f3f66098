use trodden::Role;
use trodden_agent::{Goal, Outcome, Request};

use super::call::arguments;
use super::rehearse::TrialOptions;
use crate::acting::{STOPPED, setting};
use crate::failure::Result;
use crate::mending;
use crate::models::ModelOptions;
use crate::settings::Settings;
use crate::terminal::{Terminal, agrees};

/// Carry a tool to another app: a model does its task there with the write held, and you approve the new tool
///
/// The new tool has the same name and parameters. Nothing is written. Exit codes: 0 it was rehearsed and proposed, 3
/// stopped.
#[derive(clap::Args)]
pub struct Adapt {
    /// The tool's name
    tool: String,
    /// The app that has the tool [default: the only one]
    #[arg(long, visible_alias = "from", value_name = "NAME")]
    app: Option<String>,
    /// The app that gets it
    #[arg(long, value_name = "NAME")]
    to: String,
    /// The page of that app to begin at
    #[arg(long)]
    url: String,
    /// A parameter's value, as that app has it; name a record that the call would change
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting)]
    set: Vec<(String, String)>,
    /// The user to sign in as [default: the one of that app's sign-in, or else of the tool's]
    #[arg(long, value_name = "NAME")]
    username: Option<String>,
    #[command(flatten)]
    trial: TrialOptions,
    #[command(flatten)]
    models: ModelOptions,
}

impl Adapt {
    pub fn run(self, settings: &Settings) -> Result {
        let memory = self.models.attach(settings.open()?, settings, &[Role::Act], true)?;
        let (from, tool) = memory.callable(self.app.as_deref(), &self.tool)?;
        let call = memory.typed_call(&tool, &arguments(&tool, self.set), true)?;
        let request = Request {
            app: Some(self.to),
            values: self.username.into_iter().map(|user| ("username".to_owned(), user)).collect(),
            ..self.trial.request(self.url, Goal::Task(String::new()), settings)?
        };
        let mended = trodden_agent::adapt(&memory, &request, (&from, &call), &mut Terminal::default(), None)?;
        let status = mending::conclude(&memory, &mended, settings.json, &agrees)?;
        Ok(if status == Outcome::Stopped { STOPPED } else { 0 }.into())
    }
}
