//! The times and decimals of other crates, which serde writes as text.
//!
//! serde does not say what type a field has, but the compiler does. A type is known by its crate
//! and its own name, which are public and so change only when the crate breaks its users. The
//! modules between the two are private, and are not looked at.

use std::any::type_name;
use std::cell::RefCell;

use serde::de::Visitor;

use crate::values::exact_text;
use crate::{ColumnType, Zone};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Known {
    Date,
    DateTime,
    Instant,
    /// An instant that keeps the name of its zone.
    Zoned,
    /// Our own [`Time`](crate::Time).
    Time,
    Decimal,
}

/// A `Decimal` does not say how many digits follow its point, so its column has room for most.
pub(super) const ANY_DECIMAL: ColumnType = ColumnType::Decimal { precision: 38, scale: 18 };

impl Known {
    /// The type with this name, or the one that it points to or may hold.
    pub fn named(name: &str) -> Option<Self> {
        let path = inner_name(name).split('<').next()?;
        Some(match (crate_of(path), path.rsplit(':').next()?) {
            ("jiff" | "time", "Date") | ("chrono", "NaiveDate") => Self::Date,
            ("jiff", "DateTime") | ("chrono", "NaiveDateTime") => Self::DateTime,
            ("time", "PlainDateTime" | "PrimitiveDateTime") => Self::DateTime,
            ("jiff", "Timestamp") | ("chrono", "DateTime") => Self::Instant,
            ("time", "OffsetDateTime" | "UtcDateTime") => Self::Instant,
            ("jiff", "ZonedDateTime" | "Zoned") => Self::Zoned,
            ("zstore", "Time") => Self::Time,
            ("rust_decimal", "Decimal") => Self::Decimal,
            _ => return None,
        })
    }

    /// The type that a visitor makes, unless it reads a format of the caller's own.
    pub fn made_by<'de, V: Visitor<'de>>() -> Option<Self> {
        thread_local! {
            /// By the address of a visitor's name. Taking names apart is too slow for every value.
            static SEEN: RefCell<Vec<(&'static str, Option<Known>)>> = const { RefCell::new(Vec::new()) };
        }
        let visitor = type_name::<V>();
        SEEN.with_borrow_mut(|seen| {
            let at = seen.iter().position(|&(name, _)| std::ptr::eq(name, visitor));
            let at = at.unwrap_or_else(|| {
                seen.push((visitor, Self::named_by::<V>()));
                seen.len() - 1
            });
            seen[at].1
        })
    }

    fn named_by<'de, V: Visitor<'de>>() -> Option<Self> {
        let (visitor, value) = (type_name::<V>(), type_name::<V::Value>());
        let is_usual = match crate_of(value) {
            "time" => takes_numbers::<V>() || visitor.ends_with("Rfc3339>"),
            own => crate_of(visitor) == own,
        };
        is_usual.then(|| Self::named(value))?
    }

    pub fn column_type(self) -> ColumnType {
        match self {
            Self::Date => ColumnType::Date,
            Self::DateTime => ColumnType::Timestamp,
            Self::Instant | Self::Zoned | Self::Time => ColumnType::Instant(Zone::UTC),
            Self::Decimal => ANY_DECIMAL,
        }
    }
}

/// Whether this is a plain visitor of the crate `time`. Whatever that crate's features, it takes
/// the year, the day of the year and so on as a sequence.
pub(super) fn takes_numbers<'de, V: Visitor<'de>>() -> bool {
    let visitor = type_name::<V>();
    visitor.starts_with("time::") && visitor.contains(type_name::<V::Value>())
}

/// What the crate `time` wrote, which is text or those numbers, or what jiff wrote of a time with a
/// zone, as text that a column reads exactly.
pub(super) fn time_text(written: serde_json::Value, known: Known) -> Option<String> {
    if let serde_json::Value::String(text) = written {
        if known == Known::Zoned {
            return Some(text.parse().map_or(text, |time| exact_text(&time)));
        }
        let is_utc = known == Known::Instant && text.split(' ').count() == 2;
        return Some(if is_utc { text + "Z" } else { text });
    }
    let numbers: Vec<i32> = serde_json::from_value(written).ok()?;
    let part = |at: usize| numbers.get(at).copied().unwrap_or(0);
    let first = jiff::civil::Date::new(part(0).max(0).try_into().ok()?, 1, 1).ok()?;
    let date = first.with().day_of_year(part(1) as i16).build().ok().filter(|_| part(0) > 0)?;
    let time = jiff::civil::Time::new(part(2) as i8, part(3) as i8, part(4) as i8, part(5)).ok()?;
    let offset = jiff::SignedDuration::from_secs((part(6) * 3600 + part(7) * 60 + part(8)).into());
    Some(match known {
        Known::Date => date.to_string(),
        Known::DateTime => date.to_datetime(time).to_string(),
        _ => format!("{}Z", date.to_datetime(time).checked_sub(offset).ok()?),
    })
}

/// The column for a field of this type, where the name alone tells.
pub(super) fn column_for(name: &str) -> Option<ColumnType> {
    Some(match inner_name(name) {
        "bool" => ColumnType::Bool,
        "i8" | "i16" | "i32" | "i64" | "isize" | "u8" | "u16" | "u32" => ColumnType::Int,
        "u64" | "usize" => ColumnType::UNSIGNED,
        "i128" | "u128" => ColumnType::Decimal { precision: 38, scale: 0 },
        "f32" | "f64" => ColumnType::Float,
        other => Known::named(other)?.column_type(),
    })
}

/// A type's name without the references, pointers and options around it.
pub(super) fn inner_name(mut name: &str) -> &str {
    loop {
        name = name.trim_start_matches('&').trim_start_matches("mut ");
        let Some((outer, rest)) = name.split_once('<') else { return name };
        match (crate_of(outer), outer.rsplit(':').next()) {
            ("core" | "alloc", Some("Option" | "Box" | "Rc" | "Arc")) => {
                name = rest.strip_suffix('>').unwrap_or(rest);
            }
            _ => return name,
        }
    }
}

/// A type that is declared inside a trait's method is named as in `<jiff::Date as Trait>::…`.
pub(super) fn crate_of(name: &str) -> &str {
    name.trim_start_matches('<').split(':').next().unwrap_or(name)
}
