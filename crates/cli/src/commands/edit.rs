use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use trodden::ErrorKind;

use crate::failure::{Failure, Result};
use crate::output::{self, printable};
use crate::settings::{SECRET_PREFIX, Settings};

/// Change a workflow's description and steps as text, in $VISUAL or $EDITOR
///
/// The text is checked and its secrets are masked when the editor ends. It becomes a new version, and
/// `trodden history` can restore the old one.
#[derive(clap::Args)]
pub struct Edit {
    /// A workflow's id, or the start of one
    id: String,
    /// Print the text, and change nothing
    #[arg(long, conflicts_with = "from")]
    print: bool,
    /// Take the changed text from this file, or from standard input for `-`
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
}

impl Edit {
    pub fn run(self, settings: &Settings) -> Result {
        let memory = settings.open()?;
        let (text, before) = (memory.workflow_text(&self.id)?, memory.history(&self.id)?.len());
        let workflow = match &self.from {
            _ if self.print && settings.json => return output::json(&serde_json::json!({"text": text})),
            _ if self.print => return output::lines(text.lines()),
            Some(file) => memory.edit(&self.id, &read(file)?)?,
            None => {
                let mut file = tempfile::Builder::new().prefix("trodden-").suffix(".toml").tempfile()?;
                file.write_all(text.as_bytes())?;
                loop {
                    open_editor(file.path())?;
                    match memory.edit(&self.id, &read(file.path())?) {
                        Ok(workflow) => break workflow,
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
        };
        let history = memory.history(&workflow.id)?;
        let line = match history.last().and_then(|entry| entry.version).filter(|_| history.len() > before) {
            Some(version) => format!("Saved as version {version} of {}: {}", workflow.id, workflow.description),
            None => "Nothing has changed.".to_owned(),
        };
        if settings.json { output::json(&workflow) } else { output::lines([line]) }
    }
}

fn read(file: &Path) -> Result<String> {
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
