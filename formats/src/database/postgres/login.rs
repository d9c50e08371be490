//! Connecting to PostgreSQL, with or without TLS.

use std::error::Error as _;

use postgres::config::{ChannelBinding, SslMode, SslNegotiation};
use postgres::error::SqlState;
use postgres::tls::{MakeTlsConnect, TlsConnect};
use postgres::{Client, Config, NoTls, Socket};
use zstore::{Error, Result};
use zstore_storage::message;

use super::plain::Plain;
use super::{failure, tls};
use crate::database::address::{Server, Tls};
use crate::database::session::{BARE_PASSWORD, KEEPALIVE};

pub(in crate::database) struct Connection {
    pub client: Client,
    /// Asks the server to stop the statement that is running.
    pub cancel: Box<dyn Fn()>,
}

pub(in crate::database) fn connect(server: &Server) -> Result<Connection> {
    let mut config = config(server);
    if server.tls == Tls::Disable {
        return attempt(config.ssl_mode(SslMode::Disable), NoTls).map_err(refusal);
    }
    let with_tls = match attempt(config.ssl_mode(SslMode::Require), tls::connector(server)?) {
        Err(error) if server.tls == Tls::Prefer && may_work_without_tls(&error) => error,
        outcome => return outcome.map_err(refusal),
    };
    let plain = Plain::new(server.password.as_deref().unwrap_or_default());
    attempt(config.ssl_negotiation(SslNegotiation::Direct), plain).map_err(|error| {
        let (with_tls, without) = (refusal(with_tls), refusal(error));
        if with_tls.message() == without.message() {
            return without;
        }
        without.reworded(|own| message!(own, " (and with TLS: ", with_tls.message(), ")"))
    })
}

fn config(server: &Server) -> Config {
    let mut config = Config::new();
    config
        .host(server.socket.as_ref().unwrap_or(&server.host))
        .port(server.port)
        .user(&server.user)
        .application_name(server.application.as_deref().unwrap_or("zstore"))
        .connect_timeout(server.connect_timeout)
        .keepalives_idle(KEEPALIVE)
        .channel_binding(match server.channel_binding {
            Some(true) => ChannelBinding::Require,
            Some(false) => ChannelBinding::Disable,
            None => ChannelBinding::Prefer,
        });
    if let Some(address) = server.host_address {
        config.hostaddr(address);
    }
    if let Some(password) = &server.password {
        config.password(password);
    }
    if let Some(database) = &server.database {
        config.dbname(database);
    }
    if let Some(options) = &server.options {
        config.options(options);
    }
    config
}

fn attempt<T>(config: &Config, connector: T) -> Result<Connection, postgres::Error>
where
    T: MakeTlsConnect<Socket, Stream: Send, TlsConnect: Send> + Clone + Send + 'static,
    <T::TlsConnect as TlsConnect<Socket>>::Future: Send,
{
    let client = config.connect(connector.clone())?;
    let token = client.cancel_token();
    Ok(Connection { client, cancel: Box::new(move || _ = token.cancel_query(connector.clone())) })
}

/// Whether the server has no TLS that we can speak, or `pg_hba.conf` turned the connection away.
/// A wrong password has another code, and is not tried twice.
fn may_work_without_tls(error: &postgres::Error) -> bool {
    // The driver tells its kinds of error apart only by their text.
    error.code() == Some(&SqlState::INVALID_AUTHORIZATION_SPECIFICATION)
        || error.to_string().contains("TLS handshake")
}

fn refusal(error: postgres::Error) -> Error {
    match (error.as_db_error(), error.source().map(|cause| cause.to_string()).as_deref()) {
        (Some(refusal), _) => Error::refused(refusal.message()),
        (None, Some("password missing")) => {
            Error::refused("the server asks for a password; give it in PGPASSWORD or in the URL")
        }
        (None, Some(BARE_PASSWORD)) => Error::refused(BARE_PASSWORD),
        _ => failure(error),
    }
}
