//! The store's own rows as the input of a write.

use std::sync::Arc;

use super::View;
use crate::history::ScanSource;
use crate::{Input, PartitionSpec, Result, Source};

type OpenSource = Box<dyn Fn(&View, &str) -> Result<Box<dyn Source>> + Send + Sync>;

impl Input {
    /// For a write: the rows of a table of the same store, as the transaction sees it. Of a
    /// partitioned table, those of the `partitions` that match, without the columns that it gives
    /// values; of a history table, every version. A table may be written from itself.
    pub fn table(name: impl Into<String>, partitions: PartitionSpec) -> Self {
        let name = name.into();
        Self::from_view(move |view, _| {
            let rows = view.open(&name, |stored| stored.into_input(&partitions))?;
            Ok(Box::new(ScanSource::new(format!("table `{name}`"), rows)?))
        })
    }

    /// For a write: rows that are computed from the same store. `open` gets a view and the name of
    /// the written table once that is locked, so no other write to it comes between the reading and
    /// the writing. The view shows the transaction's earlier writes too, and only the source may
    /// keep it.
    pub fn from_view(
        open: impl Fn(&View, &str) -> Result<Box<dyn Source>> + Send + Sync + 'static,
    ) -> Self {
        let mut input = Self::default();
        input.from_view = Some(Arc::new(Box::new(open) as OpenSource));
        input
    }

    /// Opens the source that waits for a view, if there is one.
    pub(super) fn open_own_rows(
        &mut self,
        view: impl FnOnce() -> Result<View>,
        table: &str,
    ) -> Result<()> {
        if let Some(open) = self.from_view.take().and_then(|any| any.downcast::<OpenSource>().ok())
        {
            self.sources.push(open(&view()?, table)?.into());
        }
        Ok(())
    }
}
