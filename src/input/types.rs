//! The types of an input's columns: of those that are new, and of those that must widen for it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::Header;
use super::filtering::InputFilter;
use super::stored::{Stored, stored_numbers};
use super::survey::{Answer, Question};
use super::treatment::Treatment;
use crate::table::{Schema, TableSpec, Typing};
use crate::values::{are_comparable, fold_name};
use crate::{Alter, Column, ColumnType, Filter, Result};

/// What an input needs of its table.
pub(crate) struct Resolved {
    /// The new columns with their types, followed by those that only the spec has.
    pub added: Vec<Column>,
    /// What gives the table's columns wider types, or their first ones.
    pub widening: Option<Alter>,
    /// The input's types of the probed columns.
    pub probed: Vec<Option<ColumnType>>,
}

impl Header {
    /// Settles how every column is read. The `new` ones have their types from `spec` or else from
    /// the input. Of the `probed` ones, even text that is typed as text is inspected. It reads the
    /// input at most once.
    pub fn resolve(
        &mut self,
        new: &[String],
        spec: &TableSpec,
        table: &dyn Stored,
        probed: &[&str],
    ) -> Result<Resolved> {
        let schema = table.schema();
        let (spec, filter) = (&*self.with_field_types(spec, new), self.input.filter.clone());
        let filtered = filter.as_ref().map_or_else(Vec::new, Filter::names);
        let declared = |name: &str| {
            let stored = schema.find(name).map(|column| column.column_type);
            stored.or(spec.column(name).map(Column::column_type))
        };
        for name in &filtered {
            self.require_filtered(name, declared(name).is_some())?;
        }
        self.treat(new, spec, schema);
        let filters_pending =
            filtered.iter().any(|name| self.treatment(name).typing == Typing::Pending);
        if filters_pending && schema.columns.iter().any(|own| own.typing == Typing::Pending)
            || !self.input.column_date_formats.is_empty()
            || !self.input.sources.iter().all(|source| source.can_restart())
        {
            self.guess = None;
        }

        let names: Vec<String> = self.names().map(Into::into).collect();
        let mut seen = HashSet::new();
        let all = names.iter().map(String::as_str).chain(filtered.iter().copied());
        let asked = all.filter(|name| seen.insert(fold_name(name))).filter_map(|name| {
            Some((
                name,
                self.question(
                    name,
                    declared(name),
                    filtered.iter().any(|own| fold_name(own) == fold_name(name)),
                )?,
            ))
        });
        let mut questions: Vec<_> = probed.iter().map(|&name| (name, Question::Content)).collect();
        questions.extend(asked);
        let answers = self.answer(&questions)?;

        let (mut found, mut widening) = (HashMap::new(), Alter::new());
        for (&(name, question), answer) in questions.iter().zip(&answers).skip(probed.len()) {
            let Some(mut column_type) = self.take_answer(name, question, answer) else { continue };
            if let Some(column) = schema.find(name)
                && matches!(question, Question::Width(ColumnType::Int | ColumnType::Float))
            {
                column_type =
                    answer.kinds.also_holding(stored_numbers(table, column)?, column_type);
            }
            found.insert(fold_name(name), column_type);
            if question != Question::Type {
                widening = widening.retype(Column::new(name, column_type), Typing::Inferred);
            }
        }
        let type_of = |name: &str| found.get(&fold_name(name)).copied().or_else(|| declared(name));
        if let Some(filter) = &filter {
            let has_type = |name: &str| self.treatment(name).typing != Typing::Pending;
            let types = filtered.iter().map(|name| type_of(name).filter(|_| has_type(name)));
            self.filter = Some(Arc::new(InputFilter::new(filter, types.collect(), self)?));
        }
        let column = |name: &String| match spec.column(name) {
            Some(column) => column.clone(),
            None => Column::new(name, type_of(name).unwrap_or(ColumnType::String)),
        };
        let added = new.iter().map(column).chain(self.only_in(spec, schema)?).collect();
        let probed = answers[..probed.len()].iter().map(|own| own.column_type(false)).collect();
        Ok(Resolved { added, widening: widening.if_any(), probed })
    }

