//! Noticing a column that may not be what its JSON says. With no schema, Debezium's dates and times
//! look like integers, and its decimals and bytes like strings.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

/// The words by which a name says that its column holds a time.
const TIME_WORDS: &[&str] = &[
    "at",
    "birth",
    "birthdate",
    "birthday",
    "born",
    "created",
    "date",
    "datetime",
    "day",
    "dob",
    "dt",
    "due",
    "expires",
    "expiry",
    "modified",
    "on",
    "since",
    "time",
    "timestamp",
    "ts",
    "until",
    "updated",
];
/// The last words of names whose numbers say nothing by their size.
const LABEL_WORDS: &[&str] =
    &["by", "code", "count", "id", "key", "ms", "no", "number", "seconds", "zip"];

/// What a value may stand for.
#[derive(Clone, Copy)]
pub(super) enum Guise {
    Date,
    Timestamp,
    Base64,
}

impl Guise {
    /// In words, with the type that would read it so and the one that takes it as it is.
    pub fn choices(self) -> (&'static str, [&'static str; 2]) {
        match self {
            Self::Date => ("a date, in days since 1970", ["date", "int"]),
            Self::Timestamp => ("a time", ["timestamp", "int"]),
            Self::Base64 => ("a decimal or bytes, in base64", ["decimal(18,SCALE)", "string"]),
        }
    }
}

/// What a column's values have shown so far.
#[derive(Clone, Copy, Default)]
pub(super) enum Doubt {
    #[default]
    Open,
    /// A value looks like this, and none has spoken against it.
    Raised(Guise),
    /// A value can only be what its JSON says.
    Cleared,
}

impl Doubt {
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Open, _) | (_, Self::Cleared) => other,
            _ => self,
        }
    }
}

/// What a column's name says of its integers.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Hint {
    Time,
    Label,
    Nothing,
}

impl Hint {
    pub fn of(name: &str, is_key: bool) -> Self {
        let (mut spaced, mut was_lower) = (String::new(), false);
        for letter in name.chars() {
            spaced.extend((was_lower && letter.is_uppercase()).then_some(' '));
            spaced.extend(letter.to_lowercase());
            was_lower = letter.is_lowercase();
        }
        let mut words = spaced.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
        if words.clone().next_back().is_some_and(|last| LABEL_WORDS.contains(&last)) {
            Self::Label
        } else if words.any(|word| TIME_WORDS.contains(&word) || word.ends_with("date")) {
            Self::Time
        } else if is_key {
            Self::Label
        } else {
            Self::Nothing
        }
    }

    /// What one value shows, which is not NULL.
    pub fn judge(self, json: &str, text: &str) -> Doubt {
        match json.starts_with('"') {
            true => judge_string(text),
            false => text.parse().map_or(Doubt::Cleared, |number| self.judge_integer(number)),
        }
    }

    fn judge_integer(self, number: i64) -> Doubt {
        // From 2000 to 2050, in milli-, micro- or nanoseconds.
        let is_recent = |unit| (946_684_800..2_524_608_000).contains(&(number / unit));
        match (self, number.unsigned_abs()) {
            (Self::Label, _) => Doubt::Cleared,
            (_, 0) | (Self::Time, ..1_000) => Doubt::Open,
            // Up to the year 9999.
            (Self::Time, ..3_000_000) => Doubt::Raised(Guise::Date),
            // Debezium counts no time in seconds.
            (Self::Time, ..10_000_000_000) => Doubt::Open,
            (Self::Time, _) => Doubt::Raised(Guise::Timestamp),
            // From 2010 to 2040.
            _ if (14_610..25_567).contains(&number) => Doubt::Raised(Guise::Date),
            _ if [1_000, 1_000_000, 1_000_000_000].into_iter().any(is_recent) => {
                Doubt::Raised(Guise::Timestamp)
            }
            _ => Doubt::Cleared,
        }
    }
}

/// Any word of four letters is base64, so it takes padding or an odd mix of cases to raise a doubt.
fn judge_string(text: &str) -> Doubt {
    let is_mixed = || {
        text.len() == 4
            && text.bytes().any(|byte| byte.is_ascii_lowercase())
            && text.bytes().skip(1).any(|byte| byte.is_ascii_uppercase())
    };
    match BASE64_STANDARD.decode(text) {
        Err(_) => Doubt::Cleared,
        Ok(_) if text.ends_with('=') || is_mixed() => Doubt::Raised(Guise::Base64),
        Ok(_) => Doubt::Open,
    }
}
