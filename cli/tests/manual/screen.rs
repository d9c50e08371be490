//! Fitting rows to a terminal's width and height.

use console::measure_text_width;

use super::shell::Shell;

/// Ten columns, and two versions in which the city and the tier differ.
const WIDE: &str = "
header=id,name,email,city,tier,phone,address,balance,signed_up,last_seen
row() { echo $1,欧阳娜娜,ouyang.nana.$1@example.org,$2,$3,+86 21 5555 0100,上海市浦东新区世纪大道一百号,\
12345.67,2020-01-31,2024-04-30 08:15:00; }
{ echo $header; row 1 上海 basic; row 2 Recife pro; } > a.csv
{ echo $header; row 1 杭州 pro; row 3 Amman free; } > b.csv
zstore load t a.csv --key id --date 2024-05-01
zstore load t b.csv --snapshot --date 2024-05-02";

#[test]
fn a_wide_table_fits_and_marks_what_it_cuts() {
    let Some(shell) = Shell::new() else { return };
    shell.run(WIDE);
    for (command, mention) in [
        ("history t 1", "杭州*"),
        ("query t", "valid_from"),
        ("diff t 2024-05-01 2024-05-02 --old", "上海 → 杭州*"),
    ] {
        for width in [110, 80, 50] {
            let shown = shell.run(&format!("stty columns {width}; NO_COLOR=1 zstore {command}"));
            assert!(shown.lines().all(|line| measure_text_width(line) <= width), "{shown}");
            assert!(shown.contains(mention), "no {mention} in\n{shown}");
            let email = shown.split_whitespace().find(|word| word.starts_with("ouyang")).unwrap();
            assert!(email == "ouyang.nana.1@example.org" || email.ends_with('…'), "{shown}");
        }
        let piped = shell.run(&format!("zstore {command} --format table | cat"));
        assert!(!piped.contains('…') && piped.lines().any(|line| measure_text_width(line) > 110));
    }
}

#[test]
fn lists_and_transitions_fit_and_are_never_cut() {
    let Some(shell) = Shell::new() else { return };
    shell.run(WIDE);
    for (command, mention) in
        [("status", "reclaimable_bytes"), ("transitions t email", "ouyang.nana.1@example.org")]
    {
        let shown = shell.run(&format!("stty columns 70; NO_COLOR=1 zstore {command}"));
        assert!(shown.lines().all(|line| measure_text_width(line) <= 70), "{shown}");
        assert!(shown.contains(mention) && !shown.contains('…'), "{shown}");
    }
}

#[test]
fn a_timeline_starts_with_what_changed() {
    let Some(shell) = Shell::new() else { return };
    shell.run(WIDE);
    let shown = shell.run("NO_COLOR=1 zstore history t 1");
    assert_eq!(
        shown.lines().take(6).collect::<Vec<_>>(),
        [
            "            valid_from  valid_to    city  tier",
            "──────────  ──────────  ──────────  ────  ─────",
            "┌ inserted  2024-05-01  2024-05-02  上海  basic",
            "└ updated   2024-05-02  NULL        杭州* pro*",
            "",
            "In every version:",
        ]
    );
}

#[test]
fn only_rows_that_outgrow_the_screen_go_to_the_pager() {
    let Some(shell) = Shell::new() else { return };
    shell.run("(echo id; seq 100000) | zstore append t - --input-format csv");
    let run = |pager: &str, rest: &str| {
        shell.run(&format!("NO_COLOR=1 {pager} zstore query t {rest}; echo exit $?"))
    };
    let counting = "PAGER='wc -l | tr -d \" \"'";
    assert_eq!(run(counting, "--limit 22"), "24\nexit 0\n");
    assert_eq!(run(counting, "--format csv"), "100001\nexit 0\n");
    assert_eq!(run(counting, "--limit 21").lines().count(), 24);
    assert_eq!(run(counting, "--limit 50 | cat").lines().count(), 52);
    assert_eq!(run("PAGER='head -n 1'", "--format csv"), "id\nexit 0\n");
    assert!(run("PAGER=nosuch", "").ends_with("or to nothing\nexit 5\n"));

    let without_less = "unset PAGER; z=$(which zstore); PATH= $z query t --limit 50";
    assert_eq!(shell.run(without_less).lines().count(), 52);
}
