//! Admits the agent that a configured issuer's JWT names.

use std::collections::BTreeMap;
use std::time::Duration;

use lictor_core::Secrets;
use serde_json::{Map, Value};

use super::authenticate::Admission;
use super::provider::{LONGEST_TOKEN, Provider, ProviderSettings, Verified};
use super::{AuthError, Identities, Identity, claims};

/// How often a stream checks that the key behind its token is still published.
const BETWEEN_CHECKS: Duration = Duration::from_secs(5);
/// A token is no use without the end of its signature, and a short text is cheap to search for.
const SCRUBBED_TAIL: usize = 64;

/// One of `[issuers]`.
#[derive(Clone, Debug)]
pub(crate) struct IssuerSettings {
    pub(crate) provider: ProviderSettings,
    pub(crate) agent_claim: String,
    /// The agent that each value of that claim stands for.
    pub(crate) agents: BTreeMap<String, String>,
    pub(crate) scopes: Vec<String>,
    /// The claims that conditions may read.
    pub(crate) claims: Vec<String>,
}

#[derive(Clone)]
pub(crate) struct Issuer {
    pub(crate) settings: IssuerSettings,
    pub(super) provider: Provider,
}

impl Issuer {
    pub(super) fn new(settings: &IssuerSettings) -> Self {
        Self { provider: Provider::new(&settings.provider), settings: settings.clone() }
    }

    /// Whether the token says that it is this issuer's, which proves nothing yet.
    pub(super) fn is_named_in(&self, token: &str) -> bool {
        let unverified = || jsonwebtoken::dangerous::insecure_decode_claims::<Value>(token);
        token.len() <= LONGEST_TOKEN
            && unverified().is_ok_and(|claims| claims["iss"] == self.settings.provider.issuer)
    }

    pub(super) async fn admit(
        &self,
        token: &str,
        identities: &Identities,
        secrets: &Secrets,
    ) -> Result<Admission, AuthError> {
        let Verified { claims, time_left } = self.provider.verify(token).await?;
        let IssuerSettings { agent_claim, agents, scopes, .. } = &self.settings;
        let named = claims::find(&claims, agent_claim).and_then(Value::as_str);
        let caller = named.and_then(|named| identities.agent(agents.get(named)?));
        let mut caller = caller.ok_or_else(|| {
            AuthError::Invalid(format!("That token's {agent_claim} is none of this host's agents."))
        })?;
        let granted = ["scope", "scp"].into_iter().flat_map(|name| claims::listed(&claims, name));
        let granted = Vec::from_iter(granted.flat_map(str::split_whitespace));
        if !scopes.iter().all(|scope| granted.contains(&scope.as_str())) {
            return Err(AuthError::LacksScope(scopes.join(" ")));
        }
        let tail = &token.as_bytes()[token.len().saturating_sub(SCRUBBED_TAIL)..];
        secrets.hide_token(&format!("JWTs of {}", caller.agent()), tail);

        let chosen = self.settings.claims.iter();
        let chosen = chosen.filter_map(|name| Some((name.clone(), claims.get(name)?.clone())));
        let chosen = Map::from_iter(chosen);
        if !chosen.is_empty() {
            caller = caller.with_claims(chosen.into());
        }
        let holds_for = Some(time_left.min(BETWEEN_CHECKS));
        Ok(Admission { identity: Identity::Agent(caller), holds_for })
    }
}
