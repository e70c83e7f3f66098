use std::process::ExitCode;
use std::time::Duration;

use trodden_agent::{Finding, Goal, Request, Transfer, Verification};

use crate::acting::{STOPPED, setting};
use crate::browser::BrowserOptions;
use crate::failure::Result;
use crate::output;
use crate::settings::Settings;
use crate::terminal::Terminal;

/// Walk every workflow of an app up to its first write, and say what still fits
///
/// The browser blocks every request that writes, but those that sign in. Exit codes: 0 all that was reached
/// grounds or heals, 3 a workflow broke or the app could not be walked.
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
    /// Let the browser go to this origin too, such as that of a sign-in service
    #[arg(long, value_name = "URL")]
    allow_origin: Vec<String>,
    /// How long the app may take to answer a step
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..=3600))]
    timeout: u64,
    #[command(flatten)]
    browser: BrowserOptions,
}

impl Verify {
    pub fn run(self, settings: &Settings) -> Result {
        let request = Request {
            pool: None,
            goal: Goal::Task(String::new()),
            values: self.set,
            app: self.app,
            allowed: [vec![self.url.clone()], self.allow_origin].concat(),
            url: self.url,
            is_remote: false,
            uploads: trodden_agent::Uploads::Any,
            key: None,
            retries_stop: false,
            transfer: Transfer::Never,
            allowance: Default::default(),
            connect: self.browser.connect(settings)?,
            patience: Duration::from_secs(self.timeout),
            saves_screenshot: false,
            downloads: trodden_agent::Downloads::Nowhere,
            called_off: Default::default(),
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
        counts.push(format!("{} {word}", found.len()));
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
