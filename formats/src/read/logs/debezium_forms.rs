//! The forms that a chunk's Debezium messages have had. A message that has one is not parsed: its
//! values are put into the message that first had the form.

use super::change::Extent;
use super::debezium_fields::{Message, Slot};
use crate::read::json::Skeleton;

/// Inserts, updates and deletes each have a form, for each table.
const MAX_FORMS: usize = 24;

#[derive(Default)]
pub(super) struct Forms<'a> {
    forms: Vec<(Skeleton<'a, Slot<'a>>, Message<'a>)>,
    /// The one that the last message had.
    last: usize,
    /// How many messages had a form, and how many had to be parsed.
    fits: usize,
    misses: usize,
}

impl<'a> Forms<'a> {
    /// Adds the form of `json`, which was parsed as `message`.
    pub fn learn(&mut self, json: &'a str, message: Message<'a>) {
        self.misses += 1;
        // A miss costs several times as much as parsing, so varied messages are only parsed.
        if self.misses > 2 * MAX_FORMS + self.fits / 4 {
            self.forms.clear();
        } else if self.forms.len() < MAX_FORMS
            && let Some(values) = Slot::all_in(json, message.payload.is_some())
        {
            self.forms.push((Skeleton::new(json, values), message));
        }
    }

    /// The message at the start of `text`, if it has one of the forms.
    #[inline(always)]
    pub fn read(&mut self, text: &'a str) -> Option<(&Message<'a>, Extent)> {
        let length = self.fit(self.last, text).or_else(|| self.find(text))?;
        self.fits += 1;
        let (skeleton, message) = &self.forms[self.last];
        Some((message, Extent { length, line_ends: skeleton.line_ends }))
    }

    fn find(&mut self, text: &'a str) -> Option<usize> {
        let (tried, all) = (self.last, 0..self.forms.len());
        all.clone().filter(|&at| at != tried).find_map(|at| self.fit(at, text)).or_else(|| {
            let at = self.forms.iter_mut().position(|(skeleton, _)| skeleton.loosen(text))?;
            self.fit(at, text)
        })
    }

    /// The length of the message, if it has form number `at`.
    fn fit(&mut self, at: usize, text: &'a str) -> Option<usize> {
        let (skeleton, message) = self.forms.get_mut(at)?;
        let change = match &mut message.payload {
            Some(payload) => payload,
            None => message,
        };
        let length = skeleton.fit(text, |slot, value| change.set(slot, value))?;
        self.last = at;
        Some(length)
    }
}
