//! What requests run in: a store's settings, and the front end's ways to follow the work.

use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use zstore::Bucket;
use zstore::arrow_schema::SchemaRef;
use zstore::plumbing::message;
use zstore::{Error, Remedy, Result, Store, StoreOptions, Transaction, View};
use zstore_bucket::{S3, locate};
use zstore_formats::{Format, RowWriter, WriteOptions};

use crate::remedies::{OUTPUT, STAGE};
use crate::settings::{StoreSettings, WrittenFile, set};

type Warn = dyn Fn(&str) + Send + Sync;
type Check = dyn Fn() -> Result<()> + Send + Sync;
type Configure = dyn Fn(StoreOptions) -> StoreOptions + Send + Sync;

/// Where requests run. It opens the store only when a request needs it.
#[derive(Clone)]
pub struct Session {
    settings: StoreSettings,
    configure: Arc<Configure>,
    warn: Arc<Warn>,
    pub(crate) spell: fn(&Remedy) -> String,
    before_commit: Arc<Check>,
    /// Which share of each table its reads give, and of how many.
    pub(crate) share: Option<(u32, u32)>,
}

impl Session {
    /// A session that shows no progress, and drops the warnings of sources.
    pub fn new(settings: StoreSettings) -> Self {
        Self {
            settings,
            configure: Arc::new(|options| options),
            warn: Arc::new(|_| ()),
            spell: Remedy::to_string,
            before_commit: Arc::new(|| Ok(())),
            share: None,
        }
    }

    /// Adds to the options that the store is opened with, such as its progress callback.
    pub fn configure(
        self,
        add: impl Fn(StoreOptions) -> StoreOptions + Send + Sync + 'static,
    ) -> Self {
        Self { configure: Arc::new(add), ..self }
    }

    /// Takes the warnings that come while a source is read.
    pub fn on_warning(self, sink: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { warn: Arc::new(sink), ..self }
    }

    /// How those warnings, and the reasons in a file of rejects, spell their remedies.
    pub fn spell_remedies(self, spell: fn(&Remedy) -> String) -> Self {
        Self { spell, ..self }
    }

    /// Gives the front end a last chance to cancel each commit.
    pub fn before_commit(self, check: impl Fn() -> Result<()> + Send + Sync + 'static) -> Self {
        Self { before_commit: Arc::new(check), ..self }
    }

    /// Makes its reads those of one of `count` [parallel readers](View::share). They must all ask
    /// for one commit.
    pub fn share(self, index: u32, count: u32) -> Self {
        Self { share: Some((index, count)), ..self }
    }

    /// What it was made with.
    pub fn settings(&self) -> &StoreSettings {
        &self.settings
    }

    /// The store, which must exist.
    pub fn open(&self) -> Result<Store> {
        self.options().open(locate(&self.settings.store)?)
    }

    /// The store, which is created if it is missing.
    pub fn open_or_create(&self) -> Result<Store> {
        self.options().open_or_create(locate(&self.settings.store)?)
    }

    /// The same, for a write that may be refused: a new store goes again if it gets nothing.
    pub fn open_for_write(&self) -> Result<Store> {
        self.options().provisional().open_or_create(locate(&self.settings.store)?)
    }

    /// The newest commit, or the stage that was named.
    pub fn view(&self) -> Result<View> {
        let store = self.open()?;
        self.settings.stage.as_ref().map_or_else(|| store.view(), |stage| store.view_stage(stage))
    }

    /// Starts a transaction, in the stage if one was named.
    pub fn begin(&self, store: &Store) -> Result<Transaction> {
        let stage = self.settings.stage.as_ref();
        stage.map_or_else(|| Ok(store.begin()), |stage| store.begin_in_stage(stage))
    }

    /// Commits a transaction, unless the front end cancels it.
    pub fn commit(&self, txn: Transaction) -> Result<Option<u64>> {
        (self.before_commit)()?;
        txn.commit()
    }

    /// Runs writes and discards them. It creates no store.
    pub fn dry_run<T>(&self, write: impl FnOnce(&mut Transaction) -> Result<T>) -> Result<T> {
        let store = match self.open() {
            Err(_) if self.has_no_store() => self.options().temporary(),
            opened => opened,
        }?;
        write(&mut self.begin(&store)?)
    }

    /// Starts a file of rows, which may not lie in the store, and is as private as that is.
    pub fn create_output(
        &self,
        file: &Path,
        format: Format,
        null: Option<&str>,
        schema: SchemaRef,
    ) -> Result<RowWriter<'static>> {
        WrittenFile::new(OUTPUT, file).check_spares("the store", &self.settings.store)?;
        let options = set(WriteOptions::new(), null, WriteOptions::null);
        RowWriter::create(file, format, schema, &options.private_as(&self.settings.store))
    }

    /// The store, which must exist, for work that no stage can hold.
    pub(crate) fn store(&self) -> Result<Store> {
        self.refuse_stage().and_then(|()| self.open())
    }

    pub(crate) fn refuse_stage(&self) -> Result<()> {
        match self.settings.stage {
            Some(_) => Err(Error::usage(message!(
                STAGE,
                " is for reading and writing tables; leave it out here"
            ))),
            None => Ok(()),
        }
    }

    pub(crate) fn warnings(&self) -> impl Fn(&str) + Send + Sync + use<> {
        let warn = Arc::clone(&self.warn);
        move |warning| warn(warning)
    }

    pub(crate) fn memory_bytes(&self) -> usize {
        self.settings.memory.map_or_else(zstore::plumbing::default_memory_bytes, |memory| memory.0)
    }

    pub(crate) fn options(&self) -> StoreOptions {
        let StoreSettings { threads, wait, cache_size, grace, .. } = self.settings;
        let threads = threads.map_or(0, |threads| threads.0.get());
        let options = Store::options().memory(self.memory_bytes()).threads(threads).wait(wait);
        let options = options.cache_size(cache_size.0 as u64).grace(grace);
        let options = set(options, self.settings.cache_folder(), StoreOptions::cache);
        (self.configure)(options.spell_remedies(self.spell))
    }

    fn has_no_store(&self) -> bool {
        if let Ok(Some(bucket)) = S3::at(&self.settings.store) {
            return bucket.list("", None).is_ok_and(|objects| objects.is_empty());
        }
        match fs::read_dir(&self.settings.store) {
            Ok(mut entries) => entries.next().is_none(),
            Err(error) => error.kind() == io::ErrorKind::NotFound && !self.settings.is_in_bucket(),
        }
    }
}
