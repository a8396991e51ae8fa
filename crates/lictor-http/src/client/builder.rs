//! A client's settings.

use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use lictor_core::Secrets;

use super::resolver::{Lookup, SystemResolver};
use super::{Chain, Client, CompanyProxy, Pool, Resolver, Shared, Tls};
use crate::Credential;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
/// Keeps arithmetic on instants from overflowing.
pub(super) const LONGEST_TIMEOUT: Duration = Duration::from_hours(365 * 24);

/// Settings for a [`Client`].
#[must_use]
pub struct ClientBuilder {
    timeout: Duration,
    extra_ca: Vec<Vec<u8>>,
    credentials: Vec<Credential>,
    lookup: Lookup,
    listeners: Vec<SocketAddr>,
    chain: Option<Chain>,
}

/// Why a client cannot be built, with enough to find the line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{field}: {message}")]
#[non_exhaustive]
pub struct BuildError {
    /// The setting at fault: `timeout`, `extra_ca`, `proxy` or `no_proxy`.
    pub field: &'static str,
    /// Which of the values given for it is at fault, counted from 0, if it takes several.
    pub item: Option<usize>,
    /// The cause and the fix.
    pub message: String,
}

impl ClientBuilder {
    /// The longest silence to put up with: while connecting, while waiting for the response's head,
    /// and between chunks in either direction. It is 30 seconds by default, and does not limit a
    /// stream that keeps moving.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout.min(LONGEST_TIMEOUT);
        self
    }

    /// Also trusts the certificate authorities in this PEM text.
    pub fn extra_ca(mut self, pem: &[u8]) -> Self {
        self.extra_ca.push(pem.to_vec());
        self
    }

    /// Adds a credential to the requests that it is bound to, once the client is guarded. If two
    /// match a request and name the same header, the one given first is used.
    pub fn credential(mut self, credential: Credential) -> Self {
        self.credentials.push(credential);
        self
    }

    /// Looks names up with this instead of the system's resolver.
    pub fn resolver(mut self, resolver: impl Resolver) -> Self {
        self.lookup = Lookup::new(resolver);
        self
    }

    /// Refuses every request that would reach this listener of the host's own, whatever the rules
    /// say. An unspecified address stands for all of this machine's.
    pub fn protect(mut self, listener: SocketAddr) -> Self {
        self.listeners.push(listener);
        self
    }

    /// Goes through this proxy. `secrets` learns its password, in order to scrub it.
    #[doc(hidden)]
    pub fn proxy(mut self, proxy: CompanyProxy, secrets: &Secrets) -> Self {
        self.chain = Some(Chain { proxy, secrets: secrets.clone() });
        self
    }

    /// Checks the settings. It opens no file or socket, and needs no runtime.
    pub fn build(self) -> Result<Client, BuildError> {
        let Self { timeout, extra_ca, credentials, lookup, listeners, chain } = self;
        if timeout.is_zero() {
            let message = "is zero, so every request would fail; write one such as \"30s\"".into();
            return Err(BuildError { field: "timeout", item: None, message });
        }
        let mut tls = Tls::new();
        for (item, pem) in extra_ca.iter().enumerate() {
            let fault = |message| BuildError { field: "extra_ca", item: Some(item), message };
            tls.trust(pem).map_err(fault)?;
        }
        let pool = Pool::default();
        Ok(Client(Arc::new(Shared { timeout, credentials, lookup, listeners, chain, tls, pool })))
    }
}

impl Default for ClientBuilder {
    fn default() -> Self {
        Self {
            timeout: DEFAULT_TIMEOUT,
            extra_ca: Vec::new(),
            credentials: Vec::new(),
            lookup: Lookup::new(SystemResolver::new()),
            listeners: Vec::new(),
            chain: None,
        }
    }
}

impl fmt::Debug for ClientBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientBuilder").field("timeout", &self.timeout).finish_non_exhaustive()
    }
}
