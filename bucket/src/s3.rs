//! The objects under one prefix of a bucket.

use std::collections::VecDeque;
use std::future::Future;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::sync::Arc;
use std::{fmt, path};

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use object_store::aws::AmazonS3;
use object_store::list::{PaginatedListOptions, PaginatedListStore};
use object_store::path::Path;
use object_store::{GetOptions, ObjectStore, ObjectStoreExt, PutMode, UpdateVersion};
use zstore::{Error, Result};
use zstore_storage::bucket::{Bucket, Condition, Listed, ObjectTag, Upload};

use crate::connection::{Connection, Pending};
use crate::failure;
use crate::settings::Settings;
use crate::upload::Parts;

const SCHEME: &str = "s3://";
const RANGES_AT_ONCE: usize = 16;
/// A download takes pieces of this size, a few at once.
const PIECE_BYTES: u64 = 4 << 20;
const PIECES_AT_ONCE: usize = 4;

/// A place in a bucket of S3, or of a server that speaks its protocol. It survives a `fork`.
#[derive(Clone)]
pub struct S3 {
    url: String,
    /// With no `/` at either end.
    prefix: String,
    settings: Arc<Settings>,
}

impl S3 {
    /// The place at `s3://bucket/prefix`, with the server and the keys that the `AWS_*` variables
    /// name. It sends no request yet.
    pub fn new(url: &str) -> Result<Self> {
        Self::with(url, Settings::from_environment)
    }

    /// The same, with these `AWS_*` names and values in place of the environment's.
    pub fn with_variables(
        url: &str,
        variables: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Result<Self> {
        let variables = variables.into_iter().map(|(name, value)| (name.into(), value.into()));
        Self::with(url, |bucket| Settings::new(bucket, variables))
    }

    /// Whether `path` starts with `s3://`.
    pub fn is_url(path: impl AsRef<path::Path>) -> bool {
        path.as_ref().as_os_str().as_encoded_bytes().starts_with(SCHEME.as_bytes())
    }

    /// As [`new`](Self::new) if `path` is such a URL, and otherwise `None`.
    pub fn at(path: impl AsRef<path::Path>) -> Result<Option<Self>> {
        let path = path.as_ref();
        Self::is_url(path).then(|| Self::new(path.to_str().unwrap_or_default())).transpose()
    }

    fn with(url: &str, settings: impl FnOnce(&str) -> Result<Settings>) -> Result<Self> {
        let rest = url.strip_prefix(SCHEME).unwrap_or_default().trim_end_matches('/');
        let (bucket, prefix) = rest.split_once('/').unwrap_or((rest, ""));
        let is_name = bucket.starts_with(|c: char| c.is_ascii_alphanumeric())
            && bucket.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c));
        let is_prefix = Path::parse(prefix).is_ok_and(|own| own.as_ref() == prefix);
        // The URL is not repeated, since keys may have been put into it.
        if !is_name || !is_prefix || prefix.contains('?') {
            return Err(Error::usage(
                "a bucket's URL is s3://BUCKET/PREFIX, with no part that is empty, . or ..; keys \
                 and the server go in the AWS_* variables",
            ));
        }
        let settings = Arc::new(settings(bucket)?);
        Connection::to(&settings)?;
        Ok(Self { url: format!("{SCHEME}{rest}"), prefix: prefix.into(), settings })
    }

    /// Whether `other` is this place, or lies within it.
    pub fn contains(&self, other: &Self) -> bool {
        self.settings.endpoint == other.settings.endpoint
            && format!("{}/", other.url).starts_with(&format!("{}/", self.url))
    }

    /// The size of an object, if there is one. The empty key is the object at the URL itself.
    pub fn length(&self, key: &str) -> io::Result<Option<u64>> {
        if self.full_key(key).is_empty() {
            return Ok(None);
        }
        match self.start(key, |client, path| async move { client.head(&path).await })?.wait() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            found => Ok(Some(found?.size)),
        }
    }

    /// Copies an object that has `length` bytes. It fails if that is replaced meanwhile.
    pub fn download(&self, key: &str, length: u64, to: &mut dyn Write) -> io::Result<()> {
        let piece = |start: u64| {
            let range = start..length.min(start + PIECE_BYTES);
            self.start(key, move |client, path| {
                let options = GetOptions::new().with_range(Some(range.clone()));
                async move {
                    let found = client.get_opts(&path, options).await?;
                    Ok((found.meta.clone(), found.bytes().await?))
                }
            })
        };
        let mut first_tag = None;
        let starts = (0..length).step_by(PIECE_BYTES as usize);
        overlap(starts.map(piece), PIECES_AT_ONCE, |(meta, bytes)| {
            if meta.size != length || *first_tag.get_or_insert(meta.e_tag.clone()) != meta.e_tag {
                let problem = "it changed while it was being read; try again";
                return Err(io::Error::other(Error::refused(problem)));
            }
            to.write_all(&bytes)
        })
    }

    /// Makes an object of all that `from` gives.
    pub fn upload_from(&self, key: &str, from: &mut dyn Read) -> io::Result<()> {
        let mut upload = self.upload(key)?;
        io::copy(from, &mut upload)?;
        upload.finish()
    }

    fn full_key(&self, key: &str) -> String {
        format!("{}/{key}", self.prefix).trim_matches('/').into()
    }

    fn path(&self, key: &str) -> io::Result<Path> {
        // `Path::from` would escape the `%` of a Hive folder a second time.
        Path::parse(self.full_key(key)).map_err(io::Error::other)
    }

    /// Starts a request about one key.
    pub(crate) fn start<T, F>(
        &self,
        key: &str,
        make: impl Fn(AmazonS3, Path) -> F + Send + Sync + 'static,
    ) -> io::Result<Pending<T>>
    where
        T: Send + 'static,
        F: Future<Output = object_store::Result<T>> + Send + 'static,
    {
        let path = self.path(key)?;
        let connection = Connection::to(&self.settings).map_err(io::Error::other)?;
        Ok(connection.start(move |client| make(client, path.clone())))
    }
}

