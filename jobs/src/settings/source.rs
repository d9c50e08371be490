//! Where rows come from, and how they are read.

use std::path::PathBuf;

use zstore::plumbing::message;
use zstore::{Error, Input, Result};
use zstore_formats::{Backslashes, DatabaseSource, Format, ReadOptions, TotalsRow};

use super::database;
use crate::Field;
use crate::remedies::{ENCODING, INPUT_FORMAT, SOURCE_TABLE};
use crate::request::request;
use crate::settings::{DATABASE_OPTIONS, DatabaseSettings, NullSettings, WrittenFile, set, switch};
use crate::{Request, Session};

/// The options that only files have.
pub(crate) const FILE_OPTIONS: &[&str] = &[
    "input_format",
    "encoding",
    "delimiter",
    "no_quotes",
    "sheet",
    "no_header",
    "skip_rows",
    "totals_row",
    "backslashes",
    "allow_short_rows",
];

/// Those of them that a log of messages lacks.
pub(crate) const ROW_FILE_OPTIONS: &[&str] = FILE_OPTIONS.split_at(2).1;

request! {
    /// Files or a database, and how their rows are read.
    #[command(next_help_heading = "Input")]
    pub struct SourceSettings {
        /// Files (CSV, TSV, JSON, Parquet, Arrow, xlsx), folders of them, - for standard input, or an
        /// s3://, mysql://, postgres:// or sqlite:// URL
        #[arg(value_name = "SOURCE", required = true, help_heading = None)]
        pub sources: Vec<PathBuf>,
        /// csv, tsv, json, jsonl, parquet, arrow, xlsx; to load a log: debezium, canal, maxwell
        #[arg(long, value_name = "FORMAT", ignore_case = true, hide_possible_values = true)]
        #[arg(value_parser = crate::parse::format(|&format| format != Format::Table))]
        pub input_format: Option<Format>,
        /// What is between cells, such as ; or \t or \x01
        #[arg(long, value_name = "C", value_parser = crate::parse::delimiter)]
        pub delimiter: Option<char>,
        /// Cells are never quoted: read " as text
        #[arg(long)]
        pub no_quotes: bool,
        /// escapes, as in a database's dump, or text
        #[arg(long, value_name = "MEANING", hide_possible_values = true)]
        #[arg(value_parser = crate::parse::choice::<Backslashes>())]
        pub backslashes: Option<Backslashes>,
        /// For text that is not UTF-8, such as gbk
        #[arg(long, value_name = "NAME")]
        pub encoding: Option<String>,
        /// The sheet of a workbook that has several
        #[arg(long, value_name = "NAME")]
        pub sheet: Option<String>,
        /// There is no header: match columns by position
        #[arg(long)]
        pub no_header: bool,
        /// The number of lines above the header
        #[arg(long, value_name = "N")]
        pub skip_rows: Option<usize>,
        /// keep or skip a last row that looks like totals
        #[arg(long, value_name = "ACTION", hide_possible_values = true)]
        #[arg(value_parser = crate::parse::choice::<TotalsRow>())]
        pub totals_row: Option<TotalsRow>,
        /// Such as %d/%m/%Y, epoch-ms or epoch-days; repeatable
        #[arg(long, value_name = "[COL=]PATTERN")]
        pub date_format: Vec<String>,
        /// Read 1,5 as one and a half
        #[arg(long)]
        pub decimal_comma: bool,
        /// Read 1.500 as one and a half, where in doubt
        #[arg(long, conflicts_with = "decimal_comma")]
        pub decimal_point: bool,
        /// Read a column under another name; repeatable
        #[arg(long, value_name = "FROM=TO", value_parser = crate::parse::pair)]
        pub rename: Vec<(String, String)>,
        /// Leave these columns out
        #[arg(long, value_name = "COLS", value_delimiter = ',')]
        pub exclude: Vec<String>,
        /// Read missing columns as NULL
        #[arg(long)]
        pub allow_missing: bool,
        /// Read a row's missing last cells as NULL
        #[arg(long)]
        pub allow_short_rows: bool,
        #[command(flatten)]
        pub database: DatabaseSettings,
    }
}

impl SourceSettings {
    /// Opens the sources, unless `other` rows take their place.
    pub(crate) fn open(
        &self,
        session: &Session,
        null: &NullSettings,
        other: Option<Input>,
    ) -> Result<Input> {
        let input = match other {
            Some(input) => input,
            None if self.database.is_given() && self.log_format().is_none() => {
                self.check_has_no_file_options()?;
                Input::new(
                    self.database.open(session, &self.sources, null)?.map(|own| Box::new(own) as _),
                )
            }
            None => {
                database::check_are_files(&self.sources)?;
                Input::new(zstore_formats::open(&self.sources, &self.options(session, null))?)
            }
        };
        Ok(self.describe(input))
    }

    /// The tool whose messages the sources are, if they are a log.
    pub(crate) fn log_format(&self) -> Option<Format> {
        self.input_format.filter(|format| format.is_change_log())
    }

