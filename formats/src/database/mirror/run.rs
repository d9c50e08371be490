//! One run of a mirror, in the target's transaction.

use std::collections::BTreeSet;

use arrow_array::RecordBatch;
use serde::{Deserialize, Serialize};
use zstore::plumbing::{Course, Difference, Feed, Position, Presence, same_name};
use zstore::{Error, Message, Reason, Result, Scan};
use zstore_storage::message;

use super::statements::{MARK, Statements};
use super::{Found, MirrorRows, Target};
use crate::MirrorSummary;
use crate::database::table_name::TableName;
use crate::mirror::{check_follows, versions_where};
use crate::remedies::TARGET_TABLE;

const STATES: &str = "zstore_mirrors";

/// What `zstore_mirrors` keeps of one table.
#[derive(Serialize, Deserialize)]
struct State {
    #[serde(flatten)]
    position: Position,
    /// The name and the SQL type of each column.
    columns: Vec<(String, String)>,
    identity: Vec<usize>,
}

struct Run<'a> {
    target: &'a mut dyn Target,
    feed: &'a Feed,
    sql: Statements<'a>,
    table: &'a TableName,
    summary: MirrorSummary,
}

/// `former` are the names under which a mirror of the table is renamed to `table`.
pub(super) fn run(
    target: &mut dyn Target,
    feed: &Feed,
    table: &TableName,
    former: &[TableName],
) -> Result<MirrorSummary> {
    let sql = Statements::new(target, feed, table)?;
    let summary = MirrorSummary { commit: feed.position.commit, ..Default::default() };
    let mut run = Run { target, feed, sql, table, summary };
    former.iter().try_for_each(|old| run.follow_rename(old))?;
    match run.target.find(table)? {
        Some(found) => run.refresh(&found)?,
        None => run.replace(None)?,
    }
    Ok(run.summary)
}

fn remedy() -> Message {
    message!("name another with ", TARGET_TABLE, ", or drop it")
}

