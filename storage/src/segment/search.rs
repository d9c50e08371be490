//! Finding keys in a part that is sorted by them.

use std::cmp::Ordering;
use std::ops::Range;

use super::stored_keys::StoredKeys;
use super::{Field, Part};
use crate::{Batch, Cell, Result};

/// Rows that hold a sought key. Both lists rise, the positions strictly.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Matches {
    /// For each row, which of the sought keys it holds.
    pub keys: Vec<u32>,
    /// Each row's position.
    pub positions: Vec<u64>,
}

impl Matches {
    /// Adds rows that hold `key`, and lie after all the others.
    #[inline]
    pub fn push(&mut self, key: usize, positions: Range<u64>) {
        for position in positions {
            self.keys.push(key as u32);
            self.positions.push(position);
        }
    }
}

impl Part {
    /// The first position whose `fields` are not less than `row` of `keys`.
    pub fn lower_bound(&self, fields: &[Field], keys: &Batch, row: usize) -> Result<u64> {
        let block = self.first_block_reaching(0, fields, keys, row)?;
        if block == self.blocks() {
            return Ok(self.rows());
        }
        let stored = StoredKeys::new(self, block, fields)?;
        let within = bisect(0..stored.rows, |at| Ok(stored.compare(at, keys, row)?.is_lt()))?;
        Ok(self.block_span(block).start + within as u64)
    }

    /// Every row whose `fields` equal a row of `keys`, which must be sorted and distinct.
    /// The work follows the number of keys, not the size of the part.
    pub fn find(&self, fields: &[Field], keys: &Batch) -> Result<Matches> {
        let mut matches = Matches::default();
        self.search(fields, keys, &mut |key, positions| matches.push(key, positions))?;
        Ok(matches)
    }

    /// The same as one span for each key that is found, which costs no more if it is long.
    pub fn find_spans(&self, fields: &[Field], keys: &Batch) -> Result<Vec<(usize, Range<u64>)>> {
        let mut spans: Vec<(usize, Range<u64>)> = Vec::new();
        self.search(fields, keys, &mut |key, positions| match spans.last_mut() {
            Some((last, span)) if *last == key => span.end = positions.end,
            _ => spans.push((key, positions)),
        })?;
        Ok(spans)
    }

    fn search(
        &self,
        fields: &[Field],
        keys: &Batch,
        found: &mut impl FnMut(usize, Range<u64>),
    ) -> Result<()> {
        let (mut block, mut next) = (0, 0);
        while next < keys.len() {
            block = self.first_block_reaching(block, fields, keys, next)?;
            if block == self.blocks() {
                break;
            }
            let stored = StoredKeys::new(self, block, fields)?;
            let last = stored.rows - 1;
            let end = bisect(next..keys.len(), |key| Ok(stored.compare(last, keys, key)?.is_ge()))?;
            if end == next {
                return Err(self.damaged("its rows are out of order"));
            }
            let low = bisect(0..last, |at| Ok(stored.compare(at, keys, next)?.is_lt()))?;
            let high = bisect(low..last + 1, |at| Ok(stored.compare(at, keys, end - 1)?.is_le()))?;
            if low < high {
                self.find_in_block(&stored, low..high, fields, keys, next..end, found)?;
            }
            // The rows of the block's last key may go on in the next block.
            next = end - usize::from(stored.compare(last, keys, end - 1)?.is_eq());
            block += 1;
        }
        Ok(())
    }

    /// The rows whose `fields` equal the one row of `key`.
    pub fn span_of(&self, fields: &[Field], key: &Batch) -> Result<Range<u64>> {
        if let Some(&[word]) = key.as_plain_words() {
            return self.span_of_word(fields[0], word);
        }
        Ok(self.find_spans(fields, key)?.pop().map_or(0..0, |(_, span)| span))
    }

    /// The same for the usual key, one word. It reads only the pages around the answer.
    pub fn span_of_word(&self, field: Field, word: i64) -> Result<Range<u64>> {
        let mut span = 0..0;
        let Some(column) = self.column_of(field)? else { return Ok(span) };
        for block in self.first_block_reaching_word(column, word)..self.blocks() {
            let ((chunk, pages), Range { start, end }) =
                (self.chunk(block, column)?, self.block_span(block));
            let Some((Cell::Word(min), Cell::Word(max))) = chunk.statistics().bounds else {
                continue;
            };
            if word < min {
                break;
            }
            let rows = (end - start) as usize;
            let share = word.abs_diff(min) as f64 / (max.abs_diff(min) as f64 + 1.0);
            let compare = |row, _| Ok(chunk.word(&pages, row)?.cmp(&Some(word)));
            let guess = |_, _| (share * rows as f64) as usize;
            gallop_equal(0..rows, 0..1, guess, compare, |_, equal| {
                let first = if span.is_empty() { start + equal.start as u64 } else { span.start };
                span = first..start + equal.end as u64;
            })?;
            if word < max {
                break;
            }
        }
        Ok(span)
    }

    /// The first position in `span` whose word is not `before`. The words of `field` rise there.
    pub fn partition_point(
        &self,
        span: Range<u64>,
        field: Field,
        before: impl Fn(i64) -> bool,
    ) -> Result<u64> {
        let within = bisect(0..(span.end - span.start) as usize, |at| {
            let position = span.start + at as u64;
            Ok(self.word_in(self.block_of(position), position, field)?.is_none_or(&before))
        })?;
        Ok(span.start + within as u64)
    }

