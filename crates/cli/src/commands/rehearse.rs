use std::time::Duration;

use serde_json::Value;
use trodden_agent::{Goal, Report, Request, Status};

use super::call::{arguments, tool_at};
use crate::acting::{asker, calls, ended, evidence, exit_code, other_apps, setting};
use crate::browser::BrowserOptions;
use crate::failure::Result;
use crate::output;
use crate::settings::Settings;
use crate::terminal::Terminal;

const USUAL_TIMEOUT: u64 = 30;

/// Call a tool up to its first write, check that request, and send nothing
///
/// Give other values than the example's. A tool that only reads is called to its end. Exit codes: 0 the write passed
/// the gate, 3 stopped.
#[derive(clap::Args)]
pub struct Rehearse {
    /// The tool's name
    tool: String,
    /// The page to begin at
    #[arg(long)]
    url: String,
    /// The app whose tool it is [default: the origin of --url]
    #[arg(long, value_name = "NAME")]
    app: Option<String>,
    /// A parameter's value; give it once for each item of a list
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting)]
    set: Vec<(String, String)>,
    /// The user to sign in as [default: the example's]
    #[arg(long, value_name = "NAME")]
    username: Option<String>,
    /// With `request`, show the write that would be sent with no page; `call` may then choose that route
    #[arg(long, value_name = "page|request")]
    route: Option<trodden_agent::Route>,
    #[command(flatten)]
    trial: TrialOptions,
}

/// The flags of a command that writes nothing.
#[derive(clap::Args)]
pub struct TrialOptions {
    /// Let the browser go to this origin too, such as that of a sign-in service
    #[arg(long, value_name = "URL")]
    allow_origin: Vec<String>,
    /// How long the app may take to answer a step
    #[arg(long, value_name = "SECONDS", default_value_t = USUAL_TIMEOUT, value_parser = clap::value_parser!(u64).range(1..=3600))]
    timeout: u64,
    #[command(flatten)]
    pub browser: BrowserOptions,
}

impl TrialOptions {
    pub fn new(allow_origin: Vec<String>, browser: BrowserOptions) -> Self {
        Self { allow_origin, timeout: USUAL_TIMEOUT, browser }
    }

    pub fn request(&self, url: String, goal: Goal, settings: &Settings) -> Result<Request> {
        Ok(Request {
            asker: asker(),
            allowed: [vec![url.clone()], self.allow_origin.clone()].concat(),
            connect: self.browser.connect(settings)?,
            patience: Duration::from_secs(self.timeout),
            ..Request::new(goal, &url)
        })
    }
}

impl Rehearse {
    pub fn run(self, settings: &Settings) -> Result {
        let memory = settings.open()?;
        let (_, tool) = tool_at(&memory, self.app, &self.url, &self.tool)?;
        let goal = Goal::of(memory.typed_call(&tool, &arguments(&tool, self.set), true)?, None);
        let mut request = Request { route: self.route, ..self.trial.request(self.url, goal, settings)? };
        request.values.extend(self.username.map(|user| ("username".to_owned(), user)));
        request.other_apps = other_apps(&tool, &request, &memory, settings)?;
        let report = trodden_agent::rehearse(&memory, &request, &mut Terminal::default())?;
        ended(
            if settings.json { output::json(&as_json(&report)) } else { output::lines(lines(&report)) },
            exit_code(report.status),
        )
    }
}

pub fn as_json(report: &Report) -> Value {
    let status = if report.status == Status::Done { "rehearsed" } else { "stopped" };
    output::with(&output::with(report, "status", &status), "request", &report.request)
}

pub fn lines(report: &Report) -> Vec<String> {
    let mut facts: Vec<Vec<String>> =
        report.answer.iter().map(|answer| vec!["answer".to_owned(), answer.clone()]).collect();
    let fields = report.request.iter().flat_map(|request| &request.fields).filter(|(_, value)| *value != "");
    facts.extend(fields.map(|(name, value)| vec![name.clone(), trodden_page::text::shorten(&value.to_string(), 80)]));
    facts.extend(
        calls(report)
            .into_iter()
            .chain(report.stop.iter().flat_map(evidence))
            .map(|(name, fact)| vec![name.to_owned(), fact]),
    );
    let headline =
        if report.status == Status::Done { format!("Rehearsed: {}.", report.reason) } else { report.headline() };
    [vec![headline], output::table(&facts, "  ")].concat()
}
