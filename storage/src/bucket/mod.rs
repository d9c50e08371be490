//! What the engine asks of an object store, such as S3.
//!
//! The trait [`Bucket`] is the whole of it, so the engine holds no network code. The crate
//! `zstore-bucket` implements it for real servers, and `memory` for tests. An [`Object`] is read by
//! range, through this machine's [`Cache`].

mod cache;
#[cfg(feature = "simulation")]
mod memory;
mod object;

use std::fmt::Debug;
use std::io::{self, Write};
use std::ops::Range;

use bytes::Bytes;
pub use cache::Cache;
#[cfg(feature = "simulation")]
pub use memory::{MemoryBucket, Mishap, Request};
pub use object::{Object, create_object};

/// The objects under one prefix of a bucket. Keys are relative to it, with `/` between their parts.
///
/// Each call blocks, and has been tried again as often as is worthwhile before it fails. A missing
/// object is [`io::ErrorKind::NotFound`]. A write that fails may have taken effect all the same.
pub trait Bucket: Debug + Send + Sync {
    /// Its URL, for messages and to tell caches apart. It holds no credentials.
    fn url(&self) -> &str;

    /// The whole of a small object, and its tag.
    fn get(&self, key: &str) -> io::Result<(Bytes, ObjectTag)>;

    /// Parts of an object, with one request each, side by side.
    fn get_ranges(&self, key: &str, ranges: &[Range<u64>]) -> io::Result<Vec<Bytes>>;

    /// Writes an object whole. Returns `None` if the condition does not hold, which may be
    /// because an earlier try of this very call has succeeded.
    fn put(&self, key: &str, bytes: Bytes, condition: &Condition) -> io::Result<Option<ObjectTag>>;

    /// Starts an object of any size, which goes up in parts if it is large.
    fn upload(&self, key: &str) -> io::Result<Box<dyn Upload>>;

    /// Every object below `folder`, at any depth, whose key sorts after `after`. Keys rise.
    fn list(&self, folder: &str, after: Option<&str>) -> io::Result<Vec<Listed>>;

    /// Deletes objects. One that is missing is no error.
    fn delete(&self, keys: &[String]) -> io::Result<()>;
}

/// What the server calls one state of an object: its ETag.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ObjectTag(pub String);

/// When a [`Bucket::put`] takes effect.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Condition {
    /// In any case.
    Always,
    /// If there is no such object.
    Absent,
    /// If the object still has this tag.
    Unchanged(ObjectTag),
}

/// An object in a listing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listed {
    /// Its key, `folder` included.
    pub key: String,
    /// Its size in bytes.
    pub length: u64,
    /// When it was written, by the server's clock, in microseconds since 1970.
    pub written_micros: i64,
}

/// An object that is being written. If it is dropped unfinished, it never appears.
pub trait Upload: Write + Send {
    /// Makes the object appear, whole.
    fn finish(self: Box<Self>) -> io::Result<()>;
}

/// The last part of a key.
pub fn name_of(key: &str) -> &str {
    key.rsplit_once('/').map_or(key, |(_, name)| name)
}
