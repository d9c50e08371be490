//! From a load's sequence columns to sequences as they are stored: a word and a rest, which sort as
//! the columns do.

use arrow_buffer::BooleanBuffer;
use zstore_storage::{Cell, Layout, Strings, Values, Vector, VectorBuilder};

use crate::history::sequences::{SequenceKind, SequencePart};
use crate::input::{Fitted, Header};
use crate::values::{Misfit, shorten, write_ordered};
use crate::{Column, ColumnType, Result};

/// The columns that give a load's rows their sequences. There may be none.
#[derive(Default)]
pub(super) struct Sequencer {
    /// As the input is asked for them.
    pub columns: Vec<Column>,
    parts: Vec<SequencePart>,
}

/// The sequences of some rows. A row whose word is NULL has none.
pub(super) struct Sequences {
    pub words: Vector,
    pub rests: Option<Vector>,
}

impl Sequences {
    /// One word for all the rows, or none.
    pub fn repeated(word: Option<i64>, rows: usize) -> Self {
        let words =
            word.map_or_else(|| Vector::null(Layout::Word, rows), |word| vec![word; rows].into());
        Self { words, rests: None }
    }

    pub fn rests(&self) -> Vector {
        self.rests.clone().unwrap_or_else(|| Vector::null(Layout::Bytes, self.words.len()))
    }
}

impl Sequencer {
    /// Adds a column that the input `has` in some type. Times are read as `instants`.
    pub fn add(
        &mut self,
        header: &Header,
        name: &str,
        has: Option<ColumnType>,
        instants: ColumnType,
    ) -> Result<()> {
        use ColumnType::{Binary, Date, Decimal, Float, Instant, Int, String, Timestamp};
        let part = match has {
            Some(Date | Timestamp | Instant(_)) => SequencePart::Time,
            Some(Binary) => SequencePart::Text,
            Some(String) => part_in_text(header, name)?,
            _ => SequencePart::Number,
        };
        let read_as = match (part, has) {
            (SequencePart::Time, _) => instants,
            (_, Some(Binary)) => Binary,
            (_, Some(String | Float | Decimal { .. })) => String,
            _ => Int,
        };
        self.columns.push(Column::new(name, read_as));
        self.parts.push(part);
        Ok(())
    }

    /// Makes a sequence of one column of times keep their digits past the microsecond, if it has any.
    pub fn keep_nanoseconds(&mut self, header: &Header) {
        if let ([SequencePart::Time], [times]) = (&self.parts[..], &self.columns[..])
            && header.has_nanoseconds(times.name())
        {
            self.columns.push(Column::new(times.name(), ColumnType::Int));
        }
    }

    /// With no columns, a sequence can only be a load's time of day.
    pub fn kind(&self) -> SequenceKind {
        if self.parts.is_empty() { SequenceKind::Time } else { SequenceKind::of(&self.parts) }
    }

    pub fn has_rests(&self) -> bool {
        self.columns.len() > 1
            || self.columns.iter().any(|c| c.column_type().layout() != Layout::Word)
    }

    /// Notes the cells that should be numbers and are not. The columns stand in `fitted` from `first` on.
    pub fn find_misfits(&self, fitted: &mut Fitted, first: usize) {
        for (&part, at) in self.parts.iter().zip(first..) {
            if part != SequencePart::Number || fitted.columns[at].layout() != Layout::Bytes {
                continue;
            }
            let misfit = |(row, cell)| match cell {
                Cell::Bytes(text) if Number::parse(text).is_none() => Some(Misfit::of_column(
                    row,
                    shorten(&String::from_utf8_lossy(text)),
                    "is not an integer or an LSN".into(),
                )),
                _ => None,
            };
            let misfits = fitted.columns[at].cells().enumerate().filter_map(misfit).collect();
            fitted.add_misfits(at, misfits);
        }
    }

    /// `columns` are at least one.
    pub fn sequences(&self, columns: &[Vector]) -> Sequences {
        if !self.has_rests() {
            return Sequences { words: columns[0].clone(), rests: None };
        }
        let (rows, kind) = (columns[0].len(), self.kind());
        let (mut words, mut offsets) = (VectorBuilder::new(Layout::Word), vec![0; rows + 1]);
        words.reserve(rows, 0);
        // Each rest is written after the one before it.
        let mut rest = Vec::with_capacity(columns.iter().map(Vector::size_bytes).sum());
        for (row, end) in offsets[1..].iter_mut().enumerate() {
            let word = if kind == SequenceKind::Number {
                let number = Number::of(columns[0].cell(row));
                number
                    .iter()
                    .filter(|own| !own.digits.is_empty())
                    .for_each(|own| own.write_digits(&mut rest));
                number.map(|own| own.word)
            } else if kind == SequenceKind::Time {
                let nanoseconds = Some(columns[1].cell(row)).filter(|own| own.word() > Some(0));
                nanoseconds.into_iter().for_each(|own| write_ordered(own, &mut rest));
                columns[0].cell(row).word()
            } else if columns.iter().all(|column| column.is_null(row)) {
                None
            } else {
                self.write_parts(columns.iter().map(|column| column.cell(row)), &mut rest);
                Some(0)
            };
            words.push(word.map_or(Cell::Null, Cell::Word));
            *end = rest.len() as i64;
        }
        let has_rest = BooleanBuffer::collect_bool(rows, |row| offsets[row] < offsets[row + 1]);
        let rests = Values::Bytes(Strings::new(offsets.into(), rest.into()));
        Sequences { words: words.finish(), rests: Some(Vector::new(rests, Some(has_rest.into()))) }
    }

