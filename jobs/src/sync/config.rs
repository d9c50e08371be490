//! The file of a sync's settings.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;
use std::{env, fs, io};

use serde::Deserialize;
use toml::de::{DeTable, DeValue, Deserializer};
use zstore::plumbing::message;
use zstore::{Error, Reason, Result};
use zstore_bucket::S3;
use zstore_formats::DatabaseSource;

use super::SyncSettings;
use crate::request::{Sections, request};
use crate::{LoadRequest, MirrorRequest, Request, VacuumRequest, passwords};

request! {
    /// The settings of a sync, as `zstore.toml` holds them.
    pub struct SyncConfig {
        #[command(flatten)]
        pub settings: SyncSettings,
        /// Only these tables or views
        #[arg(long, value_delimiter = ',')]
        pub only_tables: Vec<String>,
        /// The options of each table's load
        #[arg(skip)]
        pub tables: Sections<BTreeMap<String, LoadRequest>>,
        /// How long each table keeps the versions that have ended; * stands for the others
        #[arg(skip)]
        pub retention: Vec<(String, Duration)>,
        /// The mirrors to bring up to the commit
        #[arg(skip)]
        pub mirrors: Sections<Vec<MirrorSection>>,
        /// The vacuum that ends the job
        #[arg(skip)]
        pub vacuum: Sections<Option<VacuumRequest>>,
    }
}

request! {
    /// A mirror in a sync's file, of one table or of many.
    pub struct MirrorSection {
        /// The tables [default: all that are synced]
        #[arg(long, value_delimiter = ',')]
        pub tables: Vec<String>,
        /// The environment variable that has the target's password
        #[arg(long)]
        pub password_env: Option<String>,
        #[command(flatten)]
        pub mirror: MirrorRequest,
    }
}

impl SyncConfig {
    /// Reads a TOML file. A relative path in it starts from its folder.
    pub fn read(path: &Path) -> Result<Self> {
        let text = fs::read_to_string(path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => {
                Error::refused(format!("there is no file {}", path.display()))
                    .because(Reason::NotFound)
                    .at_path(path)
            }
            io::ErrorKind::InvalidData => {
                Error::usage(format!("{} is not UTF-8 text", path.display())).at_path(path)
            }
            _ => Error::io("read", path, error),
        })?;
        let parsed = DeTable::parse(&text).and_then(|mut table| {
            table.get_mut().iter_mut().for_each(|(_, value)| write_times_as_text(value.get_mut()));
            Self::deserialize(Deserializer::from(table))
        });
        let mut config = parsed.map_err(|error| mistake(path, &text, &error))?;
        config.start_paths_from(path.parent().unwrap_or(Path::new("")));
        Ok(config)
    }

    fn start_paths_from(&mut self, folder: &Path) {
        self.settings.source.iter_mut().for_each(|url| start_url_from(folder, url));
        for target in self.mirrors.0.iter_mut().map(|section| &mut section.mirror.target) {
            if DatabaseSource::is_url(target) {
                start_url_from(folder, target);
            } else if !target.is_empty() && !S3::is_url(&*target) {
                *target = folder.join(&*target).display().to_string();
            }
        }
        for load in self.tables.0.values_mut() {
            let write = &mut load.write;
            for path in write.input.source.sources.iter_mut().chain(&mut write.rejects.rejects) {
                match path.to_str().filter(|text| DatabaseSource::is_url(text)).map(String::from) {
                    Some(mut url) => {
                        start_url_from(folder, &mut url);
                        *path = url.into();
                    }
                    None if S3::is_url(&*path) => {}
                    None => *path = folder.join(&*path),
                }
            }
        }
    }

    /// Refuses what would fail only after the database had been read, or the commit made.
    pub(super) fn check_sections(&self) -> Result<()> {
        for (name, load) in &self.tables.0 {
            let problem = match load {
                _ if !load.table.is_empty() => {
                    "the section names the table; name the database's with `source_table`"
                }
                _ if load.write.dry_run.dry_run => "`dry_run` is for the whole sync",
                _ => continue,
            };
            return Err(Error::usage(message!("[tables.{name}]: {problem}")).in_table(name));
        }
        self.mirrors.0.iter().try_for_each(MirrorSection::check_settings)?;
        self.vacuum.0.iter().try_for_each(Request::check)
    }
}

/// Options read their times from text, and TOML has a type for them.
fn write_times_as_text(value: &mut DeValue) {
    match value {
        DeValue::Datetime(time) => *value = DeValue::String(time.to_string().into()),
        DeValue::Array(items) => {
            items.iter_mut().for_each(|item| write_times_as_text(item.get_mut()))
        }
        DeValue::Table(table) => {
            table.iter_mut().for_each(|(_, own)| write_times_as_text(own.get_mut()))
        }
        _ => {}
    }
}

/// The parser's own text would show the line, which may have a password.
fn mistake(path: &Path, text: &str, error: &toml::de::Error) -> Error {
    let problem = text
        .split(['"', '\'', '\n'])
        .fold(error.message().into(), |problem: String, word| passwords::hide_in(&problem, word));
    let line = error
        .span()
        .map_or(0, |span| text.bytes().take(span.start).filter(|&byte| byte == b'\n').count())
        + 1;
    Error::usage(format!("{} line {line}: {problem}", path.display()))
        .at_path(path)
        .at_line(line as u64)
}

fn start_url_from(folder: &Path, url: &mut String) {
    if let Some(file) = DatabaseSource::file_of(url) {
        *url = format!("sqlite://{}", folder.join(file).display());
    }
}

/// A server's URL, with the password that the environment has in `variable`.
pub(super) fn with_password(url: &str, variable: Option<&String>) -> Result<String> {
    let is_server = DatabaseSource::is_url(url) && DatabaseSource::file_of(url).is_none();
    let Some(variable) = variable.filter(|_| is_server) else { return Ok(url.into()) };
    // The name is not repeated, in case it is the password itself.
    let password = env::var(variable).map_err(|_| {
        Error::usage("the environment variable that `password_env` names is not set")
    })?;
    let escaped = String::from_iter(password.bytes().map(|byte| format!("%{byte:02X}")));
    Ok(format!("{url}{}password={escaped}", if url.contains('?') { '&' } else { '?' }))
}
