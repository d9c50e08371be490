//! Creating an empty table.

use zstore::{Input, Result, TableSpec};

use super::refuse_rows;
use crate::request::{Percent, request};
use crate::settings::{PartitionedTableSettings, TableSettings, set};
use crate::{Prepared, Request, Session, Summary, WriteRequest};

request! {
    /// Create an empty history table (with --key) or partitioned table
    #[command(
        mut_arg("schema", |schema| schema.required(true)),
        mut_arg("time_type", |time_type| time_type.help("date (default) or timestamp")),
        after_help = "\
Types: bool, int, float, decimal(P,S), string, binary, date, timestamp, or SQL's

Example:
  zstore create products --key id --schema 'id:int,price:decimal(12,2)'
  zstore create sales --schema id:int,amount:float,day:date --partition-by day"
    )]
    pub struct CreateRequest {
        /// The table's name
        pub table: String,
        /// Refuse any load that deletes more of the keys than this, such as 20%
        #[arg(long, value_name = "PERCENT")]
        pub max_deletes: Option<Percent>,
        /// Refuse any load that updates more of them than this
        #[arg(long, value_name = "PERCENT")]
        pub max_updates: Option<Percent>,
        #[command(flatten)]
        pub options: TableSettings,
        #[command(flatten)]
        pub partitioned: PartitionedTableSettings,
    }
    rules [Required("schema")]
}

impl WriteRequest for CreateRequest {
    fn prepare<'a>(
        &'a self,
        session: &'a Session,
        supplied: Option<Input>,
    ) -> Result<Prepared<'a>> {
        self.check()?;
        refuse_rows(supplied)?;
        let spec = self.partitioned.add_to(self.options.spec());
        let spec = set(spec, self.max_deletes.map(f64::from), TableSpec::max_deletes);
        let spec = set(spec, self.max_updates.map(f64::from), TableSpec::max_updates);
        let prepared = Prepared::new(session, move |txn| {
            // A write to a stage makes no commit either way.
            let is_old = session.settings().stage.is_some() && txn.tables()?.contains(&self.table);
            txn.create_table(&self.table, spec.clone())?;
            let outcome = if is_old { "exists already" } else { "created" };
            Ok(Summary::new(&self.table).did(outcome).if_unchanged("exists already"))
        });
        Ok(prepared.may_create_store())
    }
}
