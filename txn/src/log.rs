//! An open store, and the views that it hands out.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use zstore_storage::fs::{FileSystem, Lock};
use zstore_storage::{Error, ErrorKind, Reason, Result, message};

use crate::create::{Contents, create, inspect};
use crate::folder::Folder;
use crate::manifest::{Manifest, Role};
use crate::record::Record;
use crate::remedies::{BACKUP, LIST_COMMITS, SALVAGE, STORE_FOLDER};
use crate::stage::{Stage, no_such_stage};
use crate::state::State;
use crate::{FileId, Home, View, Writer, head};

/// A store's line of commits. Clones share what has been read.
#[derive(Clone)]
pub struct Log {
    pub(crate) folder: Arc<Folder>,
    /// That of a store in a bucket, unless it was opened as a backup, which a write gives another.
    identity: Option<FileId>,
    cache: Arc<Mutex<Cache>>,
}

#[derive(Default)]
struct Cache {
    /// The newest state seen so far. It pins nothing.
    newest: Arc<State>,
    /// Lets the views of one commit share a descriptor.
    pins: HashMap<u64, Weak<dyn Lock>>,
}

impl Log {
    /// Opens a store that exists. It creates nothing.
    pub fn open(fs: Arc<dyn FileSystem>, home: impl Into<Home>) -> Result<Self> {
        let folder = Folder::new(fs, home.into());
        if let Some(manifest) = Manifest::in_bucket(&folder)? {
            return Self::over(manifest, folder);
        }
        let path = &folder.root;
        if inspect(&folder)? != Contents::Store {
            return Err(Error::refused(message!(
                format!("there is no store at {}; name one with ", path.display()),
                STORE_FOLDER,
                ", or load a table to create it"
            ))
            .because(Reason::NotFound)
            .at_path(path));
        }
        Self::over(Manifest::read(&folder)?, folder)
    }

    /// Opens a store, or creates one where there is no folder or an empty one.
    pub fn open_or_create(fs: Arc<dyn FileSystem>, home: impl Into<Home>) -> Result<Self> {
        let folder = Folder::new(fs, home.into());
        if let Some(manifest) = Manifest::in_bucket(&folder)? {
            return Self::over(manifest, folder);
        }
        let path = &folder.root;
        match inspect(&folder)? {
            Contents::Store => {}
            Contents::Nothing => create(&folder, None)?,
            Contents::Foreign => {
                return Err(Error::refused(message!(
                    format!(
                        "{} is neither a store nor an empty folder; name another with ",
                        path.display()
                    ),
                    STORE_FOLDER
                ))
                .at_path(path));
            }
        }
        Self::over(Manifest::read(&folder)?, folder)
    }

    fn over(manifest: Manifest, folder: Folder) -> Result<Self> {
        if manifest.role == Role::UnfinishedBackup {
            return Err(Error::refused(message!(
                format!("{} holds a copy that has not finished; run ", folder.root.display()),
                BACKUP,
                " again, or delete it and run ",
                SALVAGE,
                " again"
            ))
            .at_path(&folder.root));
        }
        let is_fixed = folder.is_bucket() && manifest.role == Role::Original;
        let identity = is_fixed.then_some(manifest.identity);
        Ok(Self { folder: Arc::new(folder), identity, cache: Arc::default() })
    }

    /// The store's folder.
    pub fn path(&self) -> &Path {
        &self.folder.root
    }

    /// Whether it is in a bucket.
    pub fn is_in_bucket(&self) -> bool {
        self.folder.is_bucket()
    }

    /// The newest commit.
    pub fn view(&self) -> Result<View> {
        self.view_of_commit(|_, newest| Ok(newest)).map_err(|error| self.name_last_readable(error))
    }

    /// The tables that a stage wrote as it left them, and the others at the newest commit.
    pub fn view_stage(&self, name: &str) -> Result<View> {
        let (view, has_stage) = self.view_of(Some(name), |_, newest| Ok(newest))?;
        if has_stage { Ok(view) } else { Err(no_such_stage(name)) }
    }

    /// A commit by its number.
    pub fn view_at(&self, commit: u64) -> Result<View> {
        self.view_of_commit(|manifest, newest| {
            if commit == 0 || commit > newest {
                return Err(Error::refused(message!(
                    "there is no commit {commit}: commits count from 1, and the store has \
                     made {newest}; ",
                    LIST_COMMITS,
                    " lists them"
                ))
                .because(Reason::NotFound));
            }
            if commit < manifest.floor {
                return Err(forgotten(&format!("commit {commit}"), manifest));
            }
            Ok(commit)
        })
    }

    /// The last commit made at or before a time, in microseconds since 1970 in UTC.
    pub fn view_known_at(&self, micros: i64) -> Result<View> {
        self.view_of_commit(|manifest, newest| {
            match self.last_known_at(manifest, newest, micros)? {
                Some(commit) => Ok(commit),
                None if manifest.floor > 1 => {
                    Err(forgotten("every commit up to that time", manifest))
                }
                None => Err(Error::refused(message!(
                    "the store had no commit yet at that time; ",
                    LIST_COMMITS,
                    " lists the commits' times"
                ))
                .because(Reason::NotFound)),
            }
        })
    }

