//! Adding a record to the log.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use zstore_storage::{Error, ErrorKind, Reason, Result, message};

use crate::claim::claim;
use crate::folder::LOG;
use crate::record::{Record, RecordHeader, TableChange};
use crate::remedies::LIST_COMMITS;
use crate::staging::prepare_publishing;
use crate::state::State;
use crate::{FileId, Log, checkpoint, head};

pub(crate) enum Failure {
    NotCommitted(Error),
    /// The record may be in the log, so every file that it refers to must stay.
    Unknown(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::NotCommitted(error)
    }
}

/// Commits each table's encoded edits. The caller holds those tables' locks, and has made their
/// new segments durable.
pub(crate) fn append(
    log: &Log,
    changes: Vec<(TableChange, Vec<u8>)>,
    published: Option<FileId>,
    wait: Duration,
) -> Result<u64, Failure> {
    let folder = &*log.folder;
    let _lock = folder.lock_store(wait)?;
    let manifest = &claim(folder)?;
    let mut state = State::clone(&*log.newest_state_under(manifest)?);
    // Whatever this commit stands on must not be lost while it survives.
    head::settle(folder, state.commit)?;
    published.map_or(Ok(()), |id| prepare_publishing(folder, manifest, &state, id))?;

    let (tables, edits): (Vec<_>, Vec<_>) =
        changes.into_iter().map(|(table, edits)| (table, Bytes::from(edits))).unzip();
    let edit_bytes = edits.iter().map(|bytes| bytes.len() as u64).sum();
    let number = state.commit + 1;
    let header = RecordHeader {
        number,
        time_micros: folder.fs.now_micros().max(state.time_micros.saturating_add(1)),
        previous: state.checksum,
        checkpointed: state.backlog.is_due_after(edit_bytes),
        published,
        tables,
    };
    let path = folder.record(number);
    let bytes = Record::encode(&header, &edits);
    // Reading it back first keeps out of the log anything past the decoder's limit.
    let record = Record::decode(&path, number, bytes.clone())
        .and_then(Record::with_edits_checked)
        .map_err(|_| Error::refused("the commit is too large to record; write less at a time"))?;
    state.advance(folder, &record)?;

    let pending = folder.write_pending(&path, &bytes)?;
    let unknown = |error| {
        let message = message!(
            format!(
                "the outcome of commit {number} is unknown: cannot make {} durable; check ",
                path.display()
            ),
            LIST_COMMITS,
            " before trying again"
        );
        Failure::Unknown(
            Error::new(ErrorKind::Io, message)
                .because(Reason::OutcomeUnknown)
                .at_path(&path)
                .caused_by(error),
        )
    };
    folder.fs.rename_new(&pending, &path).map_err(unknown)?;
    folder.fs.sync_folder(&folder.join(LOG)).map_err(unknown)?;

    head::write(folder, number);
    if header.checkpointed {
        // The commit stands either way. After a failure a checkpoint is still due at the next one.
        let _ = checkpoint::renew(folder, manifest, &mut state);
    }
    log.remember(&Arc::new(state));
    Ok(number)
}
