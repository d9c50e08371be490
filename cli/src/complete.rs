//! What Tab offers. A shell's script calls the command with the words so far, and `clap_complete`
//! answers from the definition of the arguments, to which this adds the store's own names.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::{Arg, ArgMatches, Command, CommandFactory};
use clap_complete::env::{EnvCompleter, Shells};
use clap_complete::{ArgValueCandidates, CompletionCandidate};
use zstore::{Error, HistoryJoin, PartitionSpec, Result, TableKind, View};
use zstore_jobs::Session;
use zstore_jobs::settings::StoreSettings;
use zstore_jobs::text::is_unsafe;

use crate::CommandLine;
use crate::show::terminal;

/// Names the shell that asks.
pub const VARIABLE: &str = "ZSTORE_COMPLETE";

/// What bash's script takes for the end of a candidate.
const BASH_SEPARATOR: char = '\x0b';

/// Finds names in the store. A store or a table that cannot be read has none.
type Names = fn(&Typed) -> Option<Vec<String>>;

pub fn shell(name: &str) -> Result<&'static dyn EnvCompleter> {
    const SHELLS: &Shells = &Shells::builtins();
    SHELLS
        .completer(name)
        .ok_or_else(|| Error::usage(format!("{VARIABLE} names no shell; unset it")))
}

/// Prints the candidates. The words of the command line follow `--` in `arguments`.
pub fn answer(name: &OsStr, arguments: &[OsString]) -> Result<()> {
    let shell = shell(&name.to_string_lossy())?;
    let typed = arguments.iter().skip_while(|word| *word != "--").skip(1);
    let mut words: Vec<OsString> = typed.map(|word| unquoted(word)).collect();
    let Some(last) = words.last() else { return Ok(()) };
    let hides_flags = !last.to_string_lossy().starts_with('-');
    let mut definition = CommandLine::command();
    definition.build();
    let mut definition = with_names(definition, &Arc::new(Typed::new(&words)), hides_flags);
    if shell.is("bash") {
        drop_equals_signs(&mut words);
    }
    let (mut candidates, folder) = (Vec::new(), env::current_dir().ok());
    // It fails where there is nothing to offer.
    _ = shell.write_complete(&mut definition, words, folder.as_deref(), &mut candidates);
    if shell.is("bash") {
        candidates = escaped_for_bash(&String::from_utf8_lossy(&candidates)).into_bytes();
    }
    terminal::print(&candidates)
}

/// Most shells hand over words as they were typed.
fn unquoted(word: &OsStr) -> OsString {
    match word.to_str().filter(|_| cfg!(unix)).and_then(shlex::split).as_deref() {
        Some([only]) => only.into(),
        _ => word.into(),
    }
}

/// bash makes three words of `--flag=VALUE`. It also says by number which word to complete, so a
/// flag that means nothing here takes the place that the sign leaves.
fn drop_equals_signs(words: &mut [OsString]) {
    for at in 1..words.len() {
        if words[at] == "=" && words[at - 1].to_string_lossy().starts_with("--") {
            words[at] = std::mem::replace(&mut words[at - 1], "--quiet".into());
        }
    }
}

/// bash alone puts a candidate on the command line as it is.
fn escaped_for_bash(candidates: &str) -> String {
    let is_plain =
        |c: char| c.is_alphanumeric() || c == BASH_SEPARATOR || "_-+=:,./%@~".contains(c);
    candidates.chars().flat_map(|c| (!is_plain(c)).then_some('\\').into_iter().chain([c])).collect()
}

