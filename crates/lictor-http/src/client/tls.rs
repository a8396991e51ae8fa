//! Whom the client trusts, and the TLS handshake.

use std::io;
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::{ClientConfig, RootCertStore};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::OnceCell;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

pub(super) const ALPN_HTTP2: &[u8] = b"h2";

struct Connectors {
    either: TlsConnector,
    http1: TlsConnector,
}

pub(super) struct Tls {
    extra: RootCertStore,
    /// Made at the first handshake, since reading the system's roots takes a while.
    connectors: OnceCell<Connectors>,
}

impl Tls {
    pub(super) fn new() -> Self {
        Self { extra: RootCertStore::empty(), connectors: OnceCell::new() }
    }

    pub(super) fn trust(&mut self, pem: &[u8]) -> Result<(), String> {
        let fix = "give a PEM file, with a BEGIN CERTIFICATE line";
        let before = self.extra.len();
        let pem = pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(pem);
        for certificate in CertificateDer::pem_slice_iter(pem) {
            let certificate = certificate.map_err(|_| format!("is not valid PEM; {fix}"))?;
            let unusable = |error| format!("has a damaged certificate ({error}); export it again");
            self.extra.add(certificate).map_err(unusable)?;
        }
        if self.extra.len() == before { Err(format!("has no certificate; {fix}")) } else { Ok(()) }
    }

    /// `host` is as a URL has it.
    pub(super) async fn handshake<Io>(
        &self,
        host: &str,
        io: Io,
        offers_http2: bool,
    ) -> io::Result<TlsStream<Io>>
    where
        Io: AsyncRead + AsyncWrite + Unpin,
    {
        let name = ServerName::try_from(host.trim_matches(['[', ']'])).map_err(io::Error::other)?;
        let load = || async {
            let extra = self.extra.clone();
            tokio::task::spawn_blocking(|| connectors(extra)).await.map_err(io::Error::other)?
        };
        let Connectors { either, http1 } = self.connectors.get_or_try_init(load).await?;
        (if offers_http2 { either } else { http1 }).connect(name.to_owned(), io).await
    }
}

/// The certificate authorities that this system trusts. It reads files, which takes a while.
#[doc(hidden)]
pub fn system_roots() -> Vec<CertificateDer<'static>> {
    rustls_native_certs::load_native_certs().certs
}

fn connectors(mut roots: RootCertStore) -> io::Result<Connectors> {
    let (added, _) = roots.add_parsable_certificates(system_roots());
    if added == 0 {
        roots.extend(webpki_roots::TLS_SERVER_ROOTS.iter().cloned());
    }
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but needs no cmake")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let versions =
        ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let mut config =
        versions.map_err(io::Error::other)?.with_root_certificates(roots).with_no_client_auth();
    config.alpn_protocols = vec![b"http/1.1".to_vec()];
    let http1 = Arc::new(config.clone()).into();
    config.alpn_protocols.insert(0, ALPN_HTTP2.to_vec());
    Ok(Connectors { either: Arc::new(config).into(), http1 })
}
