//! One key's rows of somebody's zipper table, as facts.

use super::columns::Extras;
use super::plan::WritePlan;
use super::stated::Stated;
use super::tally::Tally;
use crate::history::rule::Fact;
use crate::input::Places;
use crate::table::OPEN;

impl WritePlan {
    /// States a fact at each start, and an absence at each end where no other row starts.
    /// `rows` have their exclusive ends, and are in order of start, and then of the input.
    pub fn state_intervals(
        &self,
        stated: &mut Stated,
        extras: &Extras,
        rows: &[(u32, i64)],
        repair: bool,
        places: &Places,
        tally: &mut Tally,
    ) {
        let mut flaw = |problem: &str, rows: &[u32]| {
            tally.flaw_count += 1;
            if !repair && tally.flaws.len() < Tally::FLAWS_LISTED {
                let key = self.history.shape.name_key(&stated.input, rows[0] as usize);
                let at: Vec<_> = rows.iter().map(|&row| places.name(extras.place(row))).collect();
                tally.flaws.push(format!("key {key} {problem}: {}", at.join(" and ")));
            }
        };
        let mut kept: Vec<(u32, i64)> = Vec::with_capacity(rows.len());
        for &(row, end) in rows {
            let start = extras.time(row);
            if end < start {
                flaw("has a row that ends before it starts", &[row]);
            }
            if end <= start {
                continue;
            }
            if let Some(&(last, last_end)) = kept.last().filter(|(_, end)| *end > start) {
                let starts_together = extras.time(last) == start;
                let ends_together = last_end == end;
                if starts_together
                    && ends_together
                    && stated.same_values(&self.columns.values, last, row)
                {
                    continue;
                }
                let both_open = ends_together && end == OPEN;
                flaw(
                    if both_open { "has two open rows" } else { "has rows that overlap" },
                    &[last, row],
                );
                kept.pop_if(|_| starts_together);
            }
            kept.push((row, end));
        }
        tally.dropped += (rows.len() - kept.len()) as u64;

        for (at, &(row, end)) in kept.iter().enumerate() {
            let fact = Fact::plain(extras.time(row), Some(stated.new_row(row)));
            stated.facts.push(fact);
            if end < kept.get(at + 1).map_or(OPEN, |&(next, _)| extras.time(next)) {
                stated.facts.push(Fact::plain(end, None));
            }
        }
    }
}