/// A flag that is hidden is offered only where nothing else is.
fn with_names(command: Command, typed: &Arc<Typed>, hides_flags: bool) -> Command {
    let with_candidates = |argument: Arg| {
        let (id, typed) = (argument.get_id().as_str(), Arc::clone(typed));
        let kind =
            argument.get_value_names().and_then(<[_]>::first).map_or("", |name| name.as_str());
        let names: Option<Names> = match (id, kind) {
            ("table" | "tables" | "other" | "from_table", _) => Some(Typed::tables),
            ("columns" | "where", _) => Some(Typed::read_columns),
            _ => kind.starts_with("COL").then_some(Typed::columns),
        };
        let is_hidden = argument.is_hide_set() || hides_flags && !argument.is_positional();
        let argument = argument.hide(is_hidden);
        let Some(names) = names else { return argument };
        argument.add(ArgValueCandidates::new(move || {
            let safe = names(&typed).into_iter().flatten().filter(|name| !name.contains(is_unsafe));
            safe.map(CompletionCandidate::new).collect::<Vec<_>>()
        }))
    };
    command.mut_args(with_candidates).mut_subcommands(|own| with_names(own, typed, hides_flags))
}

/// The store and the table that an unfinished command line names.
struct Typed {
    settings: StoreSettings,
    table: Option<String>,
    /// The second table of a `join-history`, and the columns that hold its key.
    other: Option<String>,
    on: Option<Vec<String>>,
    /// The columns whose `transitions` are asked for.
    of: Option<Vec<String>>,
}

impl Typed {
    fn new(words: &[OsString]) -> Self {
        // bash makes a word of the sign in `--store=DIR`.
        let words = words.iter().filter(|word| *word != "=");
        let matches = CommandLine::command().ignore_errors(true).try_get_matches_from(words);
        let mut matches = &matches.unwrap_or_default();
        while let Some((_, inner)) = matches.subcommand() {
            matches = inner;
        }
        let mut settings = StoreSettings { stage: value(matches, "stage"), ..Default::default() };
        if let Some(store) = value::<PathBuf>(matches, "store") {
            settings.store = with_home(&store).unwrap_or(store);
        }
        let list = |id| Some(matches.try_get_many::<String>(id).ok()??.cloned().collect());
        let (table, other) = (value(matches, "table"), value(matches, "other"));
        Self { settings, table, other, on: list("on"), of: list("of") }
    }

    fn view(&self) -> Option<View> {
        Session::new(self.settings.clone()).view().ok()
    }

    fn tables(&self) -> Option<Vec<String>> {
        Some(self.view()?.tables())
    }

    fn columns(&self) -> Option<Vec<String>> {
        self.column_names(false)
    }

    fn read_columns(&self) -> Option<Vec<String>> {
        if self.other.is_none() && self.of.is_none() {
            return self.column_names(true);
        }
        let view = self.view()?;
        let table = view.history(self.table.as_ref()?).ok()?;
        let rows = match &self.other {
            Some(other) => {
                let join = self.on.iter().fold(HistoryJoin::new(), HistoryJoin::on);
                table.join_history(&view.history(other).ok()?, join)
            }
            None => table.transitions(self.of.as_ref()?, None, None),
        };
        let schema = rows.ok()?.schema().ok()?;
        Some(schema.fields().iter().map(|field| field.name().clone()).collect())
    }

    fn column_names(&self, with_intervals: bool) -> Option<Vec<String>> {
        let (view, table) = (self.view()?, self.table.as_ref()?);
        let (rows, left_out) = match view.kind(table).ok()? {
            TableKind::Partitioned => (view.partitioned(table).ok()?.scan(PartitionSpec::new()), 0),
            _ => (view.history(table).ok()?.versions(), if with_intervals { 0 } else { 2 }),
        };
        let schema = rows.schema().ok()?;
        let fields = &schema.fields()[..schema.fields().len() - left_out];
        Some(fields.iter().map(|field| field.name().clone()).collect())
    }
}

fn value<T: Clone + Send + Sync + 'static>(matches: &ArgMatches, id: &str) -> Option<T> {
    matches.try_get_one(id).ok()?.cloned()
}

/// The shell has not expanded `~` yet.
fn with_home(path: &Path) -> Option<PathBuf> {
    Some(env::home_dir()?.join(path.strip_prefix("~").ok()?))
}
