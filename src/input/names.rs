//! Which column of each source goes by which name.

use std::collections::{HashMap, HashSet};

use zstore_storage::message;

use super::{Input, Source};
use crate::remedies::EXCLUDE;
use crate::values::{clean_name, fold_name, same_name, words_of};
use crate::{Error, Reason, Result};

/// The final names of one source's columns: by position, renamed, or left out.
#[derive(Clone, Default)]
pub(super) struct SourceNames {
    /// Each name with its column, in order.
    pub listed: Vec<(String, usize)>,
    /// Each column by its folded name.
    pub index: HashMap<String, usize>,
    /// The same for the columns that are left out, which only a filter reads.
    pub excluded: HashMap<String, usize>,
}

impl SourceNames {
    /// `by_position` names the columns of a source that has no header.
    pub fn new(input: &Input, source: &dyn Source, by_position: &[String]) -> Result<Self> {
        let schema = source.schema();
        let is_excluded = |name: &str| input.excluded.iter().any(|e| same_name(e, name));
        let given = |at: usize| match clean_name(schema.field(at).name()) {
            "" => format!("column{}", at + 1),
            name => input.renamed(name).into(),
        };
        let columns = 0..schema.fields().len();
        let named: Vec<_> = columns.clone().filter(|&at| source.is_named(at)).map(given).collect();
        let mut positions =
            by_position.iter().filter(|name| !named.iter().any(|n| same_name(n, name)));
        let mut names = Self::default();
        for at in columns {
            if is_excluded(schema.field(at).name()) {
                names.excluded.insert(fold_name(&given(at)), at);
                continue;
            }
            let position = if source.is_named(at) { None } else { positions.next() };
            let name = position.cloned().unwrap_or_else(|| given(at));
            if is_excluded(&name) {
                names.excluded.insert(fold_name(&name), at);
            } else if names.index.insert(fold_name(&name), at).is_none() {
                names.listed.push((name, at));
            } else {
                let error = Error::refused(message!(
                    source.name(),
                    " has two columns called `{name}`; give them different names, or leave them out with ",
                    EXCLUDE
                ));
                return Err(error
                    .because(Reason::Duplicate)
                    .in_source(source.name())
                    .in_column(name));
            }
        }
        Ok(names)
    }

    /// Calls `Last Seen` by the `known` name `last_seen`, where each could mean no other.
    pub fn adopt(&mut self, known: &[&str]) {
        let mut exact = HashSet::new();
        let mut lacking: HashMap<String, Vec<&str>> = HashMap::new();
        for &name in known {
            if exact.insert(fold_name(name)) && !self.index.contains_key(&fold_name(name)) {
                lacking.entry(words_of(name)).or_default().push(name);
            }
        }
        if lacking.is_empty() {
            return;
        }
        let mut unknown: HashMap<String, Vec<&mut (String, usize)>> = HashMap::new();
        for own in self.listed.iter_mut().filter(|own| !exact.contains(&fold_name(&own.0))) {
            unknown.entry(words_of(&own.0)).or_default().push(own);
        }
        for (words, mut alike) in unknown {
            if let ([(name, at)], Some([known])) =
                (&mut alike[..], lacking.get(&words).map(Vec::as_slice))
            {
                self.index.remove(&fold_name(name));
                self.index.insert(fold_name(known), *at);
                *name = known.to_string();
            }
        }
    }
}