    fn find_in_block(
        &self,
        stored: &StoredKeys,
        rows: Range<usize>,
        fields: &[Field],
        keys: &Batch,
        sought: Range<usize>,
        found: &mut impl FnMut(usize, Range<u64>),
    ) -> Result<()> {
        let start = stored.start;
        let plain = match (keys.as_plain_words(), &stored.columns[..]) {
            (Some(words), [Some((chunk, pages))]) => {
                chunk.plain_words(pages, rows.clone())?.map(|stored| (words, stored))
            }
            _ => None,
        };
        if let Some((words, stored)) = plain.filter(|(_, stored)| stored.is_counting()) {
            let (least, first) = (stored.get(rows.start), start + rows.start as u64);
            for key in sought {
                let after = words[key].wrapping_sub(least) as u64;
                if after < rows.len() as u64 {
                    found(key, first + after..first + after + 1);
                }
            }
            return Ok(());
        }
        let rows_per_key = rows.len() / sought.len();
        if rows_per_key <= if plain.is_some() { 40 } else { 6 } {
            let first = start + rows.start as u64;
            let decoded = self.select_range(first..first + rows.len() as u64).batch(fields)?;
            decoded.merge_equal(keys, sought, |key, row| {
                found(key, first + row as u64..first + row as u64 + 1);
            });
            return Ok(());
        }
        let mut found = |key, rows: Range<usize>| {
            found(key, start + rows.start as u64..start + rows.end as u64)
        };
        let Some((words, plain)) = plain else {
            let mut done = rows.start;
            for (key, first) in
                sought.clone().zip(stored.lower_bounds(rows.clone(), keys, sought)?)
            {
                let first = first.max(done);
                done = end_of_equal(first..rows.end, |row| {
                    Ok(stored.compare(row, keys, key)?.is_eq())
                })?;
                if first < done {
                    found(key, first..done);
                }
            }
            return Ok(());
        };
        let width = plain.get(rows.end - 1) as f64 - plain.get(rows.start) as f64;
        let density = rows.len() as f64 / (width + 1.0);
        let guess =
            |row, key: usize| ((words[key] as f64 - plain.get(row) as f64) * density) as usize;
        let compare = |row, key: usize| Ok(plain.get(row).cmp(&words[key]));
        gallop_equal(rows, sought, guess, compare, found)
    }

    /// The first block, from `from` on, whose last key is not less than `row` of `keys`.
    fn first_block_reaching(
        &self,
        from: usize,
        fields: &[Field],
        keys: &Batch,
        row: usize,
    ) -> Result<usize> {
        let first_part = keys[0].cell(row);
        bisect(from..self.blocks(), |block| match self.statistics(block, fields[0]).bounds {
            Some((_, max)) if max != first_part || fields.len() == 1 => Ok(max < first_part),
            _ => {
                let stored = StoredKeys::new(self, block, fields)?;
                Ok(stored.compare(stored.rows - 1, keys, row)?.is_lt())
            }
        })
    }
}

/// The first index in `range` for which `is_before` is false.
#[inline]
fn bisect(range: Range<usize>, mut is_before: impl FnMut(usize) -> Result<bool>) -> Result<usize> {
    let Range { start: mut low, end: mut high } = range;
    while low < high {
        let middle = low + (high - low) / 2;
        match is_before(middle)? {
            true => low = middle + 1,
            false => high = middle,
        }
    }
    Ok(low)
}

/// Reports the rows that equal each sought key. For each key it jumps `guess` rows ahead, and then
/// searches outwards in doubling steps.
#[inline]
fn gallop_equal(
    mut rows: Range<usize>,
    sought: Range<usize>,
    guess: impl Fn(usize, usize) -> usize,
    mut compare: impl FnMut(usize, usize) -> Result<Ordering>,
    mut found: impl FnMut(usize, Range<usize>),
) -> Result<()> {
    for key in sought {
        if rows.is_empty() {
            break;
        }
        let mut is_before = |row| compare(row, key).map(Ordering::is_lt);
        let landing = rows.start + guess(rows.start, key).min(rows.len() - 1);
        let (mut low, mut high, mut step) = (landing, landing, 1);
        if is_before(landing)? {
            low += 1;
            while low + step <= rows.end && is_before(low + step - 1)? {
                (low, step) = (low + step, step * 2);
            }
            high = (low + step - 1).min(rows.end);
        } else {
            while high >= rows.start + step && !is_before(high - step)? {
                (high, step) = (high - step, step * 2);
            }
            low = (high + 1).saturating_sub(step).max(rows.start);
        }
        let first = bisect(low..high, is_before)?;
        rows.start = end_of_equal(first..rows.end, |row| compare(row, key).map(Ordering::is_eq))?;
        if first < rows.start {
            found(key, first..rows.start);
        }
    }
    Ok(())
}

/// Where the equal rows at the start of `rows` end. They are mostly one or none.
#[inline]
fn end_of_equal(
    mut rows: Range<usize>,
    mut is_equal: impl FnMut(usize) -> Result<bool>,
) -> Result<usize> {
    let (first, mut step) = (rows.start, 1);
    while step <= rows.len() && is_equal(rows.start + step - 1)? {
        rows.start += step;
        step = rows.start - first;
    }
    bisect(rows.start..(rows.start + step - 1).min(rows.end), is_equal)
}
