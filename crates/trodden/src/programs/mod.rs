//! Tools as stored programs.

mod calls;
mod changes;
mod completion;
mod composing;
mod folder;
mod mending;
mod route;
mod stored;

pub use calls::{Callable, ProgramCall, Slot, TypedCall};
pub use changes::Revised;
pub(crate) use completion::drop_completions;
pub use completion::{Completion, arguments_of};
pub(crate) use composing::misfit;
pub(crate) use folder::program_files;
pub use mending::Mend;
pub use stored::SIGN_IN;
pub(crate) use stored::{LoadedProgram, is_compiled, kept_in, touch};
