//! A response as the journal keeps it.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::{HeaderMap, HeaderName, Response, StatusCode};
use lictor_layers::Outcome;
use serde::Deserialize;
use serde_json::{Value, json};

use super::upload::Uploaded;
use crate::body::{Gathered, Rest, SMALL, Tally};
use crate::{Body, headers};

/// Builds the closing record as the body goes by.
pub(super) struct Record {
    status: StatusCode,
    body: Tally,
    uploaded: Option<Uploaded>,
    /// What a retry would need, while one may come and the body is small.
    kept: Option<(HeaderMap, Vec<u8>)>,
}

impl Record {
    /// With `headers`, the response is kept for replay if it turns out to be small.
    pub(super) fn new(
        status: StatusCode,
        headers: Option<&HeaderMap>,
        uploaded: Option<Uploaded>,
    ) -> Self {
        let kept = headers.map(|headers| (headers.clone(), Vec::new()));
        Self { status, body: Tally::default(), uploaded, kept }
    }

    pub(super) fn add(&mut self, chunk: &[u8]) {
        self.body.add(chunk);
        self.kept.take_if(|(_, body)| body.len() + chunk.len() > SMALL);
        self.kept.iter_mut().for_each(|(_, body)| body.extend_from_slice(chunk));
    }

    /// Hashes and sizes only, of as much as has been seen.
    pub(super) fn summary(&self) -> Outcome {
        Outcome::summary(self.facts())
    }

    /// For a body that has ended.
    pub(super) fn outcome(&self, trailers: Option<&HeaderMap>) -> Outcome {
        let Some((headers, body)) = &self.kept else { return self.summary() };
        let mut result = self.facts();
        result["headers"] = lines(headers);
        if let Some(trailers) = trailers {
            result["trailers"] = lines(trailers);
        }
        match str::from_utf8(body) {
            Ok(text) => result["text"] = text.into(),
            Err(_) => result["base64"] = STANDARD.encode(body).into(),
        }
        Outcome::new(result)
    }

    fn facts(&self) -> Value {
        let mut facts = json!({"status": self.status.as_u16(), "body": self.body.to_json()});
        if let Some(uploaded) = &self.uploaded {
            facts["request_body"] = uploaded.to_json();
        }
        facts
    }
}

type Lines = Vec<(String, String)>;

#[derive(Deserialize)]
struct Stored {
    status: u16,
    headers: Lines,
    trailers: Option<Lines>,
    text: Option<String>,
    base64: Option<String>,
}

pub(super) fn restore(result: Value) -> Option<Response<Body>> {
    let stored = Stored::deserialize(result).ok()?;
    let data = match stored.text {
        Some(text) => text.into(),
        None => STANDARD.decode(stored.base64?).ok()?.into(),
    };
    let rest = Rest::Ended(stored.trailers.and_then(from_lines));
    let mut response = Response::new(Gathered { data, rest }.into_body());
    *response.status_mut() = StatusCode::from_u16(stored.status).ok()?;
    *response.headers_mut() = from_lines(stored.headers)?;
    // The journal scrubs what it stores, which may have changed the length.
    super::settle::declare_length(&mut response);
    Some(response)
}

fn lines(headers: &HeaderMap) -> Value {
    headers
        .iter()
        .map(|(name, value)| json!([name.as_str(), headers::text(value.as_ref())]))
        .collect()
}

fn from_lines(lines: Lines) -> Option<HeaderMap> {
    let mut headers = HeaderMap::new();
    for (name, value) in lines {
        headers.try_append(HeaderName::try_from(name).ok()?, value.try_into().ok()?).ok()?;
    }
    Some(headers)
}
