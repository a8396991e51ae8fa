//! Connector addresses: `/mcp/SECRET` stands for one agent, for clients that take only a URL.
//!
//! The store has the secret's hash and nothing caches it, so every process follows a change at once.

use lictor_core::store::{Conflict, Connector, StoreError};
use lictor_core::{Digest, Person};
use lictor_layers::parts::Insides;
use lictor_policy::Caller;

use crate::Host;

/// Lets a secret scanner tell what it has found.
const PREFIX: &str = "lictor_connector_";

/// Gives the agent a new address in place of any that it has. This is the only sight of its path.
pub(crate) async fn create(
    host: &Host,
    agent: &str,
    person: &Person,
) -> Result<(Connector, String), StoreError> {
    let secret = format!("{PREFIX}{}", hex::encode(lictor_core::random::<32>()));
    let insides = Insides(&host.kernel);
    let stored = insides.store().connect(agent.into(), Digest::of(&secret), person.name().into());
    let connector = insides.wait(stored).await?;
    hide(host, agent, &secret);
    Ok((connector, format!("/mcp/{secret}")))
}

pub(crate) async fn revoke(
    host: &Host,
    agent: &str,
    person: &Person,
) -> Result<Result<Connector, Conflict>, StoreError> {
    let insides = Insides(&host.kernel);
    insides.wait(insides.store().disconnect(agent.into(), person.name().into())).await
}

pub(crate) async fn list(host: &Host) -> Result<Vec<Connector>, StoreError> {
    let insides = Insides(&host.kernel);
    insides.wait(insides.store().connectors(None)).await
}

/// The agent that a secret stands for, if it is still configured.
pub(crate) async fn caller(host: &Host, secret: &str) -> Result<Option<Caller>, StoreError> {
    if !secret.starts_with(PREFIX) {
        return Ok(None);
    }
    let insides = Insides(&host.kernel);
    let found = insides.wait(insides.store().connectors(Some(Digest::of(secret)))).await?.pop();
    let found = found.inspect(|connector| hide(host, &connector.agent, secret));
    Ok(found.and_then(|connector| host.current().identities.agent(&connector.agent)))
}

/// From the moment that this process has seen it, it is guarded as a token is.
fn hide(host: &Host, agent: &str, secret: &str) {
    host.kernel.secrets().hide_token(&format!("the connector of {agent}"), secret.as_bytes());
}
