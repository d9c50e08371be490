//! What an import makes of doubtful input.

use crate::harness::{REFUSED, Scratch};

const HEADER: &str = "id,v,valid_from,valid_to";

#[test]
fn ends_that_look_inclusive_need_the_flag() {
    let z = Scratch::new();
    for (at, rows) in [
        "1,a,D1,D2|1,b,D3,",
        "1,a,D1,D1|1,b,D2,",
        "1,a,D1 00:00:00,D2 00:00:00|1,b,D3 00:00:00,",
        "1,a,D1 00:00:00,D1 10:14:22|1,b,D1 10:14:23,",
        "1,a,D1,D1 23:59:59",
    ]
    .iter()
    .enumerate()
    {
        let (import, rows) = (format!("import t{at} {{}} --key id"), format!("{HEADER}|{rows}"));
        z.fails(REFUSED, &import, &rows, &["--inclusive-end=false"]);
        z.write(&format!("{import} --inclusive-end=false"), &rows);
    }
    // One day's absence, in a table whose other rows touch.
    z.write("import u {} --key id", &format!("{HEADER}|1,a,D1,D2|1,b,D2,D3|1,c,D4,"));
}

#[test]
fn an_inclusive_end_covers_its_last_unit() {
    for (rows, ends) in [
        ("1,a,D1 00:00:00,D1 23:59:59|1,b,D2 00:00:00,", "D2 00:00:00|"),
        ("1,a,D1 00:00:00,D2 00:00:00|1,b,D3 00:00:00,", "D3 00:00:00|"),
        ("1,a,D1 08:00:00,D2 00:00:00|1,b,D3 00:00:00,", "D2 00:00:01|"),
        ("1,a,D1 08:00,D1 23:59|1,b,D2 00:00,", "D2 00:00:00|"),
        ("1,a,D1 08:00:00,D1 10:14:22|1,b,D2 00:00:00,D2", "D1 10:14:23|D3 00:00:00"),
        (
            "1,a,D1 08:00:00,D1 23:59:59.997|1,b,D2 00:00:00,D2 23:59:59.997",
            "D2 00:00:00|D3 00:00:00",
        ),
        ("1,a,D1 08:00:00,D1 23:59:59|1,b,D2 00:00:00,D2 23:59:59.999", "D2 00:00:00|D3 00:00:00"),
        ("1,a,D1 08:00:00,D1 09:00:00.000000|1,b,D2 00:00:00,", "D1 09:00:00.000001|"),
    ] {
        let z = Scratch::new();
        z.write("import t {} --key id --inclusive-end", &format!("{HEADER}|{rows}"));
        let expected = format!("a,{}", ends.replace('|', "|b,"));
        z.shows("query t --columns v,valid_to --inclusive-end=false", &expected);
    }
}

#[test]
fn a_shared_end_in_the_far_future_needs_the_flag() {
    let (z, rows) = (Scratch::new(), format!("{HEADER}|1,a,D1,2999-12-31|2,b,D1,2999-12-31"));
    z.fails(REFUSED, "import t {} --key id", &rows, &["--open-end 2999-12-31"]);
    z.write("import t {} --key id --open-end 2999-12-31", &rows);
    z.shows("query t --current --columns id", "1|2");
    z.write("import u {} --key id --open-end ''", &rows);
    z.shows("query u --current --columns id", "");
    z.write("import v {} --key id", &format!("{HEADER}|1,a,D1,2124-05-01|2,b,D2,2124-05-02"));
}

#[test]
fn new_surrogate_numbers_are_warned_of() {
    let (z, rows) = (Scratch::new(), "sk,id,valid_from,valid_to|40,1,D1,|,2,D1,");
    z.warns("import t {} --key id --surrogate-key ks", rows, &["no column `ks`", "has sk, id"]);
    z.warns("import u {} --key id --surrogate-key sk", rows, &["`sk`", "new ones: 1"]);
    z.shows("as-of u D1", "40,1|41,2");
}
