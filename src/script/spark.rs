//! The script for Spark SQL, which writes the table anew and swaps it in.

use zstore_storage::message;

use super::zipper::{Field, OpenEnd, Role, Zipper};
use super::{in_backticks, join};
use crate::remedies::NAME;
use crate::table::LAST_DAY;
use crate::{Column, ColumnType, Error, Result};

/// Hive's metastore takes 128 characters, and the longest suffix has 16.
const MAX_NAME_BYTES: usize = 112;
const NEXT_ITEM: &str = ",\n         ";
const COUNT_DELETES: &str = "
  CROSS JOIN (SELECT count(*) AS held, count(*) - count(i.id) AS deleted
              FROM _recent v LEFT JOIN _incoming i ON v.id = i.id WHERE v.ends IS NULL)";

pub(super) fn write(zipper: &Zipper) -> Result<String> {
    check(zipper)?;
    let name = &zipper.name;
    let time_type = type_name(zipper.start.column_type());
    let time = format!("try_cast('${{date}}' AS {time_type})");
    let open = match &zipper.open_end {
        OpenEnd::Null => "NULL".into(),
        OpenEnd::Time(time) => format!("{time_type} '{time}'"),
        OpenEnd::Text(text) => literal(text),
    };
    let closing = spelled(zipper, &zipper.end_at(&time));
    let (end, shown_end) = (reference(&zipper.end), format!("coalesce(ends, {open})"));
    let (stored_end, shown_end) = match zipper.open_end {
        OpenEnd::Null => (end, "ends".into()),
        OpenEnd::Time(_) => (format!("nullif({end}, {open})"), shown_end),
        OpenEnd::Text(_) => {
            // An export cannot hold the text, and has the last day in its place.
            let exported = format!("CAST({time_type} '{LAST_DAY}' AS STRING)");
            let end = format!("nullif(nullif(CAST({end} AS STRING), {open}), {exported})");
            (spelled(zipper, &end), shown_end)
        }
    };
    let if_snapshot = |text| if zipper.is_snapshot { text } else { "" };
    let if_increment = |text| if zipper.is_snapshot { "" } else { text };
    let snapshot_checks = snapshot_checks(zipper);
    let aliases = || zipper.fields.iter().map(|field| field.alias.clone());
    // An export has times in the end column even where the table has text.
    let typed = zipper.fields.len() + 2 - usize::from(matches!(zipper.open_end, OpenEnd::Text(_)));
    let values = zipper.fields.iter().map(|field| format!("{}.{}", group(field.role), field.alias));
    let values = values.chain(["starts".into(), shown_end]);
    let key_is_null = zipper.with_role(Role::Key).map(|key| format!("id.{} IS NULL", key.alias));
    Ok(format!(
        include_str!("spark.sql"),
        name = name,
        kind = zipper.kind(),
        example = zipper.example_time(),
        pattern = zipper.time_pattern(),
        create_input = create(&format!("{name}_input"), zipper.input_columns().collect()),
        create_previous = create(&format!("{name}_zstore_previous"), zipper.columns().collect()),
        set_zone = set_zone(zipper),
        time_type = time_type,
        time = time,
        closing = closing,
        open = open,
        structs = structs(zipper),
        start = reference(&zipper.start),
        stored_end = stored_end,
        aliases = join(aliases(), ", "),
        stored_types = types_of(aliases().chain(["starts".into(), "ends".into()]).take(typed)),
        expected_stored_types = type_names(zipper.columns().take(typed)),
        input_types = types_of(zipper.input_columns().map(reference)),
        expected_input_types = type_names(zipper.input_columns()),
        key_is_null = join(key_is_null, " AND "),
        snapshot_checks = if_snapshot(&snapshot_checks),
        count_deletes = if_snapshot(COUNT_DELETES),
        // An increment leaves the keys that it lacks as they are.
        keep_end = if_increment(" WHEN i.id IS NULL THEN v.ends"),
        keep_row = if_increment(" OR i.id IS NULL"),
        output = select(values.zip(zipper.columns()).collect()),
    ))
}

/// Refuses the names that Spark cannot hold.
fn check(zipper: &Zipper) -> Result<()> {
    let name = &zipper.name;
    let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    // The job's own subqueries start with `_`, and Hadoop's readers skip such folders.
    if !is_word || name.starts_with('_') || !(1..=MAX_NAME_BYTES).contains(&name.len()) {
        return Err(Error::refused(message!(
            format!("`{}` cannot name a table on Spark; give ", name.escape_debug()),
            NAME,
            " up to {MAX_NAME_BYTES} ASCII letters, digits and `_`, with no `_` first"
        )));
    }
    // No quoting helps: Spark hands a schema to Parquet as a Hadoop setting, which is substituted
    // again. The column would be written under another name, and read as NULL.
    match zipper.column_names().find(|(name, _)| name.contains("${")) {
        None => Ok(()),
        Some((name, remedy)) => Err(Error::refused(message!(
            format!(
                "`{}` cannot name a column on Spark, which takes `${{` for a variable; choose \
                 another with ",
                name.escape_debug()
            ),
            remedy
        ))),
    }
}

/// Spark reads the date of a load, and the open end, in the zone of its session.
fn set_zone(zipper: &Zipper) -> String {
    let zone = zipper.start.column_type().zone();
    zone.map(|zone| format!("\nSET TIME ZONE {};\n", literal(zone.name()))).unwrap_or_default()
}

