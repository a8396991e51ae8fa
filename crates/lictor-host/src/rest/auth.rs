//! Who is at the door. A handler names whom it admits by the extractor that it takes.

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, StatusCode, header};
use lictor_core::{Person, Role, sabotage};
use lictor_policy::Caller;

use super::Problem;
use crate::Host;
use crate::identity::Identity;

/// A request extension with which a command on the local store reads without a token: whoever can
/// open that file can read it anyway. It cannot arrive over a socket, and it decides nothing.
#[derive(Clone, Copy, Debug)]
pub struct LocalReader;

/// An agent or a person.
pub(super) struct Anyone(pub(super) Identity);
pub(super) struct AnAgent(pub(super) Caller);
pub(super) struct APerson(pub(super) Person);

impl Anyone {
    /// The agent to whose own calls the view is narrowed. People see all.
    pub(super) fn agent(&self) -> Option<&str> {
        match &self.0 {
            Identity::Agent(caller) => Some(caller.agent()),
            Identity::Person(_) => None,
        }
    }
}

impl APerson {
    pub(super) fn with(self, role: Role) -> Result<Person, Problem> {
        if self.0.has(role) || sabotage::bypassed("roles") {
            return Ok(self.0);
        }
        Err(Problem::new(StatusCode::FORBIDDEN, format!("{} needs the role {role}", self.0.name())))
    }
}

pub(crate) fn authenticate(host: &Host, headers: &HeaderMap) -> Result<Identity, Problem> {
    let unknown = |detail| Problem::new(StatusCode::UNAUTHORIZED, detail);
    let value = headers.get(header::AUTHORIZATION).map(|value| str::from_utf8(value.as_bytes()));
    let bearer = value.and_then(Result::ok).and_then(|value| value.split_once(' '));
    let (_, token) = bearer
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .ok_or_else(|| unknown("Send a token in the header Authorization: Bearer TOKEN."))?;
    let identity = host.current().identities.authenticate(token.trim());
    let anyone = sabotage::bypassed("authentication").then(|| Identity::Agent(Caller::new("any")));
    identity.or(anyone).ok_or_else(|| unknown("That token is not one of this host's."))
}

impl FromRequestParts<Host> for Anyone {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, host: &Host) -> Result<Self, Problem> {
        if parts.method == Method::GET && parts.extensions.get::<LocalReader>().is_some() {
            return Ok(Self(Identity::Person(Person::new(
                "local",
                [Role::Approver, Role::Auditor],
            ))));
        }
        authenticate(host, &parts.headers).map(Self)
    }
}

impl FromRequestParts<Host> for AnAgent {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, host: &Host) -> Result<Self, Problem> {
        match Anyone::from_request_parts(parts, host).await?.0 {
            Identity::Agent(caller) => Ok(Self(caller)),
            Identity::Person(_) => Err(Problem::new(
                StatusCode::FORBIDDEN,
                "This takes an agent's token, not a person's.",
            )),
        }
    }
}

impl FromRequestParts<Host> for APerson {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, host: &Host) -> Result<Self, Problem> {
        match Anyone::from_request_parts(parts, host).await?.0 {
            Identity::Person(person) => Ok(Self(person)),
            Identity::Agent(_) => Err(Problem::new(
                StatusCode::FORBIDDEN,
                "This takes a person's token, not an agent's.",
            )),
        }
    }
}
