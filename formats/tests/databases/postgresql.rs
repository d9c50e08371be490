//! PostgreSQL's types, names and locks.

use std::thread;

use zstore::{Result, Source};
use zstore_formats::{DatabaseOptions, DatabaseSource};

use super::reading::{Case, check_cases, count, refuses, stored, table, table_of};
use zstore_testkit::Database;

#[rustfmt::skip]
const TYPES: &[Case] = &[
    ("bool", "true", "false", "bool: true|false"),
    ("smallint", "-32768", "0", "int: -32768|0"),
    ("bigint", "9223372036854775807", "0", "int: 9223372036854775807|0"),
    ("oid", "4294967295", "0", "int: 4294967295|0"),
    ("real", "0.1", "'NaN'", "float: 0.1|NaN"),
    ("float8", "0.30000000000000004", "'-infinity'", "float: 0.30000000000000004|-inf"),
    ("numeric(12,2)", "-0.05", "7", "decimal(12,2): -0.05|7.00"),
    ("numeric(2,-3)", "99000", "0", "decimal(5,0): 99000|0"),
    ("numeric(2,4)", "0.0099", "0", "decimal(4,4): 0.0099|0.0000"),
    ("numeric(40,1)", "1e38", "0", "string: 100000000000000000000000000000000000000.0|0.0"),
    ("numeric", "1.50", "'NaN'", "string: 1.50|NaN"),
    ("price", "1.5", "2", "decimal(6,2): 1.50|2.00"),
    ("money", "'-92233720368547758.08'", "'1.5'", "decimal(19,2): -92233720368547758.08|1.50"),
    ("date", "'0001-01-01'", "'9999-12-31'", "date: 0001-01-01|9999-12-31"),
    ("timestamp", "'1969-12-31 23:59:59.999999'", "'2024-05-11'", "timestamp: 1969-12-31 23:59:59.999999|2024-05-11 00:00:00"),
    // The server is at +05:30, and the table at +08:00.
    ("timestamptz", "'2024-05-11 08:00'", "'2024-05-11 00:00Z'", "timestamp: 2024-05-11 10:30:00|2024-05-11 08:00:00"),
    ("time", "'24:00'", "'08:00:00.5'", "string: 24:00:00|08:00:00.5"),
    ("interval", "'1 month 90 seconds'", "'-1 day'", "string: P1MT1M30S|P-1D"),
    ("text", "'张三😀'", "''", "string: 张三😀|"),
    ("char(3)", "'a'", "'abc'", "string: a  |abc"),
    ("bytea", "'\\x00ff'", "''", "binary: 00ff|"),
    ("bit(4)", "'0101'", "NULL", "string: 0101|NULL"),
    ("jsonb", "'{\"a\":1.50}'", "'null'", "string: {\"a\": 1.50}|null"),
    ("uuid", "'123E4567-e89b-12d3-a456-426614174000'", "NULL", "string: 123e4567-e89b-12d3-a456-426614174000|NULL"),
    ("size", "'m'", "'s'", "string: m|s"),
    ("inet", "'10.0.0.1'", "'10.0.0.0/8'", "string: 10.0.0.1|10.0.0.0/8"),
    ("daterange", "'[2024-05-01,2024-05-11)'", "'empty'", "string: [2024-05-01,2024-05-11)|empty"),
    ("text[]", "'{a,NULL}'", "'{}'", "string: [\"a\",null]|[]"),
    ("float8[]", "'{{0.30000000000000004},{NaN}}'", "NULL", "string: [[0.30000000000000004],[\"NaN\"]]|NULL"),
    ("pair", "'(1,x)'", "'(,)'", "string: {\"a\":1,\"b\":\"x\"}|{\"a\":null,\"b\":null}"),
];

#[test]
fn every_type_arrives_exactly() {
    let Some(mut db) = Database::postgres() else { return };
    db.run(
        "CREATE DOMAIN price AS numeric(6,2); CREATE TYPE size AS ENUM ('s', 'm');
         CREATE TYPE pair AS (a int, b text)",
    );
    db.run(&table_of(TYPES));
    check_cases(&db.url, TYPES);
}