    /// Gives each column that is stored its treatment. A new one is pending until it shows a value.
    fn treat(&mut self, new: &[String], spec: &TableSpec, schema: &Schema) {
        let stored = schema
            .columns
            .iter()
            .map(|own| (&own.name, own.column_type, own.typing, own.currency, false));
        let new = new.iter().map(|name| (name, ColumnType::String, Typing::Pending, None, true));
        let declared: HashSet<_> = spec.columns.iter().map(|own| fold_name(own.name())).collect();
        for (name, column_type, own, currency, is_new) in stored.chain(new) {
            let typing = if declared.contains(&fold_name(name)) { Typing::Declared } else { own };
            let codes = typing.codes(column_type, self.is_key(name));
            let sorts_json = own != Typing::Unrecorded && self.key.is_some();
            let treatment =
                Treatment { typing, is_new, codes, sorts_json, has_nanoseconds: false, currency };
            self.treatments.insert(fold_name(name), treatment);
        }
    }

    /// What must be found out about a column. A guess leaves the table's own for the read to check.
    fn question(
        &self,
        name: &str,
        declared: Option<ColumnType>,
        is_filtered: bool,
    ) -> Option<Question> {
        let Treatment { typing, is_new, .. } = self.treatment(name);
        let has_notation =
            |own| [ColumnType::Int, ColumnType::Date].iter().any(|&kind| are_comparable(own, kind));
        match declared {
            None if is_new || is_filtered => Some(Question::Type),
            _ if self.guess.is_some() => None,
            None => Some(Question::Times),
            Some(_) if typing == Typing::Pending && self.has(name) => Some(Question::FirstType),
            Some(own) if typing == Typing::Inferred && own.can_widen() && self.has(name) => {
                Some(Question::Width(own))
            }
            Some(own) => has_notation(own).then_some(Question::Notation(own)),
        }
    }

    /// Surveys the input. Under a guess, it keeps the plain notation, and may stop at the first rows.
    fn answer(&mut self, questions: &[(&str, Question)]) -> Result<Vec<Answer>> {
        // Only the read that stores a column checks its type, and no row may have left it by then.
        // Another question can be guessed at only where the columns' types answer it.
        let is_checked = self.input.filter.is_none()
            && self.input.times.is_empty()
            && questions.iter().all(|&own| own.1 == Question::Type || self.types_answer(own));
        let guess = self.guess.as_ref().filter(|_| is_checked);
        let survey = self.survey(questions, guess.is_some())?;
        if let Some(guess) = guess.filter(|_| survey.has_read) {
            let columns =
                questions.iter().zip(&survey.answers).filter(|(own, _)| own.1 == Question::Type);
            guess.open(columns.map(|((name, _), answer)| (*name, answer, self.is_key(name))));
        }
        if self.guess.is_none() {
            self.notations = Arc::new(survey.notations);
        }
        Ok(survey.answers)
    }

    /// The type that an answer gives its column, where that is new or wider.
    fn take_answer(
        &mut self,
        name: &str,
        question: Question,
        answer: &Answer,
    ) -> Option<ColumnType> {
        let is_key = self.is_key(name);
        let found = match question {
            // A join only passes its columns on, so it has no need to refuse them.
            Question::Type
                if self.key.is_none()
                    && (answer.kinds.has_doubt() || answer.kinds.has_strays()) =>
            {
                Some(ColumnType::String)
            }
            Question::Type | Question::FirstType => answer.column_type(is_key),
            Question::Width(from) => answer.wider_than(from, is_key),
            Question::Content | Question::Notation(_) | Question::Times => None,
        };
        let treatment = self.treatments.entry(fold_name(name)).or_default();
        treatment.has_nanoseconds = answer.has_nanoseconds;
        treatment.currency = treatment.currency.or(answer.currency);
        if let Some(column_type) = found.filter(|_| treatment.typing == Typing::Pending) {
            treatment.typing = Typing::Inferred;
            treatment.codes = Typing::Inferred.codes(column_type, is_key);
        }
        found.map(|own| own.with_instants_in(self.reading.zone.filter(|zone| zone.shifts())))
    }

    /// The columns that neither the input nor the table has.
    fn only_in(&self, spec: &TableSpec, schema: &Schema) -> Result<Vec<Column>> {
        let is_absent =
            |column: &&Column| !self.has(column.name()) && schema.find(column.name()).is_none();
        let absent: Vec<_> = spec.columns.iter().filter(is_absent).cloned().collect();
        let mut needed = absent.iter().filter(|column| !self.may_lack(column.name()));
        needed.try_for_each(|column| self.require(column.name()))?;
        Ok(absent)
    }
}
