//! The commands that print rows.

use std::{io, iter};

use zstore::{Column, Result, Scan};
use zstore_formats::Format;
use zstore_jobs::settings::{ReadSettings, RowSettings};
use zstore_jobs::{
    DiffRequest, GapsRequest, HistoryRequest, JoinRequest, KeyHistory, Listed, SqlPlan, SqlRequest,
    TransitionsRequest,
};

use crate::app::App;
use crate::show::old_and_new::OldAndNew;
use crate::show::rows::Destination;
use crate::show::strips::Strips;
use crate::show::terminal;
use crate::show::timeline::{Survey, Timeline};

/// Prints a table's rows, or their number.
pub fn scan(app: &App, read: &ReadSettings, run: impl FnOnce() -> Result<Scan>) -> Result<()> {
    let scan = run()?;
    count_or_write(app, read, scan, &Destination::new(app, &read.rows)?)
}

pub fn rows(app: &App, rows: &RowSettings, run: impl FnOnce() -> Result<Scan>) -> Result<()> {
    Destination::new(app, rows)?.write_scan(app, run()?)
}

pub fn list(app: &App, rows: &RowSettings, run: impl FnOnce() -> Result<Listed>) -> Result<()> {
    Destination::new(app, rows)?.write_list(app, run()?)
}

pub fn join(app: &App, request: &JoinRequest) -> Result<()> {
    let mut destination = Destination::new(app, &request.read.rows)?;
    destination.null = request.output_null(destination.format);
    let scan = request.run(&app.session, None, destination.format)?;
    count_or_write(app, &request.read, scan, &destination)
}

pub fn history(app: &App, request: &HistoryRequest) -> Result<()> {
    let read = &request.read;
    let destination = Destination::new(app, &read.rows)?;
    let KeyHistory { versions, plain, loaded_columns } = request.run(&app.session)?;
    // A timeline tells how each version follows from the one before, so it needs them all.
    let is_whole = !read.scan.count && !read.scan.unordered && read.scan.r#where.is_none();
    if destination.format != Format::Table || !is_whole {
        return count_or_write(app, read, versions, &destination);
    }
    let Survey { events, changing, constant, first } = Survey::of(plain.batches()?)?;
    let compared: Vec<&str> = loaded_columns.iter().map(Column::name).collect();
    let batches = versions.open_end_as_text().batches()?;
    let count = batches.schema().fields().len();
    // What changed comes first. A terminal gets the rest only once, below.
    let (shown, rest) = match first.filter(|_| read.scan.columns.is_none()) {
        None => (Vec::from_iter(0..count), None),
        Some(first) if destination.is_screen() => {
            let rest = first.project(&constant).expect("they are its columns");
            ([vec![count - 2, count - 1], changing].concat(), Some(rest))
        }
        Some(_) => ([vec![count - 2, count - 1], changing, constant].concat(), None),
    };
    let timeline = Timeline::new(&batches.schema(), shown, &compared);
    timeline.write(destination.open(app, timeline.schema())?, batches, &events)?;
    let Some(rest) = rest else { return Ok(()) };
    app.print("\nIn every version:")?;
    destination.write_all(app, rest.schema(), iter::once(Ok(rest)))
}

pub fn diff(app: &App, request: &DiffRequest) -> Result<()> {
    let (read, (changes, values)) = (&request.read, request.run_paired(&app.session)?);
    let destination = Destination::new(app, &read.rows)?;
    let is_whole = !read.scan.count && read.scan.columns.is_none();
    if !(request.old && is_whole && destination.is_screen()) {
        return count_or_write(app, read, changes, &destination);
    }
    let batches = changes.batches()?;
    let null = destination.null.as_deref().unwrap_or("NULL");
    let view = OldAndNew::new(&batches.schema(), values, null);
    view.write(destination.open(app, view.schema())?, batches)
}

pub fn transitions(app: &App, request: &TransitionsRequest) -> Result<()> {
    let (read, changes) = (&request.read, request.run(&app.session)?);
    // Once shortened, an old and a new value may look the same.
    let destination = Destination { may_shorten: false, ..Destination::new(app, &read.rows)? };
    count_or_write(app, read, changes, &destination)
}

pub fn gaps(app: &App, request: &GapsRequest) -> Result<()> {
    let destination = Destination::new(app, &request.rows)?;
    if destination.format != Format::Table || request.rows.output.is_given() {
        return destination.write_scan(app, request.run(&app.session)?);
    }
    let strips = Strips {
        width: terminal::width().unwrap_or(80),
        has_color: terminal::has_color(&io::stdout()),
        null: destination.null.unwrap_or_else(|| "NULL".into()),
    };
    let coverage = request.coverage(&app.session, strips.most_bins())?;
    app.progress.stop();
    strips.lines(&coverage).try_for_each(|line| terminal::print_styled(&line))
}

pub fn sql(app: &App, request: &SqlRequest) -> Result<()> {
    let destination = Destination::new(app, &request.rows)?;
    match request.plan(&app.session)? {
        SqlPlan::Query(rows) => destination.write_all(app, rows.schema(), rows),
        SqlPlan::Insert(insert) => app.report(&insert.commit()?),
    }
}

fn count_or_write(app: &App, read: &ReadSettings, scan: Scan, to: &Destination) -> Result<()> {
    if read.scan.count {
        return app.print(&scan.count()?.to_string());
    }
    to.write_scan(app, if to.format.is_binary() { scan } else { scan.open_end_as_text() })
}
