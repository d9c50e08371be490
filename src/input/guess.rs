//! Reading an input once and not twice.
//!
//! A write first guesses that no survey is needed: that the files are written as programs write
//! them, that the table's types hold their values, and that the first rows show the types of new
//! columns. The read checks this in every batch. If it proves wrong, the write starts again with a
//! survey, so a guess never changes a result.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use arrow_array::{Array, ArrayRef};
use zstore_storage::Vector;

use super::Header;
use super::survey::{Answer, either_type};
use crate::values::{Inference, Reading, fit_canonical, fold_name};
use crate::{ColumnType, Error, ErrorKind, Result};

/// Clones share their state.
#[derive(Clone, Default)]
pub(crate) struct Guess(Arc<State>);

#[derive(Default)]
struct State {
    /// The new columns whose types are those of the first rows, by their folded names.
    columns: OnceLock<HashMap<String, GuessedColumn>>,
    is_confirmed: AtomicBool,
    is_wrong: AtomicBool,
}

pub(super) struct GuessedColumn {
    column_type: ColumnType,
    /// As the typed sources have it.
    typed: Option<ColumnType>,
    inference: Mutex<Inference>,
    has_values: AtomicBool,
}

impl Guess {
    /// Runs a write with a guess, and again without if that may be why it failed. It must pass
    /// nothing to its caller before it has read all its rows.
    pub fn attempt<T>(mut write: impl FnMut(Option<Self>) -> Result<T>) -> Result<T> {
        let guess = Self::default();
        match write(Some(guess.clone())) {
            Err(error) if guess.may_have_caused(&error) => write(None),
            outcome => outcome,
        }
    }

    fn may_have_caused(&self, error: &Error) -> bool {
        let is_open = self.0.columns.get().is_some() && !self.0.is_confirmed.load(Relaxed);
        (is_open || self.0.is_wrong.load(Relaxed))
            && matches!(error.kind(), ErrorKind::Refused | ErrorKind::Usage)
    }

    /// The error that ends the attempt. No caller sees it.
    pub(super) fn give_up(&self) -> Error {
        self.0.is_wrong.store(true, Relaxed);
        Error::refused("the input needs a survey")
    }

    /// Takes each new column's name, what its first rows showed, and whether it is in the key.
    pub(super) fn open<'a>(&self, columns: impl Iterator<Item = (&'a str, &'a Answer, bool)>) {
        let column = |(name, answer, is_key): (&str, &Answer, bool)| {
            let column = GuessedColumn {
                column_type: answer.column_type(is_key).unwrap_or(ColumnType::String),
                typed: answer.typed,
                inference: Mutex::new(answer.inference.clone()),
                has_values: AtomicBool::new(false),
            };
            (fold_name(name), column)
        };
        self.0.columns.get_or_init(|| columns.map(column).collect());
    }

    /// For when every row has been checked.
    pub(super) fn confirm(&self) {
        self.0.is_confirmed.store(true, Relaxed);
    }
}

impl GuessedColumn {
    /// Goes on with the inference. Gives the column too, where that settled it on the way.
    /// `stored` gives those of the cells that count for its type.
    pub fn check(
        &self,
        text: &dyn Array,
        stored: impl FnOnce() -> ArrayRef,
        to: ColumnType,
        reading: &Reading,
    ) -> Result<Option<Vector>> {
        let mut inference = self.inference.lock().unwrap_or_else(PoisonError::into_inner);
        if is_settled(&inference, to, reading)
            && let Some(vector) = fit_canonical(text, to, reading)
        {
            return Ok(Some(vector));
        }
        inference.observe(&stored(), reading);
        let found = either_type(self.typed, inference.finish(reading));
        self.has_values.store(found.is_some(), Relaxed);
        match found.unwrap_or(ColumnType::String) == self.column_type {
            true => Ok(None),
            false => Err(Error::refused("a column changes its type")),
        }
    }

    /// Whether canonical text of type `to` can tell the inference nothing more.
    pub fn is_settled(&self, to: ColumnType, reading: &Reading) -> bool {
        is_settled(&self.inference.lock().unwrap_or_else(PoisonError::into_inner), to, reading)
    }
}

fn is_settled(inference: &Inference, to: ColumnType, reading: &Reading) -> bool {
    // A decimal's type also depends on how many digits its values have.
    inference.finish(reading) == Some(to) && !matches!(to, ColumnType::Decimal { .. })
}

impl Header {
    pub(super) fn guessed(&self, name: &str) -> Option<&GuessedColumn> {
        self.guess.as_ref()?.0.columns.get()?.get(&fold_name(name))
    }

    /// Whether the read found values in a new column, which its first rows may have lacked.
    pub(super) fn guess_met_values(&self, name: &str) -> bool {
        self.guessed(name).is_some_and(|column| column.has_values.load(Relaxed))
    }
}
