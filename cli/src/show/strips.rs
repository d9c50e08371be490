//! A strip for each series, which tells real, filled and missing slots apart with or without color.

use console::{Alignment, measure_text_width, pad_str};
use indicatif::HumanCount;
use zstore::{Coverage, SeriesCoverage, SlotCounts, Value};
use zstore_jobs::text::escape;

const MOST_BINS: usize = 120;
const LEAST_CELLS: usize = 10;
/// A short window is drawn with several cells to a slot, up to this many.
const MOST_CELLS_PER_BIN: usize = 4;

pub struct Strips {
    pub width: usize,
    pub has_color: bool,
    pub null: String,
}

/// What a cell shows. The worst that it holds wins, so that one gap in a month can be seen.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    NotYet,
    Real,
    Filled,
    Missing,
    PartlyMissing,
}

impl Mark {
    const LEGEND: [(Self, &str); 4] = [
        (Self::Real, "real"),
        (Self::Filled, "filled"),
        (Self::PartlyMissing, "partly missing"),
        (Self::Missing, "missing"),
    ];

    fn of(bins: &[SlotCounts]) -> Self {
        let has = |count: fn(&SlotCounts) -> u64| bins.iter().any(|bin| count(bin) > 0);
        match (has(|bin| bin.real), has(|bin| bin.filled), has(|bin| bin.missing)) {
            (false, false, false) => Self::NotYet,
            (false, false, true) => Self::Missing,
            (_, _, true) => Self::PartlyMissing,
            (_, true, false) => Self::Filled,
            (true, false, false) => Self::Real,
        }
    }

    /// The character, and the code of its color.
    fn look(self) -> (&'static str, u8) {
        match self {
            Self::NotYet => (" ", 39),
            Self::Real => ("█", 32),
            Self::Filled => ("▒", 33),
            Self::PartlyMissing => ("▄", 31),
            Self::Missing => ("·", 31),
        }
    }
}

impl Strips {
    pub fn most_bins(&self) -> usize {
        self.width.clamp(LEAST_CELLS, MOST_BINS)
    }

    pub fn lines<'a>(&'a self, coverage: &'a Coverage) -> Box<dyn Iterator<Item = String> + 'a> {
        let Some(first) = coverage.series.first() else {
            return Box::new(std::iter::once("no series has a slot in this window".into()));
        };
        let widest = |text: &dyn Fn(&SeriesCoverage) -> String| {
            coverage.series.iter().map(|own| measure_text_width(&text(own))).max().unwrap_or(0)
        };
        let label_width = widest(&|own| self.label(own)).min(self.width / 3);
        let filled_width = widest(&|own| HumanCount(own.total.filled).to_string()).max(6);
        let missing_width = widest(&|own| HumanCount(own.total.missing).to_string()).max(7);
        let room = self
            .width
            .saturating_sub(label_width + filled_width + missing_width + 6)
            .max(LEAST_CELLS);
        let bins = first.bins.len();
        let cells = if bins > room { room } else { bins * (room / bins).min(MOST_CELLS_PER_BIN) };
        let line = move |label: &str, strip: &str, filled: &str, missing: &str| {
            let label = pad_str(label, label_width, Alignment::Left, Some("…"));
            let gutter = if label_width > 0 { "  " } else { "" };
            format!("{label}{gutter}{strip}  {filled:>filled_width$}  {missing:>missing_width$}")
        };

        let title = format!("{} to {}", coverage.from, coverage.to);
        let header =
            line("", &format!("├{}┤", "─".repeat(cells.saturating_sub(2))), "filled", "missing");
        let strips = coverage.series.iter().map(move |own| {
            let [filled, missing] =
                [own.total.filled, own.total.missing].map(|n| HumanCount(n).to_string());
            line(&self.label(own), &self.paint(&marks(&own.bins, cells)), &filled, &missing)
        });
        let legend = Mark::LEGEND.map(|(mark, name)| format!("{} {name}", self.paint(&[mark])));
        Box::new(
            [title, header].into_iter().chain(strips).chain([String::new(), legend.join("   ")]),
        )
    }

    fn label(&self, series: &SeriesCoverage) -> String {
        let text = |value: &Value| match value {
            Value::Null => escape(&self.null),
            value => escape(&value.to_string()),
        };
        series.values.iter().map(text).collect::<Vec<_>>().join(" ")
    }

    fn paint(&self, marks: &[Mark]) -> String {
        let paint = |run: &[Mark]| match run[0].look() {
            (text, color) if self.has_color => {
                format!("\x1b[{color}m{}\x1b[0m", text.repeat(run.len()))
            }
            (text, _) => text.repeat(run.len()),
        };
        marks.chunk_by(|a, b| a == b).map(paint).collect()
    }
}

/// Every bin shows in some cell, whether there are more cells or fewer.
fn marks(bins: &[SlotCounts], cells: usize) -> Vec<Mark> {
    let first = |cell: usize| cell * bins.len() / cells;
    (0..cells)
        .map(|cell| Mark::of(&bins[first(cell)..first(cell + 1).max(first(cell) + 1)]))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn strip(slots: &str, cells: usize) -> String {
        let bin = |slot| {
            let mut bin = SlotCounts::default();
            (bin.real, bin.filled, bin.missing) =
                ((slot == 'r').into(), (slot == 'f').into(), (slot == 'm').into());
            bin
        };
        let strips = Strips { width: 80, has_color: false, null: String::new() };
        strips.paint(&marks(&slots.chars().map(bin).collect::<Vec<_>>(), cells))
    }

    #[test]
    fn a_cell_shows_the_worst_that_it_holds() {
        assert_eq!(strip(" rfm", 8), "  ██▒▒··");
        assert_eq!(strip("   rrrrfrrmrmmm", 5), " █▒▄·");
    }
}
