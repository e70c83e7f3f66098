//! Steps that no program has: a model's, a caller's, or those of a stored run.
//!
//! A `Session` holds the browser, the gate that is traced on the spot, and the run so far. One loop asks a source what
//! comes next. `free` takes a step of a model or a caller, and `walk` those of a stored run. A write is read back, and
//! steps that succeed are compiled, so that the next call of their tool goes to the interpreter.

mod completion;
mod conclusion;
mod early_stop;
mod free;
pub mod halt;
mod lists;
mod mend;
mod outage;
mod read_back;
mod rehearsal;
mod rules;
mod sent;
pub mod session;
mod sign_in;
mod sources;
mod step_failure;
mod task;
pub mod walk;
mod widgets;

pub use rehearsal::rehearse;
pub use sources::caller::{Guide, Order, View};
pub use task::run;
