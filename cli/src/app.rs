//! What every command is given: the global flags, and the store that they name.

use std::num::NonZero;
use std::{env, fs, io};

use tempfile::TempDir;
use zstore::{Error, ErrorKind, Result, Store, StoreOptions, Transaction, View};

use crate::flags::GlobalFlags;
use crate::show::progress::ProgressBar;
use crate::show::summary::Summary;
use crate::show::terminal;
use crate::{exit, interrupt};

pub struct App {
    pub flags: GlobalFlags,
    pub progress: ProgressBar,
}

impl App {
    pub fn new(flags: GlobalFlags) -> Result<Self> {
        if let Some(threads) = flags.threads {
            // Output is encoded on the global pool, which otherwise starts at its first use.
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.get()).build_global();
            pool.map_err(|e| Error::new(ErrorKind::Io, "cannot start threads").caused_by(e))?;
        }
        Ok(Self { progress: ProgressBar::new(!flags.quiet), flags })
    }

    /// The store, which must exist, for work that no stage can hold.
    pub fn store(&self) -> Result<Store> {
        self.refuse_stage().and_then(|()| self.open())
    }

    pub fn refuse_stage(&self) -> Result<()> {
        if self.flags.stage.is_some() {
            return Err(Error::usage(
                "--stage is for reading and writing tables; leave it out here",
            ));
        }
        Ok(())
    }

    fn open(&self) -> Result<Store> {
        self.options().open(&self.flags.store)
    }

    /// The newest commit, or the stage that was named.
    pub fn view(&self) -> Result<View> {
        let store = self.open()?;
        self.flags.stage.as_ref().map_or_else(|| store.view(), |stage| store.view_stage(stage))
    }

    /// Commits a write to tables that exist.
    pub fn change<T>(
        &self,
        write: impl FnOnce(&mut Transaction) -> Result<T>,
    ) -> Result<(T, Option<u64>)> {
        self.commit(&self.open()?, write)
    }

    /// Commits a write that may create the store. If it is refused, a new store stays, with no
    /// table in it: another process may have opened it meanwhile.
    pub fn write<T>(
        &self,
        write: impl FnOnce(&mut Transaction) -> Result<T>,
    ) -> Result<(T, Option<u64>)> {
        self.commit(&self.options().open_or_create(&self.flags.store)?, write)
    }

    /// Runs a write and discards it.
    pub fn dry_run<T>(&self, write: impl FnOnce(&mut Transaction) -> Result<T>) -> Result<T> {
        let scratch = self.has_no_store().then(scratch_folder).transpose()?;
        let store = match &scratch {
            Some(folder) => self.options().open_or_create(folder)?,
            None => self.open()?,
        };
        write(&mut self.begin(&store)?)
    }

    /// Prints a warning on standard error, even with `--quiet`.
    pub fn warn(&self, message: &str) {
        self.progress.stop();
        terminal::print_warning(message);
    }

    /// Prints what a write did.
    pub fn report(&self, summary: Summary) -> Result<()> {
        let summary = summary.stage(self.flags.stage.as_deref());
        let printed = match (self.flags.json, self.flags.quiet) {
            (true, _) => self.print_json(&summary),
            (false, true) => Ok(()),
            (false, false) => self.print(&summary.to_string()),
        };
        match printed {
            // A job that is told of a failure would run the write again.
            Err(error) if !summary.is_dry_run && !exit::is_closed_pipe(&error) => {
                self.warn(&format!("{error:#}; the work is done: {summary}"));
                Ok(())
            }
            printed => printed,
        }
    }

    pub fn print_json(&self, value: &impl serde::Serialize) -> Result<()> {
        self.print(&serde_json::to_string(value).expect("every key is a string"))
    }

    /// Prints `text` and a line end on standard output.
    pub fn print(&self, text: &str) -> Result<()> {
        self.progress.stop();
        terminal::print(format!("{text}\n").as_bytes())
    }

    fn begin(&self, store: &Store) -> Result<Transaction> {
        self.flags
            .stage
            .as_ref()
            .map_or_else(|| Ok(store.begin()), |stage| store.begin_in_stage(stage))
    }

    fn commit<T>(
        &self,
        store: &Store,
        write: impl FnOnce(&mut Transaction) -> Result<T>,
    ) -> Result<(T, Option<u64>)> {
        let mut transaction = self.begin(store)?;
        let written = write(&mut transaction)?;
        interrupt::check()?;
        Ok((written, transaction.commit()?))
    }

    fn has_no_store(&self) -> bool {
        match fs::read_dir(&self.flags.store) {
            Ok(mut entries) => entries.next().is_none(),
            Err(error) => error.kind() == io::ErrorKind::NotFound,
        }
    }

    pub fn options(&self) -> StoreOptions {
        let options = Store::options()
            .memory(self.flags.memory)
            .threads(self.flags.threads.map_or(0, NonZero::get))
            .spell_remedies(crate::exit::spell)
            .wait(self.flags.wait);
        self.progress.follow(options)
    }
}

impl Drop for App {
    /// An error must not be printed into a bar's line.
    fn drop(&mut self) {
        self.progress.stop();
    }
}

fn scratch_folder() -> Result<TempDir> {
    TempDir::with_prefix("zstore-")
        .map_err(|error| Error::io("create a folder in", &env::temp_dir(), error))
}
