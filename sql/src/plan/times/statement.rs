//! What one statement's tables say about its times: their zone, and their open ends.

use std::convert::Infallible;
use std::ops::ControlFlow;

use datafusion::common::{Result as EngineResult, ScalarValue};
use datafusion::sql::sqlparser::ast::{Query, TableFactor, Visit, Visitor};
use zstore::arrow_schema::DataType;
use zstore::jiff::Timestamp;
use zstore::plumbing::Clock;
use zstore::{ColumnType, Error, Result, TableKind, Time, View, Zone};

use super::kinds::{WALL, instants, zone_of};
use crate::error::to_engine;
use crate::plan::names::{find_table, table_name};
use crate::provider::{LAST_DAY, textual_open_end};

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Times {
    /// Each zone that the tables have, with the first table that has it.
    zones: Vec<(Zone, String)>,
    /// Those that are no time, such as `9999-99-99`.
    open_ends: Vec<String>,
    pub now: Timestamp,
}

impl Times {
    pub fn of(query: &Query, view: &View, written: Option<&str>) -> Result<Self> {
        let mut mentioned = MentionedTables(written.into_iter().map(Into::into).collect());
        let ControlFlow::Continue(()) = query.visit(&mut mentioned);

        let mut times = Self { zones: vec![], open_ends: vec![], now: Timestamp::now() };
        let all = view.tables();
        // The other names are those of `WITH` queries, or are refused later.
        let tables = mentioned.0.iter().filter_map(|name| find_table(name, &all).ok());
        for table in tables.filter(|table| all.contains(table)) {
            if view.kind(&table)? == TableKind::History {
                times.open_ends.extend(textual_open_end(&view.history(&table)?).map(Into::into));
            }
            if let Some(zone) = view.zone(&table)?
                && times.zones.iter().all(|(known, _)| *known != zone)
            {
                times.zones.push((zone, table));
            }
        }
        Ok(times)
    }

    /// The zone of the statement's wall times.
    pub(super) fn zone(&self, needed_by: &str) -> EngineResult<Option<Zone>> {
        match &self.zones[..] {
            [(_, first), (_, second), ..] => Err(to_engine(Error::refused(format!(
                "{needed_by} needs one time zone, and tables `{first}` and `{second}` have two; \
                 write each table's time out, with no offset, or give it AT TIME ZONE"
            )))),
            zones => Ok(zones.first().map(|(zone, _)| *zone)),
        }
    }

    /// The zone that an instant is shown in, and the type that the tables would hold it in. Where no
    /// table has a zone, it is an instant in `otherwise`.
    pub(super) fn instant_type(
        &self,
        needed_by: &str,
        otherwise: Zone,
    ) -> EngineResult<(Zone, DataType)> {
        Ok(match self.zone(needed_by)? {
            Some(zone) if !zone.shifts() => (zone, WALL),
            Some(zone) => (zone, instants(zone)),
            None => (otherwise, instants(otherwise)),
        })
    }

    /// Whether instants have this zone only because no table has one. They are shown as wall times.
    pub(super) fn is_stand_in(&self, zone: Zone) -> bool {
        self.zones.is_empty() && (zone == Zone::UTC || zone == Zone::machine())
    }

    /// The type that a column of the result is given in. A table converts instants to its own zone,
    /// but a reader gets them only in a zone whose wall times could be out of order.
    pub fn result_type(&self, own: &DataType, is_written: bool) -> DataType {
        match zone_of(own) {
            Some(zone) if self.is_stand_in(zone) || !is_written && !zone.shifts() => WALL,
            _ => own.clone(),
        }
    }

    /// What the store reads `text` as, for a type of dates or of microseconds.
    pub(super) fn read(&self, text: &str, to: &DataType) -> EngineResult<Option<ScalarValue>> {
        let text = if self.open_ends.iter().any(|end| end == text) { LAST_DAY } else { text };
        let Ok(time) = text.parse::<Time>() else { return Ok(None) };
        let (column_type, zone) = match (zone_of(to), to) {
            (Some(zone), _) => (ColumnType::Instant(zone), None),
            (None, to) => {
                let zone = time.implied_zone().map(|_| self.zone("a time with an offset"));
                let is_date = *to == DataType::Date32;
                let column_type = if is_date { ColumnType::Date } else { ColumnType::Timestamp };
                (column_type, zone.transpose()?.flatten())
            }
        };
        Ok(Clock::of(column_type, zone).resolve(&time).ok().map(|units| match to {
            DataType::Timestamp(_, zone) => {
                ScalarValue::TimestampMicrosecond(Some(units), zone.clone())
            }
            _ => ScalarValue::Date32(Some(units as i32)),
        }))
    }
}

struct MentionedTables(Vec<String>);

impl Visitor for MentionedTables {
    type Break = Infallible;

    fn pre_visit_table_factor(&mut self, factor: &TableFactor) -> ControlFlow<Infallible> {
        self.0.extend(table_name(factor));
        ControlFlow::Continue(())
    }
}
