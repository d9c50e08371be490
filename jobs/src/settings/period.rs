//! The range of times that an unload or a replace withdraws.

use zstore::{Period, Time};

use crate::request::request;

request! {
    /// A half-open range of times.
    pub struct RangeSettings {
        /// Withdraw the loads of this time and later
        #[arg(long, value_name = "TIME")]
        pub from: Option<Time>,
        /// ... up to, but without, this time
        #[arg(long, value_name = "TIME")]
        pub to: Option<Time>,
    }
    rules [
        Requires("from", "to"),
        Requires("to", "from"),
    ]
}

impl RangeSettings {
    pub(crate) fn period(&self) -> Option<Period> {
        Some(Period::range(self.from?, self.to?))
    }
}
