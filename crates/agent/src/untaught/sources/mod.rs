//! Where untaught steps come from: a stored run, a model, or the caller.

pub mod caller;
mod calls;
pub mod model;
pub mod replay;
mod source;
