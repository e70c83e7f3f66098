//! The gate and the proof for a step that no program has: a model's, a caller's, or that of a run without its traffic.
//!
//! Nothing says what such a step's request must be, so it is traced on the spot, from what the app has served. [`rule`]
//! holds a write that is about another record, lacks what was typed, or changes a field that no step set. [`read_back`]
//! reads the app again, and [`Answer`] is what the write's own reply says.

mod answer;
mod asked;
mod gate;
mod keys;
mod proof;
mod served;

pub use answer::Answer;
pub use asked::{Asked, Entry};
pub use gate::{Permit, Step, rule};
pub use proof::{Shown, Traffic, read_back};
