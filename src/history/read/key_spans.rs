//! Where a range of keys lies in each part, and cutting that into tasks.

use std::ops::Range;
use std::sync::Arc;

use zstore_storage::{Batch, Cell, Layout, Part, Vector};

use crate::history::History;
use crate::scan::{KeyLimit, Side};
use crate::{Error, Reason, Result};

/// The first task reads this many rows of a part, so that a read with a limit stays cheap.
const FIRST_ROWS: u64 = 256;

/// Gives the rows of one task at a time: a span for each part, all of the same keys.
pub(super) struct KeySpans {
    history: Arc<History>,
    /// Of each part, the rows that are still to come.
    rest: Vec<Range<u64>>,
    rows: u64,
    most_rows: u64,
}

impl KeySpans {
    pub fn new(history: Arc<History>, limits: &[KeyLimit]) -> Result<Self> {
        let parts = history.stack.version_parts();
        let mut rest: Vec<_> = parts.iter().map(|part| 0..part.rows()).collect();
        for limit in limits {
            let first = history.first_key_past(limit)?;
            for (part, span) in parts.iter().zip(&mut rest) {
                let at = history.position_of(part, first.as_ref())?.clamp(span.start, span.end);
                *span = if limit.is_lower { at..span.end } else { span.start..at };
            }
        }
        let row_bytes = |(part, span): (&Part, &Range<u64>)| {
            let widths = part.blocks_in(span.clone()).map(|(block, _)| {
                let rows = part.block_span(block);
                part.block_bytes(block) / (rows.end - rows.start)
            });
            widths.max().unwrap_or(0)
        };
        let bytes: u64 = parts.iter().zip(&rest).map(row_bytes).sum();
        let most_rows = (history.workers().scan_bytes() as u64 / bytes.max(1)).max(1);
        Ok(Self { history, rest, rows: FIRST_ROWS.min(most_rows), most_rows })
    }

    /// Takes the keys up to the least one that ends `rows` rows of any part.
    fn cut(&mut self) -> Result<Vec<Range<u64>>> {
        let (history, mut last) = (&self.history, None::<Batch>);
        let parts = || history.stack.versions.iter().map(|versions| &versions.part);
        for (part, span) in
            parts().zip(&self.rest).filter(|(_, span)| span.end - span.start > self.rows)
        {
            let end = span.start + self.rows;
            let key = part.select_range(end - 1..end).batch(&history.shape.key_fields)?;
            last = last.filter(|last| last.compare(0, &key, 0).is_le()).or(Some(key));
        }
        let next = last.and_then(|last| history.successor(last));
        let mut taken = Vec::new();
        for (part, span) in parts().zip(&mut self.rest) {
            let end = history.position_of(part, next.as_ref())?.clamp(span.start, span.end);
            taken.push(std::mem::replace(&mut span.start, end)..end);
        }
        self.rows = (self.rows * 4).min(self.most_rows);
        match taken.iter().all(Range::is_empty) {
            true => Err(history.stored.damaged()),
            false => Ok(taken),
        }
    }
}

impl Iterator for KeySpans {
    type Item = Result<Vec<Range<u64>>>;

    fn next(&mut self) -> Option<Self::Item> {
        let spans = self.rest.iter().any(|span| !span.is_empty()).then(|| self.cut())?;
        Some(spans.inspect_err(|_| self.rest.clear()))
    }
}

impl History {
    /// The first parts of the least key that lies past `limit`; `None` if no key does.
    fn first_key_past(&self, limit: &KeyLimit) -> Result<Option<Batch>> {
        let parts = limit.start.parts().len();
        if !(1..=self.shape.key.len()).contains(&parts) {
            self.schema.check_key_parts(&self.stored.name, &self.options.key, &limit.start)?;
        }
        let start = self.fit_key_parts(&limit.start)?;
        Ok(match (limit.side, start[parts - 1].cell(0)) {
            (Side::Before, _) => Some(start),
            (Side::After, _) => self.successor(start),
            (Side::AfterText, Cell::Bytes(text)) => {
                let kept = text.iter().rposition(|&byte| byte < u8::MAX);
                let raised = kept.map(|at| [&text[..at], &[text[at] + 1]].concat());
                let mut columns = start.columns()[..parts - 1].to_vec();
                match raised {
                    Some(raised) => {
                        columns.push(Vector::from_cells(Layout::Bytes, [Cell::Bytes(&raised)]));
                        Some(Batch::new(columns))
                    }
                    None => (parts > 1).then(|| self.successor(Batch::new(columns))).flatten(),
                }
            }
            (Side::AfterText, _) => {
                let name = &self.shape.key[parts - 1].name;
                let problem = format!(
                    "only text or bytes can begin a value of key column `{name}`; give a range of keys"
                );
                return Err(Error::refused(problem).because(Reason::Misfit).in_column(name));
            }
        })
    }

    /// The least start of a key that is greater than every key which begins with `start`.
    fn successor(&self, start: Batch) -> Option<Batch> {
        let mut columns = start.into_columns();
        while let Some(last) = columns.pop() {
            let (layout, longer) = (self.shape.key_fields[columns.len()].layout, &mut Vec::new());
            let next = match (last.cell(0), layout) {
                (Cell::Null, Layout::Bytes) => Some(Cell::Bytes(b"")),
                (Cell::Null, Layout::Wide) => Some(Cell::Wide(i128::MIN)),
                (Cell::Null, _) => Some(Cell::Word(i64::MIN)),
                (Cell::Word(word), _) => word.checked_add(1).map(Cell::Word),
                (Cell::Wide(wide), _) => wide.checked_add(1).map(Cell::Wide),
                (Cell::Bytes(bytes), _) => {
                    *longer = [bytes, &[0]].concat();
                    Some(Cell::Bytes(longer))
                }
            };
            if let Some(next) = next {
                columns.push(Vector::from_cells(layout, [next]));
                return Some(Batch::new(columns));
            }
        }
        None
    }

    /// The first row of `part` whose key is not less than `start`, or with none, the end.
    fn position_of(&self, part: &Part, start: Option<&Batch>) -> Result<u64> {
        start.map_or(Ok(part.rows()), |start| {
            part.lower_bound(&self.shape.key_fields[..start.columns().len()], start, 0)
        })
    }
}
