//! The objects of a JSON array, or of JSON Lines, one at a time.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use encoding_rs::Encoding;
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use zstore::{Error, Result};

use super::is_same;
use crate::read::file::FileCursor;
use crate::read::text::{MAX_ROW_BYTES, Text, count_line_ends, encoding_problem, refuse_line};

const READ_BYTES: usize = 1 << 18;

/// An object's keys, in order, with the JSON text of each value.
pub(in crate::read) struct Object<'a>(pub Vec<(JsonString<'a>, JsonText<'a>)>);

impl<'a> Object<'a> {
    /// The JSON text of a key's value.
    #[inline(always)]
    pub fn get(&self, key: &str) -> Option<&'a str> {
        self.0.iter().find(|(name, _)| is_same(&name.0, key)).map(|(_, value)| value.get())
    }
}

/// The text of one valid JSON value.
#[derive(Clone, Copy)]
pub(in crate::read) struct JsonText<'a>(pub &'a str);

impl<'a> JsonText<'a> {
    pub fn get(self) -> &'a str {
        self.0
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for JsonText<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&RawValue>::deserialize(deserializer).map(|value| Self(value.get()))
    }
}

/// A string that is copied only if it has escapes.
#[derive(serde::Deserialize)]
pub(in crate::read) struct JsonString<'a>(#[serde(borrow)] pub Cow<'a, str>);

/// What came last, which decides what may come next.
#[derive(Clone, Copy)]
enum After {
    Nothing,
    Line,
    OpenBracket,
    Element,
    Comma,
    CloseBracket,
}

pub(super) struct Objects {
    name: Arc<str>,
    text: Text,
    has_more: bool,
    buffer: Vec<u8>,
    position: usize,
    /// The line of `buffer[counted]`.
    line: u64,
    counted: usize,
    after: After,
    /// The number of bytes that came before `buffer`.
    drained: usize,
    /// Whether the array stands inside an object, whose other text is not read.
    is_inner: bool,
}

impl Objects {
    pub fn new(file: FileCursor, encoding: &'static Encoding) -> Result<Self> {
        Ok(Self {
            name: Arc::clone(&file.name),
            text: Text::new(file, encoding)?,
            has_more: true,
            buffer: Vec::new(),
            position: 0,
            line: 1,
            counted: 0,
            after: After::Nothing,
            drained: 0,
            is_inner: false,
        })
    }

    /// Goes to the array that starts at this offset, and ends with it.
    pub fn enter_list(&mut self, offset: usize) -> Result<()> {
        while self.has_more && self.drained + self.buffer.len() <= offset {
            self.position = self.buffer.len();
            self.read_more()?;
        }
        self.position = (offset - self.drained).min(self.buffer.len());
        self.is_inner = true;
        Ok(())
    }

    /// The offset in the text of an address inside the object that was just visited.
    pub fn offset_of(&self, address: usize) -> usize {
        self.drained + (address - self.buffer.as_ptr().addr())
    }

