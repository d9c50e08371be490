//! Fitting whole Arrow arrays, and single values, to a column's type.

use std::ops::RangeInclusive;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Date32Type, Date64Type, Decimal128Type, Float64Type, Int64Type, UInt64Type,
};
use arrow_array::{Array, GenericStringArray, OffsetSizeTrait};
use arrow_buffer::{BooleanBufferBuilder, NullBuffer, ScalarBuffer};
use arrow_schema::{ArrowError, DataType, TimeUnit};
use zstore_storage::{Layout, Strings, Values, Vector};

use super::as_text::as_text;
use super::calendar::{DAYS, MICROS, MICROS_PER_DAY, Moment};
use super::canonical::fit_canonical;
use super::number::Number;
use super::plain::{byte_lists, coded_strings, plainer};
use super::problem::Problem;
use super::scalar::{Scalar, float_word, is_null_word};
use super::{ColumnType, Misfit, Nanoseconds, Reading, Value, Zone};

type FittedColumn = (Vector, Vec<Misfit>);

/// The rows of `array` as a column of type `to`. A row that would lose anything is NULL, and is
/// listed, in row order. `untyped` says that text may spell a value of any type, as in CSV.
pub(crate) fn fit(
    array: &dyn Array,
    untyped: bool,
    to: ColumnType,
    reading: &Reading,
) -> FittedColumn {
    fit_to(Fitter { to, untyped, is_input: false, reading }, array)
}

/// As [`fit`], for a column of a [`Source`](crate::Source). Its bytes are text unless the column is
/// binary: older Hive and Impala do not mark their strings as such.
pub(crate) fn fit_input(
    array: &dyn Array,
    untyped: bool,
    to: ColumnType,
    reading: &Reading,
) -> FittedColumn {
    fit_to(Fitter { to, untyped, is_input: true, reading }, array)
}

fn fit_to(fitter: Fitter, array: &dyn Array) -> FittedColumn {
    fitter.fit_array(array).unwrap_or_else(|error| {
        let nulls = array.logical_nulls();
        let rows = (0..array.len()).filter(|&row| nulls.as_ref().is_none_or(|n| n.is_valid(row)));
        let value = format!("a value of type {}", array.data_type());
        let fault = format!("cannot be read ({error})");
        let misfits = rows.map(|row| Misfit::of_column(row, value.clone(), fault.clone()));
        (Vector::null(fitter.to.layout(), array.len()), misfits.collect())
    })
}

/// `value` as one row of a column of type `to`. A string is read as untyped text.
pub(crate) fn fit_value(
    value: &Value,
    to: ColumnType,
    reading: &Reading,
) -> Result<Vector, Misfit> {
    let Some(scalar) = value.scalar() else { return Ok(Vector::null(to.layout(), 1)) };
    let (vector, mut misfits) =
        Fitter { to, untyped: true, is_input: false, reading }.fit_rows(1, None, |_| scalar);
    misfits.pop().map_or(Ok(vector), Err)
}

/// What values are fitted to, and how.
#[derive(Clone, Copy)]
struct Fitter<'a> {
    to: ColumnType,
    untyped: bool,
    is_input: bool,
    reading: &'a Reading,
}

