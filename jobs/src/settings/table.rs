//! The columns and options of a new table.

use zstore::{TableSpec, Time, TimeType};

use crate::request::{Columns, request};
use crate::settings::{SpellingSettings, set};

request! {
    /// The columns of a new table of either kind.
    pub struct ColumnSettings {
        /// Column types, as in id:int,price:decimal(12,2)
        #[arg(long, value_name = "COL:TYPE,...")]
        pub schema: Option<Columns>,
        /// The zone of its times [default: the machine's for `now` or `today`, UTC for an offset]
        #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
        pub time_zone: Option<String>,
    }
}

impl ColumnSettings {
    pub(crate) fn spec(&self) -> TableSpec {
        let spec =
            set(TableSpec::new(), self.schema.clone().map(|schema| schema.0), TableSpec::columns);
        set(spec, self.time_zone.as_ref(), TableSpec::time_zone)
    }
}

request! {
    /// The options of a new history table.
    #[command(next_help_heading = "A new table")]
    pub struct TableSettings {
        /// The columns that identify a row
        #[arg(long, value_name = "COLS", value_delimiter = ',')]
        pub key: Option<Vec<String>>,
        #[command(flatten)]
        pub columns: ColumnSettings,
        /// date or timestamp [default: as the first time]
        #[arg(long, value_name = "TYPE")]
        pub time_type: Option<TimeType>,
        /// Columns that change in place, with no new version
        #[arg(long, value_name = "COLS", value_delimiter = ',')]
        pub untracked: Option<Vec<String>>,
        /// Show each key's first version as starting then
        #[arg(long, value_name = "TIME")]
        pub first_start: Option<Time>,
        /// Add a first column that numbers the versions
        #[arg(long, value_name = "NAME")]
        pub surrogate_key: Option<String>,
        /// Keep the keys in this many shards, for a cluster
        #[arg(long, value_name = "N")]
        pub shards: Option<u32>,
        #[command(flatten)]
        pub spelling: SpellingSettings,
    }
}

impl TableSettings {
    pub(crate) fn spec(&self) -> TableSpec {
        let spec = self.columns.spec().spelling(self.spelling.spelling());
        let spec = set(spec, self.key.as_ref(), TableSpec::key);
        let spec = set(spec, self.time_type, TableSpec::time_type);
        let spec = set(spec, self.untracked.as_ref(), TableSpec::untracked);
        let spec = set(spec, self.first_start, TableSpec::first_start);
        let spec = set(spec, self.shards, TableSpec::shards);
        set(spec, self.surrogate_key.as_ref(), TableSpec::surrogate_key)
    }
}
