//! The `zstore` command: arguments in, one request of `zstore-jobs`, and its result out.
//!
//! `commands` runs each request and chooses how to show its result, and `show` holds all that is
//! printed.

mod app;
mod commands;
mod complete;
mod exit;
mod help;
mod interrupt;
mod show;

use std::ffi::OsString;

use clap::{CommandFactory, Parser};

#[derive(Parser)]
#[command(
    name = "zstore",
    version,
    about = "Keeps the history of tables (SCD type 2), and reads them as of any time",
    max_term_width = 100,
    after_help = "\
Exit codes: 0 done, 1 refused, 2 usage, 3 busy, 4 damaged, 5 I/O, 6 conflict

Example:
  zstore load customers 2024-05-10.csv --key id --date 2024-05-10
  zstore load customers 2024-05-11.csv --date 2024-05-11
  zstore as-of customers 2024-05-10"
)]
struct CommandLine {
    #[command(subcommand)]
    command: commands::Command,
    #[command(flatten)]
    global: app::GlobalFlags,
}

fn parse(arguments: &[OsString]) -> Result<CommandLine, clap::Error> {
    CommandLine::try_parse_from(arguments).map_err(|error| {
        // The message repeats arguments, whole or in pieces, so it is made again without passwords.
        let masked = help::grouped(CommandLine::command())
            .try_get_matches_from(arguments.iter().map(show::passwords::masked));
        masked.err().unwrap_or_else(|| clap::Error::new(error.kind()))
    })
}

/// Runs the command, and returns its exit code. The first argument is the program's name.
///
/// It takes over the process's signals, panic hook and global thread pool, so call it once, as the
/// whole of a program.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> u8 {
    let arguments: Vec<OsString> = arguments.into_iter().map(Into::into).collect();
    show::passwords::remember(&arguments);
    if let Some(shell) = std::env::var_os(complete::VARIABLE).filter(|name| !name.is_empty()) {
        return exit::after(false, || complete::answer(&shell, &arguments));
    }
    // A commit keeps a file open for each table that it locks. Most work needs only a few.
    let _ = rlimit::increase_nofile_limit(u64::MAX);
    match parse(&arguments) {
        Ok(CommandLine { command, global }) => {
            interrupt::catch(|| exit::after(global.json, || command.run(&app::App::new(global)?)))
        }
        Err(error) => exit::unparsed(&error, &arguments),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Three screens, on a terminal of the narrowest usual width.
    const MOST_LINES: usize = 3 * 48;
    const WIDTH: usize = 80;

    fn check_help(command: &clap::Command) {
        let help = command.clone().term_width(WIDTH).render_help().to_string();
        assert!(help.lines().count() <= MOST_LINES, "{} lines:\n{help}", help.lines().count());

        let own = command.get_after_help().expect("it has an example").to_string();
        let (_, examples) = own.split_once("Example:\n").expect("it has an example");
        assert!(help.trim_end().ends_with(examples), "an example is wrapped:\n{help}");
        let name = command.get_bin_name().unwrap_or("zstore");
        assert!(examples.contains(name), "{help}");
        for example in examples.replace("\\\n", "").lines() {
            let words = shlex::split(example).expect("quotes are closed");
            if words[0] == "zstore" {
                let words = words.iter().take_while(|word| ![">", "|"].contains(&word.as_str()));
                CommandLine::try_parse_from(words).unwrap_or_else(|e| panic!("{example}\n{e}"));
            }
        }
        command.get_subcommands().filter(|own| own.get_name() != "help").for_each(check_help);
    }

    #[test]
    fn every_help_is_short_and_ends_with_examples_that_parse() {
        let mut definition = CommandLine::command();
        definition.build();
        check_help(&definition);
    }

    fn has_flag(command: &clap::Command, flag: &str) -> bool {
        command.get_arguments().any(|own| own.get_long() == Some(flag))
            || command.get_subcommands().any(|own| has_flag(own, flag))
    }

    #[test]
    fn every_remedy_names_a_real_command_and_flag() {
        let mut definition = CommandLine::command();
        definition.build();
        let all = [
            zstore::remedies::ALL,
            zstore_formats::remedies::ALL,
            zstore_jobs::remedies::ALL,
            zstore_txn::remedies::ALL,
        ];
        for remedy in all.concat() {
            let names = remedy.command().into_iter().flat_map(|names| names.split(' '));
            let command = names.fold(&definition, |command, name| {
                command.find_subcommand(name).unwrap_or_else(|| panic!("{remedy:?}"))
            });
            let flag = remedy.option().map(|option| option.replace('_', "-"));
            assert!(flag.is_none_or(|flag| has_flag(command, &flag)), "{remedy:?}");
        }
    }

    /// A field's name is its key in serde, and clap takes it for the argument's id.
    fn check_names(command: &clap::Command) {
        for argument in command.get_arguments() {
            let name = argument.get_id().as_str().replace('_', "-");
            assert!(argument.get_long().is_none_or(|long| long == name), "{argument}");
        }
        command.get_subcommands().for_each(check_names);
    }

    #[test]
    fn every_flag_is_named_as_its_field() {
        let mut definition = CommandLine::command();
        definition.build();
        check_names(&definition);
    }
}
