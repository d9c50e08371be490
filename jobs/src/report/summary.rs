//! What a write did, as a line of text or a JSON object.

use std::fmt;

use serde::ser::{Serialize, SerializeMap, Serializer};
use zstore::plumbing::message;
use zstore::{Message, Result};

use crate::Session;
use crate::text::{counted, escape};

/// What a request did. It serialises as one flat object: the commit, the counts and the booleans.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    subject: String,
    commit: Option<u64>,
    at_commit: Option<u64>,
    stage: Option<String>,
    is_upkeep: bool,
    is_part: bool,
    is_dry_run: bool,
    outcome: Option<&'static str>,
    if_unchanged: Option<&'static str>,
    counts: Vec<(&'static str, u64)>,
    notes: Vec<Note>,
    warnings: Vec<Message>,
}

/// A line of text where it holds, and a boolean in JSON if it has a name.
#[derive(Clone, Debug)]
struct Note {
    name: Option<&'static str>,
    holds: bool,
    text: Message,
}

impl Summary {
    /// `subject` is usually the table.
    pub(crate) fn new(subject: &str) -> Self {
        Self { subject: escape(subject), ..Self::default() }
    }

    /// For work that never makes a commit.
    pub(crate) fn upkeep(subject: &str) -> Self {
        Self { is_upkeep: true, ..Self::new(subject) }
    }

    /// For one write among many, whose commit the whole has.
    pub(crate) fn part(self) -> Self {
        Self { is_upkeep: true, is_part: true, ..self }
    }

    /// The words before the counts.
    pub(crate) fn did(self, outcome: &'static str) -> Self {
        Self { outcome: Some(outcome), ..self }
    }

    /// Adds to the counts. A name has `_` between its words.
    pub(crate) fn counts(mut self, counts: impl IntoIterator<Item = (&'static str, u64)>) -> Self {
        self.counts.extend(counts);
        self
    }

    /// The commit that the work read, where that is worth keeping.
    pub(crate) fn at_commit(self, at_commit: u64) -> Self {
        Self { at_commit: Some(at_commit), ..self }
    }

    /// The words instead, if the write turns out to change nothing.
    pub(crate) fn if_unchanged(self, outcome: &'static str) -> Self {
        Self { if_unchanged: Some(outcome), ..self }
    }

    pub(crate) fn in_stage_of(self, session: &Session) -> Self {
        Self { stage: session.settings().stage.clone(), ..self }
    }

    pub(crate) fn warn(mut self, warnings: impl IntoIterator<Item = impl Into<Message>>) -> Self {
        self.warnings.extend(warnings.into_iter().map(Into::into));
        self
    }

    pub(crate) fn dry_run(self, is_dry_run: bool) -> Self {
        Self { is_dry_run, ..self }
    }

    pub(crate) fn note(
        mut self,
        name: &'static str,
        holds: bool,
        text: impl Into<Message>,
    ) -> Self {
        self.notes.push(Note { name: Some(name), holds, text: text.into() });
        self
    }

    /// A note that always holds, and so tells a program nothing.
    pub(crate) fn reminder(mut self, text: impl Into<Message>) -> Self {
        self.notes.push(Note { name: None, holds: true, text: text.into() });
        self
    }
}

impl Summary {
    /// Completes it with what [`Session::commit`] returned.
    pub fn committed(mut self, commit: Option<u64>, session: &Session) -> Self {
        if commit.is_none() && session.settings().stage.is_none() {
            self.outcome = self.if_unchanged.or(self.outcome);
        }
        Self { commit, ..self }.in_stage_of(session)
    }

    /// The commit that was made, if any.
    pub fn commit(&self) -> Option<u64> {
        self.commit
    }

    /// The count of this name, such as `inserted`.
    pub fn count(&self, name: &str) -> Option<u64> {
        self.counts.iter().find(|(own, _)| *own == name).map(|&(_, count)| count)
    }

    /// Whether the work was only tried.
    pub fn is_dry_run(&self) -> bool {
        self.is_dry_run
    }

    /// What the user should hear of, even one who asked for no summary.
    pub fn warnings(&self) -> &[Message] {
        &self.warnings
    }

    /// A line for people, and one more for each note.
    pub fn text(&self) -> Message {
        let mut text = Message::from(fmt::from_fn(|f| self.write_line(f)).to_string());
        for note in self.notes.iter().filter(|note| note.holds) {
            text.push(message!("\nnote: ", &note.text));
        }
        text
    }

    fn write_line(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:", self.subject)?;
        self.outcome.iter().try_for_each(|outcome| write!(f, " {outcome}"))?;
        for (index, &(name, count)) in self.counts.iter().enumerate() {
            write!(f, "{} {}", if index > 0 { "," } else { "" }, counted(count, name))?;
        }
        match self.commit {
            Some(commit) => write!(f, " (commit {commit})")?,
            None if let Some(commit) = self.at_commit => write!(f, " (at commit {commit})")?,
            None if self.is_dry_run => f.write_str(" (dry run)")?,
            None if let Some(stage) = &self.stage => write!(f, " (stage {})", escape(stage))?,
            None if self.is_upkeep => {}
            None => f.write_str(" (no commit)")?,
        }
        Ok(())
    }
}

impl Serialize for Summary {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_map(None)?;
        if !self.is_part {
            object.serialize_entry("commit", &self.commit)?;
        }
        self.at_commit.iter().try_for_each(|at| object.serialize_entry("at_commit", at))?;
        self.stage.iter().try_for_each(|stage| object.serialize_entry("stage", stage))?;
        self.counts.iter().try_for_each(|(name, count)| object.serialize_entry(name, count))?;
        let mut named = self.notes.iter().filter_map(|note| Some((note.name?, note.holds)));
        named.try_for_each(|(name, holds)| object.serialize_entry(name, &holds))?;
        object.end()
    }
}
