use std::process::ExitCode;
use std::time::Instant;

use serde::Serialize;
use trodden_agent::{Browser, Connect};

use crate::browser::BrowserOptions;
use crate::failure::{Failure, Result};
use crate::output::{self, count};
use crate::settings::{SECRET_PREFIX, Settings};

/// Check that the store, the browser and the secrets are ready
#[derive(clap::Args)]
pub struct Doctor {
    #[command(flatten)]
    browser: BrowserOptions,
}

#[derive(Serialize)]
struct Finding {
    part: &'static str,
    ok: bool,
    detail: String,
    hint: Option<String>,
}

fn finding(part: &'static str, found: Result<String>) -> Finding {
    match found {
        Ok(detail) => Finding { part, ok: true, detail, hint: None },
        Err(Failure::Error { cause, hint }) => Finding { part, ok: false, detail: cause, hint },
        Err(Failure::ClosedPipe) => Finding { part, ok: false, detail: "a pipe closed".to_owned(), hint: None },
    }
}

impl Doctor {
    pub fn run(self, settings: &Settings) -> Result {
        let mut findings = vec![finding("store", store(settings)), finding("browser", self.browser(settings))];
        findings.extend(settings.open().ok().map(|memory| finding("journal", journal(&memory))));
        findings.extend([
            finding("secrets", Ok(secrets())),
            finding("embeddings", crate::embeddings::state(settings.embeddings.as_deref())),
        ]);
        let rows = findings.iter().flat_map(|finding| {
            let row = vec![
                if finding.ok { "ok" } else { "FAIL" }.to_owned(),
                finding.part.to_owned(),
                finding.detail.clone(),
            ];
            [row]
                .into_iter()
                .chain(finding.hint.iter().map(|hint| vec![String::new(), String::new(), format!("hint: {hint}")]))
        });
        if settings.json {
            output::json(&findings)
        } else {
            output::lines(output::table(&rows.collect::<Vec<_>>(), ""))
        }?;
        Ok(if findings.iter().all(|finding| finding.ok) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn browser(&self, settings: &Settings) -> Result<String> {
        let (connect, start) = (self.browser.connect(settings)?, Instant::now());
        let try_it = || {
            let (mut browser, place) = match &connect {
                Connect::Launch(launch) => (Browser::launch(launch)?, launch.find_program()?.display().to_string()),
                Connect::Attach(address) => (Browser::attach(address)?, "attached".to_owned()),
            };
            browser.look()?;
            Ok(format!("{} ({place}) read a page after {} ms", browser.version()?, start.elapsed().as_millis()))
        };
        try_it().map_err(|error| trodden_agent::Error::Browser(error).into())
    }
}

fn store(settings: &Settings) -> Result<String> {
    let apps = settings.open()?.apps()?;
    let workflows = apps.iter().map(|app| app.workflows).sum();
    Ok(format!("{}: {} on {}", settings.store_in_words()?, count(workflows, "workflow"), count(apps.len(), "app")))
}

fn journal(memory: &trodden::Memory) -> Result<String> {
    match memory.unresolved()?.len() {
        0 => Ok("no write is unresolved".to_owned()),
        open => Err(Failure::new(format!("{} unresolved", count(open, "write")), "`trodden resolve` lists them")),
    }
}

fn secrets() -> String {
    let names = std::env::vars_os()
        .filter_map(|(name, _)| name.to_string_lossy().strip_prefix(SECRET_PREFIX).map(str::to_owned));
    let mut names: Vec<String> = names.collect();
    names.sort();
    if names.is_empty() {
        format!("none is set; to sign in, `run` needs {SECRET_PREFIX}PASSWORD")
    } else {
        names.join(", ")
    }
}
