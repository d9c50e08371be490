//! Fitting one column of one source, batch by batch.

use arrow_array::{Array, ArrayRef};
use zstore_storage::{Values, Vector};

use super::fillers::BatchFillers;
use super::guess::GuessedColumn;
use super::survey::may_widen_to;
use super::treatment::Treatment;
use super::{Guess, Header};
use crate::table::Typing;
use crate::values::{
    Canonical, Inference, Misfit, Nanoseconds, Reading, Setting, are_comparable, doubts_points,
    fit_input, may_spell_wider, natural_type, same_name, sort_json_keys,
};
use crate::{Column, ColumnType, Result};

/// Blocks and batches are sized in bytes, which one cell must not dwarf.
pub(crate) const MAX_CELL_BYTES: usize = 64 << 20;

pub(super) struct ColumnReader<'a> {
    to: ColumnType,
    reading: Reading,
    is_untyped: bool,
    is_hex: bool,
    sorts_json: bool,
    check: Option<GuessCheck<'a>>,
}

/// What tells that a column needs a survey after all.
struct GuessCheck<'a> {
    guess: &'a Guess,
    treatment: Treatment,
    setting: Setting,
    /// Where its type is that of the first rows.
    guessed: Option<&'a GuessedColumn>,
    is_key: bool,
    /// Whether its times place or order the facts.
    is_fact_time: bool,
}

impl Header {
    /// The reader of the wanted column at `at`, which is `column` of `source`.
    pub(super) fn column_reader(
        &self,
        wanted: &[Column],
        at: usize,
        (source, column): (usize, usize),
    ) -> ColumnReader<'_> {
        let (name, to) = (wanted[at].name(), wanted[at].column_type());
        let (own, treatment) = (&self.input.sources[source], self.treatment(name));
        let is_time = self.time_at.is_some_and(|(time, _)| time == at);
        let is_sequence = self.sequence_at.contains(&at);
        // The column is read twice: for its microseconds, and for what is left of its times.
        let is_same = |other: usize| other != at && same_name(wanted[other].name(), name);
        let orders_time = is_sequence
            && self
                .time_at
                .map(|(time, _)| time)
                .into_iter()
                .chain(self.sequence_at.clone())
                .any(is_same);
        let mut reading = self.reading(source, name);
        reading.is_approximate = is_sequence || self.time_at == Some((at, true));
        // Only a survey finds that a sequence must keep the order of such times.
        let is_fact_time = is_sequence || is_time && !reading.is_approximate;
        reading.nanoseconds = match to {
            ColumnType::Int if orders_time && treatment.has_nanoseconds => Nanoseconds::Alone,
            _ if is_fact_time && self.guess.is_some() => Nanoseconds::Refused,
            _ if is_time || orders_time => Nanoseconds::Cut,
            _ => Nanoseconds::Refused,
        };
        let check = self.guess.as_ref().map(|guess| {
            let is_inferred = treatment.is_new && treatment.typing != Typing::Declared;
            let setting = self.setting(source, name, Some(to).filter(|_| !is_inferred));
            let guessed = self.guessed(name).filter(|_| !is_time && !is_sequence);
            GuessCheck {
                guess,
                treatment,
                setting,
                guessed,
                is_key: self.is_key(name),
                is_fact_time,
            }
        });
        let is_nested =
            own.holds_json(column) || own.schema().field(column).data_type().is_nested();
        ColumnReader {
            to,
            reading,
            is_untyped: own.is_untyped(column),
            is_hex: own.spells_binary_in_hex(column),
            sorts_json: treatment.sorts_json && to == ColumnType::String && is_nested,
            check,
        }
    }
}

impl ColumnReader<'_> {
    pub fn fit(&self, array: &ArrayRef, fillers: &BatchFillers) -> Result<(Vector, Vec<Misfit>)> {
        if let Some(check) = &self.check {
            if self.needs_survey(array, check) {
                return Err(check.guess.give_up());
            }
            let stored = || if check.is_key { array.clone() } else { fillers.leave_out(array) };
            if let Some(guessed) = check.guessed.filter(|_| self.is_untyped)
                && let Some(vector) = guessed.check(array, stored, self.to, &self.reading)?
            {
                return Ok((vector, Vec::new()));
            }
        }
        let (vector, mut misfits) = fit_input(array, self.is_hex, self.to, &self.reading);
        if let Some(check) = &self.check {
            let may_widen = check.treatment.typing == Typing::Inferred && self.to.can_widen();
            let may_mend = |misfit: &Misfit| {
                misfit.needs_notation()
                    || may_widen && misfit.needs_wider_type()
                    || check.is_fact_time && misfit.has_nanoseconds()
            };
            if misfits.iter().any(may_mend) {
                return Err(check.guess.give_up());
            }
        }
        refuse_long_cells(&vector, &mut misfits);
        Ok((if self.sorts_json { sort_json_keys(&vector) } else { vector }, misfits))
    }

    /// What gives the same as [`fit`](Self::fit) for any text that it takes.
    pub fn canonical(&self) -> Option<Canonical> {
        let canonical = Canonical::new(self.to, &self.reading).filter(|_| self.is_untyped)?;
        let Some(check) = &self.check else { return Some(canonical) };
        let has_type = check.treatment.typing != Typing::Pending || check.treatment.is_new;
        let is_settled = check.guessed.is_none_or(|own| own.is_settled(self.to, &self.reading));
        canonical.unsurveyed(check.setting).filter(|_| has_type && is_settled)
    }

    /// Whether `array` has a column's first values, or values that fit and may yet mean others, or
    /// widen the type.
    fn needs_survey(&self, array: &dyn Array, check: &GuessCheck) -> bool {
        if check.treatment.typing == Typing::Pending && !check.treatment.is_new {
            if !self.is_untyped {
                return array.logical_null_count() < array.len();
            }
            let mut inference = Inference::default();
            inference.observe(array, &self.reading);
            return inference.finish(&self.reading).is_some();
        }
        let may_widen = check.treatment.typing == Typing::Inferred && !check.treatment.is_new;
        match natural_type(array.data_type()) {
            Some(ColumnType::String) => {
                may_widen && may_spell_wider(array, self.to)
                    || are_comparable(self.to, ColumnType::Int)
                        && doubts_points(array, check.setting)
            }
            Some(own) if may_widen && !check.is_key && self.to.can_widen() => {
                may_widen_to(self.to, own) && array.logical_null_count() < array.len()
            }
            _ => false,
        }
    }
}

fn refuse_long_cells(vector: &Vector, misfits: &mut Vec<Misfit>) {
    if let Values::Bytes(strings) = vector.values()
        && strings.parts().0.data().len() > MAX_CELL_BYTES
    {
        let is_long =
            |&row: &usize| strings.get(row).len() > MAX_CELL_BYTES && !vector.is_null(row);
        let fault = format!("is over the limit of {} MiB for a cell", MAX_CELL_BYTES >> 20);
        misfits.extend((0..vector.len()).filter(is_long).map(|row| {
            Misfit::of_column(row, format!("{} bytes", strings.get(row).len()), fault.clone())
        }));
        misfits.sort_by_key(|misfit| misfit.row);
    }
}
