//! The columns and options of a new table.

use zstore::{Column, TableSpec, Time, TimeType};

use super::{SpellingFlags, set};

/// Under this name, clap takes the list for one value and not for a repeated flag.
pub type Columns = Vec<Column>;

#[derive(clap::Args)]
pub struct ColumnFlags {
    /// Column types, as in id:int,price:decimal(12,2)
    #[arg(long, value_name = "COL:TYPE,...", value_parser = Column::parse_list)]
    schema: Option<Columns>,
    /// The zone of its times [default: the machine's for `now` or `today`, UTC for an offset]
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    time_zone: Option<String>,
}

impl ColumnFlags {
    pub fn spec(&self) -> TableSpec {
        let spec = set(TableSpec::new(), self.schema.clone(), TableSpec::columns);
        set(spec, self.time_zone.as_ref(), TableSpec::time_zone)
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "A new table")]
pub struct TableFlags {
    /// The columns that identify a row
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    key: Option<Vec<String>>,
    #[command(flatten)]
    columns: ColumnFlags,
    /// date or timestamp [default: as the first time]
    #[arg(long, value_name = "TYPE")]
    time_type: Option<TimeType>,
    /// Columns that change in place, with no new version
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    untracked: Option<Vec<String>>,
    /// Show each key's first version as starting then
    #[arg(long, value_name = "TIME")]
    first_start: Option<Time>,
    /// Add a first column that numbers the versions
    #[arg(long, value_name = "NAME")]
    surrogate_key: Option<String>,
    #[command(flatten)]
    spelling: SpellingFlags,
}

impl TableFlags {
    pub fn spec(&self) -> TableSpec {
        let spec = self.columns.spec().spelling(self.spelling.spelling());
        let spec = set(spec, self.key.as_ref(), TableSpec::key);
        let spec = set(spec, self.time_type, TableSpec::time_type);
        let spec = set(spec, self.untracked.as_ref(), TableSpec::untracked);
        let spec = set(spec, self.first_start, TableSpec::first_start);
        set(spec, self.surrogate_key.as_ref(), TableSpec::surrogate_key)
    }
}
