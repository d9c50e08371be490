//! Damage, as the command reports it. `tests/damage/` at the root tries every byte.

use std::fs;

use super::system::{CAPS, assert_exits, attempt_after, listing};
use crate::harness::{DAMAGED, Scratch};

#[test]
fn a_damaged_file_is_named_with_exit_code_4() {
    let z = Scratch::new();
    z.write("load t {} --key id --date D1", "id,v|1,a");
    z.run("inbox put t --date D2 id=1 v=b");
    let files = listing(&z.store());
    for (ending, command, mention) in [
        ("STORE", "query t", "STORE"),
        (".commit", "query t", "1.commit"),
        (".segment", "query t", ".segment"),
        (".inbox", "inbox apply t", "inbox discard"),
    ] {
        let path = files.keys().find(|path| path.to_str().unwrap().ends_with(ending)).unwrap();
        let sound = fs::read(path).unwrap();
        // Every length that such a file states is as large as can be.
        let huge = sound.iter().enumerate().map(|(at, &byte)| if at < 8 { byte } else { 0xff });
        for damaged in [huge.collect(), sound[..30].to_vec()] {
            fs::write(path, damaged).unwrap();
            for command in [command, "verify"] {
                assert_exits(&attempt_after(&z, CAPS, command, ""), DAMAGED, mention, command);
            }
        }
        fs::write(path, sound).unwrap();
    }
}

#[test]
fn salvage_makes_a_store_of_one_that_does_not_open() {
    let z = Scratch::with_two_days();
    let history = z.run("query t");
    fs::write(z.store().join("STORE"), "damaged").unwrap();
    z.fails(DAMAGED, "query t", "", &["zstore salvage"]);
    assert_eq!(
        z.write("salvage new", ""),
        serde_json::json!({ "commit": 3, "lost_commits": 0, "lost_tables": 0 })
    );
    assert_eq!(z.run("query t --store new"), history);

    fs::write(z.store().join("log/00000000000000000002.commit"), "damaged").unwrap();
    z.warns("salvage older", "", &["after commit 1"]);
}
