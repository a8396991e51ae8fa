//! Where the database is, and how far it is trusted. No message here has any part of a password.

use std::fmt;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lictor_core::store::StoreError;
use percent_encoding::percent_decode_str;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode, TargetSessionAttrs};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::session::explain;
use crate::{OrStoreError, Result};

/// A `postgres://` URL, checked.
#[doc(hidden)]
#[derive(Clone)]
pub struct Address {
    pub(super) config: Config,
    authorities: Option<PathBuf>,
}

impl Address {
    /// The driver knows neither `sslrootcert` nor the modes that verify, so those are read here.
    pub fn parse(url: &str) -> Result<Self> {
        let url = url.trim();
        if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
            return Err(StoreError::new("write its address as postgres://USER:PASSWORD@HOST/NAME"));
        }
        let (user, rest) = url.split_at(url.find('@').map_or(0, |at| at + 1));
        let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
        if rest.contains('@') || (user.contains('?') && user.contains('=')) {
            let fix = "in its URL, write @ as %40 and ? as %3F within a name or a password";
            return Err(StoreError::new(fix));
        }
        let (mut mode, mut roots, mut others) = (None, None, Vec::new());
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            match pair.split_once('=') {
                Some(("sslmode", value)) => mode = Some(value),
                Some(("sslrootcert", value)) => roots = Some(percent_decode_str(value)),
                _ => others.push(pair),
            }
        }
        let parsed = format!("{user}{place}?{}", others.join("&")).parse::<Config>();
        let mut config = parsed.map_err(|error| StoreError::new(explain(&error)))?;
        if config.get_hosts().is_empty() {
            return Err(StoreError::new("its URL names no host"));
        }
        config.ssl_mode(match mode {
            Some("disable") => SslMode::Disable,
            None | Some("allow" | "prefer") if roots.is_none() && is_local(&config) => {
                SslMode::Disable
            }
            None | Some("allow" | "prefer" | "require" | "verify-ca" | "verify-full") => {
                SslMode::Require
            }
            Some(_) => return Err(StoreError::new("write sslmode as verify-full or disable")),
        });
        if config.get_hosts().len() > 1 {
            config.target_session_attrs(TargetSessionAttrs::ReadWrite);
        }
        let roots = roots.map(|path| path.decode_utf8_lossy()).filter(|path| path != "system");
        Ok(Self { config, authorities: roots.map(|path| path.as_ref().into()) })
    }

    /// The password by itself, for scrubbing.
    pub fn password(&self) -> Option<&[u8]> {
        self.config.get_password()
    }

    /// The file that `sslrootcert` names.
    pub fn authorities(&self) -> Option<&Path> {
        self.authorities.as_deref()
    }

    /// Reads the authorities afresh, so that they can rotate. It blocks.
    pub(super) fn tls(&self) -> Result<MakeRustlsConnect> {
        let mut roots = RootCertStore::empty();
        if self.config.get_ssl_mode() != SslMode::Disable {
            roots.add_parsable_certificates(match &self.authorities {
                Some(file) => read_authorities(file)?,
                None => rustls_native_certs::load_native_certs().certs,
            });
        }
        #[expect(deprecated, reason = "ring has no post-quantum key exchange, but needs no cmake")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let builder = ClientConfig::builder_with_provider(provider);
        let builder = builder.with_safe_default_protocol_versions().or_store_error()?;
        let mut config = builder.with_root_certificates(roots).with_no_client_auth();
        config.alpn_protocols = vec![b"postgresql".to_vec()];
        Ok(MakeRustlsConnect::new(config))
    }
}

fn read_authorities(file: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let read = CertificateDer::pem_file_iter(file).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let why = match read {
        Ok(certificates) if !certificates.is_empty() => return Ok(certificates),
        Ok(_) => "it holds no PEM certificate".into(),
        Err(error) => error.to_string(),
    };
    Err(StoreError::new(format!("cannot use its sslrootcert, {}: {why}", file.display())))
}

fn is_local(config: &Config) -> bool {
    let is_here = |host: &Host| match host {
        Host::Tcp(name) => {
            name == "localhost" || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
        }
        Host::Unix(_) => true,
    };
    config.get_hosts().iter().all(is_here) && config.get_hostaddrs().iter().all(IpAddr::is_loopback)
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Address").field(&self.config.get_hosts()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_or_an_explicit_setting_goes_without_tls() {
        for (rest, is_encrypted) in [
            ("db.example/x", true),
            ("db.example/x?sslmode=prefer", true),
            ("db.example/x?sslmode=disable", false),
            ("localhost/x", false),
            ("[::1]:5433/x?application_name=a", false),
            ("%2Frun%2Fpostgresql/x", false),
            ("localhost,db.example/x", true),
            ("localhost/x?hostaddr=192.0.2.1", true),
            ("localhost/x?sslmode=verify-full", true),
            ("localhost/x?sslrootcert=system", true),
        ] {
            let address = Address::parse(&format!("postgres://u:p@{rest}")).unwrap();
            assert_eq!(address.config.get_ssl_mode() == SslMode::Require, is_encrypted, "{rest}");
        }
    }

    #[test]
    fn a_mistake_shows_nothing_of_the_password() {
        for url in [
            "host=db password=sesame",
            "postgres://u:open@sesame@db/x",
            "postgres://u:sesame/x",
            "postgres://db/x?password=open@sesame",
            "postgres://u:sesame@db/x?sslmode=maybe",
            "postgres://u:sesame@db/x?colour=blue",
            "postgres://u:sesame@",
        ] {
            assert!(!Address::parse(url).unwrap_err().to_string().contains("sesame"), "{url}");
        }
    }
}
