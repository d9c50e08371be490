//! One key of a history table.

use zstore::Value;

use crate::request::request;

request! {
    /// The parts of a key.
    pub struct KeyParts {
        /// A value for each key column; \N is NULL
        #[arg(value_name = "KEY_PART", required = true, allow_negative_numbers = true)]
        #[arg(value_parser = crate::parse::value)]
        pub key: Vec<Value>,
    }
    rules [Required("key")]
}

impl KeyParts {
    pub(crate) fn values(&self) -> Vec<Value> {
        self.key.clone()
    }
}
