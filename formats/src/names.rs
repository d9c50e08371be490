//! What a reader takes for a repeated header, and a writer must therefore quote.

/// Whether `text` has the same `names`, in any letter case and with spaces or `_` between words.
#[inline]
pub(crate) fn repeats_names(text: &[u8], names: &[u8]) -> bool {
    let fold = |byte: &u8| match byte {
        b' ' => b'_',
        0x80.. => 0x80,
        _ => byte.to_ascii_lowercase(),
    };
    text.len() == names.len()
        && text.iter().map(fold).eq(names.iter().map(fold))
        && (text == names || differs_only_in_style(text, names))
}

/// Single letters are as likely to be values: `a,b` below `A,B` is a row.
fn differs_only_in_style(text: &[u8], names: &[u8]) -> bool {
    let [text, names] =
        [text, names].map(|own| String::from_utf8_lossy(own).to_lowercase().replace(' ', "_"));
    let mut words = names.split(|c: char| !c.is_alphabetic());
    text == names && words.any(|word| word.chars().nth(1).is_some())
}
