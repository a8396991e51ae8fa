//! Whose request it is, by its `Proxy-Authorization`.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::header::{PROXY_AUTHORIZATION, RETRY_AFTER};
use http::{HeaderMap, HeaderValue};
use lictor_policy::Caller;

use super::Clients;
use super::replies::{self, Response};
use crate::Host;
use crate::identity::{AuthError, Identity, Peer};

const NO_TOKEN: &str = "Send Proxy-Authorization: Bearer TOKEN, or Basic with the agent's name and \
    token, as in http://AGENT:TOKEN@ADDRESS.";

/// What a client has shown. It is checked for each request, also inside a `CONNECT`, so a token
/// that has lapsed serves no connection that is still open.
pub(super) enum Pass {
    Unneeded(Caller),
    Missing,
    Token { token: String, name: Option<String>, was_admitted: AtomicBool },
}

impl Pass {
    /// Takes it out of `headers`.
    pub(super) fn take(clients: &Clients, headers: &mut HeaderMap) -> Self {
        match (clients, headers.remove(PROXY_AUTHORIZATION)) {
            (Clients::AllAre(caller), _) => Self::Unneeded(caller.clone()),
            (Clients::WithTokens, shown) => shown.and_then(Self::read).unwrap_or(Self::Missing),
        }
    }

    fn read(shown: HeaderValue) -> Option<Self> {
        let (scheme, rest) = shown.to_str().ok()?.split_once(' ')?;
        let (name, token) = if scheme.eq_ignore_ascii_case("basic") {
            let pair = String::from_utf8(STANDARD.decode(rest.trim()).ok()?).ok()?;
            let (name, token) = pair.split_once(':')?;
            (Some(name.to_owned()), token.to_owned())
        } else {
            scheme.eq_ignore_ascii_case("bearer").then(|| (None, rest.trim().to_owned()))?
        };
        Some(Self::Token { token, name, was_admitted: AtomicBool::new(false) })
    }

    /// The caller, or what to tell a client that is none.
    pub(super) async fn caller(&self, host: &Host, peer: Peer) -> Result<Caller, Box<Response>> {
        let (token, name, was_admitted) = match self {
            Self::Unneeded(caller) => {
                // A reload may have lowered its agent's ceiling since it started.
                let now = host.current().identities.agent(caller.agent());
                return Ok(now.iter().fold(caller.clone(), |one, now| one.narrow(now.ceiling())));
            }
            Self::Missing => return Err(replies::challenge(NO_TOKEN).into()),
            Self::Token { token, name, was_admitted } => (token, name.as_deref(), was_admitted),
        };
        let identity = match was_admitted.load(Relaxed) {
            true => host.reauthenticate(token).await,
            false => host.authenticate(token, peer).await,
        };
        match identity.map_err(turned_away)? {
            Identity::Agent(caller) if name.is_none_or(|name| name == caller.agent()) => {
                was_admitted.store(true, Relaxed);
                Ok(caller)
            }
            _ => {
                Err(replies::challenge("That is no agent's token, or not the named one's.").into())
            }
        }
    }
}

fn turned_away(error: AuthError) -> Box<Response> {
    if error.status() == http::StatusCode::UNAUTHORIZED {
        return replies::challenge(&error.to_string()).into();
    }
    let mut response = replies::problem(error.status(), &error.to_string());
    if let AuthError::Limited { seconds } = error {
        response.headers_mut().insert(RETRY_AFTER, seconds.into());
    }
    response.into()
}