#[test]
fn a_value_that_its_column_cannot_hold_is_refused_unless_it_is_the_null_text() {
    let Some(db) = Database::postgres() else { return };
    let cases = [("infinity", "date"), ("-infinity", "timestamptz"), ("NaN", "numeric(5,2)")];
    for (value, of) in cases {
        let query = DatabaseOptions::query(format!("SELECT 1 id, '{value}'::{of} v -- comment"));
        refuses(stored(&db.url, query.clone()), &format!("`null({value})`"));
        assert!(stored(&db.url, query.null(value)).unwrap()[0].ends_with(": NULL"));
    }
    let query = DatabaseOptions::query("SELECT 1 id, '10000-01-01'::date v");
    refuses(stored(&db.url, query), "row 1: column `v`");
}

#[test]
fn names_are_quoted_and_keys_keep_their_order() {
    let Some(mut db) = Database::postgres() else { return };
    db.run(
        r#"CREATE SCHEMA "My.Shop";
           CREATE TABLE "My.Shop"."a""b; c" (x int, "Y" int, z int, PRIMARY KEY ("Y", x) INCLUDE (z));
           INSERT INTO "My.Shop"."a""b; c" VALUES (1, 2, 3);
           CREATE MATERIALIZED VIEW seen AS TABLE "My.Shop"."a""b; c""#,
    );
    let source = table(&db.url, r#""My.Shop".a"b; c"#);
    assert_eq!(source.key(), ["Y", "x"]);
    assert_eq!(count(&source).unwrap(), 1);
    assert_eq!(count(&table(&db.url, "seen")).unwrap(), 1);
}

/// Counts the rows while a transaction that has run `change` commits, once the reader waits for it.
fn count_during(
    db: &mut Database,
    change: &str,
    url: &str,
    rows: DatabaseOptions,
) -> Result<usize> {
    db.run(&format!("BEGIN; {change}"));
    thread::scope(|scope| {
        let reader = scope.spawn(|| count(&DatabaseSource::open(url, &rows)?));
        db.run(
            "DO $$ BEGIN FOR i IN 1..3000 LOOP
               EXIT WHEN EXISTS (
                 SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid)));
               PERFORM pg_sleep(0.01);
             END LOOP; END $$; COMMIT",
        );
        reader.join().unwrap()
    })
}

const REFILL: &str = "TRUNCATE t; INSERT INTO t VALUES (1), (2)";

#[test]
fn a_table_that_is_being_truncated_and_filled_never_looks_empty() {
    let Some(mut db) = Database::postgres() else { return };
    db.fill(3);
    let url = db.url.clone();
    for rows in [DatabaseOptions::table("t"), DatabaseOptions::query("SELECT id FROM t")] {
        assert_eq!(count_during(&mut db, REFILL, &url, rows).unwrap(), 2);
    }
    db.run(
        "CREATE FUNCTION ids() RETURNS SETOF int STABLE LANGUAGE plpgsql
            AS 'BEGIN RETURN QUERY SELECT id FROM t; END'",
    );
    let hidden = DatabaseOptions::query("SELECT ids()");
    refuses(count_during(&mut db, REFILL, &url, hidden), "the table t was truncated");
}

#[test]
fn nor_does_a_table_of_which_only_columns_are_granted() {
    let Some(mut db) = Database::postgres() else { return };
    let url = db.user("narrow");
    db.run(
        "CREATE TABLE t (id int, secret text) PARTITION BY RANGE (id);
         CREATE TABLE part PARTITION OF t DEFAULT; GRANT SELECT (id) ON t TO narrow",
    );
    let swap = "CREATE TABLE u AS SELECT 1 id UNION SELECT 2; GRANT SELECT (id) ON u TO narrow;
                DROP TABLE t; ALTER TABLE u RENAME TO t";
    for change in [REFILL, "TRUNCATE part; INSERT INTO part VALUES (1), (2)", swap, REFILL] {
        let rows = DatabaseOptions::query("SELECT id FROM t");
        assert_eq!(count_during(&mut db, change, &url, rows).unwrap(), 2, "{change}");
    }
}

#[test]
fn a_query_ends_at_the_semicolon_outside_its_quotes_and_comments() {
    let Some(db) = Database::postgres() else { return };
    let select = "SELECT 1 id, '张三;' || $$;--$$ /* ; */ -- a; b\n || 'end' v";
    for end in ["", ";", "; -- done; really", ";; /* done */ ;\n-- twice\n"] {
        let lines = stored(&db.url, DatabaseOptions::query(format!("{select}{end}")));
        assert_eq!(lines.unwrap(), ["v string: 张三;;--end"], "{end}");
    }
    refuses(stored(&db.url, DatabaseOptions::query("SELECT 1 id; SELECT 2")), "multiple commands");
}
