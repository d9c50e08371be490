//! A price and subscription service that keeps the history of its own structs.
//!
//! `cargo run --example application`

use chrono::{DateTime, NaiveDate, Utc};
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use uuid::Uuid;
use zstore::{ColumnType, Filter, Input, Load, Store, TableSpec, Time, TimeType, Value, Version};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Price {
    region: String,
    plan: String,
    monthly: Decimal,
}

#[derive(Debug, Serialize, Deserialize)]
struct Subscription {
    id: Uuid,
    plan: String,
    seats: u32,
    signed: DateTime<Utc>,
    trial_ends: Option<NaiveDate>,
    /// Added in a later release. Older rows have none.
    #[serde(default)]
    add_ons: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Order {
    region: String,
    plan: String,
    placed: DateTime<Utc>,
    seats: u32,
}

struct Service {
    store: Store,
}

impl Service {
    /// Creates the tables, or adds the fields that are new since the last start.
    fn start(store: Store) -> Result<Self> {
        let prices = TableSpec::history::<Price>(["region", "plan"])?
            .column_type("monthly", ColumnType::Decimal { precision: 12, scale: 2 });
        let subscriptions = TableSpec::history::<Subscription>(["id"])?;
        store.ensure_table("prices", prices.time_type(TimeType::Timestamp))?;
        store.ensure_table("subscriptions", subscriptions.time_type(TimeType::Timestamp))?;
        Ok(Self { store })
    }

    /// From `from` on, these are all the prices. The list may be larger than memory.
    fn publish(&self, from: DateTime<Utc>, list: impl Iterator<Item = Price>) -> Result<()> {
        let mut txn = self.store.begin();
        txn.load_iter("prices", Load::snapshot(from), list)?;
        txn.commit()?;
        Ok(())
    }

    fn subscribe(&self, plan: &str, signed: DateTime<Utc>) -> Result<Uuid> {
        let (id, plan, trial_ends) = (Uuid::new_v4(), plan.into(), signed.date_naive().succ_opt());
        let new = Subscription { id, plan, seats: 1, signed, trial_ends, add_ons: Vec::new() };
        let mut txn = self.store.begin();
        txn.put("subscriptions", signed, &new)?;
        txn.commit()?;
        Ok(id)
    }

    /// Reading in the transaction locks the table, so no other thread's seat is lost.
    fn add_seat(&self, id: Uuid) -> Result<()> {
        let mut txn = self.store.begin();
        let found = txn.history("subscriptions")?.get::<Subscription>(id, Time::now())?;
        let mut subscription = found.ok_or("there is no such subscription")?.row;
        subscription.seats += 1;
        txn.put("subscriptions", Time::now(), &subscription)?;
        txn.commit()?;
        Ok(())
    }

    fn cancel(&self, id: Uuid) -> Result<()> {
        let mut txn = self.store.begin();
        txn.delete("subscriptions", Time::now(), id)?;
        txn.commit()?;
        Ok(())
    }

    fn seats(&self, ids: &[Uuid]) -> Result<Vec<Option<u32>>> {
        let table = self.store.view()?.history("subscriptions")?;
        let found = table.get_many::<Subscription>(ids, Time::now())?;
        Ok(found.into_iter().map(|version| Some(version?.row.seats)).collect())
    }

    /// Every price above `floor` that a region has had. What the user typed stays text.
    fn dearer(&self, region: &str, floor: Decimal, but: &str) -> Result<Vec<Version<Price>>> {
        let filter = Filter::with("monthly > ? AND plan <> ?", [Value::of(&floor)?, but.into()])?;
        let scan = self.store.view()?.history("prices")?.versions().key_prefix(region);
        Ok(scan.filter(filter).rows()?.collect::<zstore::Result<_>>()?)
    }

    /// What each order cost when it was placed, if its plan was on sale then.
    fn totals(&self, orders: &[Order]) -> Result<Vec<Option<Decimal>>> {
        let joined = self.store.view()?.history("prices")?.join(Input::rows(orders)?, "placed")?;
        let total = |(order, price): (Order, Option<Price>)| {
            Some(price?.monthly * Decimal::from(order.seats))
        };
        joined.rows()?.map(|pair| Ok(total(pair?))).collect()
    }
}

fn main() -> Result<()> {
    let service = Service::start(Store::temporary()?)?;
    let (may, june) = ("2024-05-01T08:00:00Z".parse()?, "2024-06-01T00:00:00+02:00".parse()?);
    let price = |(plan, cents): (&str, i64)| Price {
        region: "EU".into(),
        plan: plan.into(),
        monthly: Decimal::new(cents, 2),
    };
    service.publish(may, [("solo", 990), ("team", 10_000)].into_iter().map(price))?;
    service.publish(
        june,
        [("solo", 990), ("team", 12_000), ("firm", 50_000)].into_iter().map(price),
    )?;

    let dear = service.dearer("EU", Decimal::from(20), "firm")?;
    for Version { row, valid_from, valid_to, .. } in &dear {
        println!("{} cost {} from {valid_from} to {valid_to:?}", row.plan, row.monthly);
    }
    assert_eq!((dear.len(), dear[0].valid_to), (2, Some(june.into())));

    let order =
        |plan: &str, placed| Order { region: "EU".into(), plan: plan.into(), placed, seats: 3 };
    let totals = service.totals(&[order("team", may), order("firm", may), order("team", june)])?;
    assert_eq!(totals, [Some(Decimal::from(300)), None, Some(Decimal::from(360))]);

    let (mei, omar) = (service.subscribe("team", may)?, service.subscribe("solo", june)?);
    std::thread::scope(|scope| {
        let clerks =
            [(); 4].map(|()| scope.spawn(|| (0..25).try_for_each(|_| service.add_seat(mei))));
        clerks.into_iter().try_for_each(|clerk| clerk.join().expect("no clerk panics"))
    })?;
    service.cancel(omar)?;
    assert_eq!(service.seats(&[mei, omar])?, [Some(101), None]);
    Ok(())
}

#[test]
fn it_runs() {
    main().unwrap();
}
