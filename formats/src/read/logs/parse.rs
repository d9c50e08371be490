//! From the text of one chunk to its rows.

use zstore::Message;
use zstore_storage::message;

use super::canal::Canal;
use super::change::{Envelope, Extent, Fault};
use super::chunks::Chunk;
use super::debezium::Debezium;
use super::maxwell::Maxwell;
use super::rows::MessageRows;
use crate::Format;
use crate::read::text::{MAX_ROW_BYTES, count_line_ends, encoding_problem};
use crate::remedies::INPUT_FORMAT;

/// Afterwards, `rows.line` is the number of line ends in the chunk, or the line of the problem.
pub(super) fn parse(
    format: Format,
    chunk: &Chunk,
    bytes: &[u8],
    rows: &mut MessageRows,
) -> Result<(), Message> {
    if chunk.is_overlong {
        let limit = MAX_ROW_BYTES >> 20;
        return Err(message!(
            "the message is over the limit of {limit} MiB; give one on each line"
        ));
    }
    let text = simdutf8::compat::from_utf8(bytes).map_err(|error| {
        rows.line = count_line_ends(&bytes[..error.valid_up_to()]);
        encoding_problem(chunk.encoding)
    })?;
    let outcome = match format {
        Format::Canal => messages::<Canal>(text, rows),
        Format::Maxwell => messages::<Maxwell>(text, rows),
        _ => messages::<Debezium>(text, rows),
    };
    outcome.and_then(|()| Ok(rows.end_piece()?)).map_err(|fault| match fault {
        Fault::Content(problem) => problem,
        Fault::Json(error) => {
            let text = error.to_string();
            let problem = text.rsplit_once(" at line ").map_or(&*text, |(problem, _)| problem);
            let problem: String = problem.chars().take(200).collect();
            match error.is_data() {
                true => message!("this is no message of ", INPUT_FORMAT.to(format), ": {problem}"),
                false => {
                    message!("this is not JSON: {problem}; mend the message, or fetch it again")
                }
            }
        }
    })
}

fn messages<'a, Tool: Envelope<'a>>(
    mut text: &'a str,
    rows: &mut MessageRows,
) -> Result<(), Fault> {
    let mut tool = Tool::default();
    loop {
        let rest = text.trim_ascii_start();
        rows.line += match &text.as_bytes()[..text.len() - rest.len()] {
            b"\n" | b"\r\n" => 1,
            spaces => count_line_ends(spaces),
        };
        let Extent { length, line_ends } = match rest.as_bytes() {
            [] => return Ok(()),
            [b'[', ..] => {
                return Err("messages must stand one on each line, and in no array".into());
            }
            _ => tool.read(rest, rows)?,
        };
        rows.line += line_ends;
        text = &rest[length..];
    }
}
