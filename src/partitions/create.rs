//! Making a partitioned table from a spec or an input, or checking those against the table.

use zstore_storage::message;

use super::{Partition, PartitionKey, Partitioned};
use crate::input::{Guess, Header, Resolved};
use crate::remedies::{PARTITION_BY, SCHEMA};
use crate::table::{
    Definition, FILLED_FROM, Kind, PartitionOptions, PartitionSpec, Schema, SeriesOptions,
    StoredTable, Typing, option_differs, relative_time, static_type,
};
use crate::values::same_name;
use crate::{Alter, Column, Error, Input, Result, TableSpec};

impl Partitioned {
    pub fn create(stored: StoredTable, spec: &TableSpec) -> Result<Self> {
        spec.check_is_partitioned()?;
        if !stored.exists() {
            let partition_by = spec.partition_by.clone().unwrap_or_default();
            return Self::with_columns(stored, spec, &spec.columns, &partition_by);
        }
        let table = Self::open_for(stored, spec)?;
        table.check_spec(spec, false)?;
        let series = table.series();
        let is_derived = |at| series.as_ref().is_some_and(|series| series.is_derived(at));
        let given = table.schema.columns.iter().enumerate().filter(|&(at, _)| !is_derived(at));
        spec.check_names_all(&table.stored.name, given.map(|(_, column)| column))?;
        Ok(table)
    }

    /// Opens the table for a write, which may be the first to need a zone or to give a type.
    fn open_for(stored: StoredTable, spec: &TableSpec) -> Result<Self> {
        let mut table = Self::open(stored)?;
        match spec.zone()?.filter(|_| table.reading.zone.is_none()) {
            Some(zone) if zone.shifts() => {
                table = table.alter(&Alter::new().time_zone(zone.name()))?
            }
            zone => table.reading.zone = table.reading.zone.or(zone),
        }
        match spec.first_types(&table.schema) {
            Some(alter) => table.alter(&alter),
            None => Ok(table),
        }
    }

    /// The table that `input` goes into: opened or created, with the input's new columns added.
    pub(super) fn for_input(
        stored: StoredTable,
        spec: &TableSpec,
        partitions: &PartitionSpec,
        input: &Input,
        guess: Option<Guess>,
    ) -> Result<(Self, Header)> {
        spec.check_is_partitioned()?;
        if partitions.filter.is_some() {
            return Err(Error::usage(
                "the partitions of a write take no filter; give it to the input",
            ));
        }
        let values = partitions.columns.iter().filter_map(|(_, value)| value.as_ref());
        let spec = &spec.clone().for_times(values.filter_map(relative_time));
        // A file with no header may have the static columns or, as Hive's files do, lack them.
        let by_position = |columns: &[Column], day: Option<&str>, is_series: bool| -> Vec<String> {
            let is_optional =
                |name| partitions.static_names().chain(day).any(|other| same_name(other, name));
            let names = columns.iter().map(Column::name);
            let own = columns.len() - usize::from(is_series);
            let has_all = input.sources.iter().all(|s| s.schema().fields().len() >= own);
            names.filter(|name| has_all || !is_optional(name)).map(Into::into).collect()
        };
        if stored.exists() {
            let mut table = Self::open_for(stored, spec)?;
            table.check_spec(spec, input.add_columns)?;
            let (zone, context) = (table.reading.zone, &table.stored.context);
            let (columns, series) = (table.columns(), table.series());
            let day = series.as_ref().and_then(|series| Some(columns[series.day?].name()));
            let mut header =
                Header::new(input, &by_position(&columns, day, series.is_some()), zone, context)?
                    .for_write(&table.stored, spec)?;
            header.guess = guess;
            let new = header.unknown(&table.schema, true, &[])?;
            let Resolved { added, widening, .. } = header.resolve(&new, spec, &table, &[])?;
            if let Some(widening) = widening {
                table = table.alter(&widening)?;
            }
            table.schema.add_all(&added)?;
            table.schema.settle_instants(zone);
            table.options.series.iter().for_each(|series| series.keep_last(&mut table.schema));
            return Ok((table, header));
        }

        let zone = spec.zone()?;
        let by_position = by_position(&spec.columns, spec.day_column.as_deref(), false);
        let named = || partitions.columns.iter().map(|(name, _)| name.clone()).collect();
        let partition_by = spec.partition_by.clone().unwrap_or_else(named);
        let mut header = Header::new(input, &by_position, zone, &stored.context)?
            .for_write(&stored, &spec.clone().partition_by(&partition_by))?;
        header.guess = guess;
        let mut added = Vec::new();
        for (name, value) in partitions.columns.iter().filter(|(name, _)| !header.has(name)) {
            let inferred = || value.as_ref().map(|value| Column::new(name, static_type(value)));
            added.extend(spec.column(name).cloned().or_else(inferred));
        }
        let derived = spec
            .day_column
            .as_deref()
            .into_iter()
            .chain(spec.series_time.as_ref().map(|_| FILLED_FROM));
        for column in derived.filter(|name| !header.has(name)).filter_map(|name| spec.column(name))
        {
            added.extend((!added.contains(column)).then(|| column.clone()));
        }
        let mut in_input = spec.clone();
        in_input.columns.retain(|column| !added.contains(column));
        let new = header.unknown(&Schema::default(), false, &[])?;
        let mut columns = header.resolve(&new, &in_input, &Schema::default(), &[])?.added;
        columns.extend(added);
        let mut table = Self::with_columns(stored, spec, &columns, &partition_by)?;
        let is_guessed = |name: &str| !header.has(name) && spec.column(name).is_none();
        for column in table.schema.columns.iter_mut().filter(|own| is_guessed(&own.name)) {
            if partitions.static_names().any(|name| same_name(name, &column.name)) {
                column.typing = Typing::Inferred;
            }
        }
        Ok((table, header))
    }

