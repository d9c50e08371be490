//! From SQL text to a query, with the `INSERT` before it if there is one.
//!
//! DataFusion's parser reads far more SQL than its planner carries out, and the planner passes over
//! some clauses in silence. So this folder refuses every other kind of statement, and every clause
//! that would have no effect, and says what to write instead. It looks at no table.

mod check;
mod dialect;
mod insert;

use std::sync::Arc;

use datafusion::sql::sqlparser::ast;
use datafusion::sql::sqlparser::keywords::Keyword;
use datafusion::sql::sqlparser::parser::Parser;
use datafusion::sql::sqlparser::tokenizer::{Token, TokenWithSpan, Tokenizer};
use dialect::StoreDialect;
pub(crate) use insert::InsertClause;
use zstore::plumbing::message;
use zstore::remedies::{
    ALTER, APPEND, CREATE, DESCRIBE, DROP, LOAD, MEMORY, OVERWRITE, PARTITIONS, TABLES, TRUNCATE,
};
use zstore::{Error, Message, Result};

use crate::error::{guarded, syntax, unsupported};
use crate::remedies::{EXPORT, LOAD_SQL, OVERWRITE_SQL, SQL_OUTPUT, STORE, THREADS};

/// The parser builds a chain of operators into a tree as deep as the chain is long, and frees it
/// recursively.
const MAX_TOKENS: usize = 200_000;

/// A query that has passed the checks.
#[derive(Clone, Debug)]
pub(crate) struct CheckedQuery {
    /// Unlike their tree, these can be copied and freed on any stack.
    pub tokens: Arc<[TokenWithSpan]>,
    pub explains: bool,
}

pub(crate) fn parse(text: &str) -> Result<(Option<InsertClause>, CheckedQuery)> {
    let mut tokens = tokenize(text)?;
    guarded(|| {
        let clause = insert::take_clause(&mut tokens)?;
        let explains = keyword(tokens.first()) == Keyword::EXPLAIN;
        if explains && clause.is_some() {
            return Err(unsupported("EXPLAIN of an INSERT", "explain its query alone"));
        }
        let tokens = &tokens[usize::from(explains)..];
        check_kind(tokens.first())?;
        check::check(&*parse_query(tokens)?)?;
        Ok((clause, CheckedQuery { tokens: tokens.into(), explains }))
    })
}

/// The tokens of the one statement, without spaces, comments and a last semicolon.
fn tokenize(text: &str) -> Result<Vec<TokenWithSpan>> {
    let tokens = Tokenizer::new(&StoreDialect, text).tokenize_with_location();
    let mut tokens = tokens.map_err(|error| syntax(error.into()))?;
    tokens.retain(|token| !matches!(token.token, Token::Whitespace(_)));
    while tokens.pop_if(|last| last.token == Token::SemiColon).is_some() {}
    if tokens.iter().any(|token| token.token == Token::SemiColon) {
        return Err(Error::usage(
            "give one statement at a time; a stage makes several writes one commit",
        ));
    }
    match tokens.len() {
        0 => Err(Error::usage("the statement is empty")),
        1..=MAX_TOKENS => Ok(tokens),
        _ => Err(Error::usage("the statement is too long; load its rows from a file")),
    }
}

fn keyword(token: Option<&TokenWithSpan>) -> Keyword {
    match token.map(|token| &token.token) {
        Some(Token::Word(word)) => word.keyword,
        _ => Keyword::NoKeyword,
    }
}

/// Refuses other statements by their first word, with the command that does their job.
fn check_kind(first: Option<&TokenWithSpan>) -> Result<()> {
    use Keyword as K;
    let remedy = match keyword(first) {
        K::CREATE => {
            message!("use ", CREATE, ", or ", OVERWRITE_SQL.on("TABLE"), " for a query's rows")
        }
        K::ALTER => message!("use ", ALTER),
        K::DROP => message!("use ", DROP),
        K::TRUNCATE => message!("use ", TRUNCATE),
        K::UPDATE | K::DELETE | K::MERGE | K::REPLACE => {
            message!("use INSERT OVERWRITE, or ", LOAD_SQL.on("TABLE"), " for a history table")
        }
        K::COPY | K::UNLOAD => write_files(),
        K::LOAD => message!("use ", LOAD, ", ", OVERWRITE, " or ", APPEND),
        K::SHOW => message!("use ", TABLES, " or ", PARTITIONS),
        K::DESCRIBE | K::DESC => message!("use ", DESCRIBE),
        K::SET | K::RESET => {
            message!("the settings are options, such as ", MEMORY, " and ", THREADS)
        }
        K::USE => message!("name the store with ", STORE),
        K::BEGIN | K::START | K::COMMIT | K::ROLLBACK => {
            "a stage makes several writes one commit".into()
        }
        K::SELECT | K::WITH | K::VALUES | K::NoKeyword => return Ok(()),
        _ => "a statement is a query, INSERT INTO or INSERT OVERWRITE".into(),
    };
    Err(unsupported(format!("{:?}", keyword(first)), remedy))
}

fn write_files() -> Message {
    message!("use ", SQL_OUTPUT.to("FILE"), ", or ", EXPORT)
}

fn parser(tokens: &[TokenWithSpan]) -> Parser<'static> {
    Parser::new(&StoreDialect).with_tokens_with_locations(tokens.into())
}

/// Its tree can be too deep for any thread but a [`guarded`] one to copy or to free.
pub(crate) fn parse_query(tokens: &[TokenWithSpan]) -> Result<Box<ast::Query>> {
    let mut parser = parser(tokens);
    let query = parser.parse_query().map_err(syntax)?;
    match parser.peek_token() {
        end if end.token == Token::EOF => Ok(query),
        rest => parser.expected("the end of the statement", rest).map_err(syntax),
    }
}
