//! What a caller can say about input files.

use encoding_rs::Encoding;
use zstore::{Error, Remedy, Result};
use zstore_storage::message;

use super::TotalsRow;
use super::nulls::NullMarkers;
use crate::remedies::{
    ALLOW_SHORT_ROWS, BACKSLASHES, DELIMITER, ENCODING, INPUT_FORMAT, LOG_TABLE, NO_HEADER,
    NO_QUOTES, NULL, SHEET, SKIP_ROWS, TOTALS_ROW,
};
use crate::warnings::{Spell, Warnings};
use crate::{Backslashes, Format};

/// How to read files, where their names and content do not tell.
///
/// An option that applies to none of the files is refused.
///
/// ```
/// use zstore_formats::ReadOptions;
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("dump.txt");
/// std::fs::write(&path, "Artists in May\nid\tname\n1\t\"Weird Al\" Y\n2\t\\N\n")?;
/// let options = ReadOptions::new().skip_rows(1).no_quotes().null("\\N");
/// let sources = zstore_formats::open([&path], &options)?;
/// assert_eq!(sources[0].schema().field(1).name(), "name");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ReadOptions {
    pub(super) format: Option<Format>,
    pub(super) delimiter: Option<char>,
    pub(super) no_quotes: bool,
    pub(super) encoding: Option<String>,
    pub(super) sheet: Option<String>,
    pub(super) table: Option<String>,
    pub(super) no_header: bool,
    pub(super) skip_rows: Option<usize>,
    pub(super) totals_row: Option<TotalsRow>,
    pub(super) null: NullMarkers,
    pub(super) backslashes: Option<Backslashes>,
    pub(super) allow_short_rows: bool,
    pub(super) warnings: Option<Warnings>,
    pub(super) spell: Spell,
}

impl ReadOptions {
    /// Options that leave everything to the files.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads every file as this format.
    pub fn format(mut self, format: Format) -> Self {
        self.format = Some(format);
        self
    }

    /// The ASCII character between cells of delimited text.
    pub fn delimiter(mut self, delimiter: char) -> Self {
        self.delimiter = Some(delimiter);
        self
    }

    /// Reads every `"` in delimited text as part of its cell, as the dumps of MySQL and PostgreSQL
    /// need. By default a cell that starts with one is quoted.
    pub fn no_quotes(mut self) -> Self {
        self.no_quotes = true;
        self
    }

    /// The encoding of text that has no byte-order mark, such as `gbk`. The default is UTF-8.
    pub fn encoding(mut self, label: impl Into<String>) -> Self {
        self.encoding = Some(label.into());
        self
    }

    /// The sheet to read, for a workbook that has several.
    pub fn sheet(mut self, name: impl Into<String>) -> Self {
        self.sheet = Some(name.into());
        self
    }

    /// The table to read, where [messages](crate::open_messages) are of several: its name, alone or
    /// after its database or schema, as in `shop.orders`.
    pub fn table(mut self, name: impl Into<String>) -> Self {
        self.table = Some(name.into());
        self
    }

    /// Reads the first row as a row. Columns then match a table's by position.
    pub fn no_header(mut self) -> Self {
        self.no_header = true;
        self
    }

    /// The number of lines above the header, blank ones included. By default a title is found
    /// and skipped.
    pub fn skip_rows(mut self, lines: usize) -> Self {
        self.skip_rows = Some(lines);
        self
    }

    /// What to do with a last row that looks like totals. By default it is skipped where its
    /// numbers are the sums, and refused where that leaves a doubt.
    pub fn totals_row(mut self, choice: TotalsRow) -> Self {
        self.totals_row = Some(choice);
        self
    }

    /// What a backslash means in delimited text. By default it is text, and a file that looks like
    /// a dump with escapes is refused.
    pub fn backslashes(mut self, meaning: Backslashes) -> Self {
        self.backslashes = Some(meaning);
        self
    }

    /// The text that stands for NULL: in a cell, unless it is quoted, in a JSON value, and in a
    /// `col=value` folder. Each call adds one. By default an empty cell is NULL. So is `\N`, unless
    /// the only marker is the empty text.
    pub fn null(mut self, marker: impl Into<String>) -> Self {
        self.null.add(marker.into());
        self
    }

