//! Which sheet of a workbook is the table.

use std::ops::ControlFlow;

use zstore::{Reason, Result};
use zstore_storage::message;

use super::sheet::{Sheet, Workbook};
use crate::read::notes::{Notes, Topic};
use crate::read::shape::header::{SAMPLE_ROWS, TextRow};
use crate::read::text::refuse_file;
use crate::remedies::SHEET;

const NAMES_OF_NOTES: [&str; 10] = [
    "about",
    "cover",
    "info",
    "instructions",
    "metadata",
    "note",
    "notes",
    "readme",
    "说明",
    "备注",
];

/// The sheet that the caller names, or else the only visible one with a table, if there is one.
pub(super) fn choose(
    workbook: &mut Workbook,
    wanted: Option<&str>,
    notes: &Notes,
) -> Result<Option<String>> {
    let file = workbook.file.name.clone();
    if let Some(wanted) = wanted {
        let names = workbook.names();
        let found = names.iter().find(|name| name.to_lowercase() == wanted.to_lowercase());
        return found.cloned().map(Some).ok_or_else(|| {
            let problem = message!(
                "has no sheet \"{wanted}\"; pass ",
                SHEET,
                " with one of: ",
                names.join(", ")
            );
            refuse_file(&file, problem).because(Reason::NotFound)
        });
    }
    let mut visible = workbook.visible_names();
    if visible.len() < 2 {
        return Ok(visible.pop());
    }
    let (mut filled, mut tables) = (Vec::new(), Vec::new());
    for name in visible {
        let mut rows = Vec::new();
        workbook.visit_rows(&Sheet { name: name.clone(), ..Sheet::default() }, |row, _| {
            rows.push(row);
            Ok(if rows.len() < SAMPLE_ROWS {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            })
        })?;
        if !rows.is_empty() {
            tables.extend((!holds_notes(&name, &rows)).then(|| name.clone()));
            filled.push(name);
        }
    }
    match &tables[..] {
        _ if filled.len() < 2 => Ok(filled.pop()),
        [table] => {
            let note = message!(
                "{file}: the sheet \"{table}\" is read, since the others look like notes; name another with ",
                SHEET
            );
            notes.say_once(Topic::OtherSheets, note);
            Ok(tables.pop())
        }
        _ => {
            let problem =
                message!("has several sheets; pass ", SHEET, " with one of: ", filled.join(", "));
            Err(refuse_file(&file, problem))
        }
    }
}

/// Notes are lines of prose, or labels with their values on a sheet whose name says so.
fn holds_notes(name: &str, rows: &[TextRow]) -> bool {
    let is_named_so =
        NAMES_OF_NOTES.contains(&name.to_lowercase().replace([' ', '_'], "").as_str());
    let is_sentence = |cell: &str| cell.split_whitespace().count() > 3;
    match rows.iter().map(|row| row.filled().count()).max() {
        _ if rows.len() == SAMPLE_ROWS => false,
        Some(1) => {
            is_named_so
                || rows.len() == 1
                || rows.iter().take(2).flat_map(TextRow::filled).any(is_sentence)
        }
        Some(2) => is_named_so,
        _ => false,
    }
}
