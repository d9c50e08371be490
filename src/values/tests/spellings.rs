//! What text means.

use super::*;
use crate::values::{Clock, Time, Value, Zone, common_type, fit_value, to_value};

#[track_caller]
fn assert_reads(to: &str, reading: &Reading, cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        let got = fitted(&StringArray::from(vec![*text]), true, to, reading).remove(0);
        assert_fitted(&got, expected, text);
        let single = match fit_value(&Value::from(*text), column_type(to), reading) {
            Ok(row) => to_value(row.cell(0), column_type(to)).to_string(),
            Err(misfit) => format!("!{}", misfit.message()),
        };
        assert_eq!(single, got);
    }
}

#[test]
fn numbers_are_never_rounded() {
    let plain = Reading::default();
    assert_reads(
        "int",
        &plain,
        &[
            ("142.0", "142"),
            (" +007 ", "7"),
            ("1.5E3", "1500"),
            ("", "NULL"),
            ("1,234,567", "1234567"),
            ("-9223372036854775808", "-9223372036854775808"),
            ("9223372036854775808", "!too large"),
            ("1.00000000000000000000000000000000000000000000", "1"),
            ("1e400", "!too large"),
            ("18.5", "!not an int"),
            ("old", "!not an int"),
            ("-", "!not an int"),
            (".", "!not an int"),
            ("1,5", "!decimal_comma"),
            ("1,234", "!decimal_comma"),
            ("1.2.3", "!not an int"),
        ],
    );
    assert_reads(
        "float",
        &plain,
        &[
            ("1.50", "1.5"),
            ("2", "2.0"),
            ("-0.0", "0.0"),
            ("nan", "NaN"),
            ("-Infinity", "-inf"),
            ("1e21", "1e+21"),
            ("5e-324", "5e-324"),
            ("0.300000000000000040", "0.30000000000000004"),
            ("9007199254740993", "!more digits"),
            ("1e400", "!more digits"),
            ("1e-400", "!more digits"),
            ("1e99999", "!not a float"),
            ("1,234.5", "1234.5"),
            ("1.234,5", "!decimal_comma"),
        ],
    );
    assert_reads(
        "decimal(5,2)",
        &plain,
        &[
            ("1.5", "1.50"),
            ("-.05", "-0.05"),
            ("999.990", "999.99"),
            ("1000", "!too large"),
            ("0.001", "!decimal places"),
            ("NaN", "!not a decimal"),
        ],
    );
    assert_reads(
        "float",
        &with_comma(true),
        &[("1,5", "1.5"), ("1.234,5", "1234.5"), ("1.5", "!decimal point"), ("1.234", "1234.0")],
    );
}

#[test]
fn words_and_bytes() {
    let plain = Reading::default();
    assert_reads(
        "bool",
        &plain,
        &[("TRUE", "true"), ("n", "false"), ("1", "true"), ("2", "!bool")],
    );
    assert_reads("string", &plain, &[(" a ", " a "), ("", "")]);
    assert_reads("binary", &plain, &[("00fF", "00ff"), ("\\x01", "01"), ("", ""), ("abc", "!hex")]);
    assert_eq!(fitted(&StringArray::from(vec!["ab"]), false, "binary", &plain), ["6162"]);
}

#[test]
fn dates_and_times() {
    let plain = Reading::default();
    for text in [
        "2024-05-11",
        "20240511",
        "2024/5/11",
        "2024.05.11",
        "2024年5月11日",
        "11-MAY-2024",
        "May 11, 2024",
        "2024-05-11 00:00:00.000",
        "2024-05-11T08:00:00+08:00",
    ] {
        assert_reads("date", &plain, &[(text, "2024-05-11")]);
    }
    assert_reads(
        "date",
        &plain,
        &[
            ("03/04/2024", "!date_format"),
            ("2023-02-29", "!exists"),
            ("0000-01-01", "!years 1 to"),
            ("2024-05-11 00:00:01", "!time of day"),
            ("2024-05/11", "!not a date"),
        ],
    );
    assert_reads(
        "timestamp",
        &plain,
        &[
            ("2024-05-11", "2024-05-11 00:00:00"),
            ("2024/5/11 8:05", "2024-05-11 08:05:00"),
            ("20240511083000", "2024-05-11 08:30:00"),
            ("2024-05-11 12:30 AM", "2024-05-11 00:30:00"),
            ("1969-12-31T23:59:59.5Z", "1969-12-31 23:59:59.500000"),
            ("2024-05-11 08:00:00.123456000 -0330", "2024-05-11 11:30:00.123456"),
            ("2024-05-11 08:00:00.1234567", "!microseconds"),
            ("2024-05-11 24:00:00", "!exists"),
            ("9999-12-31T23:59:59.999999Z", "9999-12-31 23:59:59.999999"),
            ("2024-05-11 08:00:00 CST", "!date_format"),
        ],
    );
    assert_reads(
        "timestamp",
        &Reading { zone: "Asia/Shanghai".parse().ok(), ..plain },
        &[
            ("2024-05-01T17:00:00Z", "2024-05-02 01:00:00"),
            ("2024-05-01 17:00", "2024-05-01 17:00:00"),
            ("9999-12-31T00:00:00Z", "9999-12-31 08:00:00"),
            ("9999-12-31T23:00:00Z", "!years 1 to"),
        ],
    );
}

