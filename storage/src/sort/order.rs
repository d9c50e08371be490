//! Sorting rows in memory: by 64 bits of the key at a time, and then within the ties.

use std::ops::Range;

use crate::{Batch, Values, Vector};

/// Fewer rows than this are sorted by plain comparison.
const FEW_ROWS: usize = 12;
/// A string's digit is seven of its bytes, then how many are left: 8 stands for "more than seven".
const DIGIT_BYTES: usize = 7;

/// Rows that are equal before this digit of this column.
struct Ties {
    rows: Range<usize>,
    column: usize,
    digit: usize,
}

/// The rows of `keys` in sorted order. Equal rows keep their order.
pub fn sorted_order(keys: &Batch) -> Vec<u32> {
    let mut order: Vec<u32> = (0..keys.len() as u32).collect();
    let mut pending = vec![Ties { rows: 0..order.len(), column: 0, digit: 0 }];
    while let Some(Ties { mut rows, column, digit }) = pending.pop() {
        let Some(vector) = keys.columns().get(column) else { continue };
        if rows.len() <= FEW_ROWS {
            order[rows].sort_by(|&a, &b| keys.compare(a as usize, keys, b as usize));
            continue;
        }
        if digit == 0 && vector.nulls().is_some() {
            order[rows.clone()].sort_by_key(|&row| !vector.is_null(row as usize));
            let nulls = order[rows.clone()].partition_point(|&row| vector.is_null(row as usize));
            let rows_of_nulls = rows.start..rows.start + nulls;
            pending.push(Ties { rows: rows_of_nulls, column: column + 1, digit: 0 });
            rows.start += nulls;
        }
        let mut digits = digits_of(vector, digit, &order[rows.clone()]);
        sort_by_digits(&mut digits, &mut order[rows.clone()]);
        if column + 1 == keys.columns().len() && matches!(vector.values(), Values::Words(_)) {
            continue;
        }
        let mut start = rows.start;
        for ties in digits.chunk_by(|a, b| a == b) {
            if ties.len() > 1 {
                let has_more = match vector.values() {
                    Values::Words(_) => false,
                    Values::Wides(_) => digit == 0,
                    Values::Bytes(_) => ties[0] as u8 > DIGIT_BYTES as u8,
                };
                let (column, digit) = if has_more { (column, digit + 1) } else { (column + 1, 0) };
                pending.push(Ties { rows: start..start + ties.len(), column, digit });
            }
            start += ties.len();
        }
    }
    order
}

fn digits_of(vector: &Vector, digit: usize, rows: &[u32]) -> Vec<u64> {
    const SIGN: u64 = 1 << 63;
    let rows = rows.iter().map(|&row| row as usize);
    match vector.values() {
        Values::Words(words) => rows.map(|row| words[row] as u64 ^ SIGN).collect(),
        Values::Wides(wides) if digit == 0 => {
            rows.map(|row| (wides[row] >> 64) as u64 ^ SIGN).collect()
        }
        Values::Wides(wides) => rows.map(|row| wides[row] as u64).collect(),
        Values::Bytes(strings) => rows
            .map(|row| {
                let rest = &strings.get(row)[digit * DIGIT_BYTES..];
                let mut bytes = rest.first_chunk::<8>().copied().unwrap_or_else(|| {
                    let mut bytes = [0; 8];
                    bytes[..rest.len()].copy_from_slice(rest);
                    bytes
                });
                bytes[DIGIT_BYTES] = rest.len().min(DIGIT_BYTES + 1) as u8;
                u64::from_be_bytes(bytes)
            })
            .collect(),
    }
}

/// Sorts both lists by `digits`. `rows` rise on entry, so ordering ties by row keeps their order.
fn sort_by_digits(digits: &mut [u64], rows: &mut [u32]) {
    if digits.is_sorted() {
        return;
    }
    let (min, max) = digits.iter().fold((u64::MAX, 0), |(min, max), &d| (d.min(min), d.max(max)));
    let bits = u64::BITS - (max - min).leading_zeros();
    let shift = bits.saturating_sub(u32::BITS);
    let leading = digits.iter().map(|digit| (digit - min) >> shift << 32);
    let mut packed: Vec<u64> = match shift {
        0 => leading.zip(&*rows).map(|(digit, &row)| digit | u64::from(row)).collect(),
        _ => leading.zip(0..).map(|(digit, at)| digit | at).collect(),
    };
    sort_by_high_halves(&mut packed, bits - shift);
    if shift == 0 {
        for (at, pair) in packed.into_iter().enumerate() {
            (digits[at], rows[at]) = ((pair >> 32) + min, pair as u32);
        }
        return;
    }
    // The leading bits leave few ties, which the whole digits settle.
    let whole = |&pair: &u64| {
        u128::from(digits[pair as u32 as usize]) << 32 | u128::from(rows[pair as u32 as usize])
    };
    let mut pairs: Vec<u128> = packed.iter().map(whole).collect();
    let leading = |pair: &u128| ((pair >> 32) as u64 - min) >> shift;
    pairs.chunk_by_mut(|a, b| leading(a) == leading(b)).for_each(<[u128]>::sort_unstable);
    for (at, pair) in pairs.into_iter().enumerate() {
        (digits[at], rows[at]) = ((pair >> 32) as u64, pair as u32);
    }
}

/// Sorts `values`, whose low halves rise, and whose high halves have from 1 to `bits` bits.
fn sort_by_high_halves(values: &mut Vec<u64>, bits: u32) {
    const RADIX_BITS: u32 = 12;
    if values.len() < 1 << (RADIX_BITS - 1) {
        return values.sort_unstable();
    }
    let width = bits.div_ceil(bits.div_ceil(RADIX_BITS));
    let mut moved = vec![0; values.len()];
    for shift in (32..32 + bits).step_by(width as usize) {
        let bucket = |value: u64| (value >> shift) as usize & ((1 << width) - 1) & 0xfff;
        let mut next = [0u32; 1 << RADIX_BITS];
        values.iter().for_each(|&value| next[bucket(value)] += 1);
        next.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        for &value in values.iter() {
            moved[next[bucket(value)] as usize] = value;
            next[bucket(value)] += 1;
        }
        std::mem::swap(values, &mut moved);
    }
}
