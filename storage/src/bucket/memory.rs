//! An in-memory bucket that can fail, lose its reply or let others go first at any request.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;

use super::{Bucket, Condition, Listed, ObjectTag, Upload};

type Script = dyn Fn(Request) -> Option<Mishap> + Send + Sync;

/// A request that is about to reach a [`MemoryBucket`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Request<'call> {
    /// Counts a client's requests from 0.
    pub number: u64,
    /// `get`, `put`, `list` or `delete`.
    pub name: &'static str,
    /// The object, the folder, or the first of the objects.
    pub key: &'call str,
}

/// What goes wrong with a [`Request`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mishap {
    /// It fails, and has no effect.
    Fail,
    /// It takes effect, and then fails.
    LostReply,
    /// Its reply is lost and it is sent again, so a conditional put meets its own success.
    Repeated,
    /// A put takes effect whatever its condition.
    Unconditional,
}

/// One client's access to a simulated server, whose clock moves only when told.
#[derive(Clone)]
pub struct MemoryBucket {
    url: Arc<str>,
    server: Arc<Mutex<Server>>,
    script: Option<Arc<Script>>,
    requests: Arc<AtomicU64>,
    fetched_bytes: Arc<AtomicU64>,
}

#[derive(Clone, Default)]
struct Server {
    /// Each with the time of its writing.
    objects: BTreeMap<String, (Bytes, i64)>,
    now_micros: i64,
}

impl MemoryBucket {
    /// An empty bucket.
    pub fn new(url: &str) -> Self {
        let (server, script, requests, fetched_bytes) = Default::default();
        Self { url: url.into(), server, script, requests, fetched_bytes }
    }

    /// Another client of the same server. `script` runs before each of its requests, and may
    /// itself use other clients, to delay the request until they are done.
    pub fn client(
        &self,
        script: impl Fn(Request) -> Option<Mishap> + Send + Sync + 'static,
    ) -> Self {
        Self { server: self.server.clone(), script: Some(Arc::new(script)), ..Self::new(&self.url) }
    }

    /// A separate server with the same objects.
    pub fn fork(&self) -> Self {
        Self { server: Arc::new(Mutex::new(self.server().clone())), ..Self::new(&self.url) }
    }

    /// How many requests this client has made.
    pub fn requests(&self) -> u64 {
        self.requests.load(Relaxed)
    }

    /// How many bytes of objects this client has been sent.
    pub fn fetched_bytes(&self) -> u64 {
        self.fetched_bytes.load(Relaxed)
    }

    /// Moves the server's clock on.
    pub fn pass_time(&self, time: std::time::Duration) {
        self.server().now_micros += time.as_micros() as i64;
    }

    fn server(&self) -> MutexGuard<'_, Server> {
        self.server.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn request<T>(
        &self,
        name: &'static str,
        key: &str,
        serve: impl Fn(&mut Server, Option<Mishap>) -> io::Result<T>,
    ) -> io::Result<T> {
        let number = self.requests.fetch_add(1, Relaxed);
        let mishap = self.script.as_ref().and_then(|script| script(Request { number, name, key }));
        if matches!(mishap, Some(Mishap::LostReply | Mishap::Repeated)) {
            let _ = serve(&mut self.server(), mishap);
        }
        match mishap {
            Some(Mishap::Fail | Mishap::LostReply) => Err(io::Error::other("simulated failure")),
            _ => serve(&mut self.server(), mishap),
        }
    }

    fn get_range(&self, key: &str, range: &Range<u64>) -> io::Result<Bytes> {
        let bytes = self.request("get", key, |server, _| {
            let (bytes, _) = server.objects.get(key).ok_or(io::ErrorKind::NotFound)?;
            let within = |at: u64| at.min(bytes.len() as u64) as usize;
            Ok(bytes.slice(within(range.start)..within(range.end)))
        })?;
        self.fetched_bytes.fetch_add(bytes.len() as u64, Relaxed);
        Ok(bytes)
    }
}

/// As on S3, the same bytes have the same tag.
fn tag_of(bytes: &[u8]) -> ObjectTag {
    let mut hasher = std::hash::DefaultHasher::new();
    std::hash::Hasher::write(&mut hasher, bytes);
    ObjectTag(std::hash::Hasher::finish(&hasher).to_string())
}

impl Bucket for MemoryBucket {
    fn url(&self) -> &str {
        &self.url
    }

    fn get(&self, key: &str) -> io::Result<(Bytes, ObjectTag)> {
        self.get_range(key, &(0..u64::MAX)).map(|bytes| (bytes.clone(), tag_of(&bytes)))
    }

    fn get_ranges(&self, key: &str, ranges: &[Range<u64>]) -> io::Result<Vec<Bytes>> {
        ranges.iter().map(|range| self.get_range(key, range)).collect()
    }

    fn put(&self, key: &str, bytes: Bytes, condition: &Condition) -> io::Result<Option<ObjectTag>> {
        self.request("put", key, |server, mishap| {
            let old = server.objects.get(key);
            let holds = match condition {
                Condition::Always => true,
                Condition::Absent => old.is_none(),
                Condition::Unchanged(tag) => old.is_some_and(|(old, _)| tag_of(old) == *tag),
            };
            Ok((holds || mishap == Some(Mishap::Unconditional)).then(|| {
                server.objects.insert(key.into(), (bytes.clone(), server.now_micros));
                tag_of(&bytes)
            }))
        })
    }

    fn upload(&self, key: &str) -> io::Result<Box<dyn Upload>> {
        Ok(Box::new(MemoryUpload { bucket: self.clone(), key: key.into(), bytes: Vec::new() }))
    }

    fn list(&self, folder: &str, after: Option<&str>) -> io::Result<Vec<Listed>> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        self.request("list", folder, |server, _| {
            let is_listed = |key: &str| key.starts_with(&prefix) && Some(key) > after;
            let objects = server.objects.iter().filter(|(key, _)| is_listed(key));
            Ok(Vec::from_iter(objects.map(|(key, (bytes, time))| Listed {
                key: key.clone(),
                length: bytes.len() as u64,
                written_micros: *time,
            })))
        })
    }

    fn delete(&self, keys: &[String]) -> io::Result<()> {
        self.request("delete", keys.first().map_or("", String::as_str), |server, _| {
            keys.iter().for_each(|key| drop(server.objects.remove(key)));
            Ok(())
        })
    }
}

impl fmt::Debug for MemoryBucket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("MemoryBucket").field(&self.url).finish()
    }
}

struct MemoryUpload {
    bucket: MemoryBucket,
    key: String,
    bytes: Vec<u8>,
}

impl Write for MemoryUpload {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Upload for MemoryUpload {
    fn finish(self: Box<Self>) -> io::Result<()> {
        self.bucket.put(&self.key, self.bytes.into(), &Condition::Always).map(drop)
    }
}
