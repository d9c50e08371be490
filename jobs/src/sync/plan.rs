//! Which tables a sync loads, and with what options.

use std::collections::BTreeMap;

use zstore::plumbing::message;
use zstore::{Error, Reason, Result, Time};
use zstore_formats::{Database, DatabaseTable};

use super::slips::Slip;
use super::upkeep::OTHER_TABLES;
use super::{SyncConfig, SyncRequest};
use crate::LoadRequest;
use crate::remedies::EXCLUDE_TABLES;

pub(super) struct Plan {
    /// By their tables, in the order in which those are locked.
    pub loads: BTreeMap<String, TableLoad>,
    pub excluded: Vec<String>,
    /// Whether it is for all the other tables of the database.
    pub is_whole: bool,
    pub slips: Vec<Slip>,
}

pub(super) struct TableLoad {
    pub request: LoadRequest,
    /// The date of the sync, or the table's own.
    pub time: Time,
}

impl Plan {
    pub fn new(request: &SyncRequest, config: &SyncConfig, database: &Database) -> Result<Self> {
        let (listed, sections) = (database.tables()?, &config.tables.0);
        let chosen = if request.tables.is_empty() { &config.only_tables } else { &request.tables };
        let mut excluded = request.settings.exclude_tables.clone();
        // A table that the flag names is wanted, whatever the file says.
        excluded.extend(
            config
                .settings
                .exclude_tables
                .iter()
                .filter(|own| !request.tables.contains(own))
                .cloned(),
        );
        let is_renamed = |table: &DatabaseTable| {
            let mut sources =
                sections.values().flat_map(|own| &own.write.input.source.database.source_table);
            sources.any(|name| [&table.name, &table.quoted].contains(&name))
        };
        let mut names = chosen.clone();
        if chosen.is_empty() {
            names.extend(listed.iter().filter(|own| !is_renamed(own)).map(|own| own.name.clone()));
            names.extend(sections.keys().cloned());
        }
        names.retain(|name| !excluded.contains(name));
        if names.is_empty() {
            return Err(Error::refused(message!(
                "{database} has no tables to sync; check the database in its URL, its user's \
                 grants, and ",
                EXCLUDE_TABLES
            ))
            .because(Reason::NotFound));
        }
        let is_known =
            |name: &String| name == OTHER_TABLES || names.contains(name) || excluded.contains(name);
        let unknown = config.retention.iter().map(|own| &own.0).find(|&name| !is_known(name));
        if let Some(name) = unknown.filter(|_| request.tables.is_empty()) {
            return Err(Error::usage(format!("[retention] names `{name}`, which is not synced")));
        }
        let mut loads = BTreeMap::new();
        for name in names {
            let table = listed.iter().find(|own| own.name == name);
            let source = table.map_or(&name, |table| &table.quoted);
            let load = TableLoad::new(&name, source, request, config)?;
            loads.insert(name, load);
        }
        let mut plan = Self { loads, excluded, is_whole: chosen.is_empty(), slips: Vec::new() };
        // The flag leaves sections unused on purpose.
        let named = Vec::from_iter(sections.keys().filter(|_| request.tables.is_empty()).cloned());
        plan.slips = plan.find_slips(&named, &listed);
        Ok(plan)
    }
}

impl TableLoad {
    /// A flag comes before the table's section, and that before the top of the file.
    fn new(name: &str, source: &str, sync: &SyncRequest, config: &SyncConfig) -> Result<Self> {
        let (flags, file) = (&sync.settings, &config.settings);
        let mut request = config.tables.0.get(name).cloned().unwrap_or_default();
        request.table = name.into();
        let time = flags.date.or(request.date).or(file.date).map_or_else(|| "now".parse(), Ok)?;
        let zone = &mut request.options.columns.time_zone;
        *zone = flags.time_zone.clone().or(zone.take()).or(file.time_zone.clone());

        let input = &mut request.write.input;
        input.source.allow_missing |= flags.allow_missing || file.allow_missing;
        let is_elsewhere = !input.source.sources.is_empty()
            || input.table.from_table.is_some()
            || input.sql.is_some();
        if !is_elsewhere && !input.source.database.is_given() {
            input.source.database.source_table = Some(source.into());
        }
        if request.incremental.is_some() {
            // It dates only the hard deletes.
            request.date = None;
        } else if request.time_column.is_none() && !request.date_from_name {
            request.date = Some(time);
            let is_whole =
                request.op_column.is_none() && !request.partial && request.unchanged.is_none();
            request.snapshot |= is_whole && !is_elsewhere;
        }
        let mut guards = flags.guards.or(&request.guards).or(&file.guards);
        if !request.snapshot && !request.hard_deletes {
            guards.on_empty = request.guards.on_empty;
        }
        request.guards = guards;
        let in_table = |error: Error| {
            error.reworded(|said| message!("[tables.{name}]: ", said)).in_table(name)
        };
        crate::Request::check(&request).map_err(in_table)?;
        Ok(Self { request, time })
    }

    /// Whether it reads the sync's database, and not a source of its own.
    pub fn reads_database(&self) -> bool {
        let source = &self.request.write.input.source;
        source.sources.is_empty() && source.database.is_given()
    }
}
