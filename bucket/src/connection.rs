//! Running requests for callers that block, and trying them again.
//!
//! A process has one runtime, and a client for each bucket, so that connections and keys outlive a
//! store that is opened for one call. A child of `fork` has neither the parent's threads nor a
//! right to its sockets, so it leaves them alone and starts its own.

use std::future::Future;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::{Duration, Instant};
use std::{io, mem, process, thread};

use object_store::aws::AmazonS3;
use tokio::runtime::{Builder, Handle, Runtime};
use zstore::{Error, ErrorKind, Result};

use crate::failure;
use crate::settings::{PATIENCE, Settings};

const MOST_THREADS: usize = 4;
/// Each change of keys makes a new client.
const MOST_CLIENTS: usize = 16;
const MOST_REPEATS: u32 = 6;
const FIRST_PAUSE: Duration = Duration::from_millis(25);

static SHARED: Mutex<Option<Shared>> = Mutex::new(None);

struct Shared {
    process: u32,
    runtime: Runtime,
    connections: Vec<Connection>,
}

#[derive(Clone)]
pub(crate) struct Connection {
    settings: Arc<Settings>,
    client: AmazonS3,
    runtime: Handle,
}

/// A request that is under way.
pub(crate) struct Pending<T>(mpsc::Receiver<io::Result<T>>);

fn shared() -> MutexGuard<'static, Option<Shared>> {
    let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
    mem::forget(shared.take_if(|own| own.process != process::id()));
    shared
}

impl Connection {
    /// This process's own. It sends nothing yet.
    pub fn to(settings: &Arc<Settings>) -> Result<Self> {
        let find = |own: &Shared| own.connections.iter().find(|c| c.settings == *settings).cloned();
        if let Some(found) = shared().as_ref().and_then(find) {
            return Ok(found);
        }
        let client = settings.client()?;
        let mut shared = shared();
        let Shared { runtime, connections, .. } = match &mut *shared {
            Some(shared) => shared,
            none => none.insert(Shared::new()?),
        };
        let new =
            Self { settings: Arc::clone(settings), client, runtime: runtime.handle().clone() };
        connections.insert(0, new.clone());
        connections.truncate(MOST_CLIENTS);
        Ok(new)
    }

    /// Starts the request that `make` makes, anew for each try.
    pub fn start<T, F>(self, make: impl Fn(AmazonS3) -> F + Send + Sync + 'static) -> Pending<T>
    where
        T: Send + 'static,
        F: Future<Output = object_store::Result<T>> + Send + 'static,
    {
        // Unlike `block_on`, a channel also serves a caller that is inside a runtime of its own.
        let (sender, receiver) = mpsc::channel();
        self.runtime.clone().spawn(async move { drop(sender.send(self.repeat(make).await)) });
        Pending(receiver)
    }

    /// `object_store` itself repeats after throttling and server errors. It leaves the writes whose
    /// replies were lost, since only their caller knows that they are safe to repeat.
    async fn repeat<T, F>(&self, make: impl Fn(AmazonS3) -> F) -> io::Result<T>
    where
        F: Future<Output = object_store::Result<T>>,
    {
        if self.settings.signs() && self.client.credentials().get_credential().await.is_err() {
            return Err(failure::no_keys());
        }
        let (start, mut repeats) = (Instant::now(), 0);
        loop {
            let error = match make(self.client.clone()).await {
                Ok(value) => return Ok(value),
                Err(error) => error,
            };
            if !failure::is_passing(&error) || repeats == MOST_REPEATS || start.elapsed() > PATIENCE
            {
                return Err(failure::explain(&error, &self.settings));
            }
            tokio::time::sleep(FIRST_PAUSE * (1 << repeats)).await;
            repeats += 1;
        }
    }
}

impl Shared {
    fn new() -> Result<Self> {
        let threads = thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
        let runtime = Builder::new_multi_thread().worker_threads(threads).enable_all().build();
        let runtime = runtime
            .map_err(|cause| Error::new(ErrorKind::Io, "cannot start threads").caused_by(cause))?;
        Ok(Self { process: process::id(), runtime, connections: Vec::new() })
    }
}

impl<T> Pending<T> {
    pub fn wait(self) -> io::Result<T> {
        self.0.recv().unwrap_or_else(|_| Err(io::Error::other("the request ended with no answer")))
    }
}
