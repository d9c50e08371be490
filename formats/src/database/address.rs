//! Where a database is, and how to connect to it.
//!
//! An address holds a password, so nothing here implements `Debug`.

use std::net::{IpAddr, Ipv6Addr};
use std::path::PathBuf;
use std::time::Duration;
use std::{env, fmt};

use zstore::{Error, Result};

use super::settings::{Setting, Settings, folded, invalid_url, is_host_name};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    Mysql,
    Postgres,
    Sqlite,
}

impl Dialect {
    /// The dialect of a URL, and what follows its `://`.
    pub fn split(url: &str) -> Option<(Self, &str)> {
        let (scheme, rest) = url.split_once("://")?;
        match scheme.to_ascii_lowercase().as_str() {
            "mysql" | "mariadb" => Some((Self::Mysql, rest)),
            "postgres" | "postgresql" => Some((Self::Postgres, rest)),
            "sqlite" => Some((Self::Sqlite, rest)),
            _ => None,
        }
    }
}

#[derive(Clone)]
pub(super) enum Address {
    Mysql(Server),
    Postgres(Server),
    Sqlite(PathBuf),
}

#[derive(Clone)]
pub(super) struct Server {
    pub host: String,
    /// Spares looking up the host's name.
    pub host_address: Option<IpAddr>,
    pub port: u16,
    /// Takes the place of the host: MySQL's socket file, or the folder of PostgreSQL's.
    pub socket: Option<String>,
    pub database: Option<String>,
    pub user: String,
    pub password: Option<String>,
    pub tls: Tls,
    /// A PEM file of the authorities to trust.
    pub authorities: Option<PathBuf>,
    /// Whether PostgreSQL's login must be bound to the TLS connection, or must not be.
    pub channel_binding: Option<bool>,
    pub connect_timeout: Duration,
    /// PostgreSQL's settings for the session, such as `-c search_path=shop`.
    pub options: Option<String>,
    /// What PostgreSQL calls the session.
    pub application: Option<String>,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Tls {
    Disable,
    Prefer,
    Require,
    VerifyAuthority,
    VerifyHost,
}

impl Address {
    pub fn parse(url: &str) -> Result<Self> {
        match Dialect::split(url) {
            Some((Dialect::Mysql, rest)) => {
                Server::new(&Settings::for_mysql(rest)?, Dialect::Mysql).map(Self::Mysql)
            }
            Some((Dialect::Postgres, rest)) => {
                Server::new(&Settings::for_postgres(rest)?, Dialect::Postgres).map(Self::Postgres)
            }
            Some((Dialect::Sqlite, "")) => Err(invalid_url("names no file; write sqlite://PATH")),
            Some((Dialect::Sqlite, path)) if has_settings(path) => Err(invalid_url(
                "takes no user, password or parameter for SQLite; write sqlite://PATH",
            )),
            Some((Dialect::Sqlite, path)) => Ok(Self::Sqlite(path.into())),
            None => Err(invalid_url("must start with mysql://, postgres:// or sqlite://")),
        }
    }
}

/// Whether `?NAME=`, `;NAME=` or `USER:PASSWORD@` stands where only a file's name should.
fn has_settings(path: &str) -> bool {
    let has_parameter = path.split_once(['?', ';']).is_some_and(|(_, rest)| rest.contains('='));
    let has_login = path.split_once(':').is_some_and(|(user, rest)| {
        let is_drive = user.len() == 1 && rest.starts_with(['/', '\\']);
        !is_drive && !user.contains('/') && rest.contains('@')
    });
    has_parameter || has_login
}

/// The URL without its user, password and parameters.
impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (scheme, Server { host, port, database, .. }) = match self {
            Self::Mysql(server) => ("mysql", server),
            Self::Postgres(server) => ("postgres", server),
            Self::Sqlite(path) => return write!(f, "sqlite://{}", path.display()),
        };
        let database = database.as_deref().unwrap_or_default();
        match host.contains(':') {
            true => write!(f, "{scheme}://[{host}]:{port}/{database}"),
            false => write!(f, "{scheme}://{host}:{port}/{database}"),
        }
    }
}

