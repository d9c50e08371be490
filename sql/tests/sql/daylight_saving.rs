//! Tables that hold instants, through both changes of New York's clocks in 2024.

use zstore::ErrorKind::Refused;
use zstore::{Column, Spelling, TableSpec, TimeType};

use crate::fixture::Scratch;

/// Each row of `p`, and each version of the one key of `t`, in order.
const TIMES: [&str; 6] = [
    "2024-03-10T01:30:00-05:00",
    "2024-03-10T03:00:00-04:00",
    "2024-11-02T01:30:00-04:00",
    "2024-11-03T01:50:00-04:00",
    "2024-11-03T01:10:00-05:00",
    "2024-11-03T23:00:00-05:00",
];

fn new_york() -> Scratch {
    let (z, in_zone) = (Scratch::new(), || TableSpec::new().time_zone("America/New_York"));
    let columns = Column::parse_list("n:int,at:timestamptz").unwrap();
    z.append("p", in_zone().columns(columns), &format!("SELECT 0 AS n, '{}' AS at", TIMES[0]));
    let rows = (1..TIMES.len()).map(|n| format!("({n}, TIMESTAMP '{}')", TIMES[n]));
    z.insert(&format!("INSERT INTO p VALUES {}", Vec::from_iter(rows).join(", ")));
    for (n, time) in TIMES.iter().enumerate() {
        let spec = in_zone().key(["id"]).time_type(TimeType::Timestamp);
        let spec = spec.spelling(Spelling::new().open_end("9999-12-31"));
        z.snapshot("t", spec, time, &format!("SELECT 1 AS id, {n} AS n"));
    }
    z
}

#[test]
fn instants_are_written_and_read_in_their_order() {
    let z = new_york();
    z.shows("SELECT at FROM p ORDER BY at", &TIMES.join("|"));
    z.insert("INSERT OVERWRITE p SELECT n, valid_from FROM t");
    z.insert("INSERT OVERWRITE p SELECT n, CAST(at AS STRING) FROM p");
    z.insert("INSERT OVERWRITE p SELECT n, from_unixtime(to_unixtime(at)) FROM p");
    z.shows("SELECT at FROM p ORDER BY n", &TIMES.join("|"));
    z.shows(
        "SELECT count(*) FROM p JOIN t ON valid_from <= at AND at < valid_to WHERE p.n = t.n",
        "6",
    );
    z.fails(Refused, "INSERT INTO p VALUES (6, TIMESTAMP '2024-03-10 02:30:00')", "skip");
}

#[test]
fn a_time_finds_the_same_version_in_as_of_and_in_a_condition() {
    let z = new_york();
    for (time, n) in [
        ("'2024-03-10 02:30:00'", "1"),
        ("TIMESTAMP '2024-03-10 02:30:00'", "1"),
        ("'2024-11-03 01:55:00'", "3"),
        ("TIMESTAMP '2024-11-03 01:20:00'", "2"),
        ("'2024-11-03T06:05:00Z'", "3"),
        ("TIMESTAMP '2024-11-03 01:20:00-05:00'", "4"),
        ("TIMESTAMPTZ '2024-11-03 01:55:00'", "3"),
        ("to_timestamp('2024-11-03T06:20:00Z')", "4"),
        ("from_unixtime(1730614800)", "4"),
        ("DATE '2024-11-03'", "2"),
        ("DATE '2024-11-04'", "5"),
        ("now()", "5"),
        ("current_date", "5"),
    ] {
        z.shows(&format!("SELECT n FROM as_of('t', {time})"), n);
        let holds = format!("valid_from <= {time} AND {time} < valid_to");
        z.shows(&format!("SELECT n FROM t WHERE {holds}"), n);
        z.shows(&format!("SELECT max(CASE WHEN {holds} THEN n END) FROM t"), n);
        let plan = z.answer(&format!("EXPLAIN SELECT n FROM t WHERE {holds}"));
        assert!(!plan.contains("FilterExec"), "{plan}");
    }
    z.shows("SELECT n FROM t WHERE valid_to = '9999-12-31'", "5");
    z.shows(
        "SELECT n FROM t WHERE valid_to IN (DATE '9999-12-31', '2024-11-03 01:50:00') ORDER BY n",
        "2|5",
    );
}

