//! The table's state, from its last checkpoint and the commits after it.
//!
//! The mirror's position is in `txn` actions, which checkpoints keep, and its store and table are
//! in the table's properties.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use zstore::Result;
use zstore::plumbing::Position;

use super::actions::{Action, Add, Remove, STATE_ACTIONS, now_millis};
use super::checkpoint;
use super::folder::{Folder, LOG};
use super::vectors::Descriptor;

pub(super) const STORE_PROPERTY: &str = "zstore.store";
pub(super) const TABLE_PROPERTY: &str = "zstore.table";

const COMMIT: &str = "zstore";
const ORIGIN: &str = "zstore.origin";
const CHECKSUM: &str = "zstore.checksum";
/// The last version that a mirror wrote.
const VERSION: &str = "zstore.version";
/// The last version that took an erased key out.
const ERASED: &str = "zstore.erased";

#[derive(Default)]
pub(super) struct Log {
    pub version: Option<u64>,
    /// The versions that have one, in order.
    pub checkpoints: Vec<u64>,
    pub protocol: Value,
    pub metadata: Value,
    transactions: BTreeMap<String, i64>,
    /// By path.
    pub files: BTreeMap<String, Add>,
    pub tombstones: BTreeMap<(String, Option<Descriptor>), Remove>,
}

/// The version that a file of the log belongs to, and the rest of its name.
pub(super) fn version_of(name: &str) -> Option<(u64, &str)> {
    let (digits, rest) = name.split_at_checked(20)?;
    Some((digits.parse().ok()?, rest))
}

pub(super) fn checkpoint_name(version: u64) -> String {
    format!("{LOG}/{version:020}.checkpoint.parquet")
}

fn commit_name(version: u64) -> String {
    format!("{LOG}/{version:020}.json")
}

/// The newest version that has a file.
pub(super) fn newest_version(folder: &dyn Folder) -> Result<Option<u64>> {
    Ok(folder.list(LOG)?.keys().filter_map(|name| Some(version_of(name)?.0)).max())
}

impl Log {
    pub fn read(folder: &dyn Folder) -> Result<Self> {
        let names = folder.list(LOG)?;
        let versions = |ending: &'static str| {
            let named = names.keys().filter_map(|name| version_of(name));
            named.filter(move |(_, rest)| *rest == ending).map(|(version, _)| version)
        };
        let checkpoints: Vec<u64> = versions(".checkpoint.parquet").collect();
        let mut log = Self { version: checkpoints.last().copied(), checkpoints, ..Self::default() };
        if let Some(name) = log.version.map(checkpoint_name) {
            let rows = checkpoint::decode(folder.read(&name)?);
            let rows = rows.map_err(|error| folder.unreadable(&name, error))?;
            log.replay(rows).map_err(|error| folder.unreadable(&name, error))?;
        }
        let Some(newest) = versions(".json").max() else { return Ok(log) };
        for version in log.next_version()..=newest {
            let name = commit_name(version);
            let bytes = folder.read(&name)?;
            let lines = serde_json::Deserializer::from_slice(&bytes).into_iter::<Value>();
            let replayed = lines.collect::<Result<_, _>>().and_then(|lines| log.replay(lines));
            replayed.map_err(|error| folder.unreadable(&name, error))?;
            log.version = Some(version);
        }
        Ok(log)
    }

    fn replay(&mut self, lines: Vec<Value>) -> serde_json::Result<()> {
        for line in lines {
            for name in STATE_ACTIONS.into_iter().filter(|name| !line[name].is_null()) {
                self.apply(serde_json::from_value(json!({ name: line[name] }))?);
            }
        }
        Ok(())
    }

    fn apply(&mut self, action: Action) {
        match action {
            Action::Protocol(protocol) => self.protocol = protocol,
            Action::MetaData(metadata) => self.metadata = metadata,
            Action::Txn { app_id, version } => _ = self.transactions.insert(app_id, version),
            Action::Add(add) => {
                self.tombstones.remove(&(add.path.clone(), add.deletion_vector.clone()));
                self.files.insert(add.path.clone(), add);
            }
            Action::Remove(remove) => {
                let (path, vector) = (remove.path.clone(), remove.deletion_vector.clone());
                if self.files.get(&path).is_some_and(|add| add.deletion_vector == vector) {
                    self.files.remove(&path);
                }
                self.tombstones.insert((path, vector), remove);
            }
            Action::CommitInfo(_) => {}
        }
    }

    pub fn next_version(&self) -> u64 {
        self.version.map_or(0, |version| version + 1)
    }

    fn number(&self, name: &str) -> Option<u64> {
        self.transactions.get(name).map(|number| number.cast_unsigned())
    }

    pub fn position(&self) -> Option<Position> {
        let property = |name: &str| self.metadata["configuration"][name].as_str().map(String::from);
        Some(Position {
            store: property(STORE_PROPERTY)?,
            table: property(TABLE_PROPERTY)?,
            origin: self.number(ORIGIN)?,
            commit: self.number(COMMIT)?,
            checksum: self.number(CHECKSUM)? as u32,
        })
    }

    /// Whether a mirror wrote the newest version.
    pub fn is_own(&self) -> bool {
        self.number(VERSION) == self.version
    }

    /// Nothing of the versions before this one may stay.
    pub fn erased_in(&self) -> u64 {
        self.number(ERASED).unwrap_or(0)
    }

    pub fn commit(
        &mut self,
        folder: &dyn Folder,
        edits: Vec<Action>,
        position: &Position,
        erases: bool,
    ) -> Result<()> {
        let version = self.next_version();
        let mut actions = vec![Action::CommitInfo(json!({
            "timestamp": now_millis(),
            "operation": "MERGE",
            "operationParameters": { "commit": position.commit.to_string() },
            "engineInfo": concat!("zstore/", env!("CARGO_PKG_VERSION")),
        }))];
        actions.extend(edits);
        let numbers = [
            (COMMIT, position.commit),
            (ORIGIN, position.origin),
            (CHECKSUM, position.checksum.into()),
            (VERSION, version),
        ];
        for (name, number) in numbers.into_iter().chain(erases.then_some((ERASED, version))) {
            actions.push(Action::Txn { app_id: name.into(), version: number.cast_signed() });
        }
        let lines: String = actions.iter().map(|action| format!("{}\n", json!(action))).collect();
        folder.place(&commit_name(version), lines.as_bytes(), false)?;
        actions.into_iter().for_each(|action| self.apply(action));
        self.version = Some(version);
        Ok(())
    }

    /// The whole state, as a checkpoint has it.
    pub fn state(&self) -> Vec<Value> {
        let definition =
            [Action::Protocol(self.protocol.clone()), Action::MetaData(self.metadata.clone())];
        let transactions = self.transactions.clone().into_iter();
        let transactions = transactions.map(|(app_id, version)| Action::Txn { app_id, version });
        let files =
            self.files.values().map(|add| Action::Add(Add { data_change: false, ..add.clone() }));
        let tombstones = self.tombstones.values().cloned();
        let tombstones =
            tombstones.map(|remove| Action::Remove(Remove { data_change: false, ..remove }));
        let actions = definition.into_iter().chain(transactions).chain(files).chain(tombstones);
        actions.map(|action| json!(action)).collect()
    }
}
