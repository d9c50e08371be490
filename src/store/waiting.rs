//! The puts and deletes of a transaction for one table, until they are written as one change log.

use std::collections::HashSet;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::atomic::Ordering::Relaxed;

use arrow_array::RecordBatch;
use foldhash::fast::RandomState;
use serde::Serialize;
use zstore_storage::{Cell, Vector, VectorBuilder};

use crate::history::History;
use crate::inbox::{DELETE, InboxTable, unfit};
use crate::input::MAX_CELL_BYTES;
use crate::structs::{FieldValue, RowWriter};
use crate::table::{Horizon, StoredTable, TableColumn};
use crate::values::{Reading, RowSet, fit_value, to_record_batch, unused_name};
use crate::{
    Column, ColumnType, Error, HistoryTable, Key, Load, Reason, Result, Time, Value, Zone,
};

const PUT: &str = "upsert";

pub(super) struct Waiting {
    /// The table without these changes.
    pub before: HistoryTable,
    rows: WaitingRows,
    structs: RowWriter,
    /// For each field that `structs` has met, its place among the table's columns.
    places: Vec<Option<usize>>,
    /// For each column, whether a struct may lack it.
    optional: Vec<bool>,
    /// For each column, whether the puts state it. They all state the same ones.
    stated: Option<Vec<bool>>,
}

struct WaitingRows {
    table: InboxTable,
    /// The key's places among the table's columns.
    key: Vec<usize>,
    /// The table's columns, then the time and the operation.
    columns: Vec<Column>,
    builders: Vec<VectorBuilder>,
    count: usize,
    /// What a write that failed has left.
    batches: Vec<RecordBatch>,
    size_bytes: usize,
    key_hashes: HashSet<u64, RandomState>,
}

/// What became of a change.
pub(super) enum Outcome {
    Added,
    /// It is sound, and can be added once the table has this zone.
    NeedsZone(Zone),
    /// It states other columns than the puts that wait, and can be added once they are written.
    NeedsWrite,
}

enum Fitted<'a> {
    Cell(Cell<'a>),
    Row(Vector),
}

impl Fitted<'_> {
    fn cell(&self) -> Cell<'_> {
        match self {
            Self::Cell(cell) => *cell,
            Self::Row(row) => row.cell(0),
        }
    }
}

impl Waiting {
    /// A struct may lack the `optional` columns, which then keep their values.
    pub fn new(stored: StoredTable, optional: &[String]) -> Result<Self> {
        let before = HistoryTable::new(History::open(stored.clone())?);
        let table = InboxTable::new(&stored)?;
        let place = |&id: &u32| table.columns.iter().take_while(|column| column.id != id).count();
        let key = table.key.iter().map(place).collect();
        let is_optional =
            |own: &TableColumn| optional.contains(&own.name) && !table.key.contains(&own.id);
        let all: Vec<_> = table.schema.columns.iter().map(TableColumn::column).collect();
        let added = [("time", table.clock.column_type()), ("operation", ColumnType::String)]
            .map(|(name, column_type)| Column::new(unused_name(name, "_", &all), column_type));
        let columns: Vec<_> = table.columns.iter().map(TableColumn::column).chain(added).collect();
        let optional = table.columns.iter().map(is_optional).collect();
        let (builders, batches, key_hashes) = (builders(&columns), Vec::new(), HashSet::default());
        let rows = WaitingRows {
            table,
            key,
            columns,
            builders,
            count: 0,
            batches,
            size_bytes: 0,
            key_hashes,
        };
        let (structs, places) = (RowWriter::default(), Vec::new());
        Ok(Self { before, rows, structs, places, optional, stated: None })
    }

    pub fn size_bytes(&self) -> usize {
        self.rows.size_bytes
    }

    /// If it fails, nothing has been added.
    pub fn put<T: Serialize + ?Sized>(&mut self, time: &Time, row: &T) -> Result<Outcome> {
        let (table, reading) = (&self.rows.table, self.rows.reading());
        let mut given = Vec::from_iter(table.columns.iter().map(|_| None));
        for (field, name, value) in self.structs.only(row)? {
            self.places.resize(self.places.len().max(field + 1), None);
            let at = match self.places[field] {
                Some(at) => at,
                None => *self.places[field].insert(table.place_of(name)?),
            };
            if given[at].replace(fit_field(value, &table.columns[at], &reading)?).is_some() {
                let error = Error::usage(format!("column `{name}` is given twice"));
                return Err(error.because(Reason::Duplicate).in_column(name));
            }
        }
        if let Some(at) = (0..given.len()).find(|&at| given[at].is_none() && !self.optional[at]) {
            let name = &table.columns[at].name;
            return Err(Error::refused(format!(
                "column `{name}` is missing, and a put states the whole row; add the field, or \
                 start the program with `ensure_table`"
            ))
            .because(Reason::SchemaMismatch)
            .in_column(name));
        }
        let stated = given.iter().map(Option::is_some);
        if self.stated.as_ref().is_some_and(|own| !stated.clone().eq(own.iter().copied())) {
            return Ok(Outcome::NeedsWrite);
        }
        let outcome = self.rows.add(time, &given, PUT, &reading)?;
        if matches!(outcome, Outcome::Added) {
            self.stated.get_or_insert_with(|| stated.collect());
        }
        Ok(outcome)
    }

