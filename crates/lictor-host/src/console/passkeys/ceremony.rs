//! A signature for one purpose. The host keeps each challenge with what it was made for, and takes
//! it away at the first attempt to answer it.

use std::time::Duration;

use axum::Json;
use axum::response::IntoResponse;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use lictor_core::store::{Edit, Expected, Item, Shelf};
use lictor_core::{Person, later};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use webauthn_rp::bin::{Decode, Encode};
use webauthn_rp::request::auth::{
    AllowedCredentials, AuthenticationVerificationOptions, NonDiscoverableCredentialRequestOptions,
};
use webauthn_rp::request::{Credentials, UserVerificationRequirement};
use webauthn_rp::response::auth::NonDiscoverableAuthentication;
use webauthn_rp::response::register::{CompressedPubKey, DynamicState, StaticState};
use webauthn_rp::{AuthenticatedCredential, NonDiscoverableAuthenticationServerState};

use super::{Keyring, Party};
use crate::console::gate::Arrival;
use crate::console::{Fault, Reply};

const CEREMONIES: Shelf = Shelf("passkey ceremonies");
const TIME_TO_SIGN: Duration = Duration::from_mins(5);

type PublicKey = CompressedPubKey<[u8; 32], [u8; 32], [u8; 48], Vec<u8>>;

/// Who is to sign, and for what.
pub(in crate::console) struct Purpose {
    person: String,
    /// A person has one challenge at a time for each subject.
    slot: String,
    signed: Value,
}

#[derive(Deserialize, Serialize)]
pub(super) struct Ceremony {
    signed: Value,
    pub(super) state: Vec<u8>,
    /// The signature that allowed it to begin, if it took one.
    pub(super) proof: Value,
}

impl Purpose {
    pub(in crate::console) fn new(person: &Person, subject: &str, signed: Value) -> Self {
        let person = person.name().to_owned();
        Self { slot: format!("{subject} {person}"), person, signed }
    }

    pub(super) async fn keep(
        &self,
        arrival: &Arrival,
        state: Vec<u8>,
        proof: Value,
    ) -> Result<(), Fault> {
        let ceremony = json!(Ceremony { signed: self.signed.clone(), state, proof });
        let item =
            Item::new(&self.slot, ceremony).expires_at(later(arrival.store().now(), TIME_TO_SIGN));
        arrival
            .wait(arrival.store().edit(vec![Edit::Put(CEREMONIES, item, Expected::Anything)]))
            .await
            .map(drop)
    }

    pub(super) async fn take(&self, arrival: &Arrival) -> Result<Ceremony, Fault> {
        let unasked = || refused("it was not asked for this, has been used, or came too late");
        let item = arrival.wait(arrival.store().item(CEREMONIES, self.slot.clone())).await?;
        let item = item.ok_or_else(unasked)?;
        let removal = Edit::Remove(CEREMONIES, item.key, Expected::Version(item.version));
        let is_first = arrival.wait(arrival.store().edit(vec![removal])).await?;
        let ceremony = Ceremony::deserialize(item.value).ok();
        ceremony.filter(|ceremony| is_first && ceremony.signed == self.signed).ok_or_else(unasked)
    }
}

/// Whether the script has sent a form only to learn what to sign for it.
pub(in crate::console) fn is_wanted(arrival: &Arrival) -> bool {
    arrival.field("challenge").is_some()
}

/// The options for `navigator.credentials.get`.
pub(in crate::console) async fn challenge(arrival: &Arrival, purpose: &Purpose) -> Reply {
    let (party, mut allowed) = (Party::of(arrival)?, AllowedCredentials::new());
    for descriptor in Keyring::of(&arrival.host, &purpose.person).await?.descriptors() {
        allowed.push(descriptor.into());
    }
    let mut options = NonDiscoverableCredentialRequestOptions::second_factor(&party.id, allowed)
        .map_err(|_| Fault::forbidden("You have no passkey. Add one on the Account page."))?;
    options.options().user_verification = UserVerificationRequirement::Required;
    let (server, client) = options.start_ceremony().map_err(refused)?;
    purpose.keep(arrival, server.encode().map_err(refused)?, Value::Null).await?;
    Ok(Json(json!({"origin": party.origin, "get": client})).into_response())
}

/// Checks the form's signature, and gives the proof for the journal.
pub(in crate::console) async fn verify(
    arrival: &Arrival,
    purpose: &Purpose,
) -> Result<Value, Fault> {
    let unsigned = || {
        Fault::forbidden("This takes a signature from one of your passkeys, and scripts turned on.")
    };
    let sent = arrival.field("signature").ok_or_else(unsigned)?;
    let (party, ceremony) = (Party::of(arrival)?, purpose.take(arrival).await?);
    let response = NonDiscoverableAuthentication::<32>::from_json_custom(sent.as_bytes())
        .map_err(|_| refused("it is malformed"))?;
    let mut keyring = Keyring::of(&arrival.host, &purpose.person).await?;
    let (handle, id) =
        (keyring.handle(&arrival.host), BASE64_URL_SAFE_NO_PAD.encode(response.raw_id()));
    let key = keyring
        .keys
        .iter_mut()
        .find(|key| key.id == id)
        .ok_or_else(|| refused("it is not from one of your passkeys"))?;

    let public_key = StaticState::<PublicKey>::decode(&key.public_key).map_err(refused)?;
    let state = DynamicState::decode(key.state).map_err(refused)?;
    let mut credential =
        AuthenticatedCredential::new(response.raw_id(), &handle, public_key, state)
            .map_err(refused)?;
    let options = AuthenticationVerificationOptions::<&str, &str> {
        allowed_origins: &[party.origin.as_str()],
        error_on_unsolicited_extensions: false,
        ..Default::default()
    };
    NonDiscoverableAuthenticationServerState::decode(&ceremony.state)
        .map_err(refused)?
        .verify(&party.id, &response, &mut credential, &options)
        .map_err(refused)?;
    let Ok(state) = credential.dynamic_state().encode();
    (key.state, key.used_at) = (state, Some(arrival.store().now()));
    // By version, so that a key that was removed meanwhile signs nothing.
    keyring.save_or_conflict(&arrival.host, Vec::new()).await?;

    let (assertion, text) = (response.response(), |bytes| BASE64_URL_SAFE_NO_PAD.encode(bytes));
    Ok(json!({
        "for": purpose.signed,
        "credential": id,
        "client_data": text(assertion.client_data_json()),
        "authenticator_data": text(assertion.authenticator_data()),
        "signature": text(assertion.signature()),
    }))
}

pub(super) fn refused(why: impl std::fmt::Display) -> Fault {
    Fault::forbidden(format!(
        "The passkey's answer was refused, so nothing was changed: {why}. Try again."
    ))
}
