//! What `run` and `call` share: their flags, the request that those make, and how a result is printed.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use trodden::{Callable, Memory};
use trodden_agent::{
    Asker, Change, Connect, Downloads, Goal, Launch, OtherApp, Preview, Report, Request, Status, Stopped,
};
use trodden_page::text::{quote, shorten};

use crate::browser::BrowserOptions;
use crate::failure::Result;
use crate::output;
use crate::settings::Settings;
use crate::terminal::{Terminal, step_line};

/// How long a browser waits for the next task of a file.
pub const IDLE_LIMIT: Duration = Duration::from_secs(600);
pub const STOPPED: u8 = 3;
const SHOWN_CANDIDATES: usize = 5;
const UNKNOWN: u8 = 4;

#[derive(clap::Args)]
pub struct ActingOptions {
    /// Name this request; asked again with the same key, it gives the first result and writes nothing twice
    #[arg(long)]
    key: Option<String>,
    /// Print the plan with its values and its writes, and do nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Ask before each write
    #[arg(long)]
    confirm_writes: bool,
    /// A shell command that looks at the app's records afterwards; if it exits with 0, the run is verified
    #[arg(long, value_name = "COMMAND")]
    check: Option<String>,
    /// Let the browser go to this origin too, such as that of a sign-in service
    #[arg(long, value_name = "URL")]
    allow_origin: Vec<String>,
    /// How long the app may take to answer a step
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..=3600))]
    timeout: u64,
    /// Where files that the app sends are saved [default: a folder beside the store]
    #[arg(long, value_name = "FOLDER")]
    downloads: Option<PathBuf>,
    /// Store the pages of a typed call that succeeds, as those of one that stops always are
    #[arg(long)]
    keep_pages: bool,
    /// How many requests a second an app gets, over all calls
    #[arg(long, value_name = "COUNT", default_value_t = trodden_agent::USUAL_PACE, value_parser = clap::value_parser!(u32).range(1..))]
    pace: u32,
    #[command(flatten)]
    browser: BrowserOptions,
}

pub fn exit_code(status: Status) -> u8 {
    match status {
        Status::Done => 0,
        Status::Stopped => STOPPED,
        Status::Unknown => UNKNOWN,
    }
}

pub fn preview_code(preview: &Preview) -> u8 {
    if preview.reason.is_none() || preview.needs_model { 0 } else { STOPPED }
}

/// A script that reads only the exit code must never take a stop for success, even if its output is closed.
pub fn ended(printed: Result, code: u8) -> Result {
    if code == 0 { printed } else { Ok(ExitCode::from(code)) }
}

pub fn setting(text: &str) -> std::result::Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.trim().to_owned(), value.to_owned())).ok_or("write it as name=value")
}

pub fn asker() -> Asker {
    Asker { name: crate::settings::local_user(), ..Asker::default() }
}

/// The configuration's apps, if a tool is a process that calls another app's tools. Their secrets are read only then.
pub fn other_apps(tool: &Callable, request: &Request, memory: &Memory, settings: &Settings) -> Result<Arc<[OtherApp]>> {
    let Callable::Program(program) = tool else { return Ok(Arc::default()) };
    let mut apps = Vec::new();
    let is_called = |name: &String| program.calls.iter().any(|call| call.app.as_ref() == Some(name));
    for app in settings.config()?.apps.iter().filter(|app| is_called(&app.name)) {
        if app.tenant.as_deref().is_none_or(|tenant| tenant == memory.tenant_name()) {
            let secrets = app.secret_values()?;
            let connect = match (&request.connect, app.network(&secrets)) {
                (Connect::Launch(launch), Some(network)) => Some(Connect::Launch(Launch { network, ..launch.clone() })),
                _ => None,
            };
            apps.push(OtherApp {
                name: app.name.clone(),
                origins: app.origins.clone(),
                username: app.username.clone(),
                secrets,
                connect,
            });
        }
    }
    Ok(apps.into())
}

