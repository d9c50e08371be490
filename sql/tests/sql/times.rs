//! Time zones, and timestamps that nanoseconds cannot hold.

use zstore::ErrorKind::Refused;
use zstore::{PartitionSpec, TableSpec, TimeType};

use crate::fixture::{Scratch, dates};

fn in_zone(zone: &str) -> TableSpec {
    TableSpec::new().time_type(TimeType::Timestamp).time_zone(zone)
}

#[test]
fn an_offset_is_converted_to_the_zone_of_the_table() {
    let z = Scratch::with_history(in_zone("Asia/Shanghai"));
    for (time, expected) in [
        ("'D2T15:59:59Z'", "a"),
        ("'D2T16:00:00Z'", "b"),
        ("TIMESTAMP 'D2T18:00:00+02:00'", "b"),
        ("'D2 16:00:00'", "a"),
    ] {
        z.shows(&format!("SELECT v FROM t FOR SYSTEM_TIME AS OF {time} WHERE id = 1"), expected);
        let holds = format!("valid_from <= {time} AND (valid_to > {time} OR valid_to IS NULL)");
        z.shows(&format!("SELECT v FROM t WHERE id = 1 AND {holds}"), expected);
    }
}

#[test]
fn the_clock_is_that_of_the_table() {
    // At any hour, the day in one of these is not that of UTC.
    for zone in ["+14:00", "-12:00"] {
        let z = Scratch::with_history(in_zone(zone));
        z.snapshot("t", TableSpec::new(), "now", "SELECT 1 AS id, 'c' AS v");
        z.shows("SELECT v FROM t FOR SYSTEM_TIME AS OF now()", "c");
        z.shows(
            "SELECT v FROM t WHERE valid_from BETWEEN now() - INTERVAL '1' HOUR AND now()",
            "c",
        );
        z.shows("SELECT count(*) FROM t GROUP BY now(), current_date, current_time", "5");
        z.shows("SELECT DISTINCT current_date = CAST(now() AS DATE) FROM t", "true");
    }
}

#[test]
fn the_written_table_gives_its_zone_too() {
    let z = Scratch::new();
    let spec = TableSpec::new().time_zone("Asia/Shanghai");
    z.append("p", spec, "SELECT TIMESTAMP 'D1 00:00:00' AS at");
    z.insert("INSERT INTO p VALUES ('D2T00:00:00Z')");
    z.insert("INSERT INTO p VALUES (TIMESTAMP 'D3T00:00:00Z')");
    z.shows("SELECT at FROM p ORDER BY at", "D1T00:00:00|D2T08:00:00|D3T08:00:00");
}

#[test]
fn tables_in_two_zones_share_no_clock() {
    let z = Scratch::with_history(in_zone("Asia/Shanghai"));
    z.snapshot("u", in_zone("Europe/Oslo").key(["id"]), "D3", "SELECT 1 AS id");
    z.fails(Refused, "SELECT now() FROM t, u", "one time zone");
    z.fails(Refused, "SELECT v FROM t, u WHERE t.valid_from < 'D2T16:00:00Z'", "one time zone");
    z.fails(Refused, "SELECT to_unixtime(t.valid_from) FROM t, u", "one time zone");
    z.fails(Refused, "SELECT v FROM t JOIN u ON t.valid_from = u.valid_from", "AT TIME ZONE");
    let given = "t.valid_from AT TIME ZONE 'Asia/Shanghai' = u.valid_from - INTERVAL '6' HOUR";
    z.shows(&format!("SELECT v FROM t JOIN u ON {given} ORDER BY v"), "b|y");
    let then = "FOR SYSTEM_TIME AS OF 'D2T16:00:00Z'";
    z.shows(
        &format!("SELECT v, u.id FROM t {then} LEFT JOIN u {then} ON true WHERE t.id = 1"),
        "b,",
    );
}

