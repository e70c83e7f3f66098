mod answers;
mod commands;
mod compiling;
mod evidence;
mod gestures;
mod healing;
mod hosted;
mod improvising;
mod joining;
mod journal;
mod languages;
mod layouts;
mod live;
mod mending;
mod models;
mod namesakes;
mod notes;
mod outages;
mod programs;
mod project;
mod recording;
mod redesigns;
mod route;
mod rows;
mod running;
mod scripted_pages;
mod taught;
mod tools;
mod warm;
mod widgets;
mod wordings;
mod writes;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The binary with a store of its own.
struct Trodden(tempfile::TempDir);

impl Trodden {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_trodden"));
        command.args(arguments).current_dir(root()).env_clear().env("TRODDEN_STORE", self.0.path().join("memory.db"));
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("TMPDIR", self.0.path());
        command.env("TRODDEN_EMBEDDINGS", "off").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, arguments: &[&str], input: &str) -> Output {
        finish(self.command(arguments), input)
    }

    fn text(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments, "");
        assert!(output.status.success(), "{}", stderr(&output));
        String::from_utf8(output.stdout).unwrap()
    }

    fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.text(&[arguments, &["--json"]].concat())).unwrap()
    }
}

fn finish(mut command: Command, input: &str) -> Output {
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    child.wait_with_output().unwrap()
}

fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}
