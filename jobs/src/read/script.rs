//! The SQL that keeps a history table on another engine.

use zstore::{Dialect, Result, Script};

use crate::request::request;
use crate::settings::{SpellingSettings, set};
use crate::{Request, Session};

request! {
    /// Print the DDL and the daily job that keep a history table on Spark or MySQL
    #[command(after_help = "\
The first lines of the script say how to run it.

Example:
  zstore script customers --dialect spark --snapshot > customers.sql
  spark-sql -d date=2024-05-11 -f customers.sql")]
    pub struct ScriptRequest {
        /// The history table whose columns and options to take
        pub table: String,
        /// The engine; mysql is also for MariaDB
        #[arg(long, required = true, value_parser = crate::parse::choice::<Dialect>())]
        pub dialect: Option<Dialect>,
        /// Each day's input is the whole table, so the keys that it lacks are deleted
        #[arg(long)]
        pub snapshot: bool,
        /// The table's name on the engine [default: TABLE]
        #[arg(long)]
        pub name: Option<String>,
        #[command(flatten)]
        pub spelling: SpellingSettings,
    }
    rules [Required("dialect")]
}

impl ScriptRequest {
    /// The SQL.
    pub fn run(&self, session: &Session) -> Result<String> {
        self.check()?;
        let dialect = self.dialect.expect("the rules ask for a dialect");
        let script = if self.snapshot { Script::snapshot } else { Script::increment }(dialect);
        let script = set(script, self.name.as_ref(), Script::name);
        session.view()?.history(&self.table)?.script(script.spelling(self.spelling.spelling()))
    }
}
