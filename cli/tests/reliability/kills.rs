//! `kill -9` at random moments of every kind of write, beside a reader and a vacuum.
//!
//! `ZSTORE_KILLS` sets the number of writers to kill, and `ZSTORE_INBOX_KILLS` that of commands
//! that are opening an inbox. The moments follow the machine's speed, so a
//! run does not replay.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, RandomState};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Output};
use std::time::{Duration, Instant};
use std::{fs, thread};

use zstore::arrow_array::RecordBatch;
use zstore::arrow_array::cast::AsArray;
use zstore::arrow_array::types::Int64Type;

use super::system::{assert_exits, listing};
use crate::harness::{Scratch, rows};

const KEYS: u32 = 200;
const SIGKILL: i32 = 9;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Write {
    Load,
    Overwrite,
    Stage,
    Publish,
    Put,
    Apply,
    Compact,
    Erase,
    Vacuum,
    Backup,
}

/// Each write stores the number of its round.
#[derive(Clone, Debug, Default, PartialEq)]
struct State {
    /// The versions of every key of the history table `t`.
    loaded: BTreeSet<u32>,
    /// The rows of the partitioned table `p`, and of its stage.
    overwritten: u32,
    staged: Option<u32>,
    /// The keys of the history table `i`, and of its inbox.
    applied: BTreeSet<u32>,
    waiting: Vec<u32>,
}

impl State {
    /// The command for a write, and the state that it leaves. `None` if it has nothing to do.
    fn after(&self, write: Write, round: u32) -> Option<(String, Self)> {
        let mut next = self.clone();
        let command = match write {
            Write::Load => {
                next.loaded.insert(round);
                // Every third one is late.
                let second =
                    if round.is_multiple_of(3) { 500_000 - round } else { 500_000 + round };
                let time = zstore::jiff::Timestamp::from_second(second.into()).unwrap();
                format!("load t {{}} --date {time}")
            }
            Write::Overwrite if self.staged.is_none() => {
                next.overwritten = round;
                "overwrite p {}".into()
            }
            Write::Overwrite | Write::Stage => {
                next.staged = Some(round);
                "overwrite p {} --stage s".into()
            }
            Write::Publish => {
                next.overwritten = next.staged.take()?;
                "stage publish s".into()
            }
            Write::Put => {
                next.waiting.push(round);
                format!("inbox put i --date D1 v={round}")
            }
            Write::Apply => {
                self.waiting.first()?;
                next.applied.extend(next.waiting.drain(..));
                "inbox apply i".into()
            }
            Write::Erase => format!("erase i {} --yes", next.applied.pop_first()?),
            Write::Compact => "compact t".into(),
            Write::Vacuum => "vacuum --keep 0s".into(),
            Write::Backup => "backup copy".into(),
        };
        Some((command, next))
    }

    /// Reads again whatever `write` may have changed, or everything.
    fn observe(&self, z: &Scratch, write: Option<Write>) -> Self {
        use Write::*;
        let mut seen = self.clone();
        let read = |command: &str| numbers(&z.run(&format!("{command} --columns v")));
        if matches!(write, None | Some(Load | Compact | Vacuum)) {
            seen.loaded = whole_rounds(read("query t"));
        }
        if matches!(write, None | Some(Overwrite | Stage | Publish | Vacuum)) {
            let only =
                |rows| Vec::from_iter(whole_rounds(rows)).try_into().map(|[own]: [_; 1]| own);
            seen.overwritten = only(read("query p")).unwrap();
            let has_stage = z.run("stage list").lines().count() > 1;
            seen.staged = has_stage.then(|| only(read("query p --stage s")).unwrap());
        }
        if matches!(write, None | Some(Put | Apply | Erase)) {
            seen.applied = read("query i").into_iter().collect();
            seen.waiting = numbers(&z.run("inbox show i"));
        }
        seen
    }
}

/// The last column of CSV.
fn numbers(text: &str) -> Vec<u32> {
    text.lines().skip(1).map(|row| row.rsplit(',').next().unwrap().parse().unwrap()).collect()
}

