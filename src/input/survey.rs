//! A pass over the rows before they are read, to settle how each source spells its values and what
//! types they need.

use std::collections::HashMap;

use arrow_array::{Array, ArrayRef};
use arrow_schema::{DataType, TimeUnit};
use rayon::prelude::*;

use super::Header;
use super::fillers::BatchFillers;
use crate::context::Phase;
use crate::values::{
    Clues, Codes, Inference, Kinds, Misfit, Notation, Reading, are_comparable, common_type,
    fit_input, kinds_of_numbers, natural_type,
};
use crate::{ColumnType, Result};

/// What a survey is to find out about a column.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Question {
    /// Its type. A typed source says that itself.
    Type,
    /// Its type, if it has any values: it has had none so far.
    FirstType,
    /// What it holds, even where a typed source calls it a string.
    Content,
    /// Its notation. It has this type.
    Notation(ColumnType),
    /// The same, and whether its type must widen.
    Width(ColumnType),
    /// Its notation, and how fine its times are. It is not stored.
    Times,
}

impl Question {
    fn column_type(self) -> Option<ColumnType> {
        match self {
            Self::Type | Self::FirstType | Self::Content => None,
            Self::Notation(own) | Self::Width(own) => Some(own),
            Self::Times => Some(ColumnType::Timestamp),
        }
    }
}

/// What the sources so far have shown of one column.
#[derive(Clone, Default)]
pub(super) struct Answer {
    /// The type that typed sources give it. For a `Width`, only those that widen it.
    pub typed: Option<ColumnType>,
    /// Of the sources that give it as text.
    pub kinds: Kinds,
    /// Of the last such source.
    pub inference: Inference,
    pub has_nanoseconds: bool,
    /// That of the first source that has one.
    pub currency: Option<char>,
}

impl Answer {
    /// `None` where there are no values.
    pub fn column_type(&self, is_key: bool) -> Option<ColumnType> {
        either_type(self.typed, self.kinds.column_type(is_key))
    }

    pub fn wider_than(&self, from: ColumnType, is_key: bool) -> Option<ColumnType> {
        let wider = either_type(
            self.typed.map(|own| common_type(from, own)),
            self.kinds.wider_than(from, is_key),
        );
        wider.filter(|&to| to != from && to != ColumnType::String)
    }

    fn observe_typed(&mut self, array: &dyn Array, question: Question, reading: &Reading) {
        let misfits = |to| fit_input(array, false, to, reading).1;
        let (is_key, has_values) =
            (reading.codes == Codes::RefusedInKey, array.logical_null_count() < array.len());
        let Some(own) = natural_type(array.data_type()).filter(|_| has_values) else { return };
        let needed = match question {
            Question::Width(from) => {
                let has_wider = misfits(from).iter().any(Misfit::needs_wider_type);
                if has_wider && [from, own].contains(&ColumnType::Float) {
                    self.kinds = self.kinds.with(kinds_of_numbers(array));
                }
                Some(own).filter(|_| may_widen_to(from, own) && (has_wider || !is_key))
            }
            Question::Times => {
                self.has_nanoseconds |=
                    misfits(ColumnType::Timestamp).iter().any(Misfit::has_nanoseconds);
                None
            }
            _ if is_key && own == ColumnType::Float && misfits(ColumnType::Int).is_empty() => {
                Some(ColumnType::Int)
            }
            _ => Some(own),
        };
        self.typed = either_type(self.typed, needed);
    }
}

pub(super) fn either_type(a: Option<ColumnType>, b: Option<ColumnType>) -> Option<ColumnType> {
    a.into_iter().chain(b).reduce(common_type)
}

pub(super) struct Survey {
    /// One for each question.
    pub answers: Vec<Answer>,
    /// By source and column.
    pub notations: HashMap<(usize, usize), Notation>,
    pub has_read: bool,
}

/// A column of a source whose values must be seen.
#[derive(Clone, Copy)]
struct Inspected {
    column: usize,
    is_text: bool,
}

impl Header {
    /// With `first_rows_only`, it reads one batch in all.
    pub(super) fn survey(
        &self,
        questions: &[(&str, Question)],
        first_rows_only: bool,
    ) -> Result<Survey> {
        let answers = vec![Answer::default(); questions.len()];
        let mut survey = Survey { answers, notations: HashMap::new(), has_read: false };
        let mut advance = self.context.phase(Phase::Inferring, self.work(self.sources()));
        let reading = |&(name, question): &(&str, Question)| {
            let is_key = self.is_key(name) && !matches!(question, Question::Content);
            let codes = if is_key { Codes::RefusedInKey } else { Codes::Read };
            // What a survey meets does not give the table a zone.
            Reading { codes, has_met_offset: Default::default(), ..self.dated_reading(name) }
        };
        let readings: Vec<_> = questions.iter().map(reading).collect();
        let may_be_filled = |&(name, question): &(&str, Question)| {
            !matches!(question, Question::Content | Question::Times) && !self.is_key(name)
        };
        let may_be_filled: Vec<bool> = questions.iter().map(may_be_filled).collect();
        for source in self.sources() {
            let asked = questions.iter().zip(&mut survey.answers);
            let inspected: Vec<_> =
                asked.map(|(&asked, answer)| self.inspect(source, asked, answer)).collect();
            if inspected.iter().all(Option::is_none) || first_rows_only && survey.has_read {
                advance(self.input.sources[source].work().unwrap_or(0))?;
                continue;
            }
            for (answer, (_, question)) in survey.answers.iter_mut().zip(questions) {
                answer.inference = question
                    .column_type()
                    .map_or_else(Inference::default, |_| Inference::of_typed_column());
            }
            let mut columns: Vec<_> =
                inspected.iter().map(|own| own.map(|own| own.column)).collect();
            columns.push(self.fillers.as_ref().and_then(|f| self.index(source, &f.column)));
            let observe = |_: &_, mut arrays: Vec<Option<&ArrayRef>>| {
                let fillers = BatchFillers::new(self, arrays.pop().flatten());
                let answers = survey.answers.par_iter_mut().enumerate();
                answers.with_max_len(1).for_each(|(at, answer)| {
                    let Some((array, own)) = arrays[at].zip(inspected[at]) else { return };
                    let kept = may_be_filled[at].then(|| fillers.leave_out(array));
                    let values = kept.as_ref().unwrap_or(array);
                    match own.is_text {
                        true => answer.inference.observe(values, &readings[at]),
                        false => answer.observe_typed(values, questions[at].1, &readings[at]),
                    }
                });
            };
            let most_batches = if first_rows_only { 1 } else { usize::MAX };
            for batch in self.decoded(source, &columns, observe)?.take(most_batches) {
                advance(batch?.1)?;
            }
            self.settle(source, questions, &inspected, &mut survey);
        }
        Ok(survey)
    }

