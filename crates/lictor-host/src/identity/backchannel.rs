//! The host's own requests to identity providers: under no rule, with no redirect, and bounded.

use std::io;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::future::BoxFuture;
use http::{Request, header};
use http_body_util::{BodyExt, Limited};
use lictor_core::BoxError;
use lictor_http::{Body, Client};
use oauth2::basic::BasicRequestTokenError;
use oauth2::{AsyncHttpClient, HttpRequest, HttpResponse, RequestTokenError};
use serde_json::Value;
use tokio::time::timeout;
use tower::ServiceExt;
use url::{Host, Url};

const WAIT: Duration = Duration::from_secs(5);
const LARGEST_REPLY: usize = 1 << 20;

pub(crate) const ENDPOINT_FORM: &str = "an https:// address, or an http:// one on this machine";

/// An address that keys may come from and secrets may go to.
pub(crate) fn endpoint(text: &str) -> Option<Url> {
    let url = Url::parse(text).ok()?;
    let is_loopback = match url.host()? {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    };
    let is_private = url.scheme() == "https" || (url.scheme() == "http" && is_loopback);
    let is_plain = url.username().is_empty() && url.password().or(url.fragment()).is_none();
    (is_private && is_plain).then_some(url)
}

/// Clones share one client, which is given once the authorities that it trusts have been read.
#[derive(Clone, Debug, Default)]
pub(crate) struct Backchannel(Arc<OnceLock<Client>>);

impl Backchannel {
    pub(crate) fn open(&self, client: Client) {
        self.0.get_or_init(|| client);
    }

    /// The error has nothing of the reply but its status.
    pub(super) async fn get(&self, url: &Url, bearer: Option<&str>) -> Result<Value, String> {
        let mut request = Request::get(url.as_str()).header(header::ACCEPT, "application/json");
        if let Some(token) = bearer {
            request = request.header(header::AUTHORIZATION, format!("Bearer {token}"));
        }
        let request = request.body(Vec::new()).map_err(|error| format!("{url}: {error}"))?;
        let response = self.clone().send(request).await.map_err(|why| format!("{url}: {why}"))?;
        if !response.status().is_success() {
            return Err(format!("{url} answered {}", response.status()));
        }
        serde_json::from_slice(response.body()).map_err(|_| format!("{url} did not give JSON"))
    }

    async fn send(self, mut request: HttpRequest) -> io::Result<HttpResponse> {
        let name = header::HeaderValue::from_static("lictor");
        request.headers_mut().insert(header::USER_AGENT, name);
        let exchange = async {
            let client = self.0.get().ok_or("the configuration is still loading")?.clone();
            let request = request.map(|bytes| Body::from(bytes::Bytes::from(bytes)));
            let (head, body) = client.oneshot(request).await?.into_parts();
            let body = Limited::new(body, LARGEST_REPLY).collect().await?.to_bytes();
            Ok::<_, BoxError>(HttpResponse::from_parts(head, body.into()))
        };
        let late = |_| Err(format!("no answer came within {WAIT:?}").into());
        timeout(WAIT, exchange).await.unwrap_or_else(late).map_err(io::Error::other)
    }
}

/// For token endpoints.
impl AsyncHttpClient<'_> for Backchannel {
    type Error = io::Error;
    type Future = BoxFuture<'static, io::Result<HttpResponse>>;

    fn call(&self, request: HttpRequest) -> Self::Future {
        let sending = self.clone().send(request);
        Box::pin(async move {
            match sending.await? {
                response if response.status().is_server_error() => {
                    Err(io::Error::other(format!("it answered {}", response.status())))
                }
                response => Ok(response.map(with_numeric_lifetime)),
            }
        })
    }
}

/// Some providers put `expires_in` in quotes.
fn with_numeric_lifetime(body: Vec<u8>) -> Vec<u8> {
    let mut reply: Value = serde_json::from_slice(&body).unwrap_or_default();
    let Some(Ok(seconds)) = reply["expires_in"].as_str().map(str::parse::<u64>) else {
        return body;
    };
    reply["expires_in"] = seconds.into();
    reply.to_string().into_bytes()
}

/// Why a token endpoint gave no token, with none of its own words: they may repeat a secret.
pub(super) fn why_no_token(error: &BasicRequestTokenError<io::Error>) -> String {
    match error {
        RequestTokenError::ServerResponse(refusal) => {
            format!("it refused with {}", error_code(refusal.error().as_ref()))
        }
        RequestTokenError::Request(cause) => cause.to_string().trim_end_matches('.').into(),
        _ => "its answer is not an OAuth token response".into(),
    }
}

/// An OAuth error code, if that is all it is.
pub(super) fn error_code(code: &str) -> &str {
    let is_plain = code.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
    if is_plain && (1..=40).contains(&code.len()) { code } else { "an error" }
}