#[test]
fn a_date_format_comes_first() {
    let with = |format: &str| Reading { date_format: Some(format.into()), ..Reading::default() };
    assert_reads(
        "timestamp",
        &with("%d/%m/%Y"),
        &[
            ("03/04/2024", "2024-04-03 00:00:00"),
            ("3/4/2024 9:30", "2024-04-03 09:30:00"),
            ("2024-03-04", "2024-03-04 00:00:00"),
            ("03/04/24", "!%d/%m/%Y"),
        ],
    );
    assert_reads(
        "timestamp",
        &with("%m/%d/%y %H%M %z"),
        &[("03/04/24 0930 +0100", "2024-03-04 08:30:00")],
    );
    assert_reads("timestamp", &with("%s"), &[("86400", "1970-01-02 00:00:00")]);
    assert_eq!(inferred(&["03/04/2024"], &with("%d/%m/%Y")), Some(ColumnType::Date));
}

#[test]
fn inference_loses_nothing() {
    let cases: &[(&str, &[&str])] = &[
        ("bool", &["true", "FALSE"]),
        ("int", &["0", " -12", "", "20240511", "9223372036854775807"]),
        ("float", &["1", "1.50", ".5", "1e-07", "1.0E10", "NaN", "-inf", "0.30000000000000004"]),
        ("decimal(38,1)", &["9007199254740993", "0.5"]),
        ("decimal(38,20)", &["0.12345678901234567891", "100"]),
        ("date", &["2024-05-11", "2024/5/1"]),
        ("timestamp", &["2024-05-11", "2024-05-11 08:00:00"]),
        ("timestamptz", &["2024-05-11", "2024-05-11T08:00:00Z"]),
        ("string", &["0.12345678901234567891", "NaN"]),
        ("string", &["0.12345678901234567891", "1e+30"]),
        ("string", &["1", "true"]),
        ("int", &["1,234,567", "(5)", "−3", "１２", "1 500", "NULL"]),
        ("float", &["1.234,5 €", "-€2", "1.500"]),
        ("string", &["$1", "€1"]),
        ("date", &["31/12/2024", "3/4/2024", "NULL"]),
        ("timestamp", &["12/31/2024 9:30 PM", "03/04/2024"]),
        ("string", &["20240511", "2024-05-11"]),
    ];
    for (expected, values) in cases {
        assert_eq!(
            inferred(values, &Reading::default()),
            Some(column_type(expected)),
            "{values:?}"
        );
    }
    for code in [
        "00501",
        "+8613800138000",
        "1E5",
        "9223372036854775808",
        "NA",
        "Nan",
        "1,2,3",
        "6.22202E+15",
        "192.168.100.200",
        "7%",
        "1.",
        "yes",
        "1.2.10",
        "2024.1.2",
        "2024-02-30",
        "2024-05-11 08:00:00.123456789",
    ] {
        assert_eq!(inferred(&[code], &Reading::default()), Some(ColumnType::String), "{code}");
    }
    assert_eq!(inferred(&["", " "], &Reading::default()), None);
    let comma = with_comma(true);
    assert_eq!(inferred(&["1,5", "2"], &comma), Some(ColumnType::Float));
}

#[test]
fn common_types() {
    for (a, b, expected) in [
        ("int", "float", "float"),
        ("date", "timestamp", "timestamp"),
        ("int", "date", "string"),
        ("int", "decimal(5,2)", "decimal(21,2)"),
        ("decimal(38,2)", "decimal(9,4)", "decimal(38,4)"),
        ("float", "decimal(15,2)", "float"),
        ("float", "decimal(38,20)", "string"),
    ] {
        assert_eq!(common_type(column_type(a), column_type(b)), column_type(expected));
        assert_eq!(common_type(column_type(b), column_type(a)), column_type(expected));
    }
}

#[test]
fn a_misfit_shows_a_short_and_harmless_value() {
    let long = Value::from(format!("\x1b[2J\n{}", "张".repeat(1000)));
    let misfit = fit_value(&long, ColumnType::Int, &Reading::default()).unwrap_err();
    assert_eq!(misfit.value, format!("\\u{{1b}}[2J\\n{}…", "张".repeat(55)));
}

#[test]
fn a_clock_counts_in_its_zone_and_unit() {
    let resolved = |time_type, zone, text: &str| {
        let clock = Clock::of(
            column_type(time_type),
            Option::map(zone, |name: &str| name.parse().unwrap()),
        );
        clock.resolve(&text.parse::<Time>().unwrap()).map(|units| (clock, units))
    };
    for (time_type, zone, text, expected) in [
        ("date", None, "1969-12-31 23:00:00", "1969-12-31"),
        ("date", Some("asia/shanghai"), "2024-05-01T17:00:00Z", "2024-05-02"),
        ("timestamp", Some("-03:30"), "2024-05-01T17:00:00Z", "2024-05-01 13:30:00"),
        ("timestamp", None, "20240501", "2024-05-01 00:00:00"),
    ] {
        let (clock, units) = resolved(time_type, zone, text).unwrap();
        assert_eq!(clock.time(units).to_string(), expected);
    }
    for time_type in ["date", "timestamp"] {
        for (text, is_open) in [("9998-12-31 23:59:59", false), ("9999-01-01", true)] {
            let (clock, units) = resolved(time_type, None, text).unwrap();
            assert_eq!(clock.is_open_end(units), is_open);
            assert!(clock.time(i64::MIN).to_string().starts_with('-'));
        }
        let (clock, today) = resolved(time_type, Some("UTC"), "today").unwrap();
        assert!(today > 0 && today % clock.units_per_day() == 0);
        assert!(resolved(time_type, None, "0000-12-31").is_err());
    }
    assert!("Mars/Olympus".parse::<Zone>().is_err());
}

#[test]
fn bytes_whose_hex_is_all_digits_are_no_number() {
    assert_eq!(crate::Value::from("12").nearest_float(), Some(12.0));
    assert_eq!(crate::Value::Binary(vec![0x12]).nearest_float(), None);
}
