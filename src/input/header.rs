//! The names and types of an input's columns.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use zstore_storage::message;

use super::filtering::InputFilter;
use super::{Fillers, Guess, Input, Places};
use crate::context::Context;
use crate::remedies::{ADD_COLUMNS, ALLOW_MISSING, EXCLUDE, RENAME};
use crate::table::{Schema, TableSpec};
use crate::values::{Reading, clean_name, fold_name, nearest, no_such_column, same_name};
use crate::{Column, ColumnType, Error, Filter, Message, Reason, Result, Zone};

/// An input whose columns have their final names: by position, renamed, or left out.
#[derive(Clone)]
pub(crate) struct Header {
    pub(super) input: Input,
    pub(super) context: Context,
    pub(super) reading: Reading,
    pub places: Places,
    /// The [resolved](Self::resolve) columns that are strings only for want of any value.
    pub valueless: Vec<String>,
    /// The rows that say nothing about the types of new columns.
    pub fillers: Option<Fillers>,
    /// Set by a caller that can start again, to let the first rows decide the types.
    pub guess: Option<Guess>,
    /// For each source, the index of each column by its folded name.
    indexes: Vec<HashMap<String, usize>>,
    /// The same for the columns that are left out, which only a filter reads.
    excluded: Vec<HashMap<String, usize>>,
    /// Each name once, with the first source that has it.
    names: Vec<(String, usize)>,
    /// The input's filter, once its columns are [resolved](Self::resolve).
    pub(super) filter: Option<Arc<InputFilter>>,
    /// Which of the wanted columns is a sequence.
    pub(super) sequence_at: Option<usize>,
    /// Which other one is read as [approximate](Reading::is_approximate).
    pub(super) approximate_at: Option<usize>,
    /// The machine's zone, where this write gives it to a table that has rows.
    pub(super) doubted_zone: Option<Zone>,
    /// The number of rows that the last read rejected.
    pub(super) rejected: Arc<AtomicU64>,
}

impl Header {
    /// `by_position` names the columns of sources that have no header.
    pub fn new(
        input: &Input,
        by_position: &[String],
        zone: Option<Zone>,
        context: &Context,
    ) -> Result<Self> {
        if input.from_view.is_some() {
            return Err(Error::usage("only a write can take a table of the store as its input"));
        }
        let (mut indexes, mut names, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        let mut excluded = Vec::new();
        for (number, source) in input.sources.iter().enumerate() {
            let schema = source.schema();
            let is_excluded = |name: &str| input.excluded.iter().any(|e| same_name(e, name));
            let given = |at: usize| match clean_name(schema.field(at).name()) {
                "" => format!("column{}", at + 1),
                name => input.renamed(name).into(),
            };
            let columns = 0..schema.fields().len();
            let named: Vec<_> =
                columns.clone().filter(|&at| source.is_named(at)).map(given).collect();
            let mut positions =
                by_position.iter().filter(|name| !named.iter().any(|n| same_name(n, name)));
            let (mut index, mut left_out) = (HashMap::new(), HashMap::new());
            for at in columns {
                if is_excluded(schema.field(at).name()) {
                    left_out.insert(fold_name(&given(at)), at);
                    continue;
                }
                let position = if source.is_named(at) { None } else { positions.next() };
                let name = position.cloned().unwrap_or_else(|| given(at));
                if is_excluded(&name) {
                    left_out.insert(fold_name(&name), at);
                    continue;
                }
                if index.insert(fold_name(&name), at).is_some() {
                    let error = Error::refused(message!(
                        source.name(),
                        " has two columns called `{name}`; give them different names, or leave them out with ",
                        EXCLUDE
                    ));
                    return Err(error
                        .because(Reason::Duplicate)
                        .in_source(source.name())
                        .in_column(name));
                }
                if seen.insert(fold_name(&name)) {
                    names.push((name, number));
                }
            }
            indexes.push(index);
            excluded.push(left_out);
        }
        let (date_format, decimal_comma) = (input.date_format.clone(), input.decimal_comma);
        Ok(Self {
            input: Input { spell: Some(context.spell), ..input.clone() },
            context: context.clone(),
            reading: Reading { zone, date_format, decimal_comma, ..Reading::default() },
            places: Places::new(input),
            valueless: Vec::new(),
            fillers: None,
            guess: None,
            indexes,
            excluded,
            names,
            filter: None,
            sequence_at: None,
            approximate_at: None,
            doubted_zone: None,
            rejected: Arc::default(),
        })
    }

    /// Every source's columns, in the order they first appear.
    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.names.iter().map(|(name, _)| name.as_str())
    }

    pub fn has(&self, name: &str) -> bool {
        let name = fold_name(name);
        self.indexes.iter().any(|index| index.contains_key(&name))
    }

    pub fn warn(&self, message: impl Into<Message>) {
        self.input.warn(message);
    }

    /// Whether any source has this column as text of an unknown type.
    pub fn is_untyped(&self, name: &str) -> bool {
        let is_untyped =
            |at| self.index(at, name).is_some_and(|c| self.input.sources[at].is_untyped(c));
        self.sources().any(is_untyped)
    }

    /// Where a source has the column called `name`.
    pub(super) fn index(&self, source: usize, name: &str) -> Option<usize> {
        self.indexes[source].get(&fold_name(name)).copied()
    }

    pub(super) fn index_or_excluded(&self, source: usize, name: &str) -> Option<usize> {
        self.index(source, name).or_else(|| self.excluded[source].get(&fold_name(name)).copied())
    }