    /// Whether the types of the sources answer a question, with no look at their values.
    pub(super) fn types_answer(&self, question: (&str, Question)) -> bool {
        self.sources()
            .all(|source| self.inspect(source, question, &mut Answer::default()).is_none())
    }

    /// Settles the notations of a source that has been looked through.
    fn settle(
        &self,
        source: usize,
        questions: &[(&str, Question)],
        inspected: &[Option<Inspected>],
        survey: &mut Survey,
    ) {
        let file = survey
            .answers
            .iter()
            .map(|own| own.inference.clues())
            .fold(Clues::default(), Clues::with);
        for ((answer, &(name, question)), own) in
            survey.answers.iter_mut().zip(questions).zip(inspected)
        {
            let Some(Inspected { column, is_text: true }) = *own else { continue };
            let setting = self.setting(source, name, question.column_type());
            let (notation, kinds) = answer.inference.settle(file, setting);
            survey.notations.insert((source, column), notation);
            answer.currency = answer.currency.or(notation.currency);
            answer.kinds = answer.kinds.with(kinds);
            answer.has_nanoseconds |= kinds.has_nanoseconds();
        }
        survey.has_read = true;
    }

    /// Notes what a source's types say to a question, and gives the column if its values must be
    /// seen too. A source that cannot restart is read twice only for a type that it does not know.
    fn inspect(
        &self,
        number: usize,
        (name, question): (&str, Question),
        answer: &mut Answer,
    ) -> Option<Inspected> {
        let (source, column) = (&self.input.sources[number], self.index_or_excluded(number, name)?);
        let data_type = source.schema().field(column).data_type().clone();
        let natural = natural_type(&data_type);
        let is_cheap = source.can_restart() && self.input.share.is_none();
        let is_string = natural == Some(ColumnType::String) && !data_type.is_nested();
        let is_dated = self.input.own_date_format(name).is_some();
        let dated = is_dated.then(|| self.dated_reading(name).type_of_digits()).flatten();
        if let Some(own) = dated.or(source.type_of_text(column).filter(|_| !is_dated)) {
            let counts = match question {
                Question::Type | Question::FirstType | Question::Content => true,
                Question::Width(from) => may_widen_to(from, own),
                Question::Notation(_) | Question::Times => false,
            };
            answer.typed = either_type(answer.typed, Some(own).filter(|_| counts));
            return None;
        }
        let is_text = match question {
            Question::Type | Question::FirstType => {
                source.is_untyped(column) || is_string && is_dated
            }
            Question::Content => source.is_untyped(column) || natural == Some(ColumnType::String),
            Question::Width(_) => source.is_untyped(column) || is_string && is_cheap,
            Question::Notation(_) | Question::Times => is_string && is_cheap,
        };
        let (may_count, needs_values) = match question {
            _ if is_text => return Some(Inspected { column, is_text }),
            // A program that has no NULL among its integers saves its keys as floats.
            Question::Type if natural == Some(ColumnType::Float) && self.is_key(name) => {
                (true, is_cheap && !self.input.is_arrow && self.input.field_types.is_none())
            }
            Question::Type | Question::Content => (true, false),
            Question::FirstType => (true, is_cheap),
            Question::Width(from) => {
                let is_wider = natural.is_some_and(|own| may_widen_to(from, own));
                let may_have_more_digits = natural.is_some_and(|own| {
                    from != own
                        && [from, own].contains(&ColumnType::Float)
                        && are_comparable(from, own)
                });
                (
                    is_wider && !self.is_key(name)
                        || is_cheap && (is_wider || may_have_more_digits),
                    is_cheap,
                )
            }
            Question::Notation(_) => (false, false),
            Question::Times => (
                is_cheap && matches!(data_type, DataType::Timestamp(TimeUnit::Nanosecond, _)),
                true,
            ),
        };
        if may_count && !needs_values {
            answer.typed = either_type(answer.typed, natural);
        }
        (may_count && needs_values).then_some(Inspected { column, is_text })
    }
}

/// Whether values of a source's type `own` may have a fraction or a time of day that `from` lacks.
pub(super) fn may_widen_to(from: ColumnType, own: ColumnType) -> bool {
    match (from, own) {
        (ColumnType::Int, ColumnType::Decimal { scale, .. }) => scale > 0,
        (ColumnType::Int | ColumnType::Date, _) => from != own && are_comparable(from, own),
        (ColumnType::Decimal { scale: has, .. }, ColumnType::Decimal { scale, .. }) => scale > has,
        _ => false,
    }
}
