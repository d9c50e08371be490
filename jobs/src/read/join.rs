//! The point-in-time join.

use zstore::{Input, Result, Scan};
use zstore_formats::Format;

use crate::request::request;
use crate::settings::check_one_origin;
use crate::settings::{FromTableSettings, NullSettings, ReadSettings, SourceSettings, switch};
use crate::{Request, Session};

request! {
    /// Give each row of a file the version that was valid at its time
    #[command(
        mut_arg("sources", |sources| sources.required(false).required_unless_present("from_table")),
        after_help = "\
Rows keep their order, and get NULLs where no version was valid. --null is for both input and \
output.

Example:
  zstore join customers orders.csv --on customer_id --time-column ordered_at"
    )]
    pub struct JoinRequest {
        /// The history table
        pub table: String,
        /// The source's column of times
        #[arg(long, value_name = "COL")]
        pub time_column: String,
        /// The source's key columns [default: named as the table's]
        #[arg(long, value_name = "COLS", value_delimiter = ',')]
        pub on: Option<Vec<String>>,
        #[command(flatten)]
        pub read: ReadSettings,
        #[command(flatten)]
        pub source: SourceSettings,
        #[command(flatten)]
        pub from_table: FromTableSettings,
    }
}

impl JoinRequest {
    /// The joined rows, for output in `format`. Rows that are `supplied` take the place of the
    /// sources.
    pub fn run(&self, session: &Session, supplied: Option<Input>, format: Format) -> Result<Scan> {
        self.check()?;
        check_one_origin(self, supplied.is_some())?;
        let output = self.read.rows.output.written_file();
        output.iter().try_for_each(|file| self.source.check_spared_by(file))?;
        let [null, _] = self.nulls(format);
        let view = self.read.scan.commit.view(session)?;
        let table = view.history(&self.table)?;
        let other = match (supplied, self.from_table.named(&null)?) {
            (Some(rows), _) => null.refuse_for("a supplied input").map(|()| Some(rows))?,
            (None, named) => named.map(|(table, parts)| view.input(table, parts)).transpose()?,
        };
        let input = self.source.open(session, &null, other)?;
        let scan = match &self.on {
            Some(columns) => table.join_on(input, &self.time_column, columns)?,
            None => table.join(input, &self.time_column)?,
        };
        // The other formats have types, which text gets by inference.
        let is_plain_text = matches!(format, Format::Csv | Format::Tsv | Format::Table);
        Ok(self.read.scan.narrow(switch(scan, is_plain_text, Scan::input_as_written)))
    }

    /// The text of NULL for output in `format`, where that needs one.
    pub fn output_null(&self, format: Format) -> Option<String> {
        let [_, output] = self.nulls(format);
        output.written().map(String::from)
    }

    fn nulls(&self, format: Format) -> [NullSettings; 2] {
        self.read.rows.null.split(self.source.takes_null(), Some(format))
    }
}
