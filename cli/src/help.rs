//! The main help page, with its commands grouped by job.

use std::fmt::Write;

use console::strip_ansi_codes;

use crate::commands::GROUPS;

/// clap has one heading for all commands, so its page is rendered and then given the others.
pub fn grouped(mut definition: clap::Command) -> clap::Command {
    let header = *definition.get_styles().get_header();
    let mut page = String::new();
    for line in definition.render_help().ansi().to_string().lines() {
        let plain = strip_ansi_codes(line);
        let command = plain.strip_prefix("  ").and_then(|entry| entry.split(' ').next());
        if let Some((heading, _)) = GROUPS.iter().find(|(_, first)| command == Some(first)) {
            page.truncate(page.trim_end().len());
            _ = writeln!(page, "\n\n{header}{heading}:{header:#}");
        }
        if plain != "Commands:" {
            _ = writeln!(page, "{line}");
        }
    }
    definition.override_help(page)
}
