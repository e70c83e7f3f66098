use std::process::ExitCode;

use trodden::Role;
use trodden_agent::{Finding, Goal, Request, Verification};

use super::rehearse::TrialOptions;
use crate::acting::{STOPPED, setting};
use crate::failure::Result;
use crate::mending;
use crate::models::ModelOptions;
use crate::output;
use crate::settings::Settings;
use crate::terminal::Terminal;

/// Rehearse every tool of an app, walk its other workflows up to their first write, and say what still fits
///
/// A tool is rehearsed with the values of its last rehearsal, or else of its example. The browser blocks every request
/// that writes, but those that sign in. Exit codes: 0 all fits, 3 a tool is broken, awaits approval or couldn't be
/// checked, a workflow broke, or the app could not be walked.
#[derive(clap::Args)]
pub struct Verify {
    /// The page to begin at
    #[arg(long)]
    url: String,
    /// The app whose workflows to walk [default: the origin of --url]
    #[arg(long, value_name = "NAME")]
    app: Option<String>,
    /// The `username` to sign in with
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting)]
    set: Vec<(String, String)>,
    /// Mend each tool that stops: by itself, and with --model by a model
    #[arg(long)]
    mend: bool,
    #[command(flatten)]
    trial: TrialOptions,
    #[command(flatten)]
    models: ModelOptions,
}

impl Verify {
    pub fn run(self, settings: &Settings) -> Result {
        let request = Request {
            values: self.set,
            app: self.app,
            ..self.trial.request(self.url, Goal::Task(String::new()), settings)?
        };
        let memory = self.models.attach(settings.open()?, settings, &[Role::Act], false)?;
        let verification = trodden_agent::verify(&memory, &request, self.mend, &mut Terminal::default())?;
        let mut lines = report(&verification);
        for revised in verification.tools.iter().filter_map(|tool| tool.revised.as_ref()) {
            lines.extend([String::new(), format!("Version {} of {}:", revised.version, revised.name)]);
            lines.extend(mending::version_lines(&memory, revised)?);
        }
        let printed = if settings.json { output::json(&verification) } else { output::lines(lines) };
        if verification.ok { printed } else { Ok(ExitCode::from(STOPPED)) }
    }
}

const FINDINGS: [(Finding, &str); 5] = [
    (Finding::Broken, "broken"),
    (Finding::Proposed, "proposed"),
    (Finding::Healed, "healed"),
    (Finding::Unchecked, "unchecked"),
    (Finding::Grounded, "grounded"),
];

fn report(verification: &Verification) -> Vec<String> {
    let (mut rows, mut counts) = (Vec::new(), Vec::new());
    for (finding, word) in FINDINGS {
        let found: Vec<_> = verification.workflows.iter().filter(|workflow| workflow.result == finding).collect();
        let tools: Vec<_> = verification.tools.iter().filter(|tool| tool.result == finding).collect();
        if finding != Finding::Proposed || !tools.is_empty() {
            counts.push(format!("{} {word}", found.len() + tools.len()));
        }
        rows.extend(
            tools.iter().map(|tool| vec![word.to_owned(), tool.name.clone(), "tool".to_owned(), tool.reason.clone()]),
        );
        for workflow in found {
            rows.push(vec![
                word.to_owned(),
                workflow.id.clone(),
                workflow.status.to_string(),
                workflow.description.clone(),
            ]);
            rows.extend(workflow.notes.iter().map(|note| [vec![String::new(); 3], vec![format!("  {note}")]].concat()));
        }
    }
    let stops = verification.stops.iter().map(|stop| format!("Stopped in {:?}: {}.", stop.task, stop.reason));
    [
        vec![format!("{}: {}", verification.app, counts.join(", "))],
        output::table(&rows, "  "),
        stops.chain(verification.not_ready.iter().map(ToString::to_string)).collect(),
    ]
    .concat()
}
