//! Runs the commands that the READMEs and the pages in `docs/` show, each page in a shell of its own.
//!
//! | block | what must hold |
//! |---|---|
//! | `console` | each `$ command` prints the lines below it, when piped |
//! | `sh`, `cron` | each command succeeds |
//! | `text`, straight after `sh` | the last command prints this on a terminal |
//!
//! A command fails if, and only if, the page shows an `error:`. In an output, `…` stands for any
//! text on its line. Some commands are run differently, or not at all:
//!
//! - `cargo run --`, with or without `-q`, is the binary under test.
//! - A server's URL is replaced with that of a new database which holds `examples/shop.sql`.
//! - Without that server, or the `sql` feature, a page stops at the first command that needs it,
//!   with a notice.
//! - The programs in [`NOT_RUN`] are skipped.

#![cfg(target_os = "linux")]

mod page;
mod screen;
mod shell;
mod terminal;

use std::fs;
use std::path::Path;

use page::{Example, Output};
use shell::{Shell, left_out};
use zstore_testkit::Database;

const READMES: [&str; 2] = ["README.md", "README.zh.md"];

/// Programs, and why a page's commands that call them are not run.
const NOT_RUN: [(&[&str], &str); 5] = [
    (&["cargo"], "it would build or test this project from inside its own tests"),
    (&[".ci/run", ".ci/servers"], "it runs these tests"),
    (&["tests/engines/run"], "it installs Spark, and takes minutes"),
    (&["benches/peers/run"], "it takes up to an hour"),
    (&["mysql", "mariadb", "psql", "spark-sql"], "it would reach the reader's own engine"),
];

/// Written after each command's output, and again after its exit code.
const SEPARATOR: char = '\x1e';

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn read(name: &str) -> String {
    fs::read_to_string(root().join(name)).unwrap()
}

fn guides() -> Vec<String> {
    let names = ["docs", "docs/guide", "docs/format"].into_iter().flat_map(|folder| {
        let files = fs::read_dir(root().join(folder)).unwrap();
        files.map(move |file| format!("{folder}/{}", file.unwrap().file_name().display()))
    });
    names.filter(|name| name.ends_with(".md")).collect()
}

