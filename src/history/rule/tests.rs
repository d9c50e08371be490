use std::cmp::Ordering;

use super::*;

/// Whole rows that are numbers: the tens are the tracked value, and the units the untracked one.
/// The tens are also the scope.
struct Numbers;

fn value(row: Row) -> u32 {
    let (Row::Held(value) | Row::New(value) | Row::Built(value)) = row;
    value
}

impl RowValues for Numbers {
    fn compare(&mut self, a: Row, b: Row) -> Likeness {
        match (value(a), value(b)) {
            (a, b) if a == b => Likeness::Identical,
            (a, b) if a / 10 == b / 10 => Likeness::Equivalent,
            _ => Likeness::Different,
        }
    }

    fn overlay(&mut self, _: Row, _: Detail, _: Option<Row>) -> Row {
        unreachable!("no fact is partial")
    }

    fn union(&mut self, _: Detail, _: Detail) -> Detail {
        unreachable!("no fact is partial")
    }

    fn order(&self, a: Sequence, b: Sequence) -> Ordering {
        a.word.cmp(&b.word)
    }

    fn scope(&self, row: Row) -> Option<ScopeId> {
        Some(value(row) / 10 - 1)
    }
}

fn sequence(word: i64) -> Option<Sequence> {
    Some(Sequence { word, rest: Detail::EMPTY })
}

fn times(all: &[i64]) -> ScopeTimes {
    let mut times = ScopeTimes::default();
    all.iter().for_each(|&time| times.insert(time, None));
    times
}

fn writes() -> Vec<Write> {
    let earlier: [&[i64]; 4] = [&[], &[2], &[3], &[1, 4]];
    let mut befores = Vec::new();
    for (whole, first, second) in
        earlier.iter().flat_map(|a| earlier.iter().flat_map(move |b| earlier.map(|c| (a, b, c))))
    {
        let scoped = vec![times(first), times(second)].into();
        befores.push(Snapshots { whole: whole.to_vec(), scoped, ..Snapshots::default() });
    }
    let kinds = [
        (0..0, None, None),
        (3..4, None, None),
        (3..4, Some(3), None),
        (2..5, Some(3), None),
        (3..4, Some(3), Some(0)),
        (2..5, Some(3), Some(1)),
    ];
    let mut writes = Vec::new();
    for (before, first_start) in befores.iter().flat_map(|own| [(own, None), (own, Some(0))]) {
        for (withdrawn, snapshot, scope) in kinds.clone() {
            let (before, within) = (before.clone(), scope.map(|id| [id].into()));
            let mut write =
                Write { withdrawn, snapshot, within, before, first_start, ..Write::default() };
            write.record_snapshots(None);
            writes.push(write);
        }
    }
    writes
}

#[test]
fn the_newest_time_shortcut_gives_what_the_rule_gives() {
    let spans = [(1, OPEN), (2, OPEN), (3, OPEN), (4, OPEN), (1, 3), (1, 4)];
    let mut timelines = vec![vec![]];
    timelines.extend(spans.map(|(start, end)| vec![Version { start, end, row: Row::Held(10) }]));
    let mark = |time, sequence| Mark { time, sequence, stated: None };
    let marks = [&[][..], &[mark(3, sequence(9))], &[mark(5, None)]];
    let rows = [None, Some(10), Some(11), Some(20)].map(|value| value.map(Row::New));
    let facts = rows.map(|row| {
        [(None, false), (sequence(7), false), (None, row.is_none())].map(
            |(sequence, is_before_image)| Fact { sequence, is_before_image, ..Fact::plain(3, row) },
        )
    });

    let mut taken = 0;
    for write in writes() {
        for (versions, marks) in timelines.iter().flat_map(|v| marks.map(|marks| (v, marks))) {
            for &fact in facts.as_flattened() {
                let (held, mut quick, mut full) =
                    (Timeline { versions, marks }, Rule::default(), Rule::default());
                if quick.apply_at_newest_time(&write, held, &[fact], &mut Numbers) {
                    full.apply_at_any_time(&write, held, &[fact], &mut Numbers);
                    assert_eq!(
                        (quick.changes, quick.edits),
                        (full.changes, full.edits),
                        "{write:?} {held:?} {fact:?}"
                    );
                    taken += 1;
                }
            }
        }
    }
    assert!(taken > 100, "the shortcut was taken only {taken} times");
}

#[test]
fn the_daily_snapshots_of_a_scope_are_one_run_in_any_order() {
    let mut days = times(&[4, 1, 2, 5, 3]);
    assert_eq!(days, times(&[1, 2, 3, 4, 5]));
    assert_eq!(
        zstore_storage::format::encode(&days).len(),
        zstore_storage::format::encode(times(&[1])).len()
    );
    days.withdraw(&(2..4));
    assert_eq!(days, times(&[1, 4, 5]));
    assert_eq!([0, 2, 5, 6].map(|time| days.next(time)), [Some(1), Some(4), Some(5), None]);
}
