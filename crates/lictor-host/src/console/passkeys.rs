//! Passkeys, which sign one decision each.
//!
//! A person's first passkey is taken on the word of their sign-in. From then on a token is not
//! enough: adding or removing one takes a signature from one that they have, and a reset takes
//! someone else.

mod ceremony;
mod enrolment;
mod keyring;
mod party;

use lictor_core::store::StoreError;
use lictor_core::{Person, journal::Kind};
use maud::{Markup, html};
use serde_json::{Value, json};

pub(super) use self::ceremony::{Purpose, challenge, is_wanted, verify};
pub(super) use self::enrolment::add;
pub(super) use self::keyring::Keyring;
pub(super) use self::party::Party;
use super::gate::{Arrival, Visit};
use super::{Fault, Reply};
use crate::Host;

/// What keeps this person from signing at the console's `path`, with the way round it.
pub(super) async fn obstacle(
    arrival: &Arrival,
    person: &str,
    path: &str,
) -> Result<Option<Markup>, Fault> {
    if let Some(advice) = Party::advice(arrival, path) {
        return Ok(Some(advice));
    }
    let has_none = Keyring::of(&arrival.host, person).await?.keys.is_empty();
    Ok(has_none.then(|| {
        html! {
            p.notice.warn {
                "Approving this takes a passkey, and you have none yet. "
                a href=(arrival.site.to("/account")) { "Add one to your account" } "."
            }
        }
    }))
}

pub(super) async fn remove(visit: Visit) -> Reply {
    let id = visit.field("id").unwrap_or_default();
    let purpose = Purpose::new(&visit.person, "remove", json!({"remove_passkey": id}));
    if is_wanted(&visit) {
        return challenge(&visit, &purpose).await;
    }
    let proof = verify(&visit, &purpose).await?;
    let mut keyring = Keyring::of(&visit.host, visit.person.name()).await?;
    let place = keyring.keys.iter().position(|key| key.id == id).ok_or_else(Fault::not_found)?;
    let event =
        keyring.event(Kind::PasskeyRemoved, &keyring.keys[place], Some(&visit.person), &proof);
    keyring.keys.remove(place);
    keyring.save_or_conflict(&visit.host, vec![event]).await?;
    Ok(visit.site.redirect("/account"))
}

/// An operator takes away all of someone else's passkeys, signing for it if they have one.
pub(super) async fn reset(visit: Visit) -> Reply {
    let name = visit.field("person").unwrap_or_default();
    if name == visit.person.name() {
        return Err(Fault::forbidden(
            "Nobody resets their own passkeys, or a stolen token would be enough to replace them. \
             Ask another operator, or run `lictor passkeys reset NAME` where the host runs.",
        ));
    }
    let purpose = Purpose::new(&visit.person, "reset", json!({"reset_passkeys_of": name}));
    if is_wanted(&visit) {
        return challenge(&visit, &purpose).await;
    }
    let has_own = !Keyring::of(&visit.host, visit.person.name()).await?.keys.is_empty();
    let proof = if has_own { verify(&visit, &purpose).await? } else { Value::Null };
    clear(&visit.host, name, Some(&visit.person), &proof).await?;
    Ok(visit.site.redirect("/account"))
}

/// Takes away all of a person's passkeys, for whoever can open the store. Gives how many.
pub async fn reset_passkeys(host: &Host, person: &str) -> Result<usize, StoreError> {
    clear(host, person, None, &Value::Null).await
}

async fn clear(
    host: &Host,
    name: &str,
    by: Option<&Person>,
    proof: &Value,
) -> Result<usize, StoreError> {
    let mut keyring = Keyring::of(host, name).await?;
    let keys = std::mem::take(&mut keyring.keys);
    let events =
        keys.iter().map(|key| keyring.event(Kind::PasskeyRemoved, key, by, proof)).collect();
    match keyring.save(host, events).await? {
        true => Ok(keys.len()),
        false => Err(StoreError::new("the passkeys changed meanwhile; reset them again")),
    }
}
