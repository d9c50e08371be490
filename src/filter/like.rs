//! The patterns of `LIKE`.

use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder};
use memchr::memmem::Finder;
use zstore_storage::FlatStrings;

/// The runs between a pattern's `%` signs. There is always one.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Pattern(Vec<Run>);

#[derive(Clone, Debug, Default, PartialEq)]
struct Run {
    /// The texts between its `_` signs.
    texts: Vec<Vec<u8>>,
    characters: usize,
}

impl Pattern {
    pub fn new(pattern: &str, escape: Option<char>) -> Result<Self, String> {
        let (mut runs, mut run, mut text) = (Vec::new(), Run::default(), String::new());
        let mut characters = pattern.chars();
        loop {
            let next = characters.next();
            match next {
                Some(_) if next == escape => text.push(
                    characters.next().ok_or("the LIKE pattern ends in its ESCAPE character")?,
                ),
                Some('%' | '_') | None => {
                    run.characters += text.chars().count() + usize::from(next == Some('_'));
                    run.texts.push(std::mem::take(&mut text).into_bytes());
                    if next != Some('_') {
                        runs.push(std::mem::take(&mut run));
                    }
                }
                Some(character) => text.push(character),
            }
            if next.is_none() {
                return Ok(Self(runs));
            }
        }
    }

    /// What every match starts with.
    pub fn prefix(&self) -> &[u8] {
        &self.0[0].texts[0]
    }

    /// Which of `rows` match. Where the pattern has text between two `%`, all the rows are searched
    /// for it as one string, and only those in which it starts are looked at.
    pub fn matches_among(&self, rows: &FlatStrings) -> BooleanBuffer {
        let middle = self.0.get(1..self.0.len() - 1).unwrap_or_default();
        let longest = middle.iter().flat_map(|run| &run.texts).max_by_key(|text| text.len());
        let Some(needle) = longest.filter(|text| !text.is_empty()) else {
            return BooleanBuffer::collect_bool(rows.len(), |row| self.matches(rows.get(row)));
        };
        let is_all = matches!(&self.0[..], [first, only, last]
            if first.characters + last.characters == 0 && only.texts.len() == 1);
        let (finder, offsets) = (Finder::new(needle), rows.offsets());
        let bytes = &rows.buffer()[..offsets[rows.len()] as usize];
        let (mut found, mut row) = (BooleanBufferBuilder::new(rows.len()), 0);
        found.append_n(rows.len(), false);
        while let Some(ahead) = finder.find(&bytes[offsets[row] as usize..]) {
            let start = offsets[row] + ahead as i64;
            while offsets[row + 1] <= start {
                row += 1;
            }
            let is_inside = start + needle.len() as i64 <= offsets[row + 1];
            found.set_bit(row, is_inside && (is_all || self.matches(rows.get(row))));
            row += 1;
        }
        found.finish()
    }

    /// Each run has a fixed number of characters, so its earliest place is as good as any later
    /// one, and nothing is tried twice.
    pub fn matches(&self, text: &[u8]) -> bool {
        let Some(mut rest) = self.0[0].strip(text) else { return false };
        let Some((last, middle)) = self.0[1..].split_last() else { return rest.is_empty() };
        for run in middle {
            let Some(after) = starts(rest).find_map(|at| run.strip(&rest[at..])) else {
                return false;
            };
            rest = after;
        }
        starts(rest).nth_back(last.characters).is_some_and(|at| last.strip(&rest[at..]).is_some())
    }
}

impl Run {
    /// What follows this run, if `text` starts with it.
    #[inline]
    fn strip<'a>(&self, text: &'a [u8]) -> Option<&'a [u8]> {
        let (first, others) = self.texts.split_first()?;
        // Most places fail on their first byte, which is cheaper than a call to compare.
        if first.first().is_some_and(|byte| text.first() != Some(byte)) {
            return None;
        }
        others.iter().try_fold(text.strip_prefix(&first[..])?, |rest, next| {
            rest[starts(rest).nth(1)?..].strip_prefix(&next[..])
        })
    }
}

/// Where each character of UTF-8 text starts, and then its end.
#[inline]
fn starts(text: &[u8]) -> impl DoubleEndedIterator<Item = usize> {
    (0..text.len() + 1).filter(|&at| text.get(at).is_none_or(|byte| byte & 0xc0 != 0x80))
}

#[cfg(test)]
mod tests {
    use zstore_storage::{Cell, Layout, Values, Vector};

    use super::Pattern;

    /// Every string of up to four of `letters`.
    fn words(letters: &str) -> Vec<String> {
        let mut all = vec![String::new()];
        for at in 0.. {
            let Some(word) = all.get(at).filter(|word| word.chars().count() < 4).cloned() else {
                break;
            };
            all.extend(letters.chars().map(|letter| format!("{word}{letter}")));
        }
        all
    }

    #[test]
    fn a_search_of_all_rows_finds_those_that_match_alone() {
        let texts = words("aé");
        let cells = texts.iter().chain(&texts).map(|text| Cell::Bytes(text.as_bytes()));
        let vector = Vector::from_cells(Layout::Bytes, cells).slice(3..50);
        let Values::Bytes(strings) = vector.values() else { panic!("they are strings") };
        let rows = strings.to_flat();
        for text in words("aé%_").iter().flat_map(|word| [word.clone(), format!("%{word}%")]) {
            let pattern = Pattern::new(&text, None).unwrap();
            let alone = (0..rows.len()).map(|row| pattern.matches(rows.get(row)));
            assert!(pattern.matches_among(&rows).iter().eq(alone), "{text}");
        }
    }
}
