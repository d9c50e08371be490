//! A server's settings as text, from its URL and then from the environment.
//!
//! A mistyped URL can have its password anywhere, so no error here repeats any part of one, and
//! nothing here implements `Debug`.

use std::collections::HashMap;
use std::env::{self, VarError};
use std::net::Ipv6Addr;

use percent_encoding::percent_decode_str;
use zstore::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Setting {
    Host,
    HostAddress,
    Port,
    Socket,
    Database,
    User,
    Password,
    Tls,
    Authorities,
    ChannelBinding,
    ConnectTimeout,
    Options,
    Application,
}

const URL: &str = "the database URL";

const MYSQL_PASSWORD: &str = "MYSQL_PWD";
const POSTGRES_PASSWORD: &str = "PGPASSWORD";

/// libpq's variables, but for those of TLS.
const LIBPQ: [(&str, Setting); 10] = [
    ("PGHOST", Setting::Host),
    ("PGHOSTADDR", Setting::HostAddress),
    ("PGPORT", Setting::Port),
    ("PGDATABASE", Setting::Database),
    ("PGUSER", Setting::User),
    (POSTGRES_PASSWORD, Setting::Password),
    ("PGCHANNELBINDING", Setting::ChannelBinding),
    ("PGCONNECT_TIMEOUT", Setting::ConnectTimeout),
    ("PGOPTIONS", Setting::Options),
    ("PGAPPNAME", Setting::Application),
];

/// libpq's variables that would be unsafe to ignore: what each asks for, and its harmless values.
const UNSUPPORTED: [(&str, &str, &[&str]); 11] = [
    ("PGSERVICE", "settings from a service file", &[]),
    ("PGSSLCERT", "a client certificate", &[]),
    ("PGSSLKEY", "a client certificate", &[]),
    ("PGSSLCERTMODE", "a client certificate", &["disable", "allow"]),
    ("PGSSLCRL", "a check for revoked certificates", &[]),
    ("PGSSLCRLDIR", "a check for revoked certificates", &[]),
    ("PGSSLMINPROTOCOLVERSION", "a minimum above TLS 1.2", &["TLSv1", "TLSv1.1", "TLSv1.2"]),
    ("PGGSSENCMODE", "GSSAPI encryption", &["disable", "prefer"]),
    ("PGREQUIREAUTH", "a check of the login method", &[]),
    ("PGREQUIREPEER", "a check of the server's system user", &[]),
    ("PGTARGETSESSIONATTRS", "a check of the server's role", &["any", "prefer-standby"]),
];

