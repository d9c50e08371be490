//! Reading text once and not twice. The first rows decide the types, and the read goes on with the
//! inference. If that ends in other types, the write starts again and infers from all rows first,
//! so a guess never changes a result.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use arrow_array::Array;
use zstore_storage::Vector;

use super::Header;
use super::types::Evidence;
use crate::values::{Reading, Sample, fit_canonical, fold_name};
use crate::{ColumnType, Error, ErrorKind, Result};

/// Clones share their state.
#[derive(Clone, Default)]
pub(crate) struct Guess(Arc<State>);

#[derive(Default)]
struct State {
    columns: OnceLock<Vec<GuessedColumn>>,
    /// Where each of them stands, by its folded name.
    places: OnceLock<HashMap<String, usize>>,
    is_confirmed: AtomicBool,
}

pub(super) struct GuessedColumn {
    name: String,
    column_type: ColumnType,
    evidence: Mutex<Evidence>,
}

impl Guess {
    /// Whether a write that failed so should start again without a guess.
    pub fn may_have_caused(&self, error: &Error) -> bool {
        !self.unconfirmed().is_empty()
            && matches!(error.kind(), ErrorKind::Refused | ErrorKind::Usage)
    }

    pub(super) fn open<'a>(&self, columns: impl Iterator<Item = (&'a str, Evidence)>) {
        let column = |(name, mut evidence): (&str, Evidence)| {
            // The read sees the first rows again.
            evidence.sample = Sample::default();
            let column_type = evidence.column_type().unwrap_or(ColumnType::String);
            GuessedColumn { name: name.into(), column_type, evidence: Mutex::new(evidence) }
        };
        let columns = self.0.columns.get_or_init(|| columns.map(column).collect());
        self.0.places.get_or_init(|| columns.iter().map(|c| fold_name(&c.name)).zip(0..).collect());
    }

    fn unconfirmed(&self) -> &[GuessedColumn] {
        self.0.columns.get().filter(|_| !self.0.is_confirmed.load(Relaxed)).map_or(&[], |all| all)
    }
}

impl GuessedColumn {
    /// Goes on with the inference. Gives the column too, where that settled it on the way.
    pub fn check(
        &self,
        text: &dyn Array,
        to: ColumnType,
        reading: &Reading,
    ) -> Result<Option<Vector>> {
        let mut evidence = self.evidence.lock().unwrap_or_else(PoisonError::into_inner);
        // A decimal's type also depends on how many digits its values have.
        if evidence.inference.finish() == Some(to)
            && !matches!(to, ColumnType::Decimal { .. })
            && let Some(vector) = fit_canonical(text, to, reading)
        {
            return Ok(Some(vector));
        }
        evidence.observe(text, reading);
        match evidence.column_type().unwrap_or(ColumnType::String) == self.column_type {
            true => Ok(None),
            false => Err(Error::refused(format!("column `{}` changes its type", self.name))),
        }
    }
}

impl Header {
    pub(super) fn guessed(&self, name: &str) -> Option<&GuessedColumn> {
        let guess = self.guess.as_ref()?;
        guess.unconfirmed().get(*guess.0.places.get()?.get(&fold_name(name))?)
    }

    /// For when every row has been checked.
    pub(super) fn confirm_guess(&self) {
        let Some(guess) = &self.guess else { return };
        for GuessedColumn { name, evidence, .. } in guess.unconfirmed() {
            self.warn_of_doubt(name, &evidence.lock().unwrap_or_else(PoisonError::into_inner));
        }
        guess.0.is_confirmed.store(true, Relaxed);
    }
}
