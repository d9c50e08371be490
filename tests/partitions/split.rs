//! Overwrites and appends whose rows several tasks write.

use zstore::{Append, OnEmpty, Overwrite, PartitionSpec, Result, SplitWrite};
use zstore_testkit::split::Split;
use zstore_testkit::{assert_refused, assert_sound};

use super::fixture::{Fixture, input, lines};

fn write(fixture: &Fixture, write: SplitWrite, schema: &str, rows: &str) -> Result<String> {
    let split = Split::prepare(&fixture.store, "t", write, &input(schema, rows), 0)?;
    fixture.commit(|txn| split.add_to(txn)).map(|_| fixture.shows("t"))
}

#[test]
fn the_parts_make_one_write_with_one_rule_for_no_rows() {
    let (fixture, by_day) = (Fixture::with_memory(64 << 20), PartitionSpec::new().dynamic("day"));
    let overwrite = |own, rows| write(&fixture, SplitWrite::Overwrite(own), "day:int,v:int", rows);
    let dynamic = || Overwrite::new(by_day.clone());
    assert_eq!(overwrite(dynamic(), "1,1|1,2|2,3|3,4").unwrap(), "1,1|1,2|2,3|3,4");
    assert_eq!(overwrite(dynamic(), "2,5|2,6").unwrap(), "1,1|1,2|2,5|2,6|3,4");
    assert_eq!(overwrite(dynamic(), "").unwrap(), "1,1|1,2|2,5|2,6|3,4");
    assert_refused(overwrite(dynamic().on_empty(OnEmpty::Fail), ""), &["has no rows"]);
    let first = Overwrite::new(PartitionSpec::new().value("day", 1));
    assert_eq!(overwrite(first, "").unwrap(), "2,5|2,6|3,4");
    assert_eq!(overwrite(dynamic().prune(), "3,7|4,8").unwrap(), "3,7|4,8");

    let append = SplitWrite::Append(Append::default());
    let wider = write(&fixture, append, "day:int,v:float,w:int", "3,0.5,1|3,1.5,2").unwrap();
    assert_eq!(wider, "3,7.0,|3,0.5,1|3,1.5,2|4,8.0,");
    assert_sound(&fixture.store);

    let share = |index| {
        let view = fixture.store.view().unwrap().share(index, 3).unwrap();
        lines(view.partitioned("t").unwrap().scan(PartitionSpec::new()))
    };
    assert_eq!([0, 1, 2].map(share), ["3,7.0,|3,0.5,1|3,1.5,2", "4,8.0,", ""]);
}
