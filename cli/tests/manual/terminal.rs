//! What only a terminal gets: colors and progress bars.

use super::shell::Shell;

const LOAD: &str = "zstore load t examples/customers --key id --snapshot --date-from-name";

fn has_color(text: &str) -> bool {
    let mut sequences = text.split("\x1b[").skip(1);
    sequences
        .any(|rest| rest.trim_start_matches(|c: char| c.is_numeric() || c == ';').starts_with('m'))
}

#[test]
fn color_is_for_a_terminal_that_does_not_decline_it() {
    let Some(shell) = Shell::new() else { return };
    shell.run(&format!(
        "{LOAD}; printf 'at\\n2024-05-01\\n2024-05-03\\n' | zstore append s - --series-time at"
    ));
    for (command, mention) in [
        ("zstore history t 1 --format table", "Hangzhou"),
        ("zstore gaps s --every 1d", "2024-05-0"),
        ("zstore query nosuch", "error:"),
        ("zstore query", "error:"),
        ("zstore --help", "Usage:"),
    ] {
        assert!(has_color(&shell.run(command)), "{command}");
        for plain in ["NO_COLOR=1 {}", "TERM=dumb {}", "{} 2>&1 | cat"] {
            let shown = shell.run(&plain.replace("{}", command));
            assert!(shown.contains(mention) && !shown.contains('\x1b'), "{plain}\n{shown}");
        }
    }
}

#[test]
fn only_a_terminal_gets_a_progress_bar() {
    let Some(shell) = Shell::new() else { return };
    // More than a pipe holds, so the load has begun before the pause that makes it a slow one.
    let load = "(echo id; yes '' | head -n 200000; sleep 1; echo 1) | \
                zstore append t - --input-format csv";
    assert!(shell.run(load).contains("\r\x1b[2K"));
    assert_eq!(shell.run(&format!("{load} 2>&1 | cat")), "t: appended 1 row (commit 2)\n");
    assert_eq!(shell.run(&format!("{load} --quiet")), "");
}

#[test]
fn bash_completes_commands_flags_values_and_names() {
    let Some(shell) = Shell::new() else { return };
    shell.run(&format!("{LOAD}; zstore --store ~/other create 'my $(t)' --schema 'a b:int'"));
    for (typed, completed) in [
        ("as", "as-of"),
        ("load t --date-fr", "--date-from-name"),
        ("as-of t now --format pa", "parquet"),
        ("--store here inbox d", "delete discard"),
        ("inbox put t --da", "--date"),
        ("load t examples/cu", "examples/customers/"),
        ("query ''", "t"),
        ("join-history t ''", "t"),
        ("inbox show ''", "t"),
        ("query t --columns id,valid_f", "id,valid_from"),
        ("transitions t ''", "id name city tier"),
        ("transitions t city,tier --columns old", "old_city old_tier"),
        ("join-history t t --on id --columns t_c", "t_city"),
        ("query t --columns = ti", "tier"),
        ("query --store = other m", r"my\ \$\(t\)"),
        ("--store other query m", r"my\ \$\(t\)"),
        (r"query 'my\ \$\(t\)' --store '~/other' --columns a", r"a\ b"),
        ("query --store nowhere x", ""),
    ] {
        let script = format!(
            r#"source <(zstore completions bash)
            COMP_WORDS=(zstore {typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            function=$(complete -p zstore | sed 's/.*-F \([^ ]*\).*/\1/')
            $function zstore "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"
            echo "${{COMPREPLY[*]}}""#
        );
        assert_eq!(shell.run(&script).trim_end(), completed, "{typed}");
    }
}
