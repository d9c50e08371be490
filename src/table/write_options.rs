//! What a load, an overwrite and an append are all told.

use super::TableSpec;

/// What a write does when its input has no rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OnEmpty {
    /// It is refused.
    Fail,
    /// It changes nothing.
    Keep,
    /// It takes the input at its word, and leaves nothing.
    Clear,
}

/// The options that every write of an input has.
#[derive(Clone, Debug, Default)]
pub(crate) struct WriteOptions {
    pub spec: TableSpec,
    pub load_id: Option<String>,
}

/// Gives a builder that has a field `write` the methods that set it.
macro_rules! write_option_methods {
    () => {
        /// Creates the table from `spec` and the input if it is missing, or checks it against
        /// `spec`. A new history table that is given no key takes its [source's](crate::Source::key).
        pub fn table(mut self, spec: $crate::TableSpec) -> Self {
            self.write.spec = spec;
            self
        }

        /// Makes a retry safe: a write whose id the table has seen in its last 10,000 does nothing.
        pub fn load_id(mut self, id: impl Into<String>) -> Self {
            self.write.load_id = Some(id.into());
            self
        }
    };
}
pub(crate) use write_option_methods;
