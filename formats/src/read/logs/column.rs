//! The cells of one column, as messages bring them, and what they show of its type.

use std::borrow::Cow;

use zstore::ColumnType;
use zstore::Message;
use zstore::plumbing::{LogTarget, common_type, message};

use super::debezium::PLACEHOLDERS;
use super::doubt::{Doubt, Hint};
use super::kind::{Kind, Kinds, scaled_decimal};
use super::piece::RowStamp;
use super::texts::Texts;
use crate::Format;
use crate::read::json::{cell, check_depth, may_be_date, plain_string};
use crate::remedies::DATE_FORMAT;

/// What messages have shown of a column's type.
#[derive(Clone, Copy, Default)]
pub(super) struct Evidence {
    pub declared: Option<ColumnType>,
    /// Whether it has a string that is no date. The database then has it as text too.
    pub has_text: bool,
    pub has_nested: bool,
    pub doubt: Doubt,
}

impl Evidence {
    pub fn add(&mut self, other: Self) {
        self.declared = self.declared.into_iter().chain(other.declared).reduce(common_type);
        self.has_text |= other.has_text;
        self.has_nested |= other.has_nested;
        self.doubt = self.doubt.and(other.doubt);
    }
}

pub(super) struct ColumnCells {
    pub name: String,
    format: Format,
    kind: Kind,
    /// While nothing gives it a type, and its values may be other than they seem.
    hint: Option<Hint>,
    pub evidence: Evidence,
    pub texts: Texts,
    /// The rows in which it stays as it was.
    pub unchanged: Vec<u32>,
}

impl ColumnCells {
    pub fn new(name: &str, format: Format) -> Self {
        let (name, texts) = (name.into(), Texts::default());
        let (kind, evidence) = (Kind::Unknown, Evidence::default());
        Self { name, format, kind, hint: None, evidence, texts, unchanged: Vec::new() }
    }

    /// Reads the next values as the messages declare them, or else by the type in the table.
    pub fn declare(&mut self, kinds: &Kinds, target: &LogTarget) {
        let is_unsure = self.format == Format::Debezium
            && !kinds.contains_key(&self.name)
            && target.must_infer(&self.name);
        self.hint = is_unsure.then(|| Hint::of(&self.name, target.is_key(&self.name)));
        if let Some(kind) = kinds.get(&self.name) {
            self.kind = kind.clone();
            return self
                .evidence
                .add(Evidence { declared: kind.column_type(), ..Evidence::default() });
        }
        self.kind = match (self.format, target.column_type(&self.name)) {
            (Format::Canal, Some(ColumnType::Binary)) => Kind::Latin1,
            (_, Some(ColumnType::Binary)) => Kind::Base64,
            (Format::Debezium, Some(ColumnType::Decimal { scale, .. })) => {
                Kind::SomeDecimal { scale: scale.into() }
            }
            _ if target.has_date_format(&self.name) => Kind::Unknown,
            (Format::Debezium, Some(ColumnType::Date)) => Kind::Days,
            (Format::Debezium, Some(own)) if own.is_timestamp() => Kind::SomeTimestamp,
            _ => Kind::Unknown,
        };
    }

    /// Fills in the `rows` that lacked it.
    pub fn catch_up(&mut self, rows: &[RowStamp]) {
        for (row, stamp) in rows.iter().enumerate().skip(self.texts.len()) {
            self.unchanged.extend(stamp.keeps.then_some(row as u32));
            self.texts.push_null();
        }
    }

    /// Adds a value. If it cannot be read, it is NULL, and the error says why.
    #[inline]
    pub fn push(&mut self, json: &str) -> Result<(), Message> {
        let Some(text) = self.plain_text(json) else { return self.push_decoded(json) };
        self.texts.push(text);
        Ok(())
    }

    /// The text of a value that needs no decoding, and shows nothing new of the column.
    #[inline]
    fn plain_text<'a>(&self, json: &'a str) -> Option<&'a str> {
        match json.as_bytes().first().filter(|_| self.hint.is_none() && self.kind.is_verbatim())? {
            b'"' if self.evidence.has_text || !matches!(self.kind, Kind::Unknown) => {
                plain_string(json)
                    .filter(|text| !PLACEHOLDERS.contains(text) && !is_zero_date(text))
            }
            b'0'..=b'9' | b'-' | b't' | b'f' => Some(json),
            _ => None,
        }
    }

    #[inline(never)]
    fn push_decoded(&mut self, json: &str) -> Result<(), Message> {
        let text = self.text(json);
        match &text {
            Ok(Some(text)) => self.texts.push(&**text),
            _ => self.texts.push_null(),
        }
        text.map(drop).map_err(|problem| {
            let name = &self.name;
            let mut message = message!("column `{name}`: {problem}");
            if self.kind == Kind::SomeTimestamp {
                let pattern = DATE_FORMAT.to(format!("{name}=epoch-ms"));
                message.push(message!("; name it with ", pattern, ", epoch-us or epoch-ns"));
            }
            message
        })
    }

    #[inline]
    fn text<'a>(&mut self, json: &'a str) -> Result<Option<Cow<'a, str>>, String> {
        let Some(text) = cell(json, false)? else { return Ok(None) };
        let first = json.as_bytes()[0];
        if self.format == Format::Debezium {
            if PLACEHOLDERS.contains(&&*text) {
                self.unchanged.push(self.texts.len() as u32);
                return Ok(None);
            }
            if first == b'{'
                && let Some(number) = scaled_decimal(json)
            {
                return Ok(Some(number.into()));
            }
            if let Some(hint) = self.hint {
                self.evidence.doubt = self.evidence.doubt.and(hint.judge(json, &text));
                self.hint.take_if(|_| matches!(self.evidence.doubt, Doubt::Cleared));
            }
        } else if is_zero_date(&text) && self.kind != Kind::Text(ColumnType::String) {
            return Ok(None);
        }
        match first {
            b'"' if !self.evidence.has_text && self.kind == Kind::Unknown => {
                let is_float = matches!(&*text, "NaN" | "Infinity" | "-Infinity");
                self.evidence.has_text = !is_float && !may_be_date(text.as_bytes());
            }
            b'{' | b'[' => {
                check_depth(json)?;
                self.evidence.has_nested = true;
            }
            _ => {}
        }
        self.kind.decode(json, text).map(Some)
    }
}

/// Whether it is MySQL's zero date, with or without its time.
#[inline]
fn is_zero_date(text: &str) -> bool {
    text.starts_with("0000-00-00") && "0000-00-00 00:00:00.000000".starts_with(text)
}
