//! The options that this crate's messages name, each with the Rust method that stands for it. A
//! message holds them as data, and each front end spells them in its own way.

#![allow(missing_docs)]

zstore_storage::remedies! {
    ALLOW_MISSING = of_option("allow_missing", "Input::allow_missing");
    ALLOW_SHORT_ROWS = of_option("allow_short_rows", "ReadOptions::allow_short_rows");
    BACKSLASHES = of_choice("backslashes", "ReadOptions::backslashes", "Backslashes");
    COLUMNS = of_option("columns", "Scan::columns");
    DATE = of_option("date", "Load::increment");
    DATE_FORMAT = of_option("date_format", "Input::column_date_format");
    DATE_FROM_NAME = of_option("date_from_name", "open_dated");
    DELETION_VECTORS = of_option("deletion_vectors", "Mirror::deletion_vectors");
    DELIMITER = of_option("delimiter", "ReadOptions::delimiter");
    ENCODING = of_option("encoding", "ReadOptions::encoding");
    EXCLUDE = of_option("exclude", "Input::exclude");
    INPUT_FORMAT = of_option("input_format", "ReadOptions::format");
    LIMIT = of_option("limit", "Scan::limit");
    LOG_TABLE = of_option("source_table", "ReadOptions::table");
    NO_HEADER = of_option("no_header", "ReadOptions::no_header");
    NO_QUOTES = of_option("no_quotes", "ReadOptions::no_quotes");
    NULL = of_option("null", "null");
    OUTPUT = of_option("output", "RowWriter::create");
    PARTITION_BY = of_option("partition_by", "Export::partition_by");
    SHEET = of_option("sheet", "ReadOptions::sheet");
    SKIP_ROWS = of_option("skip_rows", "ReadOptions::skip_rows");
    SOURCE_QUERY = of_option("source_query", "DatabaseOptions::query");
    SOURCE_TABLE = of_option("source_table", "DatabaseOptions::table");
    TOTALS_ROW = of_choice("totals_row", "ReadOptions::totals_row", "TotalsRow");
    TARGET_TABLE = of_option("target_table", "Mirror::target_table");
    WAIT = of_option("wait", "DatabaseOptions::wait");
    WHERE = of_option("where", "filter");
}
