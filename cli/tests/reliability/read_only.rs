//! A store that its user may read but not write.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Output};

use super::system::{assert_exits, listing};
use crate::harness::{IO_FAILURE, Scratch};

const NOBODY: u32 = 65_534;

fn shell(z: &Scratch, script: &str) {
    let mut shell = Command::new("sh");
    shell.args(["-ec", script, env!("CARGO_BIN_EXE_zstore")]).current_dir(z.path(""));
    assert!(shell.status().unwrap().success(), "{script}");
}

/// Permissions do not bind root, so its commands run as another user.
fn attempt(z: &Scratch, command: &str) -> Output {
    let mut process = Command::new(z.path("zstore"));
    process.args(z.command(command, "").get_args()).current_dir(z.path(""));
    if fs::metadata(z.store()).unwrap().uid() == 0 {
        process.uid(NOBODY).gid(NOBODY);
    }
    process.env_remove("ZSTORE_DIR").output().unwrap()
}

#[test]
fn reads_need_no_write_permission_and_writes_say_that_they_lack_it() {
    let z = Scratch::with_two_days();
    z.write("load t {} --date D3 --stage s", "id,name,age|4,Cy,5");
    z.write("overwrite p {}", "sensor,at|1,D1");
    z.run("inbox put t --date D4 id=5 name=Di age=6");
    let reads = [
        "query t",
        "as-of t D1 --at-commit 1",
        "query t --stage s",
        "history t 1",
        "diff t D1 D2",
        "join t in3.csv --on sensor --time-column at",
        "query p",
        "describe t",
        "log",
        "stage list",
        "verify",
    ];
    let answers = reads.map(|command| z.run(command));
    // The other user may have no way into the folder of the build.
    shell(&z, "ln \"$0\" zstore || cp \"$0\" zstore; chmod -R a+rX .; chmod a+w .");
    shell(&z, "chmod -R a-w zstore-data");
    let before = listing(&z.store());

    let outputs = reads.map(|command| attempt(&z, command));
    let copies = ["backup copy", "export t lake"].map(|command| (command, attempt(&z, command)));
    let writes = [
        "load t in0.csv --date D5",
        "load new in0.csv --key id --date D5",
        "overwrite p in3.csv",
        "stage publish s",
        "inbox put t --date D4 id=6 name=Ed age=7",
        "inbox apply t",
        "erase t 1 --yes",
        "vacuum --keep 0s",
    ];
    let writes = writes.map(|command| (command, attempt(&z, command)));
    shell(&z, "chmod -R u+w zstore-data");

    for ((command, output), answer) in reads.iter().zip(outputs).zip(answers) {
        assert_exits(&output, 0, "", command);
        assert_eq!(String::from_utf8(output.stdout).unwrap(), answer, "{command}");
    }
    copies.iter().for_each(|(command, output)| assert_exits(output, 0, "", command));
    assert_eq!(z.run("query t --store copy"), z.run("query t"));
    z.shows("inbox show t --store copy", "D4,put,5,Di,6");
    for (command, output) in writes {
        assert_exits(&output, IO_FAILURE, "Permission denied", command);
    }
    assert_eq!(listing(&z.store()), before);
}
