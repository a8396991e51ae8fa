//! The host as WebAuthn knows it: a domain name, and the one origin that may ask for a signature.

use maud::{Markup, html};
use url::Url;
use webauthn_rp::request::{AsciiDomain, RpId};

use crate::console::Fault;
use crate::console::gate::Arrival;

const NEEDS_A_NAME: &str = "Browsers offer passkeys only at localhost, or at a name over https, and \
    never at an IP address. Set server.public_url to such an address, as in \
    \"https://lictor.example.com\".";

pub(in crate::console) struct Party {
    pub(super) id: RpId,
    pub(super) origin: String,
}

impl Party {
    /// From the configuration alone. By the request's word, any page on another port of localhost
    /// could collect signatures.
    pub(super) fn of(arrival: &Arrival) -> Result<Self, Fault> {
        let current = arrival.host.current();
        let local = || {
            let mut url = Url::parse(&current.base_url).ok()?;
            url.set_host(Some("localhost")).ok().map(|()| url)
        };
        let party = current.public_url.clone().or_else(local).and_then(|url| {
            let name = url.domain().filter(|name| {
                url.scheme() == "https" || *name == "localhost" || name.ends_with(".localhost")
            })?;
            let id = RpId::Domain(AsciiDomain::try_from(name.to_owned()).ok()?);
            Some(Self { id, origin: url.origin().ascii_serialization() })
        });
        party.ok_or_else(|| Fault::invalid(NEEDS_A_NAME))
    }

    /// Why passkeys cannot work where this request was sent, and how to reach `path` where they do.
    pub(in crate::console) fn advice(arrival: &Arrival, path: &str) -> Option<Markup> {
        let Ok(Self { origin, .. }) = Self::of(arrival) else {
            return Some(html! { p.notice.warn { (NEEDS_A_NAME) } });
        };
        // A proxy may change the Host header, so with a public address only the browser can tell.
        let is_elsewhere =
            arrival.host.current().public_url.is_none() && arrival.site.asked_origin != origin;
        is_elsewhere.then(|| {
            html! {
                p.notice.warn {
                    "A passkey belongs to a name, and an IP address is not one. "
                    a href={ (origin) (arrival.site.to(path)) } { "Open this page at " (origin) }
                    ", or set " code { "server.public_url" } " to the host's https address."
                }
            }
        })
    }
}
