//! Running work without the GIL, while the caller's thread shows progress and watches for Ctrl-C.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{mem, panic};

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;
use zstore::{Error, ErrorKind, Phase, Progress, Result};
use zstore_jobs::settings::StoreSettings;
use zstore_jobs::{Session, Summary, passwords};

use crate::answer::{Answer, json};
use crate::errors::{self, OrRaise, spell};
use crate::input::Input;
use crate::requests::{self, Job};
use crate::rows::Rows;

const TICK: Duration = Duration::from_millis(50);
/// How long cancelled work that can no longer commit is waited for. It may be waiting for a lock.
const GRACE: Duration = Duration::from_secs(2);
/// As much as the command's main thread has.
const STACK_BYTES: usize = 8 << 20;

/// What the work and the caller's thread tell each other.
#[derive(Default)]
struct Watch {
    is_cancelled: AtomicBool,
    progress: Mutex<Option<Progress>>,
    warnings: Mutex<Vec<String>>,
    /// The options that have passwords in them.
    secrets: Mutex<Vec<String>>,
}

impl Watch {
    fn check(&self) -> Result<()> {
        match self.is_cancelled.load(Ordering::Relaxed) {
            true => Err(Error::new(ErrorKind::Cancelled, "cancelled")),
            false => Ok(()),
        }
    }

    fn advance(&self, progress: Progress) -> ControlFlow<()> {
        if progress.phase != Phase::Computing {
            *locked(&self.progress) = Some(progress);
        }
        self.check().map_or(ControlFlow::Break(()), ControlFlow::Continue)
    }

    fn note_secrets(&self, options: &Json) {
        match options {
            Json::String(word) if passwords::mask(word).is_some() => {
                locked(&self.secrets).push(word.clone());
            }
            Json::Array(items) => items.iter().for_each(|item| self.note_secrets(item)),
            Json::Object(items) => items.values().for_each(|item| self.note_secrets(item)),
            _ => {}
        }
    }

    fn hide(&self, text: &str) -> String {
        locked(&self.secrets).iter().fold(text.into(), |text, word| passwords::hide_in(&text, word))
    }
}

/// A store's settings, for one request or one transaction and for the rows that come of it.
#[pyclass(frozen, module = "zstore._native")]
#[derive(Clone)]
pub struct Call {
    pub session: Session,
    watch: Arc<Watch>,
    /// A `zstore._monitor.Monitor`.
    monitor: Arc<Py<PyAny>>,
}

#[pymethods]
impl Call {
    #[new]
    fn new(py: Python<'_>, settings: &str, monitor: Py<PyAny>) -> PyResult<Self> {
        let watch = Arc::<Watch>::default();
        watch.note_secrets(&parse(settings).or_raise(py)?);
        let (advanced, warned, asked) = (watch.clone(), watch.clone(), watch.clone());
        let session = Session::new(parse::<StoreSettings>(settings).or_raise(py)?)
            .configure(move |options| {
                let watch = advanced.clone();
                options.progress(move |progress| watch.advance(progress))
            })
            .spell_remedies(spell)
            .on_warning(move |warning| locked(&warned.warnings).push(warning.into()))
            .before_commit(move || asked.check());
        Ok(Self { session, watch, monitor: monitor.into() })
    }

    /// The same, whose reads are those of one of `count` parallel readers.
    fn share(&self, index: u32, count: u32) -> Self {
        Self { session: self.session.clone().share(index, count), ..self.clone() }
    }

    /// Runs a request. It returns rows, or JSON and perhaps its text for people.
    fn run(
        &self,
        py: Python<'_>,
        command: &str,
        options: String,
        input: Option<&Input>,
    ) -> PyResult<Py<PyAny>> {
        let (entry, session) = (requests::find(command).or_raise(py)?, self.session.clone());
        let supplied = input.map(Input::take).transpose().or_raise(py)?;
        self.note_secrets(&options);
        let work = move || (entry.run)(&options, Job { session: &session, supplied, txn: None });
        match self.attend(py, entry.is_write, work)? {
            Answer::Rows(origin) => Rows::new(self.clone(), *origin).into_py_any(py),
            Answer::Summary(summary) => {
                self.warn_of(py, &summary)?;
                report(&summary).into_py_any(py)
            }
            Answer::Data(json, text) => (json, text.map(|own| own.spelled(spell))).into_py_any(py),
        }
    }
}

