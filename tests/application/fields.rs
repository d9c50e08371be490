//! Whatever a field is allowed to write, it reads back equal.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Debug;

use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime, Utc};
use proptest::collection::{btree_map, hash_set, vec};
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use rust_decimal::Decimal;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use uuid::Uuid;
use zstore::{Column, ColumnType, Filter, Load, Store, TableSpec, Time, Value};
use zstore_testkit::history::generate::config;
use zstore_testkit::{commit, may};

use super::{Row, current, rows, store_of};

trait Field: Clone + Debug + PartialEq + Serialize + DeserializeOwned + Send + 'static {}
impl<T: Clone + Debug + PartialEq + Serialize + DeserializeOwned + Send + 'static> Field for T {}

/// Puts each value, and loads those that were accepted a day later, which must change nothing.
/// Returns how many they were.
fn accepted<T: Field>(values: Vec<T>, zone: &str) -> usize {
    let store = Store::options().threads(1).temporary().unwrap();
    let mut txn = store.begin();
    txn.create_table("t", TableSpec::history::<Row<T>>(["id"]).unwrap().time_zone(zone)).unwrap();
    let all = (0..).zip(values).map(|(id, v)| Row { id, v });
    let (kept, refused): (Vec<_>, Vec<_>) = all.partition(|row| txn.put("t", may(1), row).is_ok());
    let read = rows::<Row<T>>(txn.history("t").unwrap().current());
    assert_eq!(read, kept);
    // What was read is built anew, so its sets have another order.
    let again = txn.load_rows("t", Load::increment(may(2)), &read).unwrap();
    assert_eq!(again.unchanged, kept.len() as u64);
    for row in refused {
        assert!(txn.load_rows("t", Load::increment(may(3)), &[row]).is_err());
    }
    kept.len()
}

