//! Adding a record to the log.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use zstore_storage::{Error, ErrorKind, Reason, Result, message};

use crate::claim::claim;
use crate::folder::{Folder, LOG};
use crate::manifest::Manifest;
use crate::medium::Added;
use crate::overtaken::outrun;
use crate::record::{Record, RecordHeader, TableChange};
use crate::remedies::LIST_COMMITS;
use crate::staging::prepare_publishing;
use crate::state::State;
use crate::{FileId, Log, checkpoint, head};

/// A commit that has no number yet.
#[derive(Default)]
pub(crate) struct Draft {
    pub tables: Vec<TableChange>,
    /// Each table's encoded edits.
    pub edits: Vec<Bytes>,
    /// The file of the stage that it publishes.
    pub published: Option<FileId>,
    /// The segments that it gives up for deletion from a bucket.
    pub swept: Vec<FileId>,
}

/// Fails unless a draft may follow this state of the store.
pub(crate) type Check<'a> = &'a mut dyn FnMut(&Manifest, &State) -> Result<()>;

/// Commits at the next free number. The caller holds the tables' locks, and has made their new
/// segments durable. They must stay if the [outcome is unknown](Reason::OutcomeUnknown).
pub(crate) fn append(log: &Log, draft: Draft, wait: Duration, check: Check) -> Result<u64> {
    let folder = &*log.folder;
    let _lock = folder.lock_store(wait)?;
    folder.contend(wait, || {
        let manifest = claim(folder, Manifest::read(folder)?)?;
        let checked = |state: Arc<State>| check(&manifest, &state).map(|()| state);
        let state = match log.newest_state_under(&manifest).and_then(checked) {
            Err(error)
                if error.kind() == ErrorKind::Damaged && folder.has_moved_from(&manifest) =>
            {
                return Err(outrun());
            }
            outcome => outcome?,
        };
        // Whatever this commit stands on must not be lost while it survives.
        head::settle(folder, state.commit)?;
        draft.published.map_or(Ok(()), |id| prepare_publishing(folder, &manifest, &state, id))?;
        follow(log, &manifest, &state, &draft)
    })
}

/// Makes `draft` the commit after `state`, or is [`outrun`].
pub(crate) fn follow(log: &Log, manifest: &Manifest, state: &State, draft: &Draft) -> Result<u64> {
    let (folder, mut state) = (&*log.folder, state.clone());
    let edit_bytes = draft.edits.iter().map(|bytes| bytes.len() as u64).sum();
    let number = state.commit + 1;
    let header = RecordHeader {
        number,
        time_micros: folder.fs.now_micros().max(state.time_micros.saturating_add(1)),
        previous: state.checksum,
        checkpointed: state.backlog.is_due_after(edit_bytes),
        published: draft.published,
        tables: draft.tables.clone(),
    };
    let path = folder.record(number);
    let id = folder.is_bucket().then(|| folder.new_id()).transpose()?;
    let bytes = Record::encode(&header, id.map(|id| (id, &draft.swept[..])), &draft.edits);
    // Reading it back first keeps out of the log anything past the decoder's limit.
    let record = Record::decode(&path, number, bytes.clone())
        .and_then(Record::with_edits_checked)
        .map_err(|_| Error::refused("the commit is too large to record; write less at a time"))?;
    state.advance(folder, &record)?;

    match folder.add(&path, &bytes)? {
        Added::Yes => {}
        Added::Taken => {
            // A vacuum may have freed the number between an earlier try and this one.
            return Err(check_floor(folder, number).err().unwrap_or_else(outrun));
        }
        Added::Unknown(error) => return Err(unknown(folder, number, error)),
    }
    folder.sync_folder(&folder.join(LOG)).map_err(|error| unknown(folder, number, error))?;
    check_floor(folder, number)?;

    head::write(folder, number);
    folder.keep(&path, record.checksum, &bytes);
    if header.checkpointed {
        // The commit stands either way. After a failure a checkpoint is still due at the next one.
        let _ = checkpoint::renew(folder, manifest, &mut state);
    }
    log.remember(&Arc::new(state));
    Ok(number)
}

/// A writer that has stalled in a bucket may create a record of a number that vacuum has deleted.
/// Nobody reads it there. It may as well have been a true commit, and the stall have come after it.
fn check_floor(folder: &Folder, number: u64) -> Result<()> {
    if !folder.is_bucket() {
        return Ok(());
    }
    let cause = match Manifest::read(folder) {
        Ok(now) if now.base <= number => return Ok(()),
        Ok(_) => io::Error::other("a vacuum has passed its number meanwhile"),
        Err(error) => io::Error::other(error),
    };
    Err(unknown(folder, number, cause))
}

fn unknown(folder: &Folder, number: u64, cause: io::Error) -> Error {
    let path = folder.record(number);
    let message = message!(
        format!(
            "the outcome of commit {number} is unknown: cannot make {} durable; check ",
            path.display()
        ),
        LIST_COMMITS,
        " before trying again"
    );
    Error::new(ErrorKind::Io, message)
        .because(Reason::OutcomeUnknown)
        .at_path(&path)
        .caused_by(cause)
}
