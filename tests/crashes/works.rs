//! Every kind of write and read, on tables of a few rows.

use std::io::Write;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use zstore::jiff::civil::{Date, DateTime, date};
use zstore::{
    Alter, Append, Column, ColumnType, Error, ErrorKind, Fill, FillMethod, Filter, Import, Input,
    Load, Overwrite, Result, Slots, SplitWrite, Store, TableSpec, Transaction, Value, View,
};
use zstore_formats::{Format, ReadOptions, open_messages};
use zstore_storage::fs::Fault;
use zstore_testkit::split::Split;
use zstore_testkit::text_table;

use crate::process::{COPY, Process, Rest, STORE, Work, options};
use crate::state::{TABLE, rows};

/// The key that is erased.
pub const SECRET: &str = "zelda";
const STAGE: &str = "night";

#[derive(Serialize, Deserialize)]
struct Row {
    id: String,
    v: i64,
}

#[derive(Serialize)]
struct Zipped {
    id: i64,
    valid_from: Date,
    valid_to: Option<Date>,
}

#[derive(Serialize)]
struct Reading {
    at: DateTime,
    v: i64,
}

fn may(day: i8) -> Date {
    date(2024, 5, day)
}

fn done<T>(outcome: Result<T>) -> Result<Rest> {
    outcome.map(|_| Box::new(|| Ok(())) as _)
}

fn write<T>(
    mut txn: Transaction,
    write: impl FnOnce(&mut Transaction) -> Result<T>,
) -> Result<Rest> {
    write(&mut txn)?;
    Ok(Box::new(move || txn.commit().map(drop)))
}

fn read(view: View) -> Result<Rest> {
    Ok(Box::new(move || rows(&view).map(drop)))
}

/// Gives each key the value `day`, in a table that it creates if need be.
fn load(txn: &mut Transaction, table: &str, day: i8, keys: &[&str], mut load: Load) -> Result<()> {
    if !txn.tables()?.iter().any(|name| name == table) {
        load = load.table(TableSpec::history::<Row>(["id"])?);
    }
    let rows = Vec::from_iter(keys.iter().map(|&id| Row { id: id.into(), v: day.into() }));
    txn.load(table, load, Input::rows(&rows)?.allow_missing()).map(drop)
}

/// A second call finds its load id, and changes nothing.
fn increment(txn: Transaction, table: &str, day: i8, keys: &[&str]) -> Result<Rest> {
    write(txn, |txn| {
        load(txn, table, day, keys, Load::increment(may(day)).load_id(day.to_string()))
    })
}

/// It opens no view, which would keep a repeat of the backup from ending.
fn load_in_copy(p: &Process, day: i8) -> Result<Rest> {
    let load = Load::increment(may(day)).load_id(day.to_string());
    let input = Input::rows(&[Row { id: "d".into(), v: day.into() }])?;
    write(p.copy()?.begin(), |txn| txn.load(TABLE, load, input))
}

/// Into a table whose types are inferred.
fn load_number(p: &Process, day: i8, v: impl Serialize) -> Result<Rest> {
    #[derive(Serialize)]
    struct Number<T> {
        id: i64,
        v: T,
    }
    let load = Load::increment(may(day)).table(TableSpec::new().key(["id"]));
    let input = Input::rows(&[Number { id: day.into(), v }])?;
    write(p.store()?.begin(), |txn| txn.load("n", load, input))
}

fn readings(days_and_hours: &[(i8, i8)]) -> Result<Input> {
    let reading =
        |&(day, hour): &(i8, i8)| Reading { at: may(day).at(hour, 0, 0, 0), v: day.into() };
    Input::rows(&Vec::from_iter(days_and_hours.iter().map(reading)))
}

fn sync(p: &Process, days_and_hours: &[(i8, i8)]) -> Result<Rest> {
    let load = Load::incremental("at").hard_deletes(may(3)).table(TableSpec::new().key(["v"]));
    write(p.store()?.begin(), |txn| txn.load("y", load.follow_source(), readings(days_and_hours)?))
}

fn put(store: &Store, id: &str) -> Result<Rest> {
    done(store.inbox(TABLE)?.put(may(9), &Row { id: id.into(), v: 9 }))
}

fn staging(p: &Process) -> Result<Transaction> {
    p.store()?.begin_in_stage(STAGE)
}

