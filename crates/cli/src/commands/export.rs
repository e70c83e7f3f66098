use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::list::note_if_unknown;
use crate::failure::{Failure, Result};
use crate::output;
use crate::settings::Settings;

/// Print or write what is stored, for Trodden or for other tools
#[derive(clap::Args)]
pub struct Export {
    /// What to export
    #[arg(long)]
    format: Format,
    /// Only this app's
    #[arg(long, value_name = "APP")]
    app: Option<String>,
    /// Write into this folder, a file for each app [default: print one app's]
    #[arg(long, value_name = "FOLDER", required_if_eq_any([("format", "files"), ("format", "tools")]))]
    out: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// Every stored run, a line each, with secrets masked; `learn` reads it back
    Runs,
    /// The whole memory as readable files; `learn FOLDER` restores it
    Files,
    /// A file for each tool's program and each sign-in; `learn FOLDER` takes them in
    Tools,
    /// Agent Workflow Memory's text
    Awm,
    /// An Agent Skill
    Skill,
    /// A Playwright script in Python
    Playwright,
}

impl Export {
    pub fn run(self, settings: &Settings) -> Result {
        let memory = settings.open()?;
        let app = self.app.as_deref().map(|app| memory.app_named(app)).transpose()?;
        let format = match (self.format, &self.out) {
            (Format::Runs, Some(_)) => {
                return Err(Failure::new("runs are printed", "redirect the output, or use --format files"));
            }
            (Format::Runs, None) => {
                let mut runs = memory.runs(app.as_deref())?.peekable();
                if runs.peek().is_none() {
                    note_if_unknown(&memory, app.as_deref())?;
                }
                return runs.try_fold(ExitCode::SUCCESS, |_, run| output::json(&run?));
            }
            (Format::Files, folder) => {
                let folder = folder.clone().unwrap_or_default();
                memory.export_files(app.as_deref(), &folder)?;
                return written(&[folder], settings);
            }
            (Format::Tools, folder) => {
                return match memory.export_programs(app.as_deref())?.as_slice() {
                    [] => Err(Failure::new("no tool has a program", "teach one with `trodden record --tool NAME`")),
                    files => written(&write_all(&folder.clone().unwrap_or_default(), files)?, settings),
                };
            }
            (Format::Awm, _) => trodden::Export::Awm,
            (Format::Skill, _) => trodden::Export::Skill,
            (Format::Playwright, _) => trodden::Export::Playwright,
        };
        let apps = app.map_or_else(
            || memory.apps().map(|apps| apps.into_iter().map(|known| known.app).collect()),
            |app| Ok(vec![app]),
        )?;
        let files = apps.iter().map(|app| memory.export(app, format)).collect::<trodden::Result<Vec<_>>>()?;
        match (self.out, files.as_slice()) {
            (_, []) => Err(Failure::new("memory is empty", "teach it with `trodden learn FILE`")),
            (None, [file]) if settings.json => output::json(file),
            (None, [file]) => output::lines(file.text.lines()),
            (None, _) => Err(Failure::new(
                format!("memory has {} apps", apps.len()),
                "name one with --app, or a folder with --out",
            )),
            (Some(folder), _) => written(&write_all(&folder, &files)?, settings),
        }
    }
}

fn write_all(folder: &Path, files: &[trodden::Exported]) -> Result<Vec<PathBuf>> {
    let write = |file: &trodden::Exported| {
        let path = folder.join(&file.path);
        let done =
            path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(&path, &file.text));
        let failure =
            |error| Failure::new(format!("{}: {error}", path.display()), "give --out a folder that you may write to");
        done.map_err(failure).map(|()| path.clone())
    };
    files.iter().map(write).collect()
}

fn written(paths: &[PathBuf], settings: &Settings) -> Result {
    if settings.json {
        output::json(&paths)
    } else {
        output::lines(paths.iter().map(|path| format!("Wrote {}", path.display())))
    }
}
