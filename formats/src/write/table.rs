//! Aligned columns for a terminal.

use std::io::Write;
use std::iter;

use arrow_array::RecordBatch;
use arrow_schema::{DataType, Schema};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::text::text_columns;
use super::{Emphasis, Encoder, Failure, Sink, WriteOptions};

/// Rows are printed this many at a time, or sooner if they are long. The first set the widths.
const PAGE_ROWS: usize = 1000;
const PAGE_BYTES: usize = 4 << 20;
/// A column is not shortened below this: a table that wraps says more than one of ellipses.
const MIN_SHORTENED_WIDTH: usize = 16;
const GAP: usize = 2;

pub(super) struct Table<'a> {
    sink: Sink<'a>,
    columns: Vec<Column>,
    null: String,
    color: bool,
    terminal_width: Option<usize>,
    /// Rows that wait to be printed; at first the header.
    page: Vec<Vec<StyledText>>,
    page_bytes: usize,
    has_printed: bool,
}

struct Column {
    is_number: bool,
    is_text: bool,
    width: usize,
    is_shortened: bool,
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
            width: 0,
            is_shortened: false,
        });
        Self {
            sink,
            columns: columns.collect(),
            null: escape(options.null.as_deref().unwrap_or("NULL")),
            color: options.color,
            terminal_width: options.width,
            page: vec![header.collect()],
            page_bytes: 0,
            has_printed: false,
        }
    }

    fn print_page(&mut self) -> Result<(), Failure> {
        // A later page may widen a column, rather than cut a value or go ragged.
        for (index, column) in self.columns.iter_mut().enumerate() {
            if !column.is_shortened {
                let widths = self.page.iter().map(|row| row[index].text.width());
                column.width = widths.fold(column.width, usize::max);
            }
        }
        if !std::mem::replace(&mut self.has_printed, true) {
            self.fit_terminal();
            let rule = |column: &Column| StyledText {
                text: "─".repeat(column.width),
                style: Style::Faint,
            };
            self.page.insert(1, self.columns.iter().map(rule).collect());
        }
        let mut out = String::new();
        for row in std::mem::take(&mut self.page) {
            self.print_row(&row, &mut out);
        }
        self.page_bytes = 0;
        Ok(self.sink.write_all(out.as_bytes())?)
    }

    /// Caps the text columns at the greatest width with which the table fits.
    fn fit_terminal(&mut self) {
        let Some(available) = self.terminal_width else { return };
        let total = |cap: usize| -> usize {
            let width = |c: &Column| GAP + if c.is_text { c.width.min(cap) } else { c.width };
            self.columns.iter().map(width).sum()
        };
        // One cell of the last gap is for the mark of emphasis.
        let mut caps = (MIN_SHORTENED_WIDTH..=available).rev();
        let cap = caps.find(|&cap| total(cap) < available + GAP).unwrap_or(MIN_SHORTENED_WIDTH);
        for column in self.columns.iter_mut().filter(|c| c.is_text && c.width > cap) {
            (column.width, column.is_shortened) = (cap, true);
        }
    }

    fn print_row(&self, row: &[StyledText], out: &mut String) {
        // Spaces are owed until something follows them, so that no line ends in any.
        let mut spaces = 0;
        for (cell, column) in row.iter().zip(&self.columns) {
            let text = shorten(&cell.text, column.width);
            let padding = column.width.saturating_sub(text.width());
            let (before, after) = if column.is_number { (padding, 0) } else { (0, padding) };
            out.extend(iter::repeat_n(' ', spaces + before));
            spaces = after + GAP;
            match (self.color, cell.style) {
                (true, Style::Header) => out.extend(["\x1b[1m", &text, "\x1b[0m"]),
                (true, Style::Faint) => out.extend(["\x1b[2m", &text, "\x1b[0m"]),
                (true, Style::Emphasized) => out.extend(["\x1b[1;33m", &text, "\x1b[0m"]),
                (false, Style::Emphasized) => {
                    out.extend([&text, "*"]);
                    spaces -= 1;
                }
                _ => out.push_str(&text),
            }
        }
        out.push('\n');
    }
}

impl Encoder for Table<'_> {
    fn write(&mut self, batch: &RecordBatch, emphasis: Emphasis<'_>) -> Result<(), Failure> {
        let columns = text_columns(batch)?;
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
            if self.page.len() > PAGE_ROWS || self.page_bytes > PAGE_BYTES {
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
    let mut used = 0;
    let fits = |character: &char| {
        used += character.width().unwrap_or(0);
        used < width
    };
    text.chars().take_while(fits).chain(['…']).collect()
}