impl Fitter<'_> {
    fn bytes_are_text(self) -> bool {
        self.is_input && self.to != ColumnType::Binary
    }

    fn fit_array(self, array: &dyn Array) -> Result<FittedColumn, ArrowError> {
        if matches!(array.data_type(), DataType::Timestamp(_, Some(_)))
            && array.null_count() < array.len()
        {
            self.reading.note_offset();
        }
        if let Some(values) = self.same_type(array) {
            return Ok((Vector::new(values, array.nulls().cloned()), Vec::new()));
        }
        if let Some(vector) = fit_canonical(array, self.to, self.reading) {
            return Ok((vector, Vec::new()));
        }
        if let Some(plain) = plainer(array)? {
            return self.fit_array(&plain);
        }
        if self.to == ColumnType::Binary
            && let Some(bytes) = byte_lists(array)
        {
            return self.fit_array(&bytes);
        }
        let (rows, nulls) = (array.len(), array.nulls());
        Ok(match array.data_type() {
            DataType::Null => (Vector::null(self.to.layout(), rows), Vec::new()),
            DataType::Boolean => {
                let values = array.as_boolean();
                self.fit_rows(rows, nulls, |row| Scalar::Bool(values.value(row)))
            }
            DataType::Int64 => {
                let values = array.as_primitive::<Int64Type>().values();
                self.fit_rows(rows, nulls, |row| Scalar::Number(values[row].into()))
            }
            DataType::UInt64 => {
                let values = array.as_primitive::<UInt64Type>().values();
                self.fit_rows(rows, nulls, |row| Scalar::Number(Number::new(values[row].into(), 0)))
            }
            DataType::Float64 => {
                let values = array.as_primitive::<Float64Type>().values();
                self.fit_rows(rows, nulls, |row| Scalar::Float(values[row]))
            }
            DataType::Decimal128(_, scale) => {
                let values = array.as_primitive::<Decimal128Type>().values();
                self.fit_rows(rows, nulls, |row| Scalar::Number(Number::new(values[row], *scale)))
            }
            DataType::Utf8 => self.fit_text(array.as_string::<i32>()),
            DataType::LargeUtf8 => self.fit_text(array.as_string::<i64>()),
            DataType::LargeBinary => {
                let (values, are_text) = (array.as_binary::<i64>(), self.bytes_are_text());
                self.fit_rows(rows, nulls, |row| {
                    let bytes = values.value(row);
                    let text = are_text.then(|| str::from_utf8(bytes).ok()).flatten();
                    text.map_or(Scalar::Binary(bytes), Scalar::Text)
                })
            }
            DataType::Date32 => {
                let values = array.as_primitive::<Date32Type>().values();
                self.fit_rows(rows, nulls, |row| Scalar::Date(values[row].into()))
            }
            DataType::Date64 => {
                let values = array.as_primitive::<Date64Type>().values();
                self.fit_rows(rows, nulls, |row| match Moment::from_units::<1000>(values[row]) {
                    moment if moment.is_midnight() => Scalar::Date(moment.day()),
                    moment => Scalar::Timestamp(moment),
                })
            }
            DataType::Timestamp(unit, offset) => {
                let values = timestamp_words(array);
                let zone = offset.as_ref().map(|_| self.reading.zone.unwrap_or(Zone::UTC));
                self.fit_rows(rows, nulls, |row| {
                    let moment = match unit {
                        TimeUnit::Second => Moment::from_units::<1>(values[row]),
                        TimeUnit::Millisecond => Moment::from_units::<1000>(values[row]),
                        TimeUnit::Microsecond => Moment::from_micros(values[row]),
                        TimeUnit::Nanosecond => Moment::from_units::<1_000_000_000>(values[row]),
                    };
                    zone.map_or(Scalar::Timestamp(moment), |zone| Scalar::Instant(moment, zone))
                })
            }
            _ => {
                // We spell this text ourselves, so the caller's spellings do not apply to it.
                let text = as_text(array, &|leaf| leaf_text(leaf, self.reading))?;
                Fitter { untyped: false, reading: &Reading::default(), ..self }.fit_array(&text)?
            }
        })
    }

    /// The values of an array that needs no conversion and has no row to refuse.
    fn same_type(self, array: &dyn Array) -> Option<Values> {
        let within = |words: ScalarBuffer<i64>, range: RangeInclusive<i64>| {
            let all = words.iter().fold(true, |all, word| all & range.contains(word));
            all.then_some(Values::Words(words))
        };
        let widened = |offsets: &[i32]| offsets.iter().map(|&offset| i64::from(offset)).collect();
        let bytes = |offsets, data: &arrow_buffer::Buffer| {
            Some(Values::Bytes(Strings::new(offsets, data.clone())))
        };
        match (array.data_type(), self.to) {
            _ if self.reading.nanoseconds == Nanoseconds::Alone => None,
            (DataType::Int64, ColumnType::Int) => {
                Some(Values::Words(array.as_primitive::<Int64Type>().values().clone()))
            }
            (DataType::Float64, ColumnType::Float) => {
                let values = array.as_primitive::<Float64Type>().values();
                Some(Values::Words(values.iter().map(|&value| float_word(value)).collect()))
            }
            (DataType::Decimal128(_, from), ColumnType::Decimal { precision, scale })
                if i32::from(*from) == i32::from(scale) =>
            {
                let values = array.as_primitive::<Decimal128Type>().values();
                let all =
                    values.iter().all(|&value| Number::new(value, scale).has_at_most(precision));
                all.then(|| match self.to.layout() {
                    Layout::Wide => Values::Wides(values.clone()),
                    _ => Values::Words(values.iter().map(|&value| value as i64).collect()),
                })
            }
            (DataType::Date32, ColumnType::Date) => {
                within(widened(array.as_primitive::<Date32Type>().values()), DAYS)
            }
            (DataType::Timestamp(TimeUnit::Microsecond, offset), ColumnType::Timestamp)
                if offset.is_none() || self.reading.zone.is_none_or(|zone| zone == Zone::UTC) =>
            {
                within(timestamp_words(array), MICROS)
            }
            (DataType::Timestamp(TimeUnit::Microsecond, Some(_)), ColumnType::Instant(_)) => {
                let in_any_zone = MICROS.start() + MICROS_PER_DAY..=MICROS.end() - MICROS_PER_DAY;
                within(timestamp_words(array), in_any_zone)
            }
            (DataType::Utf8, ColumnType::String) => {
                let array = array.as_string::<i32>();
                bytes(widened(array.value_offsets()), array.values())
            }
            (DataType::LargeUtf8, ColumnType::String) => {
                let array = array.as_string::<i64>();
                bytes(array.offsets().inner().clone(), array.values())
            }
            (DataType::Dictionary(..), ColumnType::String) => {
                coded_strings(array.as_dictionary_opt()?).map(Values::Bytes)
            }
            (DataType::LargeBinary, ColumnType::Binary) => {
                let array = array.as_binary::<i64>();
                bytes(array.offsets().inner().clone(), array.values())
            }
            _ => None,
        }
    }

    fn fit_text<O: OffsetSizeTrait>(self, text: &GenericStringArray<O>) -> FittedColumn {
        self.fit_rows(text.len(), text.nulls(), |row| Scalar::Text(text.value(row)))
    }

    /// Each pair of input and column type gets a loop of its own, with the conversion inlined.
    fn fit_rows<'v>(
        self,
        length: usize,
        nulls: Option<&NullBuffer>,
        value: impl Fn(usize) -> Scalar<'v>,
    ) -> FittedColumn {
        let Self { to, untyped, reading, .. } = self;
        let bytes_are_text = self.bytes_are_text();
        let mut rows =
            Pass { fitter: self, length, nulls, value, valid: None, misfits: Vec::new() };
        let values = match to {
            ColumnType::Bool => Values::Words(rows.fixed(Scalar::to_bool)),
            ColumnType::Int if reading.nanoseconds == Nanoseconds::Alone => {
                Values::Words(rows.fixed(|value| value.to_nanoseconds(reading)))
            }
            ColumnType::Int => Values::Words(rows.fixed(|value| value.to_int(reading))),
            ColumnType::Float => Values::Words(rows.fixed(|value| value.to_float(reading))),
            ColumnType::Decimal { precision, scale } => {
                let convert = |value: Scalar<'_>| value.to_decimal(precision, scale, reading);
                match to.layout() {
                    Layout::Wide => Values::Wides(rows.fixed(convert)),
                    _ => Values::Words(rows.fixed(|value| convert(value).map(|wide| wide as i64))),
                }
            }
            ColumnType::Date => Values::Words(rows.fixed(|value| value.to_date(reading))),
            ColumnType::Timestamp => Values::Words(rows.fixed(|value| value.to_timestamp(reading))),
            ColumnType::Instant(zone) => {
                Values::Words(rows.fixed(|value| value.to_instant(zone, reading)))
            }
            ColumnType::String => rows.bytes(|value, out| {
                if bytes_are_text && matches!(value, Scalar::Binary(_)) {
                    return Err(Problem::NotText);
                }
                value.write(out);
                Ok(())
            }),
            ColumnType::Binary => rows.bytes(|value, out| value.to_binary(untyped, out)),
        };
        let valid = rows.valid.map(|mut valid| NullBuffer::new(valid.finish()));
        (Vector::new(values, NullBuffer::union(nulls, valid.as_ref())), rows.misfits)
    }
}

