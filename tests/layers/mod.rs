//! The shape of the source: imports point down, and no library knows the command's flags.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use zstore_testkit::files;

/// The folders of `src/`, lowest first. Each may import only from earlier rows.
const LAYERS: &[&[&str]] = &[
    &["remedies"],
    &["values", "context"],
    &["filter", "structs"],
    &["table"],
    &["input", "scan"],
    &["history", "partitions"],
    &["inbox", "script"],
    &["store"],
];

/// A module's or an item's path from its crate's root.
type Name = Vec<String>;

/// A crate's modules, each with its code: no comments, and no tests.
struct Crate(BTreeMap<Name, String>);

/// The paths that `text` starts with: one, or one for each name in braces. Also returns the rest.
fn paths_at(text: &str) -> (Vec<Name>, &str) {
    let text = text.trim_start();
    if let Some(mut rest) = text.strip_prefix('{') {
        let mut all = Vec::new();
        loop {
            let (paths, after) = paths_at(rest);
            all.extend(paths.into_iter().filter(|path| !path[0].is_empty()));
            let end = after.find([',', '}']).unwrap();
            rest = &after[end + 1..];
            if after[end..].starts_with('}') {
                return (all, rest);
            }
        }
    }
    let end = text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
    let (first, rest) = (vec![text[..end].to_owned()], &text[end..]);
    let Some(tail) = rest.strip_prefix("::") else { return (vec![first], rest) };
    let (tails, rest) = paths_at(tail);
    (tails.into_iter().map(|tail| [first.clone(), tail].concat()).collect(), rest)
}

impl Crate {
    fn read(folder: &str) -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
        let module = |file: PathBuf| {
            let relative = file.strip_prefix(&root).unwrap().with_extension("");
            let parts = relative.iter().map(|part| part.to_str().unwrap().to_owned());
            let name: Name = parts.filter(|part| part != "mod" && part != "lib").collect();
            let text = fs::read_to_string(&file).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            let lines = code.lines().filter(|line| !line.trim_start().starts_with("//"));
            (name, Vec::from_iter(lines).join("\n"))
        };
        let is_rust = |file: &PathBuf| file.extension().is_some_and(|ending| ending == "rs");
        let modules = files(&root).into_iter().filter(is_rust).map(module);
        Self(modules.filter(|(name, _)| !name.contains(&"tests".into())).collect())
    }

    fn paths_after<'a>(&'a self, module: &Name, word: &'a str) -> impl Iterator<Item = Name> {
        let code = &self.0[module];
        code.match_indices(word).flat_map(move |(at, _)| paths_at(&code[at + word.len()..]).0)
    }

    /// The module that defines what `module` calls `path`, through any re-exports.
    fn home(&self, module: &[String], path: &[String]) -> Option<Name> {
        let Some((first, rest)) = path.split_first() else { return Some(module.into()) };
        let child = [module, &path[..1]].concat();
        match first.as_str() {
            "crate" => self.home(&[], rest),
            "super" => self.home(module.split_last()?.1, rest),
            _ if self.0.contains_key(&child) => self.home(&child, rest),
            _ => match self.paths_after(&module.into(), "use ").find(|u| u.last() == Some(first)) {
                Some(used) => self.is_own(module, &used[0]).then(|| self.home(module, &used))?,
                None => Some(module.into()),
            },
        }
    }

    fn is_own(&self, module: &[String], first: &str) -> bool {
        ["crate", "super"].contains(&first)
            || self.0.contains_key(&[module, &[first.into()]].concat())
    }

    /// Each module, with each one that it imports from.
    fn imports(&self) -> BTreeSet<(Name, Name)> {
        let mut imports = BTreeSet::new();
        for module in self.0.keys() {
            let outward = ["crate", "super"].into_iter().flat_map(|start| {
                let paths: Vec<_> = self.paths_after(module, &format!("{start}::")).collect();
                paths.into_iter().map(move |path| [vec![start.to_owned()], path].concat())
            });
            let homes = outward.filter_map(|path| self.home(module, &path));
            imports.extend(homes.map(|home| (module.clone(), home)));
        }
        imports
    }

    /// The imports among the children of `folder` that are part of a cycle.
    fn cycles_in(&self, folder: &[&str]) -> BTreeSet<(String, String)> {
        let child = |name: &Name| {
            name.get(folder.len()).filter(|_| name[..folder.len()] == *folder).cloned()
        };
        let imports = self.imports();
        let pairs = imports.iter().filter_map(|(from, to)| child(from).zip(child(to)));
        let mut left: BTreeSet<_> = pairs.filter(|(from, to)| from != to).collect();
        loop {
            let before = left.clone();
            left.retain(|(from, to)| {
                before.iter().any(|other| other.0 == *to)
                    && before.iter().any(|other| other.1 == *from)
            });
            if left == before {
                return left;
            }
        }
    }
}

