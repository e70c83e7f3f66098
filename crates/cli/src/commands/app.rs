use serde_json::json;

use crate::failure::{Failure, Result};
use crate::output::{self, count};
use crate::settings::Settings;

/// List the apps with their origins, or add to or move one app's origins
///
/// An address on one of an app's origins finds that app's memory without --app, and a run of the app may go there.
#[derive(clap::Args)]
pub struct App {
    /// The app's name, or one of its origins
    name: Option<String>,
    /// The app is at this address too
    #[arg(long, value_name = "URL", requires = "name")]
    add: Vec<String>,
    /// The app is not at this address
    #[arg(long, value_name = "URL", requires = "name")]
    remove: Vec<String>,
    /// The app is at this address and at no other
    #[arg(long = "move", value_name = "URL", requires = "name", conflicts_with_all = ["add", "remove"])]
    move_to: Option<String>,
}

impl App {
    pub fn run(self, settings: &Settings) -> Result {
        let memory = settings.open()?;
        let name = self.name.map(|name| memory.app_named(&name)).transpose()?;
        if let Some(name) = &name {
            let mut origins = memory.origins(name)?;
            for url in &self.remove {
                let is_it = |origin: &String| {
                    url.to_lowercase().strip_prefix(origin).is_some_and(|path| path.is_empty() || path.starts_with('/'))
                };
                let known = origins.iter().position(is_it).ok_or_else(|| {
                    Failure::new("the address to remove is on none of the app's origins", "`trodden app` lists them")
                })?;
                origins.remove(known);
            }
            if self.move_to.is_some() || !self.add.is_empty() || !self.remove.is_empty() {
                memory
                    .set_origins(name, &self.move_to.map_or_else(|| [origins, self.add].concat(), |url| vec![url]))?;
            }
        }
        let apps = memory.apps()?.into_iter().filter(|app| name.as_ref().is_none_or(|name| *name == app.app));
        let apps = apps.map(|app| Ok((memory.origins(&app.app)?, app))).collect::<Result<Vec<_>>>()?;
        if settings.json {
            let entry = |(origins, app): &(Vec<String>, trodden::AppSummary)| json!({"app": app.app, "origins": origins, "runs": app.runs, "intents": app.intents, "workflows": app.workflows});
            return output::json(&apps.iter().map(entry).collect::<Vec<_>>());
        }
        super::list::note_if_unknown(&memory, None)?;
        let row = |(origins, app): &(Vec<String>, trodden::AppSummary)| {
            let origins = if origins.is_empty() { "no origins".to_owned() } else { origins.join(" ") };
            vec![app.app.clone(), count(app.workflows, "workflow"), origins]
        };
        output::lines(output::table(&apps.iter().map(row).collect::<Vec<_>>(), ""))
    }
}
