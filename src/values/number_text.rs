//! Numbers as people write them: `1.234,50`, `($45.25)`, `−3`. And codes, which only look like them.

use std::borrow::Cow;

use super::notation::{DecimalMark, Notation};
use super::number::Number;
use super::problem::Problem;

#[inline]
pub(super) fn read(text: &str, notation: Notation) -> Result<Number, Problem> {
    match Number::parse(text.as_bytes(), notation.point()) {
        Err(Problem::Unreadable) => read_dressed(text, notation),
        Ok(number) if number.scale != 0 && notation.decimal_mark == DecimalMark::Doubted => {
            read_dressed(text, notation)
        }
        result => result,
    }
}

fn read_dressed(text: &str, notation: Notation) -> Result<Number, Problem> {
    let bare = Bare::of(text);
    let number = match (notation.decimal_mark, bare.read(b'.'), bare.read(b',')) {
        (DecimalMark::Comma, Ok(_), Err(_)) => Err(Problem::Point),
        (DecimalMark::Comma, _, by_comma) => by_comma,
        (DecimalMark::Point, by_point, _) | (_, by_point, Err(_)) => by_point,
        (_, Ok(number), Ok(_)) if !bare.has_mark() => Ok(number),
        (_, Ok(_), Ok(_)) => Err(Problem::DecimalMark),
        (DecimalMark::Doubted, Err(_), by_comma) => by_comma,
        (DecimalMark::Unsettled, Err(_), _) => Err(Problem::Comma),
    }?;
    match bare.currency {
        Some(_) if bare.currency != notation.currency => Err(Problem::Currency),
        _ => Ok(number),
    }
}

/// What may be a number, in ASCII, with its minus first and no currency.
pub(super) struct Bare {
    pub text: String,
    pub currency: Option<char>,
}

impl Bare {
    pub fn of(text: &str) -> Self {
        let is_currency = |c: char| is_currency_sign(narrow_sign(c));
        let text = narrow(text);
        let (mut rest, mut currency, mut is_negative) = (&*text, None, false);
        // The minus and the currency stand around the digits in either order.
        for _ in 0..2 {
            if let Some(inner) = without_minus(rest).filter(|_| !is_negative) {
                (rest, is_negative) = (inner.trim(), true);
            } else if currency.is_none()
                && let Some(inner) =
                    rest.strip_prefix(is_currency).or(rest.strip_suffix(is_currency))
            {
                currency = rest.chars().find(|&c| is_currency(c)).map(narrow_sign);
                rest = inner.trim();
            }
        }
        let ascii = rest.chars().map(|character| match character {
            '\u{a0}' | '\u{2009}' | '\u{202f}' => ' ',
            '’' => '\'',
            other => other,
        });
        Self { text: is_negative.then_some('-').into_iter().chain(ascii).collect(), currency }
    }

    pub fn has_mark(&self) -> bool {
        self.text.contains(['.', ','])
    }

    /// The number, if `point` starts its fraction.
    pub fn read(&self, point: u8) -> Result<Number, Problem> {
        let text = self.text.as_bytes();
        let sign = usize::from(matches!(text.first(), Some(b'-' | b'+')));
        let end = text.iter().position(|&byte| byte == point).unwrap_or(text.len());
        let whole = &text[sign..end];
        let Some(&separator) = whole.iter().find(|byte| b".,' ".contains(byte)) else {
            return Number::parse(text, point);
        };
        let groups: Vec<_> = whole.split(|&byte| byte == separator).collect();
        let [first, middle @ .., last] = &groups[..] else { return Err(Problem::Unreadable) };
        // India writes 12,34,567.
        let is_indian = separator == b',' && first.len() < 3 && middle.iter().all(|g| g.len() == 2);
        let is_grouped = matches!(first, [b'1'..=b'9', rest @ ..] if rest.len() < 3)
            && last.len() == 3
            && (is_indian || middle.iter().all(|group| group.len() == 3))
            && groups.iter().all(|group| group.iter().all(u8::is_ascii_digit));
        match is_grouped {
            true => Number::parse(&[&text[..sign], &groups.concat(), &text[end..]].concat(), point),
            false => Err(Problem::Unreadable),
        }
    }
}

pub(crate) fn is_currency_sign(character: char) -> bool {
    matches!(character, '$' | '¢'..='¥' | '฿' | '₠'..='⃀')
}

/// A fullwidth currency sign stands for the same money as its usual form.
fn narrow_sign(character: char) -> char {
    match character {
        '＄' => '$',
        '￠' => '¢',
        '￡' => '£',
        '￥' => '¥',
        '￦' => '₩',
        other => other,
    }
}

/// What is left of `-3`, `−3`, `3-` or `(3)`.
fn without_minus(text: &str) -> Option<&str> {
    let bracketed = || text.strip_prefix('(')?.strip_suffix(')');
    text.strip_prefix(['-', '−', '‐', '‑', '‒', '–', '﹣'])
        .or(text.strip_suffix('-'))
        .or_else(bracketed)
}

/// Text with fullwidth digits, in ASCII. Elsewhere a fullwidth comma is that of a list.
pub(super) fn narrow(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || !text.contains(|c| ('０'..='９').contains(&c)) {
        return text.into();
    }
    let narrow = |character| match character {
        '（'..='：' => char::from_u32(u32::from(character) - 0xfee0).unwrap_or(character),
        other => other,
    };
    text.chars().map(narrow).collect()
}

/// Whether `text`, which reads as `number`, may be a code that would not come back as it went in.
#[inline]
pub(super) fn is_code(text: &str, number: Number, in_key: bool) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text).as_bytes();
    let whole = digits.iter().take_while(|byte| byte.is_ascii_digit()).count();
    if whole > 1 && digits[0] == b'0' {
        return true;
    }
    let rest = &digits[whole..];
    match rest {
        [] => return false,
        [b'+', ..] | [b'.' | b','] => return true,
        _ => {}
    }
    let Some(at) = rest.iter().position(|byte| byte | 0x20 == b'e') else {
        // Section 1.10 is not section 1.1.
        let pads_fraction = in_key && number.unscaled % 10 == 0 && number.rescale(0).is_err();
        return pads_fraction || number.scale == 0 && text.parse::<std::net::Ipv4Addr>().is_ok();
    };
    match &rest[at..] {
        // What a spreadsheet leaves of an id of 12 to 20 digits.
        [b'E', b'+', b'1', b'1'..=b'9'] if whole == 1 && at <= 6 => true,
        // Programs write 1e+21, 1e-07 and 1.0E10, while 1E5 and 12e3 are as likely to be codes.
        [_, b'+' | b'-', ..] if whole == 1 => false,
        _ => at == 0,
    }
}

/// As [`is_code`], for text in any notation.
#[inline]
pub(super) fn spells_code(text: &str, number: Number, in_key: bool) -> bool {
    match text.as_bytes() {
        [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..]
            if text.ends_with(|c: char| c.is_ascii_digit()) =>
        {
            is_code(text, number, in_key)
        }
        _ => is_code(&Bare::of(text).text, number, in_key),
    }
}

/// Whether a number that was written as `text`, with a point and no separators, also reads as
/// thousands: `1.500`.
#[inline]
pub(super) fn may_be_thousands(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text).as_bytes();
    matches!(digits, [b'1'..=b'9', whole @ .., b'.', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9'] if whole.len() < 3)
}
