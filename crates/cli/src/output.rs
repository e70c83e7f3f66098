//! Results on standard output.

use std::io::{self, Write};
use std::process::ExitCode;

use serde::Serialize;

use crate::failure::Result;

pub use trodden_page::text::count;

/// Prints a value as one line of JSON.
pub fn json(value: &impl Serialize) -> Result {
    let mut line = serde_json::to_vec(value).map_err(io::Error::from)?;
    line.push(b'\n');
    io::stdout().lock().write_all(&line)?;
    Ok(ExitCode::SUCCESS)
}

pub fn lines(lines: impl IntoIterator<Item = impl AsRef<str>>) -> Result {
    let mut output = io::stdout().lock();
    lines.into_iter().try_for_each(|line| writeln!(output, "{}", printable(line.as_ref()).trim_end()))?;
    Ok(ExitCode::SUCCESS)
}

/// Stored text comes from pages, and must not steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// Rows with their columns aligned. A column of numbers is aligned to the right.
pub fn table(rows: &[Vec<String>], indent: &str) -> Vec<String> {
    let cells = |column: usize| rows.iter().filter_map(move |row| row.get(column));
    let is_number = |cell: &String| cell.trim_end_matches('%').parse::<f64>().is_ok();
    let layout = |column: usize| {
        (cells(column).map(|cell| cell.chars().count()).max().unwrap_or(0), cells(column).skip(1).all(is_number))
    };
    let layouts: Vec<(usize, bool)> = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(layout).collect();
    let pad = |(cell, &(width, is_right)): (&String, &(usize, bool))| {
        if is_right { format!("{cell:>width$}") } else { format!("{cell:width$}") }
    };
    rows.iter()
        .map(|row| format!("{indent}{}", row.iter().zip(&layouts).map(pad).collect::<Vec<_>>().join("  ")))
        .collect()
}

/// An object with one more field.
pub fn with(object: &impl serde::Serialize, name: &str, value: &impl serde::Serialize) -> serde_json::Value {
    let mut object = serde_json::json!(object);
    object[name] = serde_json::json!(value);
    object
}
