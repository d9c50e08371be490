//! Writing to a history table.
//!
//! A load, an import, an unload and an alter differ only in how they come by their rows: see
//! `load_run`, `import`, `unload` and `alter`. Each sorts its rows by key and time, and hands them
//! to the one `pipeline`. That cuts the keys into ranges, called *windows*, and works on several at
//! once. In each `window` the rows become `facts`, the table is asked what it holds for those keys,
//! and the rule says what changes. The `output` of all windows goes into one new segment, and
//! their `tally` tells the `guard` whether the write has deleted too much. `sync` adds the steps that
//! keep a table in step with a database's, and `split` runs a write one shard at a time.
//!
//! Two common cases take a shorter way to the same result: a `first_load` needs no rule, and the
//! `unchanged` rows of a snapshot need no sort.

mod alter;
mod blank_keys;
mod built;
mod change_log;
mod columns;
mod compare;
mod condition;
mod destination;
mod duplicates;
mod ends;
mod expire;
mod facts;
mod first_load;
mod guard;
mod import;
mod intervals;
mod load;
mod load_checks;
mod load_run;
mod log_chain;
mod log_marks;
mod log_order;
mod log_positions;
mod log_window;
mod messages;
mod operation;
mod output;
mod partial;
mod pipeline;
mod plan;
mod row_sources;
mod same_day;
mod scoping;
mod sequencer;
mod split;
mod stated;
mod steps;
mod sweep;
mod sync;
mod tally;
mod unchanged;
mod unload;
mod window;

pub use expire::ExpireSummary;
pub(crate) use guard::{GUARDED_KEYS, GUARDED_PERCENT};
pub use import::{Import, ImportSummary};
pub use load::{Load, LoadSummary, OnDuplicate};
pub(crate) use pipeline::ChangeSink;
pub(crate) use split::{ShardPart, ShardsPlan};
pub use unload::UnloadSummary;