    /// Gives the next object to `take`, which may name a problem with it. Returns the line on
    /// which the object starts, or None at the end.
    pub fn visit(
        &mut self,
        take: impl FnOnce(Object<'_>) -> Result<(), String>,
    ) -> Result<Option<u64>> {
        if !self.find_object()? {
            return Ok(None);
        }
        let line = self.current_line();
        loop {
            let rest = &self.buffer[self.position..];
            let mut values = serde_json::Deserializer::from_slice(rest).into_iter();
            match values.next() {
                Some(Ok(object)) => {
                    take(object).map_err(|problem| refuse_line(&self.name, line, problem))?;
                    self.position += values.byte_offset();
                    return Ok(Some(line));
                }
                Some(Err(error)) if !self.has_more || !stops_at_end(&error, rest) => {
                    return Err(self.syntax_error(&error));
                }
                _ if rest.len() >= MAX_ROW_BYTES => {
                    let limit = MAX_ROW_BYTES >> 20;
                    return Err(
                        self.refuse(&format!("the object is over the limit of {limit} MiB"))
                    );
                }
                _ => self.read_more()?,
            }
        }
    }

    /// Whether the objects, all of which have been visited, stood in an array.
    pub fn is_array(&self) -> bool {
        matches!(self.after, After::CloseBracket)
    }

    /// Moves past spaces and punctuation to the next `{`.
    fn find_object(&mut self) -> Result<bool> {
        loop {
            if self.position == self.buffer.len() && self.has_more {
                self.read_more()?;
                continue;
            }
            self.after = match (self.after, self.buffer.get(self.position)) {
                (After::CloseBracket, _) if self.is_inner => return Ok(false),
                (after, Some(b' ' | b'\t' | b'\r' | b'\n')) => after,
                (After::Nothing | After::Line, Some(b'{')) => {
                    self.after = After::Line;
                    return Ok(true);
                }
                (After::OpenBracket | After::Comma, Some(b'{')) => {
                    self.after = After::Element;
                    return Ok(true);
                }
                (After::Nothing, Some(b'[')) => After::OpenBracket,
                (After::Element, Some(b',')) => After::Comma,
                (After::OpenBracket | After::Element, Some(b']')) => After::CloseBracket,
                (After::Line, None) => {
                    self.text.finish_lines();
                    return Ok(false);
                }
                (After::Nothing | After::CloseBracket, None) => return Ok(false),
                (_, None) => return Err(self.refuse("the array is cut short; fetch it again")),
                (After::Comma, Some(b']')) => {
                    return Err(self.refuse("a comma follows the last object; remove it"));
                }
                (_, Some(b'/' | b'#' | b'`')) => {
                    return Err(
                        self.refuse("JSON has no comments or Markdown fences; remove this line")
                    );
                }
                (After::Element, _) => return Err(self.refuse("a , or a ] must follow an object")),
                (After::CloseBracket, _) => return Err(self.refuse("text follows the array")),
                _ => {
                    return Err(self.refuse(
                        "a row must be an object, such as {\"id\": 1}, in one array or one a line",
                    ));
                }
            };
            self.position += 1;
        }
    }

    fn current_line(&mut self) -> u64 {
        // A last CR may be half of a CRLF.
        let passed = &self.buffer[self.counted..self.position];
        let is_open = self.has_more && self.position == self.buffer.len();
        let passed = passed.strip_suffix(b"\r").filter(|_| is_open).unwrap_or(passed);
        self.line += count_line_ends(passed);
        self.counted += passed.len();
        self.line
    }

    fn read_more(&mut self) -> Result<()> {
        self.current_line();
        self.buffer.drain(..self.counted);
        self.drained += self.counted;
        self.position -= std::mem::take(&mut self.counted);
        let length = READ_BYTES.max(self.buffer.len() * 2);
        self.has_more = self.text.fill(&mut self.buffer, length)?;
        Ok(())
    }

    fn refuse(&mut self, problem: &str) -> Error {
        let line = self.current_line();
        refuse_line(&self.name, line, problem)
    }

    fn syntax_error(&self, error: &serde_json::Error) -> Error {
        let rest = &self.buffer[self.position..];
        let invalid = str::from_utf8(rest).err().filter(|error| error.error_len().is_some());
        if let Some(invalid) = invalid {
            let line = self.line + count_line_ends(&rest[..invalid.valid_up_to()]);
            return refuse_line(&self.name, line, encoding_problem(self.text.encoding));
        }
        // The parser's own position counts from the object. Its column is 0 just past a line end.
        let lines_in = if error.is_eof() { 0 } else { error.line() - 1 };
        let lines_in = lines_in.saturating_sub(usize::from(error.column() == 0));
        let message = error.to_string();
        let problem = match message.split(" at line ").next().unwrap_or_default() {
            "expected value" => "expected a value; text, NaN and Infinity need double quotes",
            problem => problem,
        };
        refuse_line(&self.name, self.line + lines_in as u64, format!("this is not JSON: {problem}"))
    }
}

/// Whether more text might mend the error. A number that is cut, as in `1.`, is called invalid.
fn stops_at_end(error: &serde_json::Error, text: &[u8]) -> bool {
    let last_line = text.split(|&byte| byte == b'\n').enumerate().last();
    error.is_eof()
        || last_line.is_some_and(|(n, line)| error.line() > n && error.column() >= line.len())
}

impl<'de: 'a, 'a> Deserialize<'de> for Object<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(ObjectVisitor)
    }
}

struct ObjectVisitor;

impl<'de> Visitor<'de> for ObjectVisitor {
    type Value = Object<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut entries = Vec::with_capacity(16);
        while let Some(entry) = map.next_entry()? {
            entries.push(entry);
        }
        Ok(Object(entries))
    }
}
