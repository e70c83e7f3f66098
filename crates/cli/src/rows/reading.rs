//! A file's rows as checked calls.

use std::path::Path;

use serde_json::{Map, Value};
use trodden::{Callable, Meant, Memory};
use trodden_agent::Request;
use trodden_formats::{Problem, rows};
use trodden_page::text::{identifier, list, of_json, quote, shorten};

use super::{Batch, Row};
use crate::failure::{Failure, Result};
use crate::output::printable;
use crate::terminal::say;

const MAX_BYTES: u64 = 8 << 20;

/// The secret that a column such as `secret:PASSWORD` holds.
fn secret_in(column: &str) -> Option<&str> {
    let (word, name) = column.split_once(':')?;
    word.trim().eq_ignore_ascii_case("secret").then_some(name.trim())
}

/// Takes the secrets that a row brings out of its cells. If the file has any, `username` says whose they are.
fn take_sign_in(row: &mut rows::Row, has_user: bool) -> (Option<String>, Vec<(String, String)>) {
    let (mut username, mut secrets) = (None, Vec::new());
    row.cells.iter_mut().for_each(|cells| {
        cells.retain(|column, cell| {
            let text = Some(of_json(cell)).filter(|own| !cell.is_null() && !own.is_empty());
            match secret_in(column) {
                Some(name) => secrets.extend(text.map(|own| (name.to_owned(), own))),
                None if has_user && column.trim().eq_ignore_ascii_case("username") => username = text,
                None => return true,
            }
            false
        })
    });
    (username, secrets)
}

/// With the separator of its cells, if it has one.
fn table(path: &Path, is_column: &dyn Fn(&str) -> bool) -> std::result::Result<(Vec<rows::Row>, Option<u8>), String> {
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path)
        .and_then(|file| std::io::Read::read_to_end(&mut std::io::Read::take(file, MAX_BYTES + 1), &mut bytes));
    if read.map_err(|error| error.to_string())? as u64 > MAX_BYTES {
        return Err(Problem::TextSize.to_string());
    } else if let Some(rows) = rows::read_workbook(&bytes, is_column) {
        return Ok((rows?, None));
    }
    match trodden_formats::read_text(std::io::Cursor::new(bytes)) {
        Ok(text) => rows::read(&text, is_column),
        Err(Problem::Binary) => {
            Err("it is neither text nor an .xlsx workbook; save the sheet as one of those".to_owned())
        }
        Err(problem) => Err(problem.to_string()),
    }
}

/// A spreadsheet that saves a file again writes 10.50 as 10.5.
fn without_idle_zeros(cell: &Value) -> Value {
    let text = of_json(cell).replace(',', ".");
    match text.contains('.') && text.parse::<f64>().is_ok() && !text.contains(char::is_alphabetic) {
        true => text.trim_end_matches('0').trim_end_matches('.').into(),
        false => cell.clone(),
    }
}

impl<'a> Batch<'a> {
    /// `fixed` are the arguments that every row has.
    pub fn read(
        memory: &'a Memory,
        (tool, fixed): (&'a Callable, &Map<String, Value>),
        (path, takes_new_options): (&'a Path, bool),
        (common, meant): (Request, Meant),
    ) -> Result<Self> {
        let parameters = tool.parameters();
        let hint = format!(
            "give CSV or .xlsx with a header, or JSON Lines; {} takes {}",
            tool.name(),
            tool.parameters_in_words()
        );
        let bad = |cause: &dyn std::fmt::Display| Failure::new(format!("{}: {cause}", path.display()), &hint);
        let (mut read, separator) =
            table(path, &|name| tool.parameter_named(name).is_some()).map_err(|cause| bad(&cause))?;
        let has_secrets =
            read.iter().flat_map(|row| &row.cells).flat_map(Map::keys).any(|own| secret_in(own).is_some());
        let has_user = has_secrets && tool.parameter_named("username").is_none();
        let sign_ins: Vec<_> = read.iter_mut().map(|row| take_sign_in(row, has_user)).collect();
        rows::read_columns(&mut read, separator, |name| parameters[tool.parameter_named(name)?].content);
        let mut columns: Vec<&String> =
            read.iter().flat_map(|row| &row.cells).flat_map(Map::keys).filter(|name| !name.is_empty()).collect();
        columns.sort();
        columns.dedup();
        let is_given =
            |at: usize| columns.iter().copied().chain(fixed.keys()).any(|name| tool.parameter_named(name) == Some(at));
        let lacking: Vec<_> = (0..parameters.len()).filter(|&at| !is_given(at)).map(|at| &parameters[at]).collect();
        let others: Vec<String> = columns
            .iter()
            .filter(|name| tool.parameter_named(name).is_none())
            .map(|name| quote(&shorten(&memory.secrets().mask(name), 40)))
            .collect();
        match lacking.iter().find(|own| own.is_required).or(lacking.first().filter(|_| !others.is_empty())) {
            _ if read.is_empty() => return Err(bad(&"it holds no row")),
            _ if columns.is_empty() => {}
            // One of the other columns may be meant for it.
            Some(lacked) if !others.is_empty() => {
                return Err(bad(&format!("no column is for {}, and {} can't be placed", lacked.name, list(&others))));
            }
            Some(lacked) => return Err(bad(&format!("no column is for {}", lacked.name))),
            None if !others.is_empty() => {
                say(&format!("note: no parameter takes {}, which is left out\n", printable(&list(&others))))
            }
            None => {}
        }
        let row = |(rows::Row { line, cells }, (username, secrets)): (rows::Row, (Option<String>, _))| {
            let arguments = cells.map(|mut cells: Map<String, Value>| {
                cells.retain(|name, _| tool.parameter_named(name).is_some());
                let is_filled = |at: Option<usize>| {
                    cells.iter().any(|(name, cell)| tool.parameter_named(name) == at && !cell.is_null() && cell != "")
                };
                let defaults: Vec<_> =
                    fixed.clone().into_iter().filter(|(name, _)| !is_filled(tool.parameter_named(name))).collect();
                cells.into_iter().chain(defaults).collect::<Map<_, _>>()
            });
            let cell = |at: usize| {
                let own = arguments
                    .iter()
                    .flatten()
                    .rfind(|(name, cell)| tool.parameter_named(name) == Some(at) && !cell.is_null());
                memory.secrets().mask(&own.map(|(_, cell)| of_json(cell)).unwrap_or_default())
            };
            let cells = (0..parameters.len()).map(cell).collect();
            let typed = |given: &Map<String, Value>| {
                memory.typed_call(tool, given, takes_new_options).map_err(|error| error.to_string())
            };
            let call = arguments.as_ref().map_err(|cause| memory.secrets().mask(cause)).and_then(|given| {
                let (call, plain) = (
                    typed(given)?,
                    typed(&given.iter().map(|(name, cell)| (name.clone(), without_idle_zeros(cell))).collect()),
                );
                let origin = trodden_page::address::origin(&common.url).unwrap_or_default()
                    + username.as_deref().unwrap_or_default();
                let identity = identifier('r', &[&origin, &plain.as_ref().unwrap_or(&call).identity(memory)]);
                Ok((call, identity))
            });
            Row { line, cells, username, secrets, call }
        };
        let rows = read.into_iter().zip(sign_ins).map(row).collect();
        Ok(Self { memory, tool, parameters, path, common, meant, rows })
    }
}
