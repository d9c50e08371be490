//! Cells as bytes that sort as the cells do, and that can follow each other.

use zstore_storage::{Batch, Cell, Layout, VectorBuilder};

const NULL: u8 = 0;
const PRESENT: u8 = 1;
/// In a string, a zero byte is followed by this, and two zero bytes end the string.
const ESCAPED_ZERO: u8 = 0xff;

#[inline]
pub(crate) fn write_ordered(cell: Cell, bytes: &mut Vec<u8>) {
    bytes.push(if cell == Cell::Null { NULL } else { PRESENT });
    match cell {
        Cell::Null => {}
        Cell::Word(word) => bytes.extend((word ^ i64::MIN).to_be_bytes()),
        Cell::Wide(wide) => bytes.extend((wide ^ i128::MIN).to_be_bytes()),
        Cell::Bytes(text) => {
            for piece in text.split_inclusive(|&byte| byte == 0) {
                bytes.extend_from_slice(piece);
                bytes.extend(piece.ends_with(&[0]).then_some(ESCAPED_ZERO));
            }
            bytes.extend([0, 0]);
        }
    }
}

/// Takes one cell off the front of `rest`. A string is put together in `text`.
pub(crate) fn read_ordered<'a>(
    rest: &mut &[u8],
    layout: Layout,
    text: &'a mut Vec<u8>,
) -> Option<Cell<'a>> {
    let is_null = *rest.split_off_first()? == NULL;
    Some(match layout {
        _ if is_null => Cell::Null,
        Layout::Word | Layout::Float => {
            Cell::Word(i64::from_be_bytes(rest.split_off(..8)?.try_into().ok()?) ^ i64::MIN)
        }
        Layout::Wide => {
            Cell::Wide(i128::from_be_bytes(rest.split_off(..16)?.try_into().ok()?) ^ i128::MIN)
        }
        Layout::Bytes => {
            text.clear();
            loop {
                match *rest.split_off_first()? {
                    0 if *rest.split_off_first()? != ESCAPED_ZERO => break Cell::Bytes(text),
                    byte => text.push(byte),
                }
            }
        }
    })
}

/// Columns of these `layouts`, from rows that each start with `prefix`. `None` if one has other cells.
pub(crate) fn read_ordered_rows<'a>(
    rows: impl IntoIterator<Item = &'a [u8]>,
    prefix: &[u8],
    layouts: impl IntoIterator<Item = Layout>,
) -> Option<Batch> {
    let mut columns: Vec<_> =
        layouts.into_iter().map(|layout| (layout, VectorBuilder::new(layout))).collect();
    let mut text = Vec::new();
    for row in rows {
        let mut rest = row.strip_prefix(prefix)?;
        for (layout, column) in &mut columns {
            column.push(read_ordered(&mut rest, *layout, &mut text)?);
        }
        rest.is_empty().then_some(())?;
    }
    Some(columns.into_iter().map(|(_, column)| column.finish()).collect())
}