fn snapshot_checks(zipper: &Zipper) -> String {
    let (name, cap) = (&zipper.name, zipper.delete_cap("held"));
    let given = "try_cast('${max_deletes}' AS DOUBLE)";
    format!(
        "
    WHEN given = 0
      THEN 'empty snapshot: {name}_input has no rows'
    WHEN '${{max_deletes}}' <> '' AND NOT coalesce({given} BETWEEN 0 AND 100, false)
      THEN 'max_deletes is a number from 0 to 100'
    WHEN deleted * 100 > held * coalesce({given}, {cap})
      THEN concat('too many deletes: ', deleted, ' of ', held,
                  ' keys. If the input is whole, allow it with -d max_deletes=100')"
    )
}

fn group(role: Role) -> &'static str {
    match role {
        Role::Key => "id",
        Role::Tracked => "tracked",
        Role::Untracked => "untracked",
    }
}

/// A row as one struct for each role.
fn structs(zipper: &Zipper) -> String {
    let member = |field: &Field| {
        // Adding zero turns -0.0 into 0.0.
        let zero = if field.column.column_type() == ColumnType::Float { " + 0D" } else { "" };
        format!("{}{zero} AS {}", reference(&field.column), field.alias)
    };
    let structs = [Role::Key, Role::Tracked, Role::Untracked].map(|role| {
        match &*join(zipper.with_role(role).map(member), ", ") {
            "" => format!("true AS {}", group(role)),
            members => format!("struct({members}) AS {}", group(role)),
        }
    });
    structs.join(NEXT_ITEM)
}

/// `time` as the end column holds it.
fn spelled(zipper: &Zipper, time: &str) -> String {
    match (&zipper.open_end, zipper.has_timestamps()) {
        // Spark trims a fraction's zeros, while zstore writes six digits or none.
        (OpenEnd::Text(_), true) => {
            format!("regexp_replace(concat({time}, '00000'), '([.][0-9]{{6}})0*$|0{{5}}$', '$1')")
        }
        (OpenEnd::Text(_), false) => format!("CAST({time} AS STRING)"),
        _ => time.into(),
    }
}

fn create(table: &str, columns: Vec<&Column>) -> String {
    let create = format!("CREATE TABLE IF NOT EXISTS `{table}`");
    let typed = columns.iter().map(|&column| (type_name(column.column_type()), column));
    if columns.iter().all(|column| is_plain(column)) {
        let definitions = typed.map(|(name, column)| format!("  {} {name}", reference(column)));
        return format!("{create} (\n{}\n) USING parquet", join(definitions, ",\n"));
    }
    let nulls = typed.map(|(name, column)| (format!("CAST(NULL AS {name})"), column));
    format!("{create} USING parquet AS\nSELECT {}\nLIMIT 0", select(nulls.collect()))
}

/// A select list that gives each value its column's name.
fn select(values: Vec<(String, &Column)>) -> String {
    if values.iter().all(|(_, column)| is_plain(column)) {
        let named = values.iter().map(|(value, to)| format!("{value} AS {}", reference(to)));
        return join(named, ",\n       ");
    }
    let named = values.iter().map(|(value, to)| format!("{}, {value}", literal(to.name())));
    format!("inline(array(named_struct(\n         {})))", join(named, NEXT_ITEM))
}

/// Whether backticks are enough. Programs that split a file into statements look between them too,
/// for quotes, comments and semicolons. Other names go in literals.
fn is_plain(column: &Column) -> bool {
    let is_plain = |c: char| c.is_alphanumeric() || " _-.,:()[]%#&+/".contains(c);
    column.name().chars().all(is_plain) && !column.name().contains("--")
}

fn reference(column: &Column) -> String {
    let quoted = in_backticks(column.name());
    if is_plain(column) { quoted } else { format!("IDENTIFIER({})", literal(&quoted)) }
}

/// Holds nothing that substitution, a splitter of statements or a wrong locale would change.
fn literal(text: &str) -> String {
    let units = text.encode_utf16().map(|unit| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii_alphanumeric() || b" _-.,:()`".contains(&byte) => {
            char::from(byte).into()
        }
        _ => format!("\\u{unit:04x}"),
    });
    format!("'{}'", join(units, ""))
}

/// As aggregates, which have a type even where there is no row.
fn types_of(columns: impl Iterator<Item = String>) -> String {
    join(columns.map(|column| format!("typeof(max({column}))")), ", ")
}

fn type_names<'a>(columns: impl Iterator<Item = &'a Column>) -> String {
    join(columns.map(|column| type_name(column.column_type()).to_lowercase()), ", ")
}

fn type_name(column_type: ColumnType) -> String {
    match column_type {
        ColumnType::Bool => "BOOLEAN".into(),
        ColumnType::Int => "BIGINT".into(),
        ColumnType::Float => "DOUBLE".into(),
        ColumnType::Decimal { precision, scale } => format!("DECIMAL({precision},{scale})"),
        ColumnType::String => "STRING".into(),
        ColumnType::Binary => "BINARY".into(),
        ColumnType::Date => "DATE".into(),
        ColumnType::Timestamp => "TIMESTAMP_NTZ".into(),
        ColumnType::Instant(_) => "TIMESTAMP".into(),
    }
}
