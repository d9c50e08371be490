//! How starts and ends are named and written.

use zstore::Spelling;

use crate::request::request;
use crate::settings::set;

request! {
    /// The spelling of starts and ends.
    #[command(next_help_heading = "Spelling of starts and ends")]
    pub struct SpellingSettings {
        /// The start column; valid_from in a new table
        #[arg(long, value_name = "NAME")]
        pub start_column: Option<String>,
        /// The end column; valid_to in a new table
        #[arg(long, value_name = "NAME")]
        pub end_column: Option<String>,
        /// An open end, such as 9999-12-31; '' is NULL
        #[arg(long, value_name = "TEXT", allow_negative_numbers = true)]
        pub open_end: Option<String>,
        /// An end is a version's last day or moment
        #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true)]
        #[arg(default_missing_value = "true", hide_possible_values = true)]
        pub inclusive_end: Option<bool>,
    }
}

impl SpellingSettings {
    pub(crate) fn spelling(&self) -> Spelling {
        let spelling = set(Spelling::new(), self.start_column.as_ref(), Spelling::start_column);
        let spelling = set(spelling, self.end_column.as_ref(), Spelling::end_column);
        let spelling = set(spelling, self.open_end.as_ref(), Spelling::open_end);
        set(spelling, self.inclusive_end, Spelling::inclusive_end)
    }
}
