//! A step that no run has shown. Nobody knows beforehand whether it writes, so whatever may write is journalled before it
//! leaves, and the rules of a replay bind it all the same.

pub mod claim;
mod entries;
mod notes;
mod permit;
mod route;
pub mod state;
pub mod step;
mod write;
