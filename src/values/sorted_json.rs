//! JSON text with the keys of its objects in order, so that equal values are equal strings.

use std::ops::Range;

use zstore_storage::{Cell, Strings, Values, Vector};

/// Deeper values are left as they are, which bounds the stack.
const MAX_DEPTH: usize = 128;

/// Sorts the keys in each string that is a JSON object or array without spaces.
pub(crate) fn sort_json_keys(strings: &Vector) -> Vector {
    let (mut offsets, mut data) = (vec![0], Vec::new());
    for cell in strings.cells() {
        if let Cell::Bytes(text) = cell {
            let mut parser = Parser { text, at: 0 };
            let is_nested = matches!(text.first(), Some(b'{' | b'['));
            match is_nested.then(|| parser.value(0)).flatten().filter(|_| parser.at == text.len()) {
                Some(value) => value.write(text, &mut data),
                None => data.extend_from_slice(text),
            }
        }
        offsets.push(data.len() as i64);
    }
    Vector::new(Values::Bytes(Strings::new(offsets.into(), data.into())), strings.nulls().cloned())
}

enum Node {
    Leaf(Range<usize>),
    List(Vec<Node>),
    Object(Vec<(Range<usize>, Node)>),
}

struct Parser<'a> {
    text: &'a [u8],
    at: usize,
}

impl Parser<'_> {
    fn value(&mut self, depth: usize) -> Option<Node> {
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
            let text = self.text;
            members.sort_by_key(|(key, _)| &text[key.start + 1..key.end - 1]);
            Some(Node::Object(members))
        } else if self.text.get(self.at) == Some(&b'"') {
            self.string().map(Node::Leaf)
        } else {
            let start = self.at;
            self.at += self.text[start..].iter().position(|byte| b",]}".contains(byte))?;
            Some(Node::Leaf(start..self.at))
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

    fn string(&mut self) -> Option<Range<usize>> {
        let start = self.at;
        self.eat(b'"').then_some(())?;
        while !self.eat(b'"') {
            self.at += if *self.text.get(self.at)? == b'\\' { 2 } else { 1 };
        }
        Some(start..self.at)
    }

    fn eat(&mut self, byte: u8) -> bool {
        let is_next = self.text.get(self.at) == Some(&byte);
        self.at += usize::from(is_next);
        is_next
    }
}

impl Node {
    fn write(&self, text: &[u8], out: &mut Vec<u8>) {
        match self {
            Self::Leaf(span) => out.extend_from_slice(&text[span.clone()]),
            Self::List(items) => {
                out.push(b'[');
                for (at, item) in items.iter().enumerate() {
                    out.extend((at > 0).then_some(b','));
                    item.write(text, out);
                }
                out.push(b']');
            }
            Self::Object(members) => {
                out.push(b'{');
                for (at, (key, value)) in members.iter().enumerate() {
                    out.extend((at > 0).then_some(b','));
                    out.extend_from_slice(&text[key.clone()]);
                    out.push(b':');
                    value.write(text, out);
                }
                out.push(b'}');
            }
        }
    }
}
