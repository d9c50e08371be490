//! What the tests see of a source.

use zstore::plumbing::TextColumn;
use zstore::{Load, Result, Source, SourcePass, Store, TableSpec, jiff::civil::date};
use zstore_formats::{DatabaseOptions, DatabaseSource};

pub fn table(url: &str, name: &str) -> DatabaseSource {
    DatabaseSource::open(url, &DatabaseOptions::table(name)).unwrap()
}

/// Loads the rows into a new table in Shanghai's zone, keyed by `id`. Gives a line for each other
/// column: its name, its type and its values.
pub fn stored(url: &str, options: DatabaseOptions) -> Result<Vec<String>> {
    let folder = tempfile::tempdir().unwrap();
    let (store, day) = (Store::open_or_create(&folder)?, date(2024, 5, 1));
    let input = DatabaseSource::open(url, &options)?;
    let spec = TableSpec::new().key(["id"]).time_zone("Asia/Shanghai");
    let mut txn = store.begin();
    txn.load("t", Load::snapshot(day).table(spec), input)?;
    txn.commit()?;
    let view = store.view()?;
    let batches = view.history("t")?.as_of(day).batches()?.collect::<Result<Vec<_>>>()?;
    let columns = view.describe("t")?.columns;
    let line = |(at, column): (usize, &zstore::Column)| {
        let mut cells = Vec::new();
        for batch in &batches {
            let values = TextColumn::new(batch.column(at)).unwrap();
            for row in 0..batch.num_rows() {
                let mut text = if values.is_null(row) { b"NULL".into() } else { Vec::new() };
                values.write(row, &mut text);
                cells.push(String::from_utf8(text).unwrap());
            }
        }
        format!("{} {}: {}", column.name(), column.column_type(), cells.join("|"))
    };
    Ok(columns.iter().enumerate().skip(1).map(line).collect())
}

/// A column's type in the database, two values in SQL, and the type and values that are stored.
pub type Case = (&'static str, &'static str, &'static str, &'static str);

/// Statements that make a table `t` of the cases, with a last row of NULLs.
pub fn table_of(cases: &[Case]) -> String {
    let list = |part: fn(usize, &Case) -> String| {
        cases.iter().enumerate().map(|(at, case)| part(at, case)).collect::<Vec<_>>().join(", ")
    };
    format!(
        "CREATE TABLE t (id int, {});\nINSERT INTO t VALUES (1, {}), (2, {}), (3, {})",
        list(|at, case| format!("c{at} {}", case.0)),
        list(|_, case| case.1.into()),
        list(|_, case| case.2.into()),
        list(|_, _| "NULL".into()),
    )
}

#[track_caller]
pub fn check_cases(url: &str, cases: &[Case]) {
    for options in [DatabaseOptions::table("t"), DatabaseOptions::query("SELECT * FROM t; -- all")]
    {
        let lines = stored(url, options).unwrap();
        assert_eq!(lines.len(), cases.len());
        let wrong = lines.iter().zip(cases).enumerate();
        let wrong = wrong.filter(|(at, (line, case))| **line != format!("c{at} {}|NULL", case.3));
        assert_eq!(wrong.collect::<Vec<_>>(), []);
    }
}

/// The number of rows in one pass over every column.
pub fn count(source: &DatabaseSource) -> Result<usize> {
    let columns: Vec<_> = (0..source.schema().fields().len()).collect();
    source.read(SourcePass::new(&columns, 1 << 16))?.map(|batch| Ok(batch?.rows().num_rows())).sum()
}

#[track_caller]
pub fn refuses<T: std::fmt::Debug>(outcome: Result<T>, mention: &str) {
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(mention), "no `{mention}` in: {message}");
}
