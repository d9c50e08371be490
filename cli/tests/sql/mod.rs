//! `zstore sql` and `--sql`, in a build with the feature or in one without.

#[cfg(all(feature = "sql", target_os = "linux"))]
mod interrupts;
#[cfg(feature = "sql")]
mod statements;

#[cfg(not(feature = "sql"))]
#[test]
fn without_the_feature_both_say_how_to_install_it() {
    use crate::harness::{Scratch, USAGE};

    let z = Scratch::new();
    for command in ["sql", "load t --key id --date D1 --sql", "overwrite t --sql", "append t --sql"]
    {
        let command = format!("{command} 'SELECT 1 AS id'");
        z.fails(USAGE, &command, "", &["cargo install", "--features sql"]);
    }
    assert!(!z.store().exists());
}
