//! What admits a request, kept so that a stream can be ended when it no longer would.

use std::time::Duration;

use axum::extract::Request;
use axum::http::{HeaderMap, StatusCode, header};
use lictor_layers::parts::Insides;
use lictor_policy::Caller;
use tokio::time::sleep;

use crate::identity::Identity;
use crate::rest::{Problem, authenticate};
use crate::{Host, connector};

/// On a busy store every commit is a change, so a stream's address is looked up at most this often.
const BETWEEN_LOOKS: Duration = Duration::from_millis(250);

pub(super) enum Pass {
    /// The `Authorization` header, if there was one.
    Token(HeaderMap),
    /// The secret in a connector address.
    Address(String),
}

impl Pass {
    pub(super) fn of(request: &Request) -> Self {
        if let Some(secret) = request.uri().path().strip_prefix("/mcp/") {
            return Self::Address(secret.to_owned());
        }
        let token = request.headers().get(header::AUTHORIZATION).cloned();
        Self::Token(token.map(|token| (header::AUTHORIZATION, token)).into_iter().collect())
    }

    pub(super) async fn caller(&self, host: &Host) -> Result<Caller, Problem> {
        match self {
            Self::Token(headers) => match authenticate(host, headers)? {
                Identity::Agent(caller) => Ok(caller),
                Identity::Person(_) => Err(Problem::new(
                    StatusCode::FORBIDDEN,
                    "This takes an agent's token, not a person's.",
                )),
            },
            // Not 401, which would send the client in search of an OAuth server.
            Self::Address(secret) => connector::caller(host, secret).await?.ok_or_else(|| {
                Problem::new(StatusCode::NOT_FOUND, "There is no such connector address.")
            }),
        }
    }

    /// Completes once this pass admits nobody. It was good a moment ago.
    pub(super) async fn lapsed(&self, host: &Host) {
        let (mut reloads, insides) = (host.reloads(), Insides(&host.kernel));
        let is_stored = matches!(self, Self::Address(_));
        loop {
            if is_stored {
                sleep(BETWEEN_LOOKS).await;
            }
            let head = insides.store().head();
            let has_lapsed = match self {
                Self::Token(_) => self.caller(host).await.is_err(),
                // A store that stalls revokes nothing, and the stream may be about to say so.
                Self::Address(secret) => matches!(connector::caller(host, secret).await, Ok(None)),
            };
            if has_lapsed {
                return;
            }
            tokio::select! {
                _ = reloads.changed() => {}
                _ = insides.store().changed(head), if is_stored => {}
            }
        }
    }
}
