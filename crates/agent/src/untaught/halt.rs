//! Why untaught steps end early.

use trodden_browser::BrowserError;
use trodden_tool::{Stop, StopKind};

use crate::error::stop_for;

pub enum Halt {
    Stop {
        stop: Stop,
        /// The workflow that doesn't fit the page, if one is at fault.
        workflow: Option<String>,
    },
    /// The app asks to sign in.
    SignedOut,
    /// A write has been seen not to have been taken, so its steps may be taken again.
    Retry,
}

pub type OrHalt<T = ()> = Result<T, Halt>;

pub fn stop<T>(kind: StopKind, reason: impl Into<String>) -> OrHalt<T> {
    Err(Stop::new(kind, reason).into())
}

impl Halt {
    /// An element that isn't as the workflow with this id has it.
    pub fn misfit(workflow: &str, reason: String) -> Self {
        Self::Stop { stop: Stop::new(StopKind::Element, reason), workflow: Some(workflow.to_owned()) }
    }

    pub fn kind(&self) -> StopKind {
        match self {
            Self::Stop { stop, .. } => stop.kind,
            Self::SignedOut | Self::Retry => StopKind::SignIn,
        }
    }

    pub fn reason(&self) -> &str {
        match self {
            Self::Stop { stop, .. } => &stop.reason,
            Self::SignedOut | Self::Retry => "the app asks to sign in",
        }
    }
}

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Self {
        Self::Stop { stop, workflow: None }
    }
}

impl From<BrowserError> for Halt {
    fn from(error: BrowserError) -> Self {
        stop_for(error).into()
    }
}

impl From<trodden::Error> for Halt {
    fn from(error: trodden::Error) -> Self {
        Stop::new(StopKind::Outage, format!("the journal can't be kept: {error}")).into()
    }
}
