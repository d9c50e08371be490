//! Which options of a load go together, and which deserve a warning.

use zstore_storage::message;

use super::load::{Load, Timing};
use crate::history::History;
use crate::input::Header;
use crate::remedies::{
    ALLOW_MISSING, ALTER_MAX_DELETES, DELETE_VALUE, FROM, MAX_DELETES, MAX_UPDATES, ON_EMPTY,
    OP_COLUMN, PARTIAL, REJECTS, REPLACE, SCOPE, SNAPSHOT, TIME_COLUMN, TO, UNCHANGED,
};
use crate::table::{check_cap, check_percent};
use crate::{Error, Input, OnEmpty, Result};

impl Load {
    /// Among the options of a first load, the cap alone does not stay with the table.
    pub(super) fn warn_of_passing_cap(&self, history: &History, header: &Header) {
        if let Some(percent) = self.max_deletes
            && !history.stored.exists()
            && !self.sync.follows_source
            && history.options.max_deletes_percent.is_none()
        {
            let name = &history.stored.name;
            header.warn(message!(
                MAX_DELETES,
                " holds for this load only; to keep it for the table, run ",
                ALTER_MAX_DELETES.on(name).to(format!("{percent}%"))
            ));
        }
    }

    /// Refuses options that disagree on how much of the table, or of a row, the input states.
    fn check_extent(&self, input: &Input) -> Result<()> {
        let problem = if !self.scope.is_empty() && !self.is_snapshot {
            message!(SCOPE, " goes with ", SNAPSHOT, ": an increment says nothing of other keys")
        } else if self.is_snapshot && (self.is_partial || self.unchanged.is_some()) {
            let option = if self.is_partial { PARTIAL } else { UNCHANGED };
            message!(option, " cannot go with ", SNAPSHOT, ", which states whole rows")
        } else if self.is_partial && input.allow_missing {
            message!(
                PARTIAL,
                " keeps what the input lacks, and ",
                ALLOW_MISSING,
                " makes it NULL; give one of them"
            )
        } else {
            return Ok(());
        };
        Err(Error::usage(problem))
    }

    pub(super) fn check(&self, input: &Input) -> Result<()> {
        self.max_deletes.map(check_percent).transpose()?;
        self.max_updates.map(|percent| check_cap(MAX_UPDATES, percent)).transpose()?;
        self.check_extent(input)?;
        let is_dated = matches!(self.timing, Timing::Dated);
        let problem = if self.on_empty.is_some() && !self.is_snapshot && !self.replaces {
            message!(
                ON_EMPTY,
                " goes with ",
                SNAPSHOT,
                " or ",
                REPLACE,
                ": an increment with no rows changes nothing"
            )
        } else if is_dated && self.replaced_period.is_some() && self.on_empty == Some(OnEmpty::Keep)
        {
            message!(
                ON_EMPTY.to("keep"),
                " cannot keep a day that ",
                FROM,
                " and ",
                TO,
                " replace: leave out one of them"
            )
        } else if input.rejects.is_some() && self.is_snapshot {
            message!(
                REJECTS,
                " cannot go with ",
                SNAPSHOT,
                ", where a lost row would become a delete"
            )
        } else if !self.delete_values.is_empty() && self.op_column.is_none() {
            message!(DELETE_VALUE, " needs ", OP_COLUMN)
        } else if self.replaces && self.replaced_period.is_none() && self.time_column().is_some() {
            message!(
                REPLACE,
                " with ",
                if self.is_messages { message!("messages") } else { message!(TIME_COLUMN) },
                " needs the range to withdraw: give ",
                FROM,
                " and ",
                TO
            )
        } else if input.times.len() != if is_dated { input.sources.len() } else { 0 } {
            "a dated input and a dated load go together".into()
        } else {
            return Ok(());
        };
        Err(Error::usage(problem))
    }
}
