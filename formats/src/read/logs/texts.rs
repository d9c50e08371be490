//! A column of text or bytes under construction.

use arrow_array::{BinaryArray, StringArray};
use arrow_buffer::{BooleanBufferBuilder, Buffer, NullBuffer, OffsetBuffer};
use zstore::Message;

/// Arrow's own builders take twice as long for each value, and leave much of their memory unused.
#[derive(Default)]
pub(super) struct Texts {
    /// The values so far, and the start of the next.
    pub data: Vec<u8>,
    ends: Vec<i32>,
    nulls: Vec<u32>,
}

impl Texts {
    #[inline]
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub fn push(&mut self, value: impl AsRef<[u8]>) {
        self.data.extend_from_slice(value.as_ref());
        self.end_value();
    }

    /// Makes a value of what `data` has gained since the last.
    #[inline]
    pub fn end_value(&mut self) {
        self.ends.push(self.data.len() as i32);
    }

    #[inline]
    pub fn push_null(&mut self) {
        self.nulls.push(self.len() as u32);
        self.end_value();
    }

    /// Takes the values out, in no more memory than they need.
    pub fn take_bytes(&mut self) -> Result<BinaryArray, Message> {
        let Self { data, ends, nulls } = std::mem::take(self);
        if i32::try_from(data.len()).is_err() {
            return Err("the messages up to here decode to over 2 GiB in one column".into());
        }
        let valid = (!nulls.is_empty()).then(|| {
            let mut valid = BooleanBufferBuilder::new(ends.len());
            valid.append_n(ends.len(), true);
            nulls.into_iter().for_each(|row| valid.set_bit(row as usize, false));
            NullBuffer::new(valid.finish())
        });
        let offsets = OffsetBuffer::new([&[0], &ends[..]].concat().into());
        Ok(BinaryArray::new(offsets, Buffer::from_slice_ref(data), valid))
    }

    /// The same where all are text.
    pub fn take_strings(&mut self) -> Result<StringArray, Message> {
        StringArray::try_from_binary(self.take_bytes()?).map_err(|error| error.to_string().into())
    }
}
