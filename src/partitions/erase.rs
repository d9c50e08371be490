//! Encoding a partitioned table's segments again, without the rows that meet a condition.
//!
//! The entries of earlier commits cannot change, and they count each piece's rows. So a replacement
//! has a *label* in the log, which is read in place of what the entry says.

use std::collections::BTreeMap;
use std::sync::Arc;

use zstore_storage::{Part, Vector};
use zstore_txn::{FileId, Replacement, SegmentFile};

use super::partition::Closures;
use super::piece_files::{NewPiece, empty_segment};
use super::{Partitioned, Piece};
use crate::context::Phase;
use crate::filter::{FilterColumn, Predicate, UNKNOWN};
use crate::table::{Kind, StoredTable, TableColumn};
use crate::values::{Reading, fit, to_arrow};
use crate::{Filter, Result, Zone};

/// The pieces that a table's name has had, gathered from every commit and stage.
#[derive(Default)]
pub(crate) struct PastPieces {
    newest: Option<Arc<Partitioned>>,
    pieces: BTreeMap<FileId, PastPiece>,
}

struct PastPiece {
    /// The last table that it was seen in.
    table: Arc<Partitioned>,
    piece: Piece,
    /// Every closure file that it has had.
    closures: Vec<Closures>,
}

/// A condition, in the columns of the newest table.
pub(crate) struct ErasedRows {
    columns: Vec<TableColumn>,
    predicate: Predicate,
    zone: Option<Zone>,
    /// Whether it names a partition column, whose values the log holds too.
    pub names_partitions: bool,
}

/// Given an earlier and the newest state of a name, the id below which their columns are the same.
/// `None` if they are not one table.
pub(crate) type SharedIds = fn(&StoredTable, &StoredTable) -> Option<u64>;

impl PastPieces {
    /// Adds a later state of the table, which needs only the partitions that have changed.
    pub fn add(&mut self, whole: StoredTable, changed: StoredTable) -> Result<()> {
        if !matches!(whole.definition()?.kind, Kind::Partitioned(_)) {
            return Ok(());
        }
        let table = Arc::new(Partitioned::open(whole)?);
        for piece in Partitioned::open(changed)?.all_pieces()? {
            let known = self.pieces.remove(&piece.file.id);
            let mut closures = known.map_or_else(Vec::new, |known| known.closures);
            closures.extend(piece.closures.filter(|new| !closures.contains(new)));
            self.pieces.insert(piece.file.id, PastPiece { table: table.clone(), piece, closures });
        }
        self.newest = Some(table);
        Ok(())
    }

    /// `None` if the name has been no partitioned table's.
    pub fn erased_rows(&self, filter: &Filter) -> Result<Option<ErasedRows>> {
        let Some(table) = &self.newest else { return Ok(None) };
        let column = |name| {
            table.schema.find(name).cloned().ok_or_else(|| {
                let names = table.schema.columns.iter().map(|column| column.name.as_str());
                Filter::no_such_column(&format!("table `{}`", table.stored.name), name, names)
            })
        };
        let columns: Vec<_> = filter.names().into_iter().map(column).collect::<Result<_>>()?;
        let typed = columns.iter().map(|column| FilterColumn::new(Some(column.column_type)));
        let (zone, partition_by) = (table.reading.zone, &table.options.partition_by);
        let predicate = filter.bind(&Vec::from_iter(typed), zone)?;
        let names_partitions = columns.iter().any(|column| partition_by.contains(&column.id));
        Ok(Some(ErasedRows { columns, predicate, zone, names_partitions }))
    }

    /// Writes a replacement for each piece that holds such a row, and for its closure files.
    pub fn rewrite(&self, rows: &ErasedRows, shared_ids: SharedIds) -> Result<Vec<Replacement>> {
        let Some(newest) = &self.newest else { return Ok(Vec::new()) };
        let total = self.pieces.len() as u64;
        let mut advance = newest.stored.context.phase(Phase::Erasing, Some(total));
        let mut replacements = Vec::new();
        for past in self.pieces.values() {
            let shared = shared_ids(&past.table.stored, &newest.stored);
            if let Some(columns) = rows.columns_in(&past.table, shared) {
                let part = past.piece.open(&past.table.stored)?.part;
                let erased = rows.find(&part, &columns, past.task_bytes())?;
                if !erased.is_empty() {
                    replacements.push(past.replace_rows(&part, &erased, &mut || advance(0))?);
                    for &closures in &past.closures {
                        replacements.push(past.replace_closures(closures, &erased)?);
                    }
                }
            }
            advance(1)?;
        }
        Ok(replacements)
    }
}