    /// Reads a row's missing last cells as NULL. By default such a row is refused.
    pub fn allow_short_rows(mut self) -> Self {
        self.allow_short_rows = true;
        self
    }

    /// Passes `sink` a note of what is skipped, such as a title or a row of totals, and of a header
    /// that looks like a row.
    pub fn warnings(mut self, sink: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.warnings = Some(Warnings::new(sink));
        self
    }

    /// How remedies are written in warnings and in the reasons of rejected rows. By default they
    /// are Rust's methods. An error keeps its own as [data](Error::remedies).
    pub fn spell_remedies(mut self, spell: fn(&Remedy) -> String) -> Self {
        self.spell = Spell(spell);
        self
    }

    /// Whether it is for the reader to find the header.
    pub(super) fn finds_header(&self) -> bool {
        self.skip_rows.is_none() && !self.no_header
    }

    pub(super) fn reads_escapes(&self) -> bool {
        self.backslashes == Some(Backslashes::Escapes)
    }

    pub(super) fn text_encoding(&self) -> Result<&'static Encoding> {
        let Some(label) = &self.encoding else { return Ok(encoding_rs::UTF_8) };
        Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
            Error::usage(message!(
                ENCODING.to(label),
                " is unknown; use a name such as gbk, big5, shift_jis, windows-1252 or utf-16le"
            ))
        })
    }

    /// Refuses what is wrong for any file, before a pipe is drained.
    pub(super) fn validate(&self) -> Result<()> {
        self.text_encoding()?;
        if self.delimiter.is_some_and(|c| !c.is_ascii() || matches!(c, '"' | '\n' | '\r')) {
            return Err(Error::usage(message!(
                DELIMITER,
                " must be one ASCII character, and no quote or line end"
            )));
        }
        Ok(())
    }

    pub(super) fn refuse_change_log(&self) -> Result<()> {
        self.format.filter(|format| format.is_change_log()).map_or(Ok(()), |format| {
            Err(Error::usage(message!(
                INPUT_FORMAT.to(format),
                " is a log of changes, which only a load can take, and with no time of its own"
            )))
        })
    }

    pub(super) fn check_used(&self, formats: &[Format], has_folder_columns: bool) -> Result<()> {
        use Format::{Canal, Csv, Debezium, Json, JsonLines, Maxwell, Tsv, Xlsx};
        let options: [(bool, Remedy, &[Format]); 11] = [
            (self.table.is_some(), LOG_TABLE, &[Debezium, Canal, Maxwell]),
            (self.no_quotes, NO_QUOTES, &[Csv, Tsv]),
            (self.delimiter.is_some(), DELIMITER, &[Csv, Tsv]),
            (self.allow_short_rows, ALLOW_SHORT_ROWS, &[Csv, Tsv]),
            (
                self.encoding.is_some(),
                ENCODING,
                &[Csv, Tsv, Json, JsonLines, Debezium, Canal, Maxwell],
            ),
            (self.sheet.is_some(), SHEET, &[Xlsx]),
            (self.no_header, NO_HEADER, &[Csv, Tsv, Xlsx]),
            (self.backslashes.is_some(), BACKSLASHES, &[Csv, Tsv]),
            (self.totals_row.is_some(), TOTALS_ROW, &[Csv, Tsv, Xlsx]),
            (self.skip_rows.is_some_and(|lines| lines > 0), SKIP_ROWS, &[Csv, Tsv, Xlsx]),
            (
                self.null.are_given() && !has_folder_columns,
                NULL,
                &[Csv, Tsv, Json, JsonLines, Xlsx],
            ),
        ];
        let Some(found) = formats.first() else { return Ok(()) };
        for (given, option, takers) in options {
            if given && !takers.iter().any(|taker| formats.contains(taker)) {
                return Err(Error::usage(message!(
                    option,
                    " does not apply to {found} input; leave it out"
                )));
            }
        }
        Ok(())
    }
}
