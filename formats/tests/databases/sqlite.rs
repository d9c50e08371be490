//! SQLite's values, each of which has its own type.

use std::time::Duration;
use std::{fs, thread};

use rusqlite::Connection;
use tempfile::TempDir;
use zstore::{ErrorKind, Source};
use zstore_formats::{DatabaseOptions, DatabaseSource};

use super::reading::{Case, check_cases, count, refuses, stored, table, table_of};

fn database(statements: &str) -> (TempDir, Connection, String) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("my shop?.db");
    let connection = Connection::open(&path).unwrap();
    connection.execute_batch(statements).unwrap();
    (folder, connection, format!("sqlite://{}", path.display()))
}

#[rustfmt::skip]
const TYPES: &[Case] = &[
    ("integer", "9223372036854775807", "'7'", "int: 9223372036854775807|7"),
    ("integer", "1", "1.5", "float: 1.0|1.5"),
    ("integer", "9007199254740993", "0.5", "decimal(38,1): 9007199254740993.0|0.5"),
    ("integer", "1", "'n/a'", "string: 1|n/a"),
    ("real", "0.30000000000000004", "2", "float: 0.30000000000000004|2.0"),
    ("decimal(6,2)", "19.99", "5", "decimal(6,2): 19.99|5.00"),
    ("decimal(6,2)", "19.999", "0.5", "float: 19.999|0.5"),
    ("numeric", "5", "6", "float: 5.0|6.0"),
    ("boolean", "1", "0", "bool: true|false"),
    ("boolean", "1", "2", "int: 1|2"),
    ("varchar(9)", "'00501'", "'2024-05-11'", "string: 00501|2024-05-11"),
    ("date", "'2024-05-11'", "NULL", "date: 2024-05-11|NULL"),
    ("datetime", "'2024-05-11 08:00:00'", "'2024-05-11T08:00:00Z'", "timestamp: 2024-05-11 08:00:00|2024-05-11 16:00:00"),
    ("datetime", "1715414400", "0", "int: 1715414400|0"),
    ("datetime", "NULL", "NULL", "timestamp: NULL|NULL"),
    ("blob", "x'00ff'", "'a'", "binary: 00ff|61"),
    ("", "2.0", "'x'", "string: 2.0|x"),
    ("", "x'01'", "x''", "binary: 01|"),
];

#[test]
fn a_column_gets_a_type_that_holds_all_its_values() {
    let (_folder, _, url) = database(&table_of(TYPES));
    check_cases(&url, TYPES);
}

#[test]
fn bytes_among_text_are_refused() {
    for value in ["x'61'", "CAST(x'ff' AS text)"] {
        let sql =
            format!("CREATE TABLE t (id, v text); INSERT INTO t VALUES (1, 'a'), (2, {value})");
        let (_folder, _, url) = database(&sql);
        refuses(stored(&url, DatabaseOptions::table("t")), "row 2: column `v`");
    }
}

#[test]
fn nothing_is_written_or_created() {
    let (folder, _, url) = database("CREATE TABLE t (id); INSERT INTO t VALUES (1)");
    refuses(DatabaseSource::open(&format!("{url}2"), &DatabaseOptions::table("t")), "no such file");
    let copy = format!("VACUUM INTO '{}/copy.db'", folder.path().display());
    for sql in ["DELETE FROM t RETURNING id", "SELECT 1; DROP TABLE t", "", &copy] {
        assert!(DatabaseSource::open(&url, &DatabaseOptions::query(sql)).is_err(), "{sql}");
    }
    assert_eq!(count(&table(&url, "t")).unwrap(), 1);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn passes_share_a_snapshot_of_a_table_with_any_name() {
    let (_folder, writer, url) = database(
        r#"PRAGMA journal_mode = WAL; CREATE TABLE "a""b.c" (x, y, PRIMARY KEY (y, x));
           INSERT INTO "a""b.c" VALUES (1, 2)"#,
    );
    let source = table(&url, r#"main."a""b.c""#);
    assert_eq!(source.key(), ["y", "x"]);
    writer.execute_batch(r#"DELETE FROM "a""b.c""#).unwrap();
    assert_eq!([count(&source).unwrap(), count(&source).unwrap()], [1, 1]);
}

#[test]
fn a_quoted_name_that_matches_no_column_is_not_text() {
    let (_folder, _, url) = database(
        r#"CREATE TABLE t (id, title CHECK (title <> "none")); INSERT INTO t VALUES (1, 'a');
           CREATE VIEW v AS SELECT id, upper("name") FROM t"#,
    );
    let query = |name| DatabaseOptions::query(format!(r#"SELECT id, upper("{name}") v FROM t"#));
    assert_eq!(stored(&url, query("title")).unwrap(), ["v string: A"]);
    refuses(stored(&url, query("name")), "no such column");
    refuses(stored(&url, DatabaseOptions::table("v")), "no such column");
}

#[test]
fn a_locked_file_is_waited_for_as_long_as_asked() {
    let (_folder, writer, url) =
        database("CREATE TABLE t (id); BEGIN EXCLUSIVE; INSERT INTO t VALUES (1)");
    let open = |wait| DatabaseSource::open(&url, &DatabaseOptions::table("t").wait(wait));
    assert_eq!(open(Duration::ZERO).unwrap_err().kind(), ErrorKind::Busy);
    thread::scope(|scope| {
        let reader = scope.spawn(|| count(&open(Duration::MAX)?));
        // Longer than the driver waits by itself.
        thread::sleep(Duration::from_secs(6));
        writer.execute_batch("COMMIT").unwrap();
        assert_eq!(reader.join().unwrap().unwrap(), 1);
    });
}