impl ErasedRows {
    /// What each of its columns was in an earlier table, if anything. `None` for another table of
    /// the same name that lacks one of them.
    fn columns_in<'a>(
        &self,
        table: &'a Partitioned,
        shared: Option<u64>,
    ) -> Option<Vec<Option<&'a TableColumn>>> {
        let find = |column: &TableColumn| {
            let is_same = u64::from(column.id) < shared.unwrap_or(0) && table.schema.has(column.id);
            if is_same {
                Some(table.schema.by_id(column.id))
            } else {
                table.schema.find(&column.name)
            }
        };
        let found = Vec::from_iter(self.columns.iter().map(find));
        (shared.is_some() || found.iter().all(Option::is_some)).then_some(found)
    }

    /// The positions of the rows that meet it, removed ones too.
    fn find(
        &self,
        part: &Part,
        stored: &[Option<&TableColumn>],
        task_bytes: u64,
    ) -> Result<Vec<u64>> {
        let (pairs, reading) = (stored.iter().zip(&self.columns), Reading::in_zone(self.zone));
        let may_keep = |&block: &usize| {
            let known = pairs.clone().map(|(old, new)| match old {
                Some(old) if old.column_type == new.column_type => {
                    part.statistics(block, old.field())
                }
                _ => UNKNOWN,
            });
            self.predicate.may_keep(&Vec::from_iter(known))
        };
        let (blocks, mut positions) = ((0..part.blocks()).filter(may_keep), Vec::new());
        for span in blocks.flat_map(|block| part.split_block(block, task_bytes)) {
            let rows = part.select_range(span.clone());
            let column = |(old, new): (&Option<&TableColumn>, &TableColumn)| match old {
                None => Ok(Vector::null(new.column_type.layout(), rows.len())),
                Some(old) if old.column_type == new.column_type => rows.vector(old.field()),
                // A value that the newer type cannot hold is NULL, and so equals nothing.
                Some(old) => {
                    let values = to_arrow(&rows.vector(old.field())?, old.column_type)?;
                    Ok(fit(&values, false, new.column_type, &reading).0)
                }
            };
            let columns: Vec<_> = pairs.clone().map(column).collect::<Result<_>>()?;
            let kept = self.predicate.kept(&columns, rows.len());
            positions.extend(kept.into_iter().map(|row| span.start + u64::from(row)));
        }
        Ok(positions)
    }
}

impl PastPiece {
    fn task_bytes(&self) -> u64 {
        self.table.stored.context.workers.task_bytes() as u64
    }

    fn replace_rows(
        &self,
        part: &Part,
        erased: &[u64],
        advance: &mut dyn FnMut() -> Result<()>,
    ) -> Result<Replacement> {
        // The id of a column that was added later may be another column's in a stage.
        let mut table = Partitioned::clone(&self.table);
        table.schema.columns.retain(|column| part.fields().contains(&column.field()));
        let (fields, mut new) = (table.stored_fields(), NewPiece::new(&table));
        let mut erased = erased.iter().peekable();
        for span in (0..part.blocks()).flat_map(|block| part.split_block(block, self.task_bytes()))
        {
            let kept = Vec::from_iter(span.filter(|at| erased.next_if_eq(&at).is_none()));
            if !kept.is_empty() {
                new.push(part.select(&kept).batch(&fields)?)?;
            }
            advance()?;
        }
        let piece = new.close()?.finish()?;
        let label = Piece::label(piece.as_ref());
        self.replacement(self.piece.file, piece.map(|piece| piece.file), label)
    }

    fn replace_closures(&self, old: Closures, erased: &[u64]) -> Result<Replacement> {
        let stored = &self.table.stored;
        let removed = Piece { closures: Some(old), ..self.piece.clone() }.open(stored)?.removed;
        let moved =
            removed.iter().filter_map(|at| Some(at - erased.binary_search(at).err()? as u64));
        let new = Closures::write(stored, moved.map(|at| at as i64).collect())?;
        self.replacement(old.file, new.map(|new| new.file), Closures::label(new))
    }

    fn replacement(
        &self,
        old: SegmentFile,
        new: Option<SegmentFile>,
        label: Vec<u8>,
    ) -> Result<Replacement> {
        let new = new.map_or_else(|| empty_segment(&self.table.stored), Ok)?;
        Ok(Replacement { old: old.id, new, label })
    }
}
