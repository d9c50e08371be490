//! Loading facts into a history table.

use std::time::Duration;

use zstore::arrow_schema::SchemaRef;
use zstore::plumbing::message;
use zstore::{Error, Input, Load, LoadSummary, OnDuplicate, Result, Time, Transaction};
use zstore_formats::RowWriter;

use crate::remedies::{
    DATE, DATE_FROM_NAME, INCREMENTAL, INPUT_FORMAT, NO_POSITIONS, NULL, REPLACE, TIME_COLUMN,
};
use crate::request::{Part, request};
use crate::settings::Written;
use crate::settings::{
    DATABASE_OPTIONS, GuardSettings, OutputSettings, RangeSettings, TableSettings, WriteSettings,
    set, switch,
};
use crate::{Prepared, Request, Session, Summary, WriteRequest};

request! {
    /// Load a day's rows, a snapshot or a change log, in any order
    #[command(
        override_usage = "zstore load <TABLE> <SOURCE>... --date <TIME> [OPTIONS]",
        mut_arg("output", |output| output.help("Write a dry run's changes here, as diff does")),
        after_help = "\
Example:
  zstore load customers 2024-05-10.csv --key id --date 2024-05-10
  zstore load customers exports/ --snapshot --date-from-name
  zstore load customers corrected.csv --date 2024-05-10 --replace
  zstore load orders topic.json --key id --input-format debezium
  zstore load items mysql://host/shop --source-table items --snapshot --date now"
    )]
    pub struct LoadRequest {
        /// The table, which a first load with --key creates
        pub table: String,
        /// When the rows were true: 2024-05-11, today, now
        #[arg(long, value_name = "TIME")]
        pub date: Option<Time>,
        /// Or date each file by the last date in its path
        #[arg(long)]
        pub date_from_name: bool,
        /// Or date each row by this column
        #[arg(long, value_name = "COL")]
        pub time_column: Option<String>,
        /// The same, from the last load's latest time on
        #[arg(long, value_name = "COL")]
        pub incremental: Option<String>,
        /// Start this much earlier, such as 1h
        #[arg(long, value_name = "DURATION", value_parser = zstore::parse_duration)]
        pub lookback: Option<Duration>,
        /// Then read all keys, and delete the others now
        #[arg(long)]
        pub hard_deletes: bool,
        /// The source is the whole table: delete other keys
        #[arg(long)]
        pub snapshot: bool,
        /// Or only of COL=VALUE, or each COL; repeatable
        #[arg(long, value_name = "SPEC")]
        pub scope: Vec<Part>,
        /// Missing columns and fields stay as they were
        #[arg(long)]
        pub partial: bool,
        /// The text of a cell that stays as it was
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        pub unchanged: Option<String>,
        #[command(flatten)]
        pub guards: GuardSettings,
        /// The column that marks deletes: d, delete or -D
        #[arg(long, value_name = "COL")]
        pub op_column: Option<String>,
        /// The value that marks one instead; repeatable
        #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
        pub delete_value: Vec<String>,
        /// For one key and time, the higher value wins
        #[arg(long, value_name = "COLS", value_delimiter = ',')]
        pub sequence_column: Vec<String>,
        /// Where no sequence decides: fail, first or last
        #[arg(long, value_name = "ACTION", hide_possible_values = true)]
        #[arg(value_parser = crate::parse::choice::<OnDuplicate>())]
        pub on_duplicate: Option<OnDuplicate>,
        /// Order messages by time, and not by log position
        #[arg(long)]
        pub no_positions: bool,
        /// First withdraw the loads of that time, or range
        #[arg(long)]
        pub replace: bool,
        #[command(flatten)]
        pub range: RangeSettings,
        #[command(flatten)]
        pub changes: OutputSettings,
        #[command(flatten)]
        pub write: WriteSettings,
        #[command(flatten)]
        pub options: TableSettings,
    }
    rules [
        Conflicts("date", &["date_from_name", "time_column", "incremental"]),
        Conflicts("date_from_name", &["time_column", "incremental"]),
        Conflicts("time_column", &["incremental"]),
        Conflicts("date_from_name", &["from_table", "sql"]),
        Conflicts("date_from_name", DATABASE_OPTIONS),
        Conflicts("snapshot", &["time_column", "incremental"]),
        Requires("lookback", "incremental"),
        Requires("hard_deletes", "incremental"),
        Requires("delete_value", "op_column"),
        Requires("from", "replace"),
        Requires("output", "dry_run"),
        Requires("format", "output"),
    ]
}

/// What messages say for themselves, or have no use for.
const NOT_FOR_MESSAGES: &[&str] = &[
    "date",
    "date_from_name",
    "time_column",
    "incremental",
    "snapshot",
    "op_column",
    "sequence_column",
    "on_duplicate",
    "source_query",
    "decimal_comma",
];

impl WriteRequest for LoadRequest {
    fn prepare<'a>(
        &'a self,
        session: &'a Session,
        supplied: Option<Input>,
    ) -> Result<Prepared<'a>> {
        self.prepare_as(session, supplied, self.load("now".parse()?))
    }
}

