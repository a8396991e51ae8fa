//! Posts one message to a notifier's address.

use http::header::{CONTENT_TYPE, RETRY_AFTER, USER_AGENT};
use http::{HeaderMap, Request, StatusCode};
use http_body_util::BodyExt;
use jiff::SignedDuration;
use jiff::fmt::rfc2822::DateTimeParser;
use lictor_core::{BoxError, Failure, REDACTED, Secrets, Timestamp};
use lictor_http::{Body, Client};
use secrecy::ExposeSecret;
use tokio::time::{Instant, timeout_at};
use url::{Position, Url};

use super::message::{Message, brief};
use super::{signature, slack};
use crate::HostError;
use crate::config::{Address, Config, Format, NotifierConfig};

/// How much of an answer is read.
const LONGEST_ANSWER: usize = 16 << 10;
const LONGEST_RETRY_AFTER: SignedDuration = SignedDuration::from_hours(1);
/// A shorter path would be found in innocent text.
const SHORTEST_SECRET_PATH: usize = 16;

pub(super) struct Receiver {
    pub(super) config: NotifierConfig,
    /// Its own, which knows no credential.
    client: Client,
    secrets: Secrets,
}

pub(super) struct Answer {
    pub(super) status: StatusCode,
    pub(super) retry_after: Option<SignedDuration>,
    /// Its start, scrubbed.
    pub(super) body: String,
}

impl Receiver {
    pub(super) fn new(
        notifier: &NotifierConfig,
        config: &Config,
        secrets: &Secrets,
    ) -> Result<Self, HostError> {
        let client = config.proxy.equip(Client::builder(), secrets);
        let client = config.extra_ca.iter().fold(client, |all, pem| all.extra_ca(pem));
        let client = client.build().map_err(|error| HostError::Unfit(error.to_string()))?;
        Ok(Self { config: notifier.clone(), client, secrets: secrets.clone() })
    }

    /// Any status is an answer, and no redirect is followed. A fault's text holds no secret.
    pub(super) async fn post(
        &self,
        id: &str,
        message: &Message,
        now: Timestamp,
    ) -> Result<Answer, String> {
        let url = locate(&self.config, &self.secrets).await?;
        let request = self.request(&url, id, message, now).await;
        let request = request.map_err(|error| self.describe(&error, &url))?;
        let end = Instant::now() + self.config.timeout;
        let response = timeout_at(end, self.client.send_configured(request, &self.secrets)).await;
        let response = response
            .map_err(|_| format!("it did not answer within {:?}", self.config.timeout))?
            .map_err(|error| self.describe(&error, &url))?;

        // The status is the answer, whatever becomes of the body.
        let ((head, mut body), mut bytes) = (response.into_parts(), Vec::new());
        while bytes.len() < LONGEST_ANSWER
            && let Ok(Some(Ok(frame))) = timeout_at(end, body.frame()).await
        {
            bytes.extend_from_slice(&frame.into_data().unwrap_or_default());
        }
        let body = brief(self.secrets.scrubber().text(&String::from_utf8_lossy(&bytes)).trim());
        Ok(Answer { status: head.status, retry_after: retry_after(&head.headers, now), body })
    }

    async fn request(
        &self,
        url: &Url,
        id: &str,
        message: &Message,
        now: Timestamp,
    ) -> Result<Request<Body>, BoxError> {
        let usual =
            if url.host_str() == Some("hooks.slack.com") { Format::Slack } else { Format::Json };
        let body = match self.config.format.unwrap_or(usual) {
            Format::Json => message.fields.to_string(),
            Format::Slack => slack::body(message).to_string(),
        };
        let mut request = Request::post(&url[..Position::AfterQuery])
            .header(CONTENT_TYPE, "application/json")
            .header(USER_AGENT, concat!("lictor/", env!("CARGO_PKG_VERSION")))
            .header("webhook-id", id)
            .header("webhook-timestamp", now.as_second());
        if let Some(source) = &self.config.secret {
            let secret = source.reveal(&self.secrets).await?;
            let signed = signature::sign(secret.expose_secret(), id, now.as_second(), &body);
            let signed = signed.map_err(|why| format!("the secret in {source} {why}"))?;
            request = request.header("webhook-signature", signed);
        }
        Ok(request.body(bytes::Bytes::from(body).into())?)
    }

    fn describe(&self, error: &BoxError, url: &Url) -> String {
        let failure = error.downcast_ref::<Failure>();
        let mut text = failure.map_or_else(|| error.to_string(), |known| known.message.clone());
        self.secrets.scrubber().string(&mut text);
        // Some services put the secret in the host's name.
        if let (Address::Secret(_), Some(name)) = (&self.config.address, url.host_str()) {
            text = text.replace(name, REDACTED);
        }
        brief(&text)
    }
}

/// The address as it now stands. A secret one is scrubbed from here on, and so is its path alone.
pub(super) async fn locate(notifier: &NotifierConfig, secrets: &Secrets) -> Result<Url, String> {
    let source = match &notifier.address {
        Address::Plain(url) => return Ok(url.clone()),
        Address::Secret(source) => source,
    };
    let text = source.reveal(secrets).await.map_err(|error| error.to_string())?;
    let url = Address::parse(text.expose_secret(), notifier.allow_cleartext)
        .map_err(|fix| format!("the address in {source} cannot be used: {fix}"))?;
    let path = &url[Position::BeforePath..Position::AfterQuery];
    if path.len() >= SHORTEST_SECRET_PATH {
        secrets.hide(&format!("the path of notify.{}", notifier.name), path.as_bytes());
    }
    Ok(url)
}

/// It is a number of seconds, or a date.
fn retry_after(headers: &HeaderMap, now: Timestamp) -> Option<SignedDuration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    let wait = match text.parse() {
        Ok(seconds) => SignedDuration::from_secs(seconds),
        Err(_) => DateTimeParser::new().parse_timestamp(text).ok()?.duration_since(now),
    };
    Some(wait.clamp(SignedDuration::ZERO, LONGEST_RETRY_AFTER))
}