impl Run<'_> {
    /// Gives the table's name to its mirror under the name `old`, unless both names are taken.
    fn follow_rename(&mut self, old: &TableName) -> Result<()> {
        let (found, is_renamed) = match (self.target.find(old)?, self.target.find(self.table)?) {
            (Some(found), None) => (found, false),
            // MySQL commits the new name at once, so a killed run may have left it.
            (None, Some(found)) => (found, true),
            _ => return Ok(()),
        };
        if let Some((token, State { position, .. })) = self.held(&found, old)?
            && position.table == old.table
            && self.feed.was_renamed_from(&position)
        {
            if !is_renamed {
                let (old, new) = (self.sql.name(old), self.sql.name(self.table));
                self.target.execute(&format!("ALTER TABLE {old} RENAME TO {new}"), &[])?;
            }
            let (states, [one, two]) = (self.states(), [1, 2].map(|n| self.sql.parameter(n)));
            let sql = format!("UPDATE {states} SET name = {one} WHERE token = {two}");
            self.target.execute(&sql, &[&self.table.table, token])?;
        }
        Ok(())
    }

    fn refresh(&mut self, found: &Found) -> Result<()> {
        let Some((token, held)) = self.held(found, self.table)? else {
            let problem = message!("the table exists, and no mirror made it; ", remedy());
            return Err(Error::refused(problem).because(Reason::Duplicate));
        };
        check_follows(self.feed, &held.position, remedy())?;
        // MySQL commits a change of columns at once, so a killed run may have left one.
        let held_names = BTreeSet::from_iter(held.columns.iter().map(|(name, _)| name));
        let is_intact = held_names == BTreeSet::from_iter(&found.columns);
        let why = match self.feed.course(&held.position)? {
            _ if !is_intact => "its columns were changed",
            Course::Restart(why) => why,
            Course::Diverged => Course::DIVERGED,
            Course::Continue { difference, places } => {
                if self.alter(&held, &places)? {
                    if self.apply(*difference)? {
                        return self.commit(token);
                    }
                    self.summary.rewritten = Some("it lacked rows that it should have had");
                    return self.refill(token);
                }
                "its columns have traded names"
            }
        };
        self.summary.rewritten = Some(why);
        let is_alike = held.columns == self.sql.columns && held.identity == self.feed.identity;
        if is_intact && is_alike { self.refill(token) } else { self.replace(Some(token)) }
    }

    /// A mirror's token and state. A copy under another name has the token too, but not the row.
    fn held<'f>(&mut self, found: &'f Found, name: &TableName) -> Result<Option<(&'f str, State)>> {
        let token = found.comment.split_once(MARK).and_then(|(_, rest)| rest.get(..32));
        let token = token.filter(|token| token.bytes().all(|byte| byte.is_ascii_hexdigit()));
        let Some(token) = token else { return Ok(None) };
        if self.target.find(&self.beside(STATES))?.is_none() {
            return Ok(None);
        }
        let (states, [one, two]) = (self.states(), [1, 2].map(|n| self.sql.parameter(n)));
        let sql = format!("SELECT state FROM {states} WHERE token = {one} AND name = {two}");
        let state = self.target.texts(&sql, &[token, &name.table])?.pop();
        Ok(state.and_then(|state| Some((token, serde_json::from_str(&state).ok()?))))
    }

    /// Renames and adds columns, unless a new name is still another column's.
    fn alter(&mut self, held: &State, places: &[Option<usize>]) -> Result<bool> {
        let is_taken = |((name, _), place): (&(String, String), &Option<usize>)| {
            let mut others = held.columns.iter().enumerate().filter(|(at, _)| Some(*at) != *place);
            others.any(|(_, (other, _))| same_name(name, other))
        };
        if self.sql.columns.iter().zip(places).any(is_taken) {
            return Ok(false);
        }
        let old_names = places.iter().map(|place| Some(&*held.columns.get((*place)?)?.0));
        for sql in self.sql.alter(self.table, old_names) {
            self.target.execute(&sql, &[])?;
        }
        Ok(true)
    }

    /// Deletes the old rows and adds the new. False if the table lacked any of the old ones.
    fn apply(&mut self, difference: Difference) -> Result<bool> {
        match &difference {
            Difference::Versions(changes) => {
                let schema = changes.schema()?;
                let places = [0].into_iter().chain(self.feed.identity.iter().map(|at| at + 1));
                let names = places.map(|at| schema.field(at).name().clone());
                let mut counted = MirrorSummary::default();
                let mut gone = changes.clone().columns(names).batches()?.map(|batch| {
                    let batch = batch?;
                    counted.count(&batch);
                    Ok(versions_where(&batch, |presence| presence & Presence::WAS != 0))
                });
                if self.delete(&mut gone)? != counted.updated + counted.deleted {
                    return Ok(false);
                }
                (self.summary.updated, self.summary.deleted) = (counted.updated, counted.deleted);
            }
            Difference::Partitions(partitions) => {
                self.summary.deleted = self.delete(&mut [partitions.values()].into_iter())?;
            }
        }
        self.summary.inserted = self.insert(self.table, &difference)?;
        // The updated versions go back last. InnoDB takes a row that is added just after its
        // neighbour for the start of a long run, and splits their page though it has room.
        if let Difference::Versions(changes) = &difference
            && self.summary.updated > 0
        {
            self.add_versions(self.table, changes, true)?;
        }
        Ok(true)
    }

    /// Deletes the rows that have these identities, through a temporary table of them.
    fn delete(&mut self, identities: MirrorRows) -> Result<u64> {
        let is_empty =
            |batch: &Result<RecordBatch>| batch.as_ref().is_ok_and(|b| b.num_rows() == 0);
        let mut identities = identities.filter(|batch| !is_empty(batch)).peekable();
        if identities.peek().is_none() {
            return Ok(0);
        } else if self.feed.identity.is_empty() {
            return self.clear();
        }
        // No server uses an index for an equality that holds of NULL, so each way in which the
        // columns are NULL gets a statement of its own.
        let mut patterns = BTreeSet::new();
        let mut identities = identities.inspect(|batch| {
            let Ok(batch) = batch else { return };
            let has_nulls = batch.columns().iter().any(|column| column.null_count() > 0);
            for row in 0..if has_nulls { batch.num_rows() } else { 1 } {
                patterns.insert(Vec::from_iter(batch.columns().iter().map(|c| c.is_null(row))));
            }
        });
        let gone = self.sql.gone();
        self.target.execute(&gone.create, &[])?;
        self.target.load(&gone.name, &gone.columns, &mut identities)?;
        gone.analyze.iter().try_for_each(|sql| self.target.execute(sql, &[]).map(drop))?;
        let delete =
            |nulls: &Vec<bool>| self.target.execute(&self.sql.delete(self.table, nulls), &[]);
        patterns.iter().map(delete).sum()
    }

    fn clear(&mut self) -> Result<u64> {
        self.target.execute(&format!("DELETE FROM {}", self.sql.name(self.table)), &[])
    }

    /// Adds the versions that are new, or the rows of the partitions.
    fn insert(&mut self, table: &TableName, difference: &Difference) -> Result<u64> {
        match difference {
            Difference::Versions(changes) => self.add_versions(table, changes, false),
            Difference::Partitions(partitions) => {
                self.add(table, &mut partitions.rows().batches()?)
            }
        }
    }

    /// Adds either the updated versions or the new ones.
    fn add_versions(
        &mut self,
        table: &TableName,
        changes: &Scan,
        are_updated: bool,
    ) -> Result<u64> {
        let is_kept = |presence| {
            presence & Presence::IS != 0 && (presence & Presence::WAS != 0) == are_updated
        };
        self.add(table, &mut changes.clone().batches()?.map(|b| Ok(versions_where(&b?, is_kept))))
    }

    fn add(&mut self, table: &TableName, rows: MirrorRows) -> Result<u64> {
        self.target.load(&self.sql.name(table), &self.sql.column_names(), rows)
    }

    /// Writes every row again in the table that is there, which keeps what others built on it.
    fn refill(&mut self, token: &str) -> Result<()> {
        self.summary.deleted = self.clear()?;
        self.summary.inserted = self.insert(self.table, &self.feed.whole()?)?;
        self.commit(token)
    }

    /// Fills a new table beside the old one, if there is one, and then gives it that one's name.
    fn replace(&mut self, old_token: Option<&str>) -> Result<()> {
        let token = uuid::Uuid::new_v4().simple().to_string();
        let [new, old] = ["new", "old"].map(|role| self.beside(&self.sql.spare_name(role)));
        let mut before = Vec::new();
        if self.target.find(&self.beside(STATES))?.is_none() {
            before.push(self.sql.create_states(&self.states()));
        }
        for spare in [&new, &old] {
            // What a killed run left on MySQL.
            if self.target.find(spare)?.is_some_and(|found| found.comment.contains(MARK)) {
                before.push(format!("DROP TABLE {}", self.sql.name(spare)));
            }
        }
        let (create, index) = self.sql.create(&new, &token);
        for sql in before.iter().chain([&create]) {
            self.target.execute(sql, &[])?;
        }
        self.summary.inserted = self.insert(&new, &self.feed.whole()?)?;
        for sql in index {
            self.target.execute(&sql, &[])?;
        }
        if old_token.is_some() {
            let count = self.target.texts(&self.sql.count(self.table), &[])?.pop();
            self.summary.deleted = count.and_then(|count| count.parse().ok()).unwrap_or(0);
        }
        // The old table's row stays, for a run that is killed before the new one has its name.
        self.save(&token, old_token.unwrap_or_default())?;
        self.target.commit_as(&new, self.table, old_token.map(|_| &old))
    }

    fn commit(&mut self, token: &str) -> Result<()> {
        self.save(token, "")?;
        self.target.execute("COMMIT", &[]).map(drop)
    }

    /// Stores the position under `token`, and forgets the name's other rows but that of `spared`.
    fn save(&mut self, token: &str, spared: &str) -> Result<()> {
        let (position, identity) = (self.feed.position.clone(), self.feed.identity.clone());
        let state = State { position, columns: self.sql.columns.clone(), identity };
        let state = serde_json::to_string(&state).expect("every key is a string");
        let (states, name) = (self.states(), &*self.table.table);
        let [one, two, three] = [1, 2, 3].map(|number| self.sql.parameter(number));
        // By token, so that MySQL locks no row of another mirror.
        let own = format!("SELECT token FROM {states} WHERE name = {one}");
        for old in self.target.texts(&own, &[name])?.iter().filter(|old| *old != spared) {
            self.target.execute(&format!("DELETE FROM {states} WHERE token = {one}"), &[old])?;
        }
        let commit = self.feed.position.commit;
        let insert = format!(
            "INSERT INTO {states} (token, name, at_commit, state) \
             VALUES ({one}, {two}, {commit}, {three})"
        );
        self.target.execute(&insert, &[token, name, &state]).map(drop)
    }

    fn beside(&self, table: &str) -> TableName {
        TableName { schema: self.table.schema.clone(), table: table.into() }
    }

    fn states(&self) -> String {
        self.sql.name(&self.beside(STATES))
    }
}
