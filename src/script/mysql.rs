//! The script for MySQL and MariaDB: a procedure that changes the table in one transaction.
//!
//! In its statements, `v` is a version, `i` a row of the input, and `w` the copy of that row.

use zstore_storage::message;

use super::zipper::{Field, OpenEnd, Role, Zipper};
use super::{in_backticks, join};
use crate::remedies::{ALTER_TYPE, NAME};
use crate::{Column, ColumnType, Error, Remedy, Result};

const MAX_NAME_CHARACTERS: usize = 64;
const LONGEST_SUFFIX: &str = "_load_increment";
const MAX_SCALE: u8 = 30;
/// An index has at most 16 parts, of which the start is one, and 3,072 bytes.
const INDEXED_PARTS: usize = 15;
const INDEXED_CHARACTERS: usize = 700;
/// InnoDB's 1,017, less the start, the end and the row's number.
const MAX_COLUMNS: usize = 1014;
/// InnoDB keeps up to 41 bytes of each column within a row, which may have about 8,100.
const ALWAYS_FITTING_COLUMNS: usize = 190;
const ALLOW_WIDE_ROWS: &str = "\
-- InnoDB would refuse a table of so many columns, since a row might not fit its page. With this, it
-- refuses only such a row, and the load then changes nothing.
SET SESSION innodb_strict_mode = OFF;
";
const ROW_NUMBER: &str = "zstore_row";
const AND: &str = "\n      AND ";

pub(super) fn write(zipper: &Zipper) -> Result<String> {
    check(zipper)?;
    let named = |suffix: &str| in_backticks(&format!("{}{suffix}", zipper.name));
    let (table, work) = (named(""), named("_zstore_work"));
    let time_type = type_name(zipper.start.column_type());
    let (end, end_type) = (name(&zipper.end), type_name(zipper.end.column_type()));
    let closing = zipper.end_at("load_time");
    let (open, closing, variable_type) = match &zipper.open_end {
        OpenEnd::Null => ("NULL".into(), closing, &*time_type),
        OpenEnd::Time(time) => (format!("CAST('{time}' AS {time_type})"), closing, &*time_type),
        OpenEnd::Text(text) => (
            literal(text),
            format!("REPLACE({closing}, '.000000', '')"),
            "TEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin",
        ),
    };
    let is_open = match zipper.open_end {
        OpenEnd::Null => format!("(v.{end} IS NULL)"),
        _ => format!("(v.{end} IS NULL OR v.{end} = {open})"),
    };

    let own = |field: &Field| name(&field.column);
    let alias = |field: &Field| field.alias.clone();
    let stored = |field: &Field| format!("v.{}", own(field));
    let earlier = |field: &Field| format!("earlier.{}", field.alias);
    let keys = || zipper.with_role(Role::Key);
    let others = zipper.fields.iter().filter(|field| field.role != Role::Key);
    let same_key = equal(keys(), stored);
    let same_tracked = equal(zipper.with_role(Role::Tracked), stored);
    let untracked = zipper.with_role(Role::Untracked);
    let update_untracked =
        match &*join(untracked.map(|field| format!("{} = w.{}", stored(field), field.alias)), ", ")
        {
            "" => String::new(),
            assignments => format!(
                "\n  UPDATE {table} v FORCE INDEX (zstore_key) \
                 JOIN {work} w FORCE INDEX (zstore_key)\n    ON {same_key}\n  \
                 SET {assignments}\n  WHERE {is_open};\n"
            ),
        };
    let snapshot_checks = format!(
        include_str!("mysql_snapshot.sql"),
        table = table,
        work = work,
        same_key = same_key,
        is_open = is_open,
        cap = zipper.delete_cap("held"),
    );
    let if_snapshot = |text| if zipper.is_snapshot { text } else { "" };
    let fields = || zipper.fields.iter();
    Ok(format!(
        include_str!("mysql.sql"),
        kind = zipper.kind(),
        example = zipper.example_time(),
        example_cap = if_snapshot(", NULL"),
        cap_parameter = if_snapshot(", max_deletes DOUBLE"),
        snapshot_checks = if_snapshot(&snapshot_checks),
        join = if zipper.is_snapshot { "LEFT JOIN" } else { "JOIN" },
        pattern = zipper.time_pattern(),
        table = table,
        work = work,
        input = named("_input"),
        loaded = named("_zstore_loaded"),
        procedure = named(&format!("_load_{}", zipper.kind())),
        options = "ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin",
        allow_wide_rows =
            if fields().len() > ALWAYS_FITTING_COLUMNS { ALLOW_WIDE_ROWS } else { "" },
        row_number = row_number(),
        input_columns = definitions(zipper, own),
        work_columns = definitions(zipper, alias),
        index = index(zipper, own),
        work_index = index(zipper, alias),
        start = name(&zipper.start),
        end = end,
        time_type = time_type,
        end_type = end_type,
        variable_type = variable_type,
        open = open,
        closing = closing,
        is_open = is_open,
        names = join(zipper.columns().map(name), ", "),
        aliases = join(fields().map(alias), ", "),
        input_values = join(fields().map(|field| input_value(&field.column)), ", "),
        work_values = join(fields().map(|field| format!("w.{}", field.alias)), ", "),
        key_is_null = join(keys().map(|key| format!("{} IS NULL", key.alias)), " AND "),
        key_text = format!("CONCAT_WS(', ', {})", join(keys().map(shown), ", ")),
        earlier_key = equal(keys(), earlier),
        earlier_values = equal(others, earlier),
        same_key = same_key,
        same_row = format!("w.n IS NOT NULL{AND}{same_tracked}"),
        update_untracked = update_untracked,
    ))
}

