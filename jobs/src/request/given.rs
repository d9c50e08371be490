//! An option's value as serde brings it, and how each type of field takes that.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use zstore::{Dialect, FillMethod, Filter, OnDuplicate, OnEmpty, Time, TimeType, Value};
use zstore_formats::{Backslashes, DatabaseSource, Format, TotalsRow};

use super::{Columns, Field, Member, Memory, Part, Percent, Rule, Slot, Threads, parse};

pub enum Given {
    Null,
    /// Also a number or a boolean, as it would be typed.
    Text(String),
    /// Also a map, as its entries.
    List(Vec<Given>),
    Entry(String, Box<Given>),
}

impl Given {
    fn text(self) -> Result<String, String> {
        match self {
            Self::Text(text) => Ok(text),
            _ => Err("write one value".into()),
        }
    }

    fn items(self) -> Vec<Self> {
        match self {
            Self::List(items) => items,
            one => vec![one],
        }
    }
}

/// The type of an option.
pub trait FromGiven: Sized {
    /// Whether a request is incomplete without it.
    const IS_REQUIRED: bool = false;

    fn from_given(given: Given) -> Result<Self, String>;

    fn is_given(&self) -> bool {
        true
    }

    fn is_url(&self) -> bool {
        false
    }
}

/// A field's default.
pub fn from_text<T: FromGiven>(text: &str) -> T {
    T::from_given(Given::Text(text.into())).expect("a default is valid")
}

impl<T: FromGiven> Member for T {
    fn list(&self, slot: Slot, fields: &mut Vec<Field>, _: &mut Vec<Rule>) {
        let (name, help, is_required) = (slot.name(), slot.help.trim(), T::IS_REQUIRED);
        fields.push(Field {
            name,
            help,
            is_given: self.is_given(),
            is_required,
            is_url: self.is_url(),
        });
    }

    fn read<'de, A: MapAccess<'de>>(
        &mut self,
        slot: Slot,
        key: &str,
        map: &mut A,
    ) -> Result<(), A::Error> {
        if key != slot.name() {
            return Ok(());
        }
        map.next_value_seed(Setting(self, slot))
    }
}

/// An option to set. A bad value fails while it is read, so the format knows its line.
struct Setting<'a, T>(&'a mut T, Slot);

impl<'de, T: FromGiven> DeserializeSeed<'de> for Setting<'_, T> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        let Self(option, slot) = self;
        let given = match Given::deserialize(from)? {
            Given::Null => return Ok(()),
            Given::Text(text) if slot.splits() => {
                Given::List(text.split(',').map(|item| Given::Text(item.into())).collect())
            }
            given => given,
        };
        *option = T::from_given(given)
            .map_err(|problem| de::Error::custom(format!("`{}`: {problem}", slot.name())))?;
        Ok(())
    }
}

fn parsed<T, E: fmt::Display>(
    given: Given,
    parse: impl FnOnce(&str) -> Result<T, E>,
) -> Result<T, String> {
    parse(&given.text()?).map_err(|problem| problem.to_string())
}

macro_rules! written_as_text {
    ($($($type:ty),+ => $parse:expr;)+) => {$($(
        impl FromGiven for $type {
            fn from_given(given: Given) -> Result<Self, String> {
                parsed(given, $parse)
            }
        }
    )+)+};
}

written_as_text! {
    u32, u64, usize, Time, TimeType, Filter, Format, Memory, Percent, Threads => str::parse;
    OnEmpty, OnDuplicate, FillMethod, Dialect, Backslashes, TotalsRow => parse::word;
    Duration => zstore::parse_duration;
    char => parse::delimiter;
}

impl FromGiven for bool {
    fn from_given(given: Given) -> Result<Self, String> {
        parsed(given, |text| text.parse().map_err(|_| "write true or false"))
    }

    fn is_given(&self) -> bool {
        *self
    }
}

