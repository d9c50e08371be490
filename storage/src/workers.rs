//! The threads and the memory that an operation may use.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::Duration;

use crate::{Error, ErrorKind, Result};

const MEBIBYTE: usize = 1 << 20;

/// A thread pool and a memory budget. Every buffer's size derives from the budget here, so that
/// their sum stays within it; a budget of a few kilobytes makes blocks of a few rows.
#[derive(Clone, Debug)]
pub struct Workers {
    /// With none, each task runs at once on the thread that starts it.
    pool: Option<Arc<rayon::ThreadPool>>,
    memory_bytes: usize,
}

impl Workers {
    /// Starts `threads` threads; 0 starts one for each core.
    pub fn new(threads: usize, memory_bytes: usize) -> Result<Self> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            // Without a handler a panic aborts the process. With one, it closes the task's channel.
            .panic_handler(drop)
            .build()
            .map_err(|cause| Error::new(ErrorKind::Io, "cannot start threads").caused_by(cause))?;
        Ok(Self { pool: Some(Arc::new(pool)), memory_bytes })
    }

    /// Starts no threads, so that tasks reach the disk in the same order in every run.
    pub fn without_threads(memory_bytes: usize) -> Self {
        Self { pool: None, memory_bytes }
    }

    /// The same settings with threads of their own, for work that a thread of this pool waits for.
    pub fn apart(&self) -> Result<Self> {
        if self.pool.is_some() {
            Self::new(self.threads(), self.memory_bytes)
        } else {
            Ok(self.clone())
        }
    }

    /// The same threads with one of so many equal `shares` of the budget.
    pub(crate) fn share(&self, shares: usize) -> Self {
        Self { pool: self.pool.clone(), memory_bytes: self.memory_bytes / shares }
    }

    /// Runs `work` where its parallel iterators use this pool.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        match &self.pool {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }

    /// The number of threads.
    pub fn threads(&self) -> usize {
        self.pool.as_ref().map_or(1, |pool| pool.current_num_threads())
    }

    /// The whole budget.
    pub fn memory_bytes(&self) -> usize {
        self.memory_bytes
    }

    /// The size of the rows that one task handles.
    pub fn task_bytes(&self) -> usize {
        (self.memory_bytes / 128).clamp(1, 8 * MEBIBYTE)
    }

    /// The same for a task that merges parts of so many `columns`. It pays for each column of each
    /// part, however few rows it takes, so it is larger where few threads leave room in their queue.
    pub fn merge_bytes(&self, columns: usize) -> usize {
        const COLUMNS_PER_TASK: usize = 64;
        let (usual, room) = (self.task_bytes(), self.queue_bytes() / self.full_depth());
        (usual * columns / COLUMNS_PER_TASK).min(room).clamp(usual, usual * 4)
    }

    fn queue_bytes(&self) -> usize {
        self.memory_bytes / 10
    }

    /// With so many tasks queued, no thread waits for the next.
    fn full_depth(&self) -> usize {
        self.threads() * 2
    }

    /// The size of the rows that a scan decodes at once: small enough to be used while in cache.
    pub fn scan_bytes(&self) -> usize {
        self.task_bytes().min(4 * MEBIBYTE)
    }

    /// The size of a block before it is encoded, and of a batch of input.
    pub fn block_bytes(&self) -> usize {
        self.task_bytes() * 2
    }

    /// The size of the sorted runs that may stay in memory.
    pub(crate) fn held_bytes(&self) -> usize {
        self.memory_bytes / 5 * 2
    }

    /// A queue of tasks that each hold a few times `task_bytes`.
    pub fn pipeline<T>(&self, task_bytes: usize) -> Pipeline<T> {
        let depth = (self.queue_bytes() / task_bytes.max(1)).clamp(1, self.full_depth());
        Pipeline { pool: self.pool.clone(), pending: VecDeque::new(), depth }
    }

    /// Gives each item to `take` on this thread, while the pool makes the next one.
    pub fn read_ahead<T: Send>(
        &self,
        mut items: impl Iterator<Item = Result<T>> + Send,
        mut take: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let Some(pool) = &self.pool else { return items.try_for_each(|item| take(item?)) };
        let mut next = items.next();
        while let Some(item) = next.take().transpose()? {
            pool.in_place_scope(|scope| {
                scope.spawn(|_| next = items.next());
                take(item)
            })?;
        }
        Ok(())
    }

    /// Applies `work` to a few items ahead of the caller, and yields the results in order.
    /// The iterator ends after its first error.
    pub fn map<I, T, Items, Work>(
        &self,
        items: Items,
        work: Work,
    ) -> impl Iterator<Item = Result<T>> + use<I, T, Items, Work>
    where
        I: Send + 'static,
        T: Send + 'static,
        Items: Iterator<Item = Result<I>>,
        Work: Fn(I) -> Result<T> + Send + Sync + 'static,
    {
        let work = Arc::new(work);
        let mut running = Some((items.fuse(), self.pipeline(self.task_bytes())));
        std::iter::from_fn(move || {
            let (items, pipeline) = running.as_mut()?;
            while !pipeline.is_full()
                && let Some(item) = items.next()
            {
                let work = work.clone();
                pipeline.push(move || work(item?));
            }
            let result = pipeline.pop();
            if !matches!(result, Some(Ok(_))) {
                running = None;
            }
            result
        })
    }
}

/// Tasks that run in parallel and finish, for the caller, in the order they were pushed.
#[derive(Debug)]
pub struct Pipeline<T> {
    pool: Option<Arc<rayon::ThreadPool>>,
    pending: VecDeque<Receiver<Result<T>>>,
    depth: usize,
}

impl<T> Pipeline<T> {
    /// Whether the caller should [`pop`](Self::pop) before it pushes again.
    pub fn is_full(&self) -> bool {
        self.pending.len() >= self.depth
    }

    /// Starts a task.
    pub fn push(&mut self, task: impl FnOnce() -> Result<T> + Send + 'static)
    where
        T: Send + 'static,
    {
        let (sender, receiver) = sync_channel(1);
        // The receiver outlives the task, since dropping the pipeline waits for it.
        let task = move || drop(sender.send(task()));
        match &self.pool {
            Some(pool) => pool.spawn_fifo(task),
            None => task(),
        }
        self.pending.push_back(receiver);
    }

    /// Waits for the oldest task.
    ///
    /// A job of the pool must not wait for a task that runs parallel iterators: a thread that is
    /// idle inside that task may take up the job, and then neither can end.
    pub fn pop(&mut self) -> Option<Result<T>> {
        let receiver = self.pending.pop_front()?;
        let own_pool = self.pool.as_ref().filter(|pool| pool.current_thread_index().is_some());
        let result = if let Some(pool) = own_pool {
            // A thread of the pool must help, or a pool of one thread would wait for itself.
            loop {
                let idle = pool.yield_now() != Some(rayon::Yield::Executed);
                match receiver.recv_timeout(Duration::from_micros(if idle { 200 } else { 0 })) {
                    Ok(result) => break Some(result),
                    Err(RecvTimeoutError::Disconnected) => break None,
                    Err(RecvTimeoutError::Timeout) => {}
                }
            }
        } else {
            receiver.recv().ok()
        };
        let stopped = || Error::new(ErrorKind::Io, "a worker thread stopped; this is a bug");
        Some(result.unwrap_or_else(|| Err(stopped())))
    }
}

/// Tasks hold files and pins, which the caller expects to be free once it has dropped its handle.
impl<T> Drop for Pipeline<T> {
    fn drop(&mut self) {
        while self.pop().is_some() {}
    }
}
