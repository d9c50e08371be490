//! Encoding a history table's segments again, without some keys.
//!
//! Closures name versions by position, so each erased version leaves a dead *placeholder*: a copy
//! of a neighbouring row whose end equals its start. Marks have no positions, and are left out.

use std::collections::BTreeMap;

use zstore_storage::{Batch, Cell, Field, Part, Vector};
use zstore_txn::{FileId, Replacement, SegmentFile};

use super::stored::{
    CLOSURES_KIND, END, FINGERPRINT, IS_EARLIEST, IS_TOMBSTONE, MARKS_PART, START,
};
use super::{ErasedKeys, GivenKeys, History, SEGMENT_PREFIX};
use crate::context::{Context, Phase};
use crate::table::{Kind, NewSegment, StoredTable};
use crate::{ColumnType, Input, Result};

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

    /// Whether the name is a history table's in any retained commit or stage.
    pub fn has_history(&self) -> bool {
        !self.forms.is_empty()
    }

    /// The key's types, newest first, and then those of the keys that are `waiting` in the inbox.
    fn shapes(&self, waiting: &[Vec<ColumnType>]) -> Vec<Vec<ColumnType>> {
        self.forms.iter().rev().map(|(form, _)| types(form)).chain(waiting.to_vec()).collect()
    }

    fn newest(&self) -> Option<&History> {
        self.forms.last().map(|(_, history)| history)
    }

    pub fn read_keys(
        &self,
        input: &Input,
        waiting: &[Vec<ColumnType>],
        is_exact: bool,
        context: &Context,
    ) -> Result<GivenKeys> {
        GivenKeys::read(input, self.newest(), &self.shapes(waiting), is_exact, context)
    }

    pub fn erased_keys(&self, given: GivenKeys, waiting: &[Vec<ColumnType>]) -> Result<ErasedKeys> {
        ErasedKeys::new(given, self.shapes(waiting), self.newest())
    }

    /// Writes a replacement for each segment that holds any of the keys.
    pub fn rewrite(&self, keys: &mut ErasedKeys) -> Result<Vec<Replacement>> {
        let Some(History { stored, .. }) = self.newest() else { return Ok(Vec::new()) };
        let mut advance = stored.context.phase(Phase::Erasing, Some(self.segments.len() as u64));
        let mut replacements = Vec::new();
        for (file, form) in self.segments.values() {
            let fields: Vec<_> =
                form.iter().map(|&(id, of)| Field { id, layout: of.layout() }).collect();
            let (keys, segment) = (keys.in_types(&types(form)), stored.open_segment(file)?);
            let find = |part: &Part| match part.tag().kind {
                CLOSURES_KIND => Ok(Vec::new()),
                _ => Ok(part.find(&fields, keys)?.positions),
            };
            let found: Vec<_> = segment.parts().iter().map(find).collect::<Result<_>>()?;
            if found.iter().any(|positions| !positions.is_empty()) {
                let mut new = stored.new_segment();
                for (part, erased) in segment.parts().iter().zip(&found) {
                    copy_part(stored, part, erased, &mut new, &mut || advance(0))?;
                }
                let new = new.finish()?.ok_or_else(|| stored.damaged())?;
                replacements.push(Replacement { old: file.id, new, label: Vec::new() });
            }
            advance(1)?;
        }
        Ok(replacements)
    }
}

fn types(form: &KeyForm) -> Vec<ColumnType> {
    form.iter().map(|&(_, column_type)| column_type).collect()
}

/// Copies a part without the rows at `erased`, which rise. Each block is read once.
fn copy_part(
    table: &StoredTable,
    part: &Part,
    erased: &[u64],
    new: &mut NewSegment,
    advance: &mut dyn FnMut() -> Result<()>,
) -> Result<()> {
    let (tag, fields, task_bytes) = (part.tag(), part.fields(), table.context.workers.task_bytes());
    let is_emptied = erased.len() as u64 == part.rows();
    if is_emptied && tag == MARKS_PART {
        // A part of marks needs a placeholder only so as not to leave its segment empty.
        return new.push(tag, fields, blank_rows(fields, 1));
    }
    // An erased row copies the last one before it that stays, or else the first after it.
    let mut neighbour = erased.iter().zip(0..).take_while(|&(&at, row)| at == row).count() as u64;
    let mut erased = erased.iter().copied().peekable();
    for span in (0..part.blocks()).flat_map(|block| part.split_block(block, task_bytes as u64)) {
        let (mut sources, mut dead) = (Vec::new(), Vec::new());
        for position in span {
            match erased.next_if_eq(&position) {
                None => neighbour = position,
                Some(_) if tag == MARKS_PART => continue,
                Some(_) => dead.push(sources.len()),
            }
            sources.push(neighbour);
        }
        let mut push = |rows| new.push(tag, fields, rows);
        match is_emptied {
            true => push(blank_rows(fields, sources.len()))?,
            false => copy_rows(part, &sources, &dead, task_bytes, push)?,
        }
        advance()?;
    }
    Ok(())
}

/// Gives `push` the rows at `sources`, which never fall. Those whose indexes are `dead` become
/// placeholders.
fn copy_rows(
    part: &Part,
    sources: &[u64],
    dead: &[usize],
    task_bytes: usize,
    mut push: impl FnMut(Batch) -> Result<()>,
) -> Result<()> {
    let (fields, runs) = (part.fields(), sources.chunk_by(|a, b| a == b));
    let distinct = Vec::from_iter(runs.clone().map(|run| run[0]));
    if distinct.is_empty() {
        return Ok(());
    }
    let selection = part.select(&distinct);
    let read = selection.batch(fields)?;
    if dead.is_empty() {
        return push(read);
    }
    let rows = runs.zip(0..).flat_map(|(run, row)| std::iter::repeat_n(row, run.len()));
    let rows: Vec<u32> = rows.collect();
    let (starts, mut ends) =
        (selection.vector(START)?, selection.vector(END)?.take(&rows).words().to_vec());
    dead.iter().for_each(|&at| ends[at] = starts.words()[rows[at] as usize]);

    // Many copies of one wide row must not make a batch larger than a task's.
    let bytes = |cell| if let Cell::Bytes(bytes) = cell { bytes.len() } else { size_of::<i64>() };
    let width = |&at: &usize| {
        read.columns().iter().map(|own| bytes(own.cell(rows[at] as usize))).sum::<usize>()
    };
    let at_once = (task_bytes / dead.iter().map(width).max().unwrap_or(1).max(1)).max(1);
    for (rows, ends) in rows.chunks(at_once).zip(ends.chunks(at_once)) {
        let column = |(&field, own): (&Field, &Vector)| match field {
            END => ends.to_vec().into(),
            _ => own.take(rows),
        };
        push(fields.iter().zip(read.columns()).map(column).collect())?;
    }
    Ok(())
}

/// Placeholders for a part that has no row left to copy.
fn blank_rows(fields: &[Field], rows: usize) -> Batch {
    let column = |&field: &Field| match field {
        START | END | FINGERPRINT | IS_EARLIEST => vec![0; rows].into(),
        IS_TOMBSTONE => vec![1; rows].into(),
        _ => Vector::null(field.layout, rows),
    };
    fields.iter().map(column).collect()
}
