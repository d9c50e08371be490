//! What is not carried out is refused, and never ignored.

use zstore::ErrorKind::{Refused, Usage};
use zstore::{Reason, TableSpec};

use crate::fixture::{Scratch, answer};

#[test]
fn a_clause_is_refused_wherever_its_query_stands() {
    let z = Scratch::with_history(TableSpec::new());
    z.append("p", TableSpec::new(), "SELECT 1 AS id");
    for (query, mention) in [
        ("SELECT id FROM t VERSION AS OF 1", "--at-commit"),
        ("SELECT id FROM t TIMESTAMP AS OF 'D1'", "--known-at"),
        ("SELECT id FROM t FOR SYSTEM_TIME ALL", "cannot read"),
        ("SELECT id FROM t FOR SYSTEM_TIME BETWEEN 'D1' AND 'D2'", "cannot read"),
        ("SELECT id FROM t a FOR SYSTEM_TIME AS OF 'D1'", "cannot read"),
        ("SELECT id FROM (SELECT id FROM t) FOR SYSTEM_TIME AS OF 'D1'", "cannot read"),
        ("SELECT id FROM as_of('t', 'D1') FOR SYSTEM_TIME AS OF 'D3'", "cannot read"),
        ("WITH c AS (SELECT id FROM t) SELECT id FROM c FOR SYSTEM_TIME AS OF 'D1'", "WITH query"),
        ("SELECT id FROM t TABLESAMPLE (10 PERCENT)", "TABLESAMPLE"),
        ("SELECT id FROM (SELECT id FROM t) s TABLESAMPLE (1 ROWS)", "TABLESAMPLE"),
        ("SELECT id FROM t PARTITION (p0)", "PARTITION"),
        ("SELECT id FROM t WITH (NOLOCK)", "hint"),
        ("SELECT id FROM t LATERAL VIEW explode(v) e AS w", "LATERAL VIEW"),
        ("SELECT id FROM t DISTRIBUTE BY id", "DISTRIBUTE BY"),
        ("SELECT id FROM t CLUSTER BY id", "CLUSTER BY"),
        ("SELECT id FROM t SORT BY id", "SORT BY"),
        ("SELECT id FROM t GROUP BY id WITH ROLLUP", "ROLLUP"),
        ("SELECT id FROM t FOR UPDATE", "FOR UPDATE"),
        ("SELECT id FROM t FETCH FIRST 1 ROW ONLY", "FETCH"),
        ("SELECT TOP 1 id FROM t", "TOP"),
        ("SELECT id INTO u FROM t", "SELECT INTO"),
        ("SELECT id FROM t EXCEPT ALL SELECT 1", "EXCEPT ALL"),
        ("SELECT id FROM t INTERSECT ALL SELECT 1", "INTERSECT ALL"),
        (
            "WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT 2 FROM r LIMIT 1) SELECT n FROM r",
            "recursive",
        ),
        ("SELECT abs(DISTINCT id) FROM t", "DISTINCT"),
        ("SELECT abs(id) FILTER (WHERE id > 1) FROM t", "FILTER"),
        ("SELECT trim(v, 'a', 'b') FROM t", "trim"),
        ("SELECT v COLLATE nocase FROM t", "unsupported SQL: Collate"),
        ("SELECT abs(id) OVER () FROM t", "OVER"),
        ("SELECT sum(id) IGNORE NULLS OVER () FROM t", "IGNORE NULLS"),
        ("SELECT length(CAST(v AS VARCHAR(1))) FROM t", "length"),
        ("SELECT id FROM t WHERE v LIKE 'a!%' ESCAPE '!'", "ESCAPE"),
    ] {
        for place in [
            "{}",
            "SELECT * FROM ({}) inside",
            "WITH unused AS ({}) SELECT 1",
            "SELECT 1 FROM p JOIN ({}) other ON true",
            "SELECT 1 FROM p WHERE id IN ({})",
            "SELECT 1 UNION ALL ({})",
            "INSERT OVERWRITE TABLE p {}",
        ] {
            z.fails(Usage, &place.replace("{}", query), mention);
        }
    }
}