impl LoadRequest {
    /// As [`prepare`](WriteRequest::prepare), for its [`load`](Self::load) with more to it.
    pub(crate) fn prepare_as<'a>(
        &'a self,
        session: &'a Session,
        supplied: Option<Input>,
        load: Load,
    ) -> Result<Prepared<'a>> {
        self.check()?;
        self.check_timing()?;
        let WriteSettings { input, rejects, .. } = &self.write;
        if self.unchanged.as_deref() == Some("") && input.null.null.is_empty() {
            let problem = message!(
                "an empty cell is NULL; for it to mean unchanged, name the text of NULL with ",
                NULL
            );
            return Err(Error::usage(problem));
        }
        if let Some(output) = self.changes.written_file() {
            input.source.check_spared_by(&output)?;
            rejects.written_file().iter().try_for_each(|file| output.check_differs(file))?;
        }
        let format =
            self.changes.output.as_ref().map(|_| self.changes.format_or_csv()).transpose()?;
        let [input_null, output_null] = input.null.split(input.source.takes_null(), format);
        let input = match supplied {
            None if self.is_of_messages() => input.open_messages(session, &input_null)?,
            None if self.date_from_name => input.open_dated(session, &input_null)?,
            supplied => input.open(session, &input_null, supplied)?,
        };
        self.write.prepare_opened(session, input, move |txn, input| {
            let loaded = match self.changes.output.as_ref().zip(format) {
                None => txn.load(&self.table, load.clone(), input)?,
                Some((file, format)) => {
                    self.load_with_changes(txn, load.clone(), input, |schema| {
                        session.create_output(file, format, output_null.written(), schema)
                    })?
                }
            };
            Ok(self.written(&loaded))
        })
    }

    fn is_of_messages(&self) -> bool {
        self.write.input.source.log_format().is_some()
    }

    /// Checks that the times come from either the options or the messages.
    pub(super) fn check_timing(&self) -> Result<()> {
        let fields = self.fields();
        let given = fields.iter().find(|own| own.is_given && NOT_FOR_MESSAGES.contains(&own.name));
        let has_time = self.date.is_some()
            || self.date_from_name
            || self.time_column.is_some()
            || self.incremental.is_some();
        Err(Error::usage(match (self.write.input.source.log_format(), given) {
            (Some(format), Some(field)) => {
                message!(
                    field.remedy(),
                    " cannot be used with ",
                    INPUT_FORMAT.to(format),
                    "; leave it out"
                )
            }
            (None, _) if !has_time => {
                message!(
                    "give one of ",
                    DATE,
                    ", ",
                    DATE_FROM_NAME,
                    ", ",
                    TIME_COLUMN,
                    ", ",
                    INCREMENTAL
                )
            }
            (None, _) if self.no_positions => {
                message!(NO_POSITIONS, " goes with the messages of debezium, canal or maxwell")
            }
            _ => return Ok(()),
        }))
    }

    /// Hard deletes happen at `now`.
    pub(crate) fn load(&self, now: Time) -> Load {
        let load = match (self.date, &self.time_column, self.snapshot) {
            _ if let Some(column) = &self.incremental => Load::incremental(column),
            _ if self.is_of_messages() => Load::messages(),
            (Some(time), _, true) => Load::snapshot(time),
            (Some(time), _, false) => Load::increment(time),
            (None, Some(column), _) => Load::change_log(column),
            (None, None, true) => Load::dated_snapshots(),
            (None, None, false) => Load::dated_increments(),
        };
        let load = self.guards.guard(load);
        let load = set(load, self.write.load_id.as_ref(), Load::load_id);
        let load = set(load, self.on_duplicate, Load::on_duplicate);
        let load = set(load, self.lookback, Load::lookback);
        let load = set(load, self.hard_deletes.then_some(now), Load::hard_deletes);
        let load = set(load, self.op_column.as_ref(), Load::op_column);
        let load = load.sequence_columns(&self.sequence_column);
        let load = self.scope.iter().fold(load, |load, Part { column, value }| match value {
            Some(value) => load.scope(column, value.clone()),
            None => load.scope_by(column),
        });
        let load = switch(load, self.partial, Load::partial);
        let load = set(load, self.unchanged.as_ref(), Load::unchanged);
        let load = switch(load, self.no_positions, Load::no_positions);
        let load = switch(load, self.replace, Load::replace);
        let load = set(load, self.range.period(), Load::replace_period);
        load.delete_values(&self.delete_value).table(self.options.spec())
    }

    fn load_with_changes(
        &self,
        txn: &mut Transaction,
        load: Load,
        input: Input,
        create: impl Fn(SchemaRef) -> Result<RowWriter<'static>>,
    ) -> Result<LoadSummary> {
        let mut writer = None;
        let loaded =
            txn.load_with_changes(&self.table, load, input, |batch| match &mut writer {
                None => writer.insert(create(batch.schema())?).write(&batch),
                Some(writer) => writer.write(&batch),
            })?;
        writer.map(|writer| writer.finish()).transpose()?;
        Ok(loaded)
    }

    pub(super) fn written(&self, loaded: &LoadSummary) -> Written {
        let added = message!(
            "that time was loaded before, and this load adds to it; to take its place instead, use ",
            REPLACE
        );
        let withdrew =
            message!("the input had no rows, so ", REPLACE, " only withdrew what was loaded");
        let summary = Summary::new(&self.table)
            .counts(loaded.counts())
            .note("added_to_earlier_load", loaded.added_to_earlier_load, added)
            .note("withdrew_without_rows", loaded.withdrew_without_rows, withdrew);
        Written { summary, rejected: loaded.rejected, already_loaded: loaded.already_loaded }
    }
}