/// Each value is kept with its origin, which is the URL or a variable's name.
#[derive(Default)]
pub(super) struct Settings(HashMap<Setting, (String, &'static str)>);

impl Settings {
    /// `url` is what follows `mysql://`.
    pub fn for_mysql(url: &str) -> Result<Self> {
        let mut settings = Self::from_url(url, MYSQL_PASSWORD)?;
        if settings.get(Setting::ChannelBinding).is_some() {
            return Err(invalid_url("has channel_binding, which only PostgreSQL has"));
        }
        settings.default_to(MYSQL_PASSWORD, Setting::Password)?;
        Ok(settings)
    }

    /// `url` is what follows `postgres://`.
    pub fn for_postgres(url: &str) -> Result<Self> {
        let mut settings = Self::from_url(url, POSTGRES_PASSWORD)?;
        for (name, request, harmless) in UNSUPPORTED {
            let is_harmless = |value: &str| harmless.iter().any(|h| h.eq_ignore_ascii_case(value));
            if variable(name)?.is_some_and(|value| !is_harmless(&value)) {
                return Err(Error::usage(format!(
                    "{name} asks for {request}, which zstore does not support; unset it to \
                     connect without"
                )));
            }
        }
        LIBPQ.iter().try_for_each(|&(name, setting)| settings.default_to(name, setting))?;
        // As in libpq, the variables of TLS do not apply to a socket.
        if settings.socket().is_none() {
            settings.default_to("PGSSLMODE", Setting::Tls)?;
            if variable("PGREQUIRESSL")?.is_some_and(|value| value.starts_with('1')) {
                settings.0.entry(Setting::Tls).or_insert(("require".into(), "PGREQUIRESSL"));
            }
            if !settings.get(Setting::Tls).is_some_and(|mode| folded(mode).starts_with("disable")) {
                settings.default_to("PGSSLROOTCERT", Setting::Authorities)?;
            }
        }
        Ok(settings)
    }

    pub fn get(&self, setting: Setting) -> Option<&str> {
        self.0.get(&setting).map(|(value, _)| value.as_str())
    }

    /// The value as `read` takes it. The error says that the setting's origin `needs` something.
    pub fn parse<T>(
        &self,
        setting: Setting,
        needs: &str,
        read: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>> {
        let parse = |(value, origin): &(String, &str)| {
            read(value).ok_or_else(|| Error::usage(format!("{origin} needs {needs}")))
        };
        self.0.get(&setting).map(parse).transpose()
    }

    /// PGHOST names a socket's folder by starting with a slash.
    pub fn socket(&self) -> Option<&str> {
        self.get(Setting::Socket).or(self.get(Setting::Host).filter(|host| host.starts_with('/')))
    }

    fn default_to(&mut self, name: &'static str, setting: Setting) -> Result<()> {
        if self.get(setting).is_none() {
            self.0.extend(variable(name)?.map(|value| (setting, (value, name))));
        }
        Ok(())
    }

    /// Reads `[user[:password]@][host][:port][/database][?name=value&...]`.
    fn from_url(url: &str, password_variable: &str) -> Result<Self> {
        let (authority, rest) = url.split_at(url.find(['/', '?']).unwrap_or(url.len()));
        if rest.contains('@') {
            // Half of a password would be taken for the host or the database, and printed.
            return Err(invalid_url(&format!(
                "has an @ after a / or a ?; in a password write them as %40, %2F and %3F, or give \
                 the password in {password_variable}"
            )));
        }
        let (login, place) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let (path, parameters) = rest.split_once('?').unwrap_or((rest, ""));
        let (host, port) = host_and_port(place)?;
        let parts = [
            (Setting::Host, host.into()),
            (Setting::Port, port.into()),
            (Setting::Database, public(path.trim_matches('/'))?),
            (Setting::User, public(user)?),
            (Setting::Password, decode(password)?),
        ];
        let mut settings = Self::default();
        let parts = parts.into_iter().filter(|(_, value)| !value.is_empty()).map(Ok);
        for part in parts.chain(parameters.split('&').filter(|p| !p.is_empty()).map(parameter)) {
            let (setting, value) = part?;
            settings.0.insert(setting, (value, URL));
        }
        Ok(settings)
    }
}

fn variable(name: &str) -> Result<Option<String>> {
    match env::var(name) {
        Err(VarError::NotUnicode(_)) => Err(Error::usage(format!("{name} must be UTF-8"))),
        value => Ok(value.ok().filter(|value| !value.is_empty())),
    }
}

fn parameter(pair: &str) -> Result<(Setting, String)> {
    let (name, value) = pair.split_once('=').unwrap_or_default();
    let setting = match folded(name).as_str() {
        "password" => return Ok((Setting::Password, decode(value)?)),
        "user" => Setting::User,
        "socket" | "host" if public(value)?.starts_with('/') => Setting::Socket,
        "socket" | "host" => {
            return Err(invalid_url("has a `socket` or `host` that is no absolute path"));
        }
        "sslmode" => Setting::Tls,
        "sslrootcert" | "sslca" => Setting::Authorities,
        "channelbinding" => Setting::ChannelBinding,
        "connecttimeout" => Setting::ConnectTimeout,
        _ => {
            return Err(invalid_url(
                "has an unknown parameter; it may have user, password, socket, sslmode, \
                 sslrootcert, channel_binding and connect_timeout",
            ));
        }
    };
    Ok((setting, public(value)?))
}

/// Either may be empty.
fn host_and_port(place: &str) -> Result<(&str, &str)> {
    let (host, port) = match place.rsplit_once(':').filter(|_| !place.ends_with(']')) {
        Some((host, port)) => (host, port.parse::<u16>().is_ok().then_some(port)),
        None => (place, Some("")),
    };
    let host = match host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
        Some(host) => host.parse::<Ipv6Addr>().is_ok().then_some(host),
        None => is_host_name(host).then_some(host),
    };
    host.zip(port).ok_or_else(|| {
        invalid_url("has no valid host and port; write SCHEME://USER:PASSWORD@HOST:PORT/DATABASE")
    })
}

pub(super) fn is_host_name(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '-' | '_'))
}

pub(super) fn folded(word: &str) -> String {
    word.replace(['-', '_'], "").to_ascii_lowercase()
}

/// A part that messages may show, ours or the server's.
fn public(part: &str) -> Result<String> {
    if part.contains('=') {
        let problem = "has a misplaced parameter; write ?NAME=VALUE&NAME=VALUE at its end";
        return Err(invalid_url(problem));
    }
    decode(part)
}

fn decode(part: &str) -> Result<String> {
    let text = percent_decode_str(part).decode_utf8().map(String::from);
    text.map_err(|_| invalid_url("has an escape that is not UTF-8; write % as %25"))
}

pub(super) fn invalid_url(problem: &str) -> Error {
    Error::usage(format!("{URL} {problem}"))
}