#[test]
fn the_year_9999_survives_every_operator() {
    const LAST: &str = "9999-12-31T00:00:00";
    let z = Scratch::with_history(in_zone("UTC"));
    let end = "coalesce(valid_to, '9999-12-31')";
    for statement in [
        "SELECT TIMESTAMP '9999-12-31 00:00:00'".to_owned(),
        "VALUES (TIMESTAMP '9999-12-31 00:00:00')".into(),
        "SELECT CAST(DATE '9999-12-31' AS TIMESTAMP)".into(),
        format!("SELECT max({end}) FROM t"),
        format!("SELECT {end} AS e FROM t GROUP BY e ORDER BY e DESC LIMIT 1"),
        format!("SELECT DISTINCT max({end}) OVER () FROM t"),
        format!("SELECT (SELECT max({end}) FROM t)"),
        format!("WITH w AS (SELECT {end} AS e FROM t) SELECT max(a.e) FROM w a JOIN w b USING (e)"),
        "SELECT nvl(valid_to, '9999-12-31') FROM t WHERE id = 3".into(),
        format!("SELECT date_trunc('day', max({end})) FROM t"),
        "SELECT max(CASE WHEN id = 3 THEN '9999-12-31' ELSE valid_from END) FROM t".into(),
        "SELECT max(e) FROM (SELECT valid_to AS e FROM t UNION SELECT DATE '9999-12-31') u".into(),
        "SELECT lead(valid_from, 1, TIMESTAMP '9999-12-31') OVER (ORDER BY valid_from) FROM t \
         WHERE id = 3"
            .into(),
    ] {
        z.shows(&statement, LAST);
    }
}

#[test]
fn series_of_times_join_tables() {
    let z = Scratch::with_history(in_zone("UTC"));
    z.shows(
        "SELECT count(v) FROM generate_series(TIMESTAMP 'D2', TIMESTAMP 'D3', INTERVAL '1' DAY) s(at) \
         JOIN t ON valid_from <= at AND at < coalesce(valid_to, '9999-12-31')",
        "4",
    );
    z.shows(
        "WITH RECURSIVE days(at) AS (SELECT TIMESTAMP 'D1' UNION ALL \
         SELECT at + INTERVAL '1' DAY FROM days WHERE at < 'D3') \
         SELECT count(v) FROM days JOIN t ON valid_from <= at AND at < coalesce(valid_to, '9999-12-31')",
        "6",
    );
}

#[test]
fn unix_time_counts_from_the_zone_of_the_table() {
    // The seconds from 1970 to the midnight that starts D3, and how that is shown.
    for (zone, seconds, shown) in [
        ("UTC", 1_714_694_400, "D3T00:00:00"),
        ("Asia/Shanghai", 1_714_665_600, "D3T00:00:00"),
        ("-03:30", 1_714_707_000, "D3T00:00:00"),
        ("America/New_York", 1_714_708_800, "D3T00:00:00-04:00"),
    ] {
        let z = Scratch::with_history(in_zone(zone));
        let shows = |value: &str, expected: &str| {
            z.shows(&format!("SELECT {value} FROM t WHERE id = 3"), expected)
        };
        for number in [
            "to_unixtime(valid_from)",
            "to_unixtime(CAST(valid_from AS DATE))",
            "to_unixtime(CAST(valid_from AS STRING))",
            "to_unixtime('D3 00:00:00')",
            "to_unixtime('03.05.2024 00:00', '%d.%m.%Y %H:%M')",
            "CAST(extract(epoch FROM valid_from) AS BIGINT)",
            "CAST(valid_from AS BIGINT) / 1000000",
            "to_char(valid_from, '%s')",
        ] {
            shows(number, &seconds.to_string());
        }
        for time in [
            format!("from_unixtime({seconds})"),
            format!("to_timestamp({seconds})"),
            format!("to_timestamp_millis({seconds}000)"),
            format!("to_timestamp('{seconds}', '%s')"),
        ] {
            shows(&time, shown);
            shows(&format!("{time} = valid_from"), "true");
        }
        shows(&format!("CAST({seconds} AS TIMESTAMP)"), "D3T00:00:00");
        shows("to_unixtime('1970-01-01T01:00:07+01:00'), to_unixtime(from_unixtime(id))", "7,3");
    }
}

