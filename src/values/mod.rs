//! What values mean: column types, times, and the way from any input into a column and out again.
//!
//! In a [`Vector`](zstore_storage::Vector), a bool is the word 0 or 1, a date is days since 1970,
//! a timestamp is the microseconds since 1970 that a wall clock shows, an instant is those of UTC,
//! and a decimal is unscaled. Equal values are equal cells: there is one NaN and one zero.
//!
//! - In: `inference` looks through text for its type (`kinds`) and for how its file spells numbers
//!   and dates (`notation`). `fit` takes an Arrow array to a column. Its rule for one value is in
//!   `scalar`, with `number_text` and `time_text`; `canonical` is a fast path, and `misfit` words
//!   the refusals.
//! - Out: `arrow` and `text_column`.
//! - From callers: `value`, `time`, and a filter's literals in `compare`.

mod arrow;
mod as_text;
mod calendar;
mod canonical;
mod clock;
mod column;
mod column_type;
mod compare;
mod cursor;
mod epoch;
mod fit;
mod foreign;
mod inference;
mod json;
mod kinds;
mod misfit;
mod names;
mod notation;
mod number;
mod number_text;
mod ordered;
mod path_time;
mod plain;
mod problem;
mod reading;
mod row_set;
mod scalar;
mod sorted_json;
mod strays;
#[cfg(test)]
mod tests;
mod text;
mod text_column;
mod time;
mod time_text;
mod time_traits;
mod value;
mod zone;

pub(crate) use arrow::{natural_type, to_arrow};
pub(crate) use calendar::MICROS_PER_DAY;
pub use canonical::Canonical;
pub(crate) use canonical::fit_canonical;
pub use clock::Clock;
pub use clock::TimeType;
pub(crate) use clock::YEAR_9999;
pub use column::Column;
pub(crate) use column::unused_name;
pub use column_type::ColumnType;
pub use column_type::common_type;
pub(crate) use compare::{Literal, Nearest, are_comparable, compare_cells};
pub(crate) use epoch::Epoch;
pub(crate) use fit::{fit, fit_input, fit_value};
pub(crate) use inference::{Inference, doubts_points, kinds_of_numbers, may_spell_wider};
pub(crate) use kinds::Kinds;
pub(crate) use misfit::{Misfit, shorten};
pub(crate) use names::{clean_name, no_such_column, words_of};
pub use names::{fold_name, nearest, same_name};
pub(crate) use notation::{Clues, DecimalMark, Notation, Setting};
pub(crate) use number::widen;
pub(crate) use number_text::is_currency_sign;
pub(crate) use ordered::{read_ordered, read_ordered_rows, write_ordered};
pub(crate) use reading::{Codes, Nanoseconds, Reading};
pub use row_set::normalize_batch;
pub(crate) use row_set::{RowSet, arrow_schema, to_record_batch};
pub(crate) use scalar::float_word;
pub(crate) use sorted_json::sort_json_keys;
pub use strays::means_missing;
pub use text_column::TextColumn;
pub use time::{Time, parse_duration};
pub(crate) use time_traits::exact_text;
pub(crate) use value::to_value;
pub use value::{Key, Value};
pub use zone::Zone;
