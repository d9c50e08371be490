//! The options and commands that this crate's messages name, each with the method of `zstore` that
//! stands for it.

#![allow(missing_docs)]

zstore_storage::remedies! {
    AT_COMMIT = of_option("at_commit", "Store::view_at");
    GRACE = of_option("grace", "StoreOptions::grace");
    KEEP = of_option("keep", "Store::vacuum");
    STORE_FOLDER = of_option("store", "Store::open");
    WAIT = of_option("wait", "StoreOptions::wait");

    BACKUP = of_command("backup", "Store::backup");
    INBOX_APPLY = of_command("inbox apply", "Inbox::apply");
    INBOX_DISCARD = of_command("inbox discard", "Store::discard_inbox");
    INBOX_DISCARD_YES = of_command_option("inbox discard", "yes", "Store::discard_inbox");
    INBOX_SHOW = of_command("inbox show", "Inbox::pending");
    LIST_COMMITS = of_command("log", "Store::log");
    RESTORE = of_command("restore", "Transaction::restore");
    SALVAGE = of_command("salvage", "StoreOptions::salvage");
    STAGE_DISCARD = of_command("stage discard", "Store::discard_stage");
    STAGE_LIST = of_command("stage list", "Store::stages");
}
