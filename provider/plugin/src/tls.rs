//! Mutual TLS with the one client that started this process.

use std::io;
use std::sync::Arc;

use p521::ecdsa::signature::Verifier;
use p521::pkcs8::DecodePublicKey;
use rustls::client::danger::HandshakeSignatureValid;
use rustls::crypto::WebPkiSupportedAlgorithms;
use rustls::crypto::ring::kx_group::{SECP256R1, X25519};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{
    CertificateError, DigitallySignedStruct, DistinguishedName, Error, ServerConfig,
    SignatureScheme,
};
use tokio_rustls::TlsAcceptor;

/// An acceptor that admits only the holder of `client_pem`, and the new certificate that it presents.
pub fn acceptor(client_pem: &str) -> io::Result<(TlsAcceptor, CertificateDer<'static>)> {
    let certificate = CertificateDer::from_pem_slice(client_pem.as_bytes()).map_err(|error| {
        io::Error::other(format!("PLUGIN_CLIENT_CERT holds no certificate: {error}"))
    })?;
    #[allow(
        deprecated,
        reason = "it lacks post-quantum key exchange, which a connection inside one machine can do without"
    )]
    let mut provider = rustls::crypto::ring::default_provider();
    // The CLIs open with a key for X25519. Given P-384 too, rustls would ask for a second hello on every start.
    // P-256 is for the FIPS builds of Go, which lack X25519.
    provider.kx_groups = vec![X25519, SECP256R1];
    let verifier = PinnedClient {
        certificate,
        algorithms: provider.signature_verification_algorithms,
    };
    let own =
        rcgen::generate_simple_self_signed(["localhost".to_owned()]).map_err(io::Error::other)?;
    let key = PrivatePkcs8KeyDer::from(own.key_pair.serialize_der());
    let mut config = ServerConfig::builder_with_provider(Arc::new(provider))
        .with_protocol_versions(&[&rustls::version::TLS13])
        .and_then(|builder| {
            builder
                .with_client_cert_verifier(Arc::new(verifier))
                .with_single_cert(vec![own.cert.der().clone()], key.into())
        })
        .map_err(io::Error::other)?;
    config.alpn_protocols = vec![b"h2".to_vec()];
    config.send_tls13_tickets = 0;
    Ok((TlsAcceptor::from(Arc::new(config)), own.cert.der().clone()))
}

#[derive(Debug)]
struct PinnedClient {
    certificate: CertificateDer<'static>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ClientCertVerifier for PinnedClient {
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        presented: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        if *presented == self.certificate {
            Ok(ClientCertVerified::assertion())
        } else {
            Err(CertificateError::UnknownIssuer.into())
        }
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        Err(rustls::PeerIncompatible::Tls12NotOfferedOrEnabled.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        if signed.scheme != SignatureScheme::ECDSA_NISTP521_SHA512 {
            return rustls::crypto::verify_tls13_signature(
                message,
                certificate,
                signed,
                &self.algorithms,
            );
        }
        // The CLIs sign with P-521, which ring does not have.
        let public_key = ParsedCertificate::try_from(certificate)?.subject_public_key_info();
        let key = p521::ecdsa::VerifyingKey::from_public_key_der(&public_key)
            .map_err(|_| CertificateError::BadEncoding)?;
        p521::ecdsa::Signature::from_der(signed.signature())
            .and_then(|signature| key.verify(message, &signature))
            .map(|()| HandshakeSignatureValid::assertion())
            .map_err(|_| CertificateError::BadSignature.into())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        let mut schemes = self.algorithms.supported_schemes();
        schemes.push(SignatureScheme::ECDSA_NISTP521_SHA512);
        schemes
    }
}
