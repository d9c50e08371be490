//! What is at hand while the messages of one window are put in order.

use std::collections::HashMap;
use std::ops::Range;

use super::columns::Extras;
use super::log_chain::Link;
use super::log_marks::Anchor;
use super::plan::{LogOrder, WritePlan};
use super::stated::Stated;
use crate::history::rule::{Amendments, Fact};
use crate::history::stored::Details;

/// What the keys of one window share.
pub(super) struct Orderer<'a> {
    pub plan: &'a WritePlan,
    pub order: &'a LogOrder,
    pub stated: &'a Stated,
    pub extras: Extras<'a>,
    pub details: &'a Details,
    pub truncates: Vec<Anchor<'a>>,
}

/// One key's changes, in the order of the input, and what the table has of its log.
#[derive(Default)]
pub(super) struct KeyLog<'a> {
    pub positioned: Vec<(&'a [u8], u32)>,
    pub traced: Vec<(Link, u32)>,
    pub anchors: Vec<Anchor<'a>>,
    pub links: Vec<Link>,
}

/// The facts of a window in their new order. A new sequence waits as bytes until all are known.
#[derive(Default)]
pub(super) struct Restated {
    pub facts: Vec<Fact>,
    /// Some of the facts, by their numbers, and the rest of their sequence.
    pub rests: Vec<(Range<usize>, Vec<u8>)>,
    /// A key, the time of one of its stored facts, and the new rest of its sequence.
    pub stored_rests: Vec<(usize, i64, Vec<u8>)>,
    pub amendments: HashMap<usize, Amendments>,
    /// The key that is being restated.
    pub key: usize,
}