impl Server {
    fn new(settings: &Settings, dialect: Dialect) -> Result<Self> {
        let text = |setting| settings.get(setting).map(String::from);
        let host =
            settings.parse(Setting::Host, "one host or socket folder", |host| match host {
                _ if host.contains(',') => None,
                _ if host.starts_with('/') => Some("localhost".into()),
                _ => (is_host_name(host) || host.parse::<Ipv6Addr>().is_ok()).then(|| host.into()),
            })?;
        let host_address: Option<IpAddr> =
            settings.parse(Setting::HostAddress, "one IP address", |text| text.parse().ok())?;
        let port = settings.parse(Setting::Port, "one port number", |text| text.parse().ok())?;
        let user = text(Setting::User).filter(|user| !user.is_empty());
        let user = user.or_else(|| whoami::username().ok());
        let needs = "a connect_timeout of up to 65535 seconds, or 0 for none";
        let seconds = settings.parse(Setting::ConnectTimeout, needs, |s| s.parse::<u16>().ok())?;
        let needs = "a channel_binding of disable, prefer or require";
        let channel_binding =
            settings.parse(Setting::ChannelBinding, needs, |text| match text {
                "disable" => Some(Some(false)),
                "prefer" => Some(None),
                "require" => Some(Some(true)),
                _ => None,
            })?;
        let (tls, authorities) = settle_tls(settings, dialect)?;
        Ok(Self {
            host: host.or(host_address.map(|ip| ip.to_string())).unwrap_or("localhost".into()),
            host_address,
            port: port.unwrap_or(if dialect == Dialect::Mysql { 3306 } else { 5432 }),
            socket: settings.socket().map(String::from),
            database: text(Setting::Database),
            user: user.ok_or_else(|| invalid_url("needs a user: USER@HOST"))?,
            password: text(Setting::Password),
            tls,
            authorities,
            channel_binding: channel_binding.flatten(),
            connect_timeout: match seconds {
                Some(0) => Duration::from_secs(u32::MAX.into()),
                seconds => Duration::from_secs(seconds.unwrap_or(30).into()),
            },
            options: text(Setting::Options),
            application: text(Setting::Application),
        })
    }
}

/// The mode that the settings add up to, and the file of authorities.
fn settle_tls(settings: &Settings, dialect: Dialect) -> Result<(Tls, Option<PathBuf>)> {
    let needs = "an sslmode of disable, prefer, require, verify-ca or verify-full";
    let mode = settings.parse(Setting::Tls, needs, tls_mode)?.unwrap_or(Tls::Prefer);
    let given = settings.get(Setting::Authorities);
    if settings.socket().is_some() {
        return match mode > Tls::Prefer || given.is_some() {
            true => Err(invalid_url("asks for TLS on a socket, which has none")),
            false => Ok((Tls::Disable, None)),
        };
    }
    let libpq_default = || {
        let file = env::home_dir()?.join(".postgresql/root.crt");
        (dialect == Dialect::Postgres && mode >= Tls::Require && file.exists()).then_some(file)
    };
    Ok(match (mode, given.map(PathBuf::from).or_else(libpq_default)) {
        (Tls::Disable, Some(_)) => {
            return Err(Error::usage("sslrootcert is given, but the sslmode is disable"));
        }
        // Anybody can get a public authority's certificate for some other name.
        _ if given == Some("system") => (Tls::VerifyHost, None),
        (Tls::VerifyAuthority, None) => (Tls::VerifyHost, None),
        (Tls::Prefer | Tls::Require, file @ Some(_)) => (Tls::VerifyAuthority, file),
        settled => settled,
    })
}

/// Takes libpq's spellings and MySQL's. `allow` differs from `prefer` only in what is tried first.
fn tls_mode(text: &str) -> Option<Tls> {
    match folded(text).as_str() {
        "disable" | "disabled" => Some(Tls::Disable),
        "allow" | "prefer" | "preferred" => Some(Tls::Prefer),
        "require" | "required" => Some(Tls::Require),
        "verifyca" => Some(Tls::VerifyAuthority),
        "verifyfull" | "verifyidentity" => Some(Tls::VerifyHost),
        _ => None,
    }
}
