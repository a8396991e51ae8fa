//! Whose request it is, by its `Proxy-Authorization`.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::header::{AUTHORIZATION, PROXY_AUTHORIZATION};
use http::{HeaderMap, HeaderValue};
use lictor_policy::Caller;

use super::Clients;
use crate::identity::Identity;
use crate::{Host, rest};

const NO_TOKEN: &str = "Send Proxy-Authorization: Bearer TOKEN, or Basic with the agent's name and \
    token, as in http://AGENT:TOKEN@ADDRESS.";

/// What a client has shown. It is checked for each request, also inside a `CONNECT`, so a token
/// that has lapsed serves no connection that is still open.
pub(super) enum Pass {
    Unneeded(Caller),
    Missing,
    /// The token as every other door takes it, and the name that came with it.
    Token(HeaderMap, Option<String>),
}

impl Pass {
    /// Takes it out of `headers`.
    pub(super) fn take(clients: &Clients, headers: &mut HeaderMap) -> Self {
        match (clients, headers.remove(PROXY_AUTHORIZATION)) {
            (Clients::AllAre(caller), _) => Self::Unneeded(caller.clone()),
            (Clients::WithTokens, shown) => shown.and_then(Self::read).unwrap_or(Self::Missing),
        }
    }

    fn read(mut bearer: HeaderValue) -> Option<Self> {
        let (scheme, encoded) = bearer.to_str().ok()?.split_once(' ')?;
        let mut name = None;
        if scheme.eq_ignore_ascii_case("basic") {
            let pair = String::from_utf8(STANDARD.decode(encoded.trim()).ok()?).ok()?;
            let (agent, token) = pair.split_once(':')?;
            (name, bearer) = (Some(agent.to_owned()), format!("Bearer {token}").try_into().ok()?);
        }
        Some(Self::Token(HeaderMap::from_iter([(AUTHORIZATION, bearer)]), name))
    }

    /// The caller, or what to tell a client that is none.
    pub(super) fn caller(&self, host: &Host) -> Result<Caller, &'static str> {
        let (bearer, name) = match self {
            Self::Unneeded(caller) => return Ok(caller.clone()),
            Self::Missing => return Err(NO_TOKEN),
            Self::Token(bearer, name) => (bearer, name.as_deref()),
        };
        match rest::authenticate(host, bearer) {
            Ok(Identity::Agent(caller)) if name.is_none_or(|name| name == caller.agent()) => {
                Ok(caller)
            }
            _ => Err("That is not the token of one of this host's agents, or not the named one's."),
        }
    }
}
