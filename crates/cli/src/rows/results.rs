//! What became of each row, as a table and in a few lines.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use trodden_agent::{Report, Status};
use trodden_formats::rows;
use trodden_page::text::shorten;

use super::{Batch, Row};
use crate::failure::{Failure, Result};
use crate::output::count;

const RESULT_COLUMNS: [&str; 6] = ["status", "reason", "answer", "record number", "record address", "files"];

impl Batch<'_> {
    pub(super) fn results_file(&self, path: &Path) -> Result<File> {
        let bad = |cause: &dyn std::fmt::Display| {
            Failure::new(format!("{}: {cause}", path.display()), "give --results another file")
        };
        if path.canonicalize().is_ok_and(|own| self.path.canonicalize().is_ok_and(|rows| own == rows)) {
            return Err(bad(&"the results would replace the rows"));
        }
        let names = self.parameters.iter().map(|own| own.name.as_str());
        let head = [rows::TABLE_START.as_bytes(), &rows::line(["line"].into_iter().chain(names).chain(RESULT_COLUMNS))]
            .concat();
        File::create(path).and_then(|mut file| file.write_all(&head).map(|()| file)).map_err(|error| bad(&error))
    }

    /// The rows that have an answer or were not done, and the counts.
    pub(super) fn summary(&self, reports: &[Report], is_unclear: bool) -> Vec<String> {
        let line = |(row, report): (&Row, &Report)| {
            let said = if report.status == Status::Done { report.answer.clone()? } else { report.headline() };
            Some(format!("Line {} ({}): {said}", row.line, shorten(&row.cells.join(", "), 60)))
        };
        let among = |test: fn(&Report) -> bool| reports.iter().filter(|report| test(report)).count();
        let (done, repeated) =
            (among(|own| own.status == Status::Done), among(|own| own.status == Status::Done && own.repeated));
        let notes = [
            Some(format!("{done} of {} done.", count(reports.len(), "row"))),
            (repeated > 0).then(|| format!("{repeated} of them had been done before. To do them anew, add --again.")),
            (!is_unclear && among(|own| own.status == Status::Stopped) > 0).then(|| {
                "The same command tries the rows that stopped again, and writes none of the others twice.".to_owned()
            }),
            (among(|own| own.status == Status::Unknown) > 0).then(|| {
                "Look at the app's records for each unknown outcome, and settle it with `trodden resolve`.".to_owned()
            }),
        ];
        self.rows.iter().zip(reports).filter_map(line).chain(notes.into_iter().flatten()).collect()
    }
}

pub(super) fn result_line(row: &Row, report: &Report) -> Vec<u8> {
    let (line, status) = (row.line.to_string(), format!("{:?}", report.status).to_lowercase());
    let files: Vec<String> = report.downloads.iter().map(|file| file.display().to_string()).collect();
    let (record, files) = (report.record.as_ref(), files.join("\n"));
    let known = [
        report.answer.as_ref(),
        record.and_then(|own| own.number.as_ref()),
        record.and_then(|own| own.address.as_ref()),
    ];
    let cells = [&line].into_iter().chain(&row.cells).chain([&status, &report.reason]).map(String::as_str);
    rows::line(cells.chain(known.map(|cell| cell.map_or("", String::as_str))).chain([files.as_str()]))
}
