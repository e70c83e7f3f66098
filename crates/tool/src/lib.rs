//! A tool is a program, compiled from one example.
//!
//! [`compile`] turns a [`Recording`] into a [`Program`]. At a call, a [`Scope`] holds the arguments and what the
//! program's reads have given. [`gate::rule`] says whether a request of the page may leave, and [`proof`] whether the
//! record shows the write afterwards. [`untaught`] does both for a step that no program has, [`mend`] changes a
//! program that has stopped, and [`route`] builds a write where the page isn't needed for it. A program whose
//! steps call other tools is a [`process`].
//!
//! Everything here is a pure function: no I/O, no clock, and no human language.
//!
//! This crate is internal to Trodden, and its interface may change in any version.

mod compile;
mod fields;
mod foreseen;
pub mod gate;
mod markup;
pub mod mend;
pub mod process;
pub mod program;
pub mod proof;
pub mod put_back;
mod read;
pub mod recording;
pub mod reply;
pub mod result;
pub mod route;
mod scope;
mod stop;
mod text;
pub mod traffic;
pub mod untaught;

pub use compile::{Compiled, compile, further_pages, reads_to_repeat, recorded_writes, spellings};
pub use foreseen::Foreseen;
pub use program::{Program, SignIn};
pub use read::{Fetch, Item, Reading};
pub use recording::Recording;
pub use scope::{COPIED, Likeness, NOW, Scope, USERNAME};
pub use stop::{Stop, StopKind};
pub use text::{letters, named_by, quote, quote_all};
