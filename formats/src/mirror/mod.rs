//! Keeping a copy of a table equal to it, in a database or in Delta Lake.
//!
//! Every target works the same way. It takes its lock, reads the position that it holds, and asks
//! the library's feed how to go on from there. It then stores the rows and the new position in one
//! atomic step. The databases' side is in `database/mirror`, beside their connections.

mod delta;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use arrow_array::cast::AsArray;
use arrow_array::types::{Int64Type, TimestampMicrosecondType};
use arrow_array::{ArrayRef, BooleanArray, RecordBatch};
use arrow_schema::DataType;
use arrow_select::filter::filter_record_batch;
use zstore::plumbing::{Feed, Position, Presence};
use zstore::{Error, ErrorKind, Message, Result, Store};
use zstore_storage::message;

use crate::Format;
use crate::remedies::{TARGET_TABLE, WAIT};

/// Extensions that no [`Format`] has.
const FILE_ENDS: [&str; 9] = ["duckdb", "sql", "txt", "gz", "zst", "zip", "xls", "orc", "avro"];

/// How to keep a copy of a table.
///
/// ```
/// # use zstore::{Load, Store, TableSpec, jiff::civil::date};
/// # let folder = tempfile::tempdir()?;
/// # let file = folder.path().join("in.csv");
/// # std::fs::write(&file, "id,country\n1,NO\n2,PE\n")?;
/// # let store = Store::open_or_create(folder.path().join("store"))?;
/// # let load = Load::snapshot(date(2024, 5, 11)).table(TableSpec::new().key(["id"]));
/// # let mut txn = store.begin();
/// # txn.load("customers", load, zstore_formats::open([file], &Default::default())?)?;
/// # txn.commit()?;
/// # let target = folder.path().join("lake").display().to_string();
/// let mirror = zstore_formats::Mirror::new();
/// assert_eq!(mirror.run(&store, "customers", &target)?.inserted, 2);
/// assert_eq!(mirror.run(&store, "customers", &target)?.inserted, 0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Mirror {
    pub(crate) target_table: Option<String>,
    pub(crate) wait: Duration,
    deletion_vectors: bool,
    keep: Duration,
}

/// What a run of a mirror did. It counts versions, or a partitioned table's rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MirrorSummary {
    /// The commit that the target holds now.
    pub commit: u64,
    /// The rows that it gained.
    pub inserted: u64,
    /// The versions that got another end or other values.
    pub updated: u64,
    /// The rows that it lost.
    pub deleted: u64,
    /// Why the whole table was written again, if it was. Every old row then counts as deleted.
    pub rewritten: Option<&'static str>,
}

impl Default for Mirror {
    fn default() -> Self {
        let (wait, keep) = (Duration::from_secs(60), Duration::from_secs(7 * 86_400));
        Self { target_table: None, wait, deletion_vectors: false, keep }
    }
}

impl Mirror {
    /// A mirror with the default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// The table in a database, as `name` or `schema.name`. By default it has the table's own name,
    /// and is renamed with it.
    pub fn target_table(mut self, name: impl Into<String>) -> Self {
        self.target_table = Some(name.into());
        self
    }

    /// In Delta Lake, marks the rows that go instead of rewriting their files. Not every reader
    /// knows such marks.
    pub fn deletion_vectors(mut self) -> Self {
        self.deletion_vectors = true;
        self
    }

    /// In Delta Lake, how long replaced files stay for their readers; seven days by default.
    pub fn keep(mut self, keep: Duration) -> Self {
        self.keep = keep;
        self
    }

    /// How long to wait for another run on the same target; a minute by default.
    pub fn wait(mut self, wait: Duration) -> Self {
        self.wait = wait;
        self
    }

