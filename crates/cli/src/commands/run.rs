use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use trodden::Role;
use trodden_agent::{Allowance, Goal, Preview, Report, Request, Status, Transfer};

use crate::browser::BrowserOptions;
use crate::failure::Result;
use crate::models::ModelOptions;
use crate::output;
use crate::settings::Settings;
use crate::terminal::{Terminal, step_line};

pub const STOPPED: u8 = 3;
const UNKNOWN: u8 = 4;

/// Do a task in a browser: from memory, and with a language model only where memory ends
///
/// It looks at the page before every step, and stops with a handover where it isn't certain. The password comes
/// from TRODDEN_SECRET_PASSWORD. Exit codes: 0 done, 3 stopped, 4 a write's outcome is unknown.
#[derive(clap::Args)]
pub struct Run {
    /// What to do, such as "Close the ticket 'Search is slow'"
    #[arg(required_unless_present_any = ["workflow", "tasks"])]
    task: Option<String>,
    /// The page to begin at; the browser stays on its origin and the app's
    #[arg(long, required_unless_present_any = ["dry_run", "tasks"])]
    url: Option<String>,
    /// The app whose memory to use [default: the origin of --url]
    #[arg(long, value_name = "NAME", required_unless_present_any = ["url", "workflow", "tasks"])]
    app: Option<String>,
    /// Run this workflow in place of a task
    #[arg(long, value_name = "ID", conflicts_with_all = ["task", "app"])]
    workflow: Option<String>,
    /// Do the tasks of a file in order, a line each; the same command goes on where it was cut
    #[arg(long, value_name = "FILE", conflicts_with_all = ["task", "workflow", "dry_run"])]
    tasks: Option<PathBuf>,
    /// Draw the tasks' success, steps, model calls and tokens into this SVG file
    #[arg(long, value_name = "FILE", requires = "tasks")]
    curve: Option<PathBuf>,
    /// A value for a slot of the workflow, or the `username` to sign in with
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting)]
    set: Vec<(String, String)>,
    /// Name this request; asked again with the same key, it gives the first result and writes nothing twice
    #[arg(long)]
    key: Option<String>,
    /// Print the plan with its values and its writes, and do nothing
    #[arg(long)]
    dry_run: bool,
    /// Ask before each write
    #[arg(long)]
    confirm_writes: bool,
    /// A shell command that looks at the app's records afterwards; if it exits with 0, the run is verified
    #[arg(long, value_name = "COMMAND")]
    check: Option<String>,
    /// When a task that this app's memory doesn't know may be done after other apps' workflows
    #[arg(long, value_name = "WHEN", default_value = "new-apps")]
    transfer: When,
    /// Let the browser go to this origin too, such as that of a sign-in service
    #[arg(long, value_name = "URL")]
    allow_origin: Vec<String>,
    /// How long the app may take to answer a step
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..=3600))]
    timeout: u64,
    /// Where files that the app sends are saved [default: a folder beside the store]
    #[arg(long, value_name = "FOLDER")]
    downloads: Option<PathBuf>,
    #[command(flatten)]
    browser: BrowserOptions,
    #[command(flatten)]
    models: ModelOptions,
    /// How many replies the model may give for one task
    #[arg(long, value_name = "COUNT", default_value_t = Allowance::default().steps)]
    max_steps: usize,
    /// How many tokens the models may read and write for one task
    #[arg(long, value_name = "COUNT", default_value_t = Allowance::default().tokens)]
    max_tokens: usize,
    /// After how long no model is asked any more
    #[arg(long, value_name = "SECONDS", default_value_t = Allowance::default().time.as_secs())]
    max_time: u64,
    /// Ask the coach's model at every step, and not only once a sign of trouble has shown
    #[arg(long)]
    coach_always: bool,
    /// Leave the task to the model: recall nothing and learn nothing
    #[arg(long, conflicts_with = "workflow")]
    no_memory: bool,
}

pub fn exit_code(status: Status) -> u8 {
    match status {
        Status::Done => 0,
        Status::Stopped => STOPPED,
        Status::Unknown => UNKNOWN,
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum When {
    Never,
    NewApps,
    Always,
}

pub fn setting(text: &str) -> std::result::Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.trim().to_owned(), value.to_owned())).ok_or("write it as name=value")
}

