//! Steps that no program has: a model's, a caller's, or those of a stored run.
//!
//! A `Tab` holds the browser, the gate that is traced on the spot, and the run so far. A `Session` asks one of its
//! `sources` what comes next. `free` takes a step of a model or a caller, and `walk` those of a stored run. A write is read back, and
//! steps that succeed are compiled, so that the next call of their tool goes to the interpreter.

mod completion;
mod conclusion;
mod early_stop;
mod free;
pub mod halt;
mod keeping;
mod mend;
mod rehearsal;
mod rules;
mod session;
mod sources;
mod step_failure;
pub mod tab;
mod task;
pub mod walk;
mod widgets;

pub use rehearsal::rehearse;
pub use sources::caller::{Guide, Order, View};
pub use task::run;
