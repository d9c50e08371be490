//! Keeping the passwords in the command's arguments out of its messages.

use std::ffi::OsString;
use std::sync::{Mutex, PoisonError};

use zstore_jobs::passwords;

static ARGUMENTS: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Notes the arguments for [`hide_in`].
pub fn remember(arguments: &[OsString]) {
    let words = arguments.iter().map(|word| word.to_string_lossy().into_owned());
    ARGUMENTS.lock().unwrap_or_else(PoisonError::into_inner).extend(words);
}

pub fn masked(argument: &OsString) -> OsString {
    passwords::mask(&argument.to_string_lossy()).map_or_else(|| argument.clone(), Into::into)
}

/// `message` without the passwords of the arguments.
pub fn hide_in(message: &str) -> String {
    let arguments = ARGUMENTS.lock().unwrap_or_else(PoisonError::into_inner);
    arguments.iter().fold(message.into(), |message, word| passwords::hide_in(&message, word))
}
