use super::*;

/// Rows are numbers: the tens are the tracked value and the units the untracked one.
fn compare(a: Row, b: Row) -> Likeness {
    let [a, b] = [a, b].map(|(Row::Held(value) | Row::New(value))| value);
    match a {
        _ if a == b => Likeness::Identical,
        _ if a / 10 == b / 10 => Likeness::Equivalent,
        _ => Likeness::Different,
    }
}

fn scopes() -> Vec<Scope> {
    let mut scopes = Vec::new();
    for before in [vec![], vec![1], vec![3], vec![1, 4]] {
        for (withdrawn, is_snapshot) in [(0..0, false), (3..4, false), (3..4, true), (2..5, true)] {
            let mut after: Vec<_> =
                before.iter().copied().filter(|t| !withdrawn.contains(t)).collect();
            after.extend(is_snapshot.then_some(3));
            after.sort_unstable();
            scopes.extend([None, Some(0)].map(|first_start| Scope {
                withdrawn: withdrawn.clone(),
                snapshots_before: before.clone(),
                snapshots_after: after.clone(),
                first_start,
                ..Scope::default()
            }));
        }
    }
    scopes
}

#[test]
fn the_newest_time_shortcut_gives_what_the_rule_gives() {
    let spans = [(1, OPEN), (2, OPEN), (3, OPEN), (4, OPEN), (1, 3), (1, 4)];
    let mut timelines = vec![vec![]];
    timelines.extend(spans.map(|(start, end)| vec![Version { start, end, row: Row::Held(10) }]));
    let marks =
        [&[][..], &[Mark { time: 3, sequence: Some(9) }], &[Mark { time: 5, sequence: None }]];
    let rows = [None, Some(10), Some(11), Some(20)].map(|value| value.map(Row::New));
    let facts = rows.map(|row| {
        [(None, false), (Some(7), false), (None, row.is_none())]
            .map(|(sequence, is_before_image)| Fact { time: 3, row, sequence, is_before_image })
    });

    let mut taken = 0;
    for scope in scopes() {
        for (versions, marks) in timelines.iter().flat_map(|v| marks.map(|marks| (v, marks))) {
            for &fact in facts.as_flattened() {
                let (held, mut quick, mut full) =
                    (Timeline { versions, marks }, Rule::default(), Rule::default());
                if quick.apply_at_newest_time(&scope, held, &[fact], &mut compare) {
                    full.apply_at_any_time(&scope, held, &[fact], &mut compare);
                    let case = format!("{scope:?} {held:?} {fact:?}");
                    assert_eq!((quick.changes, quick.edits), (full.changes, full.edits), "{case}");
                    taken += 1;
                }
            }
        }
    }
    assert!(taken > 100, "the shortcut was taken only {taken} times");
}
