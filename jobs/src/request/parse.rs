//! How values are written as text, which is the same in a flag, a file and a keyword.

use std::convert::Infallible;
use std::num::NonZero;
use std::str::FromStr;

use bytesize::ByteSize;
#[cfg(feature = "clap")]
use clap::builder::{PossibleValuesParser, TypedValueParser};
use zstore::{Column, Dialect, Error, FillMethod, OnDuplicate, OnEmpty, Result, Value};
#[cfg(feature = "clap")]
use zstore_formats::Format;
use zstore_formats::{Backslashes, TotalsRow};

/// With less, blocks get so small that a table stays large and slow until it is rewritten.
const MIN_MEMORY: ByteSize = ByteSize::mb(16);
const MAX_THREADS: usize = 1024;

/// A budget of memory in bytes, written as `128MB`.
#[derive(Clone, Copy, Debug)]
pub struct Memory(pub usize);

impl FromStr for Memory {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim().parse::<ByteSize>() {
            Ok(size) if size >= MIN_MEMORY => {
                Ok(Self(size.as_u64().try_into().unwrap_or(usize::MAX)))
            }
            _ => Err("write a size of 16MB or more, as in 128MB or 1GB"),
        }
    }
}

/// A number of worker threads.
#[derive(Clone, Copy, Debug)]
pub struct Threads(pub NonZero<usize>);

impl FromStr for Threads {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let threads = text.parse().ok().filter(|n: &NonZero<usize>| n.get() <= MAX_THREADS);
        threads.map(Self).ok_or_else(|| format!("write a number from 1 to {MAX_THREADS}"))
    }
}

/// A percentage, written as `20%`. The sign is needed, because a bare `20` could be a number of
/// keys, and `0.2` a share.
#[derive(Clone, Copy, Debug)]
pub struct Percent(pub f64);

impl From<Percent> for f64 {
    fn from(percent: Percent) -> Self {
        percent.0
    }
}

impl FromStr for Percent {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = text.trim().strip_suffix('%').and_then(|number| number.trim().parse().ok());
        let percent = number.filter(|number| (0.0..=100.0).contains(number));
        percent.map(Self).ok_or("write a percentage from 0% to 100%, as in 20%")
    }
}

/// Columns with their types, written as `id:int,price:decimal(12,2)`.
#[derive(Clone, Debug)]
pub struct Columns(pub Vec<Column>);

impl FromStr for Columns {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Column::parse_list(text).map(Self)
    }
}

/// A partition column, written as `day=2024-05-11` or `day`.
#[derive(Clone, Debug)]
pub struct Part {
    /// Its name.
    pub column: String,
    /// Its value, unless the rows give it.
    pub value: Option<Value>,
}

impl FromStr for Part {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once('=') {
            Some(("", _)) => Err("write the column before the =, as in day=2024-05-11"),
            Some((column, text)) => Ok(Self { column: column.into(), value: value(text).ok() }),
            None => Ok(Self { column: text.into(), value: None }),
        }
    }
}

#[cfg(feature = "clap")]
pub fn static_part(text: &str) -> Result<Part, &'static str> {
    let part = text.parse().ok().filter(|part: &Part| part.value.is_some());
    part.ok_or("write a column and its value, as in day=2024-05-11")
}

pub fn pair(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=') {
        Some((left, right)) if !left.is_empty() && !right.is_empty() => {
            Ok((left.into(), right.into()))
        }
        _ => Err("write two names with = between them"),
    }
}

pub fn value(text: &str) -> Result<Value, Infallible> {
    Ok(if text == r"\N" { Value::Null } else { text.into() })
}

/// An empty value is NULL, as an empty cell of a file is.
pub fn named_value(text: &str) -> Result<(String, Value), &'static str> {
    match text.split_once('=') {
        Some((name, "" | r"\N")) if !name.is_empty() => Ok((name.into(), Value::Null)),
        Some((name, value)) if !name.is_empty() => Ok((name.into(), value.into())),
        _ => Err("write a column's name, =, and its value"),
    }
}

/// Also takes the usual escapes, since a tab and Hive's separator are hard to type.
pub fn delimiter(text: &str) -> Result<char, &'static str> {
    match text {
        r"\t" | "tab" => Ok('\t'),
        r"\001" | r"\u0001" => Ok('\x01'),
        _ => {
            let code = text.strip_prefix(r"\x").and_then(|hex| u8::from_str_radix(hex, 16).ok());
            let character = code.map(char::from).or_else(|| text.parse().ok());
            character.ok_or(r"write one character, \t, or a code such as \x01")
        }
    }
}

/// An enum whose values are words.
pub trait Choice: Copy + Send + Sync + 'static {
    const WORDS: &[(&str, Self)];
}

impl Choice for OnEmpty {
    const WORDS: &[(&str, Self)] =
        &[("fail", Self::Fail), ("keep", Self::Keep), ("clear", Self::Clear)];
}

impl Choice for OnDuplicate {
    const WORDS: &[(&str, Self)] =
        &[("fail", Self::Fail), ("first", Self::First), ("last", Self::Last)];
}

impl Choice for FillMethod {
    const WORDS: &[(&str, Self)] =
        &[("lag", Self::Lag), ("previous", Self::Previous), ("linear", Self::Linear)];
}

impl Choice for Backslashes {
    const WORDS: &[(&str, Self)] = &[("escapes", Self::Escapes), ("text", Self::Text)];
}

impl Choice for TotalsRow {
    const WORDS: &[(&str, Self)] = &[("keep", Self::Keep), ("skip", Self::Skip)];
}

impl Choice for Dialect {
    const WORDS: &[(&str, Self)] = &[("spark", Self::Spark), ("mysql", Self::MySql)];
}

pub fn word<T: Choice>(text: &str) -> Result<T, String> {
    let found = T::WORDS.iter().find(|(word, _)| *word == text).map(|&(_, value)| value);
    let words = T::WORDS.iter().map(|&(word, _)| word);
    found.ok_or_else(|| format!("write one of {}", Vec::from_iter(words).join(", ")))
}

/// As [`word`], for clap, whose help and completions then list the words.
#[cfg(feature = "clap")]
pub fn choice<T: Choice>() -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(T::WORDS.iter().map(|&(word, _)| word)).try_map(|text| word(&text))
}

/// One of the formats that `is_allowed`, which help and completions then list.
#[cfg(feature = "clap")]
pub fn format(is_allowed: fn(&Format) -> bool) -> impl TypedValueParser<Value = Format> {
    let names = Format::ALL.iter().copied().filter(is_allowed).map(Format::name);
    PossibleValuesParser::new(names).try_map(|name| name.parse::<Format>())
}
