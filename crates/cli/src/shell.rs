//! The user's own commands: checks, and the server that `mcp` wraps.

use std::process::{Command, Stdio};
use std::time::Duration;

use wait_timeout::ChildExt;

use crate::settings::{KEY, SECRET_PREFIX};

/// A shell that runs a line. It gets no declared secret, no browser's address, and none of the `private` variables.
pub fn command(line: &str, private: &[String]) -> Command {
    let mut command = Command::new(if cfg!(windows) { "cmd" } else { "sh" });
    command.args([if cfg!(windows) { "/C" } else { "-c" }, line]);
    let declared =
        std::env::vars_os().map(|(name, _)| name).filter(|name| name.to_string_lossy().starts_with(SECRET_PREFIX));
    for name in declared
        .chain(private.iter().map(Into::into))
        .chain(crate::browser::VARIABLES.map(Into::into))
        .chain([KEY.into()])
    {
        command.env_remove(name);
    }
    command
}

/// Whether a check passes, with `input` as JSON on its standard input. Nothing if it can't be run within the limit.
pub fn check(command: &mut Command, input: &impl serde::Serialize, limit: Option<Duration>) -> Option<bool> {
    let input = serde_json::to_vec(input).ok()?;
    let mut child = command.stdin(Stdio::piped()).spawn().ok()?;
    let mut pipe = child.stdin.take()?;
    // A check need not read its input.
    std::thread::spawn(move || std::io::Write::write_all(&mut pipe, &input));
    if limit.is_some_and(|limit| !matches!(child.wait_timeout(limit), Ok(Some(_)))) {
        let _ = child.kill();
    }
    // The shell's codes for a command that it can't find or start say nothing about the app.
    child.wait().ok()?.code().filter(|code| ![126, 127].contains(code)).map(|code| code == 0)
}
