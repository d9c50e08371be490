//! Names in any letter case and any script.

use zstore::ErrorKind::Refused;
use zstore::TableSpec;

use crate::fixture::{Scratch, query};

fn header(z: &Scratch, text: &str) -> String {
    let schema = query(text).run(&z.store.view().unwrap()).unwrap().schema();
    schema.fields().iter().map(|field| field.name().as_str()).collect::<Vec<_>>().join("|")
}

#[test]
fn names_match_in_any_case_and_keep_their_spelling() {
    let z = Scratch::new();
    let rows = r#"SELECT 1 AS UserID, 'a' AS "First Name", 2 AS Øre, 3 AS "a.b""#;
    z.snapshot("DIM_User", TableSpec::new().key(["UserID"]), "D1", rows);
    assert_eq!(header(&z, "SELECT * FROM as_of('dim_user', 'D1')"), "UserID|First Name|Øre|a.b");
    let statement =
        r#"SELECT userid, U."first name", `A.B` AS Dotted FROM DIM_USER u WHERE øRE = 2"#;
    assert_eq!(header(&z, statement), "UserID|First Name|Dotted");
    z.shows(statement, "1,a,3");
    z.shows(r#"WITH W AS (SELECT Dim_User.USERID FROM "dim_user") SELECT w.UserId FROM w"#, "1");
}

#[test]
fn chinese_names_need_no_quotes() {
    let z = Scratch::new();
    z.snapshot("用户", TableSpec::new().key(["编号"]), "D1", "SELECT 1 AS 编号, '张三' AS 姓名");
    z.append(
        "订单",
        TableSpec::new().partition_by(["地区"]),
        "SELECT '王五' AS 姓名, '北' AS 地区",
    );
    z.insert(
        "INSERT OVERWRITE TABLE 订单 PARTITION (地区='南') SELECT 姓名 FROM 用户 WHERE 编号 = 1",
    );
    z.shows("SELECT 地区 FROM 订单 JOIN 用户 FOR SYSTEM_TIME AS OF 'D1' 甲 USING (姓名)", "南");
}

#[test]
fn tables_that_differ_in_case_alone_are_told_apart() {
    let z = Scratch::new();
    z.append("ab", TableSpec::new(), "SELECT 1 AS n");
    z.append("AB", TableSpec::new(), "SELECT 2 AS n");
    z.shows("SELECT x.n, y.n FROM ab x, AB y", "1,2");
    z.shows("SELECT n FROM ab UNION ALL SELECT n FROM AB ORDER BY n", "1|2");
    z.shows("SELECT (SELECT n FROM ab), (SELECT n FROM AB)", "1,2");
    z.fails(Refused, "SELECT n FROM Ab", "letter case");
}

#[test]
fn a_computed_column_is_named_by_its_text() {
    let z = Scratch::with_history(TableSpec::new());
    let statement = "SELECT id * 10, COUNT(*), NULL, NULL FROM t GROUP BY id ORDER BY count(*), 1";
    assert_eq!(header(&z, statement), "id * 10|COUNT(*)|NULL|NULL:4");
    z.shows(statement, "20,1,,|30,1,,|10,2,,");
    z.shows("SELECT DISTINCT -id FROM t ORDER BY -id", "-3|-2|-1");
}

#[test]
fn a_missing_name_is_refused_with_the_choices() {
    let z = Scratch::with_history(TableSpec::new());
    z.fails(Refused, "SELECT * FROM nothing", "no table `nothing`");
    z.fails(Refused, "SELECT w FROM t", "t.valid_from");
    z.fails(Refused, "SELECT id FROM t a, t b", "several columns");
    z.fails(Refused, "SELECT * FROM dw.t", "no database `dw`");
}

#[test]
fn dual_has_one_row_unless_a_table_has_its_name() {
    let z = Scratch::new();
    z.shows("SELECT 1 + 1 FROM dual", "2");
    z.shows("SELECT count(*) FROM DUAL d", "1");
    z.shows("SELECT 1 FROM dual WHERE 1 = 0 UNION ALL SELECT 2 FROM dual", "2");
    z.shows("WITH dual AS (SELECT 5 AS n) SELECT n FROM dual", "5");
    z.append("Dual", TableSpec::new(), "SELECT 7 AS n FROM dual");
    z.shows("SELECT n FROM dual", "7");
}