pub const FIRST_LOAD: Work = |p| increment(p.store()?.begin(), TABLE, 1, &["a", "b", SECRET]);
pub const LOAD: Work = |p| increment(p.store()?.begin(), TABLE, 3, &["a", "c"]);
pub const LATE_LOAD: Work = |p| increment(p.store()?.begin(), TABLE, 2, &["a"]);
pub const NEXT_LOAD: Work = |p| increment(p.store()?.begin(), TABLE, 20, &["b"]);
pub const LAST_LOAD: Work = |p| increment(p.store()?.begin(), TABLE, 21, &["b"]);
pub const LOAD_OTHER: Work = |p| increment(p.store()?.begin(), "u", 1, &["a"]);

pub const LOAD_IN_COPY: Work = |p| load_in_copy(p, 22);
pub const NEXT_IN_COPY: Work = |p| load_in_copy(p, 23);

/// Its input is sorted on disk.
pub const LARGE_SNAPSHOT: Work = |p| {
    let txn = options(&p.disk).memory(500).open(STORE)?.begin();
    let keys = ["h", "g", "f", "e", "d", "c", "b", "a"];
    write(txn, |txn| load(txn, TABLE, 4, &keys, Load::snapshot(may(4))))
};

pub const TWO_TABLES: Work = |p| {
    write(p.store()?.begin(), |txn| {
        load(txn, TABLE, 4, &["a"], Load::increment(may(4)))?;
        load(txn, "u", 4, &["a"], Load::increment(may(4)))
    })
};

pub const FIRST_SYNC: Work = |p| sync(p, &[(1, 0)]);
/// It moves the watermark, and deletes the first row through a scratch table.
pub const SYNC: Work = |p| sync(p, &[(2, 0)]);

/// One commit with a scoped snapshot, and a partial fact that has a long sequence.
pub const PARTS: Work = |p| {
    #[derive(Serialize)]
    struct Change {
        id: &'static str,
        file: &'static str,
        position: i64,
    }
    write(p.store()?.begin(), |txn| {
        let rows = Input::rows(&[Row { id: "a".into(), v: 1 }])?;
        txn.load(TABLE, Load::snapshot(may(2)).scope("v", 1), rows)?;
        load(txn, "u", 1, &["a"], Load::increment(may(1)))?;
        let change = Input::rows(&[Change { id: "b", file: "bin.1", position: 4 }])?;
        txn.load(
            "u",
            Load::increment(may(2)).partial().sequence_columns(["file", "position"]),
            change,
        )
    })
};

