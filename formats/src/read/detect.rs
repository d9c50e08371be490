//! Which format a file has.

use std::path::Path;

use encoding_rs::UTF_8;
use zstore::{Message, Result};
use zstore_storage::message;

use super::ReadOptions;
use super::file::FileCursor;
use super::text::{Text, refuse_file};
use crate::Format;
use crate::remedies::SOURCE_TABLE;

const START_BYTES: usize = 1024;
const UNPACK: &str = "unpack it first";

/// The caller's word comes first, then a binary format's signature, then the extension, and last
/// the look of the text.
pub(super) fn format(path: &Path, file: &FileCursor, options: &ReadOptions) -> Result<Format> {
    if let Some(format) = options.format {
        return Ok(format);
    }
    let name = &file.name;
    match file.peek(8)?[..] {
        // A header may start with these letters, but goes on with more text.
        [b'P', b'A', b'R', b'1', ..] if file.at(file.length - 4).peek(4)? == b"PAR1" => {
            return Ok(Format::Parquet);
        }
        [b'P', b'A', b'R', b'1', 0x15, ..] => return Ok(Format::Parquet),
        [b'A', b'R', b'R', b'O', b'W', b'1', 0, 0] | [0xff, 0xff, 0xff, 0xff, ..] => {
            return Ok(Format::Arrow);
        }
        [b'P', b'K', 3, 4, ..] if has_extension(path, &["zip"]) => {
            return Err(refuse_file(name, format!("is a zip archive; {UNPACK}")));
        }
        [b'P', b'K', 3, 4, ..] if has_extension(path, &["ods", "xlsb", "numbers"]) => {
            return Err(refuse_file(
                name,
                "is a kind of workbook that cannot be read; save it as xlsx or CSV",
            ));
        }
        [b'P', b'K', 3, 4, ..] => return Ok(Format::Xlsx),
        [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            return Err(refuse_file(
                name,
                "is an old or password-protected Office file; save it as plain xlsx or CSV",
            ));
        }
        _ => {}
    }
    let is_packed = has_extension(path, &["gz", "zst"]);
    let unpacked = path.with_extension("");
    let path = if is_packed { &unpacked } else { path };
    let mut start = Vec::new();
    Text::new(file.clone(), UTF_8)?.fill(&mut start, START_BYTES)?;
    if let Some((what, remedy)) = foreign(path, &start, file)? {
        return Err(refuse_file(name, message!("is {what}; ", remedy)));
    }
    if let Some(format) = Format::from_path(path) {
        return Ok(format);
    }
    start.clear();
    Text::new(file.clone(), options.text_encoding()?)?.fill(&mut start, START_BYTES)?;
    start.retain(|byte| !byte.is_ascii_whitespace());
    Ok(match start[..] {
        [b'[', b'{' | b']', ..] | [b'{', b'"' | b'}', ..] => Format::Json,
        _ => Format::Csv,
    })
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|end| own.eq_ignore_ascii_case(end)))
}

/// What the file is and what to do with it, if it would otherwise be taken for text in another
/// encoding. `start` is unpacked.
fn foreign(
    path: &Path,
    start: &[u8],
    file: &FileCursor,
) -> Result<Option<(&'static str, Message)>> {
    const CONVERT: &str = "that format cannot be read, so export it as Parquet or CSV";
    let has = |at: usize, mark: &[u8]| start.get(at..).is_some_and(|rest| rest.starts_with(mark));
    let text = start.trim_ascii_start().to_ascii_lowercase();
    let tags = ["<!doctype", "<html", "<table", "<?xml"];
    if has(0, b"SQLite format 3\0") {
        let remedy = message!("write sqlite://PATH ", SOURCE_TABLE.to("NAME"));
        return Ok(Some(("a database and no file of rows", remedy)));
    }
    let (what, remedy) = match start {
        // The last byte is the length of the footer that ends so. A header may start with ORCID.
        [b'O', b'R', b'C', ..] if file.at(file.length.saturating_sub(5)).peek(4)? == b"\x03ORC" => {
            ("an ORC file", CONVERT)
        }
        [b'O', b'b', b'j', 1, 2 | 4 | 6 | 8, ..] => ("an Avro file", CONVERT),
        [b'S', b'E', b'Q', 6, ..] | [b'R', b'C', b'F', 1, 0, ..] => ("a Hadoop container", CONVERT),

        _ if has(257, b"ustar\0") || has(257, b"ustar  \0") => ("a tar archive", UNPACK),
        _ if has(0, b"PAR1\x15") || has(0, b"ARROW1\0") || has(0, b"PK\x03\x04") => {
            ("a binary file compressed as a whole", UNPACK)
        }
        _ if has(0, b"BZh") && has(4, b"1AY&SY")
            || has(0, b"\xfd7zXZ")
            || has_extension(path, &["snappy", "deflate", "lz4", "lzo", "7z", "rar"]) =>
        {
            ("compressed with neither gzip nor zstd", UNPACK)
        }
        _ if tags.iter().any(|tag| text.starts_with(tag.as_bytes())) => {
            ("HTML or XML", "if a spreadsheet opens it, save it there as xlsx or CSV")
        }
        _ => return Ok(None),
    };
    Ok(Some((what, remedy.into())))
}
