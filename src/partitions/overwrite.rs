//! Replacing partitions.

use std::collections::BTreeMap;

use zstore_storage::message;

use super::matching::Statics;
use super::plan::{Fate, Situation, fate};
use super::{Partition, PartitionKey, Partitioned};
use crate::input::{Guess, Header};
use crate::remedies::ON_EMPTY;
use crate::table::{PartitionSpec, StoredTable, WriteOptions, write_option_methods};
use crate::{Error, Input, OnEmpty, Reason, Result};

/// How to replace partitions with an input's rows, in one atomic swap.
///
/// | spec | input has rows | input has no rows |
/// |---|---|---|
/// | all static, or no partition columns | the partition is replaced | the partition is emptied |
/// | any dynamic column | the input's partitions are replaced | nothing changes |
///
/// ```
/// # use zstore::{*, jiff::civil::date};
/// # #[derive(serde::Serialize, serde::Deserialize)]
/// # struct Price { item: String, cents: i64 }
/// # let price = |item: &str, cents| Price { item: item.into(), cents };
/// # let folder = tempfile::tempdir()?;
/// # let store = Store::open_or_create(&folder)?;
/// let north = Overwrite::new(PartitionSpec::new().value("shop", "north"));
/// let mut txn = store.begin();
/// txn.overwrite("shelves", north.clone(), Input::rows(&[price("tea", 300)])?)?;
/// assert_eq!(txn.overwrite("shelves", north, Input::rows::<Price>(&[])?)?.emptied, 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Overwrite {
    pub(super) partitions: PartitionSpec,
    pub(super) on_empty: Option<OnEmpty>,
    pub(super) prune: bool,
    pub(crate) write: WriteOptions,
}

/// What an overwrite did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct OverwriteSummary {
    /// The rows written.
    pub rows: u64,
    /// Partitions replaced, or made, with rows.
    pub replaced: u64,
    /// Partitions emptied, or made empty.
    pub emptied: u64,
    /// Partitions dropped.
    pub dropped: u64,
    /// Partitions that match the static values and were left as they were.
    pub kept: u64,
    /// The rows that went to [`Input::rejects`].
    pub rejected: u64,
    /// Set where nothing changed because a dynamic overwrite had no rows and no
    /// [`on_empty`](Overwrite::on_empty): the partitions that still hold their old rows.
    pub kept_by_default: Option<Vec<String>>,
    /// Whether the table had seen the load id, so that nothing was read or written.
    pub already_loaded: bool,
}

impl OverwriteSummary {
    /// The counts, by the names that the log gives them.
    pub fn counts(&self) -> Vec<(&'static str, u64)> {
        let Self { rows, replaced, emptied, dropped, kept, .. } = *self;
        vec![
            ("rows", rows),
            ("replaced", replaced),
            ("emptied", emptied),
            ("dropped", dropped),
            ("kept", kept),
        ]
    }
}

impl Overwrite {
    write_option_methods!();

    /// An overwrite whose static columns are those that `partitions` gives values. They may be
    /// left out of the input; a row that disagrees with one refuses the write.
    pub fn new(partitions: PartitionSpec) -> Self {
        Self { partitions, ..Self::default() }
    }

    /// What an input with no rows does to the partitions that match the static values. A source
    /// that has not even a header is refused, unless this is `Keep` or `Clear`.
    pub fn on_empty(mut self, on_empty: OnEmpty) -> Self {
        self.on_empty = Some(on_empty);
        self
    }

    /// Also drops the partitions that match the static values and are not in the input. With no
    /// rows it drops nothing, unless on empty is [`OnEmpty::Clear`]. A partition whose values the
    /// [input's filter](Input::filter) rules out is kept.
    pub fn prune(mut self) -> Self {
        self.prune = true;
        self
    }

    /// Returns the table as the overwrite leaves it, unless it had nothing to say.
    pub(crate) fn run(
        &self,
        stored: StoredTable,
        input: &Input,
    ) -> Result<(Option<Partitioned>, OverwriteSummary)> {
        Guess::attempt(|guess| self.attempt(stored.clone(), input, guess))
    }