/// Each message has its operation, its second and its position. With none, it keeps a trace.
fn messages(p: &Process, log: &[(char, i64, i64)]) -> Result<Rest> {
    let message = |&(op, second, position): &(char, i64, i64)| {
        let (millis, file) =
            (1_714_557_600_000 + second * 1000, ["", "bin.1"][usize::from(position > 0)]);
        let source = format!(r#"{{"ts_ms":{millis},"file":"{file}","pos":{position}}}"#);
        format!(r#"{{"op":"{op}","after":{{"id":1,"v":{position}}},"source":{source}}}"#)
    };
    let mut file = tempfile::NamedTempFile::new().unwrap();
    log.iter().for_each(|change| writeln!(file, "{}", message(change)).unwrap());
    let input = open_messages([&file], &ReadOptions::new().format(Format::Debezium))?;
    let load = Load::messages().table(TableSpec::new().key(["id"]));
    write(p.store()?.begin(), |txn| txn.load("m", load, input))
}

pub const FIRST_MESSAGES: Work = |p| messages(p, &[('r', 1, 0), ('u', 2, 20)]);
/// Three writes in one commit. The first moves a stored fact up.
pub const MESSAGES: Work = |p| messages(p, &[('u', 3, 10), ('t', 4, 30), ('c', 5, 40)]);

/// The read in between makes two writes of them.
pub const PUTS: Work = |p| {
    write(p.store()?.begin(), |txn| {
        txn.put(TABLE, may(4), &Row { id: "a".into(), v: 4 })?;
        txn.delete(TABLE, may(4), "b")?;
        let v = txn.current::<Row>(TABLE, "a")?.map_or(0, |version| version.row.v + 1);
        txn.put(TABLE, may(5), &Row { id: "e".into(), v })
    })
};

pub const SPLIT_LOAD: Work = |p| {
    let load = Load::snapshot(may(4)).table(TableSpec::new().key(["id"]));
    let rows = text_table(["id,v", "a,7", "b,7", "c,7", "d,7"], "");
    let split = Split::prepare(p.store()?, TABLE, SplitWrite::Load(load), &rows, 0)?;
    write(p.store()?.begin(), |txn| split.add_to(txn))
};

pub const RESHARD: Work =
    |p| write(p.store()?.begin(), |txn| txn.alter(TABLE, Alter::new().shards(2)));
pub const SPLIT_APPEND: Work = |p| {
    let (append, rows) =
        (SplitWrite::Append(Append::default()), text_table(["id,v", "a,1", "b,2"], ""));
    let split = Split::prepare(p.store()?, "landing", append, &rows, 0)?;
    write(p.store()?.begin(), |txn| split.add_to(txn))
};

pub const UNLOAD: Work = |p| write(p.store()?.begin(), |txn| txn.unload(TABLE, may(3)));

pub const EXPIRE: Work = |p| write(p.store()?.begin(), |txn| txn.expire(TABLE, may(3)));

pub const IMPORT: Work = |p| {
    let rows = [(1, Some(may(2))), (4, None)].map(|(day, valid_to)| Zipped {
        id: 1,
        valid_from: may(day),
        valid_to,
    });
    let import = Import::new(TableSpec::new().key(["id"]));
    write(p.store()?.begin(), |txn| txn.import("z", import, Input::rows(&rows)?))
};

pub const FIRST_READINGS: Work = |p| {
    let spec = TableSpec::new().columns(Column::parse_list("at:timestamp,v:int")?);
    write(p.store()?.begin(), |txn| {
        txn.create_table("s", spec.partition_by(["day"]).series_time("at").day_column("day"))?;
        txn.append("s", Append::default(), readings(&[(1, 0), (1, 3)])?)
    })
};

pub const OVERWRITE: Work = |p| {
    let input = readings(&[(1, 5), (2, 5)])?;
    write(p.store()?.begin(), |txn| txn.overwrite("s", Overwrite::default(), input))
};

pub const FILL: Work = |p| {
    let fill = Fill::new(Slots::every(Duration::from_secs(3600))).method(FillMethod::Previous);
    write(p.store()?.begin(), |txn| txn.fill("s", fill))
};

/// Into a slot that [`FILL`] fills.
pub const APPEND: Work =
    |p| write(p.store()?.begin(), |txn| txn.append("s", Append::default(), readings(&[(1, 1)])?));

pub const ADD_COLUMN: Work = |p| {
    let alter = Alter::new().add_column(Column::new("w", ColumnType::Int));
    write(p.store()?.begin(), |txn| txn.alter(TABLE, alter))
};

pub const CHANGE_TYPE: Work = |p| {
    let alter = Alter::new().change_type("v", ColumnType::Float);
    write(p.store()?.begin(), |txn| txn.alter(TABLE, alter))
};

pub const INFERRED_LOAD: Work = |p| load_number(p, 1, 1_i64);
pub const WIDENING_LOAD: Work = |p| load_number(p, 2, 0.5);

pub const DROP: Work = |p| write(p.store()?.begin(), |txn| txn.drop_table(TABLE));
pub const RESTORE: Work = |p| write(p.store()?.begin(), |txn| txn.restore(1));
pub const COMPACT: Work = |p| write(p.store()?.begin(), |txn| txn.compact(TABLE));

/// The commit after these writes the second checkpoint, and deletes the first.
pub const UP_TO_COMMIT_63: Work = |p| {
    while p.store()?.view()?.commit() < 63 {
        let mut txn = p.store()?.begin();
        match txn.tables()?.len() {
            1 => txn.create_table("u", TableSpec::history::<Row>(["id"])?)?,
            _ => txn.drop_table("u")?,
        }
        txn.commit()?;
    }
    done(Ok(()))
};

pub const STAGE_LOAD: Work = |p| increment(staging(p)?, TABLE, 5, &["a", SECRET]);
pub const STAGE_MORE: Work = |p| increment(staging(p)?, TABLE, 6, &["e"]);
pub const STAGE_COMPACT: Work = |p| write(staging(p)?, |txn| txn.compact(TABLE));
pub const STAGE_APART: Work = |p| increment(p.store()?.begin_in_stage("other")?, "w", 1, &["a"]);
pub const PUBLISH: Work = |p| done(p.store()?.publish_stage(STAGE));
pub const PUBLISH_APART: Work = |p| done(p.store()?.publish_stage("other"));
pub const DISCARD: Work = |p| done(p.store()?.discard_stage(STAGE));

pub const VACUUM: Work = |p| done(p.store()?.vacuum(Duration::ZERO));
pub const VACUUM_KEEPING: Work = |p| done(p.store()?.vacuum(Duration::from_secs(60)));
pub const VACUUM_COPY: Work = |p| done(p.copy()?.vacuum(Duration::ZERO));
pub const BACKUP: Work = |p| done(p.store()?.backup(COPY));
pub const ERASE: Work = |p| done(p.store()?.erase(TABLE, SECRET));
pub const ERASE_KEYS: Work = |p| {
    let keys = ["a", SECRET].map(|id| Row { id: id.into(), v: 0 });
    done(p.store()?.erase_keys(TABLE, Input::rows(&keys)?))
};
pub const LAND: Work = |p| {
    let rows = Input::rows(&["a", SECRET].map(|id| Row { id: id.into(), v: 0 }))?;
    write(p.store()?.begin(), |txn| txn.append("landing", Append::default(), rows))
};
pub const COMPACT_LANDING: Work = |p| write(p.store()?.begin(), |txn| txn.compact("landing"));
pub const ERASE_ROWS: Work = |p| done(p.store()?.erase_rows("landing", Filter::eq("id", SECRET)));
pub const RENAME: Work = |p| write(p.store()?.begin(), |txn| txn.rename_table(TABLE, "renamed"));
pub const ERASE_OTHER: Work = |p| done(p.store()?.erase(TABLE, "c"));

/// Leaves the erased files for the next writer, beside commits that a vacuum can forget.
pub const ERASE_UNDER_A_READER: Work = |p| {
    let _reader = p.store()?.view()?;
    assert_eq!(p.run(ERASE).unwrap_err().kind(), ErrorKind::Busy);
    p.run(LATE_LOAD)?;
    done(p.run(COMPACT))
};

pub const PUT: Work = |p| put(p.store()?, "p");
pub const PUT_SECRET: Work = |p| put(p.store()?, SECRET);
pub const PUT_IN_COPY: Work = |p| put(&p.copy()?, "p");

/// While the inbox is open, another process adds a column and fails to sync that commit.
pub const PUT_WIDER: Work = |p| {
    let inbox = p.store()?.inbox(TABLE)?;
    // Nothing waits. This opens the journal, which the put would otherwise do, with a sync.
    inbox.discard()?;
    let rival = p.disk.process(|operation| {
        (operation.is_sync() && operation.path.ends_with("log")).then_some(Fault::Fail)
    });
    Process::on(&rival).run(ADD_COLUMN).unwrap_err();
    let values = [("id", Value::from("p")), ("v", 9.into()), ("w", 9.into())];
    done(inbox.put_values(may(9), values))
};

pub const APPLY: Work = |p| done(p.store()?.inbox(TABLE)?.apply());

pub const DISCARD_INBOX: Work = |p| done(p.store()?.discard_inbox(TABLE));

pub const READ_FIRST: Work = |p| read(p.store()?.view_at(1)?);
pub const READ_STAGE: Work = |p| read(p.store()?.view_stage(STAGE)?);
pub const READ_COPY: Work = |p| read(p.copy()?.view()?);
pub const VERIFY: Work = |p| done(p.store()?.verify()?.pop().map_or(Ok(()), Err));

/// A commit that is being read can be opened again.
pub const READ_FIRST_TWICE: Work = |p| {
    let _first = p.store()?.view_at(1)?;
    read(p.store()?.view_at(1).map_err(|error| Error::usage(error.to_string()))?)
};

/// A vacuum that has chosen its floor when a reader opens the commit before the newest.
pub const OVERTAKEN_VACUUM: Work = |p| {
    let (store, reader) = (p.store()?.clone(), Arc::new(Mutex::new(None)));
    let commit = store.view()?.commit() - 1;
    let vacuum = p.disk.process({
        let reader = reader.clone();
        move |operation| {
            if operation.name == "rename" {
                reader.lock().unwrap().get_or_insert_with(|| store.view_at(commit));
            }
            None
        }
    });
    let outcome = Process::on(&vacuum).run(VACUUM);
    // It may be busy at a table, after it has moved the floor.
    let view = reader.lock().unwrap().take();
    view.map_or(done(outcome), |view| read(view?))
};
