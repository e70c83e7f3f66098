use std::path::PathBuf;
use std::process::ExitCode;

use indicatif::{ProgressBar, ProgressStyle};
use trodden::{Imported, LearnOptions, Memory, Remark, Role};

use super::edit::revision_lines;
use super::list::{not_ready, readiness_lines, workflow_table};
use crate::failure::{Failure, Result};
use crate::models::ModelOptions;
use crate::output::{self, count, printable};
use crate::settings::Settings;

/// How many workflows the summary shows in all, and how many apps.
const SHOWN_WORKFLOWS: usize = 48;
const SHOWN_APPS: usize = 8;
pub const REFUTED: &str = "claimed success on a page with an error, and taught nothing";
const SHOWN_WARNINGS: usize = 50;

/// Learn workflows from recorded runs, and tools from their files
///
/// A run that can't be read is skipped and named; the rest is kept, and the exit code is 1. Passwords, tokens
/// and the value of each TRODDEN_SECRET_<NAME> variable are masked before anything is stored. With --model, a judge
/// gives runs without an outcome one, and a model proposes workflows and lessons, which are checked against the runs.
#[derive(clap::Args)]
pub struct Learn {
    /// Runs as JSON Lines or a JSON array, plain, .gz or .xz; a file of browser-use, Chrome Recorder, Selenium IDE,
    /// Playwright, Playwright MCP, Mind2Web or AWM; a tool's .toml; a folder of such files; or - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The task of a file that has none, or only a title
    #[arg(long)]
    task: Option<String>,
    /// The app of runs that name none, and that tools' files are taken for [default: the origin of a run's first page]
    #[arg(long, value_name = "NAME")]
    app: Option<String>,
    /// Your word on how they ended, unless a run has an `outcome` of its own
    #[arg(long, value_parser = ["success", "failure"])]
    outcome: Option<String>,
    /// Show how the tools in the files differ from the stored ones, and store nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    models: ModelOptions,
}

impl Learn {
    pub fn run(self, settings: &Settings) -> Result {
        if self.dry_run {
            let revised = settings.open()?.compare_programs(&self.files, self.app.as_deref())?;
            let lines = revised.iter().flat_map(|own| revision_lines(own, "It would make"));
            return if settings.json { output::json(&revised) } else { output::lines(lines) };
        }
        let memory = self.models.attach(settings.open()?, settings, &[Role::Judge, Role::Learn], false)?;
        let bar = ProgressBar::no_length();
        let options = self.task.iter().fold(LearnOptions::default(), |options, task| options.task(task));
        let options = self.app.iter().fold(options, |options, app| options.app(app));
        let options = self.outcome.iter().fold(options, |options, outcome| options.outcome(outcome == "success"));
        let imported = memory.learn_files(&self.files, &options, |progress| {
            if bar.position() == 0 {
                let template = if progress.total_bytes.is_some() {
                    "learning {wide_bar} {percent:>3}%  {msg}"
                } else {
                    "learning {spinner} {msg}"
                };
                bar.set_style(ProgressStyle::with_template(template).expect("a fixed template"));
                progress.total_bytes.inspect(|&total| bar.set_length(total));
            }
            bar.set_position(progress.bytes);
            bar.set_message(count(progress.imported.runs + progress.imported.known, "run"));
        });
        bar.finish_and_clear();
        let imported = imported?;
        warn("note", &imported.notes);
        warn("skipped", &imported.skipped);
        if let Some(first) = imported.model_errors.first() {
            eprintln!(
                "warning: {} learned by the rules alone: {}",
                count(imported.model_errors.len(), "run"),
                printable(first)
            );
        }
        let printed = if settings.json {
            output::json(&output::with(
                &imported,
                "not_ready",
                &imported.apps.iter().map(|app| not_ready(&memory, app)).collect::<Result<Vec<_>>>()?.concat(),
            ))
        } else {
            output::lines(summary(&memory, &imported, settings)?)
        };
        match printed {
            Ok(_) | Err(Failure::ClosedPipe) if !imported.skipped.is_empty() => Ok(ExitCode::FAILURE),
            printed => printed,
        }
    }
}

fn warn(word: &str, skipped: &[Remark]) {
    for Remark { file, line, reason, .. } in skipped.iter().take(SHOWN_WARNINGS) {
        let place = if *line == 0 { file.clone() } else { format!("{file}:{line}") };
        eprintln!("{}", printable(&format!("{word} {place}: {reason}")));
    }
    if skipped.len() > SHOWN_WARNINGS {
        eprintln!("{word}: {} more; --json lists them all", skipped.len() - SHOWN_WARNINGS);
    }
}

fn summary(memory: &Memory, imported: &Imported, settings: &Settings) -> Result<Vec<String>> {
    let programs: Vec<String> = imported.programs.iter().flat_map(|own| revision_lines(own, "Learned")).collect();
    if !programs.is_empty() && imported.runs + imported.known == 0 {
        return Ok(programs);
    }
    let mut facts = vec![match imported.runs {
        0 => "Learned no new run.".to_owned(),
        runs => format!("Learned {} with {}.", count(runs, "run"), count(imported.steps, "step")),
    }];
    let mut add = |number: usize, fact: String| facts.extend((number > 0).then_some(fact));
    add(imported.failed, format!("{} failed and gave no workflow.", imported.failed));
    add(imported.refuted, format!("{} {REFUTED}.", imported.refuted));
    add(
        imported.model_calls,
        format!("{} bore out the model's proposals, in {}.", imported.aided, count(imported.model_calls, "call")),
    );
    add(imported.known, format!("Already known: {}.", count(imported.known, "run")));
    add(imported.skipped.len(), format!("Skipped: {}.", imported.skipped.len()));
    add(
        imported.secrets.len(),
        format!("Masked: {}.", imported.secrets.iter().cloned().collect::<Vec<_>>().join(", ")),
    );
    let mut lines = [vec![facts.join(" ")], programs].concat();

    let apps: Vec<_> = memory.apps()?.into_iter().filter(|app| imported.apps.contains(&app.app)).collect();
    let room = SHOWN_WORKFLOWS / apps.len().clamp(1, SHOWN_APPS);
    for app in apps.iter().take(SHOWN_APPS) {
        let workflows = memory.list(Some(&app.app))?;
        lines.extend(workflow_table(app, &workflows[..workflows.len().min(room)]));
        lines.extend((workflows.len() > room).then(|| format!("  and {} more", workflows.len() - room)));
        lines.extend(readiness_lines(memory, &app.app)?);
    }
    lines.extend((apps.len() > SHOWN_APPS).then(|| format!("And {} more.", count(apps.len() - SHOWN_APPS, "app"))));
    lines.extend([
        String::new(),
        format!("{} holds {}.", settings.store_in_words()?, count(imported.workflows, "workflow")),
    ]);
    if imported.workflows > 0 {
        lines.push("Next: `trodden tools`, `trodden show ID` or `trodden recall \"a new task\"`.".to_owned());
    }
    Ok(lines)
}
