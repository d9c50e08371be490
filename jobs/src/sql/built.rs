//! A build with SQL.

use zstore::plumbing::message;
use zstore::{Error, Input, Result};
use zstore_sql::{Insert, InsertSummary, Query, Statement};

use super::{SqlPlan, SqlRequest};
use crate::remedies::{AT_COMMIT, FORMAT, NULL, ON_EMPTY, OUTPUT, OVERWRITE, RESTORE};
use crate::settings::set;
use crate::write::overwritten;
use crate::{Listed, Prepared, Session, Summary};

pub fn input(query: &str) -> Result<Input> {
    query.parse::<Query>().map(Input::from)
}

pub fn plan<'a>(request: &SqlRequest, session: &'a Session) -> Result<SqlPlan<'a>> {
    match request.statement.parse()? {
        Statement::Insert(own) => insert(request, session, own).map(SqlPlan::Insert),
        Statement::Query(own) => query(request, session, &own).map(SqlPlan::Query),
        _ => Err(Error::usage("this command runs queries and INSERT")),
    }
}

fn query(request: &SqlRequest, session: &Session, query: &Query) -> Result<Listed> {
    if request.on_empty.is_some() {
        return Err(Error::usage(message!(ON_EMPTY, " is for INSERT OVERWRITE")));
    }
    let mut rows = query.run(&request.commit.view(session)?)?;
    // Most failures come before the first row, and should print no header.
    let first = rows.next().transpose()?;
    Ok(Listed::new(rows.schema(), first.map(Ok).into_iter().chain(rows)))
}

fn insert<'a>(request: &SqlRequest, session: &'a Session, insert: Insert) -> Result<Prepared<'a>> {
    if request.rows.output.is_given() || request.rows.null.written().is_some() {
        return Err(Error::usage(message!(
            "an INSERT prints no rows; leave out ",
            OUTPUT,
            ", ",
            FORMAT,
            " and ",
            NULL
        )));
    }
    if request.commit.at_commit.is_some() || request.commit.known_at.is_some() {
        return Err(Error::usage(message!(
            "an INSERT reads the newest commit; save its query's rows with ",
            AT_COMMIT,
            " and ",
            OUTPUT,
            ", and give that file to ",
            OVERWRITE,
            ", or use ",
            RESTORE
        )));
    }
    let insert = set(insert, request.on_empty, Insert::on_empty);
    Ok(Prepared::new(session, move |txn| {
        Ok(match insert.run(txn)? {
            InsertSummary::Append(done) => {
                Summary::new(insert.table()).did("appended").counts(done.counts())
            }
            InsertSummary::Overwrite(done) => overwritten(insert.table(), &done),
        })
    }))
}
