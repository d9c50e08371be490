//! The timestamps of Spark, Hive and Impala: a day number and nanoseconds.
//!
//! The Parquet crate wraps those that overflow the unit asked for, as 9999-12-31 does in
//! nanoseconds, and cuts off what is finer. Seconds never overflow, and wrapped nanoseconds still
//! have the right fraction, so the two together tell whether microseconds are exact.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{TimestampNanosecondType, TimestampSecondType};
use arrow_array::{Array, make_array};
use arrow_schema::{DataType, Field, Fields, Schema, TimeUnit};
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::basic::Type;
use parquet::errors::ParquetError;

use super::Fault;
use super::writer::Writer;
use crate::read::logical::with_leaves;

/// For each column, whether it is or holds INT96 values.
pub(super) fn columns(metadata: &ArrowReaderMetadata) -> Vec<bool> {
    let (schema, mut found) =
        (metadata.parquet_schema(), vec![false; metadata.schema().fields().len()]);
    for (leaf, column) in schema.columns().iter().enumerate() {
        found[schema.get_column_root_idx(leaf)] |= column.physical_type() == Type::INT96;
    }
    found
}

/// The same file, with every INT96 value read in `unit`.
pub(super) fn in_unit(
    metadata: &ArrowReaderMetadata,
    unit: TimeUnit,
) -> Result<ArrowReaderMetadata, ParquetError> {
    let mut leaves = metadata.parquet_schema().columns().iter().map(|leaf| leaf.physical_type());
    let is_instant = Writer(metadata.metadata().file_metadata()).writes_int96_instants();
    let mut retype = |field: &Field| match (leaves.next(), field.data_type()) {
        (Some(Type::INT96), DataType::Timestamp(_, zone)) => {
            DataType::Timestamp(unit, zone.clone().or(is_instant.then(|| "UTC".into())))
        }
        (_, own) => own.clone(),
    };
    let fields = metadata.schema().fields().iter().map(|field| with_leaves(field, &mut retype));
    let schema = Arc::new(Schema::new(fields.collect::<Fields>()));
    let options = ArrowReaderOptions::new().with_schema(schema);
    ArrowReaderMetadata::try_new(Arc::clone(metadata.metadata()), options)
}

/// Checks that microseconds hold a column exactly, given the same in the two other units.
pub(super) fn check(seconds: &dyn Array, nanoseconds: &dyn Array) -> Result<(), Fault> {
    if seconds.data_type() == nanoseconds.data_type() {
        return Ok(());
    }
    let Some(seconds) = seconds.as_primitive_opt::<TimestampSecondType>() else {
        let (seconds, nanoseconds) = (seconds.to_data(), nanoseconds.to_data());
        return seconds.child_data().iter().zip(nanoseconds.child_data()).try_for_each(|(a, b)| {
            check(&make_array(a.clone()), &make_array(b.clone())).map_err(Fault::nested)
        });
    };
    let nanoseconds = nanoseconds.as_primitive::<TimestampNanosecondType>();
    seconds.iter().enumerate().try_for_each(|(row, second)| {
        let Some(second) = second else { return Ok(()) };
        let fraction = nanoseconds.value(row).wrapping_sub(second.wrapping_mul(1_000_000_000));
        if fraction % 1000 != 0 {
            return Err(Fault::at(row, "the timestamp is finer than a microsecond; mend it"));
        }
        let time = second.checked_mul(1_000_000).and_then(|time| time.checked_add(fraction / 1000));
        time.map(drop).ok_or(Fault::at(row, "the timestamp is out of range; mend it"))
    })
}
