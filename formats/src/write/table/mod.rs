//! Aligned columns for a terminal.
//!
//! A table that is too wide has its long text shortened. If that is not enough, each row becomes a
//! block of named values (`records`), in which nothing is cut.

mod records;

use std::io::Write;
use std::iter;

use arrow_array::RecordBatch;
use arrow_schema::{DataType, Schema};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use self::records::Records;
use super::text::text_columns;
use super::{Emphasis, Encoder, Failure, Sink, WriteOptions};

/// Rows are printed this many at a time, or sooner if they are long. The first set the widths.
const PAGE_ROWS: usize = 1000;
const PAGE_BYTES: usize = 4 << 20;
/// A column is not shortened below this: records say more than a table of ellipses.
const MIN_SHORTENED_WIDTH: usize = 16;
const GAP: usize = 2;

pub(super) struct Table<'a> {
    sink: Sink<'a>,
    columns: Vec<Column>,
    null: String,
    color: bool,
    terminal_width: Option<usize>,
    /// Text is not shortened below this.
    least_cap: usize,
    header: Vec<StyledText>,
    /// Rows that wait to be printed.
    page: Vec<Vec<StyledText>>,
    page_bytes: usize,
    shape: Shape,
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Undecided,
    Columns,
    Records,
}

struct Column {
    is_number: bool,
    is_text: bool,
    /// Of its widest cell so far, and of the widest emphasized one, which is never cut.
    widest: usize,
    least: usize,
    width: usize,
}

struct StyledText {
    text: String,
    style: Style,
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Plain,
    Header,
    Faint,
    Emphasized,
}

impl<'a> Table<'a> {
    pub fn new(sink: Sink<'a>, schema: &Schema, options: &WriteOptions) -> Self {
        let fields = schema.fields().iter();
        let header =
            fields.clone().map(|f| StyledText { text: escape(f.name()), style: Style::Header });
        let columns = fields.map(|field| Column {
            is_number: field.data_type().is_numeric(),
            is_text: matches!(field.data_type(), DataType::Utf8 | DataType::Binary),
            widest: 0,
            least: 0,
            width: 0,
        });
        Self {
            sink,
            columns: columns.collect(),
            null: escape(options.null.as_deref().unwrap_or("NULL")),
            color: options.color,
            terminal_width: options.width,
            least_cap: if options.has_whole_cells { usize::MAX } else { MIN_SHORTENED_WIDTH },
            header: header.collect(),
            page: Vec::new(),
            page_bytes: 0,
            shape: Shape::Undecided,
        }
    }

    fn print_page(&mut self) -> Result<(), Failure> {
        let page = std::mem::take(&mut self.page);
        self.page_bytes = 0;
        // A later page may widen a column, rather than cut a value or go ragged.
        for row in &page {
            for (cell, column) in row.iter().zip(&mut self.columns) {
                column.widest = column.widest.max(cell.text.width());
                if cell.style == Style::Emphasized {
                    column.least = column.least.max(cell.text.width());
                }
            }
        }
        let mut out = String::new();
        let fits = self.shape != Shape::Records && self.fit_terminal();
        match self.terminal_width.filter(|_| !fits) {
            Some(width) => {
                let widths = Vec::from_iter(self.columns.iter().map(|column| column.widest));
                let records = Records::new(&self.header, &widths, width, self.color);
                if page.is_empty() && self.shape == Shape::Undecided {
                    records.print(&Vec::from_iter(widths.iter().map(|_| faint(""))), &mut out);
                }
                page.iter().for_each(|row| records.print(row, &mut out));
                self.shape = Shape::Records;
            }
            None => {
                if std::mem::replace(&mut self.shape, Shape::Columns) == Shape::Undecided {
                    let rules = self.columns.iter().map(|column| faint(&"─".repeat(column.width)));
                    self.print_row(&self.header, &mut out);
                    self.print_row(&Vec::from_iter(rules), &mut out);
                }
                page.iter().for_each(|row| self.print_row(row, &mut out));
            }
        }
        Ok(self.sink.write_all(out.as_bytes())?)
    }

