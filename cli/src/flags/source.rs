//! Where rows come from, and how they are read.

use std::path::PathBuf;

use zstore::{Error, Filter, Input, Result};
use zstore_formats::{DatabaseSource, Format, ReadOptions};

use super::database::{self, DatabaseFlags};
use super::{FromTableFlags, NullFlag, WrittenFile, parse, set, sql, switch};
use crate::show::terminal;

/// The sources, and then the flags that only files have.
pub(super) const FILE_FLAGS: [&str; 9] = [
    "paths",
    "input_format",
    "delimiter",
    "no_quotes",
    "encoding",
    "sheet",
    "no_header",
    "skip_rows",
    "allow_short_rows",
];

#[derive(clap::Args)]
#[command(next_help_heading = "Input")]
pub struct SourceFlags {
    /// Files (CSV, TSV, JSON, Parquet, Arrow, xlsx), folders of them, - for standard input, or a
    /// mysql://, postgres:// or sqlite:// URL
    #[arg(value_name = "SOURCE", required = true, help_heading = None)]
    paths: Vec<PathBuf>,
    /// csv, tsv, json, jsonl, parquet, arrow or xlsx
    #[arg(long, value_name = "FORMAT", ignore_case = true, hide_possible_values = true)]
    #[arg(value_parser = parse::format(|&format| format != Format::Table))]
    input_format: Option<Format>,
    /// What is between cells, such as ; or \t or \x01
    #[arg(long, value_name = "C", value_parser = parse::delimiter)]
    delimiter: Option<char>,
    /// Cells are never quoted: read " as text
    #[arg(long)]
    no_quotes: bool,
    /// For text that is not UTF-8, such as gbk
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// The sheet of a workbook that has several
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// There is no header: match columns by position
    #[arg(long)]
    no_header: bool,
    /// The number of lines above the header
    #[arg(long, value_name = "N")]
    skip_rows: Option<usize>,
    /// Such as %d/%m/%Y, epoch-s or epoch-ms
    #[arg(long, value_name = "PATTERN")]
    date_format: Option<String>,
    /// Read 1,5 as one and a half
    #[arg(long)]
    decimal_comma: bool,
    /// Read a column under another name; repeatable
    #[arg(long, value_name = "FROM=TO", value_parser = parse::pair)]
    rename: Vec<(String, String)>,
    /// Leave these columns out
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    exclude: Vec<String>,
    /// Read missing columns as NULL
    #[arg(long)]
    allow_missing: bool,
    /// Read a row's missing last cells as NULL
    #[arg(long)]
    allow_short_rows: bool,
    #[command(flatten)]
    database: DatabaseFlags,
}

impl SourceFlags {
    pub fn open(&self, null: &NullFlag) -> Result<Input> {
        let sources = match self.database.open(&self.paths, null)? {
            Some(database) => vec![Box::new(database) as _],
            None => zstore_formats::open(&self.paths, &self.options(null))?,
        };
        Ok(self.describe(Input::new(sources)))
    }

    /// Dates each file by its path.
    pub fn open_dated(&self, null: &NullFlag) -> Result<Input> {
        database::check_are_files(&self.paths)?;
        let sources = zstore_formats::open_dated(&self.paths, &self.options(null))?;
        Ok(self.describe(Input::dated(sources)))
    }

    /// Refuses to write over a source, or into a folder of them, where the next run would read it.
    pub fn check_spared_by(&self, written: &WrittenFile) -> Result<()> {
        self.paths.iter().try_for_each(|path| {
            let file = match path.to_str() {
                Some("-") => Some("/dev/stdin".into()),
                text => text.and_then(DatabaseSource::file_of),
            };
            written.check_spares("the source", file.as_ref().unwrap_or(path))
        })
    }

    /// Whether any source may need a text for NULL, as far as the arguments tell.
    pub fn takes_null(&self) -> bool {
        let format = |path| self.input_format.or_else(|| Format::from_path(path));
        let is_typed = |path| matches!(format(path), Some(Format::Parquet | Format::Arrow));
        !self.database.is_given() && !self.paths.iter().all(is_typed)
    }

    fn options(&self, null: &NullFlag) -> ReadOptions {
        let options =
            ReadOptions::new().warnings(terminal::print_warning).spell_remedies(crate::exit::spell);
        let options = switch(options, self.no_header, ReadOptions::no_header);
        let options = switch(options, self.no_quotes, ReadOptions::no_quotes);
        let options = switch(options, self.allow_short_rows, ReadOptions::allow_short_rows);
        let options = set(options, self.input_format, ReadOptions::format);
        let options = set(options, self.delimiter, ReadOptions::delimiter);
        let options = set(options, self.encoding.as_ref(), ReadOptions::encoding);
        let options = set(options, self.sheet.as_ref(), ReadOptions::sheet);
        let options = set(options, self.skip_rows, ReadOptions::skip_rows);
        set(options, null.text.as_ref(), ReadOptions::null)
    }

    /// Adds what holds for any kind of source.
    pub fn describe(&self, input: Input) -> Input {
        let input = self.rename.iter().fold(input, |input, (from, to)| input.rename(from, to));
        let input = set(input, self.date_format.as_ref(), Input::date_format);
        let input = switch(input, self.decimal_comma, Input::decimal_comma);
        switch(input, self.allow_missing, Input::allow_missing).exclude(&self.exclude)
    }
}

#[derive(clap::Args)]
#[command(mut_arg("paths", |paths| {
    paths.required(false).required_unless_present_any(["from_table", "sql"])
}))]
pub struct WriteSourceFlags {
    #[command(flatten)]
    pub source: SourceFlags,
    #[command(flatten)]
    table: FromTableFlags,
    /// Or read this query's rows (cargo feature sql)
    #[arg(long, value_name = "QUERY", allow_hyphen_values = true, conflicts_with_all = FILE_FLAGS)]
    #[arg(conflicts_with_all = ["database", "from_table", "from_partition"])]
    sql: Option<String>,
    /// Add unknown columns to the table
    #[arg(long)]
    add_columns: bool,
    /// Only the source's rows that meet a SQL condition
    #[arg(long = "where", value_name = "CONDITION", allow_hyphen_values = true)]
    filter: Option<Filter>,
    #[command(flatten)]
    pub null: NullFlag,
}

impl WriteSourceFlags {
    pub fn open(&self) -> Result<Input> {
        self.open_with(&self.null)
    }

    /// For a command whose output has a share in `--null`.
    pub fn open_with(&self, null: &NullFlag) -> Result<Input> {
        let input = match (self.table.named(null)?, &self.sql) {
            (None, None) => self.source.open(null)?,
            (Some((table, partitions)), _) => self.source.describe(Input::table(table, partitions)),
            (None, Some(_)) if null.text.is_some() => {
                return Err(Error::usage("--null is for text files, and a query has real NULLs"));
            }
            (None, Some(query)) => self.source.describe(sql::input(query)?),
        };
        Ok(self.for_write(input))
    }

    /// Adds what only a write can say of its input.
    pub fn for_write(&self, input: Input) -> Input {
        let input = input.warnings(terminal::print_warning);
        let input = set(input, self.filter.clone(), Input::filter);
        switch(input, self.add_columns, Input::add_columns)
    }
}
