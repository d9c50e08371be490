//! A text file as a stream of UTF-8, whatever its compression and encoding.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs::{DecoderResult, Encoding, UTF_8};
use zstore::{Error, Message, Result};
use zstore_storage::message;

use super::file::{FileCursor, read_error};
use crate::remedies::ENCODING;

/// The most that one row may take. It is how far an unclosed quote is followed.
pub(super) const MAX_ROW_BYTES: usize = 64 << 20;

pub(super) struct Text {
    reader: Box<dyn Read + Send>,
    file: FileCursor,
    /// Whether what has been read stops in the middle of a line.
    is_within_a_line: bool,
    /// What the bytes were decoded from.
    pub encoding: &'static Encoding,
}

impl Text {
    /// A byte-order mark overrules `encoding`, and is left out.
    pub fn new(file: FileCursor, encoding: &'static Encoding) -> Result<Self> {
        let failed = |error| read_error(&file.name, error);
        let mut reader: Box<dyn Read + Send> = match file.peek(4)?[..] {
            [0x1f, 0x8b, ..] => Box::new(flate2::read::MultiGzDecoder::new(file.clone())),
            [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
                Box::new(zstd::Decoder::new(file.clone()).map_err(failed)?)
            }
            _ => Box::new(file.clone()),
        };
        let mut start = Vec::new();
        reader.by_ref().take(3).read_to_end(&mut start).map_err(failed)?;
        let (encoding, mark_length) = Encoding::for_bom(&start).unwrap_or((encoding, 0));
        reader = Box::new(io::Cursor::new(start.split_off(mark_length)).chain(reader));
        if encoding != UTF_8 {
            reader = Box::new(Transcoder {
                input: BufReader::with_capacity(1 << 16, reader),
                decoder: Some(encoding.new_decoder_without_bom_handling()),
                output: io::Cursor::default(),
            });
        }
        Ok(Self { reader, file, is_within_a_line: false, encoding })
    }

    /// The same text, as `filter` rewrites it.
    pub fn through<R: Read + Send + 'static>(
        self,
        filter: impl FnOnce(BufReader<Box<dyn Read + Send>>) -> R,
    ) -> Self {
        Self { reader: Box::new(filter(BufReader::with_capacity(1 << 16, self.reader))), ..self }
    }

    /// Grows `buffer` to `length` bytes. Returns false if the text ends before that.
    pub fn fill(&mut self, buffer: &mut Vec<u8>, length: usize) -> Result<bool> {
        let missing = length.saturating_sub(buffer.len());
        let count = self.reader.by_ref().take(missing as u64).read_to_end(buffer);
        let count = count.map_err(|error| read_error(&self.file.name, error))?;
        if let Some(last) = buffer.last().filter(|_| count > 0) {
            // DOS ends a file with 0x1a.
            self.is_within_a_line = !matches!(last, b'\n' | b'\r' | 0x1a);
        }
        Ok(count == missing)
    }

    /// Overwrites as much of `buffer` as there is text for, and says how much that is. It does not
    /// note where lines end, so a caller uses either this or `fill`.
    pub fn read_into(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() {
            match self.reader.read(&mut buffer[filled..]) {
                Ok(0) => break,
                Ok(count) => filled += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(read_error(&self.file.name, error)),
            }
        }
        Ok(filled)
    }

    /// For the end of a text that has a row on each line: tells the file if the last has no end.
    pub fn finish_lines(&self) {
        if self.is_within_a_line {
            self.file.note_unended_line();
        }
    }
}

/// Ends the text with a byte that is not UTF-8 where the input is malformed, so that the parser,
/// which knows the line, refuses it. The usual replacement character would load in silence.
struct Transcoder<R> {
    input: R,
    decoder: Option<encoding_rs::Decoder>,
    output: io::Cursor<Vec<u8>>,
}

impl<R: BufRead> Read for Transcoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.output.fill_buf()?.is_empty() {
            let Some(decoder) = &mut self.decoder else { break };
            let input = self.input.fill_buf()?;
            let is_last = input.is_empty();
            self.output.set_position(0);
            let output = self.output.get_mut();
            output.resize(1 << 18, 0);
            let (result, read, written) =
                decoder.decode_to_utf8_without_replacement(input, output, is_last);
            output.truncate(written);
            self.input.consume(read);
            if let DecoderResult::Malformed(..) = result {
                output.push(0xff);
                self.decoder = None;
            } else if is_last {
                self.decoder = None;
            }
        }
        self.output.read(buffer)
    }
}

/// The number of line ends in `text`: LF, CR and CRLF are one each.
pub(super) fn count_line_ends(text: &[u8]) -> u64 {
    let ends = memchr::memchr2_iter(b'\n', b'\r', text);
    ends.filter(|&at| !text[at..].starts_with(b"\r\n")).count() as u64
}

pub(super) fn encoding_problem(encoding: &'static Encoding) -> Message {
    let name = encoding.name();
    message!(
        "the text is not {name}; name its encoding with ",
        ENCODING,
        ", such as gbk, windows-1252 or utf-16le"
    )
}

/// A refusal that reads "`name` `problem`".
pub(super) fn refuse_file(name: &str, problem: impl Into<Message>) -> Error {
    Error::refused(message!("{name} ", problem)).in_source(name)
}

pub(super) fn refuse_line(name: &str, line: u64, problem: impl Into<Message>) -> Error {
    Error::refused(message!("{name}, line {line}: ", problem)).in_source(name).at_line(line)
}