    /// Makes `target` equal to `table` at the newest commit, in one step that readers see whole.
    ///
    /// `target` is a `mysql://`, `postgres://` or `sqlite://` URL, with the feature `databases`,
    /// or a folder or an `s3://` URL for a Delta Lake table.
    /// What no mirror of this table made is refused.
    pub fn run(&self, store: &Store, table: &str, target: &str) -> Result<MirrorSummary> {
        // A mistyped table must leave nothing in the target.
        store.view()?.kind(table)?;
        #[cfg(feature = "databases")]
        if crate::DatabaseSource::is_url(target) {
            return match self.deletion_vectors {
                true => Err(Error::usage(message!(
                    crate::remedies::DELETION_VECTORS,
                    " is for a Delta Lake folder"
                ))),
                false => crate::database::mirror(self, store, table, target),
            };
        }
        let folder = Path::new(target);
        if crate::bucket_or_path(folder)?.is_none() {
            check_means_folder(target)?;
        }
        if self.target_table.is_some() {
            return Err(Error::usage(message!(
                TARGET_TABLE,
                " is for a database; a folder holds one table"
            )));
        }
        let named = |problem: Message| message!("cannot mirror to {target}: ", problem);
        delta::mirror(self, store, table, folder).map_err(|error| error.reworded(named))
    }
}

impl MirrorSummary {
    /// Counts a batch of a feed's versions.
    pub(crate) fn count(&mut self, changes: &RecordBatch) {
        for presence in presences(changes) {
            match (presence & Presence::WAS != 0, presence & Presence::IS != 0) {
                (false, _) => self.inserted += 1,
                (true, true) => self.updated += 1,
                (true, false) => self.deleted += 1,
            }
        }
    }
}

fn presences(changes: &RecordBatch) -> &[i64] {
    changes.column(0).as_primitive::<Int64Type>().values()
}

/// The versions of a feed's batch whose presence `is_kept`, without that column.
pub(crate) fn versions_where(changes: &RecordBatch, is_kept: impl Fn(i64) -> bool) -> RecordBatch {
    let kept: Vec<bool> = presences(changes).iter().map(|&presence| is_kept(presence)).collect();
    let mut versions = changes.clone();
    versions.remove_column(0);
    filter_record_batch(&versions, &BooleanArray::from(kept)).expect("each row has a flag")
}

/// The same values, with instants labelled by `zone`; without one, they read as UTC's clocks do.
pub(crate) fn instants_in(column: &ArrayRef, zone: Option<&str>) -> ArrayRef {
    match column.data_type() {
        DataType::Timestamp(_, Some(_)) => {
            let instants = column.as_primitive::<TimestampMicrosecondType>();
            Arc::new(instants.clone().with_timezone_opt(zone))
        }
        _ => column.clone(),
    }
}

/// Refuses a target that follows neither the table's name nor the table from before a rename.
pub(crate) fn check_follows(feed: &Feed, held: &Position, remedy: Message) -> Result<()> {
    let (own, table) = (&feed.position, &held.table);
    let whose = match held.store == own.store {
        false => "another store",
        true if *table == own.table || feed.was_renamed_from(held) => return Ok(()),
        true => "this store",
    };
    Err(Error::refused(message!("it is a mirror of table `{table}` of {whose}; ", remedy)))
}

/// Refuses to make a folder of what was meant as a file or a server. A last `/` settles the doubt.
fn check_means_folder(target: &str) -> Result<()> {
    let path = Path::new(target);
    if target.ends_with(std::path::is_separator) || path.is_dir() {
        return Ok(());
    }
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let first = target.split(std::path::is_separator).next().unwrap_or_default();
    let has_port = first.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    let doubt = match &*extension {
        "db" | "db3" | "sqlite" | "sqlite3" => "a database file, whose URL starts with sqlite://",
        _ if first.contains('@') || has_port => {
            "a server, whose URL starts with mysql:// or postgres://"
        }
        other
            if FILE_ENDS.contains(&other) || Format::from_path(path).is_some() || target == "-" =>
        {
            "a file, and a mirror is a database's table or a folder"
        }
        _ => return Ok(()),
    };
    Err(Error::usage(format!(
        "the target looks like {doubt}; for a Delta Lake folder of that name, end it with /"
    )))
}

pub(crate) fn busy() -> Error {
    Error::new(ErrorKind::Busy, message!("another run is writing it; try again, or raise ", WAIT))
}
