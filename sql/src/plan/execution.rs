//! A running plan, as an iterator.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use datafusion::arrow::compute::{CastOptions, cast_with_options};
use datafusion::common::Result as EngineResult;
use datafusion::physical_plan::execute_stream;
use futures::TryStreamExt;
use futures::channel::oneshot;
use futures::future::{Either, select};
use tokio::runtime::Builder;
use zstore::arrow_array::{ArrayRef, RecordBatch};
use zstore::arrow_schema::{FieldRef, SchemaRef};
use zstore::{Result, View};

use super::Plan;
use super::times::{wall_times, zone_of};
use crate::error::{STACK_BYTES, cannot_start_threads, from_engine, from_panic};

const ASK_TO_CANCEL_EVERY: Duration = Duration::from_millis(100);

/// Batches with the plan's schema, none of them empty. They end after an error.
pub(crate) struct Execution {
    view: View,
    driver: Option<Driver>,
}

/// The thread that owns the async runtime, so that the caller's thread need have none.
struct Driver {
    batches: Receiver<RecordBatch>,
    /// Dropping it stops the work.
    wanted: oneshot::Sender<()>,
    thread: JoinHandle<Result<()>>,
}

impl Execution {
    pub fn start(plan: Arc<Plan>) -> Result<Self> {
        let view = plan.view.clone();
        let (sender, batches) = sync_channel(1);
        let (wanted, unwanted) = oneshot::channel();
        let drive = move || {
            let mut runtime = Builder::new_multi_thread();
            runtime.worker_threads(plan.view.threads()).thread_stack_size(STACK_BYTES);
            let runtime = runtime.build().map_err(cannot_start_threads)?;
            let run = Box::pin(async {
                let mut stream = execute_stream(plan.physical().await?, plan.state.task_ctx())?;
                while let Some(batch) = stream.try_next().await? {
                    if batch.num_rows() > 0 && sender.send(conform(&batch, &plan.schema)?).is_err()
                    {
                        break;
                    }
                }
                Ok(())
            });
            match runtime.block_on(select(run, unwanted)) {
                Either::Left((end, _)) => end.map_err(from_engine),
                Either::Right(_) => Ok(()),
            }
        };
        let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn(drive);
        let thread = thread.map_err(cannot_start_threads)?;
        Ok(Self { view, driver: Some(Driver { batches, wanted, thread }) })
    }

    /// Waits until the work has let go of its temporary files and of the commit, and says how it
    /// ended.
    fn stop(&mut self) -> Result<()> {
        let Some(Driver { batches, wanted, thread }) = self.driver.take() else { return Ok(()) };
        drop((batches, wanted));
        thread.join().map_err(from_panic)?
    }
}

fn conform(batch: &RecordBatch, schema: &SchemaRef) -> EngineResult<RecordBatch> {
    let strictly = CastOptions { safe: false, ..CastOptions::default() };
    let cast = |(array, field): (&ArrayRef, &FieldRef)| {
        let array = match zone_of(field.data_type()) {
            Some(_) => array.clone(),
            None => wall_times(array)?,
        };
        Ok(cast_with_options(&array, field.data_type(), &strictly)?)
    };
    let columns = batch.columns().iter().zip(schema.fields()).map(cast);
    Ok(RecordBatch::try_new(schema.clone(), columns.collect::<EngineResult<_>>()?)?)
}

impl Iterator for Execution {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let received = self.driver.as_ref()?.batches.recv_timeout(ASK_TO_CANCEL_EVERY);
            if let Err(cancelled) = self.view.check_cancelled() {
                _ = self.stop();
                return Some(Err(cancelled));
            }
            match received {
                Ok(batch) => return Some(Ok(batch)),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return self.stop().err().map(Err),
            }
        }
    }
}

impl Drop for Execution {
    fn drop(&mut self) {
        _ = self.stop();
    }
}
