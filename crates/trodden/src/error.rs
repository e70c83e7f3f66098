//! An error is a kind, a cause and a hint.

use trodden_formats::Problem;
use trodden_page::run::limits::OverLimit;
use trodden_store::StoreError;

/// The result of anything that memory does.
pub type Result<T> = std::result::Result<T, Error>;

/// What went wrong. It prints as its cause; [`Error::hint`] names the cure.
#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
pub struct Error {
    kind: ErrorKind,
    cause: String,
    hint: Option<String>,
}

/// The kinds of [`Error`] that a program may want to tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A run or a request is not in the expected form, or is past a limit.
    Invalid,
    /// Another run with this id is stored.
    Conflict,
    /// Memory has no such run, workflow or app.
    NotFound,
    /// A later version of Trodden wrote the store.
    NewerStore,
    /// The store can't be opened, read or written.
    Store,
    /// A model can't be fetched or loaded.
    Model,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, cause: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { kind, cause: cause.into(), hint: Some(hint.into()) }
    }

    pub(crate) fn about(self, subject: impl std::fmt::Display) -> Self {
        Self { cause: format!("{subject}: {}", self.cause), ..self }
    }

    /// Which kind of error this is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What the user can do about it, where the cause doesn't say.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }
}

#[doc(hidden)]
impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        let kind = match error {
            StoreError::Newer { .. } => ErrorKind::NewerStore,
            StoreError::Address(_) | StoreError::Tenant => ErrorKind::Invalid,
            StoreError::Occupied(_) => ErrorKind::Conflict,
            _ => ErrorKind::Store,
        };
        Self::new(kind, error.to_string(), error.hint())
    }
}

#[doc(hidden)]
impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self { kind: ErrorKind::Invalid, cause: problem.to_string(), hint: None }
    }
}

#[doc(hidden)]
impl From<OverLimit> for Error {
    fn from(limit: OverLimit) -> Self {
        Problem::from(limit).into()
    }
}
