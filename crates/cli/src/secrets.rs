//! Where a secret comes from, besides its own variable: another variable, a file, or a command that asks a vault.

use std::path::PathBuf;
use std::process::Stdio;

use serde::Deserialize;

use crate::failure::{Failure, Result};
use crate::shell;

#[derive(Clone, Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "a secret is a variable's name, { file = \"PATH\" } or { command = \"LINE\" }"
)]
pub enum Source {
    Variable(String),
    File { file: PathBuf },
    Command { command: String },
}

impl Source {
    /// `what` names the secret. The source may be the secret itself by mistake, so no error repeats it.
    pub fn read(&self, what: &str) -> Result<String> {
        let lacking = |cause: String| {
            Failure::new(
                format!("{what} can't be had: {cause}"),
                "name a variable, a file or a command, and never the value itself",
            )
        };
        let text = match self {
            Self::Variable(name) => {
                return std::env::var(name).map_err(|_| lacking("its variable is not set".to_owned()));
            }
            Self::File { file } => {
                let file = std::fs::File::open(crate::settings::with_home(file))
                    .map_err(|error| lacking(format!("its file: {error}")))?;
                trodden_formats::read_text(file).map_err(|error| lacking(format!("its file: {error}")))?
            }
            Self::Command { command } => {
                let ended = shell::command(command, &[]).stdin(Stdio::null()).stderr(Stdio::inherit()).output()?;
                if !ended.status.success() {
                    return Err(lacking(format!("its command ended with {}", ended.status)));
                }
                String::from_utf8_lossy(&ended.stdout).into_owned()
            }
        };
        Some(text.trim_end_matches(['\r', '\n']).to_owned())
            .filter(|own| !own.trim().is_empty())
            .ok_or_else(|| lacking("it is empty".to_owned()))
    }

    pub fn variable(&self) -> Option<&String> {
        if let Self::Variable(name) = self { Some(name) } else { None }
    }
}
