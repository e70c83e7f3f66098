//! Changing a program that has stopped. Each function gives another program, which is rehearsed before it is kept.
//!
//! A [`Candidate`] takes the place of a step's element, [`with_shown`] puts a person's gestures in place of steps, and a
//! [`Held`] write can be accepted field by field. [`limits`] says which changes only a person may make.

mod accept;
mod candidates;
mod known;
pub mod limits;
mod replies;
mod shown;

pub use accept::{Held, Offer};
pub use candidates::{Candidate, Wanted, without_step};
pub(crate) use known::{has_random_word, values_of};
pub use replies::shape_of;
pub use shown::{is_shown, with_shown};