    pub fn delete(&mut self, time: &Time, key: &Key) -> Result<Outcome> {
        let reading = self.rows.reading();
        let given = self.rows.fit_key(key, &reading)?;
        self.rows.add(time, &given, DELETE, &reading)
    }

    /// False only if no change is about this key.
    pub fn may_have(&self, key: &Key) -> Result<bool> {
        let given = self.rows.fit_key(key, &self.rows.reading())?;
        Ok(self.rows.key_hashes.contains(&self.rows.hash(&given)))
    }

    /// All the changes, in the order of their calls, and the load that takes them.
    pub fn change_log(&mut self) -> Result<(Load, Vec<RecordBatch>)> {
        let WaitingRows { columns, builders: own, count, batches, .. } = &mut self.rows;
        if *count > 0 {
            let vectors =
                std::mem::replace(own, builders(columns)).into_iter().map(VectorBuilder::finish);
            let rows = RowSet { count: std::mem::take(count), columns: vectors.collect() };
            batches.push(to_record_batch(columns, &rows)?);
        }
        let [time, operation] = [2, 1].map(|from_end| columns[columns.len() - from_end].name());
        let load = Load::change_log(time).op_column(operation);
        let Some(stated) = self.stated.as_ref().filter(|own| own.contains(&false)) else {
            return Ok((load, batches.clone()));
        };
        let kept = Vec::from_iter((0..columns.len()).filter(|&at| stated.get(at) != Some(&false)));
        let narrow = |batch: &RecordBatch| batch.project(&kept).expect("it has every column");
        Ok((load.partial(), batches.iter().map(narrow).collect()))
    }
}

impl WaitingRows {
    /// Where the table has no zone, each change must show for itself whether it has an offset.
    fn reading(&self) -> Reading {
        match self.table.clock.zone {
            Some(_) => self.table.reading.clone(),
            None => Reading::in_zone(None),
        }
    }

    fn fit_key(&self, key: &Key, reading: &Reading) -> Result<Vec<Option<Fitted<'static>>>> {
        let table = &self.table;
        table.schema.check_key_parts(&table.name, &table.key, key)?;
        let mut given = Vec::from_iter(table.columns.iter().map(|_| None));
        for (&at, value) in self.key.iter().zip(key.parts()) {
            given[at] = Some(fit(value, &table.columns[at], reading)?);
        }
        Ok(given)
    }

    fn hash(&self, given: &[Option<Fitted>]) -> u64 {
        let mut hasher = self.key_hashes.hasher().build_hasher();
        self.key.iter().for_each(|&at| cell(&given[at]).hash(&mut hasher));
        hasher.finish()
    }

    fn add(
        &mut self,
        time: &Time,
        given: &[Option<Fitted>],
        operation: &str,
        reading: &Reading,
    ) -> Result<Outcome> {
        let table = &self.table;
        if self.key.iter().all(|&at| cell(&given[at]) == Cell::Null) {
            return Err(table.null_key());
        }
        let units = table.clock.fact_time(time)?;
        Horizon::check(table.horizon, units, &table.name, &table.clock)?;
        if table.clock.zone.is_none()
            && let Some(zone) = table.zone_for(time, reading.has_met_offset.load(Relaxed))?
        {
            return Ok(Outcome::NeedsZone(zone));
        }
        self.key_hashes.insert(self.hash(given));
        let cells =
            given.iter().map(cell).chain([Cell::Word(units), Cell::Bytes(operation.as_bytes())]);
        for (builder, cell) in self.builders.iter_mut().zip(cells) {
            self.size_bytes +=
                size_of::<i128>() + if let Cell::Bytes(bytes) = cell { bytes.len() } else { 0 };
            builder.push(cell);
        }
        self.count += 1;
        Ok(Outcome::Added)
    }
}

fn cell<'a>(given: &'a Option<Fitted>) -> Cell<'a> {
    given.as_ref().map_or(Cell::Null, Fitted::cell)
}

fn builders(columns: &[Column]) -> Vec<VectorBuilder> {
    columns.iter().map(|column| VectorBuilder::new(column.column_type().layout())).collect()
}

fn fit_field<'a>(
    value: FieldValue<'a>,
    column: &TableColumn,
    reading: &Reading,
) -> Result<Fitted<'a>> {
    match value.cell(column.column_type) {
        Some(Cell::Bytes(bytes)) if bytes.len() > MAX_CELL_BYTES => {
            let (name, length, limit) = (&column.name, bytes.len(), MAX_CELL_BYTES >> 20);
            let problem = format!(
                "column `{name}`: {length} bytes is over the limit of {limit} MiB for a cell"
            );
            Err(Error::refused(problem).because(Reason::Misfit).in_column(name))
        }
        Some(cell) => Ok(Fitted::Cell(cell)),
        None => fit(&value.for_column(column.column_type), column, reading),
    }
}

fn fit(value: &Value, column: &TableColumn, reading: &Reading) -> Result<Fitted<'static>> {
    fit_value(value, column.column_type, reading)
        .map(Fitted::Row)
        .map_err(|misfit| unfit(column, &misfit))
}
