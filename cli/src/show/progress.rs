//! The progress bar.

use std::io::{self, IsTerminal};
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressFinish, ProgressStyle};
use zstore::{Phase, Progress, StoreOptions};

use crate::interrupt;

/// Work that ends sooner shows no bar.
const DELAY: Duration = Duration::from_millis(500);

/// A bar on standard error, if that is a terminal. It holds nothing once it has stopped.
#[derive(Clone)]
pub struct ProgressBar(Arc<Mutex<Option<Running>>>);

struct Running {
    started: Instant,
    shown: Option<(Phase, indicatif::ProgressBar)>,
}

impl ProgressBar {
    pub fn new(is_wanted: bool) -> Self {
        let running = Running { started: Instant::now(), shown: None };
        Self(Arc::new(Mutex::new((is_wanted && io::stderr().is_terminal()).then_some(running))))
    }

    /// Shows the work of the store that `options` open, and stops it at Ctrl-C.
    pub fn follow(&self, options: StoreOptions) -> StoreOptions {
        let state = Arc::clone(&self.0);
        options.progress(move |progress| {
            if let Ok(Some(running)) = state.lock().as_deref_mut() {
                running.show(progress);
            }
            interrupt::check().map_or(ControlFlow::Break(()), ControlFlow::Continue)
        })
    }

    /// Clears the bar, which does not come back.
    pub fn stop(&self) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
    }
}

impl Running {
    fn show(&mut self, Progress { phase, done, total, .. }: Progress) {
        if self.started.elapsed() < DELAY {
            return;
        }
        if let (Phase::Computing, Some((_, bar))) = (phase, &self.shown) {
            return bar.tick();
        }
        self.shown.take_if(|(shown, bar)| (*shown, bar.length()) != (phase, total));
        let (_, bar) = self.shown.get_or_insert_with(|| (phase, bar(phase, total)));
        bar.set_position(done);
    }
}

fn bar(phase: Phase, total: Option<u64>) -> indicatif::ProgressBar {
    let template = match (total, phase) {
        (Some(_), _) => "{msg:15} [{wide_bar}] {percent:>3}%",
        (None, Phase::Scanning) => "{msg:15} {spinner} {human_pos} rows",
        (None, _) => "{msg:15} {spinner}",
    };
    let style = ProgressStyle::with_template(template).expect("the templates are valid");
    let bar = total.map_or_else(indicatif::ProgressBar::no_length, indicatif::ProgressBar::new);
    bar.with_style(style.progress_chars("=> "))
        .with_message(phase.to_string())
        .with_finish(ProgressFinish::AndClear)
}
