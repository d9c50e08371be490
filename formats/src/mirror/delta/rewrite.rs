//! Replacing files of versions.
//!
//! Most changes only end a version. Its file is then copied with a new end column, which costs a
//! fraction of decoding and encoding it. Closed versions so gather among the open ones, until the
//! file is written anew and they move to a file of their own.

use std::collections::BTreeMap;

use arrow_array::{BooleanArray, RecordBatch};
use arrow_select::concat::concat;
use arrow_select::filter::filter_record_batch;
use roaring::RoaringTreemap;
use zstore::Result;

use super::actions::{Add, Texts};
use super::ends::Ends;
use super::files::{Layout, NewFiles};

const SORT_TAG: &str = "zstore.versions";
/// Who reads the open versions reads at most one closed version in this many rows.
const ROWS_PER_CLOSED: usize = 4;

/// A file of the table, and what this run does to the rows at some positions.
pub(super) struct Edited {
    pub file: Add,
    pub deleted: RoaringTreemap,
    pub ends: BTreeMap<u64, i64>,
}

impl Edited {
    pub fn new(file: Add) -> Self {
        Self { file, deleted: RoaringTreemap::new(), ends: BTreeMap::new() }
    }

    /// Otherwise all its versions are closed.
    pub fn may_have_open(&self) -> bool {
        self.file.tag(SORT_TAG) == "open"
    }
}

/// New files for open versions, and for closed ones.
pub(super) fn new_files<'a>(layout: &'a Layout<'a>) -> [NewFiles<'a>; 2] {
    ["open", "closed"]
        .map(|sort| NewFiles::new(layout, Texts::from([(SORT_TAG.into(), sort.into())])))
}

/// The files that take the place of `files`.
pub(super) fn replace(
    layout: &Layout,
    open_end: Option<i64>,
    files: &[Edited],
) -> Result<Vec<Add>> {
    files.iter().try_for_each(|own| layout.check(&own.file))?;
    if let [only] = files
        && let Some(copy) = copy(layout, open_end, only)?
    {
        return Ok(vec![copy]);
    }
    let mut new = new_files(layout);
    files.iter().try_for_each(|edited| rewrite(layout, open_end, edited, &mut new))?;
    let [open, closed] = new;
    Ok([open.finish()?, closed.finish()?].concat())
}

/// The file with its new ends, if it keeps every row and few of them are closed.
fn copy(layout: &Layout, open_end: Option<i64>, edited: &Edited) -> Result<Option<Add>> {
    if !edited.deleted.is_empty() || !edited.may_have_open() {
        return Ok(None);
    }
    let (mut arrays, mut rows, mut closed) = (Vec::new(), 0, 0);
    layout.read(&edited.file.path, &[layout.schema.fields().len() - 1], |batch| {
        let ends = Ends::of(&batch).changed(rows as u64, &edited.ends);
        arrays.push(ends.to_array(batch.column(0).data_type()));
        closed += ends.are_closed(open_end).true_count();
        rows += batch.num_rows();
        Ok(())
    })?;
    if rows == 0 || closed * ROWS_PER_CLOSED > rows {
        return Ok(None);
    }
    let ends = concat(&Vec::from_iter(arrays.iter().map(AsRef::as_ref)));
    layout.copy(&edited.file, &ends.expect("they are pieces of one column"))
}

/// Writes each row that stays to the `new` files of its sort.
fn rewrite(
    layout: &Layout,
    open_end: Option<i64>,
    edited: &Edited,
    new: &mut [NewFiles; 2],
) -> Result<()> {
    let all: Vec<usize> = (0..layout.schema.fields().len()).collect();
    let (mut deleted, mut start) = (edited.deleted.iter().peekable(), 0);
    layout.read(&edited.file.path, &all, |batch| {
        let (ends, count) = (Ends::of(&batch).changed(start, &edited.ends), batch.num_rows());
        let mut closed = Vec::from_iter(ends.are_closed(open_end).values());
        if !edited.may_have_open() {
            closed.fill(true);
        }
        let mut open = Vec::from_iter(closed.iter().map(|is_closed| !is_closed));
        while let Some(position) = deleted.next_if(|&position| position < start + count as u64) {
            let row = (position - start) as usize;
            (open[row], closed[row]) = (false, false);
        }
        start += count as u64;
        let (schema, mut columns, _) = batch.into_parts();
        let old_ends = columns.pop().expect("a version has an end");
        columns.push(ends.to_array(old_ends.data_type()));
        let batch = RecordBatch::try_new(schema, columns).expect("they are the table's");
        new.iter_mut().zip([open, closed]).try_for_each(|(files, kept)| {
            let rows = filter_record_batch(&batch, &BooleanArray::from(kept));
            files.push(&rows.expect("each row has a flag"))
        })
    })
}