#[test]
fn other_statements_name_the_command_for_their_job() {
    let z = Scratch::new();
    z.append("p", TableSpec::new().partition_by(["pt"]), "SELECT 1 AS id, 'a' AS pt");
    for (statement, mention) in [
        ("CREATE TABLE u AS SELECT 1", "zstore create"),
        ("ALTER TABLE p ADD COLUMN w INT", "zstore alter"),
        ("DROP TABLE p", "zstore drop"),
        ("TRUNCATE TABLE p", "zstore truncate"),
        ("UPDATE p SET id = 2", "INSERT OVERWRITE"),
        ("DELETE FROM p", "INSERT OVERWRITE"),
        ("MERGE INTO p USING p q ON true WHEN MATCHED THEN DELETE", "INSERT OVERWRITE"),
        ("WITH w AS (SELECT 1) DELETE FROM p", "INSERT OVERWRITE"),
        ("WITH w AS (INSERT INTO p VALUES (2, 'b')) SELECT 1", "alone"),
        ("SET hive.exec.dynamic.partition = true", "--memory"),
        ("MSCK REPAIR TABLE p", "not supported"),
        ("FROM p INSERT OVERWRITE TABLE p SELECT *", "not supported"),
        ("EXPLAIN ANALYZE SELECT 1", "ANALYZE"),
        ("EXPLAIN INSERT INTO p VALUES (2, 'b')", "EXPLAIN"),
        ("INSERT IGNORE INTO p VALUES (2, 'b')", "INTO or OVERWRITE"),
        ("INSERT OVERWRITE TABLE p PARTITION (pt='a') IF NOT EXISTS SELECT 2", "found IF"),
        ("INSERT INTO p VALUES (2, 'b') ON CONFLICT DO NOTHING", "found ON"),
        ("INSERT INTO p VALUES (2, 'b') ON DUPLICATE KEY UPDATE id = 3", "found ON"),
        ("INSERT INTO p SELECT * FROM p RETURNING id", "found RETURNING"),
        ("INSERT INTO p VALUES (2, 'b'); SELECT 1", "one statement"),
        ("-- nothing", "empty"),
        ("SELECT id\nFROM p WHERE id = = 1", "line 2"),
    ] {
        z.fails(Usage, statement, mention);
    }
}

#[test]
fn no_statement_reads_or_writes_a_file() {
    let (z, outside) = (Scratch::new(), tempfile::tempdir().unwrap());
    std::fs::write(outside.path().join("in.csv"), "id\n1\n").unwrap();
    for (kind, statement, mention) in [
        (Usage, "SELECT * FROM '{}/in.csv'", "load a file first"),
        (Refused, "SELECT * FROM \"{}/in.csv\"", "no table"),
        (Usage, "SELECT * FROM read_csv('{}/in.csv')", "load a file first"),
        (Usage, "CREATE EXTERNAL TABLE u STORED AS CSV LOCATION '{}/in.csv'", "CREATE"),
        (Usage, "LOAD DATA LOCAL INPATH '{}/in.csv' INTO TABLE u", "zstore load"),
        (Usage, "COPY (SELECT 1) TO '{}/out.csv'", "--output"),
        (Usage, "INSERT OVERWRITE DIRECTORY '{}/out' SELECT 1", "--output"),
        (Usage, "INSERT OVERWRITE LOCAL DIRECTORY '{}/out' SELECT 1", "--output"),
    ] {
        z.fails(kind, &statement.replace("{}", outside.path().to_str().unwrap()), mention);
    }
    assert_eq!(std::fs::read_dir(&outside).unwrap().count(), 1);
}

#[test]
fn an_error_has_its_reason_and_its_place() {
    let z = Scratch::with_history(TableSpec::new());
    let view = z.store.view().unwrap();
    for (query, reason, column) in [
        ("SELECT w FROM t", Reason::NotFound, Some("w")),
        ("SELECT v FROM t a, t b", Reason::Duplicate, Some("v")),
        ("SELECT 1 FROM dw.t", Reason::NotFound, None),
    ] {
        let error = answer(&view, query).unwrap_err();
        assert_eq!(
            (error.reason(), error.place().column.as_deref()),
            (Some(reason), column),
            "{query}"
        );
    }
}

#[test]
fn a_deep_statement_is_an_error() {
    let z = Scratch::new();
    z.shows(&format!("SELECT value{} FROM range(1)", " + 1".repeat(400)), "400");
    z.fails(Usage, &format!("SELECT 1{}", " + 1".repeat(90_000)), "deep");
    z.fails(Usage, &format!("SELECT 1{}", " + 1".repeat(200_000)), "too long");
    z.fails(Usage, &format!("SELECT {}1{}", "(".repeat(1000), ")".repeat(1000)), "nested");
}
