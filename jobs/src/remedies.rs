//! The options and commands that this crate's messages name. Each front end spells them its way.

#![allow(missing_docs)]

zstore::plumbing::remedies! {
    AT_COMMIT = of_option("at_commit", "at_commit");
    CONFIG = of_option("config", "config");
    CURRENT = of_option("current", "current");
    DEFAULT = of_option("default", "default");
    DRY_RUN = of_option("dry_run", "dry_run");
    EXCLUDE_TABLES = of_option("exclude_tables", "exclude_tables");
    FORMAT = of_option("format", "format");
    FROM = of_option("from", "from");
    KEY = of_option("key", "key");
    KNOWN_AT = of_option("known_at", "known_at");
    LOAD_ID = of_option("load_id", "load_id");
    NULL = of_option("null", "null");
    ON_EMPTY = of_option("on_empty", "on_empty");
    OUTPUT = of_option("output", "output");
    PARTITION = of_option("partition", "partition");
    REJECTS = of_option("rejects", "rejects");
    REPLACE = of_option("replace", "replace");
    SOURCE_QUERY = of_option("source_query", "source_query");
    SOURCE_TABLE = of_option("source_table", "source_table");
    STAGE = of_option("stage", "stage");
    TO = of_option("to", "to");
    WHERE = of_option("where", "where");
    YES = of_option("yes", "yes");

    ALTER_RENAME_TO = of_command_option("alter", "rename_to", "AlterRequest::rename_to");
    BACKUP = of_command("backup", "BackupRequest");
    DROP = of_command("drop", "DropRequest");
    EXPORT = of_command("export", "ExportRequest");
    OVERWRITE = of_command("overwrite", "OverwriteRequest");
    RESTORE = of_command("restore", "RestoreRequest");
    VACUUM = of_command("vacuum", "VacuumRequest");
}
