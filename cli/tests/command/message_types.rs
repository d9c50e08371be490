//! The values in the messages of Debezium, Canal and Maxwell, and the types that they get.

use serde_json::{Value, json};

use super::messages::{START, debezium, text};
use crate::harness::{REFUSED, Scratch};

/// Asserts the type and the value of column `v`.
#[track_caller]
fn holds(z: &Scratch, column_type: &str, value: &str) {
    let table = z.write("describe t", "");
    let column = table["columns"].as_array().unwrap().iter().find(|own| own["name"] == "v");
    assert_eq!(column.unwrap()["type"], column_type, "{value}");
    z.shows("query t --current --columns id,v", &format!("1,{value}"));
}

#[test]
fn a_schema_of_debeziums_gives_units_and_scales() {
    let named =
        |kind: &str, name: &str| json!({"type": kind, "name": format!("io.debezium.{name}")});
    let decimal = |precision: &str| {
        let parameters = json!({"scale": "2", "connect.decimal.precision": precision});
        json!({"type": "bytes", "name": "org.apache.kafka.connect.data.Decimal", "parameters": parameters})
    };
    let cases = [
        (named("int32", "time.Date"), json!(-1), "date", "1969-12-31"),
        (named("int64", "time.Timestamp"), json!(1500), "timestamp", "1970-01-01 00:00:01.500000"),
        (
            named("int64", "time.MicroTimestamp"),
            json!(START * 1_000_000),
            "timestamp",
            "D1 10:00:00",
        ),
        (
            named("int64", "time.NanoTimestamp"),
            json!(START * 1_000_000_000),
            "timestamp",
            "D1 10:00:00",
        ),
        (
            named("string", "time.ZonedTimestamp"),
            json!("2024-05-01T12:00:00+02:00"),
            "timestamp",
            "D1 10:00:00",
        ),
        (
            named("int64", "time.MicroTime"),
            json!(-90_000_000_001_i64),
            "string",
            "-25:00:00.000001",
        ),
        (
            named("struct", "data.VariableScaleDecimal"),
            json!({"scale": 3, "value": "MDk="}),
            "float",
            "12.345",
        ),
        (decimal("10"), json!("/w=="), "decimal(10,2)", "-0.01"),
        (decimal("10"), json!(1.5), "decimal(10,2)", "1.50"),
        (
            decimal("65"),
            json!("AQAAAAAAAAAAAAAAAAAAAAA="),
            "string",
            "3402823669209384634633746074317682114.56",
        ),
        (json!({"type": "double"}), json!(3), "float", "3.0"),
        (json!({"type": "bytes"}), json!("AP8="), "binary", "00ff"),
        (json!({"type": "string"}), json!("2024-05-01"), "string", "D1"),
        (json!({"type": "int32"}), Value::Null, "int", ""),
    ];
    for (mut field, value, column_type, shown) in cases {
        field["field"] = "v".into();
        let schema = json!({"fields": [{"field": "after", "fields": [field]}]});
        let payload = debezium("c", 0, 1, json!({"id": 1, "v": value}));
        // The second is known by its schema.
        let log = format!("{{\"schema\":{schema},\"payload\":{payload}}}\n").repeat(2);
        let z = Scratch::new();
        z.write("load t {} --key id --input-format debezium", &log);
        holds(&z, column_type, shown);
    }
}

#[test]
fn with_no_schema_the_table_or_an_option_says_what_a_value_is() {
    let log = |value| text(&[debezium("c", 0, 1, json!({"id": 1, "v": value}))]);
    let load = |flags| format!("load t {{}} --key id --input-format debezium {flags}");
    for (flags, value, column_type, shown) in [
        ("", json!(18), "int", "18"),
        ("", json!("paid"), "string", "paid"),
        ("--schema v:int", json!(19844), "int", "19844"),
        ("", json!("123"), "string", "123"),
        ("--schema v:date", json!(19844), "date", "D1"),
        ("--schema v:timestamp", json!(START * 1_000_000), "timestamp", "D1 10:00:00"),
        ("--schema v:decimal(9,2)", json!("MDk="), "decimal(9,2)", "123.45"),
        ("--schema v:decimal(9,2)", json!("12.50"), "decimal(9,2)", "12.50"),
        ("--schema v:binary", json!("AP8="), "binary", "00ff"),
        ("--date-format v=epoch-days", json!(19844), "date", "D1"),
        ("--date-format v=epoch-ms", json!(1000), "timestamp", "1970-01-01 00:00:01"),
    ] {
        let z = Scratch::new();
        z.write(&load(flags), &log(value));
        holds(&z, column_type, shown);
    }
    let z = Scratch::new();
    // The last day of 9999 in milliseconds, or a day of 1978 in microseconds.
    let far = log(json!(253_402_214_400_000_i64));
    z.fails(REFUSED, &load("--schema v:timestamp"), &far, &["line 1", "--date-format v=epoch-ms"]);
    z.fails(REFUSED, &load("--schema v:decimal(9,2)"), &log(json!("1234")), &["base64"]);
}

