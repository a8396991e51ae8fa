//! A request to the console, read whole, before anyone is known to have sent it.

use axum::extract::{FromRequestParts, RawPathParams, Request};
use axum::http::{HeaderMap, Method, StatusCode, header};
use lictor_core::store::{Backend, Pending};
use lictor_core::{Digest, Person, sabotage};
use lictor_layers::parts::Insides;
use subtle::ConstantTimeEq;
use url::form_urlencoded;

use super::{Cookie, Site, session};
use crate::config::DoorLimits;
use crate::console::Fault;
use crate::identity::{Identity, Peer};
use crate::{Host, rest};

const LARGEST_FORM: usize = 256 << 10;

pub(in crate::console) struct Arrival {
    pub(in crate::console) host: Host,
    pub(in crate::console) site: Site,
    /// The path below `/console`, and the query.
    pub(in crate::console) here: String,
    headers: HeaderMap,
    peer: Peer,
    is_post: bool,
    params: Vec<String>,
    /// A POST's form, or else the query.
    fields: Vec<(String, String)>,
}

impl Arrival {
    pub(super) async fn of(host: Host, site: Site, request: Request) -> Result<Self, Fault> {
        let (mut parts, body) = request.into_parts();
        let params = RawPathParams::from_request_parts(&mut parts, &()).await;
        let params = params.map_err(|_| Fault::not_found())?;
        let params = params.iter().map(|(_, value)| value.to_owned()).collect();
        let target = parts.uri.path_and_query().map_or("", |target| target.as_str());
        let here = target.strip_prefix("/console").unwrap_or_default().to_owned();
        let (headers, peer) = (parts.headers.clone(), host.peer(&parts.extensions, &parts.headers));

        let is_post = parts.method == Method::POST;
        let encoded = if is_post {
            let limits = host.current().limits;
            let limits = DoorLimits { body: limits.body.min(LARGEST_FORM), ..limits };
            let read = rest::read_body(Request::from_parts(parts, body), limits).await;
            check_origin(&site, &headers)?;
            let Ok(Ok((bytes, _))) = read else {
                let most = limits.body >> 10;
                return Err(Fault::invalid(format!("The form broke off, or is over {most} KiB.")));
            };
            bytes
        } else {
            parts.uri.query().unwrap_or_default().into()
        };
        let fields = form_urlencoded::parse(&encoded).into_owned().collect();
        Ok(Self { host, site, here, headers, peer, is_post, params, fields })
    }

    /// What stands in the route's first, or second, pair of braces.
    pub(in crate::console) fn param(&self, place: usize) -> &str {
        self.params.get(place).map_or("", String::as_str)
    }

    /// A field that is not blank.
    pub(in crate::console) fn field(&self, wanted: &str) -> Option<&str> {
        let found = self.fields.iter().find(|(name, _)| name == wanted);
        found.map(|(_, value)| value.trim()).filter(|value| !value.is_empty())
    }

    /// The same, but never from a query: a link must not be able to fill in a form.
    pub(in crate::console) fn posted(&self, wanted: &str) -> Option<&str> {
        self.field(wanted).filter(|_| self.is_post)
    }

    /// Whether a page's script sent this by itself, which does not keep a session alive.
    pub(in crate::console) fn is_background(&self) -> bool {
        self.headers.contains_key("lictor-background")
    }

    /// Whether a browser is going to this address, and so is better served by a redirect than a 401.
    pub(super) fn wants_a_page(&self) -> bool {
        let accepted = self.headers.get(header::ACCEPT).and_then(|kinds| kinds.to_str().ok());
        accepted.is_some_and(|kinds| kinds.contains("text/html"))
    }

    pub(in crate::console) fn cookie(&self, which: Cookie) -> Option<&str> {
        let lines = self.headers.get_all(header::COOKIE).iter();
        let lines = lines.flat_map(|line| line.as_bytes().split(|byte| *byte == b';'));
        let name = self.site.cookie_name(which);
        let pairs = lines.filter_map(|pair| cookie::Cookie::parse(str::from_utf8(pair).ok()?).ok());
        pairs.filter(|pair| pair.name() == name).find_map(|pair| pair.value_raw())
    }

    pub(in crate::console) fn check_csrf(&self, which: Cookie) -> Result<(), Fault> {
        let tokens = self.cookie(which).map(csrf_token).zip(self.field("csrf"));
        let is_own = tokens.is_some_and(|(own, sent)| own.as_bytes().ct_eq(sent.as_bytes()).into());
        if is_own || sabotage::bypassed("console-csrf") {
            return Ok(());
        }
        Err(Fault::forbidden(
            "That form is not from this browser's sign-in, so nothing was changed. Load the page \
             again, with cookies allowed.",
        ))
    }

    /// Who is signed in, or else whose bearer token came with the request.
    pub(in crate::console) async fn person(&self) -> Result<Option<Person>, Fault> {
        match (session::person(self).await?, rest::bearer(&self.headers)) {
            (None, Some(token)) => self.owner_of(token).await.map(Some),
            (person, _) => Ok(person),
        }
    }

    pub(in crate::console) async fn owner_of(&self, token: &str) -> Result<Person, Fault> {
        match self.host.authenticate(token, self.peer).await {
            Ok(Identity::Person(person)) => Ok(person),
            Ok(_) => Err(Fault::forbidden("That is an agent's token. The console is for people.")),
            Err(error) => Err(Fault::new(error.status(), error.to_string())),
        }
    }

    pub(in crate::console) fn store(&self) -> &dyn Backend {
        Insides(&self.host.kernel).store()
    }

    pub(in crate::console) async fn wait<T>(&self, pending: Pending<T>) -> Result<T, Fault> {
        Ok(Insides(&self.host.kernel).wait(pending).await?)
    }
}

/// It can be worked out only from the cookie, which no other site can read.
pub(in crate::console) fn csrf_token(cookie: &str) -> String {
    Digest::of(format!("csrf {cookie}")).to_string()
}

/// `?name=value&…`, without the empty ones.
pub(in crate::console) fn query(pairs: &[(&str, &str)]) -> String {
    let pairs = pairs.iter().filter(|(_, value)| !value.is_empty());
    let encoded = form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish();
    if encoded.is_empty() { encoded } else { format!("?{encoded}") }
}

/// A page that sends no referrer gives its forms the origin `null`, so `Sec-Fetch-Site` speaks for
/// those. Where a client sends neither, the CSRF token or the link's secret stands alone.
fn check_origin(site: &Site, headers: &HeaderMap) -> Result<(), Fault> {
    let all = |name| headers.get_all(name).iter().map(|value| value.to_str().unwrap_or_default());
    let is_own = all("sec-fetch-site").all(|relation| ["same-origin", "none"].contains(&relation))
        && all("origin").all(|origin| origin == "null" || site.is_own(origin));
    if is_own || sabotage::bypassed("console-csrf") {
        return Ok(());
    }
    let message = "That form came from another site, so nothing was changed. If the host is behind \
        a proxy, set server.public_url to the address at which people reach it.";
    Err(Fault::new(StatusCode::FORBIDDEN, message))
}
