//! The tool's arguments.

use std::collections::BTreeMap;
use std::fmt;

use http::header::{ACCEPT, USER_AGENT};
use http::{HeaderName, HeaderValue, Request};
use lictor_core::Refusal;
use serde::Deserialize;

use crate::client::normal_form;
use crate::redirect::Hop;
use crate::{Body, headers};

/// Some APIs refuse a request without one. It has no version, since it is part of what is approved.
const DEFAULT_USER_AGENT: &str = "lictor";

/// The arguments of `http_request`: `url`, and optionally `method`, `headers` and `body`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FetchRequest {
    url: String,
    method: Option<String>,
    headers: Option<BTreeMap<String, String>>,
    body: Option<String>,
    #[serde(skip)]
    pub(super) prepared: Option<Box<Prepared>>,
}

/// The first hop, as it was judged.
pub(super) struct Prepared {
    pub(super) request: Request<Body>,
    pub(super) hop: Hop,
}

impl FetchRequest {
    pub(super) fn confidential_headers(&self) -> impl Iterator<Item = (&String, &String)> {
        let given = self.headers.iter().flatten();
        given.filter(|(name, _)| headers::is_confidential(&name.to_ascii_lowercase()))
    }

    pub(super) fn to_http(&self) -> Result<Request<Body>, Refusal> {
        let mut request = Request::new(self.body.clone().map(Body::from).unwrap_or_default());
        (_, *request.uri_mut()) = normal_form(&self.url)?;
        if let Some(method) = &self.method {
            let unfit = |_| Refusal::invalid("The method must be one word, such as GET or POST.");
            *request.method_mut() = method.parse().map_err(unfit)?;
        }
        let given = self.headers.iter().flatten();
        headers::check_size(given.map(|(name, value)| name.len() + value.len()))?;
        let headers = request.headers_mut();
        for (name, value) in self.headers.iter().flatten() {
            let name = HeaderName::try_from(name).map_err(|_| {
                Refusal::invalid("A header's name must be one word, such as Content-Type.")
            })?;
            let value = HeaderValue::try_from(value).map_err(|_| {
                Refusal::invalid(format!(
                    "The header {name} has a line break or a control character."
                ))
            })?;
            headers.append(name, value);
        }
        headers.entry(USER_AGENT).or_insert(HeaderValue::from_static(DEFAULT_USER_AGENT));
        headers.entry(ACCEPT).or_insert(HeaderValue::from_static("*/*"));
        Ok(request)
    }
}

/// Shows no header and no query, which may hold the caller's own secrets.
impl fmt::Debug for FetchRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FetchRequest").field("method", &self.method).finish_non_exhaustive()
    }
}
