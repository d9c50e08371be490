//! Which server to talk to, and as whom: the `AWS_*` variables.

use std::collections::BTreeMap;
use std::time::Duration;
use std::{env, fs};

use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::{BackoffConfig, Certificate, ClientOptions, RetryConfig};
use reqwest::Url;
use zstore::{Error, Result};

/// No request is tried again after this long.
pub(crate) const PATIENCE: Duration = Duration::from_secs(90);
/// A server that sends nothing for this long has lost the request.
const SILENCE: Duration = Duration::from_secs(60);

const KEY: &str = "AWS_ACCESS_KEY_ID";
const SECRET: &str = "AWS_SECRET_ACCESS_KEY";
/// The first that is set counts.
const ENDPOINTS: [&str; 3] = ["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"];
/// These go into headers, and `object_store` panics on what a header cannot hold.
const IN_HEADERS: [&str; 5] =
    [KEY, SECRET, "AWS_SESSION_TOKEN", "AWS_REGION", "AWS_DEFAULT_REGION"];
/// Each names a source of keys that `object_store` knows, or says that none are needed.
const KEY_SOURCES: [&str; 5] = [
    KEY,
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
    "AWS_SKIP_SIGNATURE",
];

/// It has no `Debug`, since it holds the keys.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Settings {
    pub bucket: String,
    pub endpoint: Option<Url>,
    variables: BTreeMap<String, String>,
}

impl Settings {
    pub fn new(bucket: &str, variables: impl Iterator<Item = (String, String)>) -> Result<Self> {
        let is_set =
            |(name, value): &(String, String)| name.starts_with("AWS_") && !value.is_empty();
        let mut variables = BTreeMap::from_iter(variables.filter(is_set));
        let endpoints = ENDPOINTS.map(|name| Some((name, variables.remove(name)?)));
        let endpoint = endpoints.into_iter().flatten().next();
        let endpoint = endpoint.map(|(name, text)| parse_endpoint(name, &text)).transpose()?;
        let settings = Self { bucket: bucket.into(), endpoint, variables };
        settings.check_keys().map(|()| settings)
    }

    pub fn from_environment(bucket: &str) -> Result<Self> {
        let texts = env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        Self::new(bucket, texts)
    }

    fn has(&self, name: &str) -> bool {
        self.variables.contains_key(name)
    }

    fn is_true(&self, name: &str) -> bool {
        self.variables.get(name).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    pub fn signs(&self) -> bool {
        !self.is_true("AWS_SKIP_SIGNATURE")
    }

    fn check_keys(&self) -> Result<()> {
        let is_unfit = |name: &&str| {
            self.variables.get(*name).is_some_and(|own| own.chars().any(char::is_control))
        };
        let has_source = KEY_SOURCES.iter().any(|name| self.has(name));
        Err(Error::usage(match IN_HEADERS.into_iter().find(is_unfit) {
            Some(name) => format!("{name} holds a line end or another control character"),
            None if self.has(KEY) != self.has(SECRET) => format!("set both {KEY} and {SECRET}"),
            // The machine's own role would be used in its place, which may be somebody else.
            None if !has_source && self.has("AWS_PROFILE") => format!(
                "AWS_PROFILE is not read; set {KEY} and {SECRET}, as `aws configure \
                 export-credentials --format env` prints them"
            ),
            None if !has_source && self.is_true("AWS_EC2_METADATA_DISABLED") => {
                format!("there are no keys for the bucket; set {KEY} and {SECRET}")
            }
            None => return Ok(()),
        }))
    }

    pub fn client(&self) -> Result<AmazonS3> {
        #[allow(deprecated, reason = "the post-quantum provider needs aws-lc, a far larger build")]
        let provider = rustls::crypto::ring::default_provider();
        // It fails only if the program has chosen its own.
        _ = provider.install_default();
        let backoff = BackoffConfig {
            init_backoff: Duration::from_millis(100),
            max_backoff: Duration::from_secs(10),
            base: 3.0,
        };
        let mut builder = AmazonS3Builder::new()
            .with_client_options(self.client_options()?)
            .with_retry(RetryConfig { backoff, max_retries: 7, retry_timeout: PATIENCE });
        for (name, value) in &self.variables {
            if let Ok(key) = name.to_ascii_lowercase().parse() {
                builder = builder.with_config(key, value);
            }
        }
        if let Some(endpoint) = &self.endpoint {
            builder = builder.with_endpoint(endpoint.as_str().trim_end_matches('/'));
        }
        builder.with_bucket_name(&self.bucket).build().map_err(|cause| {
            Error::usage("the AWS_* variables cannot be used as they are").caused_by(cause)
        })
    }

    fn client_options(&self) -> Result<ClientOptions> {
        let is_plain = self.endpoint.as_ref().is_some_and(|url| url.scheme() == "http");
        let options = ClientOptions::new()
            .with_timeout_disabled()
            .with_read_timeout(SILENCE)
            .with_allow_http(is_plain)
            // They take long to load, and a small container has none.
            .with_no_system_certificates(is_plain && self.has(KEY));
        let Some(file) = self.variables.get("AWS_CA_BUNDLE") else { return Ok(options) };
        let bytes = fs::read(file).map_err(|cause| Error::io("read", file.as_ref(), cause))?;
        let certificates = Certificate::from_pem_bundle(&bytes).map_err(|cause| {
            Error::usage(format!("AWS_CA_BUNDLE names {file}, which is not PEM")).caused_by(cause)
        })?;
        Ok(certificates.into_iter().fold(options, ClientOptions::with_root_certificate))
    }
}

/// The error does not repeat the text, which may hold a password.
fn parse_endpoint(variable: &str, text: &str) -> Result<Url> {
    let is_bare = |url: &Url| {
        ["http", "https"].contains(&url.scheme())
            && url.username().is_empty()
            && url.password().or(url.query()).or(url.fragment()).is_none()
    };
    Url::parse(text).ok().filter(is_bare).ok_or_else(|| {
        Error::usage(format!("{variable} must be like https://host:9000, with no keys in it"))
    })
}
