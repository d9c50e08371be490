//! Giving a table the columns and types that its source has now.

use zstore_storage::message;

use crate::history::History;
use crate::history::write::load::{Load, Timing};
use crate::input::Header;
use crate::remedies::{ALLOW_MISSING, ALTER_DROP, ALTER_RENAME};
use crate::table::{StoredTable, TableColumn, Typing};
use crate::values::{are_comparable, common_type, nearest, same_name};
use crate::{Alter, Column, ColumnType, Error, ErrorKind, Input, OnEmpty, Reason, Result, Value};

impl Load {
    /// Alters the table, or settles the spec of a new one.
    pub(super) fn follow(&mut self, table: StoredTable, input: &Input) -> Result<StoredTable> {
        let spec = self.spec_for(&table, input);
        let history =
            table.exists().then(|| History::open_for(table.clone(), &spec)).transpose()?;
        let header = super::header(&table, history.as_ref(), input)?;
        let names =
            Vec::from_iter(header.names().map(|name| Column::new(name, ColumnType::String)));
        self.accept_empty(history.as_ref())?;
        let Some(mut history) = history else {
            self.write.spec.spelling = spec.spelling.avoiding(&Default::default(), &names);
            return Ok(table);
        };
        if !input.allow_missing && !self.is_partial {
            history.refuse_vanished(&header, &self.constants())?;
        }
        let spelling = crate::Spelling::new().avoiding(&history.options.spelling, &names);
        history = history.alter(&Alter::new().spelling(spelling))?;
        for name in header.names() {
            let (declared, theirs) = (spec.column(name), header.declared_type(name));
            let tries = match history.schema.find(name) {
                Some(own) if declared.is_none() => retypings(own, theirs),
                Some(_) => Vec::new(),
                None => header
                    .default_of(name)
                    .map_or_else(Vec::new, |default| additions(name, default, declared, theirs)),
            };
            history = history.with_first_of(tries)?;
        }
        Ok(history.for_next_step())
    }

    /// Lets a snapshot have no rows where it would delete none.
    fn accept_empty(&mut self, history: Option<&History>) -> Result<()> {
        if let Timing::At(time) = self.timing
            && self.is_snapshot
            && !self.replaces
            && self.on_empty.is_none()
            && history.map_or(Ok(0), |own| own.keys_at(own.clock.resolve(&time)?))? == 0
        {
            self.on_empty = Some(OnEmpty::Clear);
        }
        Ok(())
    }
}

/// The ways to add a column with its default. The load adds one that has none, or none that fits.
fn additions(
    name: &str,
    default: &str,
    declared: Option<&Column>,
    theirs: Option<ColumnType>,
) -> Vec<Alter> {
    let (types, typing) = match (declared, theirs) {
        (Some(column), _) => (vec![column.column_type()], Typing::Declared),
        (None, Some(theirs)) => (vec![theirs], Typing::Inferred),
        // SQLite has its times as text.
        (None, None) => (vec![ColumnType::Date, ColumnType::Timestamp], Typing::Inferred),
    };
    let add = |column: Column| {
        Alter::new().add_column_with_default(column.clone(), default).retype(column, typing)
    };
    types.into_iter().map(|own| add(Column::new(name, own))).collect()
}

/// The changes of type to try, for a column whose source has `theirs`. One that holds every value of
/// that type stays, unless it is text: as that, `9.5` and `9.50` would differ.
fn retypings(own: &TableColumn, theirs: Option<ColumnType>) -> Vec<Alter> {
    let ours = own.column_type;
    let Some(theirs) = theirs.filter(|own| own.on_wall_clock() != ours.on_wall_clock()) else {
        return Vec::new();
    };
    let both = common_type(ours, theirs);
    let types = match own.typing {
        Typing::Declared | Typing::Pending => vec![],
        _ if are_comparable(ours, theirs) && both == ours => vec![],
        _ if are_comparable(ours, theirs) && both != ColumnType::String => vec![theirs, both],
        // It may have been declared, as a number that the source gives as text.
        Typing::Unrecorded => vec![],
        Typing::Inferred => vec![theirs],
    };
    let retype = |to| Alter::new().retype(Column::new(&own.name, to), own.typing);
    types.into_iter().map(retype).collect()
}

impl History {
    /// After the first of these changes that is not refused. Where all are, the load that follows
    /// takes the values that fit, and names the first that does not.
    fn with_first_of(self, tries: Vec<Alter>) -> Result<Self> {
        for alter in tries {
            match self.clone().alter(&alter) {
                Err(error) if error.kind() == ErrorKind::Refused => {}
                outcome => return outcome,
            }
        }
        Ok(self)
    }

    /// A column that the source has lost may have been renamed, and only its owner can tell.
    fn refuse_vanished(&self, header: &Header, constants: &[(String, Value)]) -> Result<()> {
        let lost = self.shape.row().map(|own| own.name.as_str()).filter(|name| !header.has(name));
        let lost = Vec::from_iter(
            lost.filter(|name| !constants.iter().any(|own| same_name(&own.0, name))),
        );
        let Some(&first) = lost.first() else { return Ok(()) };
        let new = header.names().filter(|name| self.schema.find(name).is_none());
        let meant = nearest(first, new.clone()).or(new.clone().next()).unwrap_or("NEW");
        let (table, listed) = (&self.stored.name, lost.join("`, `"));
        Err(Error::refused(message!(
            "the source no longer has `{listed}`; if that was renamed, run ",
            ALTER_RENAME.on(table).to(format!("{first}={meant}")),
            "; if it is gone, keep its history and read it as NULL with ",
            ALLOW_MISSING,
            ", or discard that with ",
            ALTER_DROP.on(table).to(lost.join(","))
        ))
        .because(Reason::SchemaMismatch)
        .in_column(first))
    }
}
