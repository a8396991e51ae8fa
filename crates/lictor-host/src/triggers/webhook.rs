//! Whether a delivery comes from the holder of its trigger's secret, as Standard Webhooks has it.

use axum::http::HeaderMap;
use lictor_agent::triggers::Delivery;
use lictor_core::{Secrets, Timestamp, sabotage};
use secrecy::{ExposeSecret, SecretString};
use subtle::ConstantTimeEq;

use crate::config::Webhook;
use crate::notify::signature;

const LONGEST_ID: usize = 256;
/// The least that the standard allows.
const SHORTEST_KEY: usize = 24;

/// Why a request is no delivery.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Rejection {
    #[error("{0}")]
    Malformed(&'static str),
    #[error(
        "webhook-timestamp is more than {0} seconds from the host's clock (replay_window). Sign \
        each attempt anew, with the time in seconds."
    )]
    Stale(u64),
    #[error("No signature in webhook-signature fits this id, timestamp and body.")]
    Forged,
    /// The cause names the host's own files, so it is for the log.
    #[error("The host cannot read this trigger's secret just now; its log says why.")]
    NoSecret(String),
}

/// What a request's headers say of it. None of it is proved yet.
pub(crate) struct Claim {
    id: String,
    time: i64,
    signatures: Vec<String>,
}

impl Claim {
    /// Reads the headers, and turns away what is outside the replay window.
    pub(crate) fn read(
        headers: &HeaderMap,
        hook: &Webhook,
        now: Timestamp,
    ) -> Result<Self, Rejection> {
        let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
        // With a full stop in the id, one signed text could be cut into two different deliveries.
        let is_plain = |id: &&str| (1..=LONGEST_ID).contains(&id.len()) && !id.contains('.');
        let id = header("webhook-id").filter(is_plain).ok_or(Rejection::Malformed(
            "Send the header webhook-id: up to 256 ASCII characters, with no full stop.",
        ))?;
        let time = header("webhook-timestamp").and_then(|time| time.parse::<i64>().ok()).ok_or(
            Rejection::Malformed("Send the header webhook-timestamp: whole seconds since 1970."),
        )?;
        let lines = headers.get_all("webhook-signature").iter().flat_map(|line| line.to_str());
        let signatures = Vec::from_iter(lines.flat_map(str::split_whitespace).map(String::from));
        if signatures.is_empty() {
            let fix = "Send the header webhook-signature, as Standard Webhooks defines it.";
            return Err(Rejection::Malformed(fix));
        }
        let window = hook.replay_window.as_secs();
        if time.abs_diff(now.as_second()) > window && !sabotage::bypassed("webhook-window") {
            return Err(Rejection::Stale(window));
        }
        Ok(Self { id: id.to_owned(), time, signatures })
    }

    /// The delivery, if one of the signatures is right for `body`.
    pub(crate) async fn prove<'a>(
        &'a self,
        body: &'a [u8],
        hook: &Webhook,
        secrets: &Secrets,
    ) -> Result<Delivery<'a>, Rejection> {
        let body = str::from_utf8(body)
            .map_err(|_| Rejection::Malformed("The body must be text, in UTF-8."))?;
        let secret = secret(hook, secrets).await.map_err(Rejection::NoSecret)?;
        let right = signature::sign(secret.expose_secret(), &self.id, self.time, body)
            .map_err(|why| Rejection::NoSecret(why.into()))?;
        let fits = |given: &String| bool::from(given.as_bytes().ct_eq(right.as_bytes()));
        match self.signatures.iter().any(fits) || sabotage::bypassed("webhook-signature") {
            true => Ok(Delivery { id: &self.id, body }),
            false => Err(Rejection::Forged),
        }
    }
}

/// The secret as it is now, if it makes a key that cannot be guessed.
pub(super) async fn secret(hook: &Webhook, secrets: &Secrets) -> Result<SecretString, String> {
    let source = &hook.secret;
    let secret = source.reveal(secrets).await.map_err(|error| error.to_string())?;
    let key = signature::key(secret.expose_secret().trim());
    match key.map_err(|why| format!("the secret in {source} {why}"))?.len() {
        SHORTEST_KEY.. => Ok(secret.expose_secret().into()),
        _ => Err(format!(
            "the secret in {source} is under {SHORTEST_KEY} bytes; make one with \
            `echo whsec_$(openssl rand -base64 32)`"
        )),
    }
}
