//! The names and types of an input's columns.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use zstore_storage::message;

use super::filtering::InputFilter;
use super::gaps::Gaps;
use super::names::SourceNames;
use super::treatment::Treatment;
use super::{Fillers, Guess, Input, Places};
use crate::context::Context;
use crate::remedies::{ADD_COLUMNS, ALLOW_MISSING, EXCLUDE, RENAME};
use crate::table::Schema;
use crate::values::{Notation, Reading, fold_name, nearest, no_such_column};
use crate::{Column, Error, Message, Reason, Result, Zone};

/// An input whose columns have their final names: by position, renamed, or left out.
#[derive(Clone)]
pub(crate) struct Header {
    pub(super) input: Input,
    pub(super) context: Context,
    pub(super) reading: Reading,
    pub places: Places,
    /// How each column is read, by its folded name, once it is [resolved](Self::resolve).
    pub(super) treatments: HashMap<String, Treatment>,
    /// How each source spells each of its columns, where a survey has settled that.
    pub(super) notations: Arc<HashMap<(usize, usize), Notation>>,
    /// The folded names of the key's columns or the partition columns. Only a write has any.
    pub(super) key: Option<HashSet<String>>,
    /// The rows that say nothing about the types of new columns.
    pub fillers: Option<Fillers>,
    pub gaps: Gaps,
    /// Set by a caller that can start again, to spare a survey.
    pub guess: Option<Guess>,
    /// The columns whose arrays a read hands on as they are.
    pub given: Vec<String>,
    by_source: Arc<Vec<SourceNames>>,
    /// Each name once, with the first source that has it.
    names: Vec<(String, usize)>,
    /// The input's filter, once its columns are [resolved](Self::resolve).
    pub(super) filter: Option<Arc<InputFilter>>,
    /// Which of the wanted columns are a sequence.
    pub(super) sequence_at: Range<usize>,
    /// Which one says when the rows happened, and whether it is [approximate](Reading::is_approximate).
    pub(super) time_at: Option<(usize, bool)>,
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
        if input.log.is_some() {
            return Err(Error::usage("only a load can take messages as its input"));
        }
        if input.from_view.is_some() {
            return Err(Error::usage("only a write can take a table of the store as its input"));
        }
        let by_source =
            input.sources.iter().map(|own| SourceNames::new(input, &**own, by_position));
        let (date_format, notation) =
            (input.date_format.clone(), Notation::with_mark(input.decimal_mark));
        let mut header = Self {
            input: Input { spell: Some(context.spell), ..input.clone() },
            context: context.clone(),
            reading: Reading { zone, date_format, notation, ..Reading::default() },
            places: Places::new(input),
            treatments: HashMap::new(),
            notations: Arc::default(),
            key: None,
            fillers: None,
            gaps: Gaps::default(),
            guess: None,
            given: Vec::new(),
            by_source: Arc::new(by_source.collect::<Result<_>>()?),
            names: Vec::new(),
            filter: None,
            sequence_at: 0..0,
            time_at: None,
            doubted_zone: None,
            rejected: Arc::default(),
        };
        // Without a table's names, later sources go by those of the first.
        let first = header.by_source.iter().take(1).flat_map(|own| &own.listed);
        let first: Vec<_> = first.map(|(name, _)| name.clone()).collect();
        header.adopt(if by_position.is_empty() { &first } else { by_position });
        Ok(header)
    }

    /// Gives each of these names to the column that has the same words, in a source that lacks it.
    pub fn adopt(&mut self, known: &[impl AsRef<str>]) {
        let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
        let mut seen = HashSet::new();
        self.names.clear();
        for (number, source) in Arc::make_mut(&mut self.by_source).iter_mut().enumerate() {
            source.adopt(&known);
            let new = source.listed.iter().filter(|(name, _)| seen.insert(fold_name(name)));
            self.names.extend(new.map(|(name, _)| (name.clone(), number)));
        }
    }

    /// Every source's columns, in the order they first appear.
    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.names.iter().map(|(name, _)| name.as_str())
    }

    pub fn has(&self, name: &str) -> bool {
        let name = fold_name(name);
        self.by_source.iter().any(|source| source.index.contains_key(&name))
    }

    pub fn is_sample(&self) -> bool {
        self.input.share == Some(super::Share::Sample)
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
        self.by_source[source].index.get(&fold_name(name)).copied()
    }

    pub(super) fn index_or_excluded(&self, source: usize, name: &str) -> Option<usize> {
        self.index(source, name)
            .or_else(|| self.by_source[source].excluded.get(&fold_name(name)).copied())
    }

    /// The sources that have any column: the others have zero bytes.
    pub fn sources(&self) -> impl Iterator<Item = usize> {
        (0..self.by_source.len()).filter(|&at| !self.input.sources[at].schema().fields().is_empty())
    }

    /// Refuses unless every source has this column, which no flag can do without.
    pub fn require(&self, name: &str) -> Result<()> {
        let lacks = |&at: &usize| self.index(at, name).is_none() && !self.gaps.is_constant(name);
        let Some(source) = self.sources().find(lacks) else {
            return Ok(());
        };
        let names = self.names().filter(|name| self.index(source, name).is_some());
        let source = self.input.sources[source].name();
        Err(no_such_column(source, name, names).in_source(source))
    }

    /// Refuses a source that lacks one of the table's `columns`, unless the caller allows that.
    pub fn check_missing(&self, source: usize, columns: &[Column]) -> Result<()> {
        let missing = columns.iter().filter(|column| self.index(source, column.name()).is_none());
        let missing: Vec<_> =
            missing.map(Column::name).filter(|name| !self.may_lack(name)).collect();
        if missing.is_empty() {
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

    pub(super) fn work(&self, sources: impl Iterator<Item = usize>) -> Option<u64> {
        sources.map(|at| self.input.sources[at].work()).sum()
    }
}
