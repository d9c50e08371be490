//! The types of an input's columns: what typed sources declare, and what text turns out to hold.

use std::collections::HashSet;

use arrow_array::{Array, ArrayRef};
use arrow_select::filter::filter;
use rayon::prelude::*;

use super::Header;
use crate::context::Phase;
use crate::values::{Inference, Reading, Sample, common_type, fold_name, natural_type};
use crate::{ColumnType, Result};

/// What is known of one column so far.
#[derive(Clone, Default)]
pub(super) struct Evidence {
    declared: Option<ColumnType>,
    pub inference: Inference,
    pub sample: Sample,
}

impl Evidence {
    pub fn observe(&mut self, text: &dyn Array, reading: &Reading) {
        self.sample.take_from(text);
        self.inference.observe(text, reading);
    }

    /// `None` where there are no values.
    pub fn column_type(&self) -> Option<ColumnType> {
        either_type(self.declared, self.inference.finish())
    }
}

impl Header {
    /// The types of the `asked` columns, each with whether it is only probed. The first `new` of
    /// them are to be stored.
    pub(super) fn types(
        &self,
        asked: &[(&str, bool)],
        new: usize,
    ) -> Result<Vec<Option<ColumnType>>> {
        // Only the read that stores a column checks a guess, and no row may have left it by then.
        let is_plain = asked.len() == new && self.fillers.is_none();
        let is_private = self.input.filter.is_none() && self.input.rejects.is_none();
        let stored: HashSet<_> = asked[..new].iter().map(|(name, _)| fold_name(name)).collect();
        let can_restart = self.input.sources.iter().all(|source| source.can_restart());
        let guess = self.guess.as_ref().filter(|_| is_plain && is_private && can_restart);
        let may_be_filled = |&(name, is_probe): &(&str, bool)| {
            let is_stored = stored.contains(&fold_name(name));
            is_stored && !is_probe && self.fillers.as_ref().is_some_and(|f| f.may_fill(name))
        };
        let may_be_filled: Vec<bool> = asked.iter().map(may_be_filled).collect();
        let mut evidence = vec![Evidence::default(); asked.len()];
        let mut advance = self.context.phase(Phase::Inferring, self.work(self.sources()));
        let mut has_seen_text = false;
        for number in self.sources() {
            let mut inspected = self.inspected(number, asked, &mut evidence);
            if inspected.iter().all(Option::is_none) || guess.is_some() && has_seen_text {
                advance(self.input.sources[number].work().unwrap_or(0))?;
                continue;
            }
            inspected.push(self.fillers.as_ref().and_then(|f| self.index(number, &f.column)));
            let observe = |_: &_, mut arrays: Vec<Option<&ArrayRef>>| {
                let fillers = self.fillers.as_ref().zip(arrays.pop().flatten());
                let kept = fillers.map(|(f, array)| f.rows_with_values(array, &self.reading));
                let observed = evidence.par_iter_mut().zip(arrays).zip(&may_be_filled);
                observed.with_max_len(1).for_each(|((evidence, array), &may_be_filled)| {
                    let Some(array) = array else { return };
                    let kept = kept.as_ref().filter(|_| may_be_filled);
                    let values = kept.and_then(|kept| filter(array, kept).ok());
                    evidence.observe(values.as_ref().unwrap_or(array), &self.reading);
                });
            };
            let most_batches = if guess.is_some() { 1 } else { usize::MAX };
            for batch in self.decoded(number, &inspected, observe)?.take(most_batches) {
                advance(batch?.1)?;
            }
            has_seen_text = true;
        }
        let zone = self.reading.zone.filter(|zone| zone.shifts());
        let types =
            evidence.iter().map(|own| Some(own.column_type()?.with_instants_in(zone))).collect();
        let stored = asked[..new].iter().map(|&(name, _)| name).zip(evidence);
        match guess.filter(|_| has_seen_text) {
            Some(guess) => guess.open(stored),
            None => stored.for_each(|(name, evidence)| self.warn_of_doubt(name, &evidence)),
        }
        Ok(types)
    }

    /// Notes the types that a source declares, and gives its columns whose values must be seen.
    fn inspected(
        &self,
        number: usize,
        asked: &[(&str, bool)],
        evidence: &mut [Evidence],
    ) -> Vec<Option<usize>> {
        let source = &self.input.sources[number];
        let schema = source.schema();
        let inspected = asked.iter().zip(evidence).map(|(&(name, is_probe), evidence)| {
            let column = self.index_or_excluded(number, name)?;
            let natural = natural_type(schema.field(column).data_type());
            if source.is_untyped(column) || is_probe && natural == Some(ColumnType::String) {
                return Some(column);
            }
            evidence.declared = either_type(evidence.declared, natural);
            None
        });
        inspected.collect()
    }

    pub(super) fn warn_of_doubt(&self, name: &str, evidence: &Evidence) {
        if let Some(warn) = &self.input.warnings
            && evidence.inference.finish() == Some(ColumnType::String)
            && let Some(doubt) = evidence.sample.doubt(name, &self.reading)
        {
            warn(&doubt);
        }
    }
}

fn either_type(a: Option<ColumnType>, b: Option<ColumnType>) -> Option<ColumnType> {
    a.into_iter().chain(b).reduce(common_type)
}
