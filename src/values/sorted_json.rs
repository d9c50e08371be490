//! JSON text with its keys in order, and with one spelling for each number and string, so that equal
//! values are equal text.

use std::borrow::Cow;

use serde::de::IgnoredAny;
use zstore_storage::{Cell, Strings, Values, Vector};

use super::number::Number;
use super::scalar::Scalar;

/// Deeper values are left as they are, which bounds the stack.
const MAX_DEPTH: usize = 128;
/// A fraction with more places than this is written with an exponent.
const MAX_PLACES: i32 = 24;

/// Rewrites each string that is a JSON object or array without spaces.
pub(crate) fn sort_json_keys(strings: &Vector) -> Vector {
    let (mut offsets, mut data) = (vec![0], Vec::new());
    for cell in strings.cells() {
        if let Cell::Bytes(text) = cell {
            let mut parser = Parser { text, at: 0 };
            let is_nested = matches!(text.first(), Some(b'{' | b'['));
            match is_nested.then(|| parser.value(0)).flatten().filter(|_| parser.at == text.len()) {
                Some(value) => value.write(&mut data),
                None => data.extend_from_slice(text),
            }
        }
        offsets.push(data.len() as i64);
    }
    Vector::new(Values::Bytes(Strings::new(offsets.into(), data.into())), strings.nulls().cloned())
}

enum Node<'a> {
    Leaf(Cow<'a, [u8]>),
    List(Vec<Self>),
    Object(Vec<(Cow<'a, [u8]>, Self)>),
}

struct Parser<'a> {
    text: &'a [u8],
    at: usize,
}

impl<'a> Parser<'a> {
    fn value(&mut self, depth: usize) -> Option<Node<'a>> {
        if depth > MAX_DEPTH {
            None
        } else if self.eat(b'[') {
            self.items(b']', |parser| parser.value(depth + 1)).map(Node::List)
        } else if self.eat(b'{') {
            let mut members = self.items(b'}', |parser| {
                let key = parser.string()?;
                parser.eat(b':').then_some(())?;
                Some((key, parser.value(depth + 1)?))
            })?;
            members.sort_by(|(a, _), (b, _)| a[..a.len() - 1].cmp(&b[..b.len() - 1]));
            Some(Node::Object(members))
        } else if self.text.get(self.at) == Some(&b'"') {
            self.string().map(Node::Leaf)
        } else {
            let start = self.at;
            self.at += self.text[start..].iter().position(|byte| b",]}".contains(byte))?;
            let written = &self.text[start..self.at];
            Some(Node::Leaf(plain_number(written).map_or(written.into(), Cow::Owned)))
        }
    }

    fn items<T>(&mut self, close: u8, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            (items.is_empty() || self.eat(b',')).then_some(())?;
            items.push(item(self)?);
        }
        Some(items)
    }

    fn string(&mut self) -> Option<Cow<'a, [u8]>> {
        let start = self.at;
        self.eat(b'"').then_some(())?;
        while !self.eat(b'"') {
            self.at += if *self.text.get(self.at)? == b'\\' { 2 } else { 1 };
        }
        let written = &self.text[start..self.at];
        Some(plain_string(written).map_or(written.into(), Cow::Owned))
    }

    fn eat(&mut self, byte: u8) -> bool {
        let is_next = self.text.get(self.at) == Some(&byte);
        self.at += usize::from(is_next);
        is_next
    }
}

impl Node<'_> {
    fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::Leaf(text) => out.extend_from_slice(text),
            Self::List(items) => {
                out.push(b'[');
                for (at, item) in items.iter().enumerate() {
                    out.extend((at > 0).then_some(b','));
                    item.write(out);
                }
                out.push(b']');
            }
            Self::Object(members) => {
                out.push(b'{');
                for (at, (key, value)) in members.iter().enumerate() {
                    out.extend((at > 0).then_some(b','));
                    out.extend_from_slice(key);
                    out.push(b':');
                    value.write(out);
                }
                out.push(b'}');
            }
        }
    }
}

/// The shortest spelling of a number with a point or an exponent: `1.0` and `1e0` are `1`.
fn plain_number(written: &[u8]) -> Option<Vec<u8>> {
    written.iter().find(|byte| b".eE".contains(byte))?;
    serde_json::from_slice::<IgnoredAny>(written).ok()?;
    let (digits, scale) = Number::parse(written, b'.').ok()?.reduced();
    let number = Number::new(digits, scale);
    let text = match number.rescale(0) {
        Ok(whole) => whole.to_string(),
        Err(_) if (1..=MAX_PLACES).contains(&scale) => Scalar::Number(number).to_text(),
        Err(_) => format!("{digits}e{}", -scale),
    };
    Some(text.into())
}

/// A string that has escapes, with only those that it needs.
fn plain_string(written: &[u8]) -> Option<Vec<u8>> {
    written.contains(&b'\\').then_some(())?;
    serde_json::to_vec(&serde_json::from_slice::<String>(written).ok()?).ok()
}
