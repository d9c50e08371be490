//! The number formats that change how a cell is read.

/// A format for which calamine's reading of a cell is not what the sheet shows.
#[derive(Clone)]
pub(super) enum NumberFormat {
    /// A code, such as `00000` or `000-0000`.
    Padded(String),
    /// A number with a unit, such as `0 kg`, whose letters could be taken for those of a date.
    WithUnit,
}

impl NumberFormat {
    pub fn of(code: &str) -> Option<Self> {
        let first = code.split(';').next().unwrap_or_default();
        let mask = first.replace(['\\', '"'], "");
        if mask.starts_with("00") && mask.ends_with('0') && mask.chars().all(|c| "0- ".contains(c))
        {
            return Some(Self::Padded(mask));
        }
        let symbols = symbols(first).to_ascii_lowercase().replace("e+", "").replace("e-", "");
        // The only digits of a time are the fraction of its seconds.
        let has_digits =
            symbols.split("s.0").next().is_some_and(|own| own.contains(['0', '#', '?']));
        (has_digits && symbols.contains(|c: char| c.is_ascii_alphabetic()))
            .then_some(Self::WithUnit)
    }

    /// The text of a whole number that is not negative, if this format pads it.
    pub fn padded(&self, number: f64) -> Option<String> {
        let Self::Padded(mask) = self else { return None };
        if number < 0.0 || number.fract() != 0.0 {
            return None;
        }
        let places = mask.matches('0').count();
        let digits = format!("{:0places$.0}", number.abs());
        let (extra, digits) = digits.split_at(digits.len() - places);
        let mut digits = digits.chars();
        let shown = mask.chars().filter_map(|c| if c == '0' { digits.next() } else { Some(c) });
        Some(extra.chars().chain(shown).collect())
    }
}

/// A format without its quoted text, its escaped characters and what stands in brackets.
fn symbols(code: &str) -> String {
    let (mut symbols, mut rest) = (String::new(), code.chars());
    while let Some(character) = rest.next() {
        match character {
            '"' => _ = rest.find(|&c| c == '"'),
            '[' => _ = rest.find(|&c| c == ']'),
            '\\' | '_' | '*' => _ = rest.next(),
            _ => symbols.push(character),
        }
    }
    symbols
}