impl Run {
    pub fn run(self, settings: &Settings) -> Result {
        let with_models = |memory| self.models.attach(memory, settings, &[Role::Act, Role::Judge, Role::Coach], true);
        let mut memory = with_models(settings.open()?)?;
        // A replay matches by words alone, so only a model's run needs embeddings.
        if memory.has_model(Role::Act) {
            memory = with_models(settings.open_for_matching()?)?;
        }
        let url = self.url.unwrap_or_default();
        let mut request = Request {
            goal: self.workflow.map_or_else(|| Goal::Task(self.task.unwrap_or_default()), Goal::Workflow),
            values: self.set,
            app: self.app,
            allowed: [url.clone()].into_iter().filter(|url| !url.is_empty()).chain(self.allow_origin).collect(),
            url,
            is_remote: false,
            uploads: trodden_agent::Uploads::Any,
            key: self.key,
            transfer: match self.transfer {
                When::Never => Transfer::Never,
                When::NewApps => Transfer::NewApps,
                When::Always => Transfer::Always,
            },
            allowance: Allowance {
                steps: self.max_steps,
                tokens: self.max_tokens,
                time: Duration::from_secs(self.max_time),
                coaches_always: self.coach_always,
                uses_memory: !self.no_memory,
            },
            connect: self.browser.connect(settings)?,
            patience: Duration::from_secs(self.timeout),
            screenshots: Some(settings.folder("stops")?),
            downloads: self.downloads,
        };
        // The setting would redirect the downloads of every tab of someone else's browser.
        if matches!(request.connect, trodden_agent::Connect::Launch(_)) && request.downloads.is_none() {
            request.downloads = Some(settings.folder("downloads")?);
        }
        request.downloads = request.downloads.map(std::path::absolute).transpose()?;
        let (printed, code) = if self.dry_run {
            let preview = trodden_agent::preview(&memory, &request)?;
            (
                if settings.json { output::json(&preview) } else { output::lines(plan(&preview)) },
                if preview.reason.is_none() || preview.needs_model { 0 } else { STOPPED },
            )
        } else {
            let mut terminal = Terminal { confirms_writes: self.confirm_writes, check: self.check, steps: 0 };
            if let Some(tasks) = &self.tasks {
                return crate::stream::run(&memory, tasks, &request, &terminal, self.curve.as_deref(), settings.json);
            }
            let report = trodden_agent::run(&memory, &request, &mut terminal)?;
            let code = exit_code(report.status);
            (if settings.json { output::json(&report) } else { output::lines(summary(&report)) }, code)
        };
        // A script that reads only the exit code must never take a stop for success.
        if code == 0 { printed } else { Ok(ExitCode::from(code)) }
    }
}

fn plan(preview: &Preview) -> Vec<String> {
    let mut numbers = 1..;
    let would = if preview.needs_model { "Would ask the model" } else { "Would stop" };
    let mut lines: Vec<String> = preview.reason.iter().map(|reason| format!("{would}: {reason}.")).collect();
    lines.extend(preview.borrowed_from.iter().map(|app| format!("By meaning, after the workflows of {app:?}:")));
    for part in &preview.plan {
        lines.push(part.task.clone());
        lines.extend(part.steps.iter().zip(&mut numbers).map(|(step, number)| step_line(number, step)));
    }
    lines
}

fn summary(report: &Report) -> Vec<String> {
    let mut facts: Vec<(&str, String)> = report.answer.iter().map(|answer| ("answer", answer.clone())).collect();
    if report.status != Status::Done {
        facts.extend(
            report
                .writes
                .iter()
                .map(|write| (if write.confirmed { "written" } else { "may be written" }, write.write.clone())),
        );
        facts.extend(report.writes.is_empty().then(|| ("written", "nothing".to_owned())));
    }
    let healing = if report.status == Status::Done { "healed" } else { "tried, not kept" };
    facts.extend(report.healed.iter().map(|repair| (healing, repair.clone())));
    facts.extend(report.borrowed_from.iter().map(|app| ("borrowed from", app.clone())));
    facts.extend((report.model_calls > 0).then(|| {
        (
            "model",
            format!("{}, {}", output::count(report.model_calls, "call"), output::count(report.model_tokens, "token")),
        )
    }));
    facts.extend(report.downloads.iter().map(|file| ("downloaded", file.display().to_string())));
    if let Some(page) = &report.page {
        facts.push(("page", format!("{} ({})", page.url, page.title)));
        facts.extend(page.screenshot.iter().map(|file| ("screenshot", file.display().to_string())));
    }
    if report.status == Status::Unknown {
        facts.push(("to settle it", format!("trodden resolve {} --written, or --not-written", report.key)));
    }
    facts.extend(
        report
            .repeated
            .then(|| ("repeated", format!("this is the result of the first request with the key {}", report.key))),
    );
    let rows: Vec<Vec<String>> = facts.into_iter().map(|(name, fact)| vec![name.to_owned(), fact]).collect();
    [vec![report.headline()], output::table(&rows, "  ")].concat()
}
