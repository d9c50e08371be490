//! A table's columns. Segments know a column by its id, so adding or renaming one rewrites nothing.

use std::collections::HashSet;

use bincode::de::Decoder;
use bincode::enc::Encoder;
use bincode::error::{DecodeError, EncodeError};
use bincode::{Decode, Encode};
use zstore_storage::{Field, Vector, message};

use super::Typing;
use crate::remedies::EXCLUDE;
use crate::values::{clean_name, fold_name, is_currency_sign, no_such_column, same_name};
use crate::{Column, ColumnType, Error, Key, Reason, Result, Zone};

/// Lower ids are for the columns that the engine keeps beside a table's own.
const FIRST_COLUMN_ID: u32 = 16;
const MAX_COLUMNS: usize = 4096;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TableColumn {
    pub id: u32,
    pub name: String,
    pub column_type: ColumnType,
    pub typing: Typing,
    /// The sign that its numbers were written with. Numbers with another are other amounts.
    pub currency: Option<char>,
}

impl TableColumn {
    pub fn field(&self) -> Field {
        Field { id: self.id, layout: self.column_type.layout() }
    }

    pub fn column(&self) -> Column {
        Column::new(&self.name, self.column_type)
    }
}

/// What comes before the zone's name, in the stored name of a column of instants.
const INSTANT_PREFIX: &str = "timestamp in ";

/// The type is stored by its name, which is a promise already.
impl Encode for TableColumn {
    fn encode<E: Encoder>(&self, encoder: &mut E) -> Result<(), EncodeError> {
        let type_name = match self.column_type {
            ColumnType::Instant(zone) => format!("{INSTANT_PREFIX}{zone}"),
            other => other.to_string(),
        };
        let (typing, currency) = (self.typing.prefix(), String::from_iter(self.currency));
        (self.id, &self.name, format!("{typing}{currency}{type_name}")).encode(encoder)
    }
}

impl<Context> Decode<Context> for TableColumn {
    fn decode<D: Decoder<Context = Context>>(decoder: &mut D) -> Result<Self, DecodeError> {
        let (id, name, type_name): (u32, String, String) = Decode::decode(decoder)?;
        let (typing, type_name) = Typing::of_name(&type_name);
        let currency = type_name.chars().next().filter(|&first| is_currency_sign(first));
        let type_name = &type_name[currency.map_or(0, char::len_utf8)..];
        let column_type = match type_name.strip_prefix(INSTANT_PREFIX) {
            Some(zone) => zone.parse().map(ColumnType::Instant),
            None => type_name.parse(),
        };
        let column_type = column_type.map_err(|_| DecodeError::Other("unknown type"))?;
        Ok(Self { id, name, column_type, typing, currency })
    }
}

bincode::impl_borrow_decode!(TableColumn);

#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub(crate) struct Schema {
    pub columns: Vec<TableColumn>,
    next_id: u32,
}

impl Default for Schema {
    fn default() -> Self {
        Self { columns: Vec::new(), next_id: FIRST_COLUMN_ID }
    }
}

impl Schema {
    /// Appends a column, and returns its id.
    pub fn add(&mut self, column: &Column) -> Result<u32> {
        self.add_all([column])?;
        Ok(self.next_id - 1)
    }