    #[inline]
    fn write_parts<'a>(&self, cells: impl Iterator<Item = Cell<'a>>, rest: &mut Vec<u8>) {
        for (cell, &part) in cells.zip(&self.parts) {
            if part != SequencePart::Number {
                write_ordered(cell, rest);
                continue;
            }
            let number = Number::of(cell);
            write_ordered(number.as_ref().map_or(Cell::Null, |own| Cell::Word(own.word)), rest);
            number.iter().filter(|own| own.word == i64::MAX).for_each(|own| own.write_digits(rest));
        }
    }
}

/// What a column of strings holds. A few bad cells among numbers or times do not make it text, in
/// which 10 would come before 9: they are the ones to blame. Hex of one width may have any digits.
fn part_in_text(header: &Header, name: &str) -> Result<SequencePart> {
    let (mut has_number, mut has_other, mut width, mut has_one_width) = (false, false, None, true);
    header.visit_texts(name, |text| {
        let is_fraction =
            || str::from_utf8(text).is_ok_and(|own| own.trim().parse().is_ok_and(f64::is_finite));
        let is_number = Number::parse(text).is_some() || is_fraction();
        (has_number, has_other) = (has_number || is_number, has_other || !is_number);
        has_one_width &= *width.get_or_insert(text.len()) == text.len();
    })?;
    Ok(if has_other && header.has_timestamps(name)? {
        SequencePart::Time
    } else if has_other && (!has_number || has_one_width) {
        SequencePart::Text
    } else {
        SequencePart::Number
    })
}

/// An integer of any size. One that is too large for a word has the largest, and its digits.
#[derive(Debug, PartialEq)]
struct Number {
    word: i64,
    digits: String,
}

impl Number {
    fn of(cell: Cell) -> Option<Self> {
        match cell {
            Cell::Bytes(text) => Self::parse(text),
            _ => cell.word().map(|word| Self { word, digits: String::new() }),
        }
    }

    /// Digits, or PostgreSQL's spelling of a position in its log: two halves in hex.
    fn parse(text: &[u8]) -> Option<Self> {
        let text = str::from_utf8(text).ok()?.trim();
        if let Some((high, low)) = text.split_once('/') {
            let half = |hex| u32::from_str_radix(hex, 16).ok().map(u64::from);
            return Self::parse((half(high)? << 32 | half(low)?).to_string().as_bytes());
        }
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        if fraction.bytes().any(|digit| digit != b'0') {
            return None;
        }
        if let Ok(word) = whole.parse() {
            return Some(Self { word, digits: String::new() });
        }
        let digits = whole.strip_prefix('+').unwrap_or(whole).trim_start_matches('0');
        let is_number = !digits.is_empty() && digits.bytes().all(|digit| digit.is_ascii_digit());
        is_number.then(|| Self { word: i64::MAX, digits: digits.into() })
    }

    fn write_digits(&self, rest: &mut Vec<u8>) {
        write_ordered(Cell::Word(self.digits.len() as i64), rest);
        write_ordered(Cell::Bytes(self.digits.as_bytes()), rest);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RISING: [&str; 10] = [
        "-5",
        "009",
        "10.00",
        "0/16B3748",
        "F/16B3748",
        "10/2",
        "9223372036854775807",
        "9223372036854775808",
        "FFFFFFFF/0",
        "100000000000000000000000000000000000000000000",
    ];

    fn sequences(parts: &[SequencePart]) -> Sequences {
        let columns = parts.iter().map(|_| Column::new("n", ColumnType::String)).collect();
        let texts =
            Vector::from_cells(Layout::Bytes, RISING.map(|text| Cell::Bytes(text.as_bytes())));
        Sequencer { columns, parts: parts.into() }.sequences(&vec![texts; parts.len()])
    }

    #[test]
    fn numbers_of_any_size_and_spelling_keep_their_order() {
        for parts in [&[SequencePart::Number][..], &[SequencePart::Number, SequencePart::Text]] {
            let Sequences { words, rests } = sequences(parts);
            let rests = rests.unwrap();
            assert!(words.cells().zip(rests.cells()).is_sorted_by(|a, b| a < b), "{parts:?}");
            for rest in rests.cells() {
                let Cell::Bytes(rest) = rest else { continue };
                assert_eq!(
                    SequenceKind::of(parts).convert_rest(rest, |time| time + 1).unwrap(),
                    rest
                );
            }
        }
    }

    #[test]
    fn other_text_is_no_number() {
        for text in ["", "1.5", "1e5", "x", "0/G", "1/2/3", "100000000/0", "-99999999999999999999"]
        {
            assert_eq!(Number::parse(text.as_bytes()), None, "{text}");
        }
    }
}