impl ActingOptions {
    /// One that uses no model and no other app's workflows.
    pub fn request(&self, goal: Goal, app: Option<String>, url: String, settings: &Settings) -> Result<Request> {
        let connect = self.browser.connect(settings)?;
        // The setting would redirect the downloads of every tab of someone else's browser.
        let usual = if matches!(connect, Connect::Launch(_)) { Downloads::WithMemory } else { Downloads::Nowhere };
        // The first signal ends the run in good order, and a second one ends the process.
        let called_off = Arc::<AtomicBool>::default();
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register_conditional_default(signal, Arc::clone(&called_off))?;
            signal_hook::flag::register(signal, Arc::clone(&called_off))?;
        }
        Ok(Request {
            asker: asker(),
            app,
            allowed: [&url].into_iter().filter(|url| !url.is_empty()).chain(&self.allow_origin).cloned().collect(),
            key: self.key.clone(),
            connect,
            patience: Duration::from_secs(self.timeout),
            saves_screenshot: true,
            keeps_pages: self.keep_pages,
            pace: self.pace,
            downloads: self.downloads.as_ref().map(std::path::absolute).transpose()?.map_or(usual, Downloads::In),
            called_off,
            ..Request::new(goal, &url)
        })
    }

    pub fn terminal(&self) -> Terminal {
        Terminal { confirms_writes: self.confirm_writes, check: self.check.clone(), ..Terminal::default() }
    }

    /// Carries one request out, or only plans it, and prints what came of it. `then` gets a result that is done.
    pub fn carry_out(&self, memory: &Memory, request: &Request, settings: &Settings, then: &dyn Fn(&Report)) -> Result {
        if self.dry_run {
            let preview = trodden_agent::preview(memory, request)?;
            let printed = if settings.json { output::json(&preview) } else { output::lines(plan(&preview)) };
            return ended(printed, preview_code(&preview));
        }
        let report = trodden_agent::run(memory, request, &mut Terminal { may_ask: !settings.json, ..self.terminal() })?;
        if report.status == Status::Done {
            then(&report);
        }
        ended(
            if settings.json { output::json(&report) } else { output::lines(summary(&report)) },
            exit_code(report.status),
        )
    }
}

pub fn plan(preview: &Preview) -> Vec<String> {
    let mut numbers = 1..;
    let would = if preview.needs_model { "Would ask the model" } else { "Would stop" };
    let mut lines: Vec<String> = preview.reason.iter().map(|reason| format!("{would}: {reason}.")).collect();
    lines.extend(preview.proposals.iter().map(|proposal| format!("Did you mean: {}", proposal.task)));
    for part in &preview.plan {
        lines.push(part.task.clone());
        lines.extend(part.steps.iter().zip(&mut numbers).map(|(step, number)| step_line(number, step)));
    }
    lines
}

/// Where a program stopped, and what it found there.
pub fn evidence(stop: &Stopped) -> Vec<(&'static str, String)> {
    let mut facts: Vec<(&str, String)> = stop.step.iter().map(|step| ("at step", step.to_string())).collect();
    facts.extend(stop.locators.iter().map(|locator| ("tried", locator.clone())));
    facts.extend(stop.elements.iter().take(SHOWN_CANDIDATES).map(|element| ("candidate", element.in_words())));
    facts.extend(stop.fields.iter().map(|field| ("held for", field.to_string())));
    facts
}

/// What became of each call of a process.
pub fn calls(report: &Report) -> Vec<(&'static str, String)> {
    report
        .calls
        .iter()
        .map(|call| ("call", format!("{}, {}: {}", call.name, call.status.in_words(), call.task)))
        .collect()
}

pub fn summary(report: &Report) -> Vec<String> {
    let mut facts: Vec<(&str, String)> = report.answer.iter().map(|answer| ("answer", answer.clone())).collect();
    facts.extend(report.record.iter().map(|record| {
        ("new record", record.number.iter().chain(&record.address).cloned().collect::<Vec<_>>().join("  "))
    }));
    for Change { field, before, after } in &report.changes {
        let side = |text: &Option<String>| text.as_ref().map_or("nothing".to_owned(), |text| quote(&shorten(text, 60)));
        facts.push(("changed", format!("{field}: {} to {}", side(before), side(after))));
    }
    facts.extend(calls(report));
    facts.extend(report.approved_by.iter().map(|by| ("approved by", by.clone())));
    let waiting = report.approval.iter().flat_map(|own| &own.writes).flat_map(|own| own.lines());
    facts.extend(waiting.enumerate().map(|(at, line)| (if at == 0 { "to approve" } else { "" }, line)));
    facts.extend(report.stop.iter().flat_map(evidence));
    facts.extend(report.proposals.iter().map(|proposal| ("did you mean", proposal.task.clone())));
    if report.status != Status::Done {
        facts.extend(
            report
                .writes
                .iter()
                .map(|write| (if write.confirmed { "written" } else { "may be written" }, write.write.clone())),
        );
        facts.extend(report.writes.is_empty().then(|| ("written", "nothing".to_owned())));
    }
    let is_of_program = report.route.is_some();
    if is_of_program && report.healed.is_empty() && report.stop.as_ref().is_some_and(|stop| stop.kind.is_mendable()) {
        facts.push(("to mend it", "run `trodden mend` with the tool's name".to_owned()));
    }
    let healing = if is_of_program {
        "mending"
    } else if report.status == Status::Done {
        "healed"
    } else {
        "tried, not kept"
    };
    facts.extend(report.healed.iter().map(|repair| (healing, repair.clone())));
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
    if report.status == Status::Stopped && !report.calls.is_empty() && !report.retryable {
        facts.push(("to go on", "run the same command again, also with a value mended".to_owned()));
    }
    facts.extend(report.retryable.then(|| ("to go on", "run the same command again".to_owned())));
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
