use trodden_page::RunStep;

use crate::failure::Result;
use crate::output;
use crate::settings::Settings;

/// Give a workflow of --tenant to another tenant on the same product, without its values, addresses or pages
///
/// A workflow goes with the shortest whole task that uses it. The command shows all that the other would get,
/// and gives it only with --yes.
#[derive(clap::Args)]
pub struct Share {
    /// The workflow's id
    workflow: String,
    /// The tenant that gets it
    #[arg(long, value_name = "TENANT")]
    to: String,
    /// That tenant's name for the app
    #[arg(long, value_name = "NAME")]
    app: String,
    /// Words of the product that the other tenant may learn, although it has never seen them
    #[arg(long, value_name = "WORDS", value_delimiter = ',')]
    allow: Vec<String>,
    /// Share it
    #[arg(long)]
    yes: bool,
}

fn step_line(step: &RunStep) -> String {
    let element = step.target.iter().map(|target| {
        let row = if target.near.is_empty() { String::new() } else { format!(" in the row of {:?}", target.near) };
        format!(" {} {:?}{row}", target.role, target.name)
    });
    format!(
        "  {}{}",
        step.action,
        element.chain(step.value.iter().map(|value| format!(" with {value:?}"))).collect::<String>()
    )
}

impl Share {
    pub fn run(self, settings: &Settings) -> Result {
        let memory = settings.open()?;
        let receiver = memory.tenant(&self.to);
        let offer = memory.offer(&self.workflow, &receiver, &self.app, &self.allow)?;
        let mut json = serde_json::to_value(&offer).unwrap_or_default();
        let mut lines = vec![
            format!(
                "{:?} {} this run, and nothing else:",
                self.to,
                if self.yes { "has learned" } else { "would learn" }
            ),
            offer.run.task.clone(),
        ];
        lines.extend(offer.run.steps.iter().map(step_line));
        if self.yes {
            json["id"] = receiver.accept(offer)?.id.into();
        } else if offer.new_words.is_empty() {
            lines.push("It knows all of these words already. Share it with --yes.".to_owned());
        } else {
            lines.push(format!(
                "It has never seen some of these words. If they are the product's, share it with --yes --allow {}",
                offer.new_words.join(",")
            ));
        }
        if settings.json { output::json(&json) } else { output::lines(lines) }
    }
}
