//! From SQL text to an [`Expression`]. The grammar is small, so the library needs no SQL crate:
//!
//! ```text
//! any     = all {OR all}
//! all     = not {AND not}
//! not     = NOT not | test [IS [NOT] (TRUE | FALSE)]
//! test    = "(" any ")" | operand [tail]
//! tail    = comparison operand | IS [NOT] (NULL | DISTINCT FROM operand)
//!         | [NOT] (IN "(" operand {"," operand} ")" | BETWEEN operand AND operand
//!                  | LIKE text [ESCAPE text])
//! operand = name | value | "?" | "(" operand ")"
//! ```

use std::collections::HashMap;

use super::condition::{Accepted, Operand};
use super::expression::Expression;
use super::like::Pattern;
use super::tokens::{Kind, Token, tokenize};
use crate::Time;
use crate::values::Literal;

const MAX_DEPTH: usize = 50;

const GRAMMAR: &str = "a condition compares columns and values with = <> < <= > >=, IN, BETWEEN, \
                       LIKE or IS NULL, and joins those with AND, OR and NOT";
/// Any other word may be a column's name, such as `date`, `from` or `user`.
const RESERVED: &str = "AND OR NOT IN BETWEEN LIKE IS";
const OTHER_SQL: &str =
    "SELECT CASE ILIKE RLIKE REGEXP SIMILAR COLLATE XOR CURRENT_DATE CURRENT_TIMESTAMP";

type Parsed<T> = Result<T, String>;

/// With `values`, each `?` stands for the next of them.
pub(super) fn parse(text: &str, values: Option<Vec<Operand>>) -> Parsed<Expression> {
    let tokens = tokenize(text)?;
    let places = Vec::from_iter((0..tokens.len()).filter(|&at| tokens[at].is("?")));
    if let Some(given) = values.as_ref().map(Vec::len).filter(|&given| given != places.len()) {
        return Err(format!(
            "the condition has {} of `?`, and {given} values; give one for each",
            places.len()
        ));
    }
    let values = places.into_iter().zip(values.unwrap_or_default()).collect();
    let mut parser = Parser { tokens, values, next: 0, depth: 0 };
    match parser.peek(0) {
        first if first.kind == Kind::End => {
            return Err(format!("the condition is empty; {GRAMMAR}"));
        }
        first if first.is("WHERE") => return Err(format!("leave out the word `{}`", first.text)),
        _ => {}
    }
    let expression = parser.any()?;
    match parser.peek(0) {
        end if end.kind == Kind::End => Ok(expression),
        Token { text, character, .. } => Err(parser.misuse().unwrap_or_else(|| {
            format!(
                "`{}` at character {character} follows a whole condition; join conditions with AND \
                 or OR, and put text in single quotes and names with spaces in double quotes",
                shown(text)
            )
        })),
    }
}

struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    /// By the place of its `?` among the tokens.
    values: HashMap<usize, Operand>,
    next: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn any(&mut self) -> Parsed<Expression> {
        self.joined("OR", Self::all, Expression::Any)
    }

    fn all(&mut self) -> Parsed<Expression> {
        self.joined("AND", Self::not, Expression::All)
    }

    fn joined(
        &mut self,
        joint: &str,
        part: fn(&mut Self) -> Parsed<Expression>,
        join: fn(Vec<Expression>) -> Expression,
    ) -> Parsed<Expression> {
        let mut parts = vec![part(self)?];
        while self.take(joint) {
            parts.push(part(self)?);
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { join(parts) })
    }

    fn not(&mut self) -> Parsed<Expression> {
        if self.take("NOT") {
            return Ok(self.nested(Self::not)?.negated_if(true));
        }
        let test = self.test()?;
        if !self.take("IS") {
            return Ok(test);
        }
        let (negated, is_false) = (self.take("NOT"), self.take("FALSE"));
        if !is_false && !self.take("TRUE") {
            return Err(self.expected("TRUE or FALSE (IS NULL tests a column)"));
        }
        Ok(Expression::IsTrue(Box::new(test.negated_if(is_false))).negated_if(negated))
    }

    fn test(&mut self) -> Parsed<Expression> {
        let start = self.next;
        match self.operand() {
            Ok(left) => self.tail(left),
            Err(_) if self.tokens[start].is("(") => {
                self.next = start + 1;
                self.parenthesised(Self::any)
            }
            Err(problem) => Err(problem),
        }
    }

    fn tail(&mut self, left: Operand) -> Parsed<Expression> {
        let start = self.next;
        if let Some(accepted) = comparison(self.peek(0).text) {
            self.next += 1;
            return Ok(Expression::Compare(left, accepted, self.operand()?));
        }
        let (is, negated) = (self.take("IS"), self.take("NOT"));
        let test = if is && self.take("NULL") {
            Expression::IsNull(left)
        } else if is && self.take("DISTINCT") {
            self.expect("FROM")?;
            Expression::is_same(left, self.operand()?).negated_if(true)
        } else if !is && self.take("IN") {
            Expression::In(left, self.list()?)
        } else if !is && self.take("BETWEEN") {
            let below = Expression::Compare(left.clone(), Accepted::LESS, self.operand()?);
            self.expect("AND")?;
            let above = Expression::Compare(left, Accepted::GREATER, self.operand()?);
            Expression::Any(vec![below, above]).negated_if(true)
        } else if !is && self.take("LIKE") {
            self.like(left)?
        } else if !is && negated {
            return Err(self.expected("IN, BETWEEN or LIKE"));
        } else {
            self.next = start;
            return self.flag(left);
        };
        Ok(test.negated_if(negated))
    }

    /// An operand that is a condition by itself.
    fn flag(&self, operand: Operand) -> Parsed<Expression> {
        match operand {
            Operand::Literal(value) if !matches!(value, Literal::Bool(_)) => Err(self
                .misuse()
                .unwrap_or_else(|| format!("{value} is a value, not a condition; {GRAMMAR}"))),
            flag => {
                let wanted = Operand::Literal(Literal::Bool(true));
                Ok(Expression::Compare(flag, Accepted::EQUAL, wanted))
            }
        }
    }

    fn list(&mut self) -> Parsed<Vec<Operand>> {
        self.expect("(")?;
        let mut list = vec![self.operand()?];
        while self.take(",") {
            list.push(self.operand()?);
        }
        self.expect(")").map(|()| list)
    }

    fn like(&mut self, left: Operand) -> Parsed<Expression> {
        let (Operand::Column(column), Operand::Literal(Literal::Text(pattern))) =
            (left, self.operand()?)
        else {
            return Err("LIKE takes a column and a pattern in single quotes: name LIKE 'A%'".into());
        };
        let escape = match self.take("ESCAPE").then(|| self.operand()).transpose()? {
            None => None,
            Some(Operand::Literal(Literal::Text(text))) if text.chars().count() == 1 => {
                text.chars().next()
            }
            Some(_) => return Err("ESCAPE takes one character in single quotes".into()),
        };
        Ok(Expression::Like(column, Pattern::new(&pattern, escape)?))
    }

    fn operand(&mut self) -> Parsed<Operand> {
        if self.take("(") {
            return self.parenthesised(Self::operand);
        }
        let (token, after) = (self.peek(0), self.peek(1));
        let literal = |literal, tokens| (Operand::Literal(literal), tokens);
        let (operand, tokens) = match (token.kind, after.kind) {
            (Kind::Sign, _) if let Some(value) = self.values.get(&self.next) => (value.clone(), 1),
            (Kind::QuotedName, _) => (Operand::Column(token.unquoted()), 1),
            (Kind::Text, _) => literal(Literal::Text(token.unquoted()), 1),
            (Kind::Hex, _) => match hex::decode(token.unquoted()) {
                Ok(bytes) => literal(Literal::Binary(bytes), 1),
                Err(_) => return Err(format!("{} is not hex", shown(token.text))),
            },
            (Kind::Number, _) => literal(Literal::Number(token.text.into()), 1),
            (Kind::Sign, Kind::Number) if token.is("-") || token.is("+") => {
                literal(Literal::Number([token.text, after.text].concat()), 2)
            }
            (Kind::Word, Kind::Text) if token.is("DATE") || token.is("TIMESTAMP") => {
                literal(Literal::Time(time(token, after)?), 2)
            }
            (Kind::Word, _) if token.is("NULL") => (Operand::Null, 1),
            (Kind::Word, _) if token.is("TRUE") || token.is("FALSE") => {
                literal(Literal::Bool(token.is("TRUE")), 1)
            }
            (Kind::Word, _) if !is_among(token, RESERVED) && self.misuse().is_none() => {
                (Operand::Column(token.text.into()), 1)
            }
            _ => return Err(self.expected("a column or a value")),
        };
        self.next += tokens;
        Ok(operand)
    }

    /// What follows an opening parenthesis, and the closing one.
    fn parenthesised<T>(&mut self, inner: fn(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let inner = self.nested(inner)?;
        self.expect(")").map(|()| inner)
    }

    fn nested<T>(&mut self, inner: fn(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_DEPTH {
            return Err(format!("the condition is nested more than {MAX_DEPTH} levels deep"));
        }
        self.depth += 1;
        let inner = inner(self);
        self.depth -= 1;
        inner
    }

    fn peek(&self, ahead: usize) -> Token<'a> {
        self.tokens[(self.next + ahead).min(self.tokens.len() - 1)]
    }

    fn take(&mut self, text: &str) -> bool {
        let is_next = self.peek(0).is(text);
        self.next += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.take(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    fn expected(&self, wanted: &str) -> String {
        let found = match self.peek(0) {
            Token { kind: Kind::End, .. } => "the end".into(),
            Token { text, character, .. } => format!("`{}` at character {character}", shown(text)),
        };
        self.misuse().unwrap_or_else(|| format!("expected {wanted}, found {found}; {GRAMMAR}"))
    }

    /// The message for the next token, if it is SQL that a filter lacks, or a usual slip.
    fn misuse(&self) -> Option<String> {
        let (token, after) = (self.peek(0), self.peek(1));
        let follows_number = self.tokens[self.next.saturating_sub(1)].kind == Kind::Number;
        let text = shown(token.text);
        let unsupported = |what: String| format!("{what} is not supported; {GRAMMAR}");
        let unusable_name = || {
            unsupported(format!("`{text}`"))
                + "; if it is in a column's name, put that in double quotes"
        };
        Some(match (token.kind, token.text) {
            (Kind::Word, _) if is_among(token, RESERVED) => return None,
            (Kind::Word, _) if is_among(token, OTHER_SQL) => unusable_name(),
            (Kind::Word, _) if after.is("(") => unsupported(format!("the function `{text}`")),
            (Kind::Word, _) if after.kind == Kind::Text => {
                unsupported(format!("`{text}` before a text"))
            }
            (Kind::Sign, "-" | "/") if follows_number => {
                "arithmetic is not supported; a date needs single quotes, as in '2024-05-11'".into()
            }
            (Kind::Sign, ".") => "a name with `.` in it needs double quotes, as in \"a.b\"".into(),
            (Kind::Sign, ",") => {
                "a list of values can only follow IN, with one between commas".into()
            }
            (Kind::Sign, "‘" | "’" | "“" | "”") => {
                format!("`{text}` is no SQL quote; type ' or \"")
            }
            (Kind::Sign, "(" | ")") => return None,
            (Kind::Sign, sign) if !sign.is_ascii() => unusable_name(),
            (Kind::Sign, sign) if comparison(sign).is_none() => unsupported(format!("`{text}`")),
            _ => return None,
        })
    }
}

fn is_among(token: Token, words: &str) -> bool {
    words.split(' ').any(|word| token.is(word))
}

/// A token for a message, with no control character.
fn shown(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

fn comparison(sign: &str) -> Option<Accepted> {
    Some(match sign {
        "=" | "==" => Accepted::EQUAL,
        "<" => Accepted::LESS,
        ">" => Accepted::GREATER,
        "<>" | "!=" => Accepted::EQUAL.negated_if(true),
        ">=" => Accepted::LESS.negated_if(true),
        "<=" => Accepted::GREATER.negated_if(true),
        _ => return None,
    })
}

fn time(type_name: Token, text: Token) -> Parsed<Time> {
    match text.unquoted().parse::<Time>().map_err(|error| error.to_string())? {
        time if type_name.is("DATE") && !time.is_date() => {
            Err(format!("DATE {0} has a time of day; write TIMESTAMP {0}", shown(text.text)))
        }
        time => Ok(time),
    }
}
