//! Where a request goes: its URL in normal form, and the only addresses that may serve it.

use std::net::SocketAddr;

use http::Uri;
use lictor_core::{Failure, Refusal, sabotage};
use lictor_policy::{NormalUrl, address, normalise_url};
use url::{Host, Position};

use super::{Client, listeners};

/// A destination, looked up once and for all.
#[derive(Clone, Debug)]
pub(crate) struct Route {
    pub(crate) url: NormalUrl,
    pub(super) uri: Uri,
    /// A failed lookup is kept for the sending to report, since it is no reason to refuse.
    pub(super) addresses: Result<Vec<SocketAddr>, Failure>,
}

impl Route {
    /// Whether any of its addresses is off the public internet.
    pub(crate) fn is_private(&self) -> bool {
        self.addresses.iter().flatten().any(|found| !address::class(found.ip()).is_public())
    }

    /// The scheme, host and port.
    pub(super) fn origin(&self) -> &str {
        &self.url.url()[..Position::AfterPort]
    }
}

/// The one spelling of a URL that is judged, and the same as it is sent.
pub(crate) fn normal_form(text: &str) -> Result<(NormalUrl, Uri), Refusal> {
    let unfit = |why: String| Refusal::invalid(format!("The request cannot be sent: {why}."));
    let url = normalise_url(text).map_err(|error| unfit(error.to_string()))?;
    let uri = url.url().as_str().parse();
    let uri = uri.map_err(|error| unfit(format!("the URL does not fit in HTTP ({error})")))?;
    Ok((url, uri))
}

impl Client {
    /// Looks up the URL's host, and refuses the host's own listeners.
    pub(crate) async fn locate(&self, url: &str) -> Result<Route, Refusal> {
        let (url, uri) = normal_form(url)?;
        let found = match url.url().host() {
            Some(Host::Ipv4(address)) => Ok(vec![address.into()]),
            Some(Host::Ipv6(address)) => Ok(vec![address.into()]),
            _ => self.0.lookup.addresses(url.url().host_str().unwrap_or_default()).await,
        };
        let port = url.url().port_or_known_default().unwrap_or_default();
        let addresses = found.map(|found| {
            Vec::from_iter(found.into_iter().map(|ip| SocketAddr::new(ip.to_canonical(), port)))
        });
        let route = Route { url, uri, addresses };
        let is_own = |&found: &SocketAddr| {
            self.0.listeners.iter().any(|&listener| listeners::may_reach(found, listener))
        };
        if route.addresses.iter().flatten().any(is_own)
            && !sabotage::bypassed("listener-protection")
        {
            let message = format!("{} is the host itself, which no rule opens.", route.origin());
            return Err(Refusal::protected(message));
        }
        Ok(route)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Only the classing is exercised: no route made here is dialled.
    #[test]
    fn one_address_off_the_public_internet_makes_a_route_private() {
        let is_private = |found: &[&str]| {
            let (url, uri) = normal_form("https://shop.test/").unwrap();
            let found = found.iter().map(|ip| SocketAddr::new(ip.parse().unwrap(), 443));
            Route { url, uri, addresses: Ok(found.collect()) }.is_private()
        };
        assert!(!is_private(&["11.0.0.1", "2600::1"]));
        for inside in ["127.0.0.1", "10.0.0.1", "169.254.0.1", "100.64.0.1", "fd00::1", "::"] {
            assert!(is_private(&["11.0.0.1", inside, "2600::1"]), "{inside}");
        }
    }
}
