//! `zstore load`

use clap::{ArgGroup, ValueEnum};
use zstore::{Input, Load, LoadSummary, OnDuplicate, OnEmpty, Result, Time, Transaction};

use crate::app::App;
use crate::flags::{self, OutputFlags, RangeFlags, TableFlags, WriteFlags, set, switch};
use crate::show::rows::Destination;
use crate::show::summary::Summary;

/// Load a day's rows, a snapshot or a change log, in any order
#[derive(clap::Args)]
#[command(
    override_usage = "zstore load <TABLE> <SOURCE>... --date <TIME> [OPTIONS]",
    group = ArgGroup::new("time").required(true),
    group = ArgGroup::new("range").args(["from", "to"]).multiple(true).requires("replace"),
    mut_arg("output", |output| output.requires("dry_run")),
    mut_arg("output", |output| output.help("Write a dry run's changes here, as diff does")),
    mut_arg("format", |format| format.requires("output")),
    after_help = "\
Example:
  zstore load customers 2024-05-10.csv --key id --date 2024-05-10
  zstore load customers exports/ --snapshot --date-from-name
  zstore load customers corrected.csv --date 2024-05-10 --replace
  zstore load items mysql://host/shop --source-table items --snapshot --date now"
)]
pub struct Arguments {
    /// The table, which a first load with --key creates
    table: String,
    /// When the rows were true: 2024-05-11, today, now
    #[arg(long, value_name = "TIME", group = "time")]
    date: Option<Time>,
    /// Or date each file by the last date in its path
    #[arg(long, group = "time", conflicts_with_all = ["from_table", "sql", "database"])]
    date_from_name: bool,
    /// Or date each row by this column
    #[arg(long, value_name = "COL", group = "time")]
    time_column: Option<String>,
    /// The source is the whole table: delete other keys
    #[arg(long, conflicts_with = "time_column")]
    snapshot: bool,
    /// With no rows: fail (the default), keep or clear
    #[arg(long, value_name = "ACTION", value_parser = flags::on_empty(), hide_possible_values = true)]
    on_empty: Option<OnEmpty>,
    /// Refuse to delete more of the keys, such as 20%
    #[arg(long, value_name = "PERCENT", value_parser = flags::percent)]
    max_deletes: Option<f64>,
    /// The column that marks deletes: d, delete or -D
    #[arg(long, value_name = "COL")]
    op_column: Option<String>,
    /// The value that marks one instead; repeatable
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true, requires = "op_column")]
    delete_value: Vec<String>,
    /// For one key and time, the higher value wins
    #[arg(long, value_name = "COL")]
    sequence_column: Option<String>,
    /// Where no sequence decides: fail, first or last
    #[arg(long, value_name = "ACTION", hide_possible_values = true)]
    on_duplicate: Option<Duplicate>,
    /// First withdraw the loads of that time, or range
    #[arg(long)]
    replace: bool,
    #[command(flatten)]
    range: RangeFlags,
    #[command(flatten)]
    changes: OutputFlags,
    #[command(flatten)]
    write: WriteFlags,
    #[command(flatten)]
    options: TableFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Duplicate {
    Fail,
    First,
    Last,
}

impl Arguments {
    pub fn run(&self, app: &App) -> Result<()> {
        let (input, changes) = self.open()?;
        let write = |txn: &mut Transaction, input| match &changes {
            Some(changes) => self.load_with_changes(app, txn, input, changes),
            None => txn.load(&self.table, self.load(), input),
        };
        let (loaded, commit) = self.write.run(app, input, write)?;
        let note = "that time was loaded before, and this load adds to it; to take its place \
                    instead, use --replace";
        let summary = Summary::new(&self.table, commit).counts(loaded.counts());
        let summary = summary.note("added_to_earlier_load", loaded.added_to_earlier_load, note);
        let note = "the input had no rows, so --replace only withdrew what was loaded";
        let summary = summary.note("withdrew_without_rows", loaded.withdrew_without_rows, note);
        app.report(self.write.finish(summary, loaded.rejected, loaded.already_loaded))
    }

    /// The rows, and where a dry run's changes go.
    fn open(&self) -> Result<(Input, Option<Destination>)> {
        let WriteFlags { input, rejects, .. } = &self.write;
        if let Some(output) = self.changes.written_file() {
            input.source.check_spared_by(&output)?;
            rejects.written_file().iter().try_for_each(|file| output.check_differs(file))?;
        }
        let format =
            self.changes.output.as_ref().map(|_| self.changes.format(false)).transpose()?;
        let [input_null, output_null] = input.null.split(input.source.takes_null(), format);
        let input = match self.date_from_name {
            true => input.for_write(input.source.open_dated(&input_null)?),
            false => input.open_with(&input_null)?,
        };
        let changes = format.map(|format| self.changes.destination(format, &output_null));
        Ok((input, changes))
    }

    fn load(&self) -> Load {
        let load = match (self.date, &self.time_column, self.snapshot) {
            (Some(time), _, true) => Load::snapshot(time),
            (Some(time), _, false) => Load::increment(time),
            (None, Some(column), _) => Load::change_log(column),
            (None, None, true) => Load::dated_snapshots(),
            (None, None, false) => Load::dated_increments(),
        };
        let on_duplicate = self.on_duplicate.map(|action| match action {
            Duplicate::Fail => OnDuplicate::Fail,
            Duplicate::First => OnDuplicate::First,
            Duplicate::Last => OnDuplicate::Last,
        });
        let load = set(load, self.on_empty, Load::on_empty);
        let load = set(load, self.write.load_id.as_ref(), Load::load_id);
        let load = set(load, on_duplicate, Load::on_duplicate);
        let load = set(load, self.max_deletes, Load::max_deletes);
        let load = set(load, self.op_column.as_ref(), Load::op_column);
        let load = set(load, self.sequence_column.as_ref(), Load::sequence_column);
        let load = switch(load, self.replace, Load::replace);
        let load = set(load, self.range.period(), Load::replace_period);
        load.delete_values(&self.delete_value).table(self.options.spec())
    }

    fn load_with_changes(
        &self,
        app: &App,
        txn: &mut Transaction,
        input: Input,
        changes: &Destination,
    ) -> Result<LoadSummary> {
        let mut writer = None;
        let loaded =
            txn.load_with_changes(&self.table, self.load(), input, |batch| match &mut writer {
                None => writer.insert(changes.open(app, batch.schema())?).write(&batch),
                Some(writer) => writer.write(&batch),
            })?;
        writer.map(|writer| writer.finish()).transpose()?;
        Ok(loaded)
    }
}
