//! What admits a request, kept so that a stream can be ended when it no longer would.

use axum::extract::Request;
use axum::http::{HeaderMap, StatusCode, header};
use lictor_policy::Caller;

use crate::Host;
use crate::identity::Identity;
use crate::rest::{Problem, authenticate};

pub(super) enum Pass {
    /// The `Authorization` header, if there was one.
    Token(HeaderMap),
}

impl Pass {
    pub(super) fn of(request: &Request) -> Self {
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
        }
    }

    /// Completes once this pass admits nobody.
    pub(super) async fn lapsed(&self, host: &Host) {
        let mut reloads = host.reloads();
        while self.caller(host).await.is_ok() && reloads.changed().await.is_ok() {}
    }
}