impl Call {
    pub fn note_secrets(&self, options: &str) {
        self.watch.note_secrets(&parse(options).unwrap_or_default());
    }

    pub fn raise(&self, py: Python<'_>, error: &Error) -> PyErr {
        errors::exception(py, error, |text| self.watch.hide(text))
    }

    pub fn warn_of(&self, py: Python<'_>, summary: &Summary) -> PyResult<()> {
        summary.warnings().iter().try_for_each(|warning| self.warn(py, &warning.spelled(spell)))
    }

    fn warn(&self, py: Python<'_>, warning: &str) -> PyResult<()> {
        self.monitor.call_method1(py, "warn", (self.watch.hide(warning),)).map(drop)
    }

    /// Runs `work` on a pool of its own, since a child of `fork` has no threads in the global one.
    ///
    /// An exception in this thread cancels the work, and is raised once that has ended. Work that
    /// `may_be_left` changes nothing after it is cancelled, so it is waited for only briefly.
    pub fn attend<T: Send + 'static>(
        &self,
        py: Python<'_>,
        may_be_left: bool,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let threads = self.session.settings().threads.map_or(0, |threads| threads.0.get());
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES);
        let failed = |cause| Error::new(ErrorKind::Io, "cannot start threads").caused_by(cause);
        let pool = pool.build().map_err(failed).or_raise(py)?;
        let (sender, mut receiver) = mpsc::channel();
        pool.spawn(move || drop(sender.send(caught(work))));
        let outcome = self.follow(py, &mut receiver);
        if outcome.is_err() {
            self.cancel(py, &mut receiver, may_be_left);
        }
        self.monitor.call_method0(py, "finish")?;
        let (outcome, warnings) = (outcome?, mem::take(&mut *locked(&self.watch.warnings)));
        warnings.iter().try_for_each(|warning| self.warn(py, warning))?;
        outcome.map_err(|error| self.raise(py, &error))
    }

    fn follow<T: Send>(&self, py: Python<'_>, receiver: &mut Receiver<T>) -> PyResult<T> {
        loop {
            if let Some(outcome) = wait(py, receiver) {
                return Ok(outcome);
            }
            py.check_signals()?;
            let progress = *locked(&self.watch.progress);
            if let Some(Progress { phase, done, total, .. }) = progress {
                self.monitor.call_method1(py, "advance", (phase.to_string(), done, total))?;
            }
        }
    }

    /// A second Ctrl-C ends the wait for any work.
    fn cancel<T: Send>(&self, py: Python<'_>, receiver: &mut Receiver<T>, may_be_left: bool) {
        self.watch.is_cancelled.store(true, Ordering::Relaxed);
        let started = Instant::now();
        while wait(py, receiver).is_none() {
            if py.check_signals().is_err() || may_be_left && started.elapsed() > GRACE {
                return;
            }
        }
        // A scan can be read again.
        self.watch.is_cancelled.store(false, Ordering::Relaxed);
    }
}

fn wait<T: Send>(py: Python<'_>, receiver: &mut Receiver<T>) -> Option<T> {
    py.detach(move || match receiver.recv_timeout(TICK) {
        Ok(outcome) => Some(outcome),
        Err(RecvTimeoutError::Timeout) => None,
        Err(RecvTimeoutError::Disconnected) => unreachable!("the work always sends its outcome"),
    })
}

/// Turns a panic into an error. In a pool or a C callback, it would abort the interpreter.
pub fn caught<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(panic::AssertUnwindSafe(work)).unwrap_or_else(|_| {
        Err(Error::new(ErrorKind::Io, "this is a bug in zstore; please report it"))
    })
}

/// A summary as JSON, and as text for people.
pub type Report = (String, String);

pub fn report(summary: &Summary) -> Report {
    (json(summary), summary.text().spelled(spell))
}

pub fn parse<T: DeserializeOwned>(options: &str) -> Result<T> {
    serde_json::from_str(options).map_err(|error| {
        // The caller wrote keywords, and has never seen the JSON.
        let place = format!(" at line {} column {}", error.line(), error.column());
        Error::usage(error.to_string().trim_end_matches(&place))
    })
}

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
