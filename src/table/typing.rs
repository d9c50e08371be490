//! How a column came by its type, which decides what a later load may do to it.

use crate::ColumnType;
use crate::values::Codes;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Typing {
    /// A caller named the type. It never changes by itself, and reads `007` as 7.
    Declared,
    /// It is that of the first values, and widens for later ones.
    Inferred,
    /// The column has had no values, and is a string until it gets some.
    Pending,
    /// Version 1 did not say. The type may have been declared, so it never widens, and may have been
    /// inferred, so it takes no codes.
    Unrecorded,
}

impl Typing {
    /// What comes before the type's stored name.
    pub(super) fn prefix(self) -> &'static str {
        match self {
            Self::Declared => "declared ",
            Self::Inferred => "inferred ",
            Self::Pending => "pending ",
            Self::Unrecorded => "",
        }
    }

    /// Splits a stored name.
    pub(super) fn of_name(name: &str) -> (Self, &str) {
        let mut known = [Self::Declared, Self::Inferred, Self::Pending].into_iter();
        let found = known.find_map(|typing| Some((typing, name.strip_prefix(typing.prefix())?)));
        found.unwrap_or((Self::Unrecorded, name))
    }

    pub fn codes(self, column_type: ColumnType, is_key: bool) -> Codes {
        match column_type {
            _ if self == Self::Declared => Codes::Read,
            // A decimal writes `1.10` itself.
            ColumnType::Decimal { .. } => Codes::Refused,
            _ if is_key => Codes::RefusedInKey,
            _ => Codes::Refused,
        }
    }
}
