//! The tool's result.

use std::collections::BTreeMap;

use http::response::Parts;
use lictor_core::{BoxError, RefusalCode, Scrubber};
use serde::{Deserialize, Serialize};

use super::text;
use crate::body::{Gathered, Rest};
use crate::{CallInfo, headers};

/// The `result` of `http_request`. Any HTTP status is one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FetchResponse {
    /// The HTTP status.
    pub status: u16,
    /// The URL that gave this answer, after any redirects.
    pub url: String,
    /// By lower-case name. The lines of a repeated header are joined with commas.
    pub headers: BTreeMap<String, String>,
    /// The body as text, or in `encoding`.
    pub body: String,
    /// `base64`, if the body is not text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub encoding: Option<String>,
    /// Whether the body was cut. If so, its last line says so too.
    pub truncated: bool,
    /// Why this answer, a redirect, was not followed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub redirect_refused: Option<RefusalCode>,
    /// The code with which the next hop failed, if this answer is a redirect after a write.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub redirect_failed: Option<String>,
}

impl FetchResponse {
    pub(super) fn new(
        head: &Parts,
        body: Gathered,
        info: CallInfo,
        scrubber: &Scrubber,
    ) -> Result<Self, BoxError> {
        let has_more = match body.rest {
            Rest::Ended(_) => false,
            Rest::More(_) => true,
            Rest::Broken(error) => return Err(error),
        };
        let shown = text::show(&body.data, has_more, &head.headers, scrubber);
        Ok(Self {
            status: head.status.as_u16(),
            url: info.url.to_string(),
            headers: headers::to_map(&head.headers),
            body: shown.text,
            encoding: shown.is_base64.then(|| "base64".into()),
            truncated: shown.is_cut,
            redirect_refused: info.redirect_refused.map(|refusal| refusal.code),
            redirect_failed: info.redirect_failed.map(|failure| failure.code),
        })
    }
}
