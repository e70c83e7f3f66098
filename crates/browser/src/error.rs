//! Why the browser could not do something.

use serde::Deserialize;

pub type Result<T> = std::result::Result<T, BrowserError>;

#[derive(Debug, thiserror::Error)]
pub enum BrowserError {
    #[error("no Chromium or Chrome was found")]
    NotFound,
    #[error("the browser {0} didn't start: {1}")]
    Launch(String, String),
    #[error("can't attach to the browser: {0}")]
    Attach(String),
    #[error("the browser has closed")]
    Closed,
    #[error("the tab has crashed")]
    Crashed,
    #[error("the page doesn't answer")]
    TimedOut,
    #[error("it was called off")]
    CalledOff,
    /// The document, frame or tab that a call was meant for is gone, or the call was refused.
    #[error("the browser refused {method}: {message}")]
    Refused { method: String, message: String },
    #[error("the browser sent a message that can't be read: {0}")]
    Unreadable(String),
    #[error("the page failed to run a script: {0}")]
    Script(String),
    #[error("the page is waiting for an answer to a dialog")]
    Dialog,
    #[error("the page can't be opened: {0}")]
    Unreachable(String),
    /// With its cure.
    #[error("{0}")]
    Network(String),
    /// Nothing was done to the page.
    #[error("{0}")]
    Obstacle(#[from] Obstacle),
}

/// Why an element could not be acted on.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum Obstacle {
    #[error("it has left the page")]
    Detached,
    #[error("it is not visible")]
    Hidden,
    #[error("it is disabled")]
    Disabled,
    #[error("it keeps moving")]
    Moving,
    #[error("it is covered by {0:?}")]
    Covered(String),
    #[error("it takes no text")]
    NotEditable,
    #[error("it has no single option {0:?}")]
    NoOption(String),
    #[error("it doesn't keep the value")]
    ValueLost,
    #[error("{0}")]
    Unsupported(String),
}

impl BrowserError {
    pub fn hint(&self) -> &'static str {
        match self {
            Self::NotFound => "install Chromium or Chrome, or name its program with --browser or TRODDEN_BROWSER",
            Self::Launch(..) => "run `trodden doctor`; a named profile can serve only one browser at a time",
            Self::Attach(_) => {
                "turn remote debugging on in chrome://inspect and give --cdp chrome; or start the browser with --remote-debugging-port=9222 and a --user-data-dir of its own, and give --cdp http://127.0.0.1:9222"
            }
            Self::Unreachable(_) => "check the address, and that the app is running",
            _ => "try again, with --headed to watch",
        }
    }
}
