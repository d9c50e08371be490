//! Which Parquet type each column gets. Hive 2.3 reads a decimal only from bytes, and a timestamp
//! only from INT96.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Date32Type, TimestampMicrosecondType};
use arrow_array::{Array, ArrayRef, RecordBatch};
use arrow_schema::{DataType, Schema, TimeUnit};
use parquet::arrow::ArrowSchemaConverter;
use parquet::basic::{LogicalType, Repetition, Type as PhysicalType};
use parquet::data_type::{Int96, Int96Type};
use parquet::errors::Result;
use parquet::file::properties::DEFAULT_CREATED_BY;
use parquet::file::writer::SerializedColumnWriter;
use parquet::schema::types::{SchemaDescriptor, Type};
use zstore::{Error, Reason};
use zstore_storage::message;

use crate::FIRST_GREGORIAN_DAY;
use crate::remedies::{COLUMNS, WHERE};

const MICROS_PER_DAY: i64 = 86_400_000_000;
const JULIAN_DAY_OF_1970: i64 = 2_440_588;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum ParquetTypes {
    /// Small decimals are integers, which is fastest.
    #[default]
    Compact,
    /// Every decimal is bytes, and floats have no statistics, which every program reads.
    Portable,
    /// Timestamps are INT96 too. Spark and pyarrow would misread some of those.
    Hive,
}

impl ParquetTypes {
    pub(super) fn schema(self, schema: &Schema) -> Result<SchemaDescriptor> {
        let usual = ArrowSchemaConverter::new().convert(schema)?;
        let columns = usual.root_schema().get_fields().iter().zip(schema.fields());
        let columns = columns.map(|(usual, field)| {
            let column = |physical| Type::primitive_type_builder(field.name(), physical);
            let column = match *field.data_type() {
                DataType::Decimal128(precision, scale) if self != Self::Compact => {
                    column(PhysicalType::FIXED_LEN_BYTE_ARRAY)
                        .with_length(decimal_bytes(precision))
                        .with_logical_type(Some(LogicalType::decimal(
                            scale.into(),
                            precision.into(),
                        )))
                        .with_precision(precision.into())
                        .with_scale(scale.into())
                        .with_repetition(usual.get_basic_info().repetition())
                }
                DataType::Timestamp(TimeUnit::Microsecond, _) if self == Self::Hive => {
                    column(PhysicalType::INT96).with_repetition(Repetition::OPTIONAL)
                }
                _ => return Ok(Arc::clone(usual)),
            };
            column.build().map(Arc::new)
        });
        let root =
            Type::group_type_builder(usual.name()).with_fields(columns.collect::<Result<_>>()?);
        Ok(SchemaDescriptor::new(Arc::new(root.build()?)))
    }

    /// Hive takes INT96 for an instant if the writer's name starts as its own does, and otherwise
    /// for the time on the wall.
    pub(super) fn writer_name(self, schema: &Schema) -> String {
        let mut types = schema.fields().iter().map(|field| field.data_type());
        match self == Self::Hive && types.any(|own| matches!(own, DataType::Timestamp(_, Some(_))))
        {
            true => format!("parquet-mr-zstore version {} (build none)", env!("CARGO_PKG_VERSION")),
            false => DEFAULT_CREATED_BY.into(),
        }
    }

    /// Refuses the days that Hive would read as other days.
    pub(super) fn check(self, batch: &RecordBatch) -> zstore::Result<()> {
        let is_old = |column: &ArrayRef| match column.as_primitive_opt::<Date32Type>() {
            Some(days) => days.iter().flatten().any(|day| day < FIRST_GREGORIAN_DAY),
            None => column.as_primitive_opt::<TimestampMicrosecondType>().is_some_and(|times| {
                let first = i64::from(FIRST_GREGORIAN_DAY) * MICROS_PER_DAY;
                times.iter().flatten().any(|time| time < first)
            }),
        };
        match batch.columns().iter().position(|column| self == Self::Hive && is_old(column)) {
            None => Ok(()),
            Some(column) => {
                let name = batch.schema_ref().field(column).name();
                let message = message!(
                    "column `{name}` has a day before 1582-10-15, which Hive's calendar would \
                     shift; leave such rows out with ",
                    WHERE,
                    ", or the column with ",
                    COLUMNS
                );
                Err(Error::refused(message).because(Reason::Misfit).in_column(name))
            }
        }
    }
}

/// The fewest bytes that hold this many digits and a sign.
fn decimal_bytes(precision: u8) -> i32 {
    let bits = 10_u128.saturating_pow(precision.into()).ilog2() + 2;
    bits.div_ceil(8) as i32
}

/// The Parquet crate does not write this type from Arrow.
pub(super) fn write_int96(
    arrays: &[ArrayRef],
    mut column: SerializedColumnWriter<'_>,
) -> Result<()> {
    for array in arrays {
        let times = array.as_primitive::<TimestampMicrosecondType>();
        let levels = Vec::from_iter((0..times.len()).map(|row| i16::from(times.is_valid(row))));
        let values = Vec::from_iter(times.iter().flatten().map(int96));
        column.typed::<Int96Type>().write_batch(&values, Some(&levels), None)?;
    }
    column.close()
}

fn int96(micros: i64) -> Int96 {
    let day = micros.div_euclid(MICROS_PER_DAY) + JULIAN_DAY_OF_1970;
    let nanos = micros.rem_euclid(MICROS_PER_DAY) * 1000;
    let mut value = Int96::new();
    value.set_data(nanos as u32, (nanos >> 32) as u32, day as u32);
    value
}
