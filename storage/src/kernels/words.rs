//! Minima, comparisons, filters and hashes of 64-bit words.

use std::ops::RangeInclusive;

use arrow_buffer::BooleanBuffer;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, i64x8, u64x8};

use super::Kernels;

impl Kernels {
    /// The least and the greatest of `values`, which is not empty.
    pub fn extremes(self, values: &[i64]) -> (i64, i64) {
        self.extremes_of(values, |_, value| value)
    }

    /// The same of a function of each row and its value.
    pub(crate) fn extremes_of(self, values: &[i64], of: impl Fn(usize, i64) -> i64) -> (i64, i64) {
        dispatch!(self.0, _ => {
            let (mut min, mut max) = (i64::MAX, i64::MIN);
            for (row, &value) in values.iter().enumerate() {
                let own = of(row, value);
                (min, max) = (min.min(own), max.max(own));
            }
            (min, max)
        })
    }

    /// Replaces each value by a function of it.
    pub(crate) fn update(self, values: &mut [i64], to: impl Fn(i64) -> i64) {
        dispatch!(self.0, _ => for value in values {
            *value = to(*value);
        });
    }

    /// The same for a function that says whether it could. Stops soon after the first that it cannot.
    pub(crate) fn try_update(self, values: &mut [i64], to: impl Fn(i64) -> (i64, bool)) -> bool {
        values.chunks_mut(1024).all(|values| {
            dispatch!(self.0, _ => {
                let mut all = true;
                for value in values {
                    let (new, could) = to(*value);
                    (*value, all) = (new, all & could);
                }
                all
            })
        })
    }

    /// For each of `sought`, how many of `values` are less. Both lists rise.
    pub fn lower_bounds(self, values: &[i64], sought: &[i64]) -> Vec<u32> {
        let mut bounds = vec![0; sought.len()];
        match values.len() <= 4 * sought.len() {
            true => {
                dispatch!(self.0, simd => count_less::<_, 1>(simd, values, sought, &mut bounds))
            }
            false => {
                dispatch!(self.0, simd => count_less::<_, 4>(simd, values, sought, &mut bounds))
            }
        }
        bounds
    }

    /// Whether no value is less than the one before it.
    pub fn never_falls(self, values: &[i64]) -> bool {
        dispatch!(self.0, _ => {
            let mut falls = false;
            for (before, value) in values.iter().zip(&values[values.len().min(1)..]) {
                falls |= value < before;
            }
            !falls
        })
    }

    /// Which values lie in `range`.
    pub fn within(self, values: &[i64], range: RangeInclusive<i64>) -> BooleanBuffer {
        let ((groups, rest), (&low, &high)) = (values.as_chunks(), (range.start(), range.end()));
        let mut bits = vec![0; values.len().div_ceil(8)];
        dispatch!(self.0, simd => for (byte, group) in bits.iter_mut().zip(groups) {
            let group = i64x8::load_array_ref(simd, group);
            *byte = !(group.simd_lt(low) | group.simd_gt(high)).to_bitmask() as u8;
        });
        for (at, value) in rest.iter().enumerate() {
            bits[groups.len()] |= u8::from(range.contains(value)) << at;
        }
        BooleanBuffer::new(bits.into(), 0, values.len())
    }

    /// A bit for each pair of values, set where it passes `test`.
    pub fn test_pairs(
        self,
        left: &[i64],
        right: &[i64],
        test: impl Fn(i64, i64) -> bool,
    ) -> Vec<u8> {
        let mut mask = vec![[0; 8]; left.len().div_ceil(64)];
        let pieces = left.chunks(64).zip(right.chunks(64));
        dispatch!(self.0, _ => for (bytes, (left, right)) in mask.iter_mut().zip(pieces) {
            let mut bits = 0;
            for (at, (&left, &right)) in left.iter().zip(right).enumerate() {
                bits |= u64::from(test(left, right)) << at;
            }
            *bytes = bits.to_le_bytes();
        });
        mask.into_flattened()
    }

    /// Moves the values whose bit of `mask` is set to the front, and returns their number.
    pub fn retain(self, values: &mut [i64], mask: &[u8]) -> usize {
        let mut kept = dispatch!(self.0, simd => retain_groups(simd, values, mask));
        for row in values.len() / 8 * 8..values.len() {
            values[kept] = values[row];
            kept += usize::from(mask[row / 8] >> (row % 8) & 1);
        }
        kept
    }

    /// Replaces each word by the exclusive or of the halves of `(word ^ seed) * multiplier`.
    pub fn hash(self, words: &mut [u64], seed: u64, multiplier: u64) {
        let (groups, rest) = words.as_chunks_mut();
        dispatch!(self.0, simd => for group in groups {
            *group = folded_product(u64x8::load_array(simd, *group) ^ seed, multiplier).to_array();
        });
        for word in rest {
            let product = u128::from(*word ^ seed) * u128::from(multiplier);
            *word = product as u64 ^ (product >> 64) as u64;
        }
    }
}

/// Compares so many `GROUPS` of eight at a time that one step mostly reaches the next sought value,
/// which leaves no branch to mispredict.
#[inline(always)]
fn count_less<S: Simd, const GROUPS: usize>(
    simd: S,
    values: &[i64],
    sought: &[i64],
    bounds: &mut [u32],
) {
    let mut row = 0;
    for (&word, bound) in sought.iter().zip(bounds) {
        loop {
            let Some(next) = values.get(row..row + GROUPS * 8) else {
                row += values[row..].iter().take_while(|&&value| value < word).count();
                break;
            };
            let mut less = 0;
            for group in next.as_chunks().0 {
                less += i64x8::load_array_ref(simd, group).simd_lt(word).to_bitmask().count_ones();
            }
            row += less as usize;
            if (less as usize) < GROUPS * 8 {
                break;
            }
        }
        *bound = row as u32;
    }
}

#[inline(always)]
fn retain_groups<S: Simd>(simd: S, values: &mut [i64], mask: &[u8]) -> usize {
    let mut kept = 0;
    for (group, &bits) in mask[..values.len() / 8].iter().enumerate() {
        let all = i64x8::from_slice(simd, &values[group * 8..][..8]);
        let chosen = all.compress(SimdMask::from_bitmask(simd, bits.into()));
        chosen.store_slice(&mut values[kept..][..8]);
        kept += bits.count_ones() as usize;
    }
    kept
}

/// Vectors multiply 32 bits by 32, so the product is put together from four.
#[inline(always)]
fn folded_product<S: Simd>(words: u64x8<S>, by: u64) -> u64x8<S> {
    const HALF: u64 = u32::MAX as u64;
    let (low, high) = (words & HALF, words >> 32);
    let lowest = low * (by & HALF);
    let middle = high * (by & HALF) + (lowest >> 32);
    let other = low * (by >> 32) + (middle & HALF);
    (other << 32 | lowest & HALF) ^ (high * (by >> 32) + (middle >> 32) + (other >> 32))
}
