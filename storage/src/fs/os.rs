//! The real disk.

#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "this is the seam")]

use std::fmt::Debug;
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use bytes::Bytes;

use super::growing::GrowingFile;
use super::{FileSystem, Lock, NewFile, OpenFile, Opening, ScratchFile, platform};

/// The system offers no lock with a time limit, so a waiter asks again this often.
const LOCK_POLL: Duration = Duration::from_millis(1);

/// The operating system's files.
#[derive(Debug)]
pub struct OsFileSystem;

/// The same, for a copy of a store that not everybody can read.
#[derive(Debug)]
struct Restricted(u32);

trait RealDisk: Debug + Send + Sync {
    /// The bits of a mode that no new file or folder gets, whatever the umask.
    fn denied(&self) -> u32;

    fn writing(&self) -> OpenOptions {
        let mut options = platform::file_options(self.denied());
        options.write(true);
        options
    }
}

impl RealDisk for OsFileSystem {
    fn denied(&self) -> u32 {
        0
    }
}

impl RealDisk for Restricted {
    fn denied(&self) -> u32 {
        self.0
    }
}

/// A temporary folder that only this user can enter.
pub fn private_scratch_folder() -> io::Result<tempfile::TempDir> {
    let folder = tempfile::tempdir()?;
    platform::restrict(folder.path(), 0o077).map(|()| folder)
}

/// Makes a folder that only this user can enter, and any above it, unless it exists.
pub(crate) fn create_private_folder(folder: &Path) -> io::Result<()> {
    folder.parent().map_or(Ok(()), fs::create_dir_all)?;
    match platform::create_folder(folder, 0o077) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        outcome => outcome,
    }
}

impl<Disk: RealDisk> FileSystem for Disk {
    fn create(&self, path: &Path) -> io::Result<Box<dyn NewFile>> {
        Ok(Box::new(GrowingFile::new(self.writing().create_new(true).open(path)?)))
    }

    fn open(&self, path: &Path, opening: Opening) -> io::Result<Arc<dyn OpenFile>> {
        let file = match opening {
            Opening::Read => File::open(path)?,
            _ => self.writing().read(true).create_new(opening == Opening::New).open(path)?,
        };
        Ok(Arc::new(Opened { file, position: Mutex::default() }))
    }

    fn map(&self, path: &Path) -> io::Result<Bytes> {
        map(&File::open(path)?)
    }

    fn scratch(&self, folder: &Path) -> io::Result<Box<dyn ScratchFile>> {
        Ok(Box::new(tempfile::tempfile_in(folder)?))
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        platform::read(path)
    }

    fn overwrite(&self, path: &Path, contents: &[u8]) -> io::Result<()> {
        let mut file = self.writing().create(true).truncate(false).open(path)?;
        if is_shared(&file) {
            fs::remove_file(path)?;
            file = self.writing().create_new(true).open(path)?;
        }
        file.write_all(contents)?;
        file.set_len(contents.len() as u64)
    }

    fn length(&self, path: &Path) -> io::Result<u64> {
        Ok(fs::metadata(path)?.len())
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(from, to)
    }

    fn rename_new(&self, from: &Path, to: &Path) -> io::Result<()> {
        let mut from = tempfile::TempPath::try_from_path(from)?;
        from.disable_cleanup(true);
        Ok(from.persist_noclobber(to)?)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        fs::remove_file(path)
    }

