//! Following a stored run, for a tool that has no program yet. Advice says which element of the page each step means.

mod entries;
mod find;
mod proof;
mod read;
mod rounds;
mod route;
mod search;
mod state;
mod step;
mod write;

pub use state::{Ending, Mode, Walk};