    /// Caps the text columns at the greatest width with which the table fits, if there is one.
    fn fit_terminal(&mut self) -> bool {
        let widths = |cap: usize| {
            self.columns.iter().zip(&self.header).map(move |(column, name)| {
                let cap = if column.is_text { cap.max(column.least) } else { usize::MAX };
                column.widest.min(cap).max(name.text.width())
            })
        };
        let cap = self.terminal_width.map_or(Some(usize::MAX), |available| {
            // One cell of the last gap is for the mark of emphasis.
            let fits = |cap| widths(cap).map(|own| own + GAP).sum::<usize>() < available + GAP;
            (self.least_cap..=available.max(self.least_cap)).rev().find(|&cap| fits(cap))
        });
        let Some(widths) = cap.map(|cap| Vec::from_iter(widths(cap))) else { return false };
        self.columns.iter_mut().zip(widths).for_each(|(column, width)| column.width = width);
        true
    }

    fn print_row(&self, row: &[StyledText], out: &mut String) {
        let mut line = Line::new(out, self.color);
        for (cell, column) in row.iter().zip(&self.columns) {
            let text = shorten(&cell.text, column.width);
            let before = if column.is_number { column.width - text.width() } else { 0 };
            line.spaces += before;
            line.push(&text, cell.style, column.width - before);
        }
        line.end();
    }
}

fn faint(text: &str) -> StyledText {
    StyledText { text: text.into(), style: Style::Faint }
}

/// A line of cells with gaps between them.
struct Line<'a> {
    out: &'a mut String,
    color: bool,
    /// Spaces are owed until something follows them, so that no line ends in any.
    spaces: usize,
}

impl<'a> Line<'a> {
    fn new(out: &'a mut String, color: bool) -> Self {
        Self { out, color, spaces: 0 }
    }

    fn push(&mut self, text: &str, style: Style, width: usize) {
        if !text.is_empty() {
            self.out.extend(iter::repeat_n(' ', std::mem::take(&mut self.spaces)));
        }
        self.spaces += width.saturating_sub(text.width()) + GAP;
        match (self.color, style) {
            _ if text.is_empty() => {}
            (true, Style::Header) => self.out.extend(["\x1b[1m", text, "\x1b[0m"]),
            (true, Style::Faint) => self.out.extend(["\x1b[2m", text, "\x1b[0m"]),
            (true, Style::Emphasized) => self.out.extend(["\x1b[1;33m", text, "\x1b[0m"]),
            (false, Style::Emphasized) => {
                self.out.extend([text, "*"]);
                self.spaces -= 1;
            }
            _ => self.out.push_str(text),
        }
    }

    fn end(self) {
        self.out.push('\n');
    }
}

impl Encoder for Table<'_> {
    fn write(&mut self, batch: &RecordBatch, emphasis: Emphasis<'_>) -> Result<(), Failure> {
        let columns = text_columns(batch.columns())?;
        let mut bytes = Vec::new();
        for row in 0..batch.num_rows() {
            let cells = columns.iter().enumerate().map(|(index, column)| {
                let (text, style) = if column.is_null(row) {
                    (self.null.clone(), Style::Faint)
                } else {
                    bytes.clear();
                    column.write(row, &mut bytes);
                    let text = escape(&String::from_utf8_lossy(&bytes));
                    let is_unclear = text.trim().is_empty() || text == self.null;
                    (if is_unclear { format!("\"{text}\"") } else { text }, Style::Plain)
                };
                self.page_bytes += text.len() + size_of::<StyledText>();
                StyledText {
                    text,
                    style: if emphasis(row, index) { Style::Emphasized } else { style },
                }
            });
            self.page.push(cells.collect());
            if self.page.len() >= PAGE_ROWS || self.page_bytes > PAGE_BYTES {
                self.print_page()?;
            }
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<(), Failure> {
        self.print_page()?;
        Ok(self.sink.flush()?)
    }
}

/// Spells out what would move the cursor, command the terminal or reorder the line.
fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        let is_layout = matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if character.is_control() || is_layout {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

fn shorten(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    format!("{}…", start_within(text, width - 1))
}

/// The longest start of `text` that takes `width` places at most.
fn start_within(text: &str, width: usize) -> &str {
    let mut used = 0;
    let past = text.char_indices().find(|(_, character)| {
        used += character.width().unwrap_or(0);
        used > width
    });
    let mut start = &text[..past.map_or(text.len(), |(at, _)| at)];
    // Some sequences, such as a symbol that is to be drawn as an emoji, are wider than their parts.
    while start.width() > width {
        start = &start[..start.char_indices().next_back().map_or(0, |(at, _)| at)];
    }
    start
}
