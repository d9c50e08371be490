//! Naming partitions, and the options of a partitioned table.

use zstore::{Error, Filter, PartitionSpec, Result, TableSpec};

use crate::request::{Part, request};
use crate::settings::{ColumnSettings, WriteSettings, set};

fn spec(parts: &[Part]) -> PartitionSpec {
    parts.iter().fold(PartitionSpec::new(), |spec, Part { column, value }| match value {
        Some(value) => spec.value(column, value),
        None => spec.dynamic(column),
    })
}

/// For parts that choose partitions, and so need values.
pub(super) fn static_spec(parts: &[Part]) -> Result<PartitionSpec> {
    match parts.iter().find(|part| part.value.is_none()) {
        Some(Part { column, .. }) => Err(Error::usage(format!(
            "the partition column `{column}` needs a value, as in day=2024-05-11"
        ))),
        None => Ok(spec(parts)),
    }
}

request! {
    /// Some partitions of a table.
    pub struct PartitionSettings {
        /// Only the partitions with this value; \N is NULL; repeatable
        #[arg(long, value_name = "COL=VALUE", value_parser = crate::parse::static_part)]
        pub partition: Vec<Part>,
    }
}

impl PartitionSettings {
    pub(crate) fn is_given(&self) -> bool {
        !self.partition.is_empty()
    }

    pub(crate) fn spec(&self) -> Result<PartitionSpec> {
        static_spec(&self.partition)
    }
}

request! {
    /// The partitions to drop or to empty.
    pub struct RemovalSettings {
        /// Only the partitions whose values meet a SQL condition, such as "day < '2024-05-01'"
        #[arg(long, value_name = "CONDITION", allow_hyphen_values = true)]
        pub r#where: Option<Filter>,
        #[command(flatten)]
        pub partition: PartitionSettings,
    }
}

impl RemovalSettings {
    pub(crate) fn is_given(&self) -> bool {
        self.partition.is_given() || self.r#where.is_some()
    }

    pub(crate) fn spec(&self) -> Result<PartitionSpec> {
        Ok(set(self.partition.spec()?, self.r#where.clone(), PartitionSpec::filter))
    }
}

request! {
    /// What an overwrite and an append share.
    pub struct PartitionWriteSettings {
        /// The partitioned table, which a first write creates
        pub table: String,
        /// COL=VALUE (\N is NULL), or COL alone to take it from the rows; repeatable
        #[arg(long, value_name = "SPEC")]
        pub partition: Vec<Part>,
        #[command(flatten)]
        pub write: WriteSettings,
        #[command(flatten)]
        pub options: PartitionedTableSettings,
        #[command(flatten)]
        pub columns: ColumnSettings,
    }
}

impl PartitionWriteSettings {
    pub(crate) fn partitions(&self) -> PartitionSpec {
        spec(&self.partition)
    }

    pub(crate) fn table_spec(&self) -> TableSpec {
        self.options.add_to(self.columns.spec())
    }
}

request! {
    /// The options of a new partitioned table.
    #[command(next_help_heading = "A new partitioned table")]
    pub struct PartitionedTableSettings {
        /// The columns that split the rows into partitions
        #[arg(long, value_name = "COLS", value_delimiter = ',')]
        pub partition_by: Option<Vec<String>>,
        /// Each reading's time, so that gaps can be filled
        #[arg(long, value_name = "COL")]
        pub series_time: Option<String>,
        /// The columns that identify a sensor
        #[arg(long, value_name = "COLS", value_delimiter = ',')]
        pub series: Option<Vec<String>>,
        /// Each reading's day, derived if the input lacks it
        #[arg(long, value_name = "COL")]
        pub day_column: Option<String>,
    }
}

impl PartitionedTableSettings {
    pub(crate) fn add_to(&self, spec: TableSpec) -> TableSpec {
        let spec = set(spec, self.series_time.as_ref(), TableSpec::series_time);
        let spec = set(spec, self.series.as_ref(), TableSpec::series);
        let spec = set(spec, self.day_column.as_ref(), TableSpec::day_column);
        set(spec, self.partition_by.as_ref(), TableSpec::partition_by)
    }
}
