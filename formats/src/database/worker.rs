//! The thread that owns a connection.
//!
//! Drivers' results borrow their connection, and some cannot move between threads. On a thread of
//! its own a pass is a plain loop, which fetches one batch while the store works on the last.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::thread;
use std::time::Duration;

use arrow_array::RecordBatch;
use zstore::{Error, ErrorKind, Result};

use super::address::{Address, Server};
use super::batcher::{Batcher, Tally};
use super::session::{Layout, Pass, Relation, Session, connection_failed};
use super::{mysql, postgres, sqlite};

/// All that it takes to connect and start a transaction.
pub(super) struct Plan {
    pub address: Address,
    pub relations: Vec<Relation>,
    pub wait: Duration,
}

/// Dropping it ends the thread, and with it the connection.
pub(super) struct Worker {
    requests: Sender<Request>,
}

struct Request {
    pass: Pass,
    null: Vec<String>,
    batch_bytes: usize,
    replies: SyncSender<Result<Reply>>,
}

pub(super) enum Reply {
    Batch(RecordBatch),
    /// Only this ends a pass: a thread that died must not look like the end of the rows.
    End(Tally),
}

impl Worker {
    /// Connects, and starts the transaction.
    pub fn start(plan: &Arc<Plan>) -> Result<(Self, Vec<Layout>)> {
        let (requests, incoming) = mpsc::channel();
        let (connecting, connected) = mpsc::channel::<()>();
        let (describe, described) = mpsc::channel();
        let shared = Arc::clone(plan);
        let work = move || {
            let session = connect(&shared);
            drop(connecting);
            match session.and_then(|mut session| Ok((session.begin(&shared.relations)?, session))) {
                Ok((layouts, mut session)) => {
                    _ = describe.send(Ok(layouts));
                    serve(&mut *session, incoming);
                }
                Err(error) => _ = describe.send(Err(error)),
            }
        };
        thread::Builder::new().name("zstore-database".into()).spawn(work).map_err(|error| {
            Error::new(ErrorKind::Io, format!("cannot start a thread: {error}"))
        })?;
        // The drivers' own timeouts end with TCP's handshake, and a wrong port may just be silent.
        if let Address::Mysql(server) | Address::Postgres(server) = &plan.address
            && connected.recv_timeout(server.connect_timeout) == Err(RecvTimeoutError::Timeout)
        {
            return Err(no_answer(server));
        }
        Ok((Self { requests }, receive(&described)?))
    }

    /// Starts a pass. If it fails, or its replies are dropped before the end, the thread ends.
    pub fn read(&self, pass: Pass, null: &[String], batch_bytes: usize) -> Receiver<Result<Reply>> {
        let (replies, receiver) = mpsc::sync_channel(0);
        // Where the thread is gone, the receiver says so.
        _ = self.requests.send(Request { pass, null: null.into(), batch_bytes, replies });
        receiver
    }
}

pub(super) fn receive<T>(receiver: &Receiver<Result<T>>) -> Result<T> {
    receiver.recv().unwrap_or_else(|_| Err(connection_failed("its driver stopped unexpectedly")))
}

fn connect(plan: &Plan) -> Result<Box<dyn Session>> {
    Ok(match &plan.address {
        Address::Mysql(server) => Box::new(mysql::connect(server)?),
        Address::Postgres(server) => Box::new(postgres::connect(server)?),
        Address::Sqlite(path) => Box::new(sqlite::open(path, plan.wait)?),
    })
}

fn serve(session: &mut dyn Session, requests: Receiver<Request>) {
    for Request { pass, null, batch_bytes, replies } in requests {
        let send = |batch| {
            let sent = replies.send(Ok(Reply::Batch(batch)));
            sent.map_err(|_| Error::new(ErrorKind::Cancelled, "the rows are no longer wanted"))
        };
        let chosen: Vec<_> =
            pass.columns.iter().map(|&column| &pass.layout.columns[column]).collect();
        let mut batcher = Batcher::new(&chosen, &null, batch_bytes, &send);
        let tally = session.read(&pass, &mut batcher).and_then(|()| batcher.finish());
        let has_failed = tally.is_err();
        if replies.send(tally.map(Reply::End)).is_err() || has_failed {
            return;
        }
    }
}

pub(super) fn no_answer(server: &Server) -> Error {
    connection_failed(format!(
        "no answer in {} s; check the host and port, or raise the URL's connect_timeout",
        server.connect_timeout.as_secs()
    ))
}
