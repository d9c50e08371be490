//! The options and commands that this crate's messages name beside those of [`zstore::remedies`],
//! each with the Rust method that stands for it.

#![allow(missing_docs)]

zstore::plumbing::remedies! {
    FORMAT = of_option("format", "RowWriter");
    STORE = of_option("store", "Store::open");
    THREADS = of_option("threads", "StoreOptions::threads");

    EXPORT = of_command("export", "Export");
    LOAD_SQL = of_command_option("load", "sql", "Transaction::load");
    OVERWRITE_SQL = of_command_option("overwrite", "sql", "Transaction::overwrite");
    SQL_OUTPUT = of_command_option("sql", "output", "RowWriter::create");
}
