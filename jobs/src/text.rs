//! Numbers and users' text, as summaries and messages show them.

/// Whether a character would move the cursor, command the terminal or reorder the line.
pub fn is_unsafe(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Spells out every unsafe character, so that `text` stays on one line.
pub fn escape(text: &str) -> String {
    escape_except(text, &[])
}

/// As [`escape`], but for the characters that are `kept`.
pub fn escape_except(text: &str, kept: &[char]) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unsafe(character) && !kept.contains(&character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// `1 file` or `1,024 files`. A name that is no plural, such as `inserted`, stays as it is.
pub fn counted(count: u64, name: &str) -> String {
    let name = name.strip_suffix('s').filter(|_| count == 1).unwrap_or(name);
    let mut digits = count.to_string();
    (1..digits.len()).rev().skip(2).step_by(3).for_each(|at| digits.insert(at, ','));
    format!("{digits} {}", name.replace('_', " "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_to_the_terminal_are_spelled_out() {
        assert_eq!(escape("张\x1b[2J\u{9b}\u{202e}\n"), r"张\u{1b}[2J\u{9b}\u{202e}\n");
    }

    #[test]
    fn counts_are_grouped_in_thousands() {
        let texts = [1, 999, 1000, 123_456, 1_234_567].map(|count| counted(count, "rows"));
        assert_eq!(texts, ["1 row", "999 rows", "1,000 rows", "123,456 rows", "1,234,567 rows"]);
    }
}
