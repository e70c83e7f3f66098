//! Pages, in no language: a [`Page`] is one as it was recorded, and a [`Snapshot`] is its parsed form, whichever tool
//! recorded it.

pub mod address;
mod aria;
mod browsergym;
mod quoted;
mod recorded;
pub mod role;
mod snapshot;
mod structure;

pub(crate) use quoted::escape;
pub use recorded::{Element, Page};
pub use snapshot::{Node, Snapshot};
