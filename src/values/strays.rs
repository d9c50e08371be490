//! Text that stands where a number or a date was meant: `n/a`, `USD 5`, `31/02/2024`.
//!
//! Among numbers or dates it does not make the column a `string`, as a code or free text does. The
//! column gets their type, and the stray is refused with its place, as it would be on a later day.

use super::cursor::Cursor;
use super::number_text::Bare;

/// The first characters of a spreadsheet's errors, after their `#`.
const SHEET_ERRORS: [&str; 9] =
    ["N/A", "DIV/0", "VALUE!", "REF!", "NAME?", "NUM!", "NULL!", "SPILL!", "WERT!"];
const LONGEST_WORD: usize = 14;

/// Whether `text` says that there is no value, as `n/a`, `-` and `#DIV/0!` do.
pub fn means_missing(text: &str) -> bool {
    let is_mark = |c| matches!(c, '-' | '–' | '—' | '?' | '.' | '…' | '#' | '*' | '/');
    let is_error = |rest: &str| SHEET_ERRORS.iter().any(|error| rest.starts_with(error));
    let mut buffer = [0; LONGEST_WORD];
    let is_word = buffer.get_mut(..text.len()).is_some_and(|word| {
        word.copy_from_slice(text.as_bytes());
        word.make_ascii_lowercase();
        matches!(
            &*word,
            b"n/a"
                | b"na"
                | b"n.a."
                | b"n.a"
                | b"<na>"
                | b"nat"
                | b"n/d"
                | b"n.d."
                | b"k.a."
                | b"null"
                | b"(null)"
                | b"<null>"
                | b"nil"
                | b"none"
                | b"undefined"
                | b"unknown"
                | b"missing"
                | b"(blank)"
                | b"tbd"
                | b"tba"
                | b"pending"
                | b"no data"
                | b"not available"
                | b"not applicable"
        )
    });
    is_word
        || matches!(text, "无" | "暂无" | "未知" | "不明")
        || text.chars().all(is_mark)
        || text.strip_prefix('#').is_some_and(is_error)
}

/// Whether `text` is a number with a currency's name, a unit or a reservation: `USD 5`, `7%`, `<5`.
pub(super) fn is_qualified_number(text: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    let (Some(first), Some(last)) = (text.find(is_digit), text.rfind(is_digit)) else {
        return false;
    };
    let is_sign = |c: char| c.is_whitespace() || matches!(c, '-' | '−' | '(' | ')');
    let is_qualified =
        match [&text[..first], &text[last + 1..]].map(|own| own.trim_matches(is_sign)) {
            ["<" | ">" | "<=" | ">=" | "≤" | "≥" | "~" | "≈" | "about" | "approx." | "ca.", ""] => {
                true
            }
            [
                "",
                "%" | "‰" | "kg" | "g" | "mg" | "lb" | "lbs" | "km" | "m" | "cm" | "mm" | "ml"
                | "pcs" | "°C",
            ] => true,
            [name, ""] | ["", name] => is_currency(name),
            _ => false,
        };
    is_qualified && {
        let bare = Bare::of(&text[first..=last]);
        bare.read(b'.').or_else(|_| bare.read(b',')).is_ok()
    }
}

fn is_currency(name: &str) -> bool {
    matches!(
        name,
        "USD"
            | "EUR"
            | "GBP"
            | "JPY"
            | "CNY"
            | "RMB"
            | "CHF"
            | "CAD"
            | "AUD"
            | "NZD"
            | "HKD"
            | "SGD"
            | "INR"
            | "KRW"
            | "SEK"
            | "NOK"
            | "DKK"
            | "PLN"
            | "CZK"
            | "HUF"
            | "RUB"
            | "TRY"
            | "BRL"
            | "MXN"
            | "ZAR"
            | "AED"
            | "usd"
            | "eur"
            | "US$"
            | "R$"
            | "A$"
            | "C$"
            | "HK$"
            | "kr"
            | "kr."
            | "zł"
            | "Kč"
            | "Rs"
            | "Rs."
            | "元"
            | "円"
    )
}

/// Whether `text` is laid out as a date, with or without a time: `31/02/2024`, `0000-00-00`.
pub(super) fn is_shaped_like_date(text: &str) -> bool {
    let mut cursor = Cursor(text.as_bytes());
    let mut shape = || {
        let is_year_first = cursor.digits_ahead() == 4;
        cursor.number(1, if is_year_first { 4 } else { 2 })?;
        // 2024.13.1 is a version.
        let separator = cursor.one_of(if is_year_first { b"-/" } else { b"-/." })?;
        cursor.number(1, 2)?;
        cursor.one_of(&[separator])?;
        if is_year_first { cursor.number(1, 2) } else { cursor.number(4, 4) }
    };
    shape().is_some()
        && match cursor.0 {
            [] => true,
            [b' ' | b'T', time @ ..] => time.iter().all(|byte| b"0123456789:.+- Z".contains(byte)),
            _ => false,
        }
}
