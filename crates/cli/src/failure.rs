//! How a command fails: `error:` and the cause, then `hint:` and the cure.

use std::io;
use std::process::ExitCode;

use crate::output::printable;

pub type Result<T = ExitCode> = std::result::Result<T, Failure>;

pub enum Failure {
    Error {
        cause: String,
        hint: Option<String>,
    },
    /// Whoever read the output has stopped, which is no error.
    ClosedPipe,
}

impl Failure {
    pub fn new(cause: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::Error { cause: cause.into(), hint: Some(hint.into()) }
    }

    pub fn into_cause(self) -> String {
        if let Self::Error { cause, .. } = self { cause } else { "the output is closed".to_owned() }
    }

    pub fn report(self) -> ExitCode {
        let Self::Error { cause, hint } = self else { return ExitCode::SUCCESS };
        eprintln!("error: {}", printable(&cause));
        hint.inspect(|hint| eprintln!("hint: {hint}"));
        ExitCode::FAILURE
    }
}

impl From<trodden::Error> for Failure {
    fn from(error: trodden::Error) -> Self {
        Self::Error { cause: error.to_string(), hint: error.hint().map(str::to_owned) }
    }
}

impl From<trodden_agent::Error> for Failure {
    fn from(error: trodden_agent::Error) -> Self {
        Self::Error { cause: error.to_string(), hint: error.hint().map(str::to_owned) }
    }
}

impl From<trodden_formats::Problem> for Failure {
    fn from(problem: trodden_formats::Problem) -> Self {
        trodden::Error::from(problem).into()
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Error { cause: error.to_string(), hint: None },
        }
    }
}
