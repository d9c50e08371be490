//! Writing a zipper table out, and adopting one.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::sample::select;
use zstore::arrow_array::RecordBatch;
use zstore::{Import, Spelling};

use zstore_testkit::history::answers::{assert_same, batches, records};
use zstore_testkit::history::cells::DAY;
use zstore_testkit::history::driver::Run;
use zstore_testkit::history::generate::*;
use zstore_testkit::history::loads::time_array;
use zstore_testkit::history::model::{Counts, Fact, Facts, Key};
use zstore_testkit::history::script::floor;

fn spellings() -> impl Strategy<Value = Spelling> {
    let open_ends = select(&["", "9999-12-31", "9999-99-99", "3000-01-01", "current"][..]);
    (open_ends, any::<bool>(), any::<bool>()).prop_map(|(open_end, is_inclusive, is_renamed)| {
        let spelling = Spelling::new().open_end(open_end).inclusive_end(is_inclusive);
        if is_renamed { spelling.start_column("开始").end_column("End Date") } else { spelling }
    })
}

proptest! {
    #![proptest_config(config(32))]

    #[test]
    fn output_then_import_is_the_identity_in_every_spelling(
        script in scripts(),
        spelling in spellings(),
        as_text in any::<bool>(),
    ) {
        let mut run = Run::play(&script);
        // Such an end is written as a whole second, which an import may take it to cover.
        let is_past_midnight = |end: i64| end.rem_euclid(DAY) == 1;
        let ends = Vec::from_iter(run.model.versions().into_iter().filter_map(|version| version.end));
        let is_doubtful = ends.iter().any(|&end| is_past_midnight(end))
            && ends.iter().all(|&end| is_past_midnight(end));
        let spelling = if is_doubtful { spelling.inclusive_end(false) } else { spelling };
        let original = run.history();
        let output = || {
            let scan = original.versions().spelling(spelling.clone());
            if as_text { scan.open_end_as_text() } else { scan }
        };
        let import = Import::new(run.spec().spelling(spelling.clone()));
        let summary = run.import(import, batches(output())).unwrap();
        let versions = original.versions().count().unwrap();
        assert_eq!((summary.versions, summary.dropped, summary.merged), (versions, 0, 0));

        let plain = Spelling::new().start_column("valid_from").end_column("valid_to");
        let imported = run.history().versions().spelling(plain.open_end("").inclusive_end(false));
        assert_same(&records(imported), &records(original.versions()));
        let spelled = run.history().versions();
        let spelled = if as_text { spelled.open_end_as_text() } else { spelled };
        assert_same(&records(spelled), &records(output()));
    }

    #[test]
    fn repair_makes_a_sound_history_of_any_intervals(
        setup in setups(),
        lines in lines(3, 0..14),
        lengths in prop::collection::vec(prop::option::weighted(0.8, -1..4i64), 14),
    ) {
        let (mut run, time_type) = (Run::new(&setup), setup.time_type);
        let starts = Vec::from_iter(lines.iter().map(|line| floor(time_type, line.time)));
        let ends = starts.iter().zip(lengths).map(|(start, days)| days.map(|days| start + days * DAY));
        let ends = Vec::from_iter(ends);

        // Of the rows that last a while, the last for each key and start stands.
        let mut standing: BTreeMap<(Key, i64), usize> = BTreeMap::new();
        for at in (0..lines.len()).filter(|&at| ends[at].is_none_or(|end| starts[at] < end)) {
            standing.insert((run.columns.key(lines[at].key), starts[at]), at);
        }
        let mut facts = Facts::new();
        for ((key, start), at) in standing {
            let timeline = facts.entry(key).or_default();
            timeline.retain(|&time, _| time < start);
            timeline.insert(start, Fact::plain(Some(run.columns.row(&lines[at]))));
            timeline.extend(ends[at].map(|end| (end, Fact::plain(None))));
        }
        run.model.load(0..0, facts, None, &mut Counts::default());

        let mut arrays = run.columns.arrays(&lines);
        arrays.push(("valid_from".into(), time_array(time_type, starts.into_iter().map(Some))));
        arrays.push(("valid_to".into(), time_array(time_type, ends.into_iter())));
        let rows = RecordBatch::try_from_iter(arrays).unwrap();
        let spec = run.spec().spelling(Spelling::new().inclusive_end(false));
        let summary = run.import(Import::new(spec).repair(), vec![rows]).unwrap();
        assert_same(&run.versions(), &run.model.versions());
        assert_eq!(summary.versions, run.model.versions().len() as u64);
    }
}