#[track_caller]
fn all_accepted<T: Field>(values: Vec<T>, zone: &str) {
    assert_eq!(values.len(), accepted(values.clone(), zone), "{values:?}");
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Loose {
    Flag(bool),
    Whole(i64),
    Large(u64),
    Real(f64),
    Text(String),
    List(Vec<String>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Either {
    N(i64),
    S(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Nest {
    floats: Vec<f64>,
    narrow: f32,
    sets: BTreeMap<i8, HashSet<String>>,
    twice: Option<Option<u8>>,
    loose: Loose,
}

fn texts() -> impl Strategy<Value = String> {
    let awkward =
        ["", "5", " 5", "true", "null", " null", "[1]", "[\"a\"]", "{}", "\"5\"", "[", "é "];
    select(awkward.to_vec()).prop_map(String::from)
}

fn floats() -> impl Strategy<Value = f64> {
    let any_bits =
        any::<u64>().prop_map(f64::from_bits).prop_filter("NaN equals nothing", |v| !v.is_nan());
    prop_oneof![20 => any_bits, 20 => 0.0..1.0, 1 => Just(f64::INFINITY), 1 => Just(5.0)]
}

fn loose() -> impl Strategy<Value = Loose> {
    prop_oneof![
        any::<bool>().prop_map(Loose::Flag),
        any::<i64>().prop_map(Loose::Whole),
        (1 << 63..=u64::MAX).prop_map(Loose::Large),
        floats().prop_map(Loose::Real),
        texts().prop_map(Loose::Text),
        vec(texts(), 0..3).prop_map(Loose::List),
    ]
}

fn nests() -> impl Strategy<Value = Nest> {
    let sets = btree_map(any::<i8>(), hash_set(texts(), 0..5), 0..3);
    let twice = option::of(option::weighted(0.9, any::<u8>()));
    (vec(floats(), 0..4), -1e30_f32..1e30, sets, twice, loose()).prop_map(
        |(floats, narrow, sets, twice, loose)| Nest { floats, narrow, sets, twice, loose },
    )
}

fn zones() -> impl Strategy<Value = &'static str> {
    select(&["UTC", "Asia/Shanghai", "America/New_York"][..])
}

/// Mostly around the hour that New York repeats, and mostly without nanoseconds.
fn instants() -> impl Strategy<Value = DateTime<Utc>> {
    let seconds =
        prop_oneof![1_730_606_400..1_730_624_400_i64, -70_000_000_000..260_000_000_000_i64];
    let nanos = prop_oneof![9 => (0..1_000_000_u32).prop_map(|micros| micros * 1000), 1 => Just(1)];
    (seconds, nanos).prop_map(|(seconds, nanos)| DateTime::from_timestamp(seconds, nanos).unwrap())
}

fn in_time_crate(time: &DateTime<Utc>) -> Option<time::OffsetDateTime> {
    let whole = time::OffsetDateTime::from_unix_timestamp(time.timestamp()).ok()?;
    whole
        .replace_nanosecond(time.timestamp_subsec_nanos())
        .ok()?
        .checked_to_offset(time::UtcOffset::from_hms(-3, -30, 0).ok()?)
}

fn in_amsterdam(time: &DateTime<Utc>) -> Option<zstore::jiff::ZonedDateTime> {
    let instant =
        zstore::jiff::Timestamp::new(time.timestamp(), time.timestamp_subsec_nanos() as i32);
    instant.ok()?.in_tz("Europe/Amsterdam").ok()
}

proptest! {
    #![proptest_config(config(4))]

    #[test]
    fn whatever_is_accepted_reads_back_equal(
        nests in vec(nests(), 40),
        bytes in vec(hash_set(any::<u8>(), 0..9), 10),
        decimals in vec((any::<i64>(), 0..22_u32), 30),
        instants in vec(instants(), 30),
        zone in zones(),
    ) {
        let loose = Vec::from_iter(nests.iter().map(|nest| nest.loose.clone()));
        all_accepted(Vec::from_iter(loose.iter().map(|own| json!(own))), zone);
        all_accepted(bytes, zone);
        let offset = FixedOffset::east_opt(19_800).unwrap();
        let decimals = decimals.into_iter().map(|(digits, scale)| Decimal::new(digits, scale));
        let counts = [
            accepted(loose, zone),
            accepted(Vec::from_iter(nests.iter().map(|nest| nest.twice)), zone),
            accepted(nests, zone),
            accepted(decimals.collect(), zone),
            accepted(Vec::from_iter(instants.iter().map(|own| own.with_timezone(&offset))), zone),
            accepted(Vec::from_iter(instants.iter().map(|own| Time::from(*own))), zone),
            accepted(Vec::from_iter(instants.iter().map(DateTime::naive_utc)), zone),
            accepted(Vec::from_iter(instants.iter().map(in_amsterdam)), zone),
            accepted(Vec::from_iter(instants.iter().map(in_time_crate)), zone),
        ];
        assert!(counts.iter().all(|&count| count >= 12), "{counts:?}");
    }
}

#[test]
fn a_number_and_its_text_stay_apart() {
    let text = |text: &str| Either::S(text.into());
    all_accepted(vec![Either::N(5), text("5"), text("[one]"), text("true")], "UTC");
    all_accepted(vec![Either::N(5)], "UTC");
    assert_eq!(accepted(vec![text(" 5")], "UTC"), 0);
    assert_eq!(accepted(vec![vec![f64::INFINITY], vec![f64::NAN]], "UTC"), 0);
}

#[test]
fn bytes_and_text_stay_apart() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Body {
        Text(String),
        Bytes(Vec<u8>),
    }
    let bytes = |own: &[u8]| Body::Bytes(own.into());
    all_accepted(vec![bytes(b"hi"), bytes(b""), bytes(&[255])], "UTC");
    all_accepted(vec![bytes(b"hi"), Body::Text("hi".into())], "UTC");
}

#[test]
fn a_wrapper_stores_what_it_wraps() {
    #[derive(Serialize, Deserialize)]
    #[serde(transparent)]
    struct Wrapper<T>(T);
    assert_eq!(Value::of(&Wrapper(5_i32)).unwrap(), Value::Int(5));
    assert_eq!(Value::of(&Some(Wrapper("[one]".to_owned()))).unwrap(), Value::from("[one]"));

    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Newtype(String);
    assert_eq!(Value::of(&Newtype("[1]".into())).unwrap(), Value::from("[1]"));
    all_accepted(Vec::from(["[1]", "{}", " 5"].map(|text| Newtype(text.into()))), "UTC");
}

#[test]
fn the_text_of_a_small_enum_is_never_read_as_another_variant() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Small {
        Text(String),
        Pair([i16; 2]),
        Point { x: i32 },
    }
    assert_eq!(size_of::<Small>(), size_of::<String>());
    let text = |text: &str| Small::Text(text.into());
    all_accepted(vec![text("x"), Small::Pair([1, 2]), Small::Point { x: 1 }], "UTC");
    assert_eq!(accepted(vec![text("[1,2]"), text(r#"{"x":1}"#)], "UTC"), 0);
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Foreign {
    id: Uuid,
    price: Decimal,
    day: NaiveDate,
    wall: NaiveDateTime,
    at: Option<DateTime<Utc>>,
    date: time::Date,
    plain: time::PrimitiveDateTime,
    utc: time::UtcDateTime,
    #[serde(with = "time::serde::rfc3339")]
    offset: time::OffsetDateTime,
}

fn foreign(cents: i64) -> Foreign {
    let at: DateTime<Utc> = "2024-05-11T23:00:00.5Z".parse().unwrap();
    let offset = in_time_crate(&at).unwrap();
    let (id, price) = (Uuid::from_u128(cents as u128), Decimal::new(cents, 2));
    let (date, utc) = (offset.date(), offset.to_utc());
    let plain = date.with_time(offset.time());
    Foreign {
        id,
        price,
        day: at.date_naive(),
        wall: at.naive_utc(),
        at: Some(at),
        date,
        plain,
        utc,
        offset,
    }
}

fn types(store: &Store) -> String {
    let columns = store.view().unwrap().describe("t").unwrap().columns;
    Vec::from_iter(columns.iter().map(|column| column.column_type().to_string())).join(" ")
}

#[test]
fn the_types_of_other_crates_are_columns_and_keys() {
    let (store, all) = (Store::temporary().unwrap(), [foreign(990), foreign(10_000)]);
    let key = ["id", "price", "day", "at", "date"];
    let spec = TableSpec::history::<Foreign>(key).unwrap().time_zone("Asia/Shanghai");
    store.ensure_table("t", spec).unwrap();
    commit(&store, |txn| txn.load_rows("t", Load::increment(may(1)), &all));
    let expected =
        "string decimal(38,18) date timestamp timestamptz date timestamp timestamptz timestamptz";
    assert_eq!(types(&store), expected);
    let dear = rows::<Foreign>(current(&store).filter("price > '20'".parse().unwrap()));
    assert_eq!((&dear[..], dear[0].price.to_string()), (&all[1..], "100".into()));

    let Foreign { id, price, day, at, date, offset, .. } = all[0].clone();
    let key = vec![
        id.into(),
        Value::of(&price).unwrap(),
        day.into(),
        at.into(),
        Value::of(&date).unwrap(),
    ];
    let table = store.view().unwrap().history("t").unwrap();
    assert_eq!(table.get::<Foreign>(key, Time::of(&offset).unwrap()).unwrap().unwrap().row, all[0]);
    assert_eq!(current(&store).filter(Filter::eq("offset", at)).count().unwrap(), 2);
}

#[test]
fn a_first_load_gives_fields_their_own_types() {
    let store = Store::temporary().unwrap();
    let load = Load::increment(may(1)).table(TableSpec::new().key(["id"]));
    commit(&store, |txn| txn.load_rows("t", load, &[Foreign { at: None, ..foreign(990) }]));
    assert!(types(&store).starts_with("string decimal(38,18) date timestamp timestamp date"));
}

#[test]
fn a_table_that_has_strings_for_them_goes_on_working() {
    let store = Store::temporary().unwrap();
    let spec = TableSpec::history::<Foreign>(["id"]).unwrap();
    let names = ["id", "price", "day", "wall", "at", "date", "plain", "utc", "offset"];
    let strings = spec.clone().columns(names.map(|name| Column::new(name, ColumnType::String)));
    commit(&store, |txn| txn.create_table("t", strings));
    commit(&store, |txn| txn.create_table("t", spec.clone()));
    commit(&store, |txn| txn.put("t", may(1), &foreign(990)));
    assert_eq!(rows::<Foreign>(current(&store)), [foreign(990)]);
    assert!(store.ensure_table("t", spec.column_type("day", ColumnType::Date)).is_err());
}

#[test]
fn a_flattened_struct_reads_its_text_and_its_instants() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Flat<T> {
        #[serde(flatten)]
        row: Row<T>,
    }
    fn check<T: Field>(v: T) {
        let (store, flat) = (store_of::<Row<T>>(), Flat { row: Row { id: 1, v } });
        commit(&store, |txn| txn.put("t", may(1), &flat));
        assert_eq!(rows::<Flat<T>>(current(&store)), [flat]);
    }
    check("[1]".to_owned());
    check(foreign(1).at);
}

#[test]
fn times_are_ordered_as_they_happen_and_survive_serde() {
    let store = Store::temporary().unwrap();
    let spec = TableSpec::history::<Row<i64>>(["id"]).unwrap().time_zone("Asia/Shanghai");
    store.ensure_table("t", spec.time_type(zstore::TimeType::Timestamp)).unwrap();
    let time = |text: &str| text.parse::<Time>().unwrap();
    let mut txn = store.begin();
    txn.put("t", time("2024-05-11T00:00:00Z"), &Row { id: 1, v: 1 }).unwrap();
    let start = txn.current::<Row<i64>>("t", 1).unwrap().unwrap().valid_from;
    assert_eq!(format!("{start:?}"), "2024-05-11 08:00:00[Asia/Shanghai]");
    assert_eq!(start, time("2024-05-11T00:00:00Z"));
    assert_eq!(start.datetime(), time("2024-05-11 08:00:00").datetime());
    assert!(
        time("2024-05-10") < start && start < time("2024-05-11T01:00:00Z") && start < Time::now()
    );
    assert_eq!(json!(start), json!("2024-05-11T08:00:00+08:00[Asia/Shanghai]"));
    for own in [start, Time::now(), time("2024-05-11"), time("2024-05-11 08:00:00.000000001")] {
        let back: Time = serde_json::from_value(json!(own)).unwrap();
        assert_eq!((back, back.to_string()), (own, own.to_string()));
    }
    let before = std::time::UNIX_EPOCH - std::time::Duration::from_millis(250);
    assert_eq!(Time::from(before), time("1969-12-31T23:59:59.75Z"));
}

#[test]
fn times_of_any_zones_have_one_order() {
    let rising: [&[&str]; 5] = [
        &["2024-05-11 08:00:00[Asia/Tokyo]", "2024-05-10T23:00:00Z"],
        &["2024-05-11", "2024-05-11[Asia/Tokyo]", "2024-05-11 08:00:00[Asia/Shanghai]"],
        &["2024-05-11 04:00:00"],
        &["2024-05-11 08:00:00", "2024-05-11 08:00:00[UTC]", "2024-05-11 10:00:00[Europe/Oslo]"],
        &["2024-05-11 08:00:00[America/Lima]", "2024-05-11T13:00:00Z"],
    ];
    let time = |text: &str| serde_json::from_value::<Time>(json!(text)).unwrap();
    let all = (0..).zip(rising).flat_map(|(rank, equal)| equal.iter().map(move |own| (rank, own)));
    for (a_rank, a) in all.clone() {
        for (b_rank, b) in all.clone() {
            assert_eq!(time(a).cmp(&time(b)), i32::cmp(&a_rank, &b_rank), "{a} and {b}");
        }
    }
}
