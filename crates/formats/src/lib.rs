//! The files that Trodden reads and writes.
//!
//! [`files`] lists what a path holds, [`decode`] undoes compression and encodings, [`records`] cuts the text
//! into JSON values without holding more than one, and [`runs`] reads each as a run. [`read_runs`] joins them.
//! [`workflow`] is the text in which a person edits one.
//!
//! This crate is internal to Trodden, and its interface may change in any version. Programs use `trodden`.

mod decode;
mod files;
mod records;
pub mod runs;
pub mod workflow;

use std::io::Read;

pub use files::run_files;
use trodden_core::Run;
use trodden_core::limits::OverLimit;

/// Why part of a file was not read. No message repeats the file's content, which may hold a secret.
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("can't read it: {0}")]
    Io(#[from] std::io::Error),
    #[error("the text is not UTF-8 (byte {0} of the run); save the file as UTF-8")]
    Encoding(usize),
    #[error("this is not a text file; give runs as JSON Lines or a JSON array, plain or packed as .gz or .xz")]
    Binary,
    #[error("the JSON is cut off; write the whole run on one line")]
    CutOff,
    #[error("not valid JSON: {0}")]
    Json(String),
    #[error("`{field}` {expected}")]
    Field { field: String, expected: &'static str },
    #[error("a run is a JSON object with `task` and `steps`, and this is {0}")]
    NotAnObject(&'static str),
    #[error(transparent)]
    Limit(#[from] OverLimit),
}

/// Each run in a stream, or the reason why it can't be read, with the line where it begins.
pub fn read_runs<'a>(source: impl Read + 'a) -> impl Iterator<Item = (usize, Result<Run, Problem>)> + 'a {
    read_json(source).map(|(line, json)| (line, json.and_then(runs::from_value)))
}

/// The same for any JSON values.
pub fn read_json<'a>(source: impl Read + 'a) -> impl Iterator<Item = (usize, Result<serde_json::Value, Problem>)> + 'a {
    let (records, failure) = match decode::text(source).and_then(records::Records::new) {
        Ok(records) => (Some(records), None),
        Err(problem) => (None, Some((1, Err(problem)))),
    };
    let runs = records.into_iter().flatten().map(|(line, record)| (line, record.and_then(|bytes| runs::json(&bytes))));
    failure.into_iter().chain(runs)
}

/// A whole text, up to a size past which no reader of it would take it.
pub fn read_text(source: impl Read) -> Result<String, Problem> {
    let mut bytes = Vec::new();
    decode::text(source)?.take(2 << 20).read_to_end(&mut bytes)?;
    String::from_utf8(bytes).map_err(|error| {
        Problem::Io(std::io::Error::other(format!(
            "byte {} is not UTF-8; save the file as UTF-8",
            error.utf8_error().valid_up_to() + 1
        )))
    })
}
