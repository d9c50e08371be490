//! The requests and their options as data, read from the same definitions as the command's help.

use std::any::TypeId;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use clap::{Arg, ArgAction, Args, Command};
use pyo3::prelude::*;
use serde::Serialize;
use zstore::{Time, Value};
use zstore_jobs::settings::StoreSettings;
use zstore_jobs::{Columns, Memory, Part, Threads};

use crate::answer::json;
use crate::requests;

#[derive(Serialize)]
struct Catalogue {
    settings: Vec<Field>,
    requests: Vec<Described>,
}

#[derive(Serialize)]
struct Described {
    command: &'static str,
    about: String,
    returns: &'static str,
    is_write: bool,
    fields: Vec<Field>,
}

#[derive(Serialize)]
pub struct Field {
    name: String,
    help: String,
    pub kind: &'static str,
    choices: Vec<String>,
    default: Option<String>,
    is_list: bool,
    is_positional: bool,
    is_required: bool,
}

static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| {
    let describe = |entry: &requests::Entry| {
        let command = (entry.define)(Command::new(entry.name));
        Described {
            command: entry.name,
            about: command.get_about().map(ToString::to_string).unwrap_or_default(),
            returns: entry.returns,
            is_write: entry.is_write,
            fields: fields(&command),
        }
    };
    Catalogue {
        settings: fields(&StoreSettings::augment_args(Command::new("open"))),
        requests: requests::ALL.iter().map(describe).collect(),
    }
});

/// The settings of a store, and every request with its options, as JSON.
#[pyfunction]
pub fn catalogue() -> String {
    json(&*CATALOGUE)
}

/// The option of this name, in the first request that has one.
pub fn field(name: &str) -> Option<&'static Field> {
    CATALOGUE.requests.iter().flat_map(|request| &request.fields).find(|field| field.name == name)
}

fn fields(command: &Command) -> Vec<Field> {
    let field = |option: &Arg| Field {
        name: option.get_id().to_string(),
        help: option.get_help().map(ToString::to_string).unwrap_or_default(),
        kind: kind(option),
        choices: option.get_possible_values().iter().map(|own| own.get_name().into()).collect(),
        default: option.get_default_values().first().map(|own| own.to_string_lossy().into()),
        is_list: matches!(option.get_action(), ArgAction::Append),
        is_positional: option.is_positional(),
        is_required: option.is_required_set(),
    };
    command.get_arguments().map(field).collect()
}

/// What Python may give besides text, which any option takes.
fn kind(option: &Arg) -> &'static str {
    let kinds = [
        (TypeId::of::<bool>(), "switch"),
        (TypeId::of::<u32>(), "number"),
        (TypeId::of::<u64>(), "number"),
        (TypeId::of::<usize>(), "number"),
        (TypeId::of::<Threads>(), "number"),
        (TypeId::of::<Memory>(), "size"),
        (TypeId::of::<Time>(), "time"),
        (TypeId::of::<Duration>(), "duration"),
        (TypeId::of::<PathBuf>(), "path"),
        (TypeId::of::<Value>(), "value"),
        (TypeId::of::<Columns>(), "names"),
        (TypeId::of::<(String, String)>(), "names"),
        (TypeId::of::<Part>(), "values"),
        (TypeId::of::<(String, Value)>(), "values"),
    ];
    let own = option.get_value_parser().type_id();
    kinds.into_iter().find(|(id, _)| own == *id).map_or("text", |(_, kind)| kind)
}
