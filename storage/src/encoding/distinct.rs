//! Finding the distinct values of a column of strings.

use std::collections::HashSet;
use std::hash::BuildHasher;

use arrow_buffer::NullBuffer;
use foldhash::fast::FixedState;

use crate::vector::FlatBuilder;
use crate::{FlatStrings, Strings};

/// The distinct values in order of appearance, and each row's code, which is 0 for NULL.
type Distinct = (FlatStrings, Vec<i64>);

/// `None` where over a third of the values are distinct.
pub(crate) fn distinct(strings: &Strings, nulls: Option<&NullBuffer>) -> Option<Distinct> {
    let values = strings.len() - nulls.map_or(0, NullBuffer::null_count);
    let limit = (values / 3).clamp(1, u16::MAX.into());
    match strings.parts() {
        (rows, None) if seldom_repeat(rows, nulls, values) => None,
        (rows, None) => hash_rows(rows, nulls, limit),
        (entries, Some(codes)) => renumber(entries, codes, nulls, limit),
    }
}

/// Whether a sample shows far fewer repeats than it would if a third of the `values` were distinct.
/// Its rows lie at uneven distances, so that no cycle and no order among them misleads it.
fn seldom_repeat(strings: &FlatStrings, nulls: Option<&NullBuffer>, values: usize) -> bool {
    const MEAN_DISTANCE: usize = 32;
    // Each value would have two others like it, and a pair is sampled once in so many times.
    let expected = values / MEAN_DISTANCE.pow(2);
    if expected < 16 {
        return false;
    }
    let hasher = FixedState::default();
    let next =
        |row: &usize| Some(row + 1 + hasher.hash_one(row) as usize % (2 * MEAN_DISTANCE - 1));
    let rows = std::iter::successors(Some(0), next).take_while(|&row| row < strings.len());
    let rows = rows.filter(|&row| nulls.is_none_or(|nulls| nulls.is_valid(row)));
    let mut seen =
        HashSet::with_capacity_and_hasher(values / MEAN_DISTANCE * 9 / 8, hasher.clone());
    rows.filter(|&row| !seen.insert(strings.get(row))).nth(expected * 2 / 5).is_none()
}

/// Hashes only the entries that are in use, and each of those once.
fn renumber(
    entries: &FlatStrings,
    codes: &[u32],
    nulls: Option<&NullBuffer>,
    limit: usize,
) -> Option<Distinct> {
    let is_null = |row| nulls.is_some_and(|nulls| nulls.is_null(row));
    let (mut is_used, mut used) = (vec![false; entries.len()], Vec::new());
    for (row, &code) in codes.iter().enumerate() {
        if !is_used[code as usize] && !is_null(row) {
            is_used[code as usize] = true;
            used.push(code);
        }
    }
    let (distinct, numbers) = hash_rows(&entries.take(&used), None, limit.min(used.len()))?;
    let mut number_of = vec![0u16; entries.len()];
    used.iter().zip(numbers).for_each(|(&code, number)| number_of[code as usize] = number as u16);
    let mut numbers: Vec<i64> = codes.iter().map(|&code| number_of[code as usize].into()).collect();
    if let Some(nulls) = nulls {
        numbers.iter_mut().zip(nulls).for_each(|(number, is_valid)| *number *= i64::from(is_valid));
    }
    Some((distinct, numbers))
}

fn hash_rows(strings: &FlatStrings, nulls: Option<&NullBuffer>, limit: usize) -> Option<Distinct> {
    let hasher = FixedState::default();
    // An open-addressed table of codes plus 1, sparse enough that the first probe nearly always hits.
    let mut slots = vec![0u16; (limit * 2).next_power_of_two()];
    let (mut entries, mut heads) = (FlatBuilder::default(), Vec::new());
    let mut codes = vec![0; strings.len()];
    for (row, code) in codes.iter_mut().enumerate() {
        if nulls.is_some_and(|nulls| nulls.is_null(row)) {
            continue;
        }
        let (head, value) = (head_of(strings, row), strings.get(row));
        let is_short = value.len() <= HEAD_BYTES;
        let mut slot =
            if is_short { hasher.hash_one(head) } else { hasher.hash_one(value) } as usize;
        *code = loop {
            slot &= slots.len() - 1;
            let Some(known) = usize::from(slots[slot]).checked_sub(1) else {
                if heads.len() == limit {
                    return None;
                }
                heads.push(head);
                entries.push(value);
                slots[slot] = heads.len() as u16;
                break heads.len() - 1;
            };
            if heads[known] == head && (is_short || entries.get(known) == value) {
                break known;
            }
            slot += 1;
        } as i64;
    }
    Some((entries.finish(), codes))
}

const HEAD_BYTES: usize = 15;

/// A string's first bytes and its length, as one number. Most values that repeat are short, and
/// then compare with no call and no branch on their length.
#[inline]
fn head_of(strings: &FlatStrings, row: usize) -> u128 {
    const MASKS: [u128; HEAD_BYTES + 1] = {
        let (mut masks, mut length) = ([0; HEAD_BYTES + 1], 0);
        while length <= HEAD_BYTES {
            masks[length] = (1 << (length * 8)) - 1;
            length += 1;
        }
        masks
    };
    let (start, end) = (strings.offsets()[row] as usize, strings.offsets()[row + 1] as usize);
    let rest = &strings.buffer()[start..];
    // As an array from either branch, the bytes would be loaded one by one.
    let bytes = match rest.first_chunk() {
        Some(first) => u128::from_le_bytes(*first),
        None => rest.iter().rfold(0, |bytes, &byte| bytes << 8 | u128::from(byte)),
    };
    let kept = bytes & MASKS[(end - start).min(HEAD_BYTES)];
    kept | ((end - start).min(HEAD_BYTES + 1) as u128) << 120
}