    fn create_folder(&self, folder: &Path) -> io::Result<()> {
        platform::create_folder(folder, self.denied())
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        fs::read_dir(folder)?
            .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()))
            .collect()
    }

    fn sync_folder(&self, folder: &Path) -> io::Result<()> {
        platform::open_folder(folder)?.sync_all()
    }

    fn for_copy(&self, store: &Path, copy: &Path) -> io::Result<Arc<dyn FileSystem>> {
        Ok(Arc::new(Restricted(platform::denied_bits(store, copy)?)))
    }

    fn restrict(&self, folder: &Path) -> io::Result<()> {
        platform::restrict(folder, self.denied())
    }

    fn lock(&self, path: &Path, wait: Duration) -> io::Result<Option<Box<dyn Lock>>> {
        let start = Instant::now();
        let mut has_unshared = false;
        loop {
            let lock = Locked(self.writing().create(true).truncate(false).open(path)?);
            if !lock_within(&lock.0, wait.saturating_sub(start.elapsed()))? {
                return Ok(None);
            }
            if !platform::is_named(&lock.0, path)? {
                // The holder before has unshared it.
                continue;
            }
            // A hard link would make two stores wait for each other. Only the holder removes the
            // name, and then competes for a new file like anybody else.
            if has_unshared || !is_shared(&lock.0) || fs::remove_file(path).is_err() {
                return Ok(Some(Box::new(lock)));
            }
            has_unshared = true;
        }
    }

    fn pin(&self, path: &Path) -> io::Result<Box<dyn Lock>> {
        let file = File::open(path)?;
        // Only `is_pinned` ever holds the exclusive lock, and only for an instant.
        file.lock_shared()?;
        Ok(Box::new(Locked(file)))
    }

    fn is_pinned(&self, path: &Path, wait: Duration) -> io::Result<bool> {
        let probe = Locked(File::open(path)?);
        Ok(!lock_within(&probe.0, wait)?)
    }

    fn now_micros(&self) -> i64 {
        let elapsed = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        i64::try_from(elapsed.as_micros()).unwrap_or(i64::MAX)
    }

    fn random(&self) -> io::Result<u128> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes)?;
        Ok(u128::from_le_bytes(bytes))
    }
}

struct Locked(File);

impl Lock for Locked {
    fn is_deleted(&self) -> bool {
        platform::names(&self.0) == 0
    }
}

impl Drop for Locked {
    fn drop(&mut self) {
        // Closing is not enough: a child process that is being spawned shares the descriptor.
        let _ = self.0.unlock();
    }
}

struct Opened {
    file: File,
    /// Held from a seek to its read or write, and so not during a sync.
    position: Mutex<()>,
}

impl Opened {
    fn at<T>(&self, at: u64, action: impl FnOnce(&File) -> io::Result<T>) -> io::Result<T> {
        let _position = self.position.lock().unwrap_or_else(PoisonError::into_inner);
        (&self.file).seek(SeekFrom::Start(at))?;
        action(&self.file)
    }
}

impl OpenFile for Opened {
    fn read_at(&self, at: u64, buffer: &mut [u8]) -> io::Result<usize> {
        self.at(at, |mut file| file.read(buffer))
    }

    fn write_at(&self, at: u64, bytes: &[u8]) -> io::Result<()> {
        self.at(at, |mut file| file.write_all(bytes))
    }

    fn length(&self) -> io::Result<u64> {
        Ok(self.file.metadata()?.len())
    }

    fn sync(&self) -> io::Result<()> {
        self.file.sync_data()
    }

    fn is_shared(&self) -> bool {
        is_shared(&self.file)
    }
}

fn is_shared(file: &File) -> bool {
    platform::names(file) > 1
}

fn lock_within(file: &File, wait: Duration) -> io::Result<bool> {
    let start = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(true),
            Err(TryLockError::WouldBlock) if start.elapsed() >= wait => return Ok(false),
            Err(TryLockError::WouldBlock) => std::thread::sleep(LOCK_POLL),
            Err(TryLockError::Error(error)) => return Err(error),
        }
    }
}

impl ScratchFile for File {
    fn into_map(self: Box<Self>) -> io::Result<Bytes> {
        map(&self)
    }
}

#[allow(unsafe_code)]
pub(crate) fn map(file: &File) -> io::Result<Bytes> {
    // SAFETY: a mapping is sound while nobody changes the file. Only finished files are mapped,
    // and zstore never writes to or truncates one: it only unlinks it, which leaves mappings whole.
    Ok(Bytes::from_owner(unsafe { memmap2::Mmap::map(file)? }))
}