/// One pass over the input's rows, and the rows that it has turned into NULL.
struct Pass<'a, F> {
    fitter: Fitter<'a>,
    length: usize,
    nulls: Option<&'a NullBuffer>,
    value: F,
    valid: Option<BooleanBufferBuilder>,
    misfits: Vec<Misfit>,
}

impl<'v, F: Fn(usize) -> Scalar<'v>> Pass<'_, F> {
    fn fixed<T: arrow_buffer::ArrowNativeType>(
        &mut self,
        convert: impl Fn(Scalar<'v>) -> Result<T, Problem>,
    ) -> ScalarBuffer<T> {
        let mut values = vec![T::default(); self.length];
        for (row, slot) in values.iter_mut().enumerate() {
            if self.nulls.is_none_or(|nulls| nulls.is_valid(row)) {
                match (self.value)(row).trimmed().map(&convert) {
                    Some(Ok(value)) => *slot = value,
                    Some(Err(problem)) => self.refuse(row, problem),
                    None => self.set_null(row),
                }
            }
        }
        values.into()
    }

    fn bytes(
        &mut self,
        convert: impl Fn(Scalar<'v>, &mut Vec<u8>) -> Result<(), Problem>,
    ) -> Values {
        let (mut offsets, mut data) = (Vec::with_capacity(self.length + 1), Vec::new());
        offsets.push(0);
        for row in 0..self.length {
            let start = data.len();
            if self.nulls.is_none_or(|nulls| nulls.is_valid(row))
                && let Err(problem) = convert((self.value)(row), &mut data)
            {
                data.truncate(start);
                self.refuse(row, problem);
            }
            offsets.push(data.len() as i64);
        }
        Values::Bytes(Strings::new(offsets.into(), data.into()))
    }

    #[cold]
    fn refuse(&mut self, row: usize, problem: Problem) {
        let Fitter { to, untyped, is_input, reading } = self.fitter;
        // Typed sources and arguments have a NULL of their own, and refuse a marker for it.
        let takes_marker = is_input && untyped;
        let value = (self.value)(row);
        if !(takes_marker
            && matches!(value.trimmed(), Some(Scalar::Text(text)) if is_null_word(text)))
        {
            self.misfits.push(Misfit::new(row, value, problem, to, reading, takes_marker));
        }
        self.set_null(row);
    }

    fn set_null(&mut self, row: usize) {
        let valid = self.valid.get_or_insert_with(|| {
            let mut valid = BooleanBufferBuilder::new(self.length);
            valid.append_n(self.length, true);
            valid
        });
        valid.set_bit(row, false);
    }
}

fn leaf_text(array: &dyn Array, reading: &Reading) -> Result<Vector, ArrowError> {
    let (text, misfits) = fit(array, false, ColumnType::String, reading);
    match misfits.first() {
        Some(misfit) => Err(ArrowError::CastError(format!("{} has no text", misfit.value))),
        None => Ok(text),
    }
}

fn timestamp_words(array: &dyn Array) -> ScalarBuffer<i64> {
    let data = array.to_data();
    ScalarBuffer::new(data.buffers()[0].clone(), data.offset(), data.len())
}