/// Refuses what MySQL cannot hold.
fn check(zipper: &Zipper) -> Result<()> {
    let check_name = |name: &str, limit: usize, remedy: Remedy| {
        // The client would also change line ends, and a name stands in a comment.
        let is_unfit = |c: char| c.is_control() || c.len_utf16() > 1;
        let has_length = (1..=limit).contains(&name.chars().count());
        match has_length && !name.contains(is_unfit) && !name.ends_with(' ') {
            true => Ok(()),
            false => Err(Error::refused(message!(
                format!(
                    "`{}` cannot be a name in MySQL: it must have 1 to {limit} characters, no \
                     control character or emoji, and no space last; choose another with ",
                    name.escape_debug()
                ),
                remedy
            ))),
        }
    };
    check_name(&zipper.name, MAX_NAME_CHARACTERS - LONGEST_SUFFIX.len(), NAME)?;
    for (name, remedy) in zipper.column_names() {
        check_name(name, MAX_NAME_CHARACTERS, remedy.clone())?;
        if name.eq_ignore_ascii_case(ROW_NUMBER) {
            return Err(Error::refused(message!(
                "the script for MySQL has a column `{ROW_NUMBER}` of its own; choose another \
                 name with ",
                remedy
            )));
        }
    }
    if zipper.fields.len() > MAX_COLUMNS {
        return Err(Error::refused(format!(
            "the table has {} columns, and MySQL has room for {MAX_COLUMNS}; write the script for \
             a copy with fewer",
            zipper.fields.len()
        )));
    }
    for column in zipper.input_columns() {
        if matches!(column.column_type(), ColumnType::Decimal { scale, .. } if scale > MAX_SCALE) {
            return Err(Error::refused(message!(
                format!(
                    "column `{}` is a {}, and MySQL keeps at most {MAX_SCALE} digits after \
                     the point; make it a string with ",
                    column.name(),
                    column.column_type()
                ),
                ALTER_TYPE
            )));
        }
    }
    Ok(())
}

/// Whether `w` has the same values in `fields` as the row in which `other` names them.
fn equal<'a>(fields: impl Iterator<Item = &'a Field>, other: impl Fn(&Field) -> String) -> String {
    let tests = fields.map(|field| {
        let (a, b) = (other(field), format!("w.{}", field.alias));
        // The table may have been given another character set than the copy has.
        let same_bytes =
            format!("CAST(CONVERT({a} USING utf8mb4) AS BINARY) <=> CAST({b} AS BINARY)");
        match (field.column.column_type(), field.role) {
            // Only the first test can use the index.
            (ColumnType::String, Role::Key) => format!("{a} <=> {b} AND {same_bytes}"),
            (ColumnType::String, _) => same_bytes,
            _ => format!("{a} <=> {b}"),
        }
    });
    Some(join(tests, AND)).filter(|tests| !tests.is_empty()).unwrap_or("TRUE".into())
}

/// With one spelling for each value: a BOOLEAN can hold 2, and a DOUBLE -0.0.
fn input_value(column: &Column) -> String {
    let tail = match column.column_type() {
        ColumnType::Bool => " <> 0",
        ColumnType::Float => " + 0e0",
        _ => "",
    };
    format!("i.{}{tail}", name(column))
}

/// A part of a key, for a message.
fn shown(field: &Field) -> String {
    let is_binary = field.column.column_type() == ColumnType::Binary;
    format!("{}(w.{})", if is_binary { "HEX" } else { "QUOTE" }, field.alias)
}

/// For the versions of MySQL and of MariaDB that can hide a column.
fn row_number() -> String {
    let column = format!("{ROW_NUMBER} BIGINT AUTO_INCREMENT INVISIBLE PRIMARY KEY,");
    format!("  /*!80023 {column} */\n  /*M!100303 {column} */")
}

fn definitions(zipper: &Zipper, name: impl Fn(&Field) -> String) -> String {
    let define = |field| format!("  {} {}", name(field), type_name(field.column.column_type()));
    join(zipper.fields.iter().map(define), ",\n")
}

fn index(zipper: &Zipper, name: impl Fn(&Field) -> String) -> String {
    let keys = || zipper.with_role(Role::Key).take(INDEXED_PARTS);
    let prefix = INDEXED_CHARACTERS / keys().count();
    let parts = keys().map(|key| match key.column.column_type() {
        ColumnType::String | ColumnType::Binary => format!("{}({prefix})", name(key)),
        _ => name(key),
    });
    join(parts, ", ")
}

fn name(column: &Column) -> String {
    in_backticks(column.name())
}

/// In hex unless it is plain, since what a backslash means depends on the server's mode.
fn literal(text: &str) -> String {
    match text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b" _-.:".contains(&byte)) {
        true => format!("'{text}'"),
        false => format!("_utf8mb4 X'{}'", hex::encode(text)),
    }
}

fn type_name(column_type: ColumnType) -> String {
    match column_type {
        ColumnType::Bool => "BOOLEAN".into(),
        ColumnType::Int => "BIGINT".into(),
        ColumnType::Float => "DOUBLE".into(),
        ColumnType::Decimal { precision, scale } => format!("DECIMAL({precision},{scale})"),
        ColumnType::String => "LONGTEXT".into(),
        ColumnType::Binary => "LONGBLOB".into(),
        ColumnType::Date => "DATE".into(),
        ColumnType::Timestamp | ColumnType::Instant(_) => "DATETIME(6)".into(),
    }
}
