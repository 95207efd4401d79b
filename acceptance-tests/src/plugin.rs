//! Starts a provider as the CLIs do, and speaks TLS to it.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
pub use rustls::HandshakeKind;
use rustls::crypto::ring::kx_group::{SECP256R1, SECP384R1, X25519};
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};

const MAGIC_COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";

/// The preface of HTTP/2, and an empty SETTINGS frame.
const GREETING: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0";

/// A client's certificate and key.
pub struct Identity(rcgen::CertifiedKey);

impl Default for Identity {
    fn default() -> Self {
        Self(rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap())
    }
}

/// A running provider. It is killed when dropped.
pub struct Plugin {
    pub process: Child,
    /// The fields of its handshake line.
    pub handshake: Vec<String>,
}

impl Plugin {
    /// Returns once the handshake line is read.
    pub fn start(command: &mut Command, client: &Identity) -> Self {
        command
            .env("TF_PLUGIN_MAGIC_COOKIE", MAGIC_COOKIE)
            .env("PLUGIN_PROTOCOL_VERSIONS", "5,6");
        command
            .env("PLUGIN_CLIENT_CERT", client.0.cert.pem())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let (mut process, mut line) = (command.spawn().unwrap(), String::new());
        BufReader::new(process.stdout.as_mut().unwrap())
            .read_line(&mut line)
            .unwrap();
        Self {
            process,
            handshake: line.trim_end().split('|').map(str::to_owned).collect(),
        }
    }

    /// Succeeds if the provider answers in HTTP/2, and says whether the TLS handshake took a second hello.
    pub fn greet(&self, client: Option<&Identity>) -> io::Result<HandshakeKind> {
        let mut roots = RootCertStore::empty();
        roots
            .add(STANDARD_NO_PAD.decode(&self.handshake[5]).unwrap().into())
            .unwrap();
        // These are the groups of the CLIs, in their order.
        let mut cryptography = Arc::unwrap_or_clone(crate::cryptography());
        cryptography.kx_groups = vec![X25519, SECP256R1, SECP384R1];
        let builder = ClientConfig::builder_with_provider(cryptography.into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_root_certificates(roots);
        let mut config = match client {
            Some(Identity(own)) => {
                let key = PrivatePkcs8KeyDer::from(own.key_pair.serialize_der());
                builder
                    .with_client_auth_cert(vec![own.cert.der().clone()], key.into())
                    .unwrap()
            }
            None => builder.with_no_client_auth(),
        };
        config.alpn_protocols = vec![b"h2".to_vec()];
        let tls = ClientConnection::new(Arc::new(config), "localhost".try_into().unwrap()).unwrap();
        match self.handshake[2].as_str() {
            "unix" => exchange(StreamOwned::new(
                tls,
                UnixStream::connect(&self.handshake[3])?,
            )),
            _ => exchange(StreamOwned::new(
                tls,
                TcpStream::connect(&self.handshake[3])?,
            )),
        }
    }
}

fn exchange(
    mut stream: StreamOwned<ClientConnection, impl Read + Write>,
) -> io::Result<HandshakeKind> {
    const SETTINGS: u8 = 4;
    let mut frame = [0; 9];
    stream.write_all(GREETING)?;
    stream.read_exact(&mut frame)?;
    if frame[3] == SETTINGS {
        Ok(stream.conn.handshake_kind().unwrap())
    } else {
        Err(io::Error::other("the answer is not HTTP/2"))
    }
}

impl Drop for Plugin {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}
