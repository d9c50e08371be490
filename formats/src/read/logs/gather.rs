//! Putting the chunks of a log together again, in order.

use std::collections::{BTreeSet, HashMap};
use std::ops::RangeInclusive;
use std::sync::Arc;

use zstore::Result;
use zstore::plumbing::{LogPart, LogTarget, OpenLog, Truncate, fold_name};

use super::change::Position;
use super::column::Evidence;
use super::doubt::Doubt;
use super::piece::Spool;
use super::rows::{Entry, MessageRows};
use super::source::{KeptPiece, LogSource, Shared};
use super::tables::TableName;

/// A file that ends more than this many microseconds before another starts is the older one, and
/// not one whose clock was behind.
const LATE_FILE: i64 = 60_000_000;

enum Part {
    Rows(Vec<KeptPiece>),
    Truncate(Truncate),
}

struct LogFile {
    name: Arc<str>,
    parts: Vec<Part>,
    times: RangeInclusive<i64>,
}

pub(super) struct Gathered {
    /// Those that have changes.
    files: Vec<LogFile>,
    /// The file of the last chunk, and the line at which its next one starts.
    place: Option<(usize, u64)>,
    /// The number of the last of `files` among all.
    last_with_changes: Option<usize>,
    pub tables: BTreeSet<TableName>,
    key: Vec<String>,
    columns: Vec<(String, Evidence)>,
    /// By their folded names.
    places: HashMap<String, usize>,
    pads_old_rows: bool,
    spool: Spool,
}

impl Gathered {
    pub fn new(spool: Spool) -> Self {
        Self {
            files: Vec::new(),
            place: None,
            last_with_changes: None,
            tables: BTreeSet::new(),
            key: Vec::new(),
            columns: Vec::new(),
            places: HashMap::new(),
            pads_old_rows: false,
            spool,
        }
    }

    /// The line on which the next chunk starts, if that is of this file.
    pub fn line_in(&self, file: usize) -> u64 {
        self.place.filter(|&(last, _)| last == file).map_or(1, |(_, line)| line)
    }

    pub fn add(&mut self, file: usize, name: &Arc<str>, mut rows: MessageRows) -> Result<()> {
        let first_line = self.line_in(file);
        self.place = Some((file, first_line + rows.line));
        self.tables.append(&mut rows.tables);
        self.pads_old_rows |= rows.pads_old_rows;
        if self.key.is_empty() {
            self.key = rows.named_key;
        }
        let places = rows.columns.iter().map(|column| {
            let place = *self.places.entry(fold_name(&column.name)).or_insert(self.columns.len());
            if place == self.columns.len() {
                self.columns.push((column.name.clone(), Evidence::default()));
            }
            self.columns[place].1.add(column.evidence);
            place
        });
        let places: Vec<usize> = places.collect();
        for entry in rows.entries {
            let (part, times) = match entry {
                Entry::Truncate(stamp) => {
                    let position = stamp.position.map(Position::to_bytes);
                    let truncate =
                        Truncate { source: name.to_string(), micros: stamp.micros, position };
                    (Part::Truncate(truncate), stamp.micros..=stamp.micros)
                }
                Entry::Rows(mut piece, arrays) => {
                    piece.columns.iter_mut().for_each(|column| column.place = places[column.place]);
                    let (times, kept) = (piece.times.clone(), self.spool.keep(arrays)?);
                    (Part::Rows(vec![KeptPiece { piece, kept, first_line }]), times)
                }
            };
            let is_new = self.last_with_changes.replace(file) != Some(file);
            match self.files.last_mut().filter(|_| !is_new) {
                Some(last) => last.push(part, times),
                None => {
                    self.files.push(LogFile { name: Arc::clone(name), parts: vec![part], times })
                }
            }
        }
        Ok(())
    }

    /// Refuses the columns whose values leave their types in doubt.
    pub fn check_types(&self, target: &LogTarget) -> Result<()> {
        let doubts = self.columns.iter().filter_map(|(name, evidence)| match evidence.doubt {
            Doubt::Raised(guise) if evidence.declared.is_none() => Some((&**name, guise.choices())),
            _ => None,
        });
        target.refuse_doubts(doubts.collect())
    }

    pub fn finish(mut self, target: &LogTarget) -> OpenLog {
        let unmet = target.unmet_columns(self.columns.iter().map(|(name, _)| name.as_str()));
        self.columns.extend(unmet.into_iter().map(|name| (name, Evidence::default())));
        let shared = Arc::new(Shared::new(self.columns, self.spool));
        let parts = in_order(self.files).into_iter().flat_map(|LogFile { name, parts, .. }| {
            let shared = Arc::clone(&shared);
            parts.into_iter().map(move |part| match part {
                Part::Truncate(truncate) => LogPart::Truncate(truncate),
                Part::Rows(pieces) => {
                    let (name, shared) = (Arc::clone(&name), Arc::clone(&shared));
                    LogPart::Rows(Box::new(LogSource { name, shared, pieces }))
                }
            })
        });
        OpenLog { parts: parts.collect(), key: self.key, pads_old_rows: self.pads_old_rows }
    }
}

impl LogFile {
    fn push(&mut self, part: Part, times: RangeInclusive<i64>) {
        self.times = *self.times.start().min(times.start())..=*self.times.end().max(times.end());
        match (self.parts.last_mut(), part) {
            (Some(Part::Rows(pieces)), Part::Rows(more)) => pieces.extend(more),
            (_, part) => self.parts.push(part),
        }
    }
}

/// The files as they were given, but with each late one before the first that follows it in time.
fn in_order(files: Vec<LogFile>) -> Vec<LogFile> {
    let (mut ordered, mut latest_start) = (Vec::<LogFile>::new(), i64::MIN);
    for file in files {
        let follows = |start: i64| start > file.times.end() + LATE_FILE;
        let at = follows(latest_start)
            .then(|| ordered.iter().position(|own| follows(*own.times.start())));
        latest_start = latest_start.max(*file.times.start());
        ordered.insert(at.flatten().unwrap_or(ordered.len()), file);
    }
    ordered
}
