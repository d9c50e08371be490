//! Errors as Python's exceptions, with their remedies as keywords and calls.

use std::error::Error as _;
use std::iter;

use pyo3::prelude::*;
use serde_json::json;
use zstore::{Error, Remedy};

use crate::answer::json;
use crate::catalogue;

/// The exception for `error`. `hide` takes passwords out of each of its texts.
pub fn exception(py: Python<'_>, error: &Error, hide: impl Fn(&str) -> String) -> PyErr {
    let place = error.place();
    let hidden = |text: &Option<String>| text.as_deref().map(&hide);
    let data = json!({
        "kind": format!("{:?}", error.kind()),
        "reason": error.reason().map(|reason| format!("{reason:?}")),
        "message": hide(&text(error)),
        "remedies": Vec::from_iter(error.remedies().map(|remedy| hide(&spell(remedy)))),
        "table": hidden(&place.table),
        "source": hidden(&place.source),
        "line": place.line,
        "row": place.row,
        "column": hidden(&place.column),
        "path": place.path.as_ref().map(|path| hide(&path.to_string_lossy())),
    });
    let make = || py.import("zstore._errors")?.call_method1("from_native", (data.to_string(),));
    make().map_or_else(|failure| failure, PyErr::from_value)
}

/// For the errors of work that was given no URL.
pub trait OrRaise<T> {
    fn or_raise(self, py: Python<'_>) -> PyResult<T>;
}

impl<T> OrRaise<T> for zstore::Result<T> {
    fn or_raise(self, py: Python<'_>) -> PyResult<T> {
        self.map_err(|error| exception(py, &error, str::to_owned))
    }
}

/// An error's message as Python spells it, and then its causes.
pub fn text(error: &Error) -> String {
    let causes = iter::successors(error.source(), |&cause| cause.source());
    let causes: String = causes.map(|cause| format!(": {cause}")).collect();
    error.message().spelled(spell) + &causes
}

/// A remedy as it is typed: `on_empty="clear"`, or `store.alter("prices", type="net:float")`.
pub fn spell(remedy: &Remedy) -> String {
    let option = match (remedy.option(), remedy.value()) {
        (Some(option), value) => Some(keyword(option, value)),
        (None, value) => value.map(|value| json(&value)),
    };
    let Some(command) = remedy.command() else { return option.unwrap_or_default() };
    let arguments = remedy.subject().map(|subject| json(&subject)).into_iter().chain(option);
    format!("`store.{}({})`", identifier(command), Vec::from_iter(arguments).join(", "))
}

fn keyword(option: &str, value: Option<&str>) -> String {
    let (name, kind) = (identifier(option), catalogue::field(option).map(|field| field.kind));
    match (value, kind) {
        (None | Some("true"), Some("switch")) => format!("{name}=True"),
        (Some("false"), Some("switch")) => format!("{name}=False"),
        (None, _) => format!("{name}=..."),
        (Some(number), Some("number")) => format!("{name}={number}"),
        (Some(value), _) => {
            let is_choice = value.split('|').all(|word| {
                !word.is_empty() && word.bytes().all(|letter| letter.is_ascii_lowercase())
            });
            let values = if is_choice { value.split('|').collect() } else { vec![value] };
            Vec::from_iter(values.iter().map(|own| format!("{name}={}", json(own)))).join(" or ")
        }
    }
}

fn identifier(name: &str) -> String {
    let suffix = if ["from", "import"].contains(&name) { "_" } else { "" };
    name.replace([' ', '-'], "_") + suffix
}
