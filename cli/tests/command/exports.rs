//! `zstore export`

use std::fs;

use crate::harness::{REFUSED, Scratch, USAGE};

#[test]
fn an_export_takes_the_flags_of_a_read_and_loads_back() {
    let z = Scratch::with_two_days();
    let summary =
        z.write("export t out --partition-by name --where 'id < 3' --open-end 9999-12-31", "");
    assert_eq!([&summary["rows"], &summary["files"]], [3, 2]);
    assert!(z.path("out/name=张三/part-00000.parquet").exists());
    z.write("import u out --key id", "");
    z.shows("query u --columns id,name,age,valid_to", "1,张三,18,D2|1,张三,19,|2,Zoë,30,D2");
    z.write("append p {}", "id|1");
    z.fails(REFUSED, "export p lake --open-end 9999-12-31", "", &["spelling"]);
    z.fails(USAGE, "export t out --format csv", "", &["--format"]);
    z.fails(REFUSED, "export t zstore-data", "", &["no earlier export"]);
}

#[test]
fn no_output_takes_a_url_for_a_path() {
    let z = Scratch::with_two_days();
    z.file("day.csv", "id\n1\n");
    let names =
        || Vec::from_iter(fs::read_dir(z.path("")).unwrap().map(|e| e.unwrap().file_name()));
    let before = names();
    for command in [
        "export t",
        "query t --output",
        "tables --format csv --output",
        "--store new append p day.csv --rejects",
        "--store new load p day.csv --key id --date D1 --dry-run --output",
    ] {
        let output = z.attempt(&format!("{command} postgres://u:made-up@127.0.0.1:1/dw"), "");
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(USAGE), "{message}");
        assert!(message.contains("URL") && !message.contains("made-up"), "{message}");
        assert_eq!(names(), before, "{command}");
    }
}

#[test]
#[cfg(unix)]
fn no_output_is_more_readable_than_its_store() {
    use std::os::unix::fs::PermissionsExt;

    let z = Scratch::with_two_days();
    let mode = |name: &str| fs::metadata(z.path(name)).unwrap().permissions().mode() & 0o777;
    z.file("usual", "");
    fs::create_dir(z.path("usual-folder")).unwrap();
    // The last round replaces the more readable outputs of the first.
    for (folder, store_mode, allowed) in
        [("a", 0o755, 0o777), ("b", 0o750, 0o770), ("a", 0o711, 0o700)]
    {
        fs::set_permissions(z.store(), fs::Permissions::from_mode(store_mode)).unwrap();
        z.run(&format!("export t {folder}/lake --partition-by id"));
        z.run(&format!("query t --output {folder}/rows.csv"));
        z.write(&format!("append p {{}} --rejects {folder}/rejects.csv"), "id|1|2,3");
        for file in ["lake/id=1/part-00000.parquet", "rows.csv", "rejects.csv"] {
            assert_eq!(mode(&format!("{folder}/{file}")), mode("usual") & allowed, "{file}");
        }
        for inner in ["lake", "lake/id=1"] {
            assert_eq!(
                mode(&format!("{folder}/{inner}")),
                mode("usual-folder") & allowed,
                "{inner}"
            );
        }
    }
}
