//! Showing that the tests notice when any one line's sync or lock is taken out.

use std::collections::BTreeMap;

use zstore_storage::fs::Site;

use crate::Checked;

/// Each line that syncs or locks, and whether a check has failed without it.
#[derive(Default)]
pub struct Proofs(BTreeMap<Site, bool>);

impl Proofs {
    /// Notes a line, and says whether it still has to be shown to be needed.
    pub fn lacks(&mut self, site: Site) -> bool {
        !*self.0.entry(site).or_default()
    }

    /// Takes the outcome of a case that ran without the line.
    pub fn add(&mut self, site: Site, case: impl std::fmt::Display, outcome: Checked) {
        if let Err(problem) = outcome {
            let problem = problem.to_string();
            println!("without {site}: {case}: {}", problem.lines().next().unwrap_or_default());
            self.0.insert(site, true);
        }
    }

    pub fn assert_all_are_needed(&self) {
        println!("{} lines", self.0.len());
        let spare = self.0.iter().filter(|(_, is_needed)| !**is_needed);
        let spare = Vec::from_iter(spare.map(|(site, _)| site.to_string()));
        assert!(spare.is_empty(), "a test is missing, or the call is wasted: {spare:?}");
        assert!(self.0.len() > 20, "the disk no longer tells the lines apart");
    }
}
