//! What a PostgreSQL server's certificate must satisfy, as `sslmode` and `sslrootcert` mean it for psql.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use x509_cert::Certificate;
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;
use x509_cert::der::{Decode, Encode};
use x509_cert::ext::pkix::SubjectAltName;

use crate::{Result, StoreError};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Check {
    Nothing,
    Issuer,
    IssuerAndName,
}

#[derive(Debug)]
struct Verifier {
    check: Check,
    /// The trusted certificates. One of them may be the server's own.
    trusted: Vec<CertificateDer<'static>>,
    roots: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

/// `root_file` holds the trusted certificates; without it, they are the system's.
pub fn configuration(check: Check, root_file: Option<&str>) -> Result<ClientConfig> {
    let trusted: Vec<CertificateDer> = match root_file {
        Some(file) => CertificateDer::pem_file_iter(file).into_iter().flatten().flatten().collect(),
        None if check > Check::Nothing => rustls_native_certs::load_native_certs().certs,
        None => Vec::new(),
    };
    if root_file.is_some() && trusted.is_empty() {
        return Err(StoreError::Address("its sslrootcert names no file with a certificate".to_owned()));
    }
    let (mut roots, provider) = (RootCertStore::empty(), Arc::new(crypto::aws_lc_rs::default_provider()));
    roots.add_parsable_certificates(trusted.iter().cloned());
    let verifier = Verifier { check, trusted, roots, algorithms: provider.signature_verification_algorithms };
    let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let builder = builder.map_err(|error| StoreError::Address(error.to_string()))?;
    Ok(builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier)).with_no_client_auth())
}

fn parsed(certificate: &CertificateDer) -> std::result::Result<Certificate, Error> {
    Certificate::from_der(certificate).map_err(|_| CertificateError::BadEncoding.into())
}

/// psql takes a certificate's common name for its host where it lists no other names.
fn has_only_common_name(certificate: &Certificate, host: &ServerName) -> bool {
    let own = &certificate.tbs_certificate;
    let mut attributes = own.subject.0.iter().flat_map(|part| part.0.iter());
    matches!(own.get::<SubjectAltName>(), Ok(None))
        && attributes
            .any(|own| own.oid == COMMON_NAME && own.value.value().eq_ignore_ascii_case(host.to_str().as_bytes()))
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer,
        intermediates: &[CertificateDer],
        host: &ServerName,
        _: &[u8],
        now: UnixTime,
    ) -> std::result::Result<ServerCertVerified, Error> {
        if self.check == Check::Nothing {
            return Ok(ServerCertVerified::assertion());
        }
        let certificate = parsed(own)?;
        let validity = certificate.tbs_certificate.validity;
        let [from, until] = [validity.not_before, validity.not_after].map(|time| time.to_unix_duration().as_secs());
        if !self.trusted.contains(own) {
            let own = ParsedCertificate::try_from(own)?;
            verify_server_cert_signed_by_trust_anchor(&own, &self.roots, intermediates, now, self.algorithms.all)?;
        } else if !(from..=until).contains(&now.as_secs()) {
            return Err(CertificateError::Expired.into());
        }
        if self.check == Check::IssuerAndName && !has_only_common_name(&certificate, host) {
            verify_server_name(&ParsedCertificate::try_from(own)?, host)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> std::result::Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    /// By the bare key, so that a certificate of X.509's first version will do.
    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> std::result::Result<HandshakeSignatureValid, Error> {
        let key = parsed(certificate)?.tbs_certificate.subject_public_key_info.to_der();
        let key = key.map_err(|_| CertificateError::BadEncoding)?;
        crypto::verify_tls13_signature_with_raw_key(message, &key.into(), signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
