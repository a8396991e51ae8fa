//! Makes a request canonical, and says what it is to rules, people and the journal.

use std::time::Duration;

use bytes::Bytes;
use http::header::CONTENT_ENCODING;
use http::{HeaderMap, HeaderValue, Method, Request, Uri};
use lictor_core::{Action, Capability, EffectKind, Refusal};
use lictor_layers::Description;
use lictor_layers::parts::Insides;
use lictor_policy::{Caller, Decision, NormalUrl, Query};
use serde_json::{Map, Value, json};
use url::Url;

use super::{Http, json, upload};
use crate::body::{SMALL, Tally};
use crate::client::normal_form;
use crate::relay::Relayed;
use crate::{Body, RETRY_HEADERS, headers};

/// What a large upload is given on top of the usual deadline.
const UPLOAD_TIME: Duration = Duration::from_hours(6);

/// A request extension: the URL as it was judged, which is the one that is looked up.
#[derive(Clone)]
pub(super) struct Judged(pub(super) NormalUrl, pub(super) Uri);

pub(crate) fn is_read(method: &Method) -> bool {
    ["GET", "HEAD", "OPTIONS"].iter().any(|read| read.eq_ignore_ascii_case(method.as_str()))
}

impl Http {
    /// `may_stream` says whether a request that needs this capability can go without its body
    /// having been read.
    pub(crate) async fn describe_with(
        &self,
        request: &mut Request<Body>,
        may_stream: impl FnOnce(&Capability) -> bool,
    ) -> Result<Description, Refusal> {
        let written = request.uri().to_string();
        let (url, uri) = normal_form(&written)?;
        *request.uri_mut() = uri.clone();
        *request.method_mut() = canonical_method(request.method())?;
        canonical_headers(request.headers_mut())?;

        let (action, effect) = match is_read(request.method()) {
            true => (Action::HTTP_READ, EffectKind::Read),
            false => (Action::HTTP_WRITE, EffectKind::Irreversible),
        };
        let needed = Capability::new(action, url.resource());
        // These need no lookup, so the host's own listener is refused before anyone is asked.
        if url.url().domain().is_none_or(|name| name == "localhost") {
            self.client.locate_normal((url.clone(), uri.clone())).await?;
        }
        request.extensions_mut().insert(Judged(url.clone(), uri));
        let scrubber = self.secrets().scrubber();
        upload::refuse_token(written.as_bytes(), &scrubber)?;
        if written != url.url().as_str() {
            upload::refuse_token(url.url().as_str().as_bytes(), &scrubber)?;
        }
        for (name, value) in request.headers() {
            upload::refuse_token(name.as_ref(), &scrubber)?;
            upload::refuse_token(value.as_ref(), &scrubber)?;
        }
        let body =
            upload::hold(request, may_stream(&needed), self.client.timeout(), &scrubber).await?;

        let (mut judged, mut shown) = (Map::new(), Map::new());
        for (name, value) in request.headers() {
            if !RETRY_HEADERS.contains(&name.as_str()) {
                let (name, text) = (name.as_str(), headers::text(value.as_bytes().trim_ascii()));
                let is_hidden = headers::is_confidential(name);
                let kept = if is_hidden { self.stand_in(&text) } else { text.as_ref().into() };
                shown.insert(name.into(), kept.into());
                judged.insert(name.into(), text.into());
            }
        }
        let args = condition_args(request, url.url(), judged.into(), body.as_ref());
        let method = request.method().as_str();
        let mut arguments = json!({"method": method, "url": url.url().as_str()});
        arguments["headers"] = shown.into();
        if let Some(shown) = shown_body(body.as_ref()) {
            arguments["body"] = shown;
        }
        let description = if request.extensions().get() == Some(&Relayed::WebSocket) {
            // The handshake is a GET, but what follows it can send anything.
            arguments["upgrade"] = "websocket".into();
            Description::new(EffectKind::Irreversible, arguments)
                .needs_with(Capability::new(Action::HTTP_WRITE, url.resource()), args.clone())
        } else {
            Description::new(effect, arguments)
        };
        let description = description.needs_with(needed, args);
        Ok(match body {
            Some(body) if body.len() <= SMALL => description,
            _ => description.deadline(self.deadline() + UPLOAD_TIME),
        })
    }

