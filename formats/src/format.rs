//! The names of file formats.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use zstore::Error;

/// A way to lay rows out in a file or a stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// Aligned columns for a terminal. Output only.
    Table,
    /// Delimited text. Written with commas; read with whichever delimiter the file has.
    Csv,
    /// Delimited text with tabs, quoted as CSV is.
    Tsv,
    /// An array of objects.
    Json,
    /// One object a line.
    JsonLines,
    /// Apache Parquet.
    Parquet,
    /// Arrow IPC: the file format in a file named `.arrow` or `.feather`, and otherwise the stream
    /// format. Either is read.
    Arrow,
    /// An Excel workbook.
    Xlsx,
    /// Debezium's change events as JSON, with or without their schema. Input only.
    Debezium,
    /// Canal's flat messages. Input only.
    Canal,
    /// The messages of Maxwell's daemon. Input only.
    Maxwell,
}

impl Format {
    /// Every format, in the order that help texts list them.
    pub const ALL: &[Self] = &[
        Self::Table,
        Self::Csv,
        Self::Tsv,
        Self::Json,
        Self::JsonLines,
        Self::Parquet,
        Self::Arrow,
        Self::Xlsx,
        Self::Debezium,
        Self::Canal,
        Self::Maxwell,
    ];

    /// The name that [`FromStr`] reads.
    pub fn name(self) -> &'static str {
        match self {
            Self::Table => "table",
            Self::Csv => "csv",
            Self::Tsv => "tsv",
            Self::Json => "json",
            Self::JsonLines => "jsonl",
            Self::Parquet => "parquet",
            Self::Arrow => "arrow",
            Self::Xlsx => "xlsx",
            Self::Debezium => "debezium",
            Self::Canal => "canal",
            Self::Maxwell => "maxwell",
        }
    }

    /// The format that a path's last extension stands for, in any letter case.
    pub fn from_path(path: impl AsRef<Path>) -> Option<Self> {
        match path.as_ref().extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "csv" => Some(Self::Csv),
            "tsv" | "tab" => Some(Self::Tsv),
            "json" => Some(Self::Json),
            "jsonl" | "ndjson" => Some(Self::JsonLines),
            "parquet" | "pq" => Some(Self::Parquet),
            "arrow" | "arrows" | "feather" => Some(Self::Arrow),
            "xlsx" => Some(Self::Xlsx),
            _ => None,
        }
    }

    /// Whether it has messages of changes, for [`open_messages`](crate::open_messages).
    pub fn is_change_log(self) -> bool {
        matches!(self, Self::Debezium | Self::Canal | Self::Maxwell)
    }

    /// Whether the format is bytes that a terminal cannot show.
    pub fn is_binary(self) -> bool {
        matches!(self, Self::Parquet | Self::Arrow | Self::Xlsx)
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let found = Self::ALL.iter().find(|format| format.name().eq_ignore_ascii_case(text));
        found.copied().ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|format| format.name()).collect();
            Error::usage(format!("\"{text}\" is not a format; use one of {}", names.join(", ")))
        })
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