#[test]
fn with_no_schema_a_value_that_may_stand_for_another_is_refused() {
    let log = |rows: &[Value]| {
        text(&Vec::from_iter(rows.iter().map(|row| debezium("c", 0, 1, row.clone()))))
    };
    let (z, load) = (Scratch::new(), "load t {} --key id --input-format debezium");
    for (name, value, remedy) in [
        ("v", json!(19844), "v:date"),
        ("birthDate", json!(-4000), "birthDate:date"),
        ("v", json!(START * 1_000_000), "v:timestamp"),
        ("v", json!("MDk="), "v:decimal"),
        ("v", json!("AeJA"), "v:decimal"),
    ] {
        z.fails(REFUSED, load, &log(&[json!({"id": 1, name: value})]), &["--schema", remedy]);
    }
    let row = |n: i64| json!({"id": 19844, "n": n, "user_id": 19844, "gone": "MDk=", "v": null});
    z.write(&format!("{load} --exclude gone"), &log(&[row(19844), row(3)]));

    let first_value = log(&[json!({"id": 1, "v": "MDk="})]);
    z.fails(REFUSED, load, &first_value, &["alter t --type", "v:string"]);
    z.run("alter t --type v:string");
    z.write(load, &first_value);
    z.shows("query t --columns v --where 'id = 1'", "MDk=");
}

#[test]
fn canals_strings_have_mysqls_types() {
    for (mysql_type, value, column_type, shown) in [
        ("VARCHAR(10)", "007", "string", "007"),
        ("int(10) unsigned", "7", "int", "7"),
        ("bigint unsigned", "18446744073709551615", "decimal(20,0)", "18446744073709551615"),
        ("decimal(6,3)", "1.500", "decimal(6,3)", "1.500"),
        ("double", "1.0E10", "float", "10000000000.0"),
        ("bit(1)", "1", "bool", "true"),
        ("datetime(3)", "2024-05-01 10:00:00", "timestamp", "D1 10:00:00"),
        ("date", "0000-00-00", "date", ""),
        ("enum('a','it''s')", "2", "string", "it's"),
        ("set('a','b','c')", "5", "string", "\"a,c\""),
        ("blob", "\u{1}\u{ff}", "binary", "01ff"),
    ] {
        let (types, row) = (json!({"id": "int", "v": mysql_type}), json!({"id": "1", "v": value}));
        let insert = json!({"type": "INSERT", "es": START * 1000, "pkNames": ["id"], "mysqlType": types, "data": [row]});
        let z = Scratch::new();
        for _ in 0..2 {
            z.write(
                "load t {} --input-format canal",
                &text(&[json!({"type": "ALTER", "isDdl": true}), insert.clone()]),
            );
            holds(&z, column_type, shown);
        }
    }
}

#[test]
fn maxwell_has_bootstraps_positions_and_dates_as_text() {
    let z = Scratch::new();
    let message = |kind, offset: Value, v: &str| json!({"type": kind, "ts": START, "position": "m.000006:8", "commit": offset.is_null(), "xoffset": offset, "data": {"id": 1, "v": v}});
    let log = [
        json!({"type": "bootstrap-start", "data": {}}),
        message("update", Value::Null, "2024-05-03"),
        message("update", json!(1), "0000-00-00"),
        message("bootstrap-insert", json!(0), "2024-05-01"),
    ];
    z.write("load t {} --key id --input-format maxwell", &text(&log));
    holds(&z, "date", "D3");
}

#[test]
fn text_that_only_starts_like_the_zero_date_is_kept() {
    for (value, shown) in [("0000-00-0017", "0000-00-0017"), ("0000-00-00 00:00:00.000", "")] {
        let z = Scratch::new();
        let insert = json!({"type": "insert", "ts": START, "data": {"id": 1, "v": value}});
        z.write("load t {} --key id --schema v:string --input-format maxwell", &text(&[insert]));
        holds(&z, "string", shown);
    }
}

#[test]
fn a_column_that_maxwell_has_only_among_the_old_values_became_null() {
    let z = Scratch::new();
    let log = [
        json!({"type": "insert", "ts": START, "data": {"id": 1, "v": "a", "w": "kept"}}),
        json!({"type": "update", "ts": START + 1, "data": {"id": 1}, "old": {"v": "a"}}),
    ];
    z.write("load t {} --key id --input-format maxwell", &text(&log));
    z.shows("query t --columns id,v,w", "1,a,kept|1,,kept");
}

#[test]
fn each_column_of_a_file_may_have_its_own_date_format() {
    let z = Scratch::new();
    let own = "--date-format at=epoch-days --date-format a=%Y%m%d --date-format b=%m/%d/%Y";
    let load = format!("load t {{}} --key id --time-column at --date-format %d/%m/%Y {own}");
    z.write(&load, "id,at,a,b,c,n|1,19844,20240502,05/03/2024,04/05/2024,19844");
    z.write(&load, "id,at,a,b,c,n|1,19845,20240503,05/04/2024,05/05/2024,1");
    z.shows("query t", "1,D2,D3,D4,19844,D1,D2|1,D3,D4,D5,1,D2,");
    z.fails(REFUSED, &load, "id,at,a,b,c,n|1,19846.5,,,,", &["line 2", "19846.5"]);
}
