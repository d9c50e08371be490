//! The options and commands that this crate's messages name. Each front end spells them its way.

#![allow(missing_docs)]

zstore::plumbing::remedies! {
    AT_COMMIT = of_option("at_commit", "at_commit");
    COALESCE = of_option("coalesce", "coalesce");
    CONFIG = of_option("config", "config");
    CURRENT = of_option("current", "current");
    DATE = of_option("date", "date");
    DATE_FROM_NAME = of_option("date_from_name", "date_from_name");
    DEFAULT = of_option("default", "default");
    DRY_RUN = of_option("dry_run", "dry_run");
    ENCODING = of_option("encoding", "encoding");
    EXCLUDE_TABLES = of_option("exclude_tables", "exclude_tables");
    FORMAT = of_option("format", "format");
    FROM = of_option("from", "from");
    INCREMENTAL = of_option("incremental", "incremental");
    INPUT_FORMAT = of_option("input_format", "input_format");
    KEY = of_option("key", "key");
    KNOWN_AT = of_option("known_at", "known_at");
    LOAD_ID = of_option("load_id", "load_id");
    NO_POSITIONS = of_option("no_positions", "no_positions");
    NULL = of_option("null", "null");
    ON_EMPTY = of_option("on_empty", "on_empty");
    OUTPUT = of_option("output", "output");
    PARTITION = of_option("partition", "partition");
    REJECTS = of_option("rejects", "rejects");
    REPLACE = of_option("replace", "replace");
    SOURCE_QUERY = of_option("source_query", "source_query");
    SOURCE_TABLE = of_option("source_table", "source_table");
    STAGE = of_option("stage", "stage");
    TIME_COLUMN = of_option("time_column", "time_column");
    TO = of_option("to", "to");
    WHERE = of_option("where", "where");
    YES = of_option("yes", "yes");

    ALTER_RENAME_TO = of_command_option("alter", "rename_to", "AlterRequest::rename_to");
    BACKUP = of_command("backup", "BackupRequest");
    DROP = of_command("drop", "DropRequest");
    EXPORT = of_command("export", "ExportRequest");
    MIRROR = of_command("mirror", "MirrorRequest");
    OVERWRITE = of_command("overwrite", "OverwriteRequest");
    RESTORE = of_command("restore", "RestoreRequest");
    VACUUM = of_command("vacuum", "VacuumRequest");
}
