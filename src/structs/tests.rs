use std::collections::HashMap;
use std::fmt::Debug;
use std::net::Ipv4Addr;
use std::num::NonZeroU32;

use jiff::civil::{Date, DateTime, date};
use jiff::{Timestamp, ZonedDateTime};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{columns_of, from_row, to_batch};
use crate::Result;
use crate::values::{Column, Reading, fit};

/// Writes `rows` into a table with the columns `schema`, and reads them as `U`.
fn through<T: Serialize, U: DeserializeOwned>(
    rows: &[T],
    schema: &str,
    zone: Option<crate::Zone>,
) -> Result<Vec<U>> {
    let in_zone = |own: &Column| Column::new(own.name(), own.column_type().with_instants_in(zone));
    let columns: Vec<_> = Column::parse_list(schema)?.iter().map(in_zone).collect();
    let batch = to_batch(rows)?;
    let reading = Reading::in_zone(zone);
    let store = |(column, array): (&Column, &arrow_array::ArrayRef)| {
        let (vector, misfits) = fit(array, false, column.column_type(), &reading);
        assert!(misfits.is_empty(), "{}: {misfits:?}", column.name());
        vector
    };
    assert_eq!(columns.len(), batch.num_columns());
    let vectors: Vec<_> = columns.iter().zip(batch.columns()).map(store).collect();
    let read = |row| {
        from_row(&columns, reading.zone, |at| {
            Ok(crate::values::to_value(vectors[at].cell(row), columns[at].column_type()))
        })
    };
    (0..rows.len()).map(read).collect()
}

/// Also each row alone, since a batch takes its types from its values.
fn assert_round_trip<T: Serialize + DeserializeOwned + PartialEq + Debug>(
    rows: &[T],
    schema: &str,
) {
    assert_eq!(columns_of::<T>().unwrap(), Column::parse_list(schema).unwrap());
    for rows in rows.chunks(1).chain([rows]) {
        assert_eq!(through::<T, T>(rows, schema, None).unwrap(), rows);
    }
}

#[test]
fn scalars_round_trip() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Id(u64);
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Row {
        id: Id,
        small: u8,
        wide: i128,
        count: NonZeroU32,
        ratio: f32,
        is_new: bool,
        initial: char,
        address: Ipv4Addr,
        #[serde(skip_serializing_if = "Option::is_none")]
        note: Option<String>,
    }
    let row = |id, wide, ratio, note: Option<&str>| Row {
        id: Id(id),
        small: 200,
        wide,
        count: NonZeroU32::MAX,
        ratio,
        is_new: true,
        initial: '张',
        address: Ipv4Addr::LOCALHOST,
        note: note.map(Into::into),
    };
    assert_round_trip(
        &[row(1, -5, 0.1, None), row(u64::MAX, -10_i128.pow(30), 7.038531e-26, Some("[1]"))],
        "id:decimal(20,0),small:int,wide:decimal(38,0),count:int,ratio:float,isNew:bool,\
         initial:string,address:string,note:string",
    );
}

#[test]
fn bytes_enums_and_nested_values_round_trip() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    enum Tier {
        Gold,
        Custom { discount: u8 },
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Row {
        photo: Vec<u8>,
        hash: [u8; 2],
        pair: (u8, String),
        tags: Vec<String>,
        levels: Vec<Option<u8>>,
        tier: Tier,
        extra: serde_json::Value,
    }
    let row = |photo, tags, tier| Row {
        photo,
        hash: [0, 255],
        pair: (1, "x".into()),
        tags,
        levels: vec![Some(1)],
        tier,
        extra: serde_json::json!({"a": [1, null]}),
    };
    assert_round_trip(
        &[
            row(vec![], vec![], Tier::Gold),
            row(vec![1, 2], vec!["a".into()], Tier::Custom { discount: 5 }),
        ],
        "photo:binary,hash:binary,pair:string,tags:string,levels:string,tier:string,extra:string",
    );
}

