//! Reading replies. The same code reads a recording and a live app.

mod ask;
mod document;
mod form;
mod item;
mod pager;
mod paging;
mod script;

pub use document::{ADDRESS, Document, Node};
pub use form::is_submitted;
pub use item::{Fetch, Item, PAGE, Reading};
pub use paging::next_page;