#[test]
fn a_date_beside_a_time_of_day_is_its_midnight_as_in_a_filter() {
    let z = Scratch::new();
    z.append(
        "p",
        TableSpec::new(),
        "SELECT * FROM (VALUES (DATE 'D1'), (DATE 'D2'), (DATE 'D3')) r(day)",
    );
    let table = z.store.view().unwrap().partitioned("p").unwrap();
    for time in ["'D2 08:00:00'", "'D2 00:00:00'", "TIMESTAMP 'D2 08:00:00'", "'D2T08:00:00Z'"] {
        let mut conditions =
            ["=", "<>", "<", "<=", ">", ">="].map(|sign| format!("day {sign} {time}")).to_vec();
        conditions.push(format!("day BETWEEN {time} AND 'D3'"));
        conditions.push(format!("day IN ({time}, 'D1')"));
        for condition in conditions {
            let kept = table.scan(PartitionSpec::new()).filter(dates(&condition).parse().unwrap());
            let rows = kept.count().unwrap().to_string();
            z.shows(&format!("SELECT count(*) FROM p WHERE {condition}"), &rows);
            z.shows(&format!("SELECT sum(CASE WHEN {condition} THEN 1 ELSE 0 END) FROM p"), &rows);
        }
    }
    z.shows("SELECT day FROM p, (VALUES ('D2 08:00:00')) r(at) WHERE day >= at", "D3");
    z.shows("SELECT count(nullif(day, 'D2 08:00:00')) FROM p", "3");
    z.shows("SELECT day FROM p WHERE day = CAST('D2 08:00:00' AS DATE)", "D2");
    let plan = z.answer("EXPLAIN SELECT day FROM p WHERE day < 'D2 08:00:00'");
    assert!(plan.contains(&dates("where=day < D2T08:00:00")), "{plan}");
}

#[test]
fn the_first_and_the_last_day_can_be_truncated() {
    let z = Scratch::new();
    for (unit, expected) in [
        ("year", "9999-01-01T00:00:00"),
        ("QUARTER", "9999-10-01T00:00:00"),
        ("month", "9999-12-01T00:00:00"),
        ("week", "9999-12-27T00:00:00"),
        ("day", "9999-12-31T00:00:00"),
        ("hour", "9999-12-31T23:00:00"),
        ("second", "9999-12-31T23:59:58"),
    ] {
        z.shows(
            &format!("SELECT date_trunc('{unit}', TIMESTAMP '9999-12-31 23:59:58.5')"),
            expected,
        );
        z.shows(&format!("SELECT date_trunc('{unit}', DATE '0001-01-01')"), "0001-01-01T00:00:00");
    }
    z.shows(
        "SELECT date_trunc('month', DATE '9999-12-31'), datetrunc('year', '9999-12-31')",
        "9999-12-01T00:00:00,9999-01-01T00:00:00",
    );
    z.shows(
        "SELECT date_bin(INTERVAL '1' DAY, DATE '9999-12-31', TIMESTAMP 'D1 06:00:00')",
        "9999-12-30T06:00:00",
    );
    z.shows(
        "SELECT to_timestamp(253402214400), to_unixtime(DATE '9999-12-31')",
        "9999-12-31T00:00:00,253402214400",
    );
    z.shows("SELECT date_trunc('hour', TIME '08:30:00'), date_trunc('day', NULL)", "08:00:00,");
}

#[test]
fn text_in_a_column_is_read_on_the_clock_of_its_table() {
    let z = Scratch::new();
    let texts = "SELECT * FROM (VALUES (1, 'D2T16:00:00Z'), (2, '2024/5/3'), (3, 'now')) r(id, at)";
    z.append("p", TableSpec::new().time_zone("Asia/Shanghai"), texts);
    z.shows(
        "SELECT TRY_CAST(at AS TIMESTAMP), TRY_CAST(at AS DATE) FROM p ORDER BY id",
        "D3T00:00:00,D3|D3T00:00:00,D3|,",
    );
    z.shows(
        "SELECT to_date(at), max(to_timestamp(at)), max(at) FROM p WHERE id = 1 GROUP BY 1",
        "D3,D3T00:00:00,D2T16:00:00Z",
    );
    z.shows(
        "SELECT extract(hour FROM at), extract(hour FROM 'D2T17:00:00Z') FROM p WHERE id = 1",
        "0,1",
    );
    z.shows("SELECT greatest(TIMESTAMP 'D1', 'D2T16:00:00Z') FROM p WHERE id = 1", "D3T00:00:00");
    z.fails(Refused, "SELECT CAST(at AS TIMESTAMP) FROM p", "'now' is not a time");
}
