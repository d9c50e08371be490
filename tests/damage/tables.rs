//! The log, the stage and the segments.

use std::fs;
use std::path::Path;

use zstore::{ErrorKind, Result};

use super::harm::{Harm, cases, is_reported};
use zstore_testkit::specimen::{QUESTIONS, create, files, open};

/// Every answer, and what `verify` says.
fn examine(folder: &Path) -> (Vec<Result<String>>, String) {
    let store = match open(folder) {
        Ok(store) => store,
        Err(error) => {
            let verdict = error.to_string();
            return (vec![Err(error)], verdict);
        }
    };
    let damage = store.verify().unwrap_or_else(|error| vec![error]);
    assert!(damage.iter().all(|error| error.kind() == ErrorKind::Damaged), "{damage:?}");
    let answers = QUESTIONS.iter().map(|question| question(&store));
    (answers.collect(), damage.iter().map(|error| format!("{error}\n")).collect())
}

#[test]
fn every_read_is_right_or_reports_damage_and_verify_names_the_file() {
    let folder = tempfile::tempdir().unwrap();
    create(folder.path()).unwrap();
    let (right, verdict) = examine(folder.path());
    assert_eq!(verdict, "");
    let right = Vec::from_iter(right.into_iter().map(Result::unwrap));
    let mut sound = files(folder.path());
    sound.retain(|(_, bytes)| !bytes.is_empty());
    let name = |file: usize| sound[file].0.to_str().unwrap();
    for kind in ["STORE", "HEAD", "BACKUPS", ".commit", ".checkpoint", ".segment", ".stage"] {
        assert!((0..sound.len()).any(|file| name(file).ends_with(kind)), "no {kind}");
    }

    let cases = cases(&sound, 37, |bytes| (0..bytes.len()).collect());
    for &(file, harm) in &cases {
        harm.inflict(&sound, file);
        let case = format!("{harm:?} of {}", name(file));
        let (answers, verdict) = examine(folder.path());
        for (answer, right) in answers.iter().zip(&right) {
            is_reported(answer, right, &case);
        }
        let touched = if let Harm::Swap(other) = harm { vec![file, other] } else { vec![file] };
        let is_optional = |&file: &usize| {
            ["HEAD", "BACKUPS", ".loaded"].iter().any(|own| name(file).ends_with(own))
        };
        let is_named = touched.iter().any(|&file| verdict.contains(name(file)));
        assert!(is_named || touched.iter().all(is_optional), "{case}: {verdict}");
        touched.iter().for_each(|&file| fs::write(&sound[file].0, &sound[file].1).unwrap());
    }
    assert!(files(folder.path()).iter().all(|file| file.1.is_empty() || sound.contains(file)));
    let bytes: usize = sound.iter().map(|(_, bytes)| bytes.len()).sum();
    println!("{} cases in {} files of {bytes} bytes", cases.len(), sound.len());
}