/// Passes the answers to `take` in order, with at most `most` requests under way.
fn overlap<T>(
    requests: impl Iterator<Item = io::Result<Pending<T>>>,
    most: usize,
    mut take: impl FnMut(T) -> io::Result<()>,
) -> io::Result<()> {
    let (mut requests, mut started) = (requests.fuse(), VecDeque::new());
    loop {
        for request in requests.by_ref().take(most - started.len()) {
            started.push_back(request?);
        }
        match started.pop_front() {
            Some(request) => take(request.wait()?)?,
            None => return Ok(()),
        }
    }
}

fn tag(given: Option<String>) -> io::Result<ObjectTag> {
    given.map(ObjectTag).ok_or_else(|| io::Error::other("the server gives its objects no ETag"))
}

impl Bucket for S3 {
    fn url(&self) -> &str {
        &self.url
    }

    fn get(&self, key: &str) -> io::Result<(Bytes, ObjectTag)> {
        let get = self.start(key, |client, path| async move {
            let found = client.get(&path).await?;
            Ok((found.meta.e_tag.clone(), found.bytes().await?))
        });
        let (given, bytes) = get?.wait()?;
        Ok((bytes, tag(given)?))
    }

    fn get_ranges(&self, key: &str, ranges: &[Range<u64>]) -> io::Result<Vec<Bytes>> {
        let get = |range: Range<u64>| {
            self.start(key, move |client, path| {
                let range = range.clone();
                async move {
                    match range.is_empty() {
                        true => Ok(Bytes::new()),
                        false => client.get_range(&path, range).await,
                    }
                }
            })
        };
        let mut all = Vec::new();
        overlap(ranges.iter().cloned().map(get), RANGES_AT_ONCE, |bytes| {
            all.push(bytes);
            Ok(())
        })?;
        Ok(all)
    }

    fn put(&self, key: &str, bytes: Bytes, condition: &Condition) -> io::Result<Option<ObjectTag>> {
        let mode = match condition.clone() {
            Condition::Always => PutMode::Overwrite,
            Condition::Absent => PutMode::Create,
            Condition::Unchanged(ObjectTag(tag)) => {
                PutMode::Update(UpdateVersion { e_tag: Some(tag), version: None })
            }
        };
        let put = self.start(key, move |client, path| {
            let (bytes, mode) = (bytes.clone(), mode.clone());
            let is_conditional = mode != PutMode::Overwrite;
            async move {
                match client.put_opts(&path, bytes.into(), mode.into()).await {
                    Err(error) if is_conditional && failure::is_unmet(&error) => Ok(None),
                    outcome => outcome.map(Some),
                }
            }
        });
        put?.wait()?.map(|done| tag(done.e_tag)).transpose()
    }

    fn upload(&self, key: &str) -> io::Result<Box<dyn Upload>> {
        Ok(Box::new(Parts::new(self.clone(), key)))
    }

    fn list(&self, folder: &str, after: Option<&str>) -> io::Result<Vec<Listed>> {
        let as_folder = |key: String| if key.is_empty() { key } else { key + "/" };
        let (root, folder) = (as_folder(self.full_key("")), as_folder(self.full_key(folder)));
        let offset = after.map(|key| format!("{root}{key}"));
        let (mut all, mut page_token) = (Vec::new(), None);
        loop {
            let folder = folder.clone();
            let options =
                PaginatedListOptions { offset: offset.clone(), page_token, ..Default::default() };
            let list = self.start("", move |client, _| {
                let (folder, options) = (folder.clone(), options.clone());
                async move { client.list_paginated(Some(&folder), options).await }
            });
            let page = list?.wait()?;
            all.extend(page.result.objects.iter().filter_map(|object| {
                Some(Listed {
                    key: object.location.as_ref().strip_prefix(&root)?.into(),
                    length: object.size,
                    written_micros: object.last_modified.timestamp_micros(),
                })
            }));
            page_token = page.page_token.filter(|token| !token.is_empty());
            if page_token.is_none() {
                break;
            }
        }
        // A console marks a folder with an empty object `name/`, which is listed here as `name`.
        all.retain(|object| format!("{root}{}", object.key).starts_with(&folder));
        all.sort_by(|a, b| a.key.cmp(&b.key));
        Ok(all)
    }

    fn delete(&self, keys: &[String]) -> io::Result<()> {
        let paths = keys.iter().map(|key| self.path(key)).collect::<io::Result<Vec<_>>>()?;
        let delete = self.start("", move |client, _| {
            let deleted = client.delete_stream(stream::iter(paths.clone()).map(Ok).boxed());
            deleted.try_for_each(|_| async { Ok(()) })
        });
        delete?.wait()
    }
}

impl fmt::Debug for S3 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("S3").field(&self.url).finish()
    }
}
