use trodden::CallEntry;
use trodden_page::text::shorten;

use crate::failure::Result;
use crate::output;
use crate::settings::Settings;

/// List the audit trail, newest first: who called which tool, who approved, and how it ended
///
/// `forget` and `prune` keep it. A call's values are shown for as long as its run is kept.
#[derive(clap::Args)]
pub struct Calls {
    /// Only this app's
    #[arg(long, value_name = "APP")]
    app: Option<String>,
    /// How many; 0 lists all
    #[arg(long, default_value_t = 50)]
    count: usize,
}

fn row(entry: CallEntry) -> Vec<String> {
    let tools = entry
        .tools
        .iter()
        .map(|own| own.version.map_or_else(|| own.tool.clone(), |version| format!("{} v{version}", own.tool)));
    let stop = entry.stop.map(|kind| format!(" ({})", trodden_page::text::of_json(&serde_json::json!(kind))));
    vec![
        entry.at,
        format!("{}{}", entry.caller, if entry.by_model { ", by a model" } else { "" }),
        entry.app,
        tools.collect::<Vec<_>>().join(", "),
        format!("{}{}{}", entry.outcome, stop.unwrap_or_default(), if entry.repeated { ", repeated" } else { "" }),
        entry.approved_by.unwrap_or_default(),
        shorten(&entry.task.unwrap_or_default(), 80),
    ]
}

impl Calls {
    pub fn run(self, settings: &Settings) -> Result {
        let memory = settings.open_existing()?;
        let app = self.app.map(|app| memory.app_named(&app)).transpose()?;
        let entries = memory.trail(app.as_deref(), if self.count == 0 { usize::MAX } else { self.count })?;
        if settings.json {
            return output::json(&entries);
        }
        let head = ["when", "who", "app", "tool", "outcome", "approved by", "task"].map(str::to_owned).to_vec();
        output::lines(output::table(&[head].into_iter().chain(entries.into_iter().map(row)).collect::<Vec<_>>(), ""))
    }
}
