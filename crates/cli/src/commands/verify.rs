use std::process::ExitCode;

use trodden_agent::{Finding, Goal, Request, Verification};

use super::rehearse::TrialOptions;
use crate::acting::{STOPPED, setting};
use crate::failure::Result;
use crate::output;
use crate::settings::Settings;
use crate::terminal::Terminal;

/// Rehearse every tool of an app, walk its other workflows up to their first write, and say what still fits
///
/// A tool is rehearsed with the values of its last rehearsal, or else of its example. The browser blocks every request
/// that writes, but those that sign in. Exit codes: 0 all fits, 3 a tool is broken or couldn't be checked, a workflow
/// broke, or the app could not be walked.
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
    #[command(flatten)]
    trial: TrialOptions,
}

impl Verify {
    pub fn run(self, settings: &Settings) -> Result {
        let request = Request {
            values: self.set,
            app: self.app,
            ..self.trial.request(self.url, Goal::Task(String::new()), settings)?
        };
        let verification = trodden_agent::verify(&settings.open()?, &request, &mut Terminal::default())?;
        let printed = if settings.json { output::json(&verification) } else { output::lines(report(&verification)) };
        if verification.ok { printed } else { Ok(ExitCode::from(STOPPED)) }
    }
}

const FINDINGS: [(Finding, &str); 4] = [
    (Finding::Broken, "broken"),
    (Finding::Healed, "healed"),
    (Finding::Unchecked, "unchecked"),
    (Finding::Grounded, "grounded"),
];

fn report(verification: &Verification) -> Vec<String> {
    let (mut rows, mut counts) = (Vec::new(), Vec::new());
    for (finding, word) in FINDINGS {
        let found: Vec<_> = verification.workflows.iter().filter(|workflow| workflow.result == finding).collect();
        let tools: Vec<_> = verification.tools.iter().filter(|tool| tool.result == finding).collect();
        counts.push(format!("{} {word}", found.len() + tools.len()));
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
