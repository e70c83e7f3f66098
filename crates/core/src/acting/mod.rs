//! What a replay may do, decided from pages alone. The loop that drives a browser only asks.
//!
//! An [`Itinerary`] is a plan with every value settled, and exists only if the whole task can be done from memory.
//! Its [`Clause`]s are lists of [`Move`]s. Where a suggestion may be likely, a move must be certain: it is located
//! on exactly one element, or it has a [`Miss`]. A write is done when a [`Witness`] shows its result, and
//! [`remedies`] are the harmless ways of getting past what is in the way. A control that has changed is found
//! again by what it means, and so are those of an app that memory has never seen, after a [`Sketch`] of another's route.

mod by_workflow;
pub mod conduct;
mod entry;
mod heal;
mod itinerary;
mod locate;
mod meaning;
mod opening;
mod place;
pub mod remedies;
mod shortcut;
mod sign_in;
mod sketch;
mod survey;
mod transfer;
mod witness;

pub use entry::Entry;
pub use itinerary::{Clause, Itinerary, Move, Objection};
pub use locate::Miss;
pub use sign_in::entrance;
pub use sketch::{Loan, Sketch};
pub use transfer::{Finish, Stroke, sign_in_strokes};
pub use witness::{Complaint, Witness, barrier, belongs_to_task, complaint, says_it_writes};
