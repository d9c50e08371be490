//! Server certificates that libpq takes and the web's rules, which rustls follows, do not.
//!
//! PostgreSQL's manual makes three kinds with `openssl`: one of X.509 version 1, one that signs
//! itself and so is marked as an authority, and one that has its host only as the common name.
//! These checks serve only under authorities that the user names.

use std::net::IpAddr;

use rustls::CertificateError::{self, *};
use rustls::pki_types::{
    CertificateDer, ServerName, SignatureVerificationAlgorithm as Algorithm, UnixTime,
};
use x509_cert::Version;
use x509_cert::der::oid::AssociatedOid;
use x509_cert::der::oid::db::{rfc4519::CN, rfc5280::ID_KP_SERVER_AUTH};
use x509_cert::der::{Decode, Encode, EncodeValue};
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{
    BasicConstraints, ExtendedKeyUsage, KeyUsage, NameConstraints, SubjectAltName,
};
use x509_cert::spki::AlgorithmIdentifierOwned;

/// The most authorities that may stand between a server's certificate and a trusted one.
const MAX_INTERMEDIATES: usize = 6;

type Checked<T = ()> = Result<T, CertificateError>;

#[derive(Debug)]
pub(super) struct Certificate(x509_cert::Certificate);

impl Certificate {
    pub fn parse(bytes: &CertificateDer) -> Option<Self> {
        x509_cert::Certificate::from_der(bytes).ok().map(Self)
    }

    pub fn is_version_1(&self) -> bool {
        self.0.tbs_certificate.version == Version::V1
    }

    pub fn is_authority(&self) -> bool {
        matches!(self.extension(), Ok(Some(BasicConstraints { ca: true, .. })))
    }

    pub fn limits_names(&self) -> bool {
        let mut extensions = self.0.tbs_certificate.extensions.iter().flatten();
        extensions.any(|extension| extension.extn_id == NameConstraints::OID)
    }

    /// Checks that signatures lead from here to one of `trusted`, through any of `sent`.
    pub fn check_chain(
        &self,
        sent: &[Self],
        trusted: &[Self],
        now: UnixTime,
        algorithms: &[&dyn Algorithm],
    ) -> Checked {
        let mut subject = self;
        subject.check_usable(now)?;
        for below in 0..=MAX_INTERMEDIATES {
            let issued = |issuer: &&Self| issuer.has_issued(subject, algorithms);
            // A bundle may hold a root twice, once expired.
            let roots = trusted.iter().filter(issued).map(|root| root.check_usable(now));
            if let Some(outcome) = roots.reduce(Result::or) {
                return outcome;
            }
            let mut candidates = sent.iter().take(MAX_INTERMEDIATES).filter(|c| c.may_issue(below));
            subject = candidates.find(issued).ok_or(UnknownIssuer)?;
            subject.check_usable(now)?;
        }
        Err(UnknownIssuer)
    }

    /// libpq's rule: the common name counts unless there is an alternative name of the host's kind.
    pub fn names(&self, host: &ServerName) -> bool {
        let Ok(others) = self.extension::<SubjectAltName>() else { return false };
        let host = host.to_str();
        let address = host.parse().ok().map(|address| match address {
            IpAddr::V4(address) => address.octets().to_vec(),
            IpAddr::V6(address) => address.octets().to_vec(),
        });
        let mut has_own_kind = false;
        for name in others.iter().flat_map(|names| &names.0) {
            match (name, &address) {
                (GeneralName::DnsName(name), _) if covers(name.as_str(), &host) => return true,
                (GeneralName::IpAddress(own), Some(host)) if own.as_bytes() == host => return true,
                (GeneralName::DnsName(_), None) | (GeneralName::IpAddress(_), Some(_)) => {
                    has_own_kind = true;
                }
                _ => {}
            }
        }
        let mut parts = self.0.tbs_certificate.subject.0.iter().flat_map(|part| part.0.iter());
        let common = parts.find(|part| part.oid == CN).map(|name| name.value.value());
        !has_own_kind
            && common.and_then(|c| str::from_utf8(c).ok()).is_some_and(|c| covers(c, &host))
    }

    /// Whether this certificate's key made `signature`, by one of `algorithms`.
    pub fn has_signed<'a>(
        &self,
        message: &[u8],
        signature: &[u8],
        algorithms: impl IntoIterator<Item = &'a dyn Algorithm>,
    ) -> bool {
        let key = &self.0.tbs_certificate.subject_public_key_info;
        let bits = key.subject_public_key.raw_bytes();
        algorithms.into_iter().any(|algorithm| {
            is_same(&key.algorithm, &algorithm.public_key_alg_id())
                && algorithm.verify_signature(bits, message, signature).is_ok()
        })
    }

    fn has_issued(&self, Self(other): &Self, algorithms: &[&dyn Algorithm]) -> bool {
        let signed = &other.tbs_certificate;
        let named = algorithms.iter().filter(|a| is_same(&signed.signature, &a.signature_alg_id()));
        signed.issuer == self.0.tbs_certificate.subject
            && signed.to_der().is_ok_and(|message| {
                self.has_signed(&message, other.signature.raw_bytes(), named.copied())
            })
    }

    /// Whether this may be an intermediate authority, with so many others `below` it.
    fn may_issue(&self, below: usize) -> bool {
        let Ok(Some(BasicConstraints { ca: true, path_len_constraint })) = self.extension() else {
            return false;
        };
        path_len_constraint.is_none_or(|most| below <= most.into())
            && self.extension().is_ok_and(|uses| uses.is_none_or(|u: KeyUsage| u.key_cert_sign()))
    }

    /// A limit that is not checked here, as one on names, refuses the certificate.
    fn check_usable(&self, now: UnixTime) -> Checked {
        let fields = &self.0.tbs_certificate;
        let known =
            [BasicConstraints::OID, KeyUsage::OID, ExtendedKeyUsage::OID, SubjectAltName::OID];
        let mut critical = fields.extensions.iter().flatten().filter(|e| e.critical);
        let has_other_limit = self.limits_names() || critical.any(|e| !known.contains(&e.extn_id));
        let purposes = self.extension::<ExtendedKeyUsage>()?;
        if now.as_secs() < fields.validity.not_before.to_unix_duration().as_secs() {
            Err(NotValidYet)
        } else if now.as_secs() > fields.validity.not_after.to_unix_duration().as_secs() {
            Err(Expired)
        } else if has_other_limit {
            Err(UnhandledCriticalExtension)
        } else if purposes.is_some_and(|purposes| !purposes.0.contains(&ID_KP_SERVER_AUTH)) {
            Err(InvalidPurpose)
        } else {
            Ok(())
        }
    }

    fn extension<'a, T: Decode<'a> + AssociatedOid>(&'a self) -> Checked<Option<T>> {
        let found = self.0.tbs_certificate.get().map_err(|_| BadEncoding)?;
        Ok(found.map(|(_, extension)| extension))
    }
}

fn is_same(algorithm: &AlgorithmIdentifierOwned, encoded: &[u8]) -> bool {
    let mut own = Vec::new();
    algorithm.encode_value(&mut own).is_ok() && own == encoded
}

/// A leading `*` stands for one label.
fn covers(name: &str, host: &str) -> bool {
    match (name.strip_prefix("*."), host.split_once('.')) {
        (Some(domain), Some((_, rest))) => domain.eq_ignore_ascii_case(rest),
        _ => name.eq_ignore_ascii_case(host),
    }
}
