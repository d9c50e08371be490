//! Where a source's warnings go, and how their remedies are spelled.

use std::fmt;
use std::sync::Arc;

use zstore::{Message, Remedy};

/// How the caller writes remedies, for text that is handed out.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spell(pub fn(&Remedy) -> String);

impl Spell {
    pub fn text(self, message: &Message) -> String {
        message.spelled(self.0)
    }
}

impl Default for Spell {
    fn default() -> Self {
        Self(Remedy::to_string)
    }
}

#[derive(Clone)]
pub(crate) struct Warnings(Arc<dyn Fn(&str) + Send + Sync>);

impl Warnings {
    pub fn new(sink: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self(Arc::new(sink))
    }

    pub fn warn(&self, message: &str) {
        (self.0)(message);
    }
}

impl fmt::Debug for Warnings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Warnings").finish_non_exhaustive()
    }
}
