//! The options and commands that this crate's messages name, each with the Rust method that stands
//! for it. A message holds them as data, and each front end spells them in its own way.

#![allow(missing_docs)]

zstore_storage::remedies! {
    ADD_COLUMNS = of_option("add_columns", "Input::add_columns");
    ALLOW_MISSING = of_option("allow_missing", "Input::allow_missing");
    AT_COMMIT = of_option("at_commit", "Store::view_at");
    COLUMNS = of_option("columns", "Scan::columns");
    DATE = of_option("date", "Load::increment");
    DATE_FORMAT = of_option("date_format", "Input::date_format");
    DATE_FROM_NAME = of_option("date_from_name", "Input::dated");
    DAY_COLUMN = of_option("day_column", "TableSpec::day_column");
    DECIMAL_COMMA = of_option("decimal_comma", "Input::decimal_comma");
    DECIMAL_POINT = of_option("decimal_point", "Input::decimal_point");
    DELETE_VALUE = of_option("delete_value", "Load::delete_values");
    END_COLUMN = of_option("end_column", "Spelling::end_column");
    EVERY = of_option("every", "Slots::every");
    EVERY_COLUMN = of_option("every_column", "Slots::every_column");
    EXACT = of_option("exact", "Store::erase_exact");
    EXCLUDE = of_option("exclude", "Input::exclude");
    FIRST_START = of_option("first_start", "TableSpec::first_start");
    FROM = of_option("from", "from");
    FROM_TABLE = of_option("from_table", "Input::table");
    INCLUSIVE_END = of_option("inclusive_end", "Spelling::inclusive_end");
    KEY = of_option("key", "TableSpec::key");
    KNOWN_AT = of_option("known_at", "Store::view_known_at");
    LAG = of_option("lag", "Fill::lags");
    LIMIT = of_option("limit", "Scan::limit");
    LOAD_ID = of_option("load_id", "load_id");
    MAX_DELETES = of_option("max_deletes", "max_deletes");
    MEMORY = of_option("memory", "StoreOptions::memory");
    METHOD = of_choice("method", "Fill::method", "FillMethod");
    NAME = of_option("name", "Script::name");
    NEW_ID = of_option("new_id", "Fill::new_id");
    NULL = of_option("null", "ReadOptions::null");
    ON = of_option("on", "HistoryTable::join");
    ON_DUPLICATE = of_choice("on_duplicate", "on_duplicate", "OnDuplicate");
    ON_EMPTY = of_choice("on_empty", "on_empty", "OnEmpty");
    OPEN_END = of_option("open_end", "Spelling::open_end");
    OP_COLUMN = of_option("op_column", "Load::op_column");
    PARTITION = of_option("partition", "PartitionSpec::value");
    PARTITION_BY = of_option("partition_by", "TableSpec::partition_by");
    REJECTS = of_option("rejects", "Input::rejects");
    RENAME = of_option("rename", "Input::rename");
    REPAIR = of_option("repair", "Import::repair");
    REPLACE = of_option("replace", "Load::replace");
    SCHEMA = of_option("schema", "TableSpec::columns");
    SEQUENCE_COLUMN = of_option("sequence_column", "Load::sequence_column");
    SERIES = of_option("series", "TableSpec::series");
    SERIES_TIME = of_option("series_time", "TableSpec::series_time");
    SNAPSHOT = of_option("snapshot", "Load::snapshot");
    START_COLUMN = of_option("start_column", "Spelling::start_column");
    SURROGATE_KEY = of_option("surrogate_key", "TableSpec::surrogate_key");
    TIME_COLUMN = of_option("time_column", "Load::change_log");
    TIME_TYPE = of_choice("time_type", "time_type", "TimeType");
    TIME_ZONE = of_option("time_zone", "TableSpec::time_zone");
    TO = of_option("to", "to");
    UNTRACKED = of_option("untracked", "TableSpec::untracked");
    WHERE = of_option("where", "filter");

    ALTER = of_command("alter", "Transaction::alter");
    ALTER_ADD = of_command_option("alter", "add", "Alter::add_column");
    ALTER_MAX_DELETES = of_command_option("alter", "max_deletes", "Alter::max_deletes");
    ALTER_RENAME = of_command_option("alter", "rename", "Alter::rename_column");
    ALTER_TIME_ZONE = of_command_option("alter", "time_zone", "Alter::time_zone");
    ALTER_TYPE = of_command_option("alter", "type", "Alter::change_type");
    APPEND = of_command("append", "Transaction::append");
    AS_OF = of_command("as-of", "HistoryTable::as_of");
    CREATE = of_command("create", "Transaction::create_table");
    CREATE_KEY = of_command_option("create", "key", "TableSpec::key");
    DESCRIBE = of_command("describe", "describe");
    DROP = of_command("drop", "Transaction::drop_table");
    EXPORT = of_command("export", "zstore_formats::Export");
    FILL = of_command("fill", "Transaction::fill");
    IMPORT = of_command("import", "Transaction::import");
    LOAD = of_command("load", "Transaction::load");
    OVERWRITE = of_command("overwrite", "Transaction::overwrite");
    PARTITIONS = of_command("partitions", "PartitionedTable::partitions");
    QUERY = of_command("query", "Scan");
    RESTORE = of_command("restore", "Transaction::restore");
    TABLES = of_command("tables", "View::tables");
    TRUNCATE = of_command("truncate", "Transaction::truncate");
    VACUUM_KEEP = of_command_option("vacuum", "keep", "Store::vacuum");
    VERIFY = of_command("verify", "Store::verify");
}
