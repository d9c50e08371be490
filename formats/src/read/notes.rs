//! Telling the caller what was skipped, and what looks misread.

use std::sync::{Mutex, PoisonError};

use zstore::Message;

use super::ReadOptions;
use crate::warnings::{Spell, Warnings};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Topic {
    Title,
    RepeatedHeader,
    RepeatedTitle,
    HeaderOfValues,
    OtherSheets,
    JsonList,
}

/// The notes of one read, for all its files and passes.
pub(super) struct Notes {
    warnings: Option<Warnings>,
    pub spell: Spell,
    said: Mutex<Vec<Topic>>,
}

impl Notes {
    pub fn new(options: &ReadOptions) -> Self {
        Self { warnings: options.warnings.clone(), spell: options.spell, said: Mutex::default() }
    }

    pub fn say(&self, message: impl Into<Message>) {
        if let Some(warnings) = &self.warnings {
            warnings.warn(&self.spell.text(&message.into()));
        }
    }

    /// For what a folder's files mostly have in common.
    pub fn say_once(&self, topic: Topic, message: impl Into<Message>) {
        let mut said = self.said.lock().unwrap_or_else(PoisonError::into_inner);
        if !said.contains(&topic) {
            said.push(topic);
            drop(said);
            self.say(message);
        }
    }
}