#[test]
fn each_folder_imports_only_from_lower_ones() {
    let layer = |name: &Name| {
        let found = LAYERS.iter().position(|row| row.contains(&name[0].as_str()));
        found.unwrap_or_else(|| panic!("`{}` has no layer", name[0]))
    };
    let library = Crate::read("src");
    // A name that is taken from the root's exports counts for the folder that defines it.
    assert_eq!(library.home(&[], &["Store".into()]).unwrap()[0], "store");
    let mut imports = library.imports();
    assert!(imports.iter().any(
        |(from, to)| from.starts_with(&["store".into()]) && to.starts_with(&["history".into()])
    ));
    imports.retain(|(from, to)| {
        !from.is_empty() && !to.is_empty() && from[0] != to[0] && layer(to) >= layer(from)
    });
    assert_eq!(imports, BTreeSet::new());
}

#[test]
fn a_crate_that_builds_no_unit_tests_has_none() {
    for folder in ["formats/src", "testkit/src", "benches/src"] {
        for file in files(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)) {
            let has_one = fs::read_to_string(&file).unwrap().contains("#[test]");
            assert!(!has_one, "{file:?} has a test that `test = false` in Cargo.toml leaves out");
        }
    }
}

#[test]
fn the_files_of_the_most_tangled_subjects_form_no_cycle() {
    let (library, sql) = (Crate::read("src"), Crate::read("sql/src"));
    let cycles = [
        library.cycles_in(&["history", "write"]),
        library.cycles_in(&["values"]),
        sql.cycles_in(&[]),
        sql.cycles_in(&["parse"]),
        sql.cycles_in(&["plan"]),
        sql.cycles_in(&["provider"]),
    ];
    assert!(cycles.iter().all(BTreeSet::is_empty), "{cycles:?}");
}

/// A request's `#[command(...)]` is the command's own help, and is built only for it.
fn without_command_help(code: &str) -> String {
    let mut parts = code.split("#[command(");
    let first = parts.next().into_iter();
    first.chain(parts.map(|part| part.split_once(")]").unwrap().1)).collect()
}

#[test]
fn no_library_names_a_flag_or_a_command() {
    let mut found = Vec::new();
    for folder in ["storage/src", "txn/src", "src", "formats/src", "sql/src", "jobs/src"] {
        for (module, code) in Crate::read(folder).0 {
            let is_flag =
                |rest: &str| rest.starts_with(|c: char| c.is_ascii_lowercase() || c == '{');
            let names_one =
                |line: &&str| line.contains("`zstore ") || line.split("--").skip(1).any(is_flag);
            let code = without_command_help(&code);
            // A build without SQL says how to make one, with cargo's flags.
            let lines = code.lines().filter(names_one).filter(|line| !line.contains("--features"));
            found.extend(
                lines.map(|line| format!("{folder}/{}: {}", module.join("/"), line.trim())),
            );
        }
    }
    assert!(found.is_empty(), "name these as remedies:\n{}", found.join("\n"));
}
