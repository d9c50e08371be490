//! Cutting files into chunks of whole messages, which threads can parse side by side.

use encoding_rs::Encoding;
use zstore::Result;

use crate::read::file::{FileCursor, InputFile};
use crate::read::text::{MAX_ROW_BYTES, Text};

/// Where a chunk comes from.
pub(super) struct Chunk {
    /// Chunks are numbered in the order of the input.
    pub number: u64,
    pub file: usize,
    /// How much of its buffer it fills.
    pub length: usize,
    /// What the bytes were decoded from.
    pub encoding: &'static Encoding,
    /// The bytes of the file that were read for it.
    pub work: u64,
    /// Whether it is only the start of a message that is too long.
    pub is_overlong: bool,
}

pub(super) struct Cutter<'a> {
    files: &'a [InputFile],
    encoding: &'static Encoding,
    chunk_bytes: usize,
    /// The file that is being read, or comes next.
    file: usize,
    open: Option<(Text, FileCursor)>,
    /// What was read past the last chunk.
    rest: Vec<u8>,
    count: u64,
}

impl<'a> Cutter<'a> {
    pub fn new(files: &'a [InputFile], encoding: &'static Encoding, chunk_bytes: usize) -> Self {
        Self { files, encoding, chunk_bytes, file: 0, open: None, rest: Vec::new(), count: 0 }
    }

    /// Puts the next chunk at the start of `buffer`, if there is one. The buffer never shrinks, since
    /// it would have to be cleared to grow again.
    pub fn cut(&mut self, buffer: &mut Vec<u8>) -> Result<Option<Chunk>> {
        let Some(file) = self.files.get(self.file) else { return Ok(None) };
        let (mut text, cursor) = match self.open.take() {
            Some(open) => open,
            None => {
                let cursor = file.open()?;
                (Text::new(cursor.clone(), self.encoding)?, cursor)
            }
        };
        self.count += 1;
        let (number, encoding, read_before) = (self.count, text.encoding, cursor.bytes_read());
        let mut chunk =
            Chunk { number, file: self.file, length: 0, encoding, work: 0, is_overlong: false };
        let mut filled = self.rest.len();
        buffer.splice(..filled.min(buffer.len()), self.rest.drain(..));
        let mut length = self.chunk_bytes.max(filled);
        let end = loop {
            buffer.reserve_exact(length.saturating_sub(buffer.len()));
            buffer.resize(length.max(buffer.len()), 0);
            let count = text.read_into(&mut buffer[filled..length]);
            // A changed file explains any other failure.
            file.check_unchanged(&cursor)?;
            filled += count?;
            if filled < length {
                break None;
            }
            let end = whole_messages_length(&buffer[..filled]);
            chunk.is_overlong = end.is_none() && length >= MAX_ROW_BYTES;
            if end.is_some() || chunk.is_overlong {
                break end;
            }
            length = MAX_ROW_BYTES.min(length * 2);
        };
        (chunk.length, chunk.work) = (end.unwrap_or(filled), cursor.bytes_read() - read_before);
        match end {
            Some(end) => {
                self.rest.extend_from_slice(&buffer[end..filled]);
                self.open = Some((text, cursor));
            }
            None => self.file += 1,
        }
        Ok(Some(chunk))
    }
}

/// The start of the last line that stands between two messages. No string holds a line end, and one
/// within a message has punctuation before or after it.
fn whole_messages_length(text: &[u8]) -> Option<usize> {
    let mut text = text.trim_ascii_end();
    loop {
        let start = memchr::memrchr(b'\n', text)? + 1;
        let (before, after) = (text[..start].trim_ascii_end(), text[start..].trim_ascii_start());
        if !matches!(before.last(), Some(b'{' | b'[' | b',' | b':'))
            && !matches!(after.first(), Some(b'}' | b']' | b',' | b':'))
        {
            return Some(start);
        }
        text = before;
    }
}