    /// Opens the sources as a log of messages.
    pub(crate) fn open_messages(&self, session: &Session, null: &NullSettings) -> Result<Input> {
        if database::check_are_files(&self.sources).is_err() {
            self.check_has_no_file_options()?;
        }
        let options = set(
            self.options(session, null),
            self.database.source_table.as_ref(),
            ReadOptions::table,
        );
        Ok(self.describe(zstore_formats::open_messages(&self.sources, &options)?))
    }

    /// For a database. The rules of the request let these two pass, since a log takes them.
    fn check_has_no_file_options(&self) -> Result<()> {
        let given =
            self.input_format.map(|_| INPUT_FORMAT).or(self.encoding.as_ref().map(|_| ENCODING));
        given.map_or(Ok(()), |option| {
            Err(Error::usage(message!(
                option,
                " cannot be used with a database or its ",
                SOURCE_TABLE,
                "; leave one out"
            )))
        })
    }

    /// Dates each file by its path.
    pub(crate) fn open_dated(&self, session: &Session, null: &NullSettings) -> Result<Input> {
        database::check_are_files(&self.sources)?;
        let sources = zstore_formats::open_dated(&self.sources, &self.options(session, null))?;
        Ok(self.describe(Input::dated(sources)))
    }

    /// Refuses to write over a source, or into a folder of them, where the next run would read it.
    pub(crate) fn check_spared_by(&self, written: &WrittenFile) -> Result<()> {
        self.sources.iter().try_for_each(|path| {
            let file = match path.to_str() {
                Some("-") => Some("/dev/stdin".into()),
                text => text.and_then(DatabaseSource::file_of),
            };
            written.check_spares("the source", file.as_ref().unwrap_or(path))
        })
    }

    /// Whether any source may need a text for NULL, as far as the request tells.
    pub(crate) fn takes_null(&self) -> bool {
        let format = |path| self.input_format.or_else(|| Format::from_path(path));
        let is_typed = |path| matches!(format(path), Some(Format::Parquet | Format::Arrow));
        !self.database.is_given() && !self.sources.iter().all(is_typed)
    }

    fn options(&self, session: &Session, null: &NullSettings) -> ReadOptions {
        let options = ReadOptions::new().warnings(session.warnings()).spell_remedies(session.spell);
        let options = switch(options, self.no_header, ReadOptions::no_header);
        let options = switch(options, self.no_quotes, ReadOptions::no_quotes);
        let options = switch(options, self.allow_short_rows, ReadOptions::allow_short_rows);
        let options = set(options, self.input_format, ReadOptions::format);
        let options = set(options, self.delimiter, ReadOptions::delimiter);
        let options = set(options, self.encoding.as_ref(), ReadOptions::encoding);
        let options = set(options, self.sheet.as_ref(), ReadOptions::sheet);
        let options = set(options, self.skip_rows, ReadOptions::skip_rows);
        let options = set(options, self.totals_row, ReadOptions::totals_row);
        let options = set(options, self.backslashes, ReadOptions::backslashes);
        null.null.iter().fold(options, ReadOptions::null)
    }

    /// Adds what holds for any kind of source.
    fn describe(&self, input: Input) -> Input {
        let input = self.rename.iter().fold(input, |input, (from, to)| input.rename(from, to));
        let input = self.date_format.iter().fold(input, |input, text| {
            match text.split_once('=').filter(|(column, _)| !column.contains('%')) {
                Some((column, pattern)) => input.column_date_format(column, pattern),
                None => input.date_format(text),
            }
        });
        let input = switch(input, self.decimal_comma, Input::decimal_comma);
        let input = switch(input, self.decimal_point, Input::decimal_point);
        switch(input, self.allow_missing, Input::allow_missing).exclude(&self.exclude)
    }
}

/// Checks that a request's rows come from exactly one place: its sources, an option that stands in
/// for them, or the caller.
pub(crate) fn check_one_origin(request: &impl Request, is_supplied: bool) -> Result<()> {
    let fields = request.fields();
    let given = |names: &[&str]| {
        let field = fields.iter().find(|field| field.is_given && names.contains(&field.name));
        field.map(Field::remedy)
    };
    let (has_sources, stand_in) = (given(&["sources"]).is_some(), given(&["from_table", "sql"]));
    let unused = given(FILE_OPTIONS).or(given(DATABASE_OPTIONS)).or(stand_in.clone());
    Err(Error::usage(match (has_sources, is_supplied, stand_in, unused) {
        (true, true, ..) => message!("rows were supplied, so leave out the sources"),
        (false, true, _, Some(unused)) => message!("rows were supplied, so leave out ", unused),
        (true, false, Some(stand_in), _) => {
            message!(stand_in, " takes the place of the sources; give one or the other")
        }
        (false, false, None, _) => message!("there is no source to read; name a file or a URL"),
        _ => return Ok(()),
    }))
}
