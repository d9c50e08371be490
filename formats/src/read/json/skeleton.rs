//! Reading JSON objects that differ only in some of their values.
//!
//! One program writes a change log, so nearly all its messages have the same names, in the same
//! order and with the same spaces, and many of the same values. Comparing that text takes a fraction
//! of the time of parsing it.

use std::ops::Range;

use wide::u8x16;

use super::JsonText;
use super::scan::value_length;
use crate::read::text::count_line_ends;

/// The text of one object, with gaps for the values in which others have differed from it. A `Slot`
/// tells the caller where a value goes.
pub(in crate::read) struct Skeleton<'a, Slot> {
    sample: &'a str,
    /// The values that may become gaps.
    values: Vec<Value<Slot>>,
    gaps: Vec<(Lead<'a>, Slot)>,
    tail: Lead<'a>,
    /// In any object that fits.
    pub line_ends: u64,
}

struct Value<Slot> {
    span: Range<usize>,
    slot: Slot,
    is_gap: bool,
}

impl<'a, Slot: Copy> Skeleton<'a, Slot> {
    /// It has no gaps yet. The `values` are slices of `sample`, in order.
    pub fn new(sample: &'a str, values: Vec<(JsonText<'a>, Slot)>) -> Self {
        let value = |(JsonText(json), slot): (JsonText, Slot)| {
            let start = json.as_ptr().addr() - sample.as_ptr().addr();
            Value { span: start..start + json.len(), slot, is_gap: false }
        };
        Self {
            sample,
            values: values.into_iter().map(value).collect(),
            gaps: Vec::new(),
            tail: Lead::new(sample),
            line_ends: count_line_ends(sample.as_bytes()),
        }
    }

    /// The length of the object that starts `text`, if it is valid JSON with this skeleton and
    /// `take` accepts the value in each gap.
    #[inline]
    pub fn fit(
        &self,
        text: &'a str,
        mut take: impl FnMut(Slot, JsonText<'a>) -> Option<()>,
    ) -> Option<usize> {
        let mut end = 0;
        for (lead, slot) in &self.gaps {
            let start = lead.past(text, end)?;
            end = start + value_length(text, start)?;
            take(*slot, JsonText(text.get(start..end)?))?;
        }
        self.tail.past(text, end)
    }

    /// Opens the gaps that the object at the start of `text` needs, if no more than that sets it
    /// apart. Says whether there were any.
    pub fn loosen(&mut self, text: &str) -> bool {
        let Some(needed) = self.gaps_for(text).filter(|all| !all.is_empty()) else { return false };
        needed.into_iter().for_each(|at| self.values[at].is_gap = true);
        let mut end = 0;
        self.gaps.clear();
        for Value { span, slot, .. } in self.values.iter().filter(|value| value.is_gap) {
            self.gaps.push((Lead::new(&self.sample[end..span.start]), *slot));
            end = span.end;
        }
        self.tail = Lead::new(&self.sample[end..]);
        let leads = self.gaps.iter().map(|(lead, _)| lead).chain([&self.tail]);
        self.line_ends = leads.map(|lead| count_line_ends(lead.text)).sum();
        true
    }

    /// The numbers of the values that `text` has otherwise, and that are no gaps yet.
    fn gaps_for(&self, text: &str) -> Option<Vec<usize>> {
        let (mut needed, mut rest, mut end) = (Vec::new(), text, 0);
        for (at, Value { span, is_gap, .. }) in self.values.iter().enumerate() {
            rest = rest.strip_prefix(&self.sample[end..span.start])?;
            let value;
            (value, rest) = rest.split_at_checked(value_length(rest, 0)?)?;
            needed.extend((!is_gap && *value != self.sample[span.clone()]).then_some(at));
            end = span.end;
        }
        rest.starts_with(&self.sample[end..]).then_some(needed)
    }
}

/// The text between two gaps. Most are short, and compare in one step.
struct Lead<'a> {
    text: &'a [u8],
    /// Its first 16 bytes, and a bit for each of those that it lacks.
    head: u8x16,
    unused: u32,
}

impl<'a> Lead<'a> {
    fn new(text: &'a str) -> Self {
        let text = text.as_bytes();
        let head = u8x16::from_array(std::array::from_fn(|at| text.get(at).copied().unwrap_or(0)));
        Self { text, head, unused: u32::MAX << text.len().min(16) }
    }

    /// Where it ends, if `text` has it at `start`.
    #[inline(always)]
    fn past(&self, text: &str, start: usize) -> Option<usize> {
        let rest = text.as_bytes().get(start..)?;
        let is_there = match rest.first_chunk() {
            Some(&head) if self.text.len() <= 16 => {
                u8x16::from_array(head).simd_eq(self.head).to_bitmask() | self.unused == u32::MAX
            }
            _ => rest.starts_with(self.text),
        };
        is_there.then_some(start + self.text.len())
    }
}
