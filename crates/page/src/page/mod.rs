//! Pages, in no language: a [`Page`] is one as it was recorded, and a [`Snapshot`] is its parsed form, whichever tool
//! recorded it.

pub mod address;
mod aria;
mod browsergym;
mod passages;
mod quoted;
mod recorded;
pub mod role;
mod snapshot;
mod structure;

pub use passages::Passage;
pub(crate) use quoted::escape;
pub use quoted::read as read_quoted;
pub use recorded::{Element, Page};
pub use snapshot::{Node, Snapshot};

/// The attribute of a recorded list whose option was given by its value.
pub const CHOSEN_BY_VALUE: &str = "data-chosen-by-value";