    pub fn add_all<'a>(&mut self, columns: impl IntoIterator<Item = &'a Column>) -> Result<()> {
        let mut taken = self.folded_names();
        for column in columns {
            column.column_type().validate()?;
            self.check_room(1)?;
            let name = match clean_name(column.name()) {
                name if !name.is_empty() && taken.insert(fold_name(name)) => name.into(),
                name => self.free_name(name, None)?,
            };
            let (id, column_type, typing) = (self.next_id, column.column_type(), Typing::Declared);
            self.columns.push(TableColumn { id, name, column_type, typing, currency: None });
            self.next_id += 1;
        }
        Ok(())
    }

    /// Puts the columns that ask for instants in the table's zone. Where that has one offset for all
    /// time, a wall clock serves as well.
    pub fn settle_instants(&mut self, zone: Option<Zone>) {
        let zone = zone.filter(|zone| zone.has_changed());
        for column in &mut self.columns {
            column.column_type = column.column_type.with_instants_in(zone);
        }
    }

    /// Refuses unless `count` more columns fit. A write asks before it reads its input for types.
    pub fn check_room(&self, count: usize) -> Result<()> {
        if self.columns.len() + count > MAX_COLUMNS {
            return Err(Error::refused(message!(
                "a table has at most {MAX_COLUMNS} columns; leave some out with ",
                EXCLUDE
            )));
        }
        Ok(())
    }

    /// For checking many names: a [`find`](Self::find) for each would take quadratic time.
    pub fn folded_names(&self) -> HashSet<String> {
        self.columns.iter().map(|column| fold_name(&column.name)).collect()
    }

    /// `name` as it is stored, provided that no column but `except` has it.
    pub fn free_name(&self, name: &str, except: Option<u32>) -> Result<String> {
        let name = clean_name(name);
        match self.find(name) {
            _ if name.is_empty() => Err(Error::refused("a column needs a name")),
            Some(taken) if Some(taken.id) != except => Err(Error::refused(format!(
                "there is a column `{}` already, and names ignore letter case; choose another",
                taken.name
            ))
            .because(Reason::Duplicate)
            .in_column(name)),
            _ => Ok(name.into()),
        }
    }

    pub fn find(&self, name: &str) -> Option<&TableColumn> {
        let exact = self.columns.iter().find(|column| column.name == name);
        exact.or_else(|| self.columns.iter().find(|column| same_name(&column.name, name)))
    }

    /// The column called `name` in the table called `table`.
    pub fn named(&self, table: &str, name: &str) -> Result<&TableColumn> {
        let names = self.columns.iter().map(|column| column.name.as_str());
        self.find(name)
            .ok_or_else(|| no_such_column(&format!("table `{table}`"), name, names).in_table(table))
    }

    /// The ids of the columns called `names`, which must be distinct.
    pub fn ids(&self, table: &str, names: &[String]) -> Result<Vec<u32>> {
        let mut ids = Vec::new();
        for name in names {
            let id = self.named(table, name)?.id;
            if ids.contains(&id) {
                return Err(Error::usage(format!("column `{name}` is listed twice")));
            }
            ids.push(id);
        }
        Ok(ids)
    }

    /// Refuses a `key` that has not one value for each of the columns `ids`.
    pub fn check_key_parts(&self, table: &str, ids: &[u32], key: &Key) -> Result<()> {
        if key.parts().len() != ids.len() {
            return Err(Error::usage(format!(
                "the key of table `{table}` is ({}): give one value for each part, not {}",
                self.names(ids).join(", "),
                key.parts().len(),
            )));
        }
        Ok(())
    }

    pub fn has(&self, id: u32) -> bool {
        self.columns.iter().any(|column| column.id == id)
    }

    /// The column with an id that a checked definition refers to.
    pub fn by_id(&self, id: u32) -> &TableColumn {
        self.columns.iter().find(|column| column.id == id).expect("definitions are checked")
    }

    /// Whether values stored for `old` are those of one of these columns, as they are.
    pub fn reads_as(&self, old: &TableColumn) -> bool {
        self.has(old.id) && self.by_id(old.id).column_type == old.column_type
    }

    /// The values of `new`, a column of an altered schema, in `rows` rows that were stored with
    /// this one. `read` gives a stored column.
    pub fn read_as(
        &self,
        new: &TableColumn,
        rows: usize,
        read: impl FnOnce(Field) -> Result<Vector>,
    ) -> Result<Vector> {
        match self.columns.iter().find(|old| old.id == new.id) {
            Some(old) => old.convert(read(old.field())?, new.column_type),
            None => Ok(Vector::null(new.column_type.layout(), rows)),
        }
    }

    pub fn names(&self, ids: &[u32]) -> Vec<String> {
        ids.iter().map(|&id| self.by_id(id).name.clone()).collect()
    }
}
