//! The macro that defines a request.
//!
//! serde's own derive cannot refuse unknown keys once flattened groups nest, and it loses the place
//! of a bad value in them. So each key is handed to the field that owns it as it is read.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, Visitor};

use super::{Field, Request, Rule};

/// Defines a [`Request`]: a struct whose fields are options, or flattened groups of them.
///
/// `arg` and `command` attributes are clap's. `= "text"` after a type is its default. `rules [...]`
/// after the struct lists [`Rule`]s, which may name the options of its groups.
macro_rules! request {
    (@initial) => { Default::default() };
    (@initial $text:tt) => { $crate::request::from_text($text) };
    (
        $(#[doc = $about:tt])*
        $(#[command $command:tt])*
        pub struct $request:ident {$(
            $(#[doc = $help:tt])*
            $(#[arg $arg:tt])*
            $(#[command $flatten:tt])?
            pub $field:ident: $type:ty $(= $default:tt)?,
        )*}
        $(rules [$($rule:ident $names:tt),+ $(,)?])?
    ) => {
        $(#[doc = $about])*
        #[derive(Clone)]
        #[cfg_attr(feature = "clap", derive(clap::Args))]
        $(#[cfg_attr(feature = "clap", command $command)])*
        // The comments are the command's help, which is not Markdown.
        #[allow(rustdoc::broken_intra_doc_links, rustdoc::bare_urls)]
        pub struct $request {$(
            $(#[doc = $help])*
            $(#[cfg_attr(feature = "clap", arg $arg)])*
            $(#[cfg_attr(feature = "clap", arg(default_value = $default))])?
            $(#[allow(missing_docs)] #[cfg_attr(feature = "clap", command $flatten)])?
            pub $field: $type,
        )*}

        impl Default for $request {
            fn default() -> Self {
                Self { $($field: request!(@initial $($default)?),)* }
            }
        }

        // A request may have no fields.
        #[allow(unused_variables)]
        impl $crate::request::Member for $request {
            fn list(
                &self,
                _: $crate::request::Slot,
                fields: &mut Vec<$crate::Field>,
                rules: &mut Vec<$crate::request::Rule>,
            ) {
                $(
                    let slot = $crate::request::Slot {
                        field: stringify!($field),
                        help: concat!($($help),*),
                        flag: "",
                    };
                    $crate::request::Member::list(&self.$field, slot, fields, rules);
                )*
                $(rules.extend([$($crate::request::Rule::$rule $names),+]);)?
            }

            fn read<'de, A: serde::de::MapAccess<'de>>(
                &mut self,
                _: $crate::request::Slot,
                key: &str,
                map: &mut A,
            ) -> std::result::Result<(), A::Error> {
                $(
                    let slot = $crate::request::Slot {
                        field: stringify!($field),
                        help: "",
                        flag: stringify!($($arg)*),
                    };
                    $crate::request::Member::read(&mut self.$field, slot, key, map)?;
                )*
                Ok(())
            }
        }

        impl $crate::Request for $request {
            fn fields(&self) -> Vec<$crate::Field> {
                $crate::request::fields(self)
            }

            fn check(&self) -> zstore::Result<()> {
                $crate::request::check(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $request {
            fn deserialize<D: serde::Deserializer<'de>>(
                from: D,
            ) -> std::result::Result<Self, D::Error> {
                $crate::request::deserialize(from)
            }
        }
    };
}
pub(crate) use request;

/// How a field is declared.
#[derive(Clone, Copy)]
pub struct Slot {
    pub field: &'static str,
    pub help: &'static str,
    /// The text of its `arg` attributes.
    pub flag: &'static str,
}

impl Slot {
    pub const WHOLE: Self = Self { field: "", help: "", flag: "" };

    pub fn name(self) -> &'static str {
        self.field.trim_start_matches("r#")
    }

    /// Whether its flag takes a list with commas.
    pub fn splits(self) -> bool {
        self.flag.contains("value_delimiter")
    }
}

/// A field's type: one option's value, or a group of options.
pub trait Member {
    /// Adds its options and rules to the lists.
    fn list(&self, slot: Slot, fields: &mut Vec<Field>, rules: &mut Vec<Rule>);

    /// Takes the map's next value, if `key` names it or one of its options.
    fn read<'de, A: MapAccess<'de>>(
        &mut self,
        slot: Slot,
        key: &str,
        map: &mut A,
    ) -> Result<(), A::Error>;
}

pub fn deserialize<'de, R: Request + Member, D: Deserializer<'de>>(from: D) -> Result<R, D::Error> {
    from.deserialize_map(Options(PhantomData))
}

struct Options<R>(PhantomData<R>);

impl<'de, R: Request + Member> Visitor<'de> for Options<R> {
    type Value = R;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("options by their names")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<R, A::Error> {
        let mut request = R::default();
        let (fields, mut seen) = (request.fields(), Vec::new());
        while let Some(key) = map.next_key_seed(Key(&fields))? {
            if seen.contains(&key) {
                return Err(de::Error::duplicate_field(key));
            }
            seen.push(key);
            request.read(Slot::WHOLE, key, &mut map)?;
        }
        Ok(request)
    }
}

/// The name of one of these options. Another fails while it is read, so the format knows its line.
struct Key<'a>(&'a [Field]);

impl<'de> DeserializeSeed<'de> for Key<'_> {
    type Value = &'static str;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Self::Value, D::Error> {
        const LEAST_LIKENESS: f64 = 0.6;
        let key: String = serde::Deserialize::deserialize(from)?;
        let likeness = |name: &str| strsim::normalized_damerau_levenshtein(name, &key);
        let names = self.0.iter().map(|field| field.name);
        let hint = match names.max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
            Some(name) if name == key => return Ok(name),
            Some(name) if likeness(name) >= LEAST_LIKENESS => format!("; did you mean `{name}`?"),
            _ => String::new(),
        };
        Err(de::Error::custom(format!("there is no option `{key}`{hint}")))
    }
}
