//! The tokenizer of delimited text agrees with one that reads a byte at a time, and text that stops
//! anywhere is cut only where a record ends.

#![no_main]

use libfuzzer_sys::fuzz_target;
use zstore_formats::csv_records::{CellKind, Records, Syntax, whole_records_length};

#[derive(Debug, PartialEq)]
struct Record {
    /// Each with whether it was quoted.
    cells: Vec<(Vec<u8>, bool)>,
    end: usize,
    line_ends: u64,
}

fuzz_target!(|bytes: &[u8]| {
    let [choice, stop, text @ ..] = bytes else { return };
    let delimiter = [b',', b'\t', b' ', 1][usize::from(choice % 4)];
    let syntax = Syntax { delimiter, has_quoting: choice % 4 != 3 && choice / 4 % 4 != 3 };
    let (expected, fault_line) = plainly(text, syntax);

    let (mut records, mut cells) = (Records::new(text, syntax), Vec::new());
    for record in &expected {
        cells.clear();
        assert!(records.read(&mut cells).is_ok());
        let cells = cells.iter().map(|cell| {
            let mut content = Vec::new();
            cell.unescape(text, &mut content);
            (content, cell.kind != CellKind::Plain)
        });
        let (end, line_ends) = (records.position, records.line);
        assert_eq!(&Record { cells: cells.collect(), end, line_ends }, record);
    }
    let fault = (!records.is_done()).then(|| records.read(&mut cells).err().unwrap().line);
    assert_eq!(fault, fault_line);

    let start = &text[..text.len() * usize::from(*stop) / 255];
    let mut ends = expected.iter().map(|record| record.end);
    let last_whole = ends.clone().rfind(|&end| end < start.len());
    let cut = whole_records_length(start, syntax);
    assert!(cut >= last_whole);
    let is_past_fault = fault.is_some() && cut > ends.clone().next_back();
    assert!(is_past_fault || cut.is_none_or(|cut| ends.any(|end| end == cut)));
});

/// The records up to the first fault, and the line on which that fault's quote opens.
fn plainly(text: &[u8], Syntax { delimiter, has_quoting }: Syntax) -> (Vec<Record>, Option<u64>) {
    let ends_cell = |at: usize| text.get(at).is_none_or(|b| [delimiter, b'\r', b'\n'].contains(b));
    let after_spaces = |at| (at..).find(|&at| ends_cell(at) || text[at] != b' ').unwrap();
    let (mut records, mut cells, mut at, mut line_ends) = (Vec::new(), Vec::new(), 0, 0);
    while at < text.len() || !cells.is_empty() {
        let (mut content, first_line) = (Vec::new(), line_ends);
        let is_quoted = has_quoting && text.get(after_spaces(at)) == Some(&b'"');
        if is_quoted {
            at = after_spaces(at) + 1;
            loop {
                match text[at..] {
                    [] => return (records, Some(first_line)),
                    [b'"', b'"', ..] => at += 1,
                    [b'"', ..] => break,
                    [b'\r', b'\n', ..] => {}
                    [b'\r' | b'\n', ..] => line_ends += 1,
                    _ => {}
                }
                content.push(text[at]);
                at += 1;
            }
            at = after_spaces(at + 1);
            if !ends_cell(at) {
                return (records, Some(first_line));
            }
        }
        while !ends_cell(at) {
            content.push(text[at]);
            at += 1;
        }
        cells.push((content, is_quoted));
        let ends_record = text.get(at) != Some(&delimiter);
        at = text.len().min(at + if text[at..].starts_with(b"\r\n") { 2 } else { 1 });
        if ends_record {
            line_ends += 1;
            records.push(Record { cells: std::mem::take(&mut cells), end: at, line_ends });
        }
    }
    (records, None)
}
