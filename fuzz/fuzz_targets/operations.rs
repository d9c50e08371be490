//! Any sequence of operations on a history table gives the model's history and counts, and a store
//! that passes `verify`. The model and its driver are those of the property tests.

#![no_main]

use libfuzzer_sys::arbitrary::{Result, Unstructured};
use libfuzzer_sys::fuzz_target;
use zstore::{OnDuplicate, TimeType};
use zstore_testkit::history::answers::{assert_same, versions_in};
use zstore_testkit::history::cells::{DAY, TYPES};
use zstore_testkit::history::driver::Run;
use zstore_testkit::history::script::*;

const MAX_STEPS: usize = 24;
const MEMORY_BYTES: [usize; 4] = [1_000_000_000, 100_000, 10_000, 2_000];
const TIME_TYPES: [TimeType; 2] = [TimeType::Date, TimeType::Timestamp];

fuzz_target!(|bytes: &[u8]| {
    let input = &mut Unstructured::new(bytes);
    let (setup, read_at) = (setup(input).unwrap(), moment(input).unwrap());
    let mut steps = vec![step(input).unwrap()];
    while !input.is_empty() && steps.len() < MAX_STEPS {
        steps.push(step(input).unwrap());
    }
    let script = Script { setup, steps };
    let mut run =
        Run::play_checking(&script, |run| assert_same(&run.versions(), &run.model.versions()));
    run.counts.iter().for_each(|(reported, expected)| assert_eq!(reported, expected));
    let then = versions_in(run.history().as_of(time(read_at)).intervals(), &run.columns);
    assert_same(&then, &run.model.as_of(floor(run.setup.time_type, read_at)));
    let damage = run.store.verify().unwrap();
    assert!(damage.is_empty(), "{damage:?}");
});

fn pick<T: Copy>(input: &mut Unstructured, choices: &[T]) -> Result<T> {
    input.choose(choices).copied()
}

fn list<T>(
    input: &mut Unstructured,
    lengths: std::ops::RangeInclusive<usize>,
    item: impl Fn(&mut Unstructured) -> Result<T>,
) -> Result<Vec<T>> {
    (0..input.int_in_range(lengths)?).map(|_| item(input)).collect()
}

fn moment(input: &mut Unstructured) -> Result<i64> {
    Ok(input.int_in_range(DAYS.start..=DAYS.end - 1)? * DAY + pick(input, &TIMES_OF_DAY)?)
}

fn setup(input: &mut Unstructured) -> Result<Setup> {
    Ok(Setup {
        shards: pick(input, &[1, 2, 5])?,
        time_type: pick(input, &TIME_TYPES)?,
        key: list(input, 1..=3, |input| pick(input, &TYPES))?,
        values: list(input, 0..=4, |input| Ok((pick(input, &TYPES)?, input.ratio(1, 4)?)))?,
        first_start: pick(input, &[None, None, Some(-25_567 * DAY), Some(0)])?,
        has_surrogate: input.arbitrary()?,
        memory_bytes: pick(input, &MEMORY_BYTES)?,
    })
}

fn step(input: &mut Unstructured) -> Result<(Operation, Then)> {
    let column = |input: &mut Unstructured| input.int_in_range(0..=7);
    let operation = match input.int_in_range(0..=31)? {
        ..20 => Operation::Load(loading(input)?),
        20..24 => Operation::Unload(moment(input)?, pick(input, &[None, None, Some(1), Some(3)])?),
        24 => Operation::Alter(Alteration::Add(pick(input, &TYPES)?)),
        25 => Operation::Alter(Alteration::Rename(column(input)?)),
        26 => Operation::Alter(Alteration::Widen {
            column: column(input)?,
            to_string: input.arbitrary()?,
        }),
        27 => Operation::Alter(Alteration::Drop(column(input)?)),
        28 => Operation::Alter(Alteration::Untrack(column(input)?)),
        29 => Operation::Reimport { exported_at: input.ratio(1, 2)?.then_some(moment(input)?) },
        _ => Operation::Compact,
    };
    let reopen = Then::Reopen(pick(input, &MEMORY_BYTES)?);
    Ok((operation, pick(input, &[Then::Commit, Then::Commit, Then::Continue, reopen])?))
}

fn loading(input: &mut Unstructured) -> Result<Loading> {
    use {OnDuplicate::*, Shape::*};
    let line = |input: &mut Unstructured| {
        Ok(Line {
            key: input.int_in_range(0..=FEW_KEYS - 1)?,
            variant: pick(input, &[0, 1, 0, 1, 0, 1, 2, 3, 4, 5, 6, 7])?,
            time: moment(input)?,
            sequence: input.int_in_range(0..=2)?,
            is_delete: input.ratio(1, 4)?,
            is_before_image: input.ratio(1, 3)?,
        })
    };
    let [days, moments] = TIME_TYPES.map(ChangeLog);
    Ok(Loading {
        shape: pick(input, &[Increment, Snapshot, days, moments, DatedIncrements, DatedSnapshots])?,
        time: moment(input)?,
        has_sequence: input.arbitrary()?,
        has_deletes: input.arbitrary()?,
        on_duplicate: pick(input, &[Some(Last), Some(First), Some(Last), None])?,
        replace: match input.int_in_range(0..=7)? {
            ..6 => Replace::Nothing,
            6 => Replace::OwnTime,
            _ => Replace::Around(input.int_in_range(0..=2)?, input.int_in_range(0..=2)?),
        },
        added_column: (input.int_in_range(0..=15)? == 15).then_some(pick(input, &TYPES)?),
        lines: list(input, 0..=7, line)?,
    })
}
