//! Columns of text as programs write them: `-12.5`, `2024-05-10`, `2024-05-10 08:00:00`.
//!
//! These loops read eight bytes at a time, with no branch on a value's length. They give what the
//! general rule of fitting gives, and leave it any column that has one other spelling.

use arrow_array::cast::AsArray;
use arrow_array::{Array, StringArray};
use zstore_storage::{Layout, Values, Vector};

use super::calendar::{Moment, midnight, seconds_of_day};
use super::number::{FLOAT_DIGITS, Number};
use super::scalar::float_word;
use super::{Codes, ColumnType, DecimalMark, Nanoseconds, Reading};

/// `array` as a column of type `to`, if it is text and every value is canonical and fits.
/// Inference would find no wider type for an int, float, date or timestamp.
pub(crate) fn fit_canonical(
    array: &dyn Array,
    to: ColumnType,
    reading: &Reading,
) -> Option<Vector> {
    let text = array.as_string_opt::<i32>()?;
    let point = reading.notation.point();
    let has_plain_fractions = reading.notation.decimal_mark != DecimalMark::Doubted
        && reading.codes != Codes::RefusedInKey;
    match to {
        _ if reading.nanoseconds == Nanoseconds::Alone => None,
        ColumnType::Float | ColumnType::Decimal { .. } if !has_plain_fractions => None,
        ColumnType::Int => each(text, |rest, length| {
            number(rest, length, point).filter(|n| n.scale == 0).map(|n| n.unscaled as i64)
        }),
        ColumnType::Float => {
            each(text, |rest, length| number(rest, length, point)?.to_float().ok().map(float_word))
        }
        ColumnType::Decimal { precision, scale } if to.layout() == Layout::Word => {
            each(text, |rest, length| {
                let unscaled = number(rest, length, point)?.rescale(scale).ok()?;
                Number::new(unscaled, scale).has_at_most(precision).then_some(unscaled as i64)
            })
        }
        _ if reading.date_format.is_some() => None,
        ColumnType::Date => {
            each(text, |rest, length| Some(date(rest[..length].try_into().ok()?)?.day()))
        }
        ColumnType::Timestamp => each(text, |rest, length| timestamp(&rest[..length])),
        _ => None,
    }
}

/// `read` is given the bytes from a value's start on, and the value's length.
#[inline]
fn each(text: &StringArray, read: impl Fn(&[u8], usize) -> Option<i64>) -> Option<Vector> {
    let (data, nulls) = (text.value_data(), text.nulls());
    let mut words = vec![0; text.len()];
    for (row, (word, ends)) in words.iter_mut().zip(text.value_offsets().windows(2)).enumerate() {
        if nulls.is_none_or(|nulls| nulls.is_valid(row)) {
            *word = read(&data[ends[0] as usize..], (ends[1] - ends[0]) as usize)?;
        }
    }
    Some(Vector::new(Values::Words(words.into()), nulls.cloned()))
}

/// A minus sign, digits with no zero in front, and a point between digits: 15 bytes at most.
#[inline(always)]
fn number(rest: &[u8], length: usize, point: u8) -> Option<Number> {
    const ONES: u128 = u128::MAX / 0xff;
    let sign_bytes = usize::from(rest.first() == Some(&b'-'));
    let (rest, length) = (&rest[sign_bytes..], length.wrapping_sub(sign_bytes));
    if !(1..=usize::from(FLOAT_DIGITS)).contains(&length) {
        return None;
    }
    let bytes = rest.first_chunk::<16>().copied().unwrap_or_else(|| padded(rest));
    // The value's digits go to the high bytes, with zeros before them.
    let mut digits = (u128::from_le_bytes(bytes) ^ (ONES * 0x30)) << (8 * (16 - length));
    let others = (digits.wrapping_add(ONES * 0x76) | digits) & (ONES * 0x80);
    let (mut whole, mut scale) = (length, 0);
    if others != 0 {
        scale = others.leading_zeros() as usize / 8;
        whole = length.checked_sub(scale + 1)?;
        if others & (others - 1) != 0 || scale == 0 || whole == 0 || bytes[whole % 16] != point {
            return None;
        }
        let fraction = !(u128::MAX >> (8 * scale));
        digits = digits & fraction | (digits << 8) & !fraction;
    }
    if (bytes[0] == b'0') & (whole > 1) {
        return None;
    }
    let unscaled = eight_digits(digits as u64) * 100_000_000 + eight_digits((digits >> 64) as u64);
    let sign = 1 - 2 * sign_bytes as i64;
    Some(Number::new((unscaled as i64 * sign).into(), scale as i32))
}

#[cold]
fn padded(rest: &[u8]) -> [u8; 16] {
    std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0))
}

/// The number whose digits are the bytes of `digits`, the lowest byte first.
#[inline(always)]
fn eight_digits(digits: u64) -> u64 {
    let twos = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos * 100 + (twos >> 16)) & 0x0000_ffff_0000_ffff;
    (fours & 0xffff) * 10_000 + (fours >> 32)
}

/// The three numbers of `12:34:56`, with this `separator`.
#[inline(always)]
fn three_pairs(bytes: [u8; 8], separator: u8) -> Option<[u32; 3]> {
    let pattern = u64::from_le_bytes([b'0', b'0', separator, b'0', b'0', separator, b'0', b'0']);
    let digits = u64::from_le_bytes(bytes) ^ pattern;
    // The sum sets a byte's top bit where a digit is over 9, or a separator is another byte.
    let is_well_formed =
        (digits.wrapping_add(0x7676_7f76_767f_7676) | digits) & 0x8080_8080_8080_8080 == 0;
    is_well_formed.then(|| {
        let pairs = (digits * 10 + (digits >> 8)).to_le_bytes();
        [pairs[0], pairs[3], pairs[6]].map(u32::from)
    })
}

#[inline(always)]
fn date([high, low, rest @ ..]: [u8; 10]) -> Option<Moment> {
    let [year, month, day] = three_pairs(rest, b'-')?;
    let year = digit(high)? * 1000 + digit(low)? * 100 + year;
    midnight(year, month, day).filter(|_| year > 0)
}

#[inline(always)]
fn timestamp(text: &[u8]) -> Option<i64> {
    let (day, [b' ' | b'T', time @ ..]) = text.split_first_chunk()? else { return None };
    let (clock, fraction) = time.split_first_chunk()?;
    let [hour, minute, second] = three_pairs(*clock, b':')?;
    let micros = match fraction {
        [] => 0,
        [b'.', digits @ ..] if (1..=6).contains(&digits.len()) => {
            let written = digits.iter().try_fold(0, |sum, &byte| Some(sum * 10 + digit(byte)?))?;
            written * 10_u32.pow(6 - digits.len() as u32)
        }
        _ => return None,
    };
    let seconds = date(*day)?.seconds + seconds_of_day(hour, minute, second)?;
    Some(seconds * 1_000_000 + i64::from(micros))
}

#[inline(always)]
fn digit(byte: u8) -> Option<u32> {
    char::from(byte).to_digit(10)
}
