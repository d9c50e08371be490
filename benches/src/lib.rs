//! The table that the benchmarks share.

use rusqlite::Row;
use serde::{Deserialize, Serialize};
use zstore::jiff::Timestamp;
use zstore::jiff::civil::{Date, DateTime};
use zstore::jiff::tz::Offset;

/// A row of the customers in `peers/workload.py`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the fields are column names")]
pub struct Customer {
    pub id: i64,
    pub name: String,
    pub email: String,
    pub city: String,
    pub country: String,
    pub tier: String,
    pub referrer: Option<String>,
    pub balance: f64,
    pub score: f64,
    pub visits: i64,
    pub signup: Date,
    pub last_seen: DateTime,
}

/// SQLite has no time types, and integers are the quickest stand-in.
pub fn seconds(time: impl Into<DateTime>) -> i64 {
    Offset::UTC.to_timestamp(time.into()).expect("the times are recent").as_second()
}

/// The customer in the first columns of a SQLite row.
pub fn read_customer(row: &Row) -> rusqlite::Result<Customer> {
    let time = |at: usize| -> rusqlite::Result<DateTime> {
        let instant = Timestamp::from_second(row.get(at)?).expect("it was stored from a time");
        Ok(Offset::UTC.to_datetime(instant))
    };
    Ok(Customer {
        id: row.get(0)?,
        name: row.get(1)?,
        email: row.get(2)?,
        city: row.get(3)?,
        country: row.get(4)?,
        tier: row.get(5)?,
        referrer: row.get(6)?,
        balance: row.get(7)?,
        score: row.get(8)?,
        visits: row.get(9)?,
        signup: time(10)?.date(),
        last_seen: time(11)?,
    })
}
