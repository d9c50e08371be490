//! A column's type does not depend on where in a file its values stand.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use zstore::{ColumnType, Input, Load, Phase, StoreOptions, TableSpec, jiff::civil::date};
use zstore::{Result, Source, SourceBatches, SourcePass};

use super::scratch::Scratch;

const ROWS: usize = 3000;

struct Loaded {
    column_type: ColumnType,
    last: Option<String>,
    /// Whether a pass that only infers reached the end of the file.
    was_read_twice: bool,
}

/// Loads a column that is `usual` but for its `last` row, in many small batches.
fn load(usual: &str, last: &str) -> Loaded {
    let rows = (1..=ROWS).map(|id| format!("{id},{}\n", if id == ROWS { last } else { usual }));
    let scratch = Scratch::new();
    let source = scratch.open("in.csv", format!("id,v\n{}", rows.collect::<String>()));
    let was_read_twice = Arc::new(Mutex::new(false));
    let seen = was_read_twice.clone();
    let options = StoreOptions::default().memory(1 << 20).progress(move |progress| {
        let is_whole = progress.phase == Phase::Inferring && progress.total == Some(progress.done);
        *seen.lock().unwrap() |= is_whole;
        ControlFlow::Continue(())
    });
    let store = options.open_or_create(scratch.0.path().join("store")).unwrap();
    let input = Input::new([source]);
    let mut txn = store.begin();
    let load = Load::increment(date(2024, 5, 10)).table(TableSpec::new().key(["id"]));
    assert_eq!(txn.load("t", load, input).unwrap().inserted, ROWS as u64);
    txn.commit().unwrap();

    let view = store.view().unwrap();
    type Row = std::collections::HashMap<String, Option<String>>;
    let version = view.history("t").unwrap().get::<Row>(ROWS, date(2024, 5, 10)).unwrap();
    Loaded {
        column_type: view.describe("t").unwrap().columns[1].column_type(),
        last: version.unwrap().row.remove("v").unwrap(),
        was_read_twice: *was_read_twice.lock().unwrap(),
    }
}

#[test]
fn the_last_row_can_change_a_type() {
    for (usual, last, column_type, stored) in [
        ("7", "7.0", "float", "7.0"),
        ("7", "007", "string", "007"),
        ("7", "+7", "string", "+7"),
        ("0.5", "0.12345678901234567891", "decimal(38,20)", "0.12345678901234567891"),
        ("2024-05-10", "2024-05-10 00:00:00", "timestamp", "2024-05-10 00:00:00"),
        ("2024-05-10", "20240510", "string", "20240510"),
        ("true", "1", "string", "1"),
        ("", "7", "int", "7"),
        ("7", "$8", "int", "8"),
        ("03/04/2024", "31/12/2024", "date", "2024-12-31"),
    ] {
        let loaded = load(usual, last);
        assert_eq!(loaded.column_type.to_string(), column_type, "{last}");
        assert_eq!(loaded.last.as_deref(), Some(stored));
        assert!(loaded.was_read_twice, "{last}");
    }
}

#[test]
fn a_file_whose_first_rows_tell_the_types_is_read_once() {
    for (usual, last) in [("7", " -8 "), ("0.5", "7"), ("2024-05-10", "2024/5/1"), ("", "text")] {
        assert!(!load(usual, last).was_read_twice, "{last}");
    }
}

#[test]
fn the_guess_is_checked_in_every_column_of_a_wide_file() {
    let row = |cell: &dyn Fn(usize) -> String| (0..4096).map(cell).collect::<Vec<_>>().join(",");
    let mut rows = vec![row(&|at| format!("c{at}"))];
    rows.extend((0..8).map(|id| row(&|_| id.to_string())));
    rows.push(row(&|at| if at == 4095 { "0.5" } else { "9" }.into()));
    let scratch = Scratch::new();
    let source = scratch.open("in.csv", rows.join("\n"));
    let options = StoreOptions::default().memory(1 << 20);
    let store = options.open_or_create(scratch.0.path().join("store")).unwrap();
    let mut txn = store.begin();
    let load = Load::increment(date(2024, 5, 10)).table(TableSpec::new().key(["c0"]));
    txn.load("t", load, Input::new([source])).unwrap();
    txn.commit().unwrap();
    let columns = store.view().unwrap().describe("t").unwrap().columns;
    let types = [4094, 4095].map(|at| columns[at].column_type());
    assert_eq!(types, [ColumnType::Int, ColumnType::Float]);
}

/// Like a database, it gives the same rows again only after a pass that reached the end.
struct Live {
    rows: Box<dyn Source>,
    is_midway: Mutex<bool>,
}

impl Source for Live {
    fn name(&self) -> &str {
        "live"
    }

    fn schema(&self) -> arrow_schema::SchemaRef {
        self.rows.schema()
    }

    fn is_untyped(&self, _: usize) -> bool {
        true
    }

    fn read(&self, pass: SourcePass<'_>) -> Result<SourceBatches<'_>> {
        assert!(!std::mem::replace(&mut *self.is_midway.lock().unwrap(), true), "a pass was left");
        let end = std::iter::from_fn(|| {
            *self.is_midway.lock().unwrap() = false;
            None
        });
        Ok(Box::new(self.rows.read(pass)?.chain(end)))
    }
}

#[test]
fn every_pass_over_a_source_that_cannot_restart_reaches_its_end() {
    let scratch = Scratch::new();
    let rows = scratch.open("in.csv", "id,at\n1,2024-05-10 08:00:00\n");
    let source: Box<dyn Source> = Box::new(Live { rows, is_midway: Mutex::new(false) });
    let store = StoreOptions::default().open_or_create(scratch.0.path().join("store")).unwrap();
    let load = Load::change_log("at").table(TableSpec::new().key(["id"]));
    assert_eq!(store.begin().load("t", load, Input::new([source])).unwrap().inserted, 1);
}