#[test]
fn times_keep_their_instant_in_any_zone() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Row {
        born: Date,
        seen: Option<DateTime>,
        paid: Timestamp,
        sent: ZonedDateTime,
    }
    let time = date(2024, 5, 11).at(8, 0, 0, 1000);
    let sent = time.in_tz("America/New_York").unwrap();
    let rows = [Row { born: time.date(), seen: Some(time), paid: sent.timestamp(), sent }];
    let schema = "born:date,seen:timestamp,paid:timestamptz,sent:timestamptz";
    assert_round_trip(&rows, schema);
    let shanghai = "Asia/Shanghai".parse().ok();
    assert_eq!(through::<_, Row>(&rows, schema, shanghai).unwrap(), rows);
    let text: Vec<HashMap<String, String>> = through(&rows, schema, shanghai).unwrap();
    assert_eq!(text[0]["paid"], "2024-05-11 20:00:00.000001");
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Order {
    id: i64,
    price: f64,
    note: Option<String>,
}

const ORDERS: [Order; 1] = [Order { id: 300, price: 19.9, note: None }];

#[test]
fn a_struct_reads_some_columns_in_any_order_case_and_fitting_type() {
    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Part {
        price: String,
        id: u16,
    }
    let schema = "ID:float,Price:decimal(12,2),note:date";
    assert_eq!(through::<_, Order>(&ORDERS, schema, None).unwrap(), ORDERS);
    let parts: Vec<Part> = through(&ORDERS, schema, None).unwrap();
    assert_eq!(parts, [Part { price: "19.90".into(), id: 300 }]);
}

#[test]
fn a_field_that_cannot_hold_its_value_names_the_column() {
    fn problem<U: DeserializeOwned + Debug>() -> String {
        let schema = "id:int,price:float,note:string";
        through::<_, HashMap<String, U>>(&ORDERS, schema, None).unwrap_err().to_string()
    }
    assert!(problem::<u8>().contains("column id (int): invalid value: integer `300`"));
    assert!(problem::<i64>().contains("column price (float)"));
    assert!(problem::<String>().contains("column note is NULL; make its field an Option"));

    let times = [HashMap::from([("at", "2024-05-11 08:00:00")])];
    let cut = through::<_, HashMap<String, Date>>(&times, "at:timestamp", None).unwrap_err();
    assert!(cut.to_string().contains("time of day"));
}

#[test]
fn equal_maps_are_equal_text() {
    let row =
        || HashMap::from([("m", (0..20).map(|n| (n.to_string(), n)).collect::<HashMap<_, _>>())]);
    assert_eq!(to_batch(&[row()]).unwrap(), to_batch(&[row()]).unwrap());
}

#[test]
fn types_that_hide_their_columns_are_refused() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Flat {
        #[serde(flatten)]
        order: Order,
    }
    #[derive(Debug, PartialEq, Deserialize)]
    struct Aliased {
        #[serde(alias = "a")]
        id: i64,
    }
    assert!(columns_of::<Flat>().unwrap_err().to_string().contains("flattens"));
    assert!(columns_of::<Aliased>().unwrap_err().to_string().contains("alias"));
    assert!(to_batch(&[1]).unwrap_err().to_string().contains("must be a struct"));

    let rows = ORDERS.map(|order| Flat { order });
    assert_eq!(through::<_, Flat>(&rows, "id:int,price:float,note:string", None).unwrap(), rows);
}

#[test]
fn bytes_whose_hex_is_all_digits_are_no_float() {
    #[derive(Debug, Serialize, Deserialize)]
    struct Field<T> {
        value: T,
    }
    let bytes = [Field { value: vec![0x12_u8] }];
    assert!(through::<_, Field<f32>>(&bytes, "value:binary", None).is_err());
    assert!(through::<_, Field<f64>>(&bytes, "value:binary", None).is_err());
}
