//! An object that goes up in parts while it is being written.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::{mem, process};

use bytes::Bytes;
use object_store::MultipartId;
use object_store::multipart::{MultipartStore, PartId};
use zstore_storage::bucket::{Bucket, Condition, Upload};

use crate::S3;
use crate::connection::Pending;

const PART_BYTES: usize = 8 << 20;
const PARTS_AT_ONCE: usize = 3;

pub(crate) struct Parts {
    bucket: S3,
    key: String,
    buffer: Vec<u8>,
    length: u64,
    /// From the first full part until the object is whole.
    id: Option<MultipartId>,
    sending: VecDeque<Pending<PartId>>,
    sent: Vec<PartId>,
    has_lost_a_part: bool,
    process: u32,
}

impl Parts {
    pub fn new(bucket: S3, key: &str) -> Self {
        Self {
            bucket,
            key: key.into(),
            buffer: Vec::new(),
            length: 0,
            id: None,
            sending: VecDeque::new(),
            sent: Vec::new(),
            has_lost_a_part: false,
            process: process::id(),
        }
    }

    fn count(&self) -> usize {
        self.sent.len() + self.sending.len()
    }

    /// An object may have 10,000 parts, so those of a huge one grow.
    fn part_bytes(&self) -> usize {
        PART_BYTES << (self.count() / 1000).saturating_sub(4)
    }

    fn check_whole(&self) -> io::Result<()> {
        match self.has_lost_a_part {
            true => Err(io::Error::other("an earlier part of the object was not stored")),
            false => Ok(()),
        }
    }

    fn send_part(&mut self) -> io::Result<MultipartId> {
        let id = match &self.id {
            Some(id) => id.clone(),
            None => {
                let create = self.bucket.start(&self.key, |client, path| async move {
                    client.create_multipart(&path).await
                });
                self.id.insert(create?.wait()?).clone()
            }
        };
        self.wait_until(PARTS_AT_ONCE - 1)?;
        let (own, number, bytes) =
            (id.clone(), self.count(), Bytes::from(mem::take(&mut self.buffer)));
        self.sending.push_back(self.bucket.start(&self.key, move |client, path| {
            let (id, bytes) = (own.clone(), bytes.clone());
            async move { client.put_part(&path, &id, number, bytes.into()).await }
        })?);
        Ok(id)
    }

    fn wait_until(&mut self, most_sending: usize) -> io::Result<()> {
        let excess = self.sending.len().saturating_sub(most_sending);
        for part in self.sending.drain(..excess) {
            self.sent.push(part.wait()?);
        }
        Ok(())
    }
}

impl Write for Parts {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.check_whole()?;
        if self.buffer.len() >= self.part_bytes() {
            self.send_part().inspect_err(|_| self.has_lost_a_part = true)?;
            self.buffer.reserve_exact(self.part_bytes());
        }
        let count = bytes.len().min(self.part_bytes() - self.buffer.len());
        self.buffer.extend_from_slice(&bytes[..count]);
        self.length += count as u64;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Upload for Parts {
    fn finish(mut self: Box<Self>) -> io::Result<()> {
        self.check_whole()?;
        if self.id.is_none() {
            let bytes = mem::take(&mut self.buffer).into();
            return self.bucket.put(&self.key, bytes, &Condition::Always).map(drop);
        }
        let id = self.send_part()?;
        self.wait_until(0)?;
        let parts = mem::take(&mut self.sent);
        let complete = self.bucket.start(&self.key, move |client, path| {
            let (id, parts) = (id.clone(), parts.clone());
            async move { client.complete_multipart(&path, &id, parts).await }
        });
        match complete?.wait() {
            // A try whose reply was lost has ended the upload.
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                if self.bucket.length(&self.key)? != Some(self.length) {
                    return Err(io::Error::other("the server has dropped the upload"));
                }
            }
            outcome => drop(outcome?),
        }
        self.id = None;
        Ok(())
    }
}

impl Drop for Parts {
    /// Parts are paid for until their upload is ended. After a `fork`, that is the parent's to do.
    fn drop(&mut self) {
        let Some(id) = self.id.take().filter(|_| self.process == process::id()) else { return };
        let abort = self.bucket.start(&self.key, move |client, path| {
            let id = id.clone();
            async move { client.abort_multipart(&path, &id).await }
        });
        _ = abort.and_then(Pending::wait);
    }
}
