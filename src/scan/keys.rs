//! Narrowing a read to a range of keys.

use std::ops::{Bound, RangeBounds};

use super::Scan;
use crate::Key;

/// One end of a range of keys. It lies beside all the keys that begin with `start`.
#[derive(Clone)]
pub(crate) struct KeyLimit {
    pub start: Key,
    pub side: Side,
    /// Whether the range begins here, or else ends.
    pub is_lower: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Side {
    Before,
    After,
    /// Also after every longer text in its last part.
    AfterText,
}

/// These narrow a read of versions, and cost by the rows that they give. Several all apply.
impl Scan {
    /// Only the keys whose first parts are `prefix`: `"EU"` for a key of region and number.
    ///
    /// ```
    /// # use zstore::{*, jiff::civil::date};
    /// # #[derive(serde::Serialize, serde::Deserialize)]
    /// # struct Price { region: String, item: String, cents: i64 }
    /// # let store = Store::temporary()?;
    /// # store.ensure_table("prices", TableSpec::history::<Price>(["region", "item"])?)?;
    /// # let (mut txn, day) = (store.begin(), date(2024, 5, 1));
    /// # for (region, item) in [("EU", "jam"), ("EU", "tea"), ("US", "tea")] {
    /// #     txn.put("prices", day, &Price { region: region.into(), item: item.into(), cents: 300 })?;
    /// # }
    /// # txn.commit()?;
    /// let prices = store.view()?.history("prices")?;
    /// let found = prices.get_many::<Price>([("US", "tea"), ("US", "jam")], day)?;
    /// assert!(found[0].is_some() && found[1].is_none());
    ///
    /// let typed = "jam' OR 'a' = 'a";
    /// let others = Filter::with("item <> ? AND cents > ?", [Value::from(typed), 100.into()])?;
    /// let in_europe = prices.current().key_prefix("EU").filter(others).rows::<Version<Price>>()?;
    /// let in_europe = in_europe.collect::<Result<Vec<_>>>()?;
    /// assert_eq!((in_europe.len(), in_europe[0].valid_from), (2, day.into()));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn key_prefix(self, prefix: impl Into<Key>) -> Self {
        let prefix = prefix.into();
        self.limited_at(prefix.clone(), Side::Before, true).limited_at(prefix, Side::After, false)
    }

    /// As [`key_prefix`](Self::key_prefix), where the last part is only the beginning of a string.
    pub fn key_starts_with(self, prefix: impl Into<Key>) -> Self {
        let prefix = prefix.into();
        self.limited_at(prefix.clone(), Side::Before, true).limited_at(
            prefix,
            Side::AfterText,
            false,
        )
    }

    /// Only the keys in `range`, such as `100..200` or `("EU", 7)..`. An end may leave out the key's
    /// last parts, and then stands for all the keys that begin with it.
    pub fn key_range<K: Into<Key> + Clone>(self, range: impl RangeBounds<K>) -> Self {
        let ends = [(range.start_bound(), true), (range.end_bound(), false)];
        ends.into_iter().fold(self, |scan, (end, is_lower)| {
            let (Bound::Included(key) | Bound::Excluded(key)) = end else { return scan };
            let is_before = matches!(end, Bound::Included(_)) == is_lower;
            scan.limited_at(
                key.clone().into(),
                if is_before { Side::Before } else { Side::After },
                is_lower,
            )
        })
    }

    fn limited_at(mut self, start: Key, side: Side, is_lower: bool) -> Self {
        self.key_limits.push(KeyLimit { start, side, is_lower });
        self
    }
}