    /// The sources that have any column: the others have zero bytes.
    pub fn sources(&self) -> impl Iterator<Item = usize> {
        (0..self.indexes.len()).filter(|&at| !self.input.sources[at].schema().fields().is_empty())
    }

    /// Refuses unless every source has this column, which no flag can do without.
    pub fn require(&self, name: &str) -> Result<()> {
        let Some(source) = self.sources().find(|&at| self.index(at, name).is_none()) else {
            return Ok(());
        };
        let names = self.names().filter(|name| self.index(source, name).is_some());
        let source = self.input.sources[source].name();
        Err(no_such_column(source, name, names).in_source(source))
    }

    /// Refuses a source that lacks one of the table's `columns`, unless the caller allows that.
    pub fn check_missing(&self, source: usize, columns: &[Column]) -> Result<()> {
        let missing = columns.iter().filter(|column| self.index(source, column.name()).is_none());
        let missing: Vec<_> = missing.map(Column::name).collect();
        if missing.is_empty() || self.input.allow_missing {
            return Ok(());
        }
        let listed = missing.join("`, `");
        let problem = message!(
            "lacks columns of the table: `{listed}`; read them as NULL with ",
            ALLOW_MISSING,
            ", or map the input's names with ",
            RENAME.to("FROM=TO")
        );
        Err(self.mismatch(source, missing[0], problem))
    }

    fn mismatch(&self, source: usize, column: &str, problem: Message) -> Error {
        let source = self.input.sources[source].name();
        let error = Error::refused(message!("{source} ", problem));
        error.because(Reason::SchemaMismatch).in_source(source).in_column(column)
    }

    pub fn reading(&self) -> &Reading {
        &self.reading
    }

    /// The input's columns that `schema` lacks, other than those that the write `consumes`.
    /// In a table that `exists`, they are refused unless the caller allows adding them.
    pub fn unknown(&self, schema: &Schema, exists: bool, consumes: &[&str]) -> Result<Vec<String>> {
        let mut known = schema.folded_names();
        known.extend(consumes.iter().map(|name| fold_name(name)));
        let is_new = |name: &str| !known.contains(&fold_name(name));
        let unknown: Vec<_> = self.names.iter().filter(|(name, _)| is_new(name)).collect();
        match unknown.first() {
            Some((name, source)) if exists && !self.input.add_columns => {
                let names: Vec<_> = unknown.iter().map(|(name, _)| format!("`{name}`")).collect();
                let own = schema.columns.iter().map(|column| column.name.as_str());
                let lacking = own.filter(|own| self.index(*source, own).is_none());
                let meant = nearest(name, lacking).unwrap_or("COLUMN");
                let problem = message!(
                    "has columns that the table does not: ",
                    names.join(", "),
                    "; add them with ",
                    ADD_COLUMNS,
                    ", leave them out with ",
                    EXCLUDE,
                    ", or map them with ",
                    RENAME.to(format!("{name}={meant}"))
                );
                Err(self.mismatch(*source, name, problem))
            }
            _ => {
                schema.check_room(unknown.len())?;
                Ok(unknown.into_iter().map(|(name, _)| name.clone()).collect())
            }
        }
    }

    /// The `new` columns with their types, from `spec` or else from the input, followed by the
    /// columns that only `spec` and not `schema` has. Also the input's types of the `probed`
    /// columns, for which even text that is typed as text is inspected.
    /// The filter's columns get their types too. It reads the input at most once.
    pub fn resolve(
        &mut self,
        new: &[String],
        spec: &TableSpec,
        schema: &Schema,
        probed: &[&str],
    ) -> Result<(Vec<Column>, Vec<Option<ColumnType>>)> {
        let open = new.iter().filter(|name| spec.column(name).is_none());
        let asked: Vec<_> = open.map(|name| (name.as_str(), false)).collect();
        let filter = self.input.filter.clone();
        let filtered = filter.as_ref().map_or_else(Vec::new, Filter::names);
        let declared = |name: &str| {
            let stored = schema.find(name).map(|column| column.column_type);
            stored.or(spec.column(name).map(Column::column_type))
        };
        for name in &filtered {
            self.require_filtered(name, declared(name).is_some())?;
        }
        let probes = probed.iter().map(|&name| (name, true));
        let undeclared = filtered.iter().filter(|name| declared(name).is_none());
        let mut asked: Vec<_> = asked.into_iter().chain(probes).collect();
        let others = asked.len();
        asked.extend(undeclared.map(|&name| (name, false)));
        let mut types = self.types(&asked, others - probed.len())?;
        if let Some(filter) = &filter {
            let mut inferred = types.drain(others..);
            let found = filtered.iter().map(|name| declared(name).or_else(|| inferred.next()?));
            self.filter = Some(Arc::new(InputFilter::new(filter, found.collect(), self)?));
        }
        let mut types = types.into_iter();
        let mut column = |name: &String| match spec.column(name) {
            Some(column) => column.clone(),
            None => Column::new(
                name,
                types.next().flatten().unwrap_or_else(|| {
                    self.valueless.push(name.clone());
                    ColumnType::String
                }),
            ),
        };
        let mut columns: Vec<Column> = new.iter().map(&mut column).collect();
        for column in &spec.columns {
            if !self.has(column.name()) && schema.find(column.name()).is_none() {
                if !self.input.allow_missing {
                    self.require(column.name())?;
                }
                columns.push(column.clone());
            }
        }
        Ok((columns, types.collect()))
    }

    pub(super) fn work(&self, sources: impl Iterator<Item = usize>) -> Option<u64> {
        sources.map(|at| self.input.sources[at].work()).sum()
    }
}
