//! An error as one JSON object on standard error.

use std::io::{self, Write};

use serde::Serialize;
use zstore::{Error, Remedy};
use zstore_jobs::text::is_unsafe;

use super::passwords::hide_in;
use crate::exit;

#[derive(Default, Serialize)]
struct Failure {
    kind: String,
    reason: Option<String>,
    message: String,
    place: Place,
    remedies: Vec<Mend>,
}

#[derive(Default, Serialize)]
struct Place {
    table: Option<String>,
    source: Option<String>,
    line: Option<u64>,
    row: Option<u64>,
    column: Option<String>,
    path: Option<String>,
}

#[derive(Serialize)]
struct Mend {
    command: Option<&'static str>,
    subject: Option<String>,
    option: Option<&'static str>,
    value: Option<String>,
}

pub fn print(error: &Error) {
    let place = error.place();
    let mend = |remedy: &Remedy| Mend {
        command: remedy.command(),
        subject: remedy.subject().map(hide_in),
        option: remedy.option(),
        value: remedy.value().map(hide_in),
    };
    write(&Failure {
        kind: snake_case(&format!("{:?}", error.kind())),
        reason: error.reason().map(|reason| snake_case(&format!("{reason:?}"))),
        message: hide_in(&exit::text(error)),
        place: Place {
            table: place.table.as_deref().map(hide_in),
            source: place.source.as_deref().map(hide_in),
            line: place.line,
            row: place.row,
            column: place.column.as_deref().map(hide_in),
            path: place.path.as_ref().map(|path| hide_in(&path.to_string_lossy())),
        },
        remedies: error.remedies().map(mend).collect(),
    });
}

pub fn print_bug(message: &str) {
    write(&Failure { kind: "bug".into(), message: hide_in(message), ..Failure::default() });
}

fn write(failure: &Failure) {
    let json = serde_json::to_string(failure).expect("every key is a string");
    // JSON leaves some of the characters that command a terminal as they are.
    let escaped = |c| if is_unsafe(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() };
    // There is nowhere left to report that this failed.
    _ = writeln!(io::stderr(), "{}", String::from_iter(json.chars().map(escaped)));
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}
