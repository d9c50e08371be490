//! Gathering the changes of one chunk of messages into columns.

use std::cmp::Ordering;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray};
use zstore::Message;
use zstore::plumbing::{LogTarget, fold_name, message, same_name};

use super::change::{Action, Change, Stamp};
use super::column::ColumnCells;
use super::images::{lacks_value, laid_over};
use super::kind::Kinds;
use super::piece::{Piece, PieceColumn, RowStamp, stamp_arrays};
use super::tables::TableName;
use super::texts::Texts;
use crate::Format;
use crate::read::decoder::MAX_COLUMNS;
use crate::read::json::{JsonString, Object, is_same};

/// What a chunk holds, in order.
pub(super) enum Entry {
    Rows(Piece, Vec<ArrayRef>),
    Truncate(Stamp),
}

pub(super) struct MessageRows<'a> {
    format: Format,
    target: &'a LogTarget,
    wanted_table: Option<&'a str>,
    /// Of the message that is being read, counted from 0 at the start of the chunk.
    pub line: u64,
    pub entries: Vec<Entry>,
    /// Every table that has a change.
    pub tables: BTreeSet<TableName>,
    /// The last of those, and whether it is wanted.
    last_table: Option<(TableName, bool)>,
    /// The key that the messages name.
    pub named_key: Vec<String>,
    /// Whether an old row may have zeros and empty strings for the values that the log lacks.
    pub pads_old_rows: bool,
    /// The table's own key, as the messages have spelled it.
    key: Vec<String>,
    kinds: Kinds,
    pub columns: Vec<ColumnCells>,
    /// By each spelling of their names.
    places: HashMap<String, usize>,
    folded_places: HashMap<String, usize>,
    stamps: Vec<RowStamp>,
    positions: Texts,
}

impl<'a> MessageRows<'a> {
    pub fn new(format: Format, target: &'a LogTarget, wanted_table: Option<&'a str>) -> Self {
        Self {
            format,
            target,
            wanted_table,
            line: 0,
            entries: Vec::new(),
            tables: BTreeSet::new(),
            last_table: None,
            named_key: Vec::new(),
            pads_old_rows: false,
            key: Vec::new(),
            kinds: Kinds::new(),
            columns: Vec::new(),
            places: HashMap::new(),
            folded_places: HashMap::new(),
            stamps: Vec::new(),
            positions: Texts::default(),
        }
    }

    /// Notes that a table has a change, and says whether that is to be read.
    #[inline]
    pub fn takes(&mut self, parts: [&str; 3]) -> bool {
        if let Some((last, is_wanted)) = &self.last_table
            && last.0.iter().zip(parts).all(|(own, part)| is_same(own, part))
        {
            return *is_wanted;
        }
        let name = TableName(parts.map(Into::into));
        let is_wanted = name.goes_by(self.wanted_table);
        self.tables.insert(name.clone());
        self.last_table = Some((name, is_wanted));
        is_wanted
    }

    /// Gives the types of the rows that follow.
    pub fn declare(&mut self, kinds: Kinds) {
        self.columns.iter_mut().for_each(|column| column.declare(&kinds, self.target));
        self.kinds = kinds;
    }

    pub fn name_key(&mut self, names: &[JsonString]) {
        if self.named_key.is_empty() {
            self.named_key = names.iter().map(|name| name.0.to_string()).collect();
        }
    }

    #[inline]
    pub fn push(&mut self, change: &Change) -> Result<(), Message> {
        match change.old.filter(|_| change.action == Action::Update) {
            Some(old) if self.changes_key(change.row, old)? => self.push_key_change(change, old),
            _ => self.push_row(change),
        }
    }

