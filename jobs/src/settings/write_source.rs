//! Where the rows of a write come from.

use zstore::{Filter, Input, Result};

use super::check_one_origin;
use crate::Session;
use crate::request::request;
use crate::settings::{
    DATABASE_OPTIONS, FILE_OPTIONS, FromTableSettings, NullSettings, SourceSettings, set, switch,
};
use crate::sql;

request! {
    /// The source of a write.
    #[command(mut_arg("sources", |sources| {
        sources.required(false).required_unless_present_any(["from_table", "sql"])
    }))]
    pub struct WriteSourceSettings {
        #[command(flatten)]
        pub source: SourceSettings,
        #[command(flatten)]
        pub table: FromTableSettings,
        /// Or read this query's rows (cargo feature sql)
        #[arg(long, value_name = "QUERY", allow_hyphen_values = true)]
        pub sql: Option<String>,
        /// Add unknown columns to the table
        #[arg(long)]
        pub add_columns: bool,
        /// Only the source's rows that meet a SQL condition
        #[arg(long, value_name = "CONDITION", allow_hyphen_values = true)]
        pub r#where: Option<Filter>,
        #[command(flatten)]
        pub null: NullSettings,
    }
    rules [
        Conflicts("sql", FILE_OPTIONS),
        Conflicts("sql", DATABASE_OPTIONS),
        Conflicts("sql", &["from_table"]),
    ]
}

impl WriteSourceSettings {
    /// Opens the source, or takes the `supplied` rows. `null` is the input's share of that setting.
    pub(crate) fn open(
        &self,
        session: &Session,
        null: &NullSettings,
        supplied: Option<Input>,
    ) -> Result<Input> {
        check_one_origin(self, supplied.is_some())?;
        let other = match (supplied, self.table.named(null)?, &self.sql) {
            (Some(rows), ..) => null.refuse_for("a supplied input").map(|()| Some(rows))?,
            (_, Some((table, partitions)), _) => Some(Input::table(table, partitions)),
            (.., Some(query)) => Some(null.refuse_for("a query").and_then(|()| sql::input(query))?),
            _ => None,
        };
        Ok(self.for_write(session, self.source.open(session, null, other)?))
    }

    /// Dates each file by its path.
    pub(crate) fn open_dated(&self, session: &Session, null: &NullSettings) -> Result<Input> {
        check_one_origin(self, false)?;
        Ok(self.for_write(session, self.source.open_dated(session, null)?))
    }

    /// Opens the sources as a log of messages.
    pub(crate) fn open_messages(&self, session: &Session, null: &NullSettings) -> Result<Input> {
        check_one_origin(self, false)?;
        Ok(self.for_write(session, self.source.open_messages(session, null)?))
    }

    /// Adds what only a write can say of its input.
    fn for_write(&self, session: &Session, input: Input) -> Input {
        let input = input.warnings(session.warnings());
        let input = set(input, self.r#where.clone(), Input::filter);
        switch(input, self.add_columns, Input::add_columns)
    }
}
