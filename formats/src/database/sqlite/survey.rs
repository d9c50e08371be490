//! The type of an SQLite column, where each value has its own and the declared one is only a hint.

use zstore::ColumnType;

use crate::database::cell::{DriverValue, Kind};

#[derive(Default)]
pub(super) struct Survey {
    declared: Option<Kind>,
    has_misfit: bool,
    has_ints: bool,
    has_floats: bool,
    has_text: bool,
}

impl Survey {
    pub fn new(declared: Option<&str>) -> Self {
        Self { declared: declared.and_then(declared_kind), ..Self::default() }
    }

    pub fn observe(&mut self, cell: DriverValue) {
        match cell {
            DriverValue::Int(_) => self.has_ints = true,
            DriverValue::Float(_) => self.has_floats = true,
            DriverValue::Text(_) => self.has_text = true,
            DriverValue::Bytes(_) => {}
            _ => return,
        }
        self.has_misfit = self.has_misfit || !self.declared.is_some_and(|kind| holds(kind, cell));
    }

    /// The declared type if it holds every value, and else one that does. Blobs among other values
    /// are left to be refused: as binary, the text beside them would turn into hex.
    pub fn kind(&self) -> Kind {
        if !self.has_misfit {
            return self.declared.unwrap_or(Kind::Text);
        }
        let is_time = matches!(self.declared, Some(Kind::Date | Kind::Timestamp));
        match (self.has_text, self.has_ints, self.has_floats) {
            (true, ..) if is_time => Kind::Untyped,
            (true, ..) => Kind::Text,
            (false, true, true) => Kind::Untyped,
            (false, true, false) => Kind::Int,
            (false, false, true) => Kind::Float,
            (false, false, false) if self.declared == Some(Kind::Text) => Kind::Text,
            (false, false, false) => Kind::Binary,
        }
    }
}

fn holds(kind: Kind, cell: DriverValue) -> bool {
    match (kind, cell) {
        (Kind::Binary, DriverValue::Bytes(_) | DriverValue::Text(_)) => true,
        (_, DriverValue::Bytes(_)) => false,
        (Kind::Text, _) => true,
        (Kind::Bool, _) => cell.to_bool().is_some(),
        (Kind::Int, _) => cell.to_int().is_some(),
        (Kind::Float, _) => cell.to_float().is_some(),
        (Kind::Decimal { precision, scale }, _) => cell.to_decimal(precision, scale).is_some(),
        // SQLite has no dates: they are text or numbers.
        _ => false,
    }
}

/// SQLite's own rules for a column's affinity, in their order, and then the usual other names.
fn declared_kind(name: &str) -> Option<Kind> {
    let name = name.to_ascii_lowercase();
    let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
    Some(match name.parse() {
        _ if has(&["int"]) => Kind::Int,
        _ if has(&["char", "clob", "text"]) => Kind::Text,
        _ if has(&["blob"]) => Kind::Binary,
        Ok(ColumnType::Decimal { precision, scale }) if has(&["("]) => {
            Kind::Decimal { precision, scale }
        }
        _ if has(&["real", "floa", "doub", "numeric", "decimal"]) => Kind::Float,
        _ if has(&["bool"]) => Kind::Bool,
        _ if has(&["datetime", "timestamp"]) => Kind::Timestamp,
        _ if has(&["date"]) => Kind::Date,
        _ => return None,
    })
}
