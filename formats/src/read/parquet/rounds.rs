//! Decoding several row groups at once, where the columns of one cannot keep every thread busy.
//!
//! A column of a group is one thread's work. So a file of long texts would be read on one core.

use std::iter;

use rayon::prelude::*;
use zstore::Result;

use super::RowGroup;
use crate::read::decoder::Batches;

/// The groups of a round are held whole, so together they are no larger than so many batches.
const ROUND_BATCHES: usize = 8;

/// The batches of all the `groups`, in order.
pub(super) fn batches<'a>(
    groups: impl Iterator<Item = Result<RowGroup<'a>>> + Send + 'a,
    batch_bytes: usize,
) -> Batches<'a> {
    let (mut groups, room_bytes) = (groups.peekable(), batch_bytes.saturating_mul(ROUND_BATCHES));
    let rounds = iter::from_fn(move || -> Option<Batches<'a>> {
        let first = match groups.next()? {
            Ok(first) => first,
            Err(error) => return Some(Box::new(iter::once(Err(error)))),
        };
        let threads = rayon::current_num_threads();
        let busy_bytes = first.size.largest_column.saturating_mul(threads);
        let (mut bytes, mut round) = (first.size.bytes, vec![first]);
        while bytes < busy_bytes
            && round.len() < threads
            && let Some(Ok(next)) = groups.next_if(|next| {
                next.as_ref().is_ok_and(|next| bytes.saturating_add(next.size.bytes) <= room_bytes)
            })
        {
            bytes += next.size.bytes;
            round.push(next);
        }
        if round.len() == 1 {
            return Some(Box::new(round.into_iter().flatten()));
        }
        let decoded: Vec<Vec<_>> =
            round.into_par_iter().with_max_len(1).map(Iterator::collect).collect();
        Some(Box::new(decoded.into_iter().flatten()))
    });
    Box::new(rounds.flatten())
}
