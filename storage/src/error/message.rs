//! Sentences with remedies in them.

use std::fmt;

use super::Remedy;

/// Text for people, in which each [`Remedy`] is still data. It displays with Rust's spelling of them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Message(Vec<Part>);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Part {
    Text(String),
    Remedy(Remedy),
}

impl Message {
    /// The options and commands that it names, in order.
    pub fn remedies(&self) -> impl Iterator<Item = &Remedy> {
        self.0.iter().filter_map(|part| match part {
            Part::Remedy(remedy) => Some(remedy),
            Part::Text(_) => None,
        })
    }

    /// The text, with each remedy as `spell` writes it.
    pub fn spelled(&self, spell: impl Fn(&Remedy) -> String) -> String {
        let spelled = |part: &Part| match part {
            Part::Text(text) => text.clone(),
            Part::Remedy(remedy) => spell(remedy),
        };
        self.0.iter().map(spelled).collect()
    }

    /// Adds text, a remedy or another message to its end.
    pub fn push(&mut self, more: impl Into<Message>) {
        self.0.extend(more.into().0);
    }
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self(vec![Part::Text(text)])
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<&String> for Message {
    fn from(text: &String) -> Self {
        text.clone().into()
    }
}

impl From<Remedy> for Message {
    fn from(remedy: Remedy) -> Self {
        Self(vec![Part::Remedy(remedy)])
    }
}

impl From<&Message> for Message {
    fn from(message: &Message) -> Self {
        message.clone()
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelled(Remedy::to_string))
    }
}

/// Joins its parts into a [`Message`]. A string literal is a format, which may name variables; any
/// other part is a [`Remedy`], a `Message` or text.
///
/// Formatting a remedy or a message into text would fix its spelling, so pass those as parts.
#[doc(hidden)]
#[macro_export]
macro_rules! message {
    (@push $message:ident) => {};
    (@push $message:ident $format:literal $(, $($rest:tt)*)?) => {
        $message.push(format!($format));
        $crate::message!(@push $message $($($rest)*)?);
    };
    (@push $message:ident $part:expr $(, $($rest:tt)*)?) => {
        $message.push($part);
        $crate::message!(@push $message $($($rest)*)?);
    };
    ($($parts:tt)+) => {{
        let mut message = $crate::Message::default();
        $crate::message!(@push message $($parts)+);
        message
    }};
}

#[cfg(test)]
mod tests {
    use crate::Remedy;

    #[test]
    fn each_front_end_spells_the_remedies_and_nothing_else() {
        let (file, clear) = ("{--x}.csv", Remedy::of_choice("on_empty", "on_empty", "OnEmpty"));
        let message = message!("{file} has no rows; use ", clear.to("clear"), ", or mend it");
        assert_eq!(
            message.to_string(),
            "{--x}.csv has no rows; use `on_empty(OnEmpty::Clear)`, or mend it"
        );
        let keyword =
            |own: &Remedy| format!("{}={:?}", own.option().unwrap(), own.value().unwrap());
        assert_eq!(
            message.spelled(keyword),
            "{--x}.csv has no rows; use on_empty=\"clear\", or mend it"
        );
    }
}