    /// Why a smaller body would fare no better, if it would not.
    pub(super) fn refusal_whatever_the_size(
        &self,
        caller: &Caller,
        needed: &Capability,
    ) -> Option<Refusal> {
        let policy = Insides(&self.kernel).policy();
        match policy.decide(&Query::new(caller, needed, &Value::Null, &Value::Null)) {
            Decision::Refuse(refusal) if !policy.could_allow_on(caller, needed) => Some(refusal),
            _ => None,
        }
    }

    /// Tells one value from another. It is keyed, so that an exported journal is no help in
    /// guessing a password.
    pub(crate) fn stand_in(&self, value: &str) -> String {
        let digester = Insides(&self.kernel).store().digest_key().digester("http header");
        format!("[hidden {}]", digester.text(value).finish())
    }
}

fn canonical_method(method: &Method) -> Result<Method, Refusal> {
    let upper = method.as_str().to_ascii_uppercase();
    let why = match upper.as_str() {
        "CONNECT" => "would open a tunnel that no rule sees into",
        "TRACE" | "TRACK" => "asks the server to repeat the request's credentials",
        _ => return Ok(upper.parse().unwrap_or_else(|_| method.clone())),
    };
    Err(Refusal::invalid(format!("The method {upper} {why}, and is never sent.")))
}

fn canonical_headers(headers: &mut HeaderMap) -> Result<(), Refusal> {
    headers::check_size(headers.iter().map(|(name, value)| name.as_str().len() + value.len()))?;
    // Dropping it would send a request that the caller did not mean.
    if let Some(name) = headers.keys().find(|name| headers::overrides_method(name)) {
        return Err(Refusal::invalid(format!(
            "The header {name} would have the server act on another method than the one that is \
             judged. Leave it out, and use that method."
        )));
    }
    headers::strip_transport(headers);
    headers::remove(headers, headers::reroutes);
    // A condition sees one value for each name, so that is what the server gets too.
    for name in Vec::from_iter(headers.keys().cloned()) {
        if let Ok(mut value) = HeaderValue::from_bytes(&headers::joined(headers, &name)) {
            let was_sensitive = headers.get_all(&name).iter().any(HeaderValue::is_sensitive);
            value.set_sensitive(was_sensitive || headers::is_confidential(name.as_str()));
            headers.insert(name, value);
        }
    }
    Ok(())
}

/// What servers could read in more than one way is left out. A condition on it then cannot be
/// evaluated, which never permits.
fn condition_args(
    request: &Request<Body>,
    url: &Url,
    headers: Value,
    body: Option<&Bytes>,
) -> Value {
    let method = request.method().as_str();
    let mut args = json!({"method": method, "host": url.host_str(), "path": url.path()});
    args["headers"] = headers;
    if let Some(query) = query(url) {
        args["query"] = query.into();
    }
    let codings = headers::list(request.headers(), &CONTENT_ENCODING);
    let plain = body.filter(|_| codings.iter().all(|coding| coding == "identity"));
    if let Some(json) = plain.and_then(|body| json::unambiguous(body)) {
        args["json"] = json;
    }
    args
}

/// The decoded parameters, unless one is given two values.
fn query(url: &Url) -> Option<Map<String, Value>> {
    let mut parameters = Map::new();
    for (name, value) in url.query_pairs() {
        if parameters.entry(name).or_insert_with(|| value.as_ref().into()) != value.as_ref() {
            return None;
        }
    }
    Some(parameters)
}

fn shown_body(body: Option<&Bytes>) -> Option<Value> {
    let Some(body) = body else { return Some(json!({"streamed": true})) };
    let text =
        Some(body).filter(|body| body.len() <= SMALL).and_then(|body| str::from_utf8(body).ok());
    (!body.is_empty()).then(|| text.map_or_else(|| Tally::of(body).to_json(), Value::from))
}
