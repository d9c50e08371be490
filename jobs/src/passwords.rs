//! Keeping passwords out of messages that repeat an argument.
//!
//! The database source never shows one. But a URL that is mistyped, or given where a time or a
//! file belongs, never gets that far.

/// `word` without what may be a password, if it has `USER:PASSWORD@` or `password=`.
pub fn mask(word: &str) -> Option<String> {
    let (start, end) = span(word)?;
    Some(format!("{}***{}", &word[..start], &word[end..]))
}

fn span(word: &str) -> Option<(usize, usize)> {
    const PARAMETER: &str = "password=";
    let parameter = word.to_ascii_lowercase().find(PARAMETER).map(|at| at + PARAMETER.len());
    let login = word.rfind('@').and_then(|end| {
        let user = word[..end].find("://").map_or(0, |at| at + "://".len());
        let colon = user + word[user..end].find(':')?;
        // A condition or a query may well have a time and then an e-mail address.
        (!word[..colon].trim_start().contains([' ', '\'', '"'])).then_some((colon + 1, end))
    });
    match (login, parameter) {
        (Some((start, _)), Some(other)) => Some((start.min(other), word.len())),
        (None, Some(start)) => Some((start, word.len())),
        (login, None) => login,
    }
}

/// `message` without the password that `word` may hold.
pub fn hide_in(message: &str, word: &str) -> String {
    let Some((start, end)) = span(word) else { return message.into() };
    // With the marks around it, a password such as `a` leaves the other words alone.
    let (before, after) = (&word[start - 1..start], word.get(end..=end).unwrap_or_default());
    let secret = format!("{before}{}{after}", &word[start..end]);
    let mask = format!("{before}***{after}");
    message.replace(&secret, &mask).replace(&secret.escape_debug().to_string(), &mask)
}
