//! The functions on times that stand in for DataFusion's. Their timestamps are in microseconds.

use std::sync::Arc;

use datafusion::arrow::array::timezone::Tz;
use datafusion::arrow::compute::{CastOptions, binary, cast, cast_with_options, try_binary};
use datafusion::common::{Result, ScalarValue, exec_datafusion_err};
use datafusion::functions::datetime::date_bin;
use datafusion::logical_expr::{
    ColumnarValue, Expr, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility,
};
use zstore::Zone;
use zstore::arrow_array::cast::AsArray;
use zstore::arrow_array::types::{
    IntervalMonthDayNano, IntervalMonthDayNanoType, TimestampMicrosecondType as Micros,
};
use zstore::arrow_array::{ArrayRef, TimestampMicrosecondArray};
use zstore::arrow_schema::{ArrowError, DataType, TimeUnit};

use super::kinds::{WALL, clock, instants, timestamps_like, zone_of};
use super::statement::Times;

#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) enum TimeFunction {
    /// What clocks show at an instant, in its own zone.
    Wall,
    /// The first instant at which clocks in this zone show a wall time, or any later one.
    Instant(Zone),
    /// An instant plus an interval, whose months and days count on the wall clock.
    Add,
    /// `date_bin(stride, time, origin)` on the wall clock.
    Bin,
    /// Text as a time. Unless it `is_strict`, what is no time becomes NULL.
    Read { times: Arc<Times>, to: DataType, is_strict: bool },
}

impl TimeFunction {
    pub fn call(self, arguments: Vec<Expr>) -> Expr {
        // DataFusion tells the columns that it computes apart by their text.
        let name = match &self {
            Self::Wall => "wall_time".into(),
            Self::Instant(zone) => format!("instant_in[{zone}]"),
            Self::Add => "add_interval".into(),
            Self::Bin => "wall_time_bin".into(),
            Self::Read { to, is_strict: true, .. } => format!("read[{to}]"),
            Self::Read { to, .. } => format!("try_read[{to}]"),
        };
        let signature = Signature::any(arguments.len(), Volatility::Immutable);
        ScalarUDF::from(Named { function: self, name, signature }).call(arguments)
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Named {
    function: TimeFunction,
    name: String,
    signature: Signature,
}

impl ScalarUDFImpl for Named {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, arguments: &[DataType]) -> Result<DataType> {
        Ok(match &self.function {
            TimeFunction::Wall => WALL,
            TimeFunction::Instant(zone) => instants(*zone),
            TimeFunction::Add => timestamps_like(&arguments[0]),
            TimeFunction::Bin => timestamps_like(&arguments[1]),
            TimeFunction::Read { to, .. } => to.clone(),
        })
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let argument = |at: usize| call.args[at].to_array(call.number_rows);
        Ok(ColumnarValue::Array(match &self.function {
            TimeFunction::Wall => wall_times(&argument(0)?)?,
            TimeFunction::Instant(zone) => {
                let clock = clock(*zone);
                in_zone(micros(&argument(0)?)?.unary(|wall| clock.from_wall(wall)), *zone)
            }
            TimeFunction::Add => add(&argument(0)?, &argument(1)?)?,
            TimeFunction::Bin => bin(&argument(1)?, call)?,
            TimeFunction::Read { times, to, is_strict } => {
                read(&argument(0)?, times, to, *is_strict)?
            }
        }))
    }
}

fn micros(times: &ArrayRef) -> Result<TimestampMicrosecondArray> {
    let strictly = CastOptions { safe: false, ..CastOptions::default() };
    let micros = cast_with_options(times, &timestamps_like(times.data_type()), &strictly)?;
    Ok(micros.as_primitive().clone())
}

fn in_zone(micros: TimestampMicrosecondArray, zone: Zone) -> ArrayRef {
    Arc::new(micros.with_timezone(zone.name()))
}

/// Instants as their zone's clocks show them, and any other array as it is.
pub(crate) fn wall_times(array: &ArrayRef) -> Result<ArrayRef> {
    let Some(clock) = zone_of(array.data_type()).map(clock) else { return Ok(array.clone()) };
    Ok(Arc::new(micros(array)?.unary::<_, Micros>(|instant| clock.wall(instant))))
}

fn add(times: &ArrayRef, intervals: &ArrayRef) -> Result<ArrayRef> {
    let zone = zone_of(times.data_type()).unwrap_or(Zone::UTC);
    let (clock, utc) = (clock(zone), "+00:00".parse::<Tz>()?);
    let add = |instant: i64, interval: IntervalMonthDayNano| {
        let days = IntervalMonthDayNano { nanoseconds: 0, ..interval };
        let moved = match days == IntervalMonthDayNano::ZERO {
            true => instant,
            false => clock.from_wall(Micros::add_month_day_nano(clock.wall(instant), days, utc)?),
        };
        moved.checked_add(interval.nanoseconds.div_euclid(1000))
    };
    let too_far = || ArrowError::ComputeError("a timestamp is out of range".into());
    let intervals = intervals.as_primitive::<IntervalMonthDayNanoType>();
    let sums = try_binary(&micros(times)?, intervals, |a, b| add(a, b).ok_or_else(too_far))?;
    Ok(in_zone(sums, zone))
}

fn bin(times: &ArrayRef, mut call: ScalarFunctionArgs) -> Result<ArrayRef> {
    let is_within_day = matches!(
        call.args[0],
        ColumnarValue::Scalar(ScalarValue::IntervalMonthDayNano(Some(stride)))
            if stride.months == 0 && stride.days == 0
    );
    let rows = call.number_rows;
    call.args[1] = ColumnarValue::Array(wall_times(times)?);
    call.args[2] = call.args[2].cast_to(&DataType::Timestamp(TimeUnit::Nanosecond, None), None)?;
    let starts = date_bin().inner().invoke_with_args(call)?.into_array(rows)?;
    let Some(zone) = zone_of(times.data_type()) else { return Ok(starts) };
    let clock = clock(zone);
    let first_instant = |instant: i64, start: i64| {
        // Each pass of a repeated hour has bins of its own.
        let in_same_pass = instant.saturating_sub(clock.wall(instant).saturating_sub(start));
        let has_own = is_within_day && clock.wall(in_same_pass) == start;
        if has_own { in_same_pass } else { clock.from_wall(start) }
    };
    Ok(in_zone(binary(&micros(times)?, &micros(&starts)?, first_instant)?, zone))
}

fn read(texts: &ArrayRef, times: &Times, to: &DataType, is_strict: bool) -> Result<ArrayRef> {
    let (texts, null) = (cast(texts, &DataType::Utf8)?, ScalarValue::try_from(to)?);
    let read = |text: Option<&str>| {
        let Some(text) = text else { return Ok(null.clone()) };
        // In a column, `now` is only a word.
        let has_digit = text.contains(|c: char| c.is_ascii_digit());
        let time = if has_digit { times.read(text, to)? } else { None };
        let time = time.or_else(|| ScalarValue::from(text).cast_to(to).ok());
        time.or_else(|| (!is_strict).then(|| null.clone())).ok_or_else(|| {
            exec_datafusion_err!("'{}' is not a time; TRY_CAST makes it NULL", text.escape_debug())
        })
    };
    let values = texts.as_string::<i32>().iter().map(read).collect::<Result<Vec<_>>>()?;
    if values.is_empty() { null.to_array_of_size(0) } else { ScalarValue::iter_to_array(values) }
}
