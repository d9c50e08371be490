//! `INSERT INTO` and `INSERT OVERWRITE`.

use zstore::ErrorKind::{Refused, Usage};
use zstore::{OnEmpty, TableSpec};
use zstore_sql::InsertSummary;

use crate::fixture::{Scratch, insert};

const ALL: &str = "SELECT * FROM p ORDER BY pt, n, id";
const BEFORE: &str = "1,a,1|2,a,2|3,b,1";

fn partitioned() -> Scratch {
    let z = Scratch::new();
    let rows = "SELECT * FROM (VALUES (1, 'a', 1), (2, 'a', 2), (3, 'b', 1)) r(id, pt, n)";
    z.append("p", TableSpec::new().partition_by(["pt", "n"]), rows);
    z
}

#[test]
fn columns_go_by_position_after_the_static_ones() {
    for (statement, expected) in [
        ("INSERT OVERWRITE TABLE p PARTITION (pt='a', n=1) SELECT 9", "9,a,1|2,a,2|3,b,1"),
        (
            "INSERT OVERWRITE TABLE p PARTITION (pt='a', n) SELECT 9 AS n, 2 AS id",
            "1,a,1|9,a,2|3,b,1",
        ),
        ("INSERT OVERWRITE p PARTITION (PT, N) VALUES (9, 'b', 1)", "1,a,1|2,a,2|9,b,1"),
        ("INSERT OVERWRITE p (SELECT 9, 'b', 1)", "1,a,1|2,a,2|9,b,1"),
        ("WITH w AS (SELECT 9) INSERT OVERWRITE p SELECT *, 'b', 1 FROM w", "1,a,1|2,a,2|9,b,1"),
        ("INSERT INTO p VALUES (9, 'b', 1);", "1,a,1|2,a,2|3,b,1|9,b,1"),
        ("INSERT INTO TABLE p PARTITION (pt=NULL, n=-1) SELECT 9", "1,a,1|2,a,2|3,b,1|9,,-1"),
        ("INSERT INTO p (n, pt) VALUES (7, 'c')", "1,a,1|2,a,2|3,b,1|,c,7"),
        ("INSERT INTO p PARTITION (pt='c', n) (id) VALUES (9, 7)", "1,a,1|2,a,2|3,b,1|9,c,7"),
        ("INSERT INTO p SELECT NULL, 'c', NULL", "1,a,1|2,a,2|3,b,1|,c,"),
    ] {
        let z = partitioned();
        z.insert(statement);
        z.shows(ALL, expected);
    }
}

#[test]
fn no_rows_follow_the_rule_of_overwrite() {
    for (partition, columns, on_empty, expected, warns) in [
        ("PARTITION (pt='a', n=1)", "id", None, "2,a,2|3,b,1", false),
        ("PARTITION (pt='a', n=1)", "id", Some(OnEmpty::Keep), BEFORE, false),
        ("PARTITION (pt='c', n=1)", "id", None, BEFORE, false),
        ("PARTITION (pt='a', n)", "id, n", None, BEFORE, true),
        ("PARTITION (pt='a', n)", "id, n", Some(OnEmpty::Clear), "3,b,1", false),
        ("PARTITION (pt, n)", "*", None, BEFORE, true),
        ("", "*", None, BEFORE, true),
    ] {
        // The second is known to be empty before anything is read.
        for condition in ["id < 0", "false"] {
            let z = partitioned();
            let text =
                format!("INSERT OVERWRITE p {partition} SELECT {columns} FROM p WHERE {condition}");
            let statement =
                on_empty.into_iter().fold(insert(&text), |i, action| i.on_empty(action));
            let InsertSummary::Overwrite(summary) = z.write(&statement).unwrap() else { panic!() };
            assert_eq!(summary.kept_by_default.is_some(), warns, "{text}");
            z.shows(ALL, expected);
        }
    }
    let z = partitioned();
    let nothing = insert("INSERT OVERWRITE p SELECT * FROM p LIMIT 0").on_empty(OnEmpty::Fail);
    assert_eq!(z.write(&nothing).unwrap_err().kind(), Refused);

    z.append("plain", TableSpec::new(), "SELECT 1 AS id");
    z.insert("INSERT OVERWRITE plain SELECT id FROM p WHERE id < 0");
    z.shows("SELECT count(*) FROM plain", "0");
}

#[test]
fn a_table_is_written_from_itself() {
    // One thread both pulls the query and runs the write, and small blocks make many batches.
    let z = Scratch::with(zstore::Store::options().threads(1).memory(4 << 20));
    let rows = "SELECT value AS id, value % 2 AS pt FROM generate_series(1, 20000)";
    z.append("p", TableSpec::new().partition_by(["pt"]), rows);
    z.insert("INSERT OVERWRITE TABLE p PARTITION (pt=1) SELECT -id FROM p WHERE pt = 1");
    z.insert("INSERT INTO p SELECT * FROM p");
    z.shows(
        "SELECT pt, count(*), sum(id) FROM p GROUP BY 1 ORDER BY 1",
        "0,20000,200020000|1,20000,-200000000",
    );
}

#[test]
fn a_dynamic_column_in_the_middle_is_never_guessed() {
    let z = Scratch::new();
    z.append("p", TableSpec::new().partition_by(["pt"]), "SELECT 'a' AS pt, 'x' AS v");
    z.fails(Refused, "INSERT INTO p PARTITION (pt) SELECT 'y', 'b'", "as in Hive");
    z.insert("INSERT INTO p PARTITION (pt) SELECT 'y', 'b' AS pt");
    z.insert("INSERT INTO p PARTITION (pt) SELECT 'c' AS pt, 'z'");
    z.shows("SELECT * FROM p ORDER BY pt", "a,x|b,y|c,z");
}

#[test]
fn a_series_table_needs_no_value_for_filled_from() {
    let z = Scratch::new();
    z.append("s", TableSpec::new().series_time("at"), "SELECT TIMESTAMP 'D1' AS at, 1 AS n");
    z.insert("INSERT INTO s VALUES ('D2', 2)");
    z.insert("INSERT OVERWRITE s SELECT * FROM s WHERE n = 2");
    z.shows("SELECT * FROM s", "D2T00:00:00,2,");
}

#[test]
fn a_bad_insert_changes_nothing() {
    let z = partitioned();
    z.snapshot("t", TableSpec::new().key(["id"]), "D1", "SELECT 1 AS id");
    for (kind, statement, mention) in [
        (Refused, "INSERT INTO t VALUES (2)", "zstore load t"),
        (Refused, "INSERT INTO q VALUES (2)", "creates it"),
        (Refused, "INSERT OVERWRITE p SELECT 1, 'a'", "takes 3 columns"),
        (Refused, "INSERT OVERWRITE p PARTITION (pt='a') SELECT * FROM p", "takes 2 columns"),
        (Refused, "INSERT OVERWRITE p PARTITION (id=1) SELECT 'a', 1", "partitioned by (pt, n)"),
        (Refused, "INSERT OVERWRITE p (w) SELECT 1", "no column `w`"),
        (Refused, "INSERT OVERWRITE p SELECT 'seven', 'a', 1", "seven"),
        (Refused, "INSERT OVERWRITE p SELECT 1 / (id - 3), pt, n FROM p", "zero"),
        (Usage, "INSERT OVERWRITE p PARTITION (pt='a', PT='b') SELECT 1, 1", "twice"),
        (Usage, "INSERT OVERWRITE p PARTITION (n=1+1) SELECT 1, 'a'", "plain values"),
    ] {
        z.fails(kind, statement, mention);
    }
    z.shows(ALL, BEFORE);
}
