//! A store in a scratch folder.
//!
//! In statements and expected text, `D1` to `D9` are 2024-05-01 to 2024-05-09. In expected text `|`
//! parts rows, and NULL is an empty cell.

use tempfile::TempDir;
use zstore::arrow_array::RecordBatch;
use zstore::{
    Append, ErrorKind, Load, PartitionSpec, Remedy, Result, Store, StoreOptions, TableSpec, Time,
    View,
};
use zstore_sql::datafusion::arrow::util::display::array_value_to_string;
use zstore_sql::{Insert, InsertSummary, Query, Statement};

pub struct Scratch {
    pub store: Store,
    pub folder: TempDir,
}

pub fn dates(text: &str) -> String {
    (1..=9)
        .fold(text.into(), |text, day| text.replace(&format!("D{day}"), &format!("2024-05-0{day}")))
}

pub fn query(text: &str) -> Query {
    dates(text).parse().unwrap()
}

pub fn insert(text: &str) -> Insert {
    let Statement::Insert(insert) = dates(text).parse().unwrap() else { panic!("{text}") };
    insert
}

pub fn lines(batches: impl IntoIterator<Item = RecordBatch>) -> Vec<String> {
    let mut lines = Vec::new();
    for batch in batches {
        for row in 0..batch.num_rows() {
            let cells = batch.columns().iter().map(|c| array_value_to_string(c, row).unwrap());
            lines.push(cells.collect::<Vec<_>>().join(","));
        }
    }
    lines
}

pub fn answer(view: &View, text: &str) -> Result<String> {
    let batches = dates(text).parse::<Query>()?.run(view)?.collect::<Result<Vec<_>>>()?;
    Ok(lines(batches).join("|"))
}

/// A remedy as a command line has it.
fn as_typed(remedy: &Remedy) -> String {
    let command = remedy.command().map(|command| format!("zstore {command}"));
    let flag = remedy.option().map(|option| format!("--{}", option.replace('_', "-")));
    let words = [command.as_deref(), remedy.subject(), flag.as_deref(), remedy.value()];
    Vec::from_iter(words.into_iter().flatten()).join(" ")
}

impl Scratch {
    pub fn new() -> Self {
        Self::with(Store::options().threads(2))
    }

    pub fn with(options: StoreOptions) -> Self {
        let folder = TempDir::new().unwrap();
        Self { store: options.open_or_create(&folder).unwrap(), folder }
    }

    /// Has a history table `t`: `1,a` from D1 and `1,b` from D3; `2,x` from D1 to D3; `3,y` from D3.
    pub fn with_history(spec: TableSpec) -> Self {
        let z = Self::new();
        z.snapshot(
            "t",
            spec.key(["id"]),
            "D1",
            "SELECT * FROM (VALUES (1, 'a'), (2, 'x')) r(id, v)",
        );
        z.snapshot(
            "t",
            TableSpec::new(),
            "D3",
            "SELECT * FROM (VALUES (1, 'b'), (3, 'y')) r(id, v)",
        );
        z
    }

    pub fn snapshot(&self, table: &str, spec: TableSpec, time: &str, rows: &str) {
        let load = Load::snapshot(dates(time).parse::<Time>().unwrap()).table(spec);
        let mut txn = self.store.begin();
        txn.load(table, load, query(rows)).unwrap();
        txn.commit().unwrap();
    }

    pub fn append(&self, table: &str, spec: TableSpec, rows: &str) {
        let mut txn = self.store.begin();
        txn.append(table, Append::new(PartitionSpec::new()).table(spec), query(rows)).unwrap();
        txn.commit().unwrap();
    }

    pub fn write(&self, insert: &Insert) -> Result<InsertSummary> {
        let mut txn = self.store.begin();
        let summary = insert.run(&mut txn)?;
        txn.commit()?;
        Ok(summary)
    }

    #[track_caller]
    pub fn insert(&self, text: &str) -> InsertSummary {
        self.write(&insert(text)).unwrap_or_else(|error| panic!("{text}\n{error}"))
    }

    #[track_caller]
    pub fn answer(&self, text: &str) -> String {
        match answer(&self.store.view().unwrap(), text) {
            Ok(rows) => rows,
            Err(error) => panic!("{text}\n{error}"),
        }
    }

    #[track_caller]
    pub fn shows(&self, text: &str, expected: &str) {
        assert_eq!(self.answer(text), dates(expected), "{text}");
    }

    /// Asserts that a statement of either kind fails, says `mention`, and commits nothing.
    #[track_caller]
    pub fn fails(&self, kind: ErrorKind, text: &str, mention: &str) {
        let view = self.store.view().unwrap();
        let outcome = dates(text).parse().and_then(|statement| match statement {
            Statement::Insert(insert) => self.write(&insert).map(|summary| format!("{summary:?}")),
            _ => answer(&view, text),
        });
        let error = outcome.expect_err(text);
        let said = error.message().spelled(as_typed);
        assert!(said.contains(mention), "{text:.200}\nno {mention} in: {said}");
        assert_eq!(error.kind(), kind, "{text:.200}\n{error}");
        assert_eq!(self.store.view().unwrap().commit(), view.commit(), "{text:.200}");
    }
}
