//! Times that are written as a count from 1970.

use super::calendar::Moment;
use super::number::Number;

/// A unit that such times are counted in.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Epoch {
    /// The date format that names it.
    pub format: &'static str,
    pub unit: &'static str,
    /// A unit is ten to this power of nanoseconds. Days have none.
    power: Option<u8>,
}

const EPOCHS: [Epoch; 5] = [
    Epoch { format: "epoch-days", unit: "days", power: None },
    Epoch { format: "epoch-s", unit: "seconds", power: Some(9) },
    Epoch { format: "epoch-ms", unit: "milliseconds", power: Some(6) },
    Epoch { format: "epoch-us", unit: "microseconds", power: Some(3) },
    Epoch { format: "epoch-ns", unit: "nanoseconds", power: Some(0) },
];

impl Epoch {
    pub fn named(format: &str) -> Option<Self> {
        let format = if format == "%s" { "epoch-s" } else { format };
        EPOCHS.into_iter().find(|epoch| epoch.format == format)
    }

    /// The unit in which `text` is a time from 1973 to 2286. No count is that in two units.
    pub fn likely(text: &str) -> Option<Self> {
        let is_recent = |moment: Moment| (100_000_000..10_000_000_000).contains(&moment.seconds);
        // Any small number is a recent day, in this count or in a spreadsheet's.
        let mut fine = EPOCHS.into_iter().filter(|epoch| !epoch.counts_days());
        fine.find(|epoch| epoch.read(text.as_bytes()).is_some_and(is_recent))
    }

    /// Whether it gives dates, which are in no zone.
    pub fn counts_days(self) -> bool {
        self.power.is_none()
    }

    /// The count of the unit that an instant falls in.
    pub fn count(self, instant: jiff::Timestamp) -> Option<i64> {
        let nanos = self.power.map_or(86_400_000_000_000, |power| 10_i128.pow(power.into()));
        instant.as_nanosecond().div_euclid(nanos).try_into().ok()
    }

    /// The time in UTC, if `text` is a count within the years 1 to 9999.
    pub(super) fn read(self, text: &[u8]) -> Option<Moment> {
        const NANOS: i128 = 1_000_000_000;
        let count = Number::parse(text, b'.').ok()?.rescale(self.power.unwrap_or(0)).ok()?;
        let nanos = if self.counts_days() { count.checked_mul(86_400 * NANOS)? } else { count };
        let seconds = nanos.div_euclid(NANOS).try_into().ok()?;
        let moment = Moment { seconds, nanos: nanos.rem_euclid(NANOS) as u32 };
        moment.micros().and(Some(moment))
    }
}
