//! The rows of an Excel workbook.

use std::io::Cursor;

use calamine::{DataRef, Reader, Xlsx, XlsxError};
use serde_json::Value;

use super::{NO_HEADER, Record, Row, header_among, rows_under};

/// How many bytes a workbook's parts may have once they are unpacked, and how far to the right a cell may stand.
const MAX_UNPACKED: u128 = 256 << 20;
const MAX_COLUMNS: usize = 256;

/// A number has the fifteen digits that a spreadsheet shows, and a date is as in ISO 8601.
fn value_of(cell: &DataRef) -> Value {
    match cell {
        DataRef::Empty => "".into(),
        DataRef::Int(number) => (*number).into(),
        DataRef::Bool(flag) => (*flag).into(),
        DataRef::Float(number) if number.abs() >= 1e15 => format!("{number:.14E}").replace('E', "E+").into(),
        DataRef::Float(number) => {
            format!("{number:.14e}").parse::<f64>().unwrap_or(*number).to_string().parse().unwrap_or_default()
        }
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.trim().into(),
        DataRef::SharedString(text) => text.trim().into(),
        DataRef::Error(error) => error.to_string().into(),
        DataRef::DateTime(time) => match time.to_ymd_hms_milli() {
            _ if time.is_duration() => {
                let minutes = (time.as_f64() * 24.0 * 60.0).round();
                format!("{}:{:02}", (minutes / 60.0).floor(), minutes % 60.0).into()
            }
            (_, _, _, hour, minute, ..) if time.as_f64() < 1.0 => format!("{hour:02}:{minute:02}").into(),
            (year, month, day, 0, 0, ..) => format!("{year:04}-{month:02}-{day:02}").into(),
            (year, month, day, hour, minute, ..) => {
                format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}").into()
            }
        },
    }
}

fn records(book: &mut Xlsx<Cursor<&[u8]>>, sheet: &str) -> Result<Vec<Record>, XlsxError> {
    let (mut cells, mut records) = (book.worksheet_cells_reader(sheet)?, Vec::<Record>::new());
    while let Some(cell) = cells.next_cell()? {
        let (value, (row, column)) = (value_of(cell.get_value()), cell.get_position());
        let (line, column) = (row as usize + 1, column as usize);
        if value == "" {
            continue;
        } else if column >= MAX_COLUMNS {
            return Err(XlsxError::Unexpected("it has more than 256 columns"));
        } else if records.last().is_none_or(|(last, _)| *last != line) {
            records.push((line, Vec::new()));
        }
        let last = records.len() - 1;
        records[last].1.resize(column, "".into());
        records[last].1.push(value);
    }
    Ok(records)
}

/// The rows of the one sheet whose header names most columns. Nothing if the bytes are no workbook.
pub fn read_workbook(bytes: &[u8], is_column: impl Fn(&str) -> bool) -> Option<Result<Vec<Row>, String>> {
    let size = zip::ZipArchive::new(Cursor::new(bytes)).ok()?.decompressed_size();
    Some(match size.is_some_and(|size| size <= MAX_UNPACKED) {
        true => best_sheet(bytes, &is_column),
        false => Err("it has more than 256 MiB once it is unpacked; split it".to_owned()),
    })
}

fn best_sheet(bytes: &[u8], is_column: &dyn Fn(&str) -> bool) -> Result<Vec<Row>, String> {
    let unreadable =
        |error: XlsxError| format!("it can't be read as an .xlsx workbook ({error}); save the sheet as CSV");
    let (mut book, mut tables) = (Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?, Vec::new());
    let is_table = |sheet: &&calamine::Sheet| {
        sheet.typ == calamine::SheetType::WorkSheet && sheet.visible == calamine::SheetVisible::Visible
    };
    for sheet in book.sheets_metadata().iter().filter(is_table).map(|sheet| sheet.name.clone()).collect::<Vec<_>>() {
        let records = records(&mut book, &sheet).map_err(unreadable)?;
        tables.extend(header_among(records.iter().cloned(), is_column).map(|header| (header, sheet, records)));
    }
    tables.sort_by_key(|((known, ..), ..)| *known);
    let ((known, at, names), sheet, records) = tables.pop().ok_or(NO_HEADER)?;
    match tables.pop().filter(|((others, ..), ..)| *others == known) {
        Some((_, other, _)) => Err(format!("the sheets {other:?} and {sheet:?} both have these columns; hide one")),
        None => rows_under(&names, records.into_iter().skip(at + 1), is_column),
    }
}
