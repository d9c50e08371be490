//! Changing a table's columns or options.

use zstore::plumbing::message;
use zstore::{Alter, Column, Error, Input, Result, Value};

use super::refuse_rows;
use crate::remedies::{DEFAULT, YES};
use crate::request::{Columns, Percent, request};
use crate::settings::{SpellingSettings, set};
use crate::{Prepared, Request, Session, Summary, WriteRequest};

/// The options that each change something.
const CHANGES: &[&str] = &[
    "drop",
    "rename",
    "type",
    "add",
    "untracked",
    "rename_to",
    "max_deletes",
    "max_updates",
    "shards",
    "time_zone",
    "start_column",
    "end_column",
    "open_end",
    "inclusive_end",
];

request! {
    /// Change a table's columns, options or name
    #[command(
        group = clap::ArgGroup::new("change").required(true).multiple(true).args(CHANGES),
        override_usage = "zstore alter <TABLE> <OPTION>...",
        after_help = "\
Several changes make one commit, and apply in the order of this list.

Example:
  zstore alter customers --add email:string --rename tel=phone
  zstore alter customers --drop fax --yes
  zstore alter customers --add country:string --default NO
  zstore alter customers --rename-to clients"
    )]
    pub struct AlterRequest {
        /// The table
        pub table: String,
        /// Drop columns and their history; needs --yes
        #[arg(long, value_name = "COLS", value_delimiter = ',')]
        pub drop: Vec<String>,
        /// Rename a column
        #[arg(long, value_name = "OLD=NEW", value_parser = crate::parse::pair)]
        pub rename: Vec<(String, String)>,
        /// Widen a column, where no value loses anything
        #[arg(long, value_name = "COL:TYPE")]
        pub r#type: Vec<Columns>,
        /// Add a column, which is NULL in older rows
        #[arg(long, value_name = "COL:TYPE")]
        pub add: Vec<Columns>,
        /// Write this into the older rows instead; one for each added column, and \N is NULL
        #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
        #[arg(value_parser = crate::parse::value)]
        pub default: Vec<Value>,
        /// Keep only the latest values of these columns too; needs --yes
        #[arg(long, value_name = "COLS", value_delimiter = ',')]
        pub untracked: Vec<String>,
        /// Refuse any load that deletes more of the keys than this, such as 20%
        #[arg(long, value_name = "PERCENT")]
        pub max_deletes: Option<Percent>,
        /// Refuse any load that updates more of them than this
        #[arg(long, value_name = "PERCENT")]
        pub max_updates: Option<Percent>,
        /// Rewrite the table into this many shards
        #[arg(long, value_name = "N")]
        pub shards: Option<u32>,
        /// Give the table its zone, and hold its own times as instants
        #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
        pub time_zone: Option<String>,
        /// Give the table another name
        #[arg(long, value_name = "NAME")]
        pub rename_to: Option<String>,
        /// Agree to lose history
        #[arg(long)]
        pub yes: bool,
        #[command(flatten)]
        pub spelling: SpellingSettings,
    }
    rules [AnyOf(CHANGES), Requires("default", "add")]
}

impl WriteRequest for AlterRequest {
    fn prepare<'a>(
        &'a self,
        session: &'a Session,
        supplied: Option<Input>,
    ) -> Result<Prepared<'a>> {
        self.check()?;
        refuse_rows(supplied)?;
        let lost = [self.drop.as_slice(), &self.untracked].concat();
        if !lost.is_empty() && !self.yes {
            let lost = lost.join("`, `");
            return Err(Error::usage(message!(
                "this discards the history of `{lost}`, and merges the versions that then no longer \
                 differ; add ",
                YES,
                " to go ahead"
            )));
        }
        let (added, defaults) = (self.added().count(), self.default.len());
        if defaults > 0 && defaults != added {
            return Err(Error::usage(message!(
                "give one ",
                DEFAULT,
                " for each added column, in their order and with \\N for NULL: {added}, not {defaults}"
            )));
        }
        Ok(Prepared::new(session, move |txn| {
            txn.alter(&self.table, self.alter())?;
            self.rename_to.iter().try_for_each(|name| txn.rename_table(&self.table, name))?;
            Ok(Summary::new(&self.table).did("altered").if_unchanged("nothing to change"))
        }))
    }
}

impl AlterRequest {
    fn added(&self) -> impl Iterator<Item = Column> {
        self.add.iter().flat_map(|list| list.0.clone())
    }

    fn alter(&self) -> Alter {
        let alter = self.drop.iter().fold(Alter::new(), Alter::drop_column);
        let alter =
            self.rename.iter().fold(alter, |alter, (old, new)| alter.rename_column(old, new));
        let retype = |alter: Alter, to: &Column| alter.change_type(to.name(), to.column_type());
        let alter = self.r#type.iter().flat_map(|list| &list.0).fold(alter, retype);
        let defaults = self.default.iter().chain(std::iter::repeat(&Value::Null));
        let add = |alter: Alter, (column, default)| alter.add_column_with_default(column, default);
        let alter = self.added().zip(defaults).fold(alter, add);
        let alter = set(alter, self.max_deletes.map(f64::from), Alter::max_deletes);
        let alter = set(alter, self.max_updates.map(f64::from), Alter::max_updates);
        let alter = set(alter, self.shards, Alter::shards);
        let alter = set(alter, self.time_zone.as_ref(), Alter::time_zone);
        alter.untrack(&self.untracked).spelling(self.spelling.spelling())
    }
}