    fn attempt(
        &self,
        stored: StoredTable,
        input: &Input,
        guess: Option<Guess>,
    ) -> Result<(Option<Partitioned>, OverwriteSummary)> {
        if matches!(self.on_empty, None | Some(OnEmpty::Fail)) {
            input.check_has_headers(message!(
                "if no rows are meant, say so with ",
                ON_EMPTY.to("keep"),
                " or clear"
            ))?;
        }
        let (mut table, header) =
            Partitioned::for_input(stored, &self.write.spec, &self.partitions, input, guess)?;
        let statics = table.statics(&self.partitions, &self.write.spec)?;
        let pieces = table.write_input(&header, &statics)?;
        if pieces.is_empty() && self.on_empty != Some(OnEmpty::Keep) {
            header.check_none_rejected()?;
        }
        let alone = |(key, piece)| (key, Partition { pieces: vec![piece] });
        let source = input.sources.first().map_or("the input", |source| source.name());
        self.swap(table, &statics, pieces.into_iter().map(alone).collect(), Some(&header), source)
    }

    /// Puts the `new` partitions in, and decides on the others. The `header` tells of the input's
    /// filter and rejects.
    pub(super) fn swap(
        &self,
        mut table: Partitioned,
        statics: &Statics,
        new: BTreeMap<PartitionKey, Partition>,
        header: Option<&Header>,
        source: &str,
    ) -> Result<(Option<Partitioned>, OverwriteSummary)> {
        let mut others = table.matching(statics)?;
        others.retain(|key| !new.contains_key(key));
        let filter = header.and_then(Header::filter);
        let reached = filter.map(|filter| table.within(&others, &filter)).transpose()?;
        let reached = reached.unwrap_or_else(|| others.clone());
        let (has_rows, whole_key) = (!new.is_empty(), statics.whole_key());
        // The one partition of a table with no partition columns always exists.
        let prune = self.prune && !statics.0.is_empty();
        let situation =
            Situation { has_rows, is_static: whole_key.is_some(), on_empty: self.on_empty, prune };

        let (rows, replaced) = (new.values().map(Partition::rows).sum(), new.len() as u64);
        let rejected = header.map_or(0, Header::rejected);
        let mut summary = OverwriteSummary { rows, replaced, rejected, ..Default::default() };
        match fate(situation) {
            Fate::Kept => summary.kept = others.len() as u64,
            Fate::KeptByDefault => {
                summary.kept = others.len() as u64;
                summary.kept_by_default = Some(table.names_of(&table.with_rows(others)?)?);
            }
            Fate::Emptied => {
                summary.kept =
                    if whole_key.is_some() { 0 } else { (others.len() - reached.len()) as u64 };
                let emptied = whole_key.map_or(reached, |key| vec![key]);
                summary.emptied = emptied.len() as u64;
                emptied.into_iter().try_for_each(|key| table.replace(key, Partition::default()))?;
            }
            Fate::Dropped => {
                summary.dropped = reached.len() as u64;
                summary.kept = others.len() as u64 - summary.dropped;
                table.discard(reached)?;
            }
            Fate::Refused => {
                return Err(Error::refused(message!(
                    "{source} has no rows, and ",
                    ON_EMPTY,
                    " is fail"
                ))
                .because(Reason::Guard)
                .in_source(source));
            }
        }
        table.swap_in(new)?;
        let has_written = summary.replaced + summary.emptied + summary.dropped > 0;
        Ok((has_written.then_some(table), summary))
    }
}

impl Partitioned {
    fn swap_in(&mut self, new: BTreeMap<PartitionKey, Partition>) -> Result<()> {
        // The old rows go first, so that no filled row among them is looked for.
        new.keys().try_for_each(|key| self.replace(key.clone(), Partition::default()))?;
        self.supersede(new.values().flat_map(|partition| &partition.pieces))?;
        new.into_iter().try_for_each(|(key, partition)| self.replace(key, partition))
    }

    fn with_rows(&self, keys: Vec<PartitionKey>) -> Result<Vec<PartitionKey>> {
        let has_rows = |key| Ok(self.partition(&key)?.is_some_and(|p| p.rows() > 0).then_some(key));
        keys.into_iter().filter_map(|key| has_rows(key).transpose()).collect()
    }
}
