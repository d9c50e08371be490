//! Arguments and completions.

use crate::harness::{Scratch, USAGE};

#[test]
fn contradictions_and_bad_values_are_usage_errors() {
    let z = Scratch::with_two_days();
    for (command, mention) in [
        ("load t {}", "--date"),
        ("load t {} --date 2024-02-30", "not a time"),
        ("load t {} --date D3 --date-from-name", "--date-from-name"),
        ("load t {} --time-column age --snapshot", "--snapshot"),
        ("load t {} --time-column age --replace", "--from"),
        ("load t {} --date D3 --from D1 --to D4", "--replace"),
        ("load t {} --date D3 --replace --from D1", "--to"),
        ("load t {} --date D3 --on-empty keep", "--snapshot"),
        ("load t {} --date D3 --delete-value x", "--op-column"),
        ("load t {} --date D3 --output out.csv", "--dry-run"),
        ("load t {} --date D3 --dry-run --format csv", "--output"),
        ("load t {} --date D3 --max-deletes 0.2", "20%"),
        ("load t {} --date D3 --sheet one", "--sheet"),
        ("load t {} --date D3 --rename age", "="),
        ("join t {} --time-column age --add-columns", "--add-columns"),
        ("join t {} --from-table t --time-column age", "--from-table"),
        ("join t --time-column age", "SOURCE"),
        ("unload t", "--date"),
        ("unload t --date D1 --to D2", "--to"),
        ("alter t", "--add"),
        ("alter t --drop age", "--yes"),
        ("alter t --untracked age", "--yes"),
        ("create u --key id", "--schema"),
        ("create u --key id --schema id:number9", "number9"),
        ("history t 1 2", "(id)"),
        ("query t --current --from D1", "--current"),
        ("query t --count --output out.csv", "--count"),
        ("--json query t --format csv", "--json"),
        ("query t --memory 128", "16MB"),
        ("query t --threads 0", "from 1"),
        ("vacuum --keep 7", "7d"),
    ] {
        z.fails(USAGE, command, "id,name,age|1,a,2", &[mention]);
    }
}

#[test]
fn the_store_is_the_flag_or_else_the_variable() {
    let z = Scratch::new();
    for command in ["create a", "create b --store flag", "--store flag create c"] {
        let mut create = z.command(&format!("{command} --key id --schema id:int"), "");
        assert!(create.env("ZSTORE_DIR", "variable").output().unwrap().status.success());
    }
    z.prints("query a --count --store variable --memory 128MB --threads 1 --wait 0s", "0");
    z.shows("tables --store flag", "b,history,id,0,0|c,history,id,0,0");
    assert!(!z.store().exists());
}

#[test]
fn each_shell_asks_the_command_for_its_completions() {
    let z = Scratch::with_two_days();
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        assert!(z.run(&format!("completions {shell}")).contains("ZSTORE_COMPLETE"), "{shell}");
    }
    let mut ask = z.command("-- zstore query t --columns id,na", "");
    assert_eq!(ask.env("ZSTORE_COMPLETE", "fish").output().unwrap().stdout, b"id,name\n");
}

#[test]
fn help_groups_the_commands() {
    let help = Scratch::new().run("--help");
    for group in ["<COMMAND>\n\nLoad history:\n  load ", "\n\nAsk questions:\n  as-of "] {
        assert!(help.contains(group), "{help}");
    }
    let headings = help.lines().filter(|line| line.ends_with(':') && !line.starts_with(' '));
    assert_eq!(headings.count(), 8 + 3, "{help}");
}

#[test]
fn with_json_an_error_is_one_object() {
    let z = Scratch::with_two_days();
    let failure = |code: i32, command: &str| {
        let output = z.attempt(command, "id,name,age|1,a,2");
        assert_eq!((output.status.code(), output.stdout.len()), (Some(code), 0), "{command}");
        let text = String::from_utf8(output.stderr).unwrap();
        assert!(text.lines().count() == 1 && !text.contains("hunter2"), "{text}");
        serde_json::from_str::<serde_json::Value>(&text).unwrap()
    };
    assert_eq!(
        failure(USAGE, "--json load t {} --date D3 --delete-value x"),
        serde_json::json!({
            "kind": "usage",
            "reason": null,
            "message": "--delete-value needs --op-column",
            "place": {
                "table": null, "source": null, "line": null, "row": null, "column": null, "path": null
            },
            "remedies": [
                { "command": null, "subject": null, "option": "delete_value", "value": null },
                { "command": null, "subject": null, "option": "op_column", "value": null },
            ],
        })
    );
    for command in ["query t --jsn --json", "--json as-of t mysql://me:hunter2@host/db"] {
        assert_eq!(failure(USAGE, command)["kind"], "usage");
    }
    z.write("append p {}", "id|1");
    let refusal = failure(1, "query p --current --json");
    assert_eq!([&refusal["kind"], &refusal["place"]["table"]], ["refused", "p"]);
}
