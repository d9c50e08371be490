//! A table's columns as a script has left them, and the values that its numbers stand for.

use zstore::arrow_array::ArrayRef;
use zstore::{Alter, Column, ColumnType, TableSpec};

use super::cells::{ModelValue, WIDE_DECIMAL, array};
use super::model::{Key, Model, Row};
use super::script::{Alteration, FEW_KEYS, Line, Setup, time};

pub const SURROGATE: &str = "number";

#[derive(Clone, Debug)]
pub struct TestColumn {
    pub name: String,
    pub column_type: ColumnType,
    /// Its type before any widening. Values are still drawn from it, so that rows still repeat.
    drawn_as: ColumnType,
    id: u32,
}

impl TestColumn {
    fn new(id: u32, column_type: ColumnType) -> Self {
        Self { name: format!("c{id}"), column_type, drawn_as: column_type, id }
    }

    fn nth(&self, number: u32) -> ModelValue {
        ModelValue::nth(self.drawn_as, number).widen(self.column_type)
    }

    fn column(&self) -> Column {
        Column::new(&self.name, self.column_type)
    }
}

#[derive(Clone, Debug)]
pub struct Columns {
    pub key: Vec<TestColumn>,
    pub values: Vec<TestColumn>,
    next_id: u32,
}

impl Columns {
    pub fn new(setup: &Setup) -> Self {
        let types = setup.values.iter().map(|value| value.0).chain(setup.key.iter().copied());
        let mut values = Vec::from_iter((0..).zip(types).map(|(id, t)| TestColumn::new(id, t)));
        let next_id = values.len() as u32;
        Self { key: values.split_off(setup.values.len()), values, next_id }
    }

    /// The key stands last, so that nothing can rely on its standing first.
    pub fn spec(&self, setup: &Setup, model: &Model) -> TableSpec {
        let untracked = self.values.iter().zip(&model.is_untracked).filter(|(_, is)| **is);
        let mut spec = TableSpec::new()
            .columns(self.values.iter().chain(&self.key).map(TestColumn::column))
            .key(self.key.iter().map(|column| &column.name))
            .untracked(untracked.map(|(column, _)| &column.name))
            .shards(setup.shards)
            .time_type(setup.time_type);
        if let Some(first_start) = setup.first_start {
            spec = spec.first_start(time(first_start));
        }
        if setup.has_surrogate { spec.surrogate_key(SURROGATE) } else { spec }
    }

    /// Keys of several parts share their first parts, and any part but one may be NULL.
    pub fn key(&self, number: u32) -> Key {
        let parts = match self.key.len() {
            1 => vec![number + 1],
            2 if number.is_multiple_of(2) => vec![0, number / 2 + 1],
            2 => vec![number % 7 + 1, number / 2],
            _ => vec![number % 2, number / 3 + 1, number % 3],
        };
        self.key.iter().zip(parts).map(|(column, part)| column.nth(part)).collect()
    }

    /// Each bit of the variant changes its own columns.
    pub fn row(&self, line: &Line) -> Row {
        let cell = |column: &TestColumn| {
            let usual =
                if line.key < FEW_KEYS { (line.key + column.id) % 6 } else { line.key % 997 };
            column.nth(usual + (line.variant >> (column.id % 3) & 1))
        };
        self.values.iter().map(cell).collect()
    }

    pub fn key_arrays(&self, lines: &[Line]) -> Vec<(String, ArrayRef)> {
        arrays(&self.key, &Vec::from_iter(lines.iter().map(|line| self.key(line.key))))
    }

    pub fn arrays(&self, lines: &[Line]) -> Vec<(String, ArrayRef)> {
        let rows = Vec::from_iter(lines.iter().map(|line| self.row(line)));
        [self.key_arrays(lines), arrays(&self.values, &rows)].concat()
    }

    pub fn add(&mut self, column_type: ColumnType, model: &mut Model) -> Column {
        let added = TestColumn::new(self.next_id, column_type);
        self.next_id += 1;
        self.values.push(added.clone());
        model.is_untracked.push(false);
        model.rewrite(|key| key, |row| row.push(ModelValue::Null));
        added.column()
    }

    /// Alters these columns and the model, and says how to alter the table, if there is a way.
    pub fn alter(&mut self, alteration: Alteration, model: &mut Model) -> Option<Alter> {
        let (alter, values) = (Alter::new(), self.values.len());
        let all = values + self.key.len();
        Some(match alteration {
            Alteration::Add(column_type) => alter.add_column(self.add(column_type, model)),
            Alteration::Reshard(count) => alter.shards(count),
            Alteration::Rename(pick) => {
                let column = self.values.iter_mut().chain(&mut self.key).nth(pick % all)?;
                let old = column.name.clone();
                column.name.push('x');
                alter.rename_column(old, &column.name)
            }
            Alteration::Widen { column, to_string } => {
                let at = column % all;
                let column = self.values.iter_mut().chain(&mut self.key).nth(at)?;
                let to = match column.column_type {
                    ColumnType::Int | ColumnType::Date if to_string => ColumnType::String,
                    ColumnType::Bool => ColumnType::String,
                    ColumnType::Int | ColumnType::Decimal { .. } => WIDE_DECIMAL,
                    ColumnType::Date => ColumnType::Timestamp,
                    _ => return None,
                };
                column.column_type = to;
                let widen = |cells: &mut Row, at: Option<usize>| {
                    if let Some(cell) = at.and_then(|at| cells.get_mut(at)) {
                        *cell = cell.clone().widen(to);
                    }
                };
                let widen_key = |mut key| {
                    widen(&mut key, at.checked_sub(values));
                    key
                };
                model.rewrite(widen_key, |row| widen(row, Some(at)));
                alter.change_type(&column.name, to)
            }
            Alteration::Drop(pick) => {
                let at = pick.checked_rem(values)?;
                model.is_untracked.remove(at);
                model.rewrite(|key| key, |row| drop(row.remove(at)));
                alter.drop_column(self.values.remove(at).name)
            }
            Alteration::Untrack(pick) => {
                let at = pick.checked_rem(values)?;
                model.is_untracked[at] = true;
                model.rewrite(|key| key, |_| ());
                alter.untrack([&self.values[at].name])
            }
        })
    }
}

fn arrays(columns: &[TestColumn], rows: &[Row]) -> Vec<(String, ArrayRef)> {
    let array = |(at, column): (usize, &TestColumn)| {
        (column.name.clone(), array(column.column_type, rows.iter().map(|row| row[at].clone())))
    };
    columns.iter().enumerate().map(array).collect()
}
