//! A company's proxy, through which all that leaves this machine goes.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::header::{HOST, PROXY_AUTHORIZATION};
use http::{HeaderValue, Request, StatusCode};
use hyper::client::conn::http1;
use hyper_util::rt::TokioIo;
use lictor_core::{Action, BoxError, Failure, Secrets};
use lictor_layers::Secret;
use lictor_policy::{NormalUrl, Pattern, normalise_url};
use secrecy::ExposeSecret;
use url::Host;

use super::{BuildError, Io};
use crate::Body;

/// Another proxy to go through, for [`ClientBuilder::proxy`](crate::ClientBuilder::proxy).
#[derive(Clone, Debug)]
pub struct CompanyProxy {
    pub(super) url: NormalUrl,
    direct: Vec<Pattern>,
    credentials: Option<Secret>,
}

impl CompanyProxy {
    /// The proxy at `url`, for every destination but this machine and those in `no_proxy`.
    ///
    /// An item there is a name with all under it, an address, or a pattern such as `10.*.*.*`, and
    /// may have a port.
    pub fn new(url: &str, no_proxy: &[String]) -> Result<Self, BuildError> {
        let url = normalise_url(url).ok().filter(|url| url.url().path() == "/");
        let url = url.ok_or_else(|| BuildError {
            field: "proxy",
            item: None,
            message: "write its address as in \"http://proxy.example.com:3128\", with no path; a \
                      name and password go in proxy_credentials"
                .into(),
        })?;
        let mut direct = Vec::new();
        for (item, text) in no_proxy.iter().enumerate() {
            let message = "write a name, an address or a pattern, as in \"example.com\", \
                           \"[fd00::1]:443\" or \"10.*.*.*\"";
            let fault =
                || BuildError { field: "no_proxy", item: Some(item), message: message.into() };
            direct.extend(patterns(text).ok_or_else(fault)?);
        }
        Ok(Self { url, direct, credentials: None })
    }

    /// Signs in to it with Basic authentication. The secret is `name:password`.
    #[must_use]
    pub fn credentials(self, secret: Secret) -> Self {
        Self { credentials: Some(secret), ..self }
    }

    /// Loopback never goes through it: that would be another machine's, and in clear text.
    pub(super) fn serves(&self, url: &NormalUrl) -> bool {
        let is_here = match url.url().host() {
            Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
            Some(Host::Ipv6(address)) => address.is_loopback() || address.is_unspecified(),
            Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
            None => false,
        };
        let endpoint = endpoint(url);
        !is_here && !self.direct.iter().any(|pattern| pattern.matches(&endpoint))
    }
}

fn patterns(text: &str) -> Option<Vec<Pattern>> {
    let text = text.trim().trim_start_matches('.');
    let port = if text.contains(':') && !text.ends_with(']') { "" } else { ":*" };
    let parse = |above| Pattern::parse(&Action::NET_CONNECT, &format!("{above}{text}{port}")).ok();
    let under = text.contains(char::is_alphabetic).then(|| parse("*.")).flatten();
    Some(Vec::from_iter([parse("")?].into_iter().chain(under)))
}

fn endpoint(url: &NormalUrl) -> String {
    let (host, port) = (url.url().host_str(), url.url().port_or_known_default());
    format!("{}:{}", host.unwrap_or_default(), port.unwrap_or_default())
}

/// A [`CompanyProxy`] in use.
pub(super) struct Chain {
    pub(super) proxy: CompanyProxy,
    pub(super) secrets: Secrets,
}

impl Chain {
    pub(super) async fn authorization(&self) -> Result<Option<HeaderValue>, Failure> {
        let Some(secret) = &self.proxy.credentials else { return Ok(None) };
        let pair = secret.reveal(&self.secrets).await.map_err(|why| {
            let message = format!("The company proxy's credentials cannot be used: {why}.");
            Failure::new("credential_unavailable", message)
        })?;
        let value = format!("Basic {}", STANDARD.encode(pair.expose_secret()));
        let mut value = HeaderValue::try_from(value).ok();
        value.iter_mut().for_each(|value| value.set_sensitive(true));
        Ok(value)
    }

    /// Asks the proxy at the other end of `io` for a tunnel to the host and port of `url`.
    pub(super) async fn tunnel(&self, io: Io, url: &NormalUrl) -> Result<Io, BoxError> {
        let target = endpoint(url);
        let mut request = Request::connect(&target).header(HOST, &target).body(Body::empty())?;
        let authorization = self.authorization().await?;
        request.headers_mut().extend(authorization.map(|value| (PROXY_AUTHORIZATION, value)));
        let (mut sender, connection) = http1::handshake(TokioIo::new(io)).await?;
        let asked = async {
            let response = sender.send_request(request).await?;
            if !response.status().is_success() {
                return Err(self.complaint(response.status()).into());
            }
            Ok::<Io, BoxError>(Box::new(TokioIo::new(hyper::upgrade::on(response).await?)))
        };
        let driven = async {
            drop(connection.with_upgrades().await);
            std::future::pending().await
        };
        tokio::select! { tunnel = asked => tunnel, never = driven => never }
    }

    pub(super) fn complaint(&self, status: StatusCode) -> String {
        if status != StatusCode::PROXY_AUTHENTICATION_REQUIRED {
            return format!("the company proxy answered {status}");
        }
        self.proxy.credentials.iter().for_each(Secret::forget);
        format!("the company proxy answered {status}; check http.proxy_credentials")
    }
}
