//! What tests of every area assert.

use zstore::{Error, ErrorKind, Result, Store};

/// Asserts an error of this kind, whose message has all these words.
#[track_caller]
pub fn assert_fails<T>(outcome: Result<T>, kind: ErrorKind, words: &[&str]) {
    let error = outcome.err().expect("it succeeded");
    assert_eq!(error.kind(), kind, "{error}");
    for word in words {
        assert!(error.to_string().contains(word), "no `{word}` in: {error}");
    }
}

#[track_caller]
pub fn assert_refused<T>(outcome: Result<T>, words: &[&str]) {
    assert_fails(outcome, ErrorKind::Refused, words);
}

/// Asserts that `verify` finds nothing.
#[track_caller]
pub fn assert_sound(store: &Store) {
    assert_eq!(Vec::from_iter(store.verify().unwrap().iter().map(Error::to_string)), [""; 0]);
}
