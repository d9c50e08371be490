//! The step and the window of `gaps` and `fill`.

use std::time::Duration;

use zstore::{Slots, Time};

use crate::request::request;
use crate::settings::set;

request! {
    /// The slots of a series.
    #[command(group = clap::ArgGroup::new("step").required(true))]
    pub struct SlotSettings {
        /// The time between readings, such as 5m
        #[arg(long, value_name = "DURATION", group = "step", allow_hyphen_values = true)]
        #[arg(value_parser = zstore::parse_duration)]
        pub every: Option<Duration>,
        /// Read each series' step, in seconds, from this column of its newest reading
        #[arg(long, value_name = "COL", group = "step")]
        pub every_column: Option<String>,
        /// Only slots that start at this time or later
        #[arg(long, value_name = "TIME")]
        pub from: Option<Time>,
        /// Only slots that start before this time
        #[arg(long, value_name = "TIME")]
        pub to: Option<Time>,
    }
    rules [OneOf(&["every", "every_column"])]
}

impl SlotSettings {
    pub(crate) fn slots(&self) -> Slots {
        let slots =
            self.every.map(Slots::every).or(self.every_column.as_ref().map(Slots::every_column));
        let slots = slots.expect("the rules ask for a step");
        set(set(slots, self.from, Slots::from), self.to, Slots::to)
    }
}
