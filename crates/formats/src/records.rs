//! Cuts a stream into its runs' JSON: one a line, the elements of an array, or indented objects in a row.
//! A broken one costs only itself.

use std::io::{self, BufRead, BufReader};

use trodden_page::run::limits::{MAX_RUN_BYTES, OverLimit};

use crate::Problem;
use crate::decode::{Stream, peek};

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
/// How much of a stream is looked at to tell its layout.
const LAYOUT_BYTES: u64 = 4096;

pub struct Records<'a> {
    reader: BufReader<Stream<'a>>,
    scanner: Scanner,
    has_ended: bool,
}

/// Follows JSON's brackets and strings just far enough to know where a value ends.
#[derive(Default)]
struct Scanner {
    /// Whether the end of a line always ends a record.
    is_lines: bool,
    line: usize,
    after_return: bool,
    in_array: bool,
    record: Record,
}

#[derive(Default)]
struct Record {
    /// The line where it began; 0 between records.
    line: usize,
    bytes: Vec<u8>,
    is_too_large: bool,
    depth: usize,
    /// One bit for each open bracket, set for an array's.
    arrays: u128,
    in_string: bool,
    is_escaped: bool,
    /// The last byte outside strings that was no white space.
    last: u8,
    /// Whether the rest of its line is passed over.
    is_junk: bool,
}

impl<'a> Records<'a> {
    pub fn new(text: Stream<'a>) -> Result<Self, Problem> {
        let (head, text) = peek(text, LAYOUT_BYTES)?;
        let mut head = head.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&head).trim_ascii_start();
        // A comment or a Markdown fence on top is reported as a bad line, but says nothing about the layout.
        while let [b'#' | b'/' | b'`', ..] = head {
            head = head.splitn(2, |&byte| byte == b'\n').nth(1).unwrap_or_default().trim_ascii_start();
        }
        let is_array = head
            .strip_prefix(b"[")
            .is_some_and(|rest| !rest.trim_ascii_start().first().is_some_and(u8::is_ascii_alphabetic));
        let mut lines =
            head.split(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii).filter(|line| !line.is_empty());
        let is_indented = lines.next().is_some_and(|first| {
            first == b"{" || !first.ends_with(b"}") && lines.next().is_some_and(|second| second.starts_with(b"\""))
        });
        let scanner = Scanner { is_lines: !is_array && !is_indented, line: 1, ..Scanner::default() };
        Ok(Self { reader: BufReader::with_capacity(1 << 16, text), scanner, has_ended: false })
    }

    fn read_record(&mut self) -> io::Result<()> {
        loop {
            let buffer = match self.reader.fill_buf() {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                buffer => buffer?,
            };
            self.has_ended = buffer.is_empty();
            let (used, is_complete) = self.scanner.scan(buffer);
            self.reader.consume(used);
            if is_complete || self.has_ended {
                return Ok(());
            }
        }
    }
}

impl Iterator for Records<'_> {
    type Item = (usize, Result<Vec<u8>, Problem>);

    fn next(&mut self) -> Option<Self::Item> {
        if !self.has_ended
            && let Err(error) = self.read_record()
        {
            self.has_ended = true;
            (self.scanner.record, self.scanner.in_array) = (Record::default(), false);
            return Some((self.scanner.line, Err(error.into())));
        }
        match std::mem::take(&mut self.scanner.record) {
            Record { line: 0, .. } => {
                std::mem::take(&mut self.scanner.in_array).then_some((self.scanner.line, Err(Problem::CutOff)))
            }
            Record { line, is_too_large: true, .. } => Some((line, Err(OverLimit::Bytes.into()))),
            Record { line, bytes, .. } => {
                self.scanner.in_array &= !self.has_ended;
                Some((line, Ok(bytes)))
            }
        }
    }
}

impl Scanner {
    /// Returns how many bytes it used, and whether a record is complete.
    fn scan(&mut self, buffer: &[u8]) -> (usize, bool) {
        let (mut start, mut at, mut is_complete) = (0, 0, false);
        while at < buffer.len() && !is_complete {
            let record = &mut self.record;
            if record.in_string && !record.is_escaped {
                at += buffer[at..].iter().position(|byte| b"\"\\\n\r".contains(byte)).unwrap_or(buffer.len() - at);
            }
            let Some(&byte) = buffer.get(at) else { break };
            let ends_line = byte == b'\r' || byte == b'\n';
            if record.line == 0 {
                match byte {
                    b'[' if !self.is_lines && !self.in_array => self.in_array = true,
                    b']' if self.in_array => self.in_array = false,
                    // Commas between runs, the byte-order marks of joined files, and the end-of-file mark of DOS.
                    _ if byte.is_ascii_whitespace() || b",\x1a".contains(&byte) || BYTE_ORDER_MARK.contains(&byte) => {}
                    _ => (record.line, record.is_junk) = (self.line, !matches!(byte, b'{' | b'[')),
                }
                start = at + usize::from(record.line == 0);
            }
            if record.line != 0 {
                if !self.is_lines && byte == b'{' && record.cannot_take_object() {
                    is_complete = true;
                    break;
                }
                record.read(byte);
                let is_closed = record.depth == 0 && !record.is_junk;
                let ends_junk = record.is_junk && (ends_line || self.in_array && byte == b',' && !record.in_string);
                is_complete = is_closed || ends_junk || ends_line && self.is_lines;
            }
            self.line += usize::from(ends_line && !(byte == b'\n' && self.after_return));
            self.after_return = byte == b'\r';
            at += 1;
        }
        if self.record.line != 0 {
            self.record.keep(&buffer[start..at]);
        }
        (at, is_complete)
    }
}

impl Record {
    fn read(&mut self, byte: u8) {
        if self.in_string {
            // No string spans lines, so a lost quote doesn't swallow the next run.
            self.in_string = !matches!(byte, b'\n' | b'\r') && (self.is_escaped || byte != b'"');
            self.is_escaped = self.in_string && !self.is_escaped && byte == b'\\';
            return;
        }
        match byte {
            b'"' => self.in_string = true,
            b'{' | b'[' => (self.depth, self.arrays) = (self.depth + 1, self.arrays << 1 | u128::from(byte == b'[')),
            b'}' | b']' => (self.depth, self.arrays) = (self.depth.saturating_sub(1), self.arrays >> 1),
            _ => {}
        }
        if !byte.is_ascii_whitespace() {
            self.last = byte;
        }
    }

    /// An object where JSON allows none is the next run, and this one was cut off.
    fn cannot_take_object(&self) -> bool {
        let is_allowed = matches!(self.last, b':' | b'[') || self.last == b',' && self.arrays & 1 == 1;
        self.depth > 0 && !self.in_string && !is_allowed
    }

    fn keep(&mut self, bytes: &[u8]) {
        self.is_too_large |= self.bytes.len() + bytes.len() > MAX_RUN_BYTES;
        if self.is_too_large {
            self.bytes = Vec::new();
        } else {
            self.bytes.extend_from_slice(bytes);
        }
    }
}