    /// A delete of the old key, and an insert of the new one.
    #[cold]
    fn push_key_change<'text>(
        &mut self,
        change: &Change<'_, 'text>,
        old: &Object<'text>,
    ) -> Result<(), Message> {
        let (old, new) = (laid_over(old, change.row), laid_over(change.row, old));
        if self.target.updates_keep && !self.target.inserts_keep {
            let met = self.columns.iter().map(|column| column.name.clone());
            let has = |name: &str| new.0.iter().any(|(own, _)| same_name(&own.0, name));
            let unmet = self.target.unmet_columns(new.0.iter().map(|(name, _)| &*name.0));
            let mut lacking = met.filter(|name| !has(name)).chain(unmet);
            if let Some(name) = lacking.find(|name| !self.target.excludes(name)) {
                return Err(lacks_value(&name));
            }
        }
        let stamp = change.stamp;
        self.push_row(&Change { action: Action::Delete, stamp, row: &old, old: None })?;
        self.push_row(&Change { action: Action::Insert, stamp, row: &new, old: None })
    }

    #[inline]
    fn changes_key(&mut self, row: &Object, old: &Object) -> Result<bool, Message> {
        if self.columns.is_empty() {
            row.0.iter().try_for_each(|(name, _)| self.place(&name.0).map(drop))?;
        }
        let key = if self.target.has_key() { &self.key } else { &self.named_key };
        let (mut differs, mut is_given) = (false, false);
        for name in key {
            let Some(new) = row.get(name) else { continue };
            let old = old.get(name).unwrap_or(new);
            differs |= !is_same(old, new);
            // Where a log has only some of the old values, it may give NULL for the others.
            is_given |= old != "null";
        }
        Ok(differs && is_given)
    }

    fn push_row(&mut self, change: &Change) -> Result<(), Message> {
        let (&Change { action, stamp, row, .. }, mut place) = (change, 0);
        for (JsonString(name), value) in &row.0 {
            // Messages mostly have their columns in one order.
            if self.columns.get(place).is_none_or(|column| !is_same(&column.name, name)) {
                place = self.place(name)?;
            }
            let column = &mut self.columns[place];
            place += 1;
            match column.texts.len().cmp(&self.stamps.len()) {
                Ordering::Equal => {}
                Ordering::Less => column.catch_up(&self.stamps),
                Ordering::Greater => return Err(message!("the row has the column `{name}` twice")),
            }
            // A delete needs only its key.
            if let Err(problem) = column.push(value.get())
                && (action != Action::Delete || self.key.iter().any(|part| part == name))
            {
                return Err(problem);
            }
        }
        let (operation, keeps) = match action {
            Action::Insert => (b'c', self.target.inserts_keep),
            Action::Update => (b'u', self.target.updates_keep),
            Action::Delete => (b'd', false),
        };
        let (micros, line) = (stamp.micros, self.line as u32);
        self.stamps.push(RowStamp { micros, line, operation, keeps });
        match stamp.position.as_ref().filter(|_| !self.target.ignores_positions) {
            Some(position) => {
                position.write(&mut self.positions.data);
                self.positions.end_value();
            }
            None => {
                let key_length = self.key.len().max(self.named_key.len());
                self.positions.push(change.trace(key_length).as_position());
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn place(&mut self, name: &str) -> Result<usize, Message> {
        if let Some(&place) = self.places.get(name) {
            return Ok(place);
        }
        self.key.extend(self.target.is_key(name).then(|| name.into()));
        let place = *self.folded_places.entry(fold_name(name)).or_insert(self.columns.len());
        if place == MAX_COLUMNS {
            return Err(format!("the columns so far are over the limit of {MAX_COLUMNS}").into());
        }
        if place == self.columns.len() {
            let mut column = ColumnCells::new(name, self.format);
            column.declare(&self.kinds, self.target);
            self.columns.push(column);
        }
        self.places.insert(name.into(), place);
        Ok(place)
    }

    pub fn truncate(&mut self, stamp: Stamp) -> Result<(), Message> {
        self.end_piece()?;
        self.entries.push(Entry::Truncate(stamp));
        Ok(())
    }

    /// Makes an entry of the rows since the last one.
    pub fn end_piece(&mut self) -> Result<(), Message> {
        let rows = std::mem::take(&mut self.stamps);
        if rows.is_empty() {
            return Ok(());
        }
        let (mut columns, mut cells) = (Vec::new(), Vec::<ArrayRef>::new());
        for (place, column) in self.columns.iter_mut().enumerate() {
            column.catch_up(&rows);
            columns.push(PieceColumn { place, has_unchanged: !column.unchanged.is_empty() });
            cells.push(Arc::new(column.texts.take_strings()?));
            if !column.unchanged.is_empty() {
                let mut unchanged = vec![false; rows.len()];
                column.unchanged.drain(..).for_each(|row| unchanged[row as usize] = true);
                cells.push(Arc::new(BooleanArray::from(unchanged)));
            }
        }
        let times = rows.iter().map(|row| row.micros);
        let (earliest, latest) = times.fold((i64::MAX, 0), |(a, b), t| (a.min(t), b.max(t)));
        let keeps = rows.iter().any(|row| row.keeps);
        let piece = Piece { columns, rows: rows.len(), times: earliest..=latest, keeps };
        let stamps = stamp_arrays(&rows, self.positions.take_bytes()?);
        self.entries.push(Entry::Rows(piece, stamps.into_iter().chain(cells).collect()));
        Ok(())
    }
}
