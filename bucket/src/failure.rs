//! What a failed request means.
//!
//! A server's reply may repeat the key, the token and the signature, so nothing of it is passed on
//! but its status and the name of its error. `object_store` gives those only as text.

use std::error::Error as StdError;
use std::{io, iter};

use object_store::Error as Failure;
use object_store::client::{HttpError, HttpErrorKind};
use zstore::{Error, Reason};

use crate::settings::Settings;

const CHECK_KEYS: &str = "check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";

fn causes(failure: &Failure) -> impl Iterator<Item = &(dyn StdError + 'static)> {
    iter::successors(Some(failure as &dyn StdError), |&cause| cause.source())
}

fn of_transport(failure: &Failure) -> Option<HttpErrorKind> {
    causes(failure).find_map(|cause| cause.downcast_ref().map(HttpError::kind))
}

/// The word after `mark`.
fn word_after<'a>(text: &'a str, mark: &str) -> Option<&'a str> {
    text.split_once(mark)?.1.split(|c: char| !c.is_ascii_alphanumeric()).next()
}

/// Whether the condition of a write did not hold.
pub(crate) fn is_unmet(failure: &Failure) -> bool {
    let says_so = |cause: &(dyn StdError + 'static)| {
        matches!(
            cause.downcast_ref(),
            Some(Failure::Precondition { .. } | Failure::NotModified { .. })
        )
    };
    causes(failure).any(says_so)
        && word_after(&failure.to_string(), "<Code>") != Some("NoSuchBucket")
}

/// Whether another try may end otherwise. MinIO hangs up on some losers of a race. S3 answers them
/// with 409, which is reported as `AlreadyExists` although the rival may yet fail.
pub(crate) fn is_passing(failure: &Failure) -> bool {
    matches!(failure, Failure::AlreadyExists { .. })
        || of_transport(failure)
            .is_some_and(|kind| !matches!(kind, HttpErrorKind::Connect | HttpErrorKind::Request))
}

pub(crate) fn no_keys() -> io::Error {
    io::Error::new(
        io::ErrorKind::PermissionDenied,
        "no keys are set, and this machine's role gave none; set AWS_ACCESS_KEY_ID and \
         AWS_SECRET_ACCESS_KEY",
    )
}

pub(crate) fn explain(failure: &Failure, settings: &Settings) -> io::Error {
    let server =
        settings.endpoint.as_ref().map_or("S3".into(), |url| url.origin().ascii_serialization());
    if let Some(kind) = of_transport(failure) {
        let cause = causes(failure).last().map(ToString::to_string).unwrap_or_default();
        let kind = match kind {
            HttpErrorKind::Timeout => io::ErrorKind::TimedOut,
            _ => io::ErrorKind::NotConnected,
        };
        let remedy = "check AWS_ENDPOINT_URL and the network";
        return io::Error::new(kind, format!("{server} cannot be reached ({cause}); {remedy}"));
    }
    let (text, bucket) = (failure.to_string(), &settings.bucket);
    let status = word_after(&text, "status code: ");
    let code = word_after(&text, "<Code>").or(word_after(&text, "(code: "));
    let answer = Vec::from_iter(status.into_iter().chain(code)).join(" ");
    let denied = |remedy: &str| {
        let message = format!("{server} denies access ({answer}); {remedy}");
        io::Error::new(io::ErrorKind::PermissionDenied, message)
    };
    let elsewhere =
        || io::Error::other(format!("the bucket `{bucket}` is in another region; set AWS_REGION"));
    match (status, code) {
        (_, Some("NoSuchBucket" | "InvalidBucketName")) => io::Error::other(
            Error::refused(format!(
                "{server} has no bucket `{bucket}`; check its name, or create it"
            ))
            .because(Reason::NotFound),
        ),
        (Some("404"), _) => io::Error::new(io::ErrorKind::NotFound, "there is no such object"),
        (Some("416"), _) => io::ErrorKind::UnexpectedEof.into(),
        (_, Some("ExpiredToken" | "InvalidToken")) => denied("renew AWS_SESSION_TOKEN"),
        (_, Some("RequestTimeTooSkewed")) => denied("set this machine's clock"),
        (_, Some("InvalidAccessKeyId" | "SignatureDoesNotMatch")) => denied(CHECK_KEYS),
        (Some("401" | "403"), _) | (_, Some("AccessDenied")) => {
            denied(&format!("{CHECK_KEYS}, and what they may do in the bucket"))
        }
        (_, Some("AuthorizationHeaderMalformed")) => elsewhere(),
        (None, None) if text.contains("redirect without LOCATION") => elsewhere(),
        // No reply is in it.
        (None, None) if !text.contains("Server returned") => io::Error::other(text),
        _ => io::Error::other(format!("{server} fails the request ({answer})")),
    }
}
