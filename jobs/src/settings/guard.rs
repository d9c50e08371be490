//! What a load, or each load of a sync, refuses to do.

use zstore::{Load, OnEmpty};

use super::set;
use crate::request::{Percent, request};

request! {
    /// The guards of a load.
    pub struct GuardSettings {
        /// With no rows: fail (the default), keep or clear
        #[arg(long, value_name = "ACTION", hide_possible_values = true)]
        #[arg(value_parser = crate::parse::choice::<OnEmpty>())]
        pub on_empty: Option<OnEmpty>,
        /// Refuse to delete more of the keys, such as 20%
        #[arg(long, value_name = "PERCENT")]
        pub max_deletes: Option<Percent>,
        /// Refuse to update more of them
        #[arg(long, value_name = "PERCENT")]
        pub max_updates: Option<Percent>,
    }
}

impl GuardSettings {
    /// These, and for each that is not given, that of `other`.
    pub(crate) fn or(&self, other: &Self) -> Self {
        Self {
            on_empty: self.on_empty.or(other.on_empty),
            max_deletes: self.max_deletes.or(other.max_deletes),
            max_updates: self.max_updates.or(other.max_updates),
        }
    }

    pub(crate) fn guard(&self, load: Load) -> Load {
        let load = set(load, self.on_empty, Load::on_empty);
        let load = set(load, self.max_deletes.map(f64::from), Load::max_deletes);
        set(load, self.max_updates.map(f64::from), Load::max_updates)
    }
}
