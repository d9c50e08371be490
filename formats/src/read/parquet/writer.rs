//! What a file's footer says about the program that wrote it, on which the meaning of its dates
//! and times depends.

use parquet::arrow::ARROW_SCHEMA_META_KEY;
use parquet::file::metadata::FileMetaData;

use super::calendar::Calendar;

pub(super) struct Writer<'a>(pub &'a FileMetaData);

impl Writer<'_> {
    /// INT96 has no mark for this. Spark, Hive and Trino write instants in UTC, and Impala the
    /// time on the wall. An Arrow schema says which it is for each column.
    pub fn writes_int96_instants(&self) -> bool {
        let is_impala = self.0.created_by().is_some_and(|name| name.starts_with("impala"));
        !is_impala && self.property(ARROW_SCHEMA_META_KEY).is_none()
    }

    /// The calendar of its INT96 values, or of its other dates and instants.
    pub fn calendar(&self, is_int96: bool) -> Calendar {
        // Spark changed its calendar in these versions, and marks a file that keeps the old one.
        let (changed_in, mark) = match is_int96 {
            true => ((3, 1), "org.apache.spark.legacyINT96"),
            false => ((3, 0), "org.apache.spark.legacyDateTime"),
        };
        let is_spark = self.property("org.apache.spark.sql.parquet.row.metadata").is_some();
        let is_old_spark = self.spark_version().map_or(is_spark, |version| version < changed_in);
        if is_old_spark || self.property(mark).is_some() {
            return Calendar::Hybrid;
        }
        match self.property("writer.date.proleptic") {
            Some("false") => Calendar::Hybrid,
            // Hive 2 has the hybrid calendar and Hive 3.1 the Gregorian one, and neither says so.
            None if self.0.schema().name() == "hive_schema" => Calendar::Unknown,
            _ => Calendar::Gregorian,
        }
    }

    fn spark_version(&self) -> Option<(u32, u32)> {
        let mut numbers = self.property("org.apache.spark.version")?.split('.');
        numbers.next()?.parse().ok().zip(numbers.next()?.parse().ok())
    }

    fn property(&self, key: &str) -> Option<&str> {
        let found = self.0.key_value_metadata()?.iter().find(|property| property.key == key)?;
        Some(found.value.as_deref().unwrap_or_default())
    }
}
