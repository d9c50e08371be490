//! Connecting to MySQL, with or without TLS.

use mysql::{Conn, DriverError, OptsBuilder, SslOpts};
use zstore::{Error, Result};

use super::failure;
use crate::database::address::{Server, Tls};
use crate::database::session::{BARE_PASSWORD, KEEPALIVE};

pub(in crate::database) fn connect(server: &Server) -> Result<Conn> {
    if let Some(path) = &server.authorities {
        // The driver's own error would not name the file.
        std::fs::File::open(path).map_err(|error| {
            Error::refused(format!("cannot open {}: {error}", path.display())).at_path(path)
        })?;
    }
    let options = OptsBuilder::new()
        .ip_or_hostname(Some(&server.host))
        .tcp_port(server.port)
        .socket(server.socket.as_ref())
        // Otherwise the driver leaves a loopback connection, and its TLS, for the server's socket.
        .prefer_socket(false)
        .user(Some(&server.user))
        .pass(server.password.as_ref())
        .db_name(server.database.as_ref())
        .max_allowed_packet(Some(1 << 30))
        .tcp_connect_timeout(Some(server.connect_timeout))
        .tcp_keepalive_time_ms(Some(KEEPALIVE.as_millis() as u32));
    // The driver trusts the public authorities beside those in the file, so a check of the
    // authority alone would pass any web site's certificate: the host's name is always checked too.
    let tls = SslOpts::default()
        .with_root_cert_path(server.authorities.clone())
        .with_danger_accept_invalid_certs(server.tls < Tls::VerifyAuthority);
    let tls = (server.tls != Tls::Disable).then_some(tls);
    // This attempt has TLS, or was told to do without.
    let connection = match Conn::new(options.clone().ssl_opts(tls).enable_cleartext_plugin(true)) {
        Err(mysql::Error::DriverError(DriverError::TlsNotSupported))
            if server.tls == Tls::Prefer =>
        {
            Conn::new(options.enable_cleartext_plugin(false))
        }
        connection => connection,
    };
    connection.map_err(|error| match error {
        mysql::Error::DriverError(DriverError::CleartextPluginDisabled) => {
            Error::refused(BARE_PASSWORD)
        }
        mysql::Error::DriverError(DriverError::UnknownAuthPlugin(plugin))
            if plugin == "mysql_clear_password" =>
        {
            Error::refused(BARE_PASSWORD)
        }
        other => failure(other),
    })
}