impl FromGiven for String {
    const IS_REQUIRED: bool = true;

    fn from_given(given: Given) -> Result<Self, String> {
        given.text()
    }

    fn is_given(&self) -> bool {
        !self.is_empty()
    }

    fn is_url(&self) -> bool {
        DatabaseSource::is_url(self)
    }
}

impl FromGiven for PathBuf {
    const IS_REQUIRED: bool = true;

    fn from_given(given: Given) -> Result<Self, String> {
        given.text().map(Self::from)
    }

    fn is_given(&self) -> bool {
        !self.as_os_str().is_empty()
    }
}

impl FromGiven for Value {
    fn from_given(given: Given) -> Result<Self, String> {
        match given {
            Given::Null => Ok(Self::Null),
            given => parsed(given, parse::value),
        }
    }
}

impl FromGiven for Columns {
    fn from_given(given: Given) -> Result<Self, String> {
        let mut columns = Vec::new();
        for item in given.items() {
            let item = match item {
                Given::Entry(name, own) => Given::Text(format!("{name}:{}", own.text()?)),
                item => item,
            };
            columns.extend(parsed(item, str::parse::<Self>)?.0);
        }
        Ok(Self(columns))
    }
}

impl FromGiven for Part {
    fn from_given(given: Given) -> Result<Self, String> {
        match given {
            Given::Entry(column, value) => {
                Ok(Self { column, value: Some(Value::from_given(*value)?) })
            }
            given => parsed(given, str::parse),
        }
    }
}

impl FromGiven for (String, String) {
    fn from_given(given: Given) -> Result<Self, String> {
        match given {
            Given::Entry(from, to) => Ok((from, to.text()?)),
            given => parsed(given, parse::pair),
        }
    }
}

impl FromGiven for (String, Duration) {
    fn from_given(given: Given) -> Result<Self, String> {
        match given {
            Given::Entry(name, duration) => Ok((name, Duration::from_given(*duration)?)),
            _ => Err("write a duration for each name, as in orders = \"400d\"".into()),
        }
    }
}

impl FromGiven for (String, Value) {
    fn from_given(given: Given) -> Result<Self, String> {
        match given {
            Given::Entry(column, value) => Ok((column, Value::from_given(*value)?)),
            given => parsed(given, parse::named_value),
        }
    }
}

impl<T: FromGiven> FromGiven for Option<T> {
    fn from_given(given: Given) -> Result<Self, String> {
        T::from_given(given).map(Some)
    }

    fn is_given(&self) -> bool {
        self.is_some()
    }

    fn is_url(&self) -> bool {
        self.as_ref().is_some_and(T::is_url)
    }
}

impl<T: FromGiven> FromGiven for Vec<T> {
    fn from_given(given: Given) -> Result<Self, String> {
        given.items().into_iter().map(T::from_given).collect()
    }

    fn is_given(&self) -> bool {
        !self.is_empty()
    }
}

impl<'de> Deserialize<'de> for Given {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(Any)
    }
}

struct Any;

macro_rules! visit_as_text {
    ($($method:ident($type:ty)),+) => {$(
        fn $method<E: de::Error>(self, value: $type) -> Result<Given, E> {
            Ok(Given::Text(value.to_string()))
        }
    )+};
}

impl<'de> Visitor<'de> for Any {
    type Value = Given;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("text, a number, a boolean, a list or a map")
    }

    visit_as_text!(
        visit_str(&str),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64)
    );

    fn visit_unit<E: de::Error>(self) -> Result<Given, E> {
        Ok(Given::Null)
    }

    fn visit_none<E: de::Error>(self) -> Result<Given, E> {
        Ok(Given::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Given, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Given::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Given, A::Error> {
        let mut entries = Vec::new();
        while let Some((key, value)) = map.next_entry()? {
            entries.push(Given::Entry(key, Box::new(value)));
        }
        Ok(Given::List(entries))
    }
}
