//! The arguments of many calls as a table or as JSON Lines, and their results as a table.

mod columns;
mod workbook;

use serde_json::{Map, Value};

pub use columns::{Content, read_columns};
pub use workbook::read_workbook;

/// How many rows may stand above the header, such as a title.
const HEADER_REACH: usize = 20;
const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];

pub struct Row {
    /// The line of the file where it begins, from 1.
    pub line: usize,
    /// Each cell under its column's name, or why the row can't be read.
    pub cells: Result<Map<String, Value>, String>,
}

/// A row's line, and its cells.
type Record = (usize, Vec<Value>);

/// The first of some rows in which `is_column` knows most names, with how many those are.
fn header_among(
    records: impl Iterator<Item = Record>,
    is_column: &dyn Fn(&str) -> bool,
) -> Option<(usize, usize, Vec<String>)> {
    let header = |(at, (_, cells)): (usize, Record)| {
        let names: Vec<String> = cells.iter().map(trodden_page::text::of_json).collect();
        (names.iter().filter(|name| is_column(name)).count(), at, names)
    };
    let headers = records.take(HEADER_REACH).enumerate().map(header);
    headers.filter(|(known, ..)| *known > 0).min_by_key(|(known, at, _)| (std::cmp::Reverse(*known), *at))
}

const NO_HEADER: &str = "no row is a header that names the columns";

/// The rows after a header, but for those that repeat it.
fn rows_under(
    names: &[String],
    records: impl Iterator<Item = Record>,
    is_column: &dyn Fn(&str) -> bool,
) -> Result<Vec<Row>, String> {
    if let Some(twice) = names.iter().enumerate().find(|(at, name)| is_column(name) && names[..*at].contains(name)) {
        return Err(format!("the header has the column {:?} twice", twice.1));
    }
    let row = |(line, cells): Record| {
        let cells = match cells.iter().skip(names.len()).any(|cell| cell != "") {
            true => {
                Err("it has more cells than the header; in CSV, put a value that holds the separator in quotes"
                    .to_owned())
            }
            false => Ok(names.iter().cloned().zip(cells.into_iter().chain(std::iter::repeat(Value::Null))).collect()),
        };
        Row { line, cells }
    };
    Ok(records.filter(|(_, cells)| *cells != names).map(row).collect())
}

/// The rows that hold anything, and the separator of their cells. That is the one which gives the best header. An error says
/// why there is none.
pub fn read(text: &str, is_column: impl Fn(&str) -> bool) -> Result<(Vec<Row>, Option<u8>), String> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    if text.trim_start().starts_with(['{', '[']) {
        return Ok((of_json(&text), None));
    }
    let headers = SEPARATORS.iter().filter_map(|&own| Some((own, header_among(records(&text, own), &is_column)?)));
    let best =
        headers.min_by_key(|(_, (known, at, names))| (std::cmp::Reverse(*known), *at, std::cmp::Reverse(names.len())));
    let (separator, (_, at, names)) = best.ok_or(NO_HEADER)?;
    let rows = rows_under(&names, records(&text, separator).skip(at + 1), &is_column)?;
    // A reader takes all the rest of the file for a cell whose quote is left open.
    let is_open = records(&format!("{text}\nend"), separator).last().is_some_and(|(_, cells)| cells != ["end"]);
    match rows.last() {
        Some(last) if is_open => Err(format!("a quote in line {} is never closed", last.line)),
        _ => Ok((rows, Some(separator))),
    }
}

/// Each row that has a filled cell, with its line.
fn records(text: &str, separator: u8) -> impl Iterator<Item = Record> {
    let reader =
        csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let row = |record: csv::StringRecord| {
        // A row's position is where the last one ended, which is before any empty lines.
        let line = record.position().map_or(0, |at| {
            at.line() as usize + text[at.byte() as usize..].bytes().take_while(|&byte| byte == b'\n').count()
        });
        (line, record.iter().map(|cell| cell.trim().into()).collect::<Vec<Value>>())
    };
    reader.into_records().map_while(Result::ok).map(row).filter(|(_, cells)| cells.iter().any(|cell| cell != ""))
}

fn of_json(text: &str) -> Vec<Row> {
    let row = |(line, value): (usize, Result<Value, crate::Problem>)| {
        let cells = match value {
            Ok(Value::Object(cells)) => Ok(cells),
            Ok(_) => Err("it is no JSON object".to_owned()),
            Err(_) => Err("it is not valid JSON".to_owned()),
        };
        Row { line, cells }
    };
    crate::read_json(text.as_bytes()).map(row).collect()
}

/// The start of a table, which tells a spreadsheet that it is UTF-8.
pub const TABLE_START: &str = "\u{feff}";

/// One line of a table. A cell that a spreadsheet would run as a formula gets an apostrophe before it.
pub fn line<'a>(cells: impl IntoIterator<Item = &'a str>) -> Vec<u8> {
    let as_text = |cell: &str| {
        let is_formula = cell.trim_start().starts_with(['=', '+', '-', '@']) || cell.starts_with(['\t', '\r']);
        format!("{}{cell}", if is_formula { "'" } else { "" })
    };
    let mut writer = csv::WriterBuilder::new()
        .quote_style(csv::QuoteStyle::Always)
        .terminator(csv::Terminator::CRLF)
        .from_writer(Vec::new());
    writer.write_record(cells.into_iter().map(as_text)).expect("memory takes any bytes");
    writer.into_inner().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cells(text: &str) -> Result<Vec<(usize, String)>, String> {
        let (rows, _) = read(text, |name| ["title", "user"].contains(&name.to_lowercase().as_str()))?;
        let values = |cells: Map<String, Value>| {
            cells.values().map(|cell| cell.as_str().unwrap_or("")).collect::<Vec<_>>().join("/")
        };
        Ok(rows.into_iter().map(|row| (row.line, row.cells.map_or_else(|fault| fault, values))).collect())
    }

    #[test]
    fn a_table_reads_alike_however_it_was_saved() {
        for (text, line) in [
            ("title,user\n\"A, b\",ann\n", 2),
            ("\u{feff}Tickets of May;\r\n;\r\nTitle;USER\r\n\r\nA, b; ann\r\n;\r\n", 5),
            ("sep=\t\ntitle\tuser\nA, b\tann", 3),
            ("\n{\"title\": \"A, b\", \"user\": \"ann\"}\n", 2),
        ] {
            assert_eq!(cells(text), Ok(vec![(line, "A, b/ann".to_owned())]), "{text}");
        }
    }

    #[test]
    fn a_broken_table_says_what_is_wrong() {
        assert!(cells("A,ann\n").unwrap_err().contains("header"));
        assert!(cells("title,user\n\"A,ann\nB,bo\n").unwrap_err().contains("line 2 is never closed"));
        assert!(cells("title,user\nA, b,ann\n").unwrap()[0].1.contains("more cells"));
    }

    #[test]
    fn a_result_is_never_a_formula() {
        assert_eq!(line(["=1+1", " @a", "b\"c"]), b"\"'=1+1\",\"' @a\",\"b\"\"c\"\r\n");
    }
}
