//! What a replay may do, decided from pages alone. The loop that drives a browser only asks.
//!
//! An [`Itinerary`] is a plan with every value settled, and exists only if the whole task can be done from memory.
//! Its [`Clause`]s are lists of [`Move`]s. Where a suggestion may be likely, a move must be certain: it is located
//! on exactly one element, or it has a [`Miss`]. A write is done when a [`Witness`] shows its result, and
//! [`remedies`] are the harmless ways of getting past what is in the way.

mod by_workflow;
mod entry;
mod itinerary;
mod locate;
mod place;
pub mod remedies;
mod sign_in;
mod witness;

pub use entry::Entry;
pub use itinerary::{Clause, Itinerary, Move, Objection};
pub use locate::Miss;
pub use witness::{Complaint, Witness, barrier, belongs_to_task, complaint};
