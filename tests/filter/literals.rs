//! Values compare exactly, whatever their types.

use super::scratch::{Scratch, assert_keeps, batch, ids, spec};

fn table(schema: &str, rows: &[&str]) -> (Scratch, zstore::Scan) {
    let scratch = Scratch::new(1 << 20);
    scratch.overwrite("t", spec(schema).time_zone("+08:00"), batch(schema, rows));
    let rows = scratch.rows("t");
    (scratch, rows)
}

#[test]
fn numbers_are_neither_rounded_nor_wrapped() {
    let (_scratch, rows) = table(
        "id:int n:int f:float d:decimal(5,2) w:decimal(38,1)",
        &[
            "1;-9223372036854775808;-inf;-1.50;-0.1",
            "2;1;0.1;0.10;1",
            "3;2;9007199254740992;2;9999999999999999999999999999999999999.9",
            "4;9223372036854775807;NaN;999.99;0",
            "5;-;-;-;-",
        ],
    );
    assert_keeps(
        &rows,
        &[
            ("n < 1.5", &[1, 2]),
            ("n >= 1.5", &[3, 4]),
            ("n = 1.5", &[]),
            ("n <> 1.5", &[1, 2, 3, 4]),
            ("n IN (1.0, 2.5, '2')", &[2, 3]),
            ("n < 9223372036854775808", &[1, 2, 3, 4]),
            ("n >= 1e300", &[]),
            ("n <= -9223372036854775809", &[]),
            ("n = -9223372036854775808", &[1]),
            ("d = 0.1", &[2]),
            ("d > -1.501", &[1, 2, 3, 4]),
            ("d < -1.499", &[1]),
            ("w > 1e-300", &[2, 3]),
            ("w > -1e-300", &[2, 3, 4]),
            ("w < 1e37", &[1, 2, 3, 4]),
            ("w > 1e300", &[]),
            ("f = 0.1", &[2]),
            ("f = 9007199254740993", &[]),
            ("f < 9007199254740993", &[1, 2, 3]),
            ("f > 0.09999999999999999999", &[2, 3, 4]),
            ("f > -1e999", &[2, 3, 4]),
            ("f = 'NaN'", &[4]),
            ("f = d", &[2]),
            ("n = d OR n = w", &[2, 3]),
            ("f > n", &[3, 4]),
            ("1 = 1.0", &[1, 2, 3, 4, 5]),
        ],
    );
}

#[test]
fn a_date_is_its_midnight_in_the_tables_zone() {
    let (_scratch, rows) = table(
        "id:int date:date at:timestamp",
        &["1;2024-05-10;2024-05-10 00:00:00", "2;2024-05-11;2024-05-11 08:00:00"],
    );
    assert_keeps(
        &rows,
        &[
            ("date = DATE '2024-05-11'", &[2]),
            ("date = 20240511", &[2]),
            ("date = '2024-05-11 08:00'", &[]),
            ("date < TIMESTAMP '2024-05-11 00:00:01'", &[1, 2]),
            ("date >= '2024-05-10 12:00'", &[2]),
            ("at = '2024-05-11T00:00:00Z'", &[2]),
            ("at >= '2024-05-11 08:00:00.0000001'", &[]),
            ("at > date", &[2]),
            ("at < 'now'", &[1, 2]),
        ],
    );
}

#[test]
fn text_bytes_and_bools() {
    let (_scratch, rows) = table(
        "id:int user:string 名字:binary a.b:bool",
        &["1;50%;a;true", "2;it's;b;false", "3;张三;-;-", r"4;a\b;-;-"],
    );
    assert_keeps(
        &rows,
        &[
            ("USER = 'it''s'", &[2]),
            ("user LIKE '%!%' ESCAPE '!'", &[1]),
            ("user LIKE '__'", &[3]),
            (r"user LIKE 'a\_'", &[4]),
            ("user LIKE 'IT%'", &[]),
            ("名字 = X'61' OR 名字 = '62'", &[1, 2]),
            ("\"a.b\"", &[1]),
            ("NOT `a.b`", &[2]),
            ("\"a.b\" = 0", &[2]),
        ],
    );
}

#[test]
fn a_mistake_names_the_column_and_the_remedy() {
    let (_scratch, rows) = table("id:int name:string born:date", &["1;a;2024-05-10"]);
    for (condition, words) in [
        ("nme = 'a'", "did you mean `name`?"),
        ("name = \"Bob\"", "single quotes, as in 'Bob'"),
        (
            "name = 501",
            "`name` (string) cannot be compared with 501; put the text in single quotes",
        ),
        ("id = 'x'", "write a number"),
        ("born > '03/04/2024'", "year first"),
        ("born = name", "`born` (date) cannot be compared with column `name` (string)"),
        ("id LIKE '1%'", "LIKE is for strings"),
        ("id", "cannot be compared with true"),
    ] {
        let message = ids(&rows, condition).unwrap_err().to_string();
        assert!(message.contains(words), "{condition}: {message}");
    }
}