/// The rounds that wrote these rows, each of which must be there for every key.
fn whole_rounds(rows: Vec<u32>) -> BTreeSet<u32> {
    let mut counts = BTreeMap::new();
    rows.into_iter().for_each(|round| *counts.entry(round).or_insert(0) += 1);
    assert!(counts.values().all(|&count| count == KEYS), "{counts:?}");
    counts.into_keys().collect()
}

fn random(below: u32) -> u32 {
    RandomState::new().hash_one(()) as u32 % below
}

/// Kills a writer `delay` after it has taken a lock: before that it has nothing to lose. Returns
/// how long it ran from then on.
fn kill_after(writer: &mut Child, delay: Duration) -> Duration {
    let descriptors = format!("/proc/{}/fd", writer.id());
    let mut run_until = |is_due: &dyn Fn() -> bool| {
        while !is_due() && writer.try_wait().unwrap().is_none() {
            thread::sleep(Duration::from_micros(100));
        }
    };
    let is_lock = |file: fs::DirEntry| {
        fs::read_link(file.path()).is_ok_and(|path| path.iter().any(|part| part == "locks"))
    };
    run_until(&|| fs::read_dir(&descriptors).into_iter().flatten().flatten().any(is_lock));
    let start = Instant::now();
    run_until(&|| start.elapsed() >= delay);
    writer.kill().unwrap();
    start.elapsed()
}

#[track_caller]
fn was_killed(output: &Output, command: &str) -> bool {
    let was_killed = output.status.signal() == Some(SIGKILL);
    if !was_killed {
        assert_exits(output, 0, "", command);
    }
    was_killed
}

#[test]
fn a_killed_write_is_whole_or_absent_and_an_acknowledged_one_is_there() {
    use Write::*;
    let wanted: u32 = std::env::var("ZSTORE_KILLS").map_or(40, |count| count.parse().unwrap());
    let z = Scratch::new();
    z.write("load t {} --key id --date 1970-01-01T00:00:00", &rows(0..KEYS, "0"));
    z.write("overwrite p {}", &rows(0..KEYS, "0"));
    z.run("create i --key v --schema v:int");
    let mut state = State { loaded: [0].into(), ..State::default() };

    // For each write: how long to let it run at most, and its kills before and after it took effect.
    let mut tallies: BTreeMap<Write, (Duration, [u32; 2])> = BTreeMap::new();
    let (mut kills, mut vacuum_kills) = (0, 0);
    let (mut has_backup, mut backed_up) = (false, BTreeSet::new());
    for round in 1.. {
        let writes = [Load, Load, Overwrite, Stage, Publish, Put, Put, Put, Apply, Apply, Apply];
        let writes = [&writes[..], &[Compact, Erase, Vacuum, Backup]].concat();
        let write = writes[random(writes.len() as u32) as usize];
        let Some((command, next)) = state.after(write, round) else { continue };
        let (patience, tally) = tallies.entry(write).or_insert((Duration::from_secs(60), [0; 2]));

        let content = rows(0..KEYS, &round.to_string());
        let mut writer = z.command(&command, &content).spawn().unwrap();
        let mut vacuum = z.command("vacuum --keep 0s", "").spawn().unwrap();
        let reader = z.command("query t --columns v", "").spawn().unwrap();
        // Erase waits for the reader, which must not wait for its pipe.
        let reader = thread::spawn(|| reader.wait_with_output().unwrap());
        let ran = kill_after(&mut writer, *patience * random(1000) / 1000);
        if round % 2 == 0 {
            vacuum.kill().unwrap();
        }
        let is_killed = was_killed(&writer.wait_with_output().unwrap(), &command);
        vacuum_kills += u32::from(was_killed(&vacuum.wait_with_output().unwrap(), "vacuum"));
        let read = reader.join().unwrap();
        assert_exits(&read, 0, "", "query t");
        let read = whole_rounds(numbers(str::from_utf8(&read.stdout).unwrap()));

        let seen = state.observe(&z, (round % 10 != 0).then_some(write));
        assert!(seen == next || is_killed && seen == state, "{command}\n{state:?}\n{seen:?}");
        if write == Backup && (has_backup || !is_killed) {
            // A repeat that is killed leaves the earlier backup, or the new one.
            z.prints("verify --store copy", "no damage found");
            let copied = whole_rounds(numbers(&z.run("query t --columns v --store copy")));
            assert!(copied == state.loaded || is_killed && copied == backed_up, "{copied:?}");
            (has_backup, backed_up) = (true, copied);
        }
        assert!(read == state.loaded || read == seen.loaded, "{command}: a reader saw {read:?}");
        // The kills spread over a little more than the time that such a write takes.
        *patience = if is_killed { patience.mul_f64(1.1) } else { ran.mul_f64(1.2) };
        tally[usize::from(seen != state)] += u32::from(is_killed);
        kills += u32::from(is_killed);
        state = seen;
        if kills == wanted {
            break;
        } else if round % 25 == 0 {
            z.prints("verify", "no damage found");
        }
    }

    z.run("vacuum --keep 0s");
    z.prints("verify", "no damage found");
    assert_eq!(state.observe(&z, None), state);
    // A backup holds exactly the segments that are needed.
    z.run("backup copy");
    z.prints("verify --store copy", "no damage found");
    let segments = |store| listing(&z.path(store).join("segments")).len();
    assert_eq!(segments("zstore-data"), segments("copy"));
    assert!(listing(&z.store()).keys().all(|path| !path.ends_with("pending.tmp")));
    let tallies = Vec::from_iter(tallies.iter().map(|(write, (_, tally))| (write, tally)));
    println!("killed {kills} writers and {vacuum_kills} vacuums beside them: {tallies:?}");
}

