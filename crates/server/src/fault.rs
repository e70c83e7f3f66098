//! How an operation fails: a kind that a program can test, the cause, and the cure.

use schemars::JsonSchema;
use serde::Serialize;
use trodden::ErrorKind;

const OUTAGE: &str = "the task stopped for now";

pub type Result<T> = std::result::Result<T, Fault>;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Fault {
    pub kind: Kind,
    /// The cause.
    pub error: String,
    /// The cure.
    pub hint: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Invalid,
    Unauthorized,
    Forbidden,
    NotFound,
    Conflict,
    TooLarge,
    Busy,
    Unavailable,
    Internal,
}

impl Fault {
    pub fn new(kind: Kind, error: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { kind, error: error.into(), hint: Some(hint.into()) }
    }

    pub fn crashed() -> Self {
        Self::new(Kind::Internal, "the operation crashed", "the server's standard error says where; please report it")
    }

    pub fn of_outage(report: &trodden_agent::Report) -> Option<Self> {
        report.retryable.then(|| {
            Self::new(
                Kind::Unavailable,
                format!("{OUTAGE}: {}", report.reason),
                "send the same request again, with its key",
            )
        })
    }

    /// The cause without a stop's reason, which may quote a task or a page.
    pub fn logged(&self) -> &str {
        if self.error.starts_with(OUTAGE) { OUTAGE } else { &self.error }
    }

    pub fn status(&self) -> u16 {
        match self.kind {
            Kind::Invalid => 400,
            Kind::Unauthorized => 401,
            Kind::Forbidden => 403,
            Kind::NotFound => 404,
            Kind::Conflict => 409,
            Kind::TooLarge => 413,
            Kind::Busy => 429,
            Kind::Internal => 500,
            Kind::Unavailable => 503,
        }
    }
}

impl std::fmt::Display for Fault {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "error: {}", self.error)?;
        self.hint.iter().try_for_each(|hint| write!(formatter, "\nhint: {hint}"))
    }
}

impl From<trodden::Error> for Fault {
    fn from(error: trodden::Error) -> Self {
        let kind = match error.kind() {
            ErrorKind::Invalid => Kind::Invalid,
            ErrorKind::Conflict => Kind::Conflict,
            ErrorKind::NotFound => Kind::NotFound,
            _ => Kind::Unavailable,
        };
        Self { kind, error: error.to_string(), hint: error.hint().map(str::to_owned) }
    }
}

impl From<trodden_agent::Error> for Fault {
    fn from(error: trodden_agent::Error) -> Self {
        use trodden_agent::Error;
        let kind = match error {
            Error::Memory(error) => return error.into(),
            Error::Browser(_) => Kind::Unavailable,
            Error::Request { .. } => Kind::Invalid,
            Error::Forbidden(_) => Kind::Forbidden,
        };
        Self { kind, error: error.to_string(), hint: error.hint().map(str::to_owned) }
    }
}
