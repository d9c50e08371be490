//! Types, times, durations and keys as callers write them.

use std::time::Duration;

use zstore::jiff::civil::date;
use zstore::{Column, ColumnType, ErrorKind, Key, Time, Value, parse_duration};

#[test]
fn types_have_their_sql_names() {
    for (name, expected) in [
        ("BIGINT", "int"),
        ("int(11) unsigned", "int"),
        ("bigint unsigned", "decimal(20,0)"),
        ("varchar(23)", "string"),
        ("Double  Precision", "float"),
        ("NUMERIC( 12, 2 )", "decimal(12,2)"),
        ("decimal(5)", "decimal(5,0)"),
        ("datetime(6)", "timestamp"),
        ("bytea", "binary"),
        ("timestamp(3) with time zone", "timestamptz"),
    ] {
        assert_eq!(name.parse::<ColumnType>().unwrap().to_string(), expected);
    }
    for name in ["", "money", "decimal", "decimal(0)", "decimal(39,0)", "decimal(2,3)", "char(3"] {
        assert_eq!(name.parse::<ColumnType>().unwrap_err().kind(), ErrorKind::Usage, "{name}");
    }
}

#[test]
fn a_list_of_columns() {
    let price = Column::new("unit price", ColumnType::Decimal { precision: 12, scale: 2 });
    let columns = Column::parse_list("unit price : decimal(12,2), size (cm):int").unwrap();
    assert_eq!(columns, [price, Column::new("size (cm)", ColumnType::Int)]);
    for (text, words) in [("id", "NAME:TYPE"), ("id:int,ID:int", "twice"), ("id:nit", "column id")]
    {
        assert!(Column::parse_list(text).unwrap_err().to_string().contains(words), "{text}");
    }
}

#[test]
fn times() {
    let time = |text: &str| text.parse::<Time>();
    assert_eq!(time("2024/5/11").unwrap(), date(2024, 5, 11).into());
    assert_eq!(time("2024-05-11 08:00:00").unwrap(), date(2024, 5, 11).at(8, 0, 0, 0).into());
    assert_eq!(time("Yesterday").unwrap().to_string(), "yesterday");
    let offset = time("2024-05-11T08:00:00.000001+08:00").unwrap();
    assert_eq!(offset.to_string(), "2024-05-11T00:00:00.000001Z");
    assert_eq!(offset.instant().unwrap().to_string(), offset.to_string());
    assert!(
        time("yesterday").unwrap().instant().unwrap() < time("now").unwrap().instant().unwrap()
    );
    for text in ["", "03/04/2024", "2024-02-30", "2024"] {
        assert_eq!(time(text).unwrap_err().kind(), ErrorKind::Usage, "{text}");
    }
}

#[test]
fn the_last_date_in_a_path() {
    for (path, found, expected) in [
        ("2023-01-01/customers20240511.csv.gz", "20240511", "2024-05-11"),
        ("客户_2024_05_11_v2.csv", "2024_05_11", "2024-05-11"),
        ("logs/2024/05/11/08.csv", "2024/05/11", "2024-05-11"),
        ("t/dt=2024-05-11/000000_0", "2024-05-11", "2024-05-11"),
        ("t/20240511_0001.csv", "20240511", "2024-05-11"),
        ("t/2024-05-11-01.csv", "2024-05-11", "2024-05-11"),
        ("t/year=2024/month=5/day=11/a.csv", "year=2024/month=5/day=11", "2024-05-11"),
        (
            "ds=20240511/part-00000-20190101-2020-11ea-8a3c-a20210101bcd-c000",
            "20240511",
            "2024-05-11",
        ),
        ("dt=2024-05-11/hour=8/a.csv", "2024-05-11/hour=8", "2024-05-11 08:00:00"),
        ("dt=2024-05-11 08%3A30%3A00/a", "2024-05-11 08%3A30%3A00", "2024-05-11 08:30:00"),
        ("dump_20240511_083015.csv", "20240511", "2024-05-11"),
        ("dump_202405110830.csv", "202405110830", "2024-05-11 08:30:00"),
        ("2024-05-11T08-30-15Z.csv", "2024-05-11T08-30-15Z", "2024-05-11T08:30:15Z"),
    ] {
        let (time, place) = Time::last_in(path).unwrap();
        assert_eq!((&path[place], time.to_string().as_str()), (found, expected));
    }
    for path in
        ["part-00000.csv", "1701011200.csv", "120240511.csv", "2024-13-01.csv", "2024-05-111"]
    {
        assert_eq!(Time::last_in(path), None, "{path}");
    }
}

#[test]
fn durations() {
    for (text, seconds) in [("0s", 0), ("5m", 300), ("1h30m", 5400), ("7d", 604_800)] {
        assert_eq!(parse_duration(text).unwrap(), Duration::from_secs(seconds));
    }
    for text in ["5", "-1s", "1mo", "soon"] {
        assert_eq!(parse_duration(text).unwrap_err().kind(), ErrorKind::Usage, "{text}");
    }
}

#[test]
fn keys_come_from_values_and_tuples() {
    assert_eq!(Key::from(7).parts(), [Value::Int(7)]);
    let key = Key::from(("EU", None::<i32>, u64::MAX, 0.1_f32));
    let parts: Vec<_> = key.parts().iter().map(Value::to_string).collect();
    assert_eq!(parts, ["EU", "NULL", "18446744073709551615", "0.1"]);
}
