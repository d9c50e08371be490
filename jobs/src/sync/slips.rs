//! Misspelt names of tables, which would let in the table or the columns that they should keep out.

use zstore::plumbing::{nearest, same_name};
use zstore::{Error, Reason};
use zstore_formats::DatabaseTable;

use super::plan::Plan;

/// A name in the settings that the database does not list, and the synced table that is like it.
pub(super) struct Slip {
    written: String,
    meant: String,
}

impl Plan {
    /// The slips among its exclusions and `sections`.
    pub fn find_slips(&self, sections: &[String], listed: &[DatabaseTable]) -> Vec<Slip> {
        let is_listed = |name: &str| listed.iter().any(|own| own.name == name);
        let slip = |written: &String| {
            let synced = self.loads.keys().map(String::as_str).filter(|own| is_listed(own));
            let meant = nearest(written, synced)?;
            // A section that is loaded may be a view's, whose name is often like its table's.
            let is_slip = !self.loads.contains_key(written) || same_name(written, meant);
            is_slip.then(|| Slip { written: written.clone(), meant: meant.into() })
        };
        self.excluded
            .iter()
            .chain(sections)
            .filter(|own| !is_listed(own))
            .filter_map(slip)
            .collect()
    }

    /// Refuses the tables that a slip would create. `kept` are the store's, whose names are no slips.
    pub fn refuse_slips(&self, kept: &[String]) -> Vec<(String, Error)> {
        let is_new = |own: &&Slip| !kept.contains(&own.written) && !kept.contains(&own.meant);
        let refusal = |Slip { written, meant }: &Slip| {
            let error = Error::refused(format!(
                "the settings name `{written}`, and the source has no such table; write `{meant}` \
                 if that is meant, or else take the name out"
            ));
            (meant.clone(), error.because(Reason::NotFound))
        };
        self.slips.iter().filter(is_new).map(refusal).collect()
    }
}
