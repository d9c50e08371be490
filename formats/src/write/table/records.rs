//! Rows as blocks of named values, for a terminal that is too narrow for their columns.

use unicode_width::UnicodeWidthStr;

use super::{GAP, Line, Style, StyledText, start_within};

/// Holds any one character.
const LEAST_WIDTH: usize = 2;
/// Between a value and the next name, besides the gap.
const GUTTER: usize = 1;

/// Puts as many fields on a line as fit, each in the same place in every record.
pub(super) struct Records<'a> {
    names: &'a [StyledText],
    /// For each place on a line, the widths of its names and of its values.
    places: Vec<[usize; 2]>,
    color: bool,
}

impl<'a> Records<'a> {
    /// `widths` are those of each column's widest value.
    pub fn new(names: &'a [StyledText], widths: &[usize], available: usize, color: bool) -> Self {
        let places = |count: usize| {
            let mut places = vec![[0, 0]; count];
            for (at, (name, &width)) in names.iter().zip(widths).enumerate() {
                let [names, values] = &mut places[at % count];
                (*names, *values) = (name.text.width().max(*names), width.max(*values));
            }
            places
        };
        let mut counts = (1..=names.len().min(available)).rev();
        // One place is kept for the mark of emphasis.
        let fitting = counts.find(|&count| total_width(&places(count)) < available);
        let places = fitting.map_or_else(
            || {
                let name = places(1)[0][0].min(available / 3).max(LEAST_WIDTH);
                vec![[name, available.saturating_sub(name + GAP + 1).max(LEAST_WIDTH)]]
            },
            places,
        );
        Self { names, places, color }
    }

    /// A rule, and then the fields. Text that is wider than its place goes on below.
    pub fn print(&self, row: &[StyledText], out: &mut String) {
        let mut rule = Line::new(out, self.color);
        rule.push(&"─".repeat(total_width(&self.places)), Style::Faint, 0);
        rule.end();
        let count = self.places.len();
        for (names, values) in self.names.chunks(count).zip(row.chunks(count)) {
            let cells = names.iter().zip(values).flat_map(|(name, value)| [name, value]);
            let mut rests = Vec::from_iter(cells.map(|cell| (cell.text.as_str(), cell.style)));
            while rests.iter().any(|(rest, _)| !rest.is_empty()) {
                let mut line = Line::new(out, self.color);
                for (at, (rest, style)) in rests.iter_mut().enumerate() {
                    let width = self.places[at / 2][at % 2];
                    line.push(take_line(rest, width), *style, width + GUTTER * (at % 2));
                }
                line.end();
            }
        }
    }
}

fn total_width(places: &[[usize; 2]]) -> usize {
    let each = places.iter().map(|[name, value]| name + GAP + value + GAP + GUTTER);
    each.sum::<usize>() - GAP - GUTTER
}

/// Takes what fits in `width` from the start of `rest`, and at least one character. It ends between
/// two words if it can, and their space starts the next line, where it shows.
fn take_line<'a>(rest: &mut &'a str, width: usize) -> &'a str {
    // Measuring all of a very long text for each of its lines would take quadratic time.
    let fits_whole = rest.len() <= width * 16 && rest.width() <= width;
    let mut length = if fits_whole { rest.len() } else { start_within(rest, width).len() };
    if length < rest.len() && !rest[length..].starts_with(' ') {
        length = rest[..length].rfind(' ').filter(|&at| at > length / 2).unwrap_or(length);
    }
    let line;
    (line, *rest) = rest.split_at(length.max(rest.chars().next().map_or(0, char::len_utf8)));
    line
}