/// The kills land from the taking of the inbox's lock on: while it is read, written afresh after
/// the last kill, added to and applied.
#[test]
fn no_kill_wedges_an_inbox_or_loses_an_acknowledged_entry() {
    let wanted: u32 = std::env::var("ZSTORE_INBOX_KILLS").map_or(100, |n| n.parse().unwrap());
    let z = Scratch::new();
    z.run("create i --key v --schema v:int");
    let store = zstore::Store::options().threads(1).open(z.store()).unwrap();
    let values = |scan: zstore::Scan| {
        let batches = scan.columns(["v"]).batches().unwrap().map(Result::unwrap);
        let column = |batch: RecordBatch| batch.column(0).as_primitive::<Int64Type>().clone();
        Vec::from_iter(batches.flat_map(|batch| column(batch).values().to_vec()))
    };
    let (mut held, mut patience) = (Vec::new(), [Duration::from_secs(60); 2]);
    let (mut kills, mut after_effect) = (0, 0);
    for round in 1.. {
        let is_apply = round % 8 == 0;
        let put = format!("inbox put i --date D1 v={round}");
        let command = if is_apply { "inbox apply i" } else { &put };
        let patience = &mut patience[usize::from(is_apply)];
        let mut writer = z.command(command, "").spawn().unwrap();
        let ran = kill_after(&mut writer, *patience * random(1000) / 1000);
        let is_killed = was_killed(&writer.wait_with_output().unwrap(), command);
        *patience = if is_killed { patience.mul_f64(1.1) } else { ran.min(*patience * 2) };

        let waiting = values(store.inbox("i").unwrap().pending().unwrap());
        let found =
            [values(store.view().unwrap().history("i").unwrap().current()), waiting].concat();
        if !is_apply && (!is_killed || found.len() > held.len()) {
            held.push(round);
            after_effect += u32::from(is_killed);
        }
        assert_eq!(found, held, "{command}");
        kills += u32::from(is_killed);
        if kills == wanted {
            break;
        }
    }
    z.run("inbox apply i");
    z.prints("verify", "no damage found");
    z.prints("query i --count", &held.len().to_string());
    println!("killed {kills} commands, {after_effect} of them puts that had written their entry");
}
