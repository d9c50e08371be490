//! What makes a struct a request.
//!
//! An option is defined once, as a field inside [`request!`]. Its name is its key in serde and,
//! with `-` for `_`, its flag, and its comment is its help. `parse` reads its value from text, and
//! `given` from whatever serde brings. `rules` holds what must be true between options.

mod define;
mod given;
pub mod parse;
mod rules;
mod sections;

pub(crate) use define::{Member, Slot, deserialize, request};
pub(crate) use given::from_text;
pub use parse::{Columns, Memory, Part, Percent, Threads};
pub(crate) use rules::Rule;
pub use sections::Sections;
use serde::de::DeserializeOwned;
use zstore::{Remedy, Result};

/// An operation's options, or a group of them.
///
/// In serde it is one flat map, however its groups nest. An absent or null option has its default,
/// an unknown one is refused, and a list may be given as one string, written as for its flag.
pub trait Request: Clone + Default + DeserializeOwned {
    /// Every option, with those of its groups.
    fn fields(&self) -> Vec<Field>;

    /// Checks the rules between its options. Running it does this too. Deserializing does not, so
    /// that the caller may first fill in more, such as the table.
    fn check(&self) -> Result<()>;
}

/// One option of a [`Request`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Field {
    /// Its key, such as `on_empty`.
    pub name: &'static str,
    /// What it means.
    pub help: &'static str,
    /// Whether it has a value; for a switch, whether it is on.
    pub is_given: bool,
    /// Whether it is text that cannot be left out.
    is_required: bool,
    is_url: bool,
}

impl Field {
    pub(crate) fn remedy(&self) -> Remedy {
        Remedy::of_option(self.name, self.name)
    }
}

pub(crate) fn fields(request: &impl Member) -> Vec<Field> {
    let mut fields = Vec::new();
    request.list(Slot::WHOLE, &mut fields, &mut Vec::new());
    fields
}

pub(crate) fn check(request: &impl Member) -> Result<()> {
    let (mut fields, mut rules) = (Vec::new(), Vec::new());
    request.list(Slot::WHOLE, &mut fields, &mut rules);
    rules::check(&fields, &rules)
}
