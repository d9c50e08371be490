//! Running a sync's loads, and gathering every reason why it cannot be committed.

use zstore::jiff::Timestamp;
use zstore::plumbing::{Outline, message};
use zstore::{Error, ErrorKind, Message, Reason, Result, Source, TableKind, Transaction};
use zstore_formats::{Database, DatabaseSource};

use super::plan::{Plan, TableLoad};
use super::{SyncSettings, SyncedTable};
use crate::remedies::{ALTER_RENAME_TO, CONFIG, EXCLUDE_TABLES, KEY};
use crate::text::counted;
use crate::{Request, Session, Summary};

impl Plan {
    /// After an error, the transaction must be dropped.
    pub fn load(
        &self,
        session: &Session,
        txn: &mut Transaction,
        database: Database,
    ) -> Result<Vec<SyncedTable>> {
        // The locks come before the database's snapshot, so that of two syncs the later reads later.
        let outlines =
            self.loads.keys().map(|name| txn.outline(name)).collect::<Result<Vec<_>>>()?;
        let selections =
            self.loads.values().filter(|load| load.reads_database()).filter_map(|load| {
                let input = &load.request.write.input;
                input.source.database.options(session, &input.null)
            });
        let mut sources = database.sources(&Vec::from_iter(selections))?.into_iter();
        let now = Timestamp::now();

        let (mut synced, mut refusals) = (Vec::new(), self.lost_tables(session, txn, &database)?);
        refusals.extend(self.refuse_slips(&txn.tables()?));
        for ((name, load), before) in self.loads.iter().zip(outlines) {
            let source = load.reads_database().then(|| sources.next()).flatten().transpose();
            match source.and_then(|source| load.run(session, txn, source, before.as_ref(), now)) {
                Ok(summary) => {
                    synced.push(SyncedTable::new(name, summary, before, txn.outline(name)?))
                }
                Err(error) if matches!(error.kind(), ErrorKind::Refused | ErrorKind::Usage) => {
                    refusals.push((name.clone(), error));
                }
                Err(error) => return Err(error.in_table(name)),
            }
        }
        refuse(refusals)?;
        database.finish().map(|()| synced)
    }

    /// A table that its database has lost would go on showing its last rows as current.
    fn lost_tables(
        &self,
        session: &Session,
        txn: &Transaction,
        database: &Database,
    ) -> Result<Vec<(String, Error)>> {
        let mut others = txn.tables()?;
        others.retain(|name| {
            self.is_whole && !self.loads.contains_key(name) && !self.excluded.contains(name)
        });
        let mut lost = Vec::new();
        if others.is_empty() {
            return Ok(lost);
        }
        let view = session.view().or_else(|_| session.open()?.view())?;
        for name in others {
            let is_history = view.kind(&name)? == TableKind::History;
            let table = is_history.then(|| view.history(&name)).transpose()?;
            if table.is_some_and(|own| {
                own.followed_source().is_some_and(|own| database.has_source_named(own))
            }) {
                let message = message!(
                    "the source no longer has this table; if it was renamed, run ",
                    ALTER_RENAME_TO.on(&name).to("NEW"),
                    "; if it is gone, keep its history with ",
                    EXCLUDE_TABLES.to(&name)
                );
                lost.push((name, Error::refused(message).because(Reason::SchemaMismatch)));
            }
        }
        Ok(lost)
    }
}

impl TableLoad {
    /// `table` is as the transaction has it, and `now` when the database's snapshot was taken.
    fn run(
        &self,
        session: &Session,
        txn: &mut Transaction,
        source: Option<DatabaseSource>,
        table: Option<&Outline>,
        now: Timestamp,
    ) -> Result<Summary> {
        let mut request = self.request.clone();
        let time = self.time.as_at(now, table.and_then(|table| table.zone));
        request.date = request.date.and(Some(time));
        let Some(source) = source else {
            return request.prepare_as(session, None, request.load(time))?.apply(txn);
        };
        if table.is_none() && request.options.key.is_none() && source.key().is_empty() {
            return Err(Error::refused(message!(
                "it has no primary key, and no unique index without NULLs; give it a ",
                KEY,
                ", or leave it out with ",
                EXCLUDE_TABLES.to(&request.table)
            )));
        }
        // The source has taken these.
        let input = &mut request.write.input;
        (input.source.database, input.null) = Default::default();
        request
            .prepare_as(session, Some(source.into()), request.load(time).follow_source())?
            .apply(txn)
    }
}

/// One error for all the tables that were refused. It has the reason and the place of the first.
fn refuse(mut refusals: Vec<(String, Error)>) -> Result<()> {
    refusals.sort_by_key(|(name, error)| (error.kind() != ErrorKind::Usage, name.clone()));
    let tables = counted(refusals.len() as u64, "tables");
    let mut all = Message::from(format!("{tables} cannot be synced, so nothing was committed"));
    for (name, error) in &refusals {
        all.push(message!("\n  {name}: ", error.message()));
    }
    let flags = SyncSettings::default().fields();
    let is_of_load = |option| flags.iter().all(|flag| flag.name != option);
    let remedies = all.remedies().filter(|remedy| remedy.command().is_none());
    let option = remedies.filter_map(|remedy| remedy.option()).find(|&own| is_of_load(own));
    if let Some(option) = option {
        all.push(message!(
            "\nnote: a table's own options go in the file for ",
            CONFIG,
            ", as `{option} = …` under [tables.NAME]"
        ));
    }
    refusals
        .into_iter()
        .next()
        .map_or(Ok(()), |(name, first)| Err(first.reworded(|_| all).in_table(name)))
}
