//! Why a call ends before it is done.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stop {
    pub kind: StopKind,
    pub reason: String,
    /// The records or options that could have been meant.
    pub candidates: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StopKind {
    /// An argument can't be written as the app wants it.
    Argument,
    NoRecord,
    /// Several records fit the arguments.
    Namesakes,
    /// The end of a list could not be shown.
    PartialList,
    NoOption,
    /// A reply is not as the program reads it.
    Read,
    /// The tool has a problem that must be mended first.
    NotReady,
    /// A step's element is missing, is there twice, or can't be used.
    Element,
    /// The gate held a request, since a field disagreed with its source.
    Held,
    /// The page never sent the write.
    NotSent,
    /// The app refused the write, and the record is as it was.
    Rejected,
    /// The app took the write, and the record is not as asked, or a part of the write was held.
    Differs,
    /// The write was sent, and the record doesn't show it.
    Unproven,
    SignIn,
    /// The session that a person opened has ended.
    SessionExpired,
    /// The write waits for a person's yes.
    Approval,
    /// A certificate, a proxy or HTTP authentication stands between the browser and the app.
    Network,
    /// A secret is not given, or may not go where the step would put it.
    Secret,
    /// The page leads to an origin that is not allowed.
    Origin,
    /// The page asked a question that the example never met.
    Dialog,
    /// A person or the journal did not let the write go.
    Declined,
    /// The app denies the user this, or shows a barrier such as a CAPTCHA.
    Barred,
    /// Memory doesn't know the task's words.
    Wording,
    /// The model or the caller gave up, was away or went over a limit.
    GaveUp,
    /// The app, the browser or the store was away. The same call may work later.
    Outage,
}

impl Stop {
    pub fn new(kind: StopKind, reason: impl Into<String>) -> Self {
        Self { kind, reason: reason.into(), candidates: Vec::new() }
    }

    #[must_use]
    pub fn among(self, candidates: Vec<String>) -> Self {
        Self { candidates, ..self }
    }
}

impl StopKind {
    /// Whether the program doesn't fit the app, whatever its arguments are.
    pub fn is_mendable(self) -> bool {
        matches!(self, Self::Read | Self::Element | Self::Held | Self::NotSent | Self::Dialog)
    }

    /// Whether the same call may work once a person has seen to it.
    pub fn awaits_person(self) -> bool {
        matches!(self, Self::SessionExpired | Self::Approval | Self::Network)
    }

    /// Whether the app wasn't as the steps expect it, so that other steps may do better.
    pub fn is_of_steps(self) -> bool {
        use StopKind::{Dialog, Element, Held, NoOption, NoRecord, NotSent, PartialList, Read, Rejected};
        matches!(self, NoRecord | NoOption | PartialList | Read | Element | Held | NotSent | Rejected | Dialog)
    }
}