#[test]
fn days_and_hours_are_those_of_the_wall_clock() {
    let z = new_york();
    for (value, n, expected) in [
        ("CAST(at AS DATE), to_date(at), extract(hour FROM at)", 5, "2024-11-03,2024-11-03,23"),
        ("CAST(at AS TIMESTAMP), CAST(at AS TIME)", 4, "2024-11-03T01:10:00,01:10:00"),
        ("to_char(at, '%H:%M'), to_char(at, '%H:%M%z')", 4, "01:10,01:10-0500"),
        ("extract(timezone_hour FROM at)", 4, "-5"),
        ("least(at, '2024-11-03 01:55:00')", 4, "2024-11-03T01:55:00-04:00"),
        ("date_trunc('hour', at)", 3, "2024-11-03T01:00:00-04:00"),
        ("date_trunc('hour', at)", 4, "2024-11-03T01:00:00-05:00"),
        ("date_trunc('day', at)", 5, "2024-11-03T00:00:00-04:00"),
        ("date_bin(INTERVAL '1' DAY, at)", 5, "2024-11-03T00:00:00-04:00"),
        ("date_bin(INTERVAL '2' HOUR, at)", 1, "2024-03-10T03:00:00-04:00"),
        ("at + INTERVAL '20' MINUTE", 3, "2024-11-03T01:10:00-05:00"),
        ("at + INTERVAL '1' DAY", 2, "2024-11-03T01:30:00-04:00"),
        ("at - INTERVAL '1' DAY", 5, "2024-11-02T23:00:00-04:00"),
        ("at - DATE '2024-11-03' = INTERVAL '24' HOUR", 5, "true"),
        ("at - TIMESTAMP '2024-11-03 22:00:00' = INTERVAL '1' HOUR", 5, "true"),
        ("coalesce(at, DATE '9999-12-31')", 4, TIMES[4]),
        ("CASE WHEN n < 0 THEN DATE '9999-12-31' ELSE at END", 4, TIMES[4]),
        ("greatest(at, TIMESTAMP '2024-11-03 01:55:00')", 4, TIMES[4]),
    ] {
        z.shows(&format!("SELECT {value} FROM p WHERE n = {n}"), expected);
    }
    z.shows("SELECT date_trunc('month', max(valid_to)) FROM t", "9999-12-01T00:00:00-05:00");
    z.shows("SELECT count(*) FROM p GROUP BY date_trunc('day', at) ORDER BY min(at)", "2|1|3");
    z.shows(
        "SELECT DATE '2024-11-04' AS at UNION ALL SELECT at FROM p WHERE n IN (3, 4) ORDER BY at",
        &[TIMES[3], TIMES[4], "2024-11-04T00:00:00-05:00"].join("|"),
    );
    z.fails(Refused, "SELECT from_unixtime(9223372036854775807) FROM p", "too large");
    z.shows("SELECT DISTINCT current_date = CAST(now() AS DATE) FROM p", "true");
}

#[test]
fn a_series_has_the_hours_that_happened() {
    let z = new_york();
    for (day, next, hours) in
        [("2024-03-10", "2024-03-11", "23"), ("2024-11-03", "2024-11-04", "25")]
    {
        let series = format!("range(TIMESTAMP '{day}', TIMESTAMP '{next}', INTERVAL '1' HOUR)");
        z.shows(&format!("SELECT count(DISTINCT value) FROM {series}, p"), hours);
    }
    z.shows(
        "SELECT n FROM generate_series(DATE '2024-11-02', DATE '2024-11-04', INTERVAL '1' DAY) \
         JOIN t ON valid_from <= value AND value < valid_to ORDER BY value",
        "1|2|5",
    );
}
