//! One byte for each version that proves most changed rows different without decoding them.
//! Equal fingerprints prove nothing. They are stored, so this function is part of the format.

use zstore_storage::kernels::Kernels;
use zstore_storage::{Field, Values, Vector};

const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

/// The fingerprints of `rows`, over the tracked `columns`. Each value that is not NULL adds a hash
/// of itself and its column's id, so neither column order nor an added column changes a fingerprint.
pub(in crate::history) fn fingerprints(
    fields: &[Field],
    columns: &[Vector],
    rows: impl ExactSizeIterator<Item = usize> + Clone,
) -> Vec<u8> {
    let mut sums = vec![0u64; rows.len()];
    for (field, column) in fields.iter().zip(columns) {
        let seed = mix(MULTIPLIER, field.id.into());
        let rows = rows.clone();
        match column.values() {
            Values::Words(words) if column.nulls().is_none() => {
                let mut hashes: Vec<_> = rows.map(|row| words[row] as u64).collect();
                Kernels::best().hash(&mut hashes, seed, MULTIPLIER);
                sums.iter_mut().zip(hashes).for_each(|(sum, hash)| *sum = sum.wrapping_add(hash));
            }
            Values::Words(words) => {
                add(&mut sums, rows, column, |row| mix(seed, words[row] as u64));
            }
            Values::Wides(wides) => add(&mut sums, rows, column, |row| {
                mix(mix(seed, wides[row] as u64), (wides[row] >> 64) as u64)
            }),
            Values::Bytes(strings) => match strings.parts() {
                (entries, Some(codes)) if entries.len() < rows.len() => {
                    let hashes: Vec<_> =
                        (0..entries.len()).map(|at| hash_bytes(seed, entries.get(at))).collect();
                    add(&mut sums, rows, column, |row| hashes[codes[row] as usize]);
                }
                _ => add(&mut sums, rows, column, |row| hash_bytes(seed, strings.get(row))),
            },
        }
    }
    Kernels::best().hash(&mut sums, 0, MULTIPLIER);
    sums.iter().map(|hash| (hash >> 56) as u8).collect()
}

#[inline]
fn add(
    sums: &mut [u64],
    rows: impl Iterator<Item = usize>,
    column: &Vector,
    hash: impl Fn(usize) -> u64,
) {
    let sums = sums.iter_mut().zip(rows);
    match column.nulls() {
        None => sums.for_each(|(sum, row)| *sum = sum.wrapping_add(hash(row))),
        Some(nulls) => sums
            .filter(|&(_, row)| nulls.is_valid(row))
            .for_each(|(sum, row)| *sum = sum.wrapping_add(hash(row))),
    }
}

#[inline]
pub(in crate::history) fn mix(state: u64, word: u64) -> u64 {
    let product = u128::from(state ^ word) * u128::from(MULTIPLIER);
    product as u64 ^ (product >> 64) as u64
}

/// Mixes in the length, each whole 8 bytes but the last, and then the last 8 bytes. A shorter
/// string gives its first and last 4 bytes, or its first, middle and last byte.
#[inline]
fn hash_bytes(seed: u64, bytes: &[u8]) -> u64 {
    let mut state = mix(seed, bytes.len() as u64);
    let last = if let Some(last) = bytes.last_chunk::<8>() {
        for word in bytes[..bytes.len() - 1].as_chunks::<8>().0 {
            state = mix(state, u64::from_le_bytes(*word));
        }
        u64::from_le_bytes(*last)
    } else if let Some((first, last)) = bytes.first_chunk::<4>().zip(bytes.last_chunk::<4>()) {
        u64::from(u32::from_le_bytes(*first)) | u64::from(u32::from_le_bytes(*last)) << 32
    } else if let Some((&first, &last)) = bytes.first().zip(bytes.last()) {
        u64::from_le_bytes([first, bytes[bytes.len() / 2], last, 0, 0, 0, 0, 0])
    } else {
        0
    };
    mix(state, last)
}
