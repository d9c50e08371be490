//! Floats that began as decimals, such as 12.345, stored as the integers 12345.

use crate::kernels::Kernels;
use crate::{float_to_word, word_to_float};

const POWERS_OF_TEN: [f64; 16] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

/// Adding this rounds a float of less than 2^51 into the low bits of the sum. Unlike a cast, that
/// is vector code on any processor. A larger float does not come back, and so is left as it is.
const ROUNDER: f64 = (3_u64 << 51) as f64;

pub(super) fn power_of_ten(exponent: u8) -> Option<f64> {
    POWERS_OF_TEN.get(usize::from(exponent)).copied()
}

/// IEEE 754 defines this division to the bit, so every machine reads the same float.
#[inline]
pub(super) fn unscale(integer: i64, power: f64) -> i64 {
    float_to_word(integer as f64 / power)
}

/// The least exponent at which every float comes back bit for bit, and the integers at it.
pub(super) fn scale(words: &[i64]) -> Option<(u8, Vec<i64>)> {
    let scaled = |words: &[i64], power: f64| {
        let mut integers = words.to_vec();
        let is_exact = Kernels::best().try_update(&mut integers, |word| {
            let shifted = word_to_float(word) * power + ROUNDER;
            let integer = shifted.to_bits().wrapping_sub(ROUNDER.to_bits()) as i64;
            (integer, unscale(integer, power) == word)
        });
        is_exact.then_some(integers)
    };
    (0..).zip(POWERS_OF_TEN).find_map(|(exponent, power)| {
        // A few rows mostly rule an exponent out.
        scaled(&words[..words.len().min(64)], power)?;
        Some((exponent, scaled(words, power)?))
    })
}