    /// Starts a commit. The writer waits up to `wait` for each table's lock.
    pub fn begin(&self, wait: Duration) -> Writer {
        Writer::new(self.clone(), None, wait)
    }

    /// As [`begin`](Self::begin), for changes that go to a stage.
    pub fn begin_in_stage(&self, name: &str, wait: Duration) -> Writer {
        Writer::new(self.clone(), Some(name.to_owned()), wait)
    }

    /// The number of the newest commit, which is cheaper to find than a view of it.
    pub fn newest_number(&self) -> Result<u64> {
        self.newest_commit(&Manifest::read(&self.folder)?)
    }

    /// Makes a commit that has been read durable, before anything outside the log relies on it.
    #[track_caller]
    pub fn settle(&self, commit: u64) -> Result<()> {
        head::settle(&self.folder, commit)
    }

    fn view_of_commit(&self, choose: impl Fn(&Manifest, u64) -> Result<u64>) -> Result<View> {
        self.view_of(None, choose).map(|(view, _)| view)
    }

    /// Also returns whether the stage exists.
    pub(crate) fn view_of(
        &self,
        stage: Option<&str>,
        choose: impl Fn(&Manifest, u64) -> Result<u64>,
    ) -> Result<(View, bool)> {
        let folder = &self.folder;
        Manifest::steady(folder, |manifest| {
            let last = self.newest_commit(manifest)?;
            let commit = choose(manifest, last)?;
            let mut pins = Vec::from_iter((commit > 0).then(|| self.pin(commit)).transpose()?);
            let mut state = self.state(manifest, commit)?;
            // Only a pin is worth a second look.
            let newest = match folder.is_bucket() {
                true => self.readable_from(manifest, last)?,
                false => self.newest_readable(manifest)?,
            };
            let id = stage.and_then(|name| manifest.stage(name, &state));
            if let Some(id) = id {
                pins.push(self.pin_stage(id)?);
                state = Arc::new(Stage::read(folder, id)?.over(&state));
            }
            Ok((View { folder: folder.clone(), state, newest, pins }, id.is_some()))
        })
    }

    /// The pin holds only if `STORE` is seen to name the file afterwards.
    #[track_caller]
    pub(crate) fn pin_stage(&self, id: FileId) -> Result<Arc<dyn Lock>> {
        self.folder.pin(&self.folder.stage(id))
    }

    /// The pin holds only if the floor is seen at or below the commit afterwards.
    #[track_caller]
    pub(crate) fn pin(&self, commit: u64) -> Result<Arc<dyn Lock>> {
        let mut cache = self.cache();
        if let Some(pin) = cache.pins.get(&commit).and_then(Weak::upgrade) {
            return Ok(pin);
        }
        let pin = self.folder.pin(&self.folder.record(commit))?;
        cache.pins.retain(|_, pin| pin.strong_count() > 0);
        cache.pins.insert(commit, Arc::downgrade(&pin));
        Ok(pin)
    }

    /// The last retained commit made at or before a time.
    pub(crate) fn last_known_at(
        &self,
        manifest: &Manifest,
        newest: u64,
        micros: i64,
    ) -> Result<Option<u64>> {
        let (mut low, mut high) = (manifest.oldest() - 1, newest);
        while low < high {
            let middle = low + (high - low).div_ceil(2);
            if Record::read(&self.folder, middle)?.header.time_micros <= micros {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        Ok((low >= manifest.oldest()).then_some(low))
    }

    pub(crate) fn newest_commit(&self, manifest: &Manifest) -> Result<u64> {
        // What has been read of one store must never be continued in another.
        let is_same = |own: FileId| manifest.identity == own && manifest.role == Role::Original;
        if !self.identity.is_none_or(is_same) {
            let problem = format!(
                "the store at {} has been replaced by another since it was opened; open it again",
                self.path().display()
            );
            return Err(Error::new(ErrorKind::Conflict, problem).at_path(self.path()));
        }
        let seen = self.cache().newest.commit;
        Ok(head::newest_after(&self.folder, manifest, seen)?.max(seen))
    }

    pub(crate) fn newest_state(&self) -> Result<Arc<State>> {
        Manifest::steady(&self.folder, |manifest| self.newest_state_under(manifest))
    }

    /// For a caller that holds the store's lock, or is inside [`Manifest::steady`].
    pub(crate) fn newest_state_under(&self, manifest: &Manifest) -> Result<Arc<State>> {
        self.state(manifest, self.newest_commit(manifest)?)
    }

    pub(crate) fn state(&self, manifest: &Manifest, commit: u64) -> Result<Arc<State>> {
        let known = self.cache().newest.clone();
        let state = State::load(&self.folder, manifest, commit, &known)?;
        self.remember(&state);
        Ok(state)
    }

    pub(crate) fn remember(&self, state: &Arc<State>) {
        let mut cache = self.cache();
        if state.commit > cache.newest.commit {
            cache.newest = state.clone();
        }
    }

    fn cache(&self) -> MutexGuard<'_, Cache> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn forgotten(what: &str, manifest: &Manifest) -> Error {
    Error::refused(format!(
        "vacuum removed {what}; the oldest commit that can be read is {}",
        manifest.floor
    ))
    .because(Reason::NotFound)
}

impl fmt::Debug for Log {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Log").field("path", &self.path()).finish_non_exhaustive()
    }
}