    fn with_columns(
        stored: StoredTable,
        spec: &TableSpec,
        columns: &[Column],
        partition_by: &[String],
    ) -> Result<Self> {
        if columns.is_empty() {
            return Err(Error::refused(message!("a table needs columns: give them with ", SCHEMA)));
        }
        let mut schema = Schema::default();
        schema.add_all(columns)?;
        let series = SeriesOptions::create(&stored.name, spec, &mut schema)?;
        let zone = spec.zone()?;
        schema.settle_instants(zone);
        if let Some((series, zone)) = series.as_ref().zip(zone.filter(|zone| zone.shifts())) {
            series.use_instants(&mut schema, zone);
        }
        let ids = schema.ids(&stored.name, partition_by)?;
        let kind = Kind::Partitioned(PartitionOptions { partition_by: ids, series });
        Self::empty(stored, Definition { schema, zone: zone.map(|zone| zone.to_string()), kind })
    }

    /// A new table.
    pub(super) fn empty(stored: StoredTable, definition: Definition) -> Result<Self> {
        let mut table = Self::new(stored, definition)?;
        if table.options.partition_by.is_empty() {
            // A table with no partition columns is one partition, which always exists.
            table.changed.insert(PartitionKey::new([]), Some(Partition::default()));
        }
        Ok(table)
    }

    fn check_spec(&self, spec: &TableSpec, may_add: bool) -> Result<()> {
        let name = &self.stored.name;
        spec.check_columns_and_zone(name, &self.schema, self.reading.zone, may_add)?;
        SeriesOptions::check(self.options.series.as_ref(), name, spec, &self.schema)?;
        match &spec.partition_by {
            Some(given) if self.schema.ids(name, given)? != self.options.partition_by => {
                let has = self.schema.names(&self.options.partition_by).join(",");
                let has = Some(has.as_str()).filter(|has| !has.is_empty());
                Err(option_differs(name, PARTITION_BY, has, &given.join(",")))
            }
            _ => Ok(()),
        }
    }
}
