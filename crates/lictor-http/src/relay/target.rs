//! The host and port of a `CONNECT`, to which all on its connection is held.

use std::fmt;

use http::Uri;
use http::header::HOST;
use http::uri::{Authority, PathAndQuery, Scheme};
use lictor_core::{Refusal, sabotage};
use lictor_policy::{Caller, Passage, Policy, normalise_url};

/// A host in normal form, and a port.
#[derive(Clone, Debug)]
pub struct Target {
    authority: Authority,
    port: u16,
}

impl Target {
    pub(super) fn parse(text: &str) -> Result<Self, Refusal> {
        let read = || {
            let (host, port) = host_and_port(text)?;
            let port = port.filter(|port| *port != 0)?;
            Some(Self { authority: format!("{host}:{port}").parse().ok()?, port })
        };
        let fix = "CONNECT takes a host and a port, as in example.com:443.";
        read().ok_or_else(|| Refusal::invalid(fix))
    }

    /// The host as a URL has it.
    pub fn host(&self) -> &str {
        self.authority.host()
    }

    pub(super) fn port(&self) -> u16 {
        self.port
    }

    pub(super) fn passage(&self, policy: &Policy, caller: &Caller) -> Passage {
        policy.passage(caller, self.host(), self.port)
    }

    /// The URL of a request on this connection. It is refused if it, or the name that its TLS
    /// handshake gave, says that it is for another server.
    pub fn url_of<B>(
        &self,
        request: &http::Request<B>,
        scheme: &Scheme,
        server_name: Option<&str>,
    ) -> Result<Uri, Refusal> {
        let hosts = request.headers().get_all(HOST).iter().map(|host| host.to_str().unwrap_or(""));
        let in_uri = request.uri().authority().map(Authority::as_str);
        let mut named = hosts.chain(in_uri).chain(server_name);
        if !named.all(|name| self.is_named_by(name)) && !sabotage::bypassed("connect-target") {
            return Err(Refusal::invalid(format!(
                "This connection is to {self}, and the request or its TLS handshake names another \
                 server. Open a connection to that one."
            )));
        }
        let path = request.uri().path_and_query().filter(|path| path.path().starts_with('/'));
        let path: PathAndQuery =
            path.cloned().ok_or_else(|| Refusal::invalid("The request has no path."))?;
        let url = Uri::builder().scheme(scheme.clone()).authority(self.authority.clone());
        url.path_and_query(path).build().map_err(|why| Refusal::invalid(why.to_string()))
    }

    fn is_named_by(&self, name: &str) -> bool {
        name == self.authority.as_str()
            || name == self.host()
            || host_and_port(name).is_some_and(|(host, port)| {
                host == self.host() && port.is_none_or(|port| port == self.port)
            })
    }
}

fn host_and_port(text: &str) -> Option<(String, Option<u16>)> {
    let written: Authority = text.parse().ok()?;
    let url = normalise_url(&format!("http://{written}/")).ok()?;
    Some((url.url().host_str()?.to_owned(), written.port_u16()))
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.authority.fmt(f)
    }
}
