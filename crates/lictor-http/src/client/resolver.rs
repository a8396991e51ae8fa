//! Name lookup.
#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "the socket adapter")]

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, ToSocketAddrs};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use lictor_core::Failure;
use tokio::sync::Semaphore;
use tokio::time::timeout;

const LOOKUP_WAIT: Duration = Duration::from_secs(3);
/// A system lookup cannot be cancelled, so a dead name server could use up the blocking threads.
const MOST_LOOKUPS: usize = 64;

/// Turns a host name into addresses. A function from a `String` to such a future is one.
///
/// It is asked once for each permitted request, and has three seconds. It is not asked about
/// addresses, or about `localhost` and the names under it, which are always loopback.
pub trait Resolver: Send + Sync + 'static {
    /// The addresses of `name`, best first. The name is in lower case, with no trailing dot.
    fn resolve(&self, name: &str) -> impl Future<Output = io::Result<Vec<IpAddr>>> + Send;
}

impl<F, Found> Resolver for F
where
    F: Fn(String) -> Found + Send + Sync + 'static,
    Found: Future<Output = io::Result<Vec<IpAddr>>> + Send,
{
    fn resolve(&self, name: &str) -> impl Future<Output = io::Result<Vec<IpAddr>>> + Send {
        self(name.to_owned())
    }
}

pub(super) struct SystemResolver(Arc<Semaphore>);

impl SystemResolver {
    pub(super) fn new() -> Self {
        Self(Arc::new(Semaphore::new(MOST_LOOKUPS)))
    }
}

impl Resolver for SystemResolver {
    async fn resolve(&self, name: &str) -> io::Result<Vec<IpAddr>> {
        let turn = Arc::clone(&self.0).acquire_owned().await.map_err(io::Error::other)?;
        let name = name.to_owned();
        let lookup = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            Ok((name, 0).to_socket_addrs()?.map(|found| found.ip()).collect())
        });
        lookup.await.map_err(io::Error::other)?
    }
}

/// Any resolver, with the rules that hold for them all.
pub(super) struct Lookup(Box<dyn ErasedResolver>);

impl Lookup {
    pub(super) fn new(resolver: impl Resolver) -> Self {
        Self(Box::new(resolver))
    }

    /// At least one address.
    pub(super) async fn addresses(&self, name: &str) -> Result<Vec<IpAddr>, Failure> {
        // Cleartext credentials are allowed for these names, so no name server may move them.
        if name == "localhost" || name.ends_with(".localhost") {
            return Ok(vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]);
        }
        let why = match timeout(LOOKUP_WAIT, self.0.resolve_boxed(name)).await {
            Ok(Ok(found)) if !found.is_empty() => return Ok(found),
            Ok(Ok(_)) => "it has no address".to_owned(),
            Ok(Err(error)) => error.to_string(),
            Err(_) => format!("there was no answer within {LOOKUP_WAIT:?}"),
        };
        let message = format!("{name} could not be looked up: {why}. Check its spelling.");
        Err(Failure::new("lookup_failed", message))
    }
}

trait ErasedResolver: Send + Sync {
    fn resolve_boxed<'a>(&'a self, name: &'a str) -> BoxFuture<'a, io::Result<Vec<IpAddr>>>;
}

impl<R: Resolver> ErasedResolver for R {
    fn resolve_boxed<'a>(&'a self, name: &'a str) -> BoxFuture<'a, io::Result<Vec<IpAddr>>> {
        Box::pin(self.resolve(name))
    }
}
