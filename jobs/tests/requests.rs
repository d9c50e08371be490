//! Requests that come through serde, with no command line.

use std::fs;
use std::sync::Arc;

use serde_json::{Value, from_value, json};
use tempfile::TempDir;
use zstore::arrow_array::{ArrayRef, Int64Array, RecordBatch};
use zstore::{ErrorKind, Input};
use zstore_jobs::*;

fn session() -> (TempDir, Session) {
    let folder = TempDir::new().unwrap();
    let settings = from_value(json!({ "store": folder.path().join("store") })).unwrap();
    (folder, Session::new(settings))
}

fn request<R: Request>(options: Value) -> R {
    from_value(options).unwrap()
}

fn ids(ids: &[i64]) -> Option<Input> {
    let ids: ArrayRef = Arc::new(Int64Array::from(ids.to_vec()));
    Some(RecordBatch::try_from_iter([("id", ids)]).unwrap().into())
}

fn count(session: &Session, query: Value) -> u64 {
    request::<QueryRequest>(query).run(session).unwrap().count().unwrap()
}

#[test]
fn a_list_is_one_string_or_many() {
    for key in [json!("a,b"), json!(["a", "b"])] {
        assert_eq!(request::<LoadRequest>(json!({ "key": key })).options.key.unwrap(), ["a", "b"]);
    }
    // Only where the flag takes commas too.
    let load: LoadRequest = request(json!({ "delete_value": "a,b", "rename": { "x": "y" } }));
    assert_eq!(load.delete_value, ["a,b"]);
    assert_eq!(load.write.input.source.rename, [("x".into(), "y".into())]);
}

#[test]
fn absent_and_null_options_have_their_defaults() {
    for options in [json!({}), json!({ "keep": null })] {
        assert_eq!(request::<VacuumRequest>(options).keep.as_secs(), 30 * 24 * 3600);
    }
}

#[test]
fn unknown_keys_and_bad_values_are_refused_with_their_line() {
    for (text, mention) in [
        ("{\n\"source_tabel\": 1\n}", "`source_tabel`; did you mean `source_table`?"),
        ("{\n\"write\": {}\n}", "there is no option `write`"),
        ("{\n\"max_deletes\": 0.2}", "`max_deletes`: write a percentage"),
        ("{\n\"on_empty\": \"drop\"}", "fail, keep, clear"),
        ("{\n\"key\": \"a\", \"key\": \"b\"}", "duplicate"),
    ] {
        let error = serde_json::from_str::<LoadRequest>(text).err().unwrap();
        assert!(error.to_string().contains(mention) && error.line() == 2, "{error}");
    }
}

#[test]
fn the_rules_hold_before_anything_is_created() {
    let (folder, session) = session();
    for (options, named) in [
        (json!({}), &["date", "date_from_name", "time_column", "incremental"][..]),
        (json!({ "date": "now", "time_column": "at" }), &["date", "time_column"]),
        (json!({ "time_column": "at", "snapshot": true }), &["snapshot", "time_column"]),
        (json!({ "date": "now", "delete_value": "x" }), &["delete_value", "op_column"]),
        (json!({ "date": "now", "source_table": "a", "sheet": "b" }), &["source_table", "sheet"]),
        (json!({ "date": "now", "from_table": "a" }), &["from_table"]),
        (json!({ "date": "now", "no_header": true }), &["no_header"]),
        (json!({ "date": "now", "null": "NA" }), &["null"]),
        (json!({ "date": "now", "sources": "a.csv" }), &[]),
    ] {
        let load = LoadRequest { table: "t".into(), ..request(options) };
        let error = load.prepare(&session, ids(&[1])).err().unwrap();
        assert_eq!(error.kind(), ErrorKind::Usage);
        assert_eq!(Vec::from_iter(error.remedies().filter_map(|own| own.option())), named);
    }
    assert!(!folder.path().join("store").exists());
}

#[test]
fn what_a_command_line_requires_is_required() {
    fn missing<R: Request>(options: Value) -> String {
        request::<R>(options).check().unwrap_err().to_string()
    }
    let table = || json!({ "table": "t" });
    assert_eq!(missing::<DropRequest>(json!({})), "`table` is missing");
    assert_eq!(missing::<AsOfRequest>(table()), "`time` is missing");
    assert_eq!(missing::<EraseRequest>(table()), "give one of `key`, `keys`, `where`");
    assert_eq!(missing::<RestoreRequest>(table()), "`to_commit` is missing");
    assert_eq!(missing::<FillRequest>(table()), "give one of `every`, `every_column`");
    assert_eq!(missing::<UnloadRequest>(table()), "give one of `date`, `from`");
}

#[test]
fn a_partition_without_a_value_removes_nothing() {
    let (_folder, session) = session();
    let append: AppendRequest = request(json!({ "table": "t", "partition": { "day": 1 } }));
    append.prepare(&session, ids(&[1, 2])).unwrap().commit().unwrap();
    let truncate: TruncateRequest = request(json!({ "table": "t", "partition": "day" }));
    assert_eq!(truncate.run(&session).unwrap_err().kind(), ErrorKind::Usage);
    assert_eq!(count(&session, json!({ "table": "t", "partition": "day=1" })), 2);
}

#[test]
fn writes_share_the_callers_transaction() {
    let (folder, session) = session();
    let file = folder.path().join("b.csv");
    fs::write(&file, "id\n1\n").unwrap();
    let load: LoadRequest =
        request(json!({ "table": "a", "key": "id", "date": "2024-05-10", "where": "id > 1" }));
    let append: AppendRequest = request(json!({ "table": "b", "sources": file }));
    let trial: DropRequest = request(json!({ "table": "b", "dry_run": true }));

    let mut txn = session.begin(&session.open_or_create().unwrap()).unwrap();
    let loaded = load.prepare(&session, ids(&[1, 2, 3])).unwrap().apply(&mut txn).unwrap();
    append.prepare(&session, None).unwrap().apply(&mut txn).unwrap();
    assert!(trial.prepare(&session, None).unwrap().apply(&mut txn).is_err());
    assert!(session.view().unwrap().tables().is_empty());

    let loaded = loaded.committed(session.commit(txn).unwrap(), &session);
    assert_eq!((loaded.commit(), loaded.count("inserted")), (Some(1), Some(2)));
    assert_eq!(["a", "b"].map(|table| count(&session, json!({ "table": table }))), [2, 1]);
}

#[test]
fn a_plan_and_its_parts_travel_as_json() {
    let (_folder, session) = session();
    let load = json!({ "table": "t", "key": "id", "shards": 2, "date": "now", "snapshot": true });
    let write: SplitRequest = from_value(json!({ "load": load })).unwrap();
    let plan = from_value(json!(write.plan(&session, ids(&[]).unwrap(), 1).unwrap())).unwrap();
    let route = write.clone().router(session.clone(), zstore::SplitPlan::clone(&plan)).unwrap();
    let part = |part| {
        let own =
            Vec::from_iter((0..9).filter(|&id| route(ids(&[id]).unwrap()).unwrap() == [part]));
        from_value(json!(write.prepare(&session, &plan, part, ids(&own).unwrap()).unwrap()))
            .unwrap()
    };
    let summary = write.commit(&session, &plan, &[0, 1].map(part)).unwrap();
    assert_eq!(summary.count("inserted"), Some(9));

    let share = |index| count(&session.clone().share(index, 2), json!({ "table": "t" }));
    assert!(share(0) > 0 && share(1) > 0 && share(0) + share(1) == 9);
}
