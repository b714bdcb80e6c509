//! A company's proxy on loopback. It inspects TLS, and takes every name to mean one service.

use std::sync::{Arc, Mutex};

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::{ServerConfig, pki_types::PrivatePkcs8KeyDer};
use tokio::{
    io::{self, AsyncBufReadExt, AsyncWriteExt, BufReader, copy_bidirectional},
    net::{TcpListener, TcpStream},
};
use tokio_rustls::TlsAcceptor;

/// Reserved for tests: only the proxy knows it.
pub const SERVICE_NAME: &str = "service.test";
const TLS_HANDSHAKE: u8 = 0x16;

#[derive(Clone)]
pub struct Proxy {
    /// Host and port. A client that starts TLS here at once reaches the service too.
    pub address: String,
    /// The PEM of the authority that signed its certificate.
    pub authority: String,
    heads: Arc<Mutex<Vec<String>>>,
    tls: TlsAcceptor,
    service: String,
}

impl Proxy {
    pub async fn to(issuer: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (authority, tls) = private_authority();
        let proxy = Self {
            address: listener.local_addr().unwrap().to_string(),
            authority,
            heads: Arc::default(),
            tls,
            service: issuer.trim_start_matches("http://").to_owned(),
        };
        let serving = proxy.clone();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(serving.clone().carry(BufReader::new(client)));
            }
        });
        proxy
    }

    /// The request line and headers that opened each connection since the last call.
    pub fn take_heads(&self) -> Vec<String> {
        std::mem::take(&mut self.heads.lock().unwrap())
    }

    async fn carry(self, mut client: BufReader<TcpStream>) -> io::Result<(u64, u64)> {
        let mut service = TcpStream::connect(&self.service).await?;
        if !starts_tls(&mut client).await? {
            let mut head = String::new();
            while client.read_line(&mut head).await? > 2 {}
            self.heads.lock().unwrap().push(head.clone());
            if !head.starts_with("CONNECT ") {
                service.write_all(head.as_bytes()).await?;
                return copy_bidirectional(&mut client, &mut service).await;
            }
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
        }
        copy_bidirectional(&mut self.tls.accept(client).await?, &mut service).await
    }
}

async fn starts_tls(client: &mut BufReader<TcpStream>) -> io::Result<bool> {
    Ok(client.fill_buf().await?.first() == Some(&TLS_HANDSHAKE))
}

fn private_authority() -> (String, TlsAcceptor) {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(DnType::CommonName, "A private authority");
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();

    let key = KeyPair::generate().unwrap();
    let mut leaf = CertificateParams::new([SERVICE_NAME.into(), "127.0.0.1".into()]).unwrap();
    // macOS wants a server's certificate to state its purpose, and to be short-lived.
    leaf.insert_extended_key_usage(rcgen::ExtendedKeyUsagePurpose::ServerAuth);
    let day = std::time::Duration::from_secs(24 * 60 * 60);
    let now = std::time::SystemTime::now();
    (leaf.not_before, leaf.not_after) = ((now - day).into(), (now + day).into());
    let leaf = leaf.signed_by(&key, &authority).unwrap();

    #[allow(deprecated, reason = "ring is the one TLS provider that we build")]
    let ring = rustls::crypto::ring::default_provider();
    let key = PrivatePkcs8KeyDer::from(key.serialize_der());
    let config = ServerConfig::builder_with_provider(ring.into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![leaf.der().clone()], key.into());
    (authority.pem(), Arc::new(config.unwrap()).into())
}
