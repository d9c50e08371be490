//! The change logs of Debezium, Canal and Maxwell.
//!
//! The text is parsed once, when the load knows its table. `chunks` cuts it between messages, and
//! threads `parse` the chunks side by side: a module for each tool turns a message into a `change`,
//! and `rows` gathers those into columns of text, by each column's `kind`. Any message may bring a
//! new column, so the rows wait as `piece`s until `gather` has seen them all and makes each file a
//! `source`. The `zstore` library then puts each key's changes in the order of the log.

mod canal;
mod change;
mod chunks;
mod column;
mod connect;
mod debezium;
mod debezium_fields;
mod debezium_forms;
mod doubt;
mod gather;
mod images;
mod kind;
mod maxwell;
mod parse;
mod piece;
mod rows;
mod source;
mod tables;
mod texts;

use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use encoding_rs::Encoding;
use rayon::prelude::*;
use zstore::plumbing::{ChangeLog, LogTarget, OpenLog};
use zstore::{Error, Input, Result};
use zstore_storage::message;

use self::chunks::Cutter;
use self::gather::Gathered;
use self::piece::Spool;
use self::rows::MessageRows;
use super::file::InputFile;
use super::notes::Notes;
use super::text::refuse_line;
use super::{ReadOptions, listing};
use crate::Format;
use crate::remedies::INPUT_FORMAT;

const MAX_CHUNK_BYTES: usize = 2 << 20;
const MIN_CHUNK_BYTES: usize = 256;
/// The threads wait for each other after so many chunks each, or fewer if memory is short.
const CHUNKS_PER_THREAD: RangeInclusive<usize> = 4..=32;

/// Opens the messages of Debezium, Canal or Maxwell, for [`Load::messages`](zstore::Load::messages).
/// The options must have the tool's [format](ReadOptions::format).
///
/// The paths are files, folders of files, and `-` for standard input. In a folder, `2.json` comes
/// before `10.json`.
///
/// ```
/// use zstore::{Load, Store};
/// use zstore_formats::{Format, ReadOptions};
///
/// # let folder = tempfile::tempdir()?;
/// # let (path, store) = (folder.path().join("orders.json"), folder.path().join("store"));
/// std::fs::write(&path, r#"{"type": "insert", "ts": 1714557600, "data": {"id": 1, "v": "new"},
///     "database": "shop", "table": "orders", "primary_key_columns": ["id"]}"#)?;
/// let options = ReadOptions::new().format(Format::Maxwell).table("orders");
///
/// let store = Store::open_or_create(&store)?;
/// let mut txn = store.begin();
/// let input = zstore_formats::open_messages([&path], &options)?;
/// assert_eq!(txn.load("orders", Load::messages(), input)?.inserted, 1);
/// txn.commit()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn open_messages(
    paths: impl IntoIterator<Item = impl AsRef<Path>>,
    options: &ReadOptions,
) -> Result<Input> {
    let format = options.format.filter(|format| format.is_change_log()).ok_or_else(|| {
        Error::usage(message!("messages need ", INPUT_FORMAT, ": debezium, canal or maxwell"))
    })?;
    options.validate()?;
    options.check_used(&[format], false)?;
    let (notes, mut entries) = (Notes::new(options), Vec::new());
    for path in paths {
        let mut listed = listing::list([path], &notes)?;
        listed.retain(|entry| !entry.is_empty_folder);
        listed.sort_by_cached_key(|entry| with_padded_numbers(&entry.path));
        entries.append(&mut listed);
    }
    listing::check_one_pipe(&entries)?;
    let files = entries.iter().map(InputFile::new).collect::<Result<_>>()?;
    let (encoding, table) = (options.text_encoding()?, options.table.clone());
    Ok(Input::from_log(LogFiles { files, format, encoding, table, notes }))
}

/// The parts of a path, in a form that sorts by the values of the numbers in them.
fn with_padded_numbers(path: &Path) -> Vec<Vec<u8>> {
    let pad = |run: &[u8]| {
        let zeros = if run[0].is_ascii_digit() { 20_usize.saturating_sub(run.len()) } else { 0 };
        [&b"0".repeat(zeros), run].concat()
    };
    let parts = path.iter().map(|part| part.as_encoded_bytes());
    let runs = |part: &[u8]| {
        part.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).flat_map(pad).collect()
    };
    parts.map(runs).collect()
}

struct LogFiles {
    files: Vec<InputFile>,
    format: Format,
    encoding: &'static Encoding,
    table: Option<String>,
    notes: Notes,
}

impl ChangeLog for LogFiles {
    fn work(&self) -> u64 {
        self.files.iter().map(InputFile::length).sum()
    }

    fn open(
        &self,
        target: &LogTarget,
        advance: &mut (dyn FnMut(u64) -> Result<()> + Send),
    ) -> Result<OpenLog> {
        let mut buffers = vec![Vec::new(); rayon::current_num_threads()];
        let (fewest, most) = CHUNKS_PER_THREAD.into_inner();
        let share_bytes = target.memory_bytes / 16 / buffers.len();
        let chunk_bytes = (share_bytes / fewest).clamp(MIN_CHUNK_BYTES, MAX_CHUNK_BYTES);
        let round_chunks = (share_bytes / chunk_bytes).clamp(fewest, most) * buffers.len();
        let cutter = Mutex::new(Cutter::new(&self.files, self.encoding, chunk_bytes));
        let mut gathered = Gathered::new(Spool::new(target.memory_bytes / 4));
        let parse = |buffer: &mut Vec<u8>| {
            let cut = cutter.lock().unwrap_or_else(PoisonError::into_inner).cut(buffer);
            Some(cut.transpose()?.map(|chunk| {
                let mut rows = MessageRows::new(self.format, target, self.table.as_deref());
                let outcome = parse::parse(self.format, &chunk, &buffer[..chunk.length], &mut rows);
                (chunk, rows, outcome)
            }))
        };
        loop {
            let started = AtomicUsize::new(0);
            let is_due = || started.fetch_add(1, Ordering::Relaxed) < round_chunks;
            let round = buffers.par_iter_mut().with_max_len(1).flat_map_iter(|buffer| {
                std::iter::from_fn(move || is_due().then(|| parse(buffer))?)
            });
            let mut round = round.collect::<Result<Vec<_>>>()?;
            if round.is_empty() {
                break;
            }
            round.sort_by_key(|(chunk, ..)| chunk.number);
            for (chunk, rows, outcome) in round {
                let name = &self.files[chunk.file].name;
                let line = gathered.line_in(chunk.file) + rows.line;
                outcome.map_err(|problem| refuse_line(name, line, problem))?;
                gathered.add(chunk.file, name, rows)?;
                advance(chunk.work)?;
            }
        }
        tables::check_one(&gathered.tables, self.table.as_deref(), target.exists, &self.notes)?;
        gathered.check_types(target)?;
        Ok(gathered.finish(target))
    }
}
