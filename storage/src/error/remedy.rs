//! What mends an error, as data that each front end spells in its own way.

use std::fmt;

/// An option with its value, a command, or a command with an option. It displays as the Rust method.
///
/// The `zstore` command spells the option `on_empty` with the value `clear` as `--on-empty clear`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remedy {
    command: Option<&'static str>,
    subject: Option<String>,
    option: Option<&'static str>,
    value: Option<String>,
    method: &'static str,
    /// The enum whose variants are the values.
    choices: Option<&'static str>,
}

impl Remedy {
    /// The command to run, such as `alter` or `stage list`, unless the remedy is for the call that failed.
    pub fn command(&self) -> Option<&'static str> {
        self.command
    }

    /// What the command is to be run on, such as a table's name.
    pub fn subject(&self) -> Option<&str> {
        self.subject.as_deref()
    }

    /// The option to give, named as a request's field: `on_empty`.
    pub fn option(&self) -> Option<&'static str> {
        self.option
    }

    /// The option's value as text, or a word in capitals that stands for one. Choices that
    /// would all do are parted by `|`.
    pub fn value(&self) -> Option<&str> {
        self.value.as_deref()
    }
}

/// For the crates that make errors.
#[doc(hidden)]
impl Remedy {
    pub const fn of_option(option: &'static str, method: &'static str) -> Self {
        Self::new(None, Some(option), method, None)
    }

    pub const fn of_choice(option: &'static str, method: &'static str, of: &'static str) -> Self {
        Self::new(None, Some(option), method, Some(of))
    }

    pub const fn of_command(command: &'static str, method: &'static str) -> Self {
        Self::new(Some(command), None, method, None)
    }

    pub const fn of_command_option(
        command: &'static str,
        option: &'static str,
        method: &'static str,
    ) -> Self {
        Self::new(Some(command), Some(option), method, None)
    }

    const fn new(
        command: Option<&'static str>,
        option: Option<&'static str>,
        method: &'static str,
        choices: Option<&'static str>,
    ) -> Self {
        Self { command, subject: None, option, value: None, method, choices }
    }

    /// The same option, with this value.
    pub fn to(self, value: impl fmt::Display) -> Self {
        Self { value: Some(value.to_string()), ..self }
    }

    /// The same command, run on this subject.
    pub fn on(self, subject: impl fmt::Display) -> Self {
        Self { subject: Some(subject.to_string()), ..self }
    }
}

impl fmt::Display for Remedy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let method = self.method;
        match (self.value(), self.choices) {
            (None, _) => write!(f, "`{method}`"),
            (Some(value), None) => write!(f, "`{method}({value})`"),
            (Some(value), Some(choices)) => {
                let calls = value.split('|').map(|choice| {
                    let mut letters = choice.chars();
                    let initial = String::from_iter(letters.next()).to_uppercase();
                    format!("`{method}({choices}::{initial}{})`", letters.as_str())
                });
                f.write_str(&Vec::from_iter(calls).join(" or "))
            }
        }
    }
}

/// Defines a crate's remedies as constants, and lists them in `ALL`, so that a front end can test
/// that it has each.
#[doc(hidden)]
#[macro_export]
macro_rules! remedies {
    ($($name:ident = $kind:ident($($part:literal),+);)+) => {
        $(pub const $name: $crate::Remedy = $crate::Remedy::$kind($($part),+);)+
        pub const ALL: &[$crate::Remedy] = &[$($name),+];
    };
}
