//! Encoding a history table's segments again, without one key.
//!
//! Closures name versions by position, so each erased version leaves a dead *placeholder*: a copy
//! of a neighbouring row whose end equals its start. Marks have no positions, and are left out.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use zstore_storage::{Batch, Cell, Field, Part, Vector};
use zstore_txn::{FileId, SegmentFile};

use super::stored::{
    CLOSURES_KIND, END, FINGERPRINT, IS_EARLIEST, IS_TOMBSTONE, MARKS_PART, START,
};
use super::{ErasedKey, History, SEGMENT_PREFIX};
use crate::context::Phase;
use crate::table::{Kind, NewSegment, StoredTable};
use crate::{ColumnType, Error, Key, Reason, Result};

/// The segments that a table's name has had, gathered from every commit and stage.
#[derive(Default)]
pub(crate) struct Past {
    /// The newest table with each form of key, oldest first. They hold no segments.
    forms: Vec<(KeyForm, History)>,
    segments: BTreeMap<FileId, (SegmentFile, KeyForm)>,
}

type KeyForm = Vec<(u32, ColumnType)>;

impl Past {
    /// Adds a later state of the table.
    pub fn add(&mut self, stored: StoredTable) -> Result<()> {
        let definition = stored.definition()?;
        if !matches!(definition.kind, Kind::History(_)) {
            return Ok(());
        }
        let history = History::empty(stored, definition)?;
        let form: KeyForm = history.shape.key.iter().map(|c| (c.id, c.column_type)).collect();
        for (_, entry) in history.stored.entries.with_prefix(SEGMENT_PREFIX) {
            for file in &entry.segments {
                self.segments.entry(file.id).or_insert_with(|| (*file, form.clone()));
            }
        }
        self.forms.retain(|(other, _)| *other != form);
        self.forms.push((form, history));
        Ok(())
    }

    pub fn segments(&self) -> HashSet<FileId> {
        self.segments.keys().copied().collect()
    }

    /// Whether the name is a history table's in any retained commit or stage.
    pub fn has_history(&self) -> bool {
        !self.forms.is_empty()
    }

    /// `waiting` are the types of the keys in the inbox. `None` if the name has no key at all.
    /// A key that could never have been one of its keys is refused.
    pub fn erased_key(
        &self,
        key: &Key,
        waiting: &[Vec<ColumnType>],
        is_exact: bool,
    ) -> Result<Option<ErasedKey>> {
        let newest = self.forms.last().map(|(_, history)| history);
        let mut shapes: Vec<_> = self.forms.iter().rev().map(|(form, _)| types(form)).collect();
        shapes.extend_from_slice(waiting);
        if shapes.is_empty() {
            return Ok(None);
        }
        let zone = newest.and_then(|newest| newest.clock.zone);
        let Some(erased) = ErasedKey::new(key, &shapes, zone, is_exact) else {
            newest.map(|newest| newest.fit_key(key)).transpose()?;
            return Err(Error::refused("the key, as it is written, fits no key column")
                .because(Reason::Misfit));
        };
        erased.check_is_one_key()?;
        Ok(Some(erased))
    }

    /// Writes a replacement for each segment that holds the key.
    pub fn rewrite(&self, key: &mut ErasedKey) -> Result<Vec<(FileId, SegmentFile)>> {
        let Some((_, History { stored, .. })) = self.forms.last() else { return Ok(Vec::new()) };
        let mut advance = stored.context.phase(Phase::Erasing, Some(self.segments.len() as u64));
        let mut replacements = Vec::new();
        for (file, form) in self.segments.values() {
            let fields: Vec<_> =
                form.iter().map(|&(id, of)| Field { id, layout: of.layout() }).collect();
            let (keys, segment) = (key.in_types(&types(form)), stored.open_segment(file)?);
            let spans = segment.parts().iter().map(|part| spans_of(part, &fields, keys.as_slice()));
            let spans: Vec<_> = spans.collect::<Result<_>>()?;
            if spans.iter().any(|spans| !spans.is_empty()) {
                let mut new = stored.new_segment();
                for (part, erased) in segment.parts().iter().zip(&spans) {
                    copy_part(stored, part, erased, &mut new, &mut || advance(0))?;
                }
                replacements.push((file.id, new.finish()?.ok_or_else(|| stored.damaged())?));
            }
            advance(1)?;
        }
        Ok(replacements)
    }
}

fn types(form: &KeyForm) -> Vec<ColumnType> {
    form.iter().map(|&(_, column_type)| column_type).collect()
}

/// The runs of rows that hold any of `keys`, in order and with a gap between any two.
fn spans_of(part: &Part, fields: &[Field], keys: &[Batch]) -> Result<Vec<Range<u64>>> {
    let mut positions = Vec::new();
    // A key that is all NULL is no row's, but placeholders have it.
    let is_key = |key: &&Batch| key.columns().iter().any(|part| !part.is_null(0));
    for key in keys.iter().filter(is_key).filter(|_| part.tag().kind != CLOSURES_KIND) {
        positions.extend(part.find(fields, key)?.positions);
    }
    positions.sort_unstable();
    let runs = positions.chunk_by(|before, after| before + 1 == *after);
    Ok(runs.map(|run| run[0]..run[run.len() - 1] + 1).collect())
}

fn copy_part(
    table: &StoredTable,
    part: &Part,
    erased: &[Range<u64>],
    new: &mut NewSegment,
    advance: &mut dyn FnMut() -> Result<()>,
) -> Result<()> {
    let (tag, fields, workers) = (part.tag(), part.fields(), &table.context.workers);
    let mut start = 0;
    for gap in erased.iter().chain([&(part.rows()..part.rows())]) {
        let kept = start..gap.start;
        let pieces = part
            .blocks_in(kept.clone())
            .flat_map(|(block, _)| part.split_block(block, workers.task_bytes() as u64));
        for piece in pieces.map(|piece| piece.start.max(kept.start)..piece.end.min(kept.end)) {
            if !piece.is_empty() {
                new.push(tag, fields, part.select_range(piece).batch(fields)?)?;
                advance()?;
            }
        }
        start = gap.end;
        // A part of marks needs a placeholder only so as not to leave its segment empty.
        let rows = match tag {
            MARKS_PART => u64::from(*gap == (0..part.rows())),
            _ => gap.end - gap.start,
        };
        if rows > 0 {
            let placeholder = placeholder(part, gap)?;
            let at_once = (workers.task_bytes() / placeholder.size_bytes().max(1)).max(1);
            for done in (0..rows).step_by(at_once) {
                new.push(
                    tag,
                    fields,
                    placeholder.take(&vec![0; at_once.min((rows - done) as usize)]),
                )?;
            }
        }
    }
    Ok(())
}

/// A dead row that sorts where the rows of `gap` stand.
fn placeholder(part: &Part, gap: &Range<u64>) -> Result<Batch> {
    let neighbour = gap.start.checked_sub(1).or((gap.end < part.rows()).then_some(gap.end));
    let word = |word| Vector::from_cells(START.layout, [Cell::Word(word)]);
    let column = |&field: &Field| match (neighbour, field) {
        (Some(at), END) => part.select(&[at]).vector(START),
        (Some(at), _) => part.select(&[at]).vector(field),
        (None, START | END | FINGERPRINT | IS_EARLIEST) => Ok(word(0)),
        (None, IS_TOMBSTONE) => Ok(word(1)),
        (None, _) => Ok(Vector::null(field.layout, 1)),
    };
    part.fields().iter().map(column).collect()
}
