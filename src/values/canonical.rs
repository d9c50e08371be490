//! Columns of text as programs write them: `-12.5`, `2024-05-10`, `2024-05-10 08:00:00`.
//!
//! These loops read eight bytes at a time. They give what the general rule of fitting gives, and
//! leave it any column that has one other spelling.

use std::ops::Range;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use zstore_storage::{Layout, Values, Vector, float_to_word};

use super::calendar::{MICROS_PER_DAY, day_number, seconds_of_day};
use super::number::{FLOAT_DIGITS, Number};
use super::number_text::may_be_thousands;
use super::{Codes, ColumnType, DecimalMark, Nanoseconds, Reading, Setting};

const LONGEST_NUMBER: usize = FLOAT_DIGITS as usize;

/// Reads canonical text as the words of one column type.
/// Inference would find no wider type for an int, float, date or timestamp.
#[derive(Clone, Copy, Debug)]
pub struct Canonical {
    to: ColumnType,
    point: u8,
    /// With one, cells that leave the meaning of `1.500` in doubt are not canonical.
    setting: Option<Setting>,
}

impl Canonical {
    pub(crate) fn new(to: ColumnType, reading: &Reading) -> Option<Self> {
        let is_readable = match to {
            ColumnType::Int => true,
            ColumnType::Float | ColumnType::Decimal { .. } => {
                to.layout() != Layout::Wide
                    && reading.notation.decimal_mark != DecimalMark::Doubted
                    && reading.codes != Codes::RefusedInKey
            }
            ColumnType::Date | ColumnType::Timestamp => reading.date_format.is_none(),
            _ => false,
        };
        let own = Self { to, point: reading.notation.point(), setting: None };
        (is_readable && reading.nanoseconds != Nanoseconds::Alone).then_some(own)
    }

    /// The same, for text whose notation no survey has settled.
    pub(crate) fn unsurveyed(self, setting: Setting) -> Option<Self> {
        let has_points = matches!(self.to, ColumnType::Float | ColumnType::Decimal { .. });
        let may_doubt = has_points && setting.doubts_point(true);
        (!setting.doubts_text()).then_some(Self { setting: may_doubt.then_some(setting), ..self })
    }

    /// Sets each row's word from its place in `text`, which `cells` gives unless the row is NULL.
    /// Returns whether all are canonical and fit. Otherwise the words mean nothing.
    #[inline]
    pub fn read(
        self,
        text: &[u8],
        cells: impl Fn(usize) -> Option<Range<usize>> + Copy,
        words: &mut [i64],
    ) -> bool {
        if self.doubts((0..words.len()).filter_map(cells).map(|cell| &text[cell])) {
            return false;
        }
        let point = Some(self.point);
        match self.to {
            ColumnType::Float => each(cells, words, move |cell| {
                number(text, cell, point)?.to_float().ok().map(float_to_word)
            }),
            ColumnType::Decimal { precision, scale } => each(cells, words, move |cell| {
                let unscaled = number(text, cell, point)?.rescale(scale).ok()?;
                Number::new(unscaled, scale).has_at_most(precision).then_some(unscaled as i64)
            }),
            ColumnType::Date => each(cells, words, move |cell| date(text[cell].try_into().ok()?)),
            ColumnType::Timestamp => each(cells, words, move |cell| timestamp(&text[cell])),
            _ => each(cells, words, move |cell| Some(number(text, cell, None)?.unscaled as i64)),
        }
    }

    /// As [`doubts_points`](super::doubts_points). Of text that is in doubt, some part is too.
    fn doubts<'a>(self, cells: impl Iterator<Item = &'a [u8]>) -> bool {
        let Some(setting) = self.setting else { return false };
        let is_doubted = |own| may_be_thousands(own) && setting.doubts_point(own.ends_with('0'));
        let mut pointed = cells.filter(|cell| cell.contains(&b'.')).peekable();
        pointed.peek().is_some() && pointed.all(|cell| str::from_utf8(cell).is_ok_and(is_doubted))
    }
}

