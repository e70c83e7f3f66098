use std::path::PathBuf;

use serde_json::{Map, Value};
use trodden::{Callable, Meant, Memory, Role};
use trodden_agent::Goal;

use crate::acting::{ActingOptions, other_apps, setting};
use crate::failure::{Failure, Result};
use crate::models::ModelOptions;
use crate::rows::Batch;
use crate::settings::Settings;

/// Call a tool in a browser: a learned task with its values, and no wording or model
///
/// `trodden tools` lists the tools. A wrong argument is refused before the browser starts. The password comes from
/// TRODDEN_SECRET_PASSWORD. With --model, a model mends a tool that no longer fits the app. Exit codes: 0 done, 3 stopped,
/// 4 a write's outcome is unknown.
#[derive(clap::Args)]
pub struct Call {
    /// The tool's name, such as assign_ticket
    tool: String,
    /// The page to begin at; the browser stays on its origin and the app's
    #[arg(long, required_unless_present = "dry_run")]
    url: Option<String>,
    /// The app whose tool it is [default: the origin of --url]
    #[arg(long, value_name = "NAME")]
    app: Option<String>,
    /// A parameter's value; give it once for each item of a list. With --rows, it holds for every row
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting)]
    set: Vec<(String, String)>,
    /// Make one call for each row of a CSV, .xlsx or JSON Lines file; the same command goes on where it was cut
    #[arg(long, value_name = "FILE")]
    rows: Option<PathBuf>,
    /// Do this many rows side by side, each in a browser of its own; rows about one record keep their order
    #[arg(long, value_name = "COUNT", default_value_t = 1, requires = "rows", conflicts_with_all = ["confirm_writes", "profile", "cdp"], value_parser = clap::value_parser!(u8).range(1..=32))]
    parallel: u8,
    /// Write each row's result into this CSV file
    #[arg(long, value_name = "FILE", requires = "rows", conflicts_with = "dry_run")]
    results: Option<PathBuf>,
    /// Do every row, although equal ones have been done before
    #[arg(long, requires = "rows", conflicts_with = "key")]
    again: bool,
    /// Take the file for the one whose rows it shares, and do only the rows that are not done
    #[arg(long, requires = "rows", conflicts_with_all = ["key", "again"])]
    resume: bool,
    /// Accept an option that no run has shown; the call stops if the page doesn't have it either
    #[arg(long)]
    new_options: bool,
    /// The task that this call was proposed for; once the call is proven, that wording is remembered
    #[arg(long, value_name = "TASK", conflicts_with = "rows")]
    wording: Option<String>,
    /// The user to sign in as [default: the one of the runs]
    #[arg(long, value_name = "NAME")]
    username: Option<String>,
    /// Take the steps, or send the write with no page [default: by request where the tool has earned it]
    #[arg(long, value_name = "page|request")]
    route: Option<trodden_agent::Route>,
    #[command(flatten)]
    acting: ActingOptions,
    #[command(flatten)]
    models: ModelOptions,
}

/// A name that is set several times gives a list, and so does a JSON array for a parameter that takes one.
pub fn arguments(tool: &Callable, settings: Vec<(String, String)>) -> Map<String, Value> {
    let mut arguments = Map::new();
    for (name, text) in settings {
        let is_list = tool.parameter_named(&name).is_some_and(|at| tool.parameters()[at].is_list);
        let value = serde_json::from_str(&text)
            .ok()
            .filter(|value: &Value| is_list && value.is_array())
            .unwrap_or_else(|| text.into());
        match arguments.get_mut(&name) {
            Some(Value::Array(items)) => items.push(value),
            Some(first) => *first = vec![first.take(), value].into(),
            None => drop(arguments.insert(name, value)),
        }
    }
    arguments
}

/// The tool with this name, of the app that is named or else of the one at the address.
pub fn tool_at(memory: &Memory, app: Option<String>, url: &str, name: &str) -> Result<(String, Callable)> {
    let origin = trodden_page::address::origin(url);
    if origin.is_none() && !url.is_empty() {
        return Err(Failure::new("--url is no web address", "give it whole, as in https://desk.example.com/admin/"));
    }
    Ok(memory.callable(app.or(origin).as_deref(), name)?)
}

impl Call {
    pub fn run(mut self, settings: &Settings) -> Result {
        let memory = self.models.attach(settings.open()?, settings, &[Role::Act], false)?;
        let url = self.url.unwrap_or_default();
        let (app, tool) = tool_at(&memory, self.app, &url, &self.tool)?;
        // As with `run`, it says who signs in, unless the tool has such a parameter.
        let user =
            self.set.extract_if(.., |(name, _)| name == "username" && tool.parameter_named(name).is_none()).last();
        let arguments = arguments(&tool, self.set);
        let mut request =
            self.acting.request(Goal::Calls { calls: Vec::new(), wording: None }, Some(app), url, settings)?;
        (request.route, request.other_apps) = (self.route, other_apps(&tool, &request, &memory, settings)?);
        request.values.extend(self.username.map(|user| ("username".to_owned(), user)).or(user));
        let Some(file) = &self.rows else {
            request.goal = Goal::of(memory.typed_call(&tool, &arguments, self.new_options)?, self.wording);
            return self.acting.carry_out(&memory, &request, settings, &|_| {});
        };
        let meant = match request.key.take() {
            Some(name) => Meant::Named(name),
            None if self.again => Meant::Again,
            None if self.resume => Meant::Resume,
            None => Meant::Unsaid,
        };
        let batch = Batch::read(&memory, (&tool, &arguments), (file, self.new_options), (request, meant))?;
        match self.acting.dry_run {
            true => batch.preview(settings.json),
            false => batch.run(&self.acting.terminal(), self.parallel.into(), self.results.as_deref(), settings.json),
        }
    }
}
