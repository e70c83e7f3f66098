//! From bytes as they were saved to UTF-8. Compression and encoding are told by content, not by name.

use std::io::{self, Cursor, Read};

use encoding_rs::{UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::Problem;

pub type Stream<'a> = Box<dyn Read + 'a>;

/// The first bytes of a stream, and the whole stream.
pub fn peek<'a>(mut source: impl Read + 'a, length: u64) -> io::Result<(Vec<u8>, Stream<'a>)> {
    let mut head = Vec::new();
    source.by_ref().take(length).read_to_end(&mut head)?;
    Ok((head.clone(), Box::new(Cursor::new(head).chain(source))))
}

pub fn text<'a>(source: impl Read + 'a) -> Result<Stream<'a>, Problem> {
    let (magic, source) = peek(source, 6)?;
    let unpacked: Stream = match magic.as_slice() {
        [0x1f, 0x8b, ..] => Box::new(flate2::read::MultiGzDecoder::new(source)),
        b"\xfd7zXZ\0" => Box::new(liblzma::read::XzDecoder::new_multi_decoder(source)),
        _ => source,
    };
    let (head, unpacked) = peek(unpacked, 8)?;
    let encoding = match head.as_slice() {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, ..] | [_, 0, 0, 0, ..] => return Err(Problem::Binary),
        [0xff, 0xfe, ..] | [_, 0, _, 0, ..] => UTF_16LE,
        [0xfe, 0xff, ..] | [0, _, 0, _, ..] => UTF_16BE,
        _ if head.iter().any(|&byte| byte < b'\t') || head.starts_with(b"\x89PNG") => return Err(Problem::Binary),
        _ => return Ok(unpacked),
    };
    Ok(Box::new(
        DecodeReaderBytesBuilder::new().encoding(Some(encoding)).bom_override(true).strip_bom(true).build(unpacked),
    ))
}
