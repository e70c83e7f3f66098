//! Why a walk ends early, and why one can't begin.

use trodden_browser::BrowserError;

/// A failure before anything was done. Whatever goes wrong later is a stop, so that it is handed over.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Memory(#[from] trodden::Error),
    #[error(transparent)]
    Browser(#[from] BrowserError),
    #[error("{cause}")]
    Request { cause: String, hint: &'static str },
    #[error("{0} is not among the origins that are allowed for this app")]
    Forbidden(String),
}

impl Error {
    pub fn hint(&self) -> Option<&str> {
        match self {
            Self::Memory(error) => error.hint(),
            Self::Browser(error) => Some(error.hint()),
            Self::Request { hint, .. } => Some(hint),
            Self::Forbidden(_) => {
                Some("whoever runs the server can allow it, with --allow-origin or in its configuration")
            }
        }
    }
}

pub enum Halt {
    Stop {
        reason: String,
        cause: Cause,
    },
    /// The app asks to sign in.
    SignedOut,
    /// A write has been seen not to have been taken, so its clause may be walked again.
    Retry,
}

pub enum Cause {
    /// A record or an option of the task is missing.
    Task,
    /// Several records have the name that the task gives.
    Namesakes,
    /// The workflow with this id doesn't fit the page.
    Workflow(String),
    /// The app is not as memory expects it, and no single workflow is at fault.
    Unfamiliar,
    /// The app, the browser or the user, none of which says anything about memory.
    Circumstance,
    /// Something was away, or the run was called off. The same request may well work later.
    Passing,
}

pub type Step<T = ()> = Result<T, Halt>;

pub fn stop<T>(reason: impl Into<String>) -> Step<T> {
    Err(Halt::Stop { reason: reason.into(), cause: Cause::Circumstance })
}

pub fn passing<T>(reason: impl Into<String>) -> Step<T> {
    Err(Halt::Stop { reason: reason.into(), cause: Cause::Passing })
}

pub fn unfamiliar<T>(reason: impl Into<String>) -> Step<T> {
    Err(Halt::Stop { reason: reason.into(), cause: Cause::Unfamiliar })
}

impl From<BrowserError> for Halt {
    fn from(error: BrowserError) -> Self {
        use BrowserError::{CalledOff, Closed, Crashed, TimedOut, Unreachable};
        let passes = matches!(error, CalledOff | Closed | Crashed | TimedOut | Unreachable(_));
        Self::Stop { reason: error.to_string(), cause: if passes { Cause::Passing } else { Cause::Circumstance } }
    }
}

impl From<trodden::Error> for Halt {
    fn from(error: trodden::Error) -> Self {
        Self::Stop { reason: format!("the journal can't be kept: {error}"), cause: Cause::Passing }
    }
}
