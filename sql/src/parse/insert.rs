//! The words between `INSERT` and its query. DataFusion refuses Hive's `PARTITION`, so it never
//! sees them.

use datafusion::sql::sqlparser::ast::{BinaryOperator, Expr, UnaryOperator, Value as Literal};
use datafusion::sql::sqlparser::keywords::Keyword;
use datafusion::sql::sqlparser::parser::{IsOptional, Parser, ParserError};
use datafusion::sql::sqlparser::tokenizer::{Token, TokenWithSpan};
use zstore::{Error, Result, Value};

use super::{keyword, parser, write_files};
use crate::error::{no_databases, syntax, unsupported};

/// What a statement says before its query.
#[derive(Clone, Debug)]
pub(crate) struct InsertClause {
    pub table: String,
    pub overwrites: bool,
    pub columns: Option<Vec<String>>,
    /// A column with no value is dynamic.
    pub partition: Vec<(String, Option<Value>)>,
}

/// Takes those words out, and leaves the query. A `WITH` may stand before them, as in Hive.
pub(super) fn take_clause(tokens: &mut Vec<TokenWithSpan>) -> Result<Option<InsertClause>> {
    let Some(start) = find_insert(tokens) else { return Ok(None) };
    let mut parser = parser(&tokens[start + 1..]);
    let overwrites = parser.parse_keyword(Keyword::OVERWRITE);
    if !(parser.parse_keyword(Keyword::INTO) || overwrites) {
        return parser.expected("INTO or OVERWRITE", parser.peek_token()).map_err(syntax);
    }
    let _ = parser.parse_keyword(Keyword::TABLE);
    let table = parser.parse_identifier().map_err(syntax)?.value;
    match parser.peek_token().token {
        Token::Period => return Err(no_databases(&table)),
        Token::SingleQuotedString(_) => return Err(to_directory()),
        Token::Word(word) if word.keyword == Keyword::DIRECTORY => return Err(to_directory()),
        _ => {}
    }
    let mut columns = column_list(&mut parser).map_err(syntax)?;
    let partition = parser.parse_insert_partition().map_err(syntax)?;
    if columns.is_none() {
        columns = column_list(&mut parser).map_err(syntax)?;
    }
    let partition = partition.iter().flatten().map(partition_column).collect::<Result<_>>()?;
    if !starts_query(&parser, 0) {
        return parser.expected("SELECT or VALUES", parser.peek_token()).map_err(syntax);
    }
    tokens.drain(start..=start + parser.index());
    Ok(Some(InsertClause { table, overwrites, columns, partition }))
}

fn to_directory() -> Error {
    unsupported("INSERT into a directory", write_files())
}

fn find_insert(tokens: &[TokenWithSpan]) -> Option<usize> {
    let mut depth = 0;
    (0..tokens.len()).find(|&at| {
        depth += i32::from(tokens[at].token == Token::LParen);
        depth -= i32::from(tokens[at].token == Token::RParen);
        let follows_with = || {
            matches!(keyword(tokens.first()), Keyword::WITH | Keyword::EXPLAIN)
                && matches!(keyword(tokens.get(at + 1)), Keyword::INTO | Keyword::OVERWRITE)
        };
        depth == 0 && keyword(tokens.get(at)) == Keyword::INSERT && (at == 0 || follows_with())
    })
}

fn starts_query(parser: &Parser, ahead: usize) -> bool {
    use Keyword::{SELECT, VALUES, WITH};
    let token = parser.peek_nth_token_ref(ahead);
    token.token == Token::LParen || matches!(keyword(Some(token)), SELECT | VALUES | WITH)
}

fn column_list(parser: &mut Parser) -> Result<Option<Vec<String>>, ParserError> {
    if parser.peek_token().token != Token::LParen || starts_query(parser, 1) {
        return Ok(None);
    }
    let names = parser.parse_parenthesized_column_list(IsOptional::Mandatory, false)?;
    Ok(Some(names.into_iter().map(|name| name.value).collect()))
}

fn partition_column(part: &Expr) -> Result<(String, Option<Value>)> {
    let column = match part {
        Expr::Identifier(name) => Some((name.value.clone(), None)),
        Expr::BinaryOp { left, op: BinaryOperator::Eq, right } => match left.as_ref() {
            Expr::Identifier(name) => value(right).map(|value| (name.value.clone(), Some(value))),
            _ => None,
        },
        _ => None,
    };
    column.ok_or_else(|| {
        Error::usage(format!(
            "PARTITION takes names and plain values, as in (day = '2024-05-11', region), and not \
             `{part}`; to compute a value, name its column alone and select it"
        ))
    })
}

/// Text, which the column reads as it reads any partition's value.
fn value(expression: &Expr) -> Option<Value> {
    match expression {
        Expr::Value(literal) => match &literal.value {
            Literal::Null => Some(Value::Null),
            Literal::Boolean(value) => Some((*value).into()),
            Literal::Number(text, false) | Literal::SingleQuotedString(text) => Some(text.into()),
            _ => None,
        },
        Expr::UnaryOp { op: UnaryOperator::Minus, expr } => match expr.as_ref() {
            Expr::Value(literal) if matches!(literal.value, Literal::Number(_, false)) => {
                Some(format!("-{literal}").into())
            }
            _ => None,
        },
        Expr::TypedString(typed) => typed.value.clone().into_string().map(Into::into),
        _ => None,
    }
}