#[test]
fn every_command_prints_what_its_page_shows() {
    let pages = READMES.map(String::from).into_iter().chain(guides());
    let faults: Vec<String> = pages.flat_map(|name| faults(&name, &read(&name))).collect();
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn a_page_that_is_wrong_is_caught() {
    let Some(_) = Shell::new() else { return };
    for (block, count) in [
        ("console\n$ echo a b c\na … c\n$ zstore tables\nerror: …", 0),
        ("console\n$ echo a b c\na … d", 1),
        ("console\n$ echo a", 1),
        ("console\n$ echo a; false\na", 1),
        ("console\n$ echo error: a\nerror: a", 1),
        ("sh\nzstore tables", 1),
        ("sh\nexit", 1),
        ("sh\n[ -t 1 ] && echo a\n```\n```text\nb", 1),
    ] {
        assert_eq!(faults("page", &format!("```{block}\n```")).len(), count, "{block}");
    }
}

/// A test in the library's documentation runs that file.
#[test]
fn the_readmes_show_the_first_program_as_it_is() {
    let program = read("examples/first.rs");
    let program: Vec<_> = program.lines().skip_while(|line| !line.starts_with("use ")).collect();
    for page in READMES.map(read) {
        let shown = page::blocks(&page).into_iter().filter(|block| block.language == "rust");
        assert_eq!(shown.map(|block| block.lines).collect::<Vec<_>>(), [&program[..]]);
    }
}

fn faults(name: &str, page: &str) -> Vec<String> {
    let examples = runnable(name, page::examples(page));
    let Some(shell) = Shell::new() else { return Vec::new() };
    let shown = shell.run(&examples.iter().map(script).collect::<String>());
    let mut results = shown.split(SEPARATOR);
    let fault = |Example { line, command, output }: &Example| {
        let (printed, code) = (results.next().unwrap_or_default(), results.next());
        let (is_as_shown, should_fail) = match output {
            Output::NotShown => (true, false),
            Output::Piped(text) | Output::OnTerminal(text) => {
                (matches(text, printed), text.lines().any(|line| line.starts_with("error:")))
            }
        };
        let is_right = is_as_shown && code.is_some_and(|code| (code != "0") == should_fail);
        let code = code.unwrap_or("the shell ended");
        (!is_right).then(|| format!("{name}:{line}\n$ {command}\n{printed}[exit: {code}]\n"))
    };
    examples.iter().filter_map(fault).collect()
}

/// The examples as they are to be run, up to the first that needs something that is not there.
fn runnable(name: &str, examples: Vec<Example>) -> Vec<Example> {
    let (mut runnable, mut shops) = (Vec::new(), Vec::<(String, String)>::new());
    for Example { line, command, output } in examples {
        let command = command.replace("cargo run -q --", "zstore");
        let mut command = command.replace("cargo run -- ", "zstore ");
        let calls = |own: &[&str]| programs(&command).any(|program| own.contains(&program));
        if let Some((_, reason)) = NOT_RUN.iter().find(|(own, _)| calls(own)) {
            println!("{name}:{line} is not run: {reason}");
            continue;
        }
        let words: Vec<_> = command.split_whitespace().collect();
        let needs_sql = words.contains(&"--sql") || words.contains(&"sql");
        if needs_sql && !cfg!(feature = "sql") {
            left_out(&format!("{name}: no SQL in this build; run `cargo test --features sql`"));
            break;
        }
        let is_server = |word: &&&str| word.contains("://") && !word.contains("sqlite://");
        if let Some(url) = words.iter().find(is_server).map(|url| url.to_string()) {
            if !shops.iter().any(|(shown, _)| *shown == url) {
                let Some(own) = shop(&url) else { break };
                shops.push((url, own));
            }
            command =
                shops.iter().fold(command, |command, (shown, own)| command.replace(shown, own));
        }
        runnable.push(Example { line, command, output });
    }
    runnable
}

fn programs(command: &str) -> impl Iterator<Item = &str> {
    let steps = command.split(['|', '&', ';']);
    steps.filter_map(|step| step.split_whitespace().find(|word| !word.contains('=')))
}

/// The URL of a new database, on the kind of server that `url` names.
fn shop(url: &str) -> Option<String> {
    let mut database =
        if url.contains("postgres") { Database::postgres()? } else { Database::mysql()? };
    database.run(read("examples/shop.sql").trim_end());
    Some(database.url)
}

fn script(Example { command, output, .. }: &Example) -> String {
    // Standard error is never the terminal, so that a slow machine draws no progress bar.
    let streams = if matches!(output, Output::OnTerminal(_)) { "2>~/.out" } else { ">~/.out 2>&1" };
    format!(
        "export NO_COLOR=1\n{{ {command}\n}} </dev/null {streams}\n\
         code=$?; cat ~/.out; printf '{SEPARATOR}%s{SEPARATOR}' $code\n"
    )
}

/// Spaces at the ends of lines do not count, since a page cannot show them.
fn matches(shown: &str, printed: &str) -> bool {
    let (shown, printed) = (shown.trim_end().lines(), printed.trim_end().lines());
    shown.clone().count() == printed.clone().count()
        && shown.zip(printed).all(|(shown, printed)| fits(shown.trim_end(), printed.trim_end()))
}

fn fits(pattern: &str, line: &str) -> bool {
    let Some((start, pattern)) = pattern.split_once('…') else { return pattern == line };
    line.strip_prefix(start).is_some_and(|rest| {
        (0..=rest.len()).filter_map(|at| rest.get(at..)).any(|rest| fits(pattern, rest))
    })
}
