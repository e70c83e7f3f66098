//! The files that Trodden reads and writes.
//!
//! [`files`] lists what a path holds, [`decode`] undoes compression and encodings, [`records`] cuts the text
//! into JSON values without holding more than one, and [`runs`] reads each as a run. [`read_runs`] joins them.
//! [`workflow`] is the text in which a person edits one. [`read_entries`] takes other tools' files too, and
//! [`export`] writes workflows for them. [`rows`] are a tool's arguments and results as a table.
//!
//! This crate is internal to Trodden, and its interface may change in any version. Programs use `trodden`.

mod decode;
pub mod export;
mod files;
mod import;
mod records;
pub mod rows;
pub mod runs;
pub mod workflow;

use std::io::Read;

pub use files::{files_below, run_files};
pub use import::playwright_mcp::Transcript;
pub use import::{Entry, Given};
use trodden_page::Run;
use trodden_page::run::limits::{MAX_RUN_BYTES, OverLimit};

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
    #[error("the file doesn't say what its task was; give it with --task")]
    NoTask,
    #[error("it holds no step that acts on a page{0}")]
    NoSteps(String),
    #[error("this text holds no run and no workflow with steps; docs/formats.md lists what can be read")]
    UnknownText,
    #[error("this JSON is of no kind that is known; docs/formats.md lists what can be read")]
    UnknownJson,
    #[error("the archive can't be read: {0}")]
    Archive(String),
    #[error("the archive, or its trace once unpacked, is larger than {} MiB; record a shorter one", import::playwright_trace::MAX_BYTES >> 20)]
    ArchiveSize,
    #[error("the file is larger than the limit of {} MiB; split it", MAX_TEXT_BYTES >> 20)]
    TextSize,
    #[error(transparent)]
    Limit(#[from] OverLimit),
}

const MAX_TEXT_BYTES: usize = 8 << 20;
/// How much of a stream tells its format.
const HEAD_BYTES: u64 = 1 << 16;

type Entries<'a> = Box<dyn Iterator<Item = (usize, Result<Entry, Problem>)> + 'a>;

/// Each run in a stream, or the reason why it can't be read, with the line where it begins.
pub fn read_runs<'a>(source: impl Read + 'a) -> impl Iterator<Item = (usize, Result<Run, Problem>)> + 'a {
    read_entries(source, Given::default()).map(|(line, entry)| (line, entry.map(|entry| entry.run)))
}

/// The same with what could not be carried over. The stream may be of any format that is known.
pub fn read_entries<'a>(source: impl Read + 'a, given: Given) -> Entries<'a> {
    entries(source, given).unwrap_or_else(|problem| Box::new(std::iter::once((1, Err(problem)))))
}

fn entries<'a>(source: impl Read + 'a, given: Given) -> Result<Entries<'a>, Problem> {
    let (magic, source) = decode::peek(source, 4)?;
    if magic == b"PK\x03\x04" {
        return Ok(Box::new(std::iter::once((0, import::playwright_trace::read(source)?.complete(&given)))));
    }
    // A stream of runs may come slowly, so it is known by its first bytes alone.
    let (start, text) = decode::peek(decode::text(source)?, 16)?;
    let is_plainly_json = String::from_utf8_lossy(&start).trim_start_matches('\u{feff}').trim_start().starts_with('{');
    let (head, text) = decode::peek(text, if is_plainly_json { 0 } else { HEAD_BYTES })?;
    let head = String::from_utf8_lossy(&head);
    let whole = |text: decode::Stream| {
        let mut bytes = Vec::new();
        text.take(MAX_RUN_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        if bytes.len() > MAX_RUN_BYTES {
            return Err(OverLimit::Bytes.into());
        }
        let text = String::from_utf8(bytes).map_err(|error| Problem::Encoding(error.utf8_error().valid_up_to() + 1))?;
        Ok::<_, Problem>(trodden_page::text::composed(
            text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"),
        ))
    };
    let opens_json = |line: &str| {
        let line = line.trim_start_matches(['\u{feff}', ' ', '\t', '[', ',']).trim_end();
        line == "{" || line.starts_with("{\"") || line.starts_with("{ \"")
    };
    let is_json =
        is_plainly_json || head.split(['\n', '\r']).take(50).any(opens_json) || !head.contains(char::is_alphabetic);
    Ok(match () {
        () if import::playwright_mcp::is_one(&head) => {
            Box::new(std::iter::once((1, import::playwright_mcp::read(&whole(text)?).complete(&given))))
        }
        () if is_json => Box::new(read_json(text).flat_map(move |(line, json)| {
            let entries = json.map_or_else(|problem| vec![Err(problem)], |json| import::from_json(json, &given));
            entries.into_iter().map(move |entry| (line, entry))
        })),
        () if import::awm::is_one(&head) => {
            let workflows =
                Some(import::awm::read(&whole(text)?)).filter(|found| !found.is_empty()).ok_or(Problem::UnknownText)?;
            Box::new(workflows.into_iter().map(move |(line, entry)| (line, entry.complete(&given))))
        }
        () => return Err(Problem::UnknownText),
    })
}

/// Each JSON value of a stream.
pub fn read_json<'a>(source: impl Read + 'a) -> impl Iterator<Item = (usize, Result<serde_json::Value, Problem>)> + 'a {
    let (records, failure) = match decode::text(source).and_then(records::Records::new) {
        Ok(records) => (Some(records), None),
        Err(problem) => (None, Some((1, Err(problem)))),
    };
    let runs = records.into_iter().flatten().map(|(line, record)| (line, record.and_then(|bytes| runs::json(&bytes))));
    failure.into_iter().chain(runs)
}

/// A whole text.
pub fn read_text(source: impl Read) -> Result<String, Problem> {
    let mut bytes = Vec::new();
    decode::text(source)?.take(MAX_TEXT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_TEXT_BYTES {
        return Err(Problem::TextSize);
    }
    String::from_utf8(bytes).map_err(|error| {
        Problem::Io(std::io::Error::other(format!(
            "byte {} is not UTF-8; save the file as UTF-8",
            error.utf8_error().valid_up_to() + 1
        )))
    })
}