/// `array` as a column of type `to`, if it is text and every value is canonical and fits.
pub(crate) fn fit_canonical(
    array: &dyn Array,
    to: ColumnType,
    reading: &Reading,
) -> Option<Vector> {
    let (text, canonical) = (array.as_string_opt::<i32>()?, Canonical::new(to, reading)?);
    let (offsets, nulls) = (text.value_offsets(), text.nulls());
    let mut words = vec![0; text.len()];
    let cell = move |row: usize| {
        let is_valid = nulls.is_none_or(|nulls| nulls.is_valid(row));
        is_valid.then(|| offsets[row] as usize..offsets[row + 1] as usize)
    };
    let fits = canonical.read(text.value_data(), cell, &mut words);
    fits.then(|| Vector::new(Values::Words(words.into()), nulls.cloned()))
}

/// Out of line, so that each loop has the registers to itself.
#[inline(never)]
fn each(
    cells: impl Fn(usize) -> Option<Range<usize>>,
    words: &mut [i64],
    read: impl Fn(Range<usize>) -> Option<i64>,
) -> bool {
    for (row, word) in words.iter_mut().enumerate() {
        let Some(cell) = cells(row) else { continue };
        let Some(value) = read(cell) else { return false };
        *word = value;
    }
    true
}

/// A minus sign, digits with no zero in front, and a `point` between digits: 15 bytes at most.
#[inline(always)]
fn number(text: &[u8], cell: Range<usize>, point: Option<u8>) -> Option<Number> {
    let is_negative = *text.get(cell.start)? == b'-';
    let start = cell.start + usize::from(is_negative);
    let length = cell.end.wrapping_sub(start);
    let (unscaled, scale) = match length {
        1..=8 => piece(&text[..cell.end], length, point)?,
        9..=LONGEST_NUMBER => {
            let (high, high_scale) = piece(&text[..cell.end - 8], length - 8, point)?;
            match (piece(&text[..cell.end], 8, point)?, high_scale) {
                ((low, None), _) => (high * 100_000_000 + low, high_scale.map(|scale| scale + 8)),
                ((low, scale), None) => (high * 10_000_000 + low, scale),
                _ => return None,
            }
        }
        _ => return None,
    };
    let whole = length - scale.map_or(0, |scale| scale + 1);
    if (scale == Some(0)) | (whole == 0) | (*text.get(start)? == b'0') & (whole > 1) {
        return None;
    }
    let signed = if is_negative { -(unscaled as i64) } else { unscaled as i64 };
    Some(Number::new(signed.into(), scale.unwrap_or(0) as i32))
}

/// The digits among the last `length` bytes of `text`, eight at most, and how many follow a point.
#[inline(always)]
fn piece(text: &[u8], length: usize, point: Option<u8>) -> Option<(u64, Option<usize>)> {
    const ONES: u64 = u64::MAX / 0xff;
    let bytes = text.last_chunk().map_or_else(|| padded(text), |last| u64::from_le_bytes(*last));
    let digits = (bytes ^ (ONES * 0x30)) & (u64::MAX << (64 - 8 * length));
    let others = (digits.wrapping_add(ONES * 0x76) | digits) & (ONES * 0x80);
    if others == 0 {
        return Some((eight_digits(digits), None));
    }
    // With the point taken out, the digits before it move up.
    let (unit, scale) = (others >> 7, 7 - others.trailing_zeros() as usize / 8);
    let without = digits ^ unit.wrapping_mul((point? ^ 0x30).into());
    if (others & (others - 1)) | (without & unit.wrapping_mul(0xff)) != 0 {
        return None;
    }
    Some((eight_digits(without + (without & (unit - 1)) * 0xff), Some(scale)))
}

/// Fewer than eight bytes, as the high ones of a word.
#[cold]
fn padded(text: &[u8]) -> u64 {
    text.iter().fold(0, |word, &byte| word >> 8 | u64::from(byte) << 56)
}

/// The number whose digits are the bytes of `digits`, the lowest byte first.
#[inline(always)]
fn eight_digits(digits: u64) -> u64 {
    let twos = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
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
fn date([high, low, rest @ ..]: [u8; 10]) -> Option<i64> {
    let [year, month, day] = three_pairs(rest, b'-')?;
    let year = digit(high)? * 1000 + digit(low)? * 100 + year;
    day_number(year, month, day).filter(|_| year > 0)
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
    let of_day = seconds_of_day(hour, minute, second)? * 1_000_000 + i64::from(micros);
    Some(date(*day)? * MICROS_PER_DAY + of_day)
}

#[inline(always)]
fn digit(byte: u8) -> Option<u32> {
    char::from(byte).to_digit(10)
}
