//! What every command is given: the global flags, and the session that they make.

use zstore::{Error, ErrorKind, Message, Result};
use zstore_jobs::settings::StoreSettings;
use zstore_jobs::{Session, Summary};

use crate::show::progress::ProgressBar;
use crate::show::terminal;
use crate::{exit, interrupt};

// The flags of every command, which may stand before or after it.
#[derive(clap::Args)]
#[command(next_help_heading = "Global options", next_display_order = 1000)]
pub struct GlobalFlags {
    /// Print summaries as JSON, and rows as JSON Lines
    #[arg(long, global = true, display_order = 998)]
    pub json: bool,
    /// Print no progress bar, and no summary but JSON
    #[arg(long, global = true, display_order = 999)]
    quiet: bool,
    #[command(flatten)]
    settings: StoreSettings,
}

pub struct App {
    pub json: bool,
    pub quiet: bool,
    pub session: Session,
    pub progress: ProgressBar,
}

impl App {
    pub fn new(GlobalFlags { json, quiet, settings }: GlobalFlags) -> Result<Self> {
        if let Some(threads) = settings.threads {
            // Output is encoded on the global pool, which otherwise starts at its first use.
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.0.get()).build_global();
            pool.map_err(|e| Error::new(ErrorKind::Io, "cannot start threads").caused_by(e))?;
        }
        let progress = ProgressBar::new(!quiet);
        let bar = progress.clone();
        let session = Session::new(settings)
            .configure(move |options| bar.follow(options))
            .spell_remedies(exit::spell)
            .on_warning(terminal::print_warning)
            .before_commit(interrupt::check);
        Ok(Self { json, quiet, session, progress })
    }

    /// Prints a warning on standard error, even with `--quiet`.
    fn warn(&self, message: &str) {
        self.progress.stop();
        terminal::print_warning(message);
    }

    /// Prints what a write did.
    pub fn report(&self, summary: &Summary) -> Result<()> {
        summary.warnings().iter().for_each(|warning| self.warn(&warning.spelled(exit::spell)));
        self.print_outcome(summary, &summary.text(), summary.is_dry_run())
    }

    /// Prints one or the other, for work that is done unless it `is_dry_run`.
    pub fn print_outcome(
        &self,
        json: &impl serde::Serialize,
        text: &Message,
        is_dry_run: bool,
    ) -> Result<()> {
        let text = text.spelled(exit::spell);
        let printed = match (self.json, self.quiet) {
            (true, _) => self.print_json(json),
            (false, true) => Ok(()),
            (false, false) => self.print(&text),
        };
        match printed {
            // A job that is told of a failure would run the write again.
            Err(error) if !is_dry_run && !exit::is_closed_pipe(&error) => {
                self.warn(&format!("{error:#}; the work is done: {text}"));
                Ok(())
            }
            printed => printed,
        }
    }

    pub fn print_json(&self, value: &impl serde::Serialize) -> Result<()> {
        self.print(&serde_json::to_string(value).expect("every key is a string"))
    }

    /// Prints `text` and a line end on standard output.
    pub fn print(&self, text: &str) -> Result<()> {
        self.progress.stop();
        terminal::print(format!("{text}\n").as_bytes())
    }
}

impl Drop for App {
    /// An error must not be printed into a bar's line.
    fn drop(&mut self) {
        self.progress.stop();
    }
}
