//! Filters that are built from values.

use zstore::jiff::civil::date;
use zstore::{Filter, Reason, Term, Value};

use super::scratch::{Scratch, batch, spec};

fn scratch() -> Scratch {
    let schema = "id:int n:int f:float name:string day:date";
    let rows = ["1;1;0.5;it's;2024-05-01", "2;-;1e300;-;2024-05-02", "3;2;-;a_c;-"];
    let z = Scratch::new(1 << 20);
    z.overwrite("t", spec(schema), batch(schema, &rows));
    z
}

#[test]
fn each_keeps_the_rows_that_its_sql_does() {
    let z = scratch();
    let rows = |filter| {
        z.rows("t").filter(filter).batches().unwrap().collect::<Result<Vec<_>, _>>().unwrap()
    };
    for (built, text) in [
        (Filter::eq("name", "it's"), "name = 'it''s'"),
        (Filter::ne("N", 1), "n <> 1"),
        (Filter::lt("id", 1.5), "id < 1.5"),
        (Filter::le("id", Term::column("n")), "id <= n"),
        (Filter::gt("f", 1e299), "f > 1e299"),
        (Filter::lt("f", f64::INFINITY), "f < 'inf'"),
        (Filter::ge("day", date(2024, 5, 1).at(8, 0, 0, 0)), "day >= '2024-05-01 08:00:00'"),
        (Filter::between("id", 2, 3), "id BETWEEN 2 AND 3"),
        (Filter::is_in("n", [Some(1), None]), "n IN (1, NULL)"),
        (Filter::is_in("n", [Value::Null; 0]), "false"),
        (Filter::is_distinct_from("n", 1), "n IS DISTINCT FROM 1"),
        (Filter::like("name", "a_%"), "name LIKE 'a_%'"),
        (
            Filter::is_null("day").or(Filter::eq("n", 1)).and(Filter::gt("id", 1)),
            "(day IS NULL OR n = 1) AND id > 1",
        ),
        (Filter::eq("n", 1).is_true(), "(n = 1) IS TRUE"),
    ] {
        assert_eq!(rows(built.clone()), rows(text.parse().unwrap()), "{text}");
        assert_eq!(rows(!built), rows(format!("NOT ({text})").parse().unwrap()), "NOT {text}");
    }
    assert_eq!(z.rows("t").filter(!Filter::eq("n", 1).is_true()).count().unwrap(), 2);
}

#[test]
fn an_error_names_its_reason_and_its_column() {
    let z = scratch();
    for (filter, reason, column) in [
        (Filter::is_null("age"), Reason::NotFound, "age"),
        (Filter::eq("day", "soon"), Reason::Misfit, "day"),
        (Filter::like("id", "1%"), Reason::SchemaMismatch, "id"),
    ] {
        let error = z.rows("t").filter(filter).count().unwrap_err();
        assert_eq!((error.reason(), error.place().column.as_deref()), (Some(reason), Some(column)));
        assert_eq!(error.remedies().next().unwrap().option(), Some("where"));
    }
}
