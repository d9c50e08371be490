//! Checking a PostgreSQL server's certificate as far as `sslmode` asks.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
};
use tokio_postgres_rustls::MakeRustlsConnect;
use zstore::{Error, Result};

use super::certificate::Certificate;
use crate::database::address::{Server, Tls};
use crate::database::session::connection_failed;

pub(super) fn connector(server: &Server) -> Result<MakeRustlsConnect> {
    #[allow(deprecated, reason = "the post-quantum provider needs aws-lc, a far larger build")]
    let provider = Arc::new(crypto::ring::default_provider());
    let authorities = match &server.authorities {
        Some(path) => read_authorities(path)?,
        None => Authorities {
            roots: RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.into() },
            private: Vec::new(),
        },
    };
    let verifier = Verifier {
        authorities: (server.tls >= Tls::VerifyAuthority).then_some(authorities),
        checks_host: server.tls == Tls::VerifyHost,
        checks_key: server.tls >= Tls::VerifyAuthority || server.channel_binding == Some(true),
        algorithms: provider.signature_verification_algorithms,
    };
    let config = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(connection_failed)?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth();
    Ok(MakeRustlsConnect::new(config))
}

#[derive(Debug)]
struct Authorities {
    roots: RootCertStore,
    /// The same again if they are the user's own, under which libpq's rules hold.
    private: Vec<Certificate>,
}

fn read_authorities(path: &Path) -> Result<Authorities> {
    let bad = |why: &dyn Display| {
        Error::refused(format!("cannot use {}: {why}", path.display())).at_path(path)
    };
    let (mut roots, mut private) = (RootCertStore::empty(), Vec::new());
    for certificate in CertificateDer::pem_file_iter(path).map_err(|error| bad(&error))? {
        let certificate = certificate.map_err(|error| bad(&error))?;
        private.extend(Certificate::parse(&certificate));
        roots.add(certificate).map_err(|error| bad(&error))?;
    }
    match roots.is_empty() {
        true => Err(bad(&"it has no PEM certificate")),
        false => Ok(Authorities { roots, private }),
    }
}

#[derive(Debug)]
struct Verifier {
    /// Without any, the connection is only encrypted, and any certificate will do.
    authorities: Option<Authorities>,
    checks_host: bool,
    /// Whether the server must show that it has its certificate's key. That proves nothing unless
    /// the certificate is checked or bound to the login, and it shuts out small RSA keys.
    checks_key: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

type Verified<T> = Result<T, rustls::Error>;

type SignatureCheck = fn(
    &[u8],
    &CertificateDer,
    &DigitallySignedStruct,
    &WebPkiSupportedAlgorithms,
) -> Verified<HandshakeSignatureValid>;

impl Verifier {
    /// `usual` is rustls's own check, which cannot read a certificate of version 1.
    fn verify_signature(
        &self,
        usual: SignatureCheck,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Verified<HandshakeSignatureValid> {
        if !self.checks_key {
            return Ok(HandshakeSignatureValid::assertion());
        }
        let Some(old) = Certificate::parse(certificate).filter(Certificate::is_version_1) else {
            return usual(message, certificate, signed, &self.algorithms);
        };
        let schemes = self.algorithms.mapping.iter().filter(|(scheme, _)| *scheme == signed.scheme);
        let algorithms = schemes.flat_map(|(_, algorithms)| algorithms.iter().copied());
        match old.has_signed(message, signed.signature(), algorithms) {
            true => Ok(HandshakeSignatureValid::assertion()),
            false => Err(CertificateError::BadSignature.into()),
        }
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        chain: &[CertificateDer],
        host: &ServerName,
        _: &[u8],
        now: UnixTime,
    ) -> Verified<ServerCertVerified> {
        let Some(Authorities { roots, private }) = &self.authorities else {
            return Ok(ServerCertVerified::assertion());
        };
        let (own, algorithms) = (Certificate::parse(certificate), self.algorithms.all);
        let own = own.filter(|_| !private.is_empty());
        let sent: Vec<_> = chain.iter().filter_map(Certificate::parse).collect();
        if let Some(own) = own.as_ref().filter(|own| own.is_version_1() || own.is_authority()) {
            own.check_chain(&sent, private, now, algorithms)?;
        } else {
            let parsed = ParsedCertificate::try_from(certificate)?;
            verify_server_cert_signed_by_trust_anchor(&parsed, roots, chain, now, algorithms)?;
        }
        // An authority's limit on names has not been applied to the common name.
        let is_unlimited =
            sent.len() == chain.len() && !sent.iter().chain(private).any(Certificate::limits_names);
        if self.checks_host && !own.is_some_and(|own| is_unlimited && own.names(host)) {
            let parsed = ParsedCertificate::try_from(certificate);
            verify_server_name(&parsed.map_err(|_| CertificateError::NotValidForName)?, host)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Verified<HandshakeSignatureValid> {
        self.verify_signature(crypto::verify_tls12_signature, message, certificate, signed)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Verified<HandshakeSignatureValid> {
        self.verify_signature(crypto::verify_tls13_signature, message, certificate, signed)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
