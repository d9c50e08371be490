//! Choosing and writing a chunk's encoding.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use arrow_buffer::NullBuffer;

use super::{Bound, Chunk, Dictionary, Encoding, Fsst, Integers, LastTable, Plain};
use super::{distinct, floats, pages};
use crate::kernels::Kernels;
use crate::vector::{FlatBuilder, total_length};
use crate::{Error, Field, FlatStrings, Layout, Result, Strings, Values, Vector};

/// Offsets within a chunk have 32 bits, and Arrow's have 31.
const MAX_CHUNK_BYTES: usize = 1 << 30;
const MAX_BOUND_BYTES: usize = 64;

/// How hard to try, and what the hard way has learnt from the file's earlier chunks.
#[derive(Clone, Debug)]
pub(crate) enum Effort {
    /// For sorted runs, which are read once: strings that seldom repeat stay as they are.
    Quick,
    /// For one segment, with the last FSST table of each column's id.
    Compact(Arc<Mutex<HashMap<u32, Arc<LastTable>>>>),
}

impl Effort {
    fn last_table(&self, field: Field) -> Option<Arc<LastTable>> {
        let Self::Compact(tables) = self else { return None };
        let mut tables = tables.lock().unwrap_or_else(PoisonError::into_inner);
        Some(tables.entry(field.id).or_default().clone())
    }
}

impl Chunk {
    /// Encodes `vector`, which is not empty. Returns the description and the sealed bytes.
    pub fn encode(vector: &Vector, field: Field, effort: &Effort) -> Result<(Self, Vec<u8>)> {
        let mut decoded_bytes = match vector.values() {
            Values::Bytes(strings) => strings.len() * 8 + strings.total_bytes(),
            _ => vector.size_bytes(),
        };
        if decoded_bytes > MAX_CHUNK_BYTES {
            return Err(Error::refused("a value is larger than 1 GiB, the most that a cell holds"));
        }
        let mut out = Vec::new();
        let mut nulls = vector.nulls();
        let (values, bounds) = match vector.values() {
            _ if nulls.is_some_and(|nulls| nulls.null_count() == vector.len()) => {
                nulls = None;
                (Encoding::Null, None)
            }
            Values::Words(words) => encode_words(&fill_nulls(words, nulls), field.layout, &mut out),
            Values::Wides(wides) => encode_wides(&fill_nulls(wides, nulls), &mut out),
            Values::Bytes(strings) => {
                let last = effort.last_table(field);
                encode_strings(strings, nulls, last.as_deref(), &mut decoded_bytes, &mut out)
            }
        };
        let validity = nulls.map(|nulls| {
            Integers::encode(&nulls.iter().map(i64::from).collect::<Vec<_>>(), (0, 1), &mut out)
        });
        let (data_bytes, decoded_bytes) = (out.len() as u32, decoded_bytes as u32);
        let salt = pages::seal(&mut out);
        Ok((Self { offset: 0, data_bytes, salt, decoded_bytes, validity, values, bounds }, out))
    }
}

type Encoded = (Encoding, Option<(Bound, Bound)>);

/// Gives NULL rows a value from another row, so that they widen neither the frame nor the bounds.
fn fill_nulls<'a, T: Copy>(values: &'a [T], nulls: Option<&NullBuffer>) -> Cow<'a, [T]> {
    match nulls.and_then(|nulls| Some((nulls, values[nulls.valid_indices().next()?]))) {
        None => Cow::Borrowed(values),
        Some((nulls, filler)) => {
            values.iter().zip(nulls).map(|(&v, valid)| if valid { v } else { filler }).collect()
        }
    }
}

fn encode_words(words: &[i64], layout: Layout, out: &mut Vec<u8>) -> Encoded {
    let (min, max) = Kernels::best().extremes(words);
    let encoding = match (layout == Layout::Float).then(|| floats::scale(words)).flatten() {
        Some((exponent, integers)) => {
            Encoding::ScaledFloats { exponent, integers: Integers::encode_any(&integers, out) }
        }
        None => Encoding::Integers(Integers::encode(words, (min, max), out)),
    };
    (encoding, Some((Bound::Word(min), Bound::Word(max))))
}

fn encode_wides(wides: &[i128], out: &mut Vec<u8>) -> Encoded {
    let (low, high): (Vec<i64>, Vec<i64>) = wides
        .iter()
        .map(|&wide| (wide as i64, (wide.wrapping_sub((wide as i64).into()) >> 64) as i64))
        .unzip();
    let (low, high) = (Integers::encode_any(&low, out), Integers::encode_any(&high, out));
    let bounds = wides.iter().min().zip(wides.iter().max());
    (Encoding::Wides { low, high }, bounds.map(|(min, max)| (Bound::Wide(*min), Bound::Wide(*max))))
}

fn encode_strings(
    strings: &Strings,
    nulls: Option<&NullBuffer>,
    last_table: Option<&LastTable>,
    decoded_bytes: &mut usize,
    out: &mut Vec<u8>,
) -> Encoded {
    if let Some((entries, codes)) = distinct(strings, nulls) {
        // NULL rows decode as the first entry.
        let filler_bytes = nulls.map_or(0, NullBuffer::null_count) * entries.get(0).len();
        if filler_bytes <= *decoded_bytes {
            *decoded_bytes += filler_bytes;
            let dictionary = Dictionary::encode(&entries, &codes, out);
            return (Encoding::Dictionary(dictionary), string_bounds(entries.iter()));
        }
    }
    let strings = &without_fillers(strings, nulls);
    *decoded_bytes = strings.len() * 8 + strings.data().len();
    let plain = |out| Encoding::Plain(Plain::encode(strings.offsets(), strings.data(), out));
    let Some(last_table) = last_table else { return (plain(out), None) };
    let bounds = match nulls {
        Some(nulls) => string_bounds(nulls.valid_indices().map(|row| strings.get(row))),
        None => string_bounds(strings.iter()),
    };
    match Fsst::encode(strings, last_table, out) {
        Some(fsst) => (Encoding::Fsst(fsst), bounds),
        None => (plain(out), bounds),
    }
}

/// What stands in a NULL row may be another row's value, which must not outlive that row's erasure.
fn without_fillers(strings: &Strings, nulls: Option<&NullBuffer>) -> FlatStrings {
    let flat = strings.to_flat();
    let Some(nulls) = nulls else { return flat };
    let spans = flat.offsets().windows(2).zip(nulls);
    let spans = spans.map(|(ends, is_valid)| (ends[0], ends[usize::from(is_valid)]));
    let total_bytes = total_length(spans.clone());
    if total_bytes == flat.data().len() {
        return flat;
    }
    let mut kept = FlatBuilder::default();
    kept.gather(flat.buffer(), spans, total_bytes);
    kept.finish()
}

fn string_bounds<'a>(mut values: impl Iterator<Item = &'a [u8]>) -> Option<(Bound, Bound)> {
    let first = values.next()?;
    // The first bytes settle most comparisons without a call.
    let head = |value: &[u8]| value.first_chunk().map(|bytes| u64::from_be_bytes(*bytes));
    let (min, max) = values.fold((first, first), |(min, max), value| {
        match (head(min), head(value), head(max)) {
            (Some(low), Some(own), Some(high)) if low < own && own < high => (min, max),
            _ => (min.min(value), max.max(value)),
        }
    });
    (min.len().max(max.len()) <= MAX_BOUND_BYTES)
        .then(|| (Bound::Bytes(min.to_vec()), Bound::Bytes(max.to_vec())))
}
