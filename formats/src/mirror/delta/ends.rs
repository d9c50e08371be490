//! The end column of versions, as days or microseconds.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Date32Type, TimestampMicrosecondType};
use arrow_array::{Array, ArrayRef, BooleanArray, Int64Array, RecordBatch};
use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder};
use arrow_schema::DataType;

pub(super) struct Ends(Int64Array);

impl Ends {
    /// The last column of `versions`.
    pub fn of(versions: &RecordBatch) -> Self {
        let column = versions.column(versions.num_columns() - 1);
        Self(match column.as_primitive_opt::<Date32Type>() {
            Some(days) => days.unary(i64::from),
            None => column.as_primitive::<TimestampMicrosecondType>().reinterpret_cast(),
        })
    }

    pub fn get(&self, row: usize) -> i64 {
        self.0.value(row)
    }

    /// With those of `changes` that are among these rows, of which the first is at `start`.
    pub fn changed(self, start: u64, changes: &BTreeMap<u64, i64>) -> Self {
        let (mut values, mut valid) = (self.0.values().to_vec(), BooleanBufferBuilder::new(0));
        match self.0.nulls() {
            Some(nulls) => valid.append_buffer(nulls.inner()),
            None => valid.append_n(values.len(), true),
        }
        for (position, &end) in changes.range(start..start + values.len() as u64) {
            values[(position - start) as usize] = end;
            valid.set_bit((position - start) as usize, true);
        }
        Self(Int64Array::new(values.into(), Some(valid.finish().into())))
    }

    /// Which are neither NULL nor the table's `open_end`.
    pub fn are_closed(&self, open_end: Option<i64>) -> BooleanArray {
        let values = self.0.values();
        let differs =
            BooleanBuffer::collect_bool(values.len(), |row| Some(values[row]) != open_end);
        self.0.nulls().map_or_else(|| differs.clone(), |nulls| &differs & nulls.inner()).into()
    }

    pub fn to_array(&self, data_type: &DataType) -> ArrayRef {
        if *data_type == DataType::Date32 {
            return Arc::new(self.0.unary::<_, Date32Type>(|day| day as i32));
        }
        let times = self.0.reinterpret_cast::<TimestampMicrosecondType>();
        Arc::new(times.with_data_type(data_type.clone()))
    }
}
