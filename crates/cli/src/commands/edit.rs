use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use trodden::{ErrorKind, Memory, Revised};

use crate::failure::{Failure, Result};
use crate::mending::difference_lines;
use crate::output::{self, printable};
use crate::settings::{SECRET_PREFIX, Settings};

/// Change a tool's program, or a workflow's description and steps, as text, in $VISUAL or $EDITOR
///
/// The text is checked and its secrets are masked when the editor ends. It becomes a new version, and
/// `trodden history` can restore the old one.
#[derive(clap::Args)]
pub struct Edit {
    /// A tool's name, `_sign_in`, or a workflow's id or the start of one
    id: String,
    /// The app whose tool it is [default: the only one with such a tool]
    #[arg(long, value_name = "APP")]
    app: Option<String>,
    /// Print the text, and change nothing
    #[arg(long, conflicts_with = "from")]
    print: bool,
    /// Take the changed text from this file, or from standard input for `-`
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
}

impl Edit {
    pub fn run(self, settings: &Settings) -> Result {
        let (memory, app) = (settings.open()?, self.app.as_deref());
        let program = super::show::program_text(&memory, app, &self.id)?;
        let text = program.clone().map_or_else(|| memory.workflow_text(&self.id), Ok)?;
        if self.print {
            return if settings.json {
                output::json(&serde_json::json!({"text": text}))
            } else {
                output::lines(text.lines())
            };
        } else if program.is_some() {
            let revised = self.change(&memory, &text, |text| memory.edit_program(app, &self.id, text))?;
            return if settings.json {
                output::json(&revised)
            } else {
                output::lines(revision_lines(&revised, "Saved as"))
            };
        }
        let before = memory.history(&self.id)?.len();
        let workflow = self.change(&memory, &text, |text| memory.edit(&self.id, text))?;
        let history = memory.history(&workflow.id)?;
        let line = match history.last().and_then(|entry| entry.version).filter(|_| history.len() > before) {
            Some(version) => format!("Saved as version {version} of {}: {}", workflow.id, workflow.description),
            None => "Nothing has changed.".to_owned(),
        };
        if settings.json { output::json(&workflow) } else { output::lines([line]) }
    }

    /// Has the user change a text, and saves it.
    fn change<T>(&self, memory: &Memory, text: &str, save: impl Fn(&str) -> trodden::Result<T>) -> Result<T> {
        if let Some(file) = &self.from {
            return Ok(save(&read(file)?)?);
        }
        let mut file = tempfile::Builder::new().prefix("trodden-").suffix(".toml").tempfile()?;
        file.write_all(text.as_bytes())?;
        loop {
            open_editor(file.path())?;
            match save(&read(file.path())?) {
                Ok(saved) => return Ok(saved),
                Err(error) if error.kind() == ErrorKind::Invalid && wants_another_try(&error) => {}
                Err(error) => {
                    // The editor's file may hold a secret, so only a masked copy outlives the command.
                    std::fs::write(file.path(), memory.secrets().mask(&read(file.path())?))?;
                    let (_, kept) = file.keep().map_err(|error| error.error)?;
                    let cure = error.hint().unwrap_or("correct the text");
                    return Err(Failure::new(
                        error.to_string(),
                        format!("{cure}; yours is in {}, for --from", kept.display()),
                    ));
                }
            }
        }
    }
}

/// What has changed in a program. A first version is not repeated.
pub fn revision_lines(revised @ Revised { app, name, version, .. }: &Revised, deed: &str) -> Vec<String> {
    if revised.difference.is_empty() {
        return vec![format!("{name} of {app} is unchanged.")];
    }
    let changes = if *version > 1 { difference_lines(revised) } else { Vec::new() };
    [vec![format!("{deed} version {version} of {name} of {app}.")], changes].concat()
}

pub fn read(file: &Path) -> Result<String> {
    let unreadable =
        |error: std::io::Error| Failure::new(format!("{}: {error}", file.display()), "give --from a text file");
    Ok(match file.to_str() {
        Some("-") => trodden_formats::read_text(std::io::stdin())?,
        _ => trodden_formats::read_text(std::fs::File::open(file).map_err(unreadable)?)?,
    })
}

fn open_editor(file: &Path) -> Result<()> {
    let named = ["VISUAL", "EDITOR"]
        .iter()
        .find_map(|name| std::env::var(name).ok().filter(|editor| !editor.trim().is_empty()));
    let editor = named.ok_or_else(|| Failure::new("no editor is set", "set EDITOR, or use --print and --from FILE"))?;
    let mut command = Command::new("sh");
    command.args(["-c", &format!("{editor} \"$1\""), "sh"]).arg(file);
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with(SECRET_PREFIX)) {
        command.env_remove(name);
    }
    match command.status()? {
        status if status.success() => Ok(()),
        status => Err(Failure::new(
            format!("the editor {editor:?} ended with {status}, so nothing has changed"),
            "check EDITOR, and save before you leave it",
        )),
    }
}

fn wants_another_try(error: &trodden::Error) -> bool {
    let mut answer = String::new();
    std::io::stdin().is_terminal() && {
        eprint!("error: {}\nEdit it again? [Y/n] ", printable(&error.to_string()));
        std::io::stdin().read_line(&mut answer).is_ok_and(|bytes| bytes > 0)
            && !answer.trim().to_lowercase().starts_with('n')
    }
}
