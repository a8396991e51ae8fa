//! Adds a passkey.

use axum::Json;
use axum::response::IntoResponse;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use lictor_core::journal::Kind;
use serde_json::{Value, json};
use webauthn_rp::bin::{Decode, Encode};
use webauthn_rp::request::register::{
    CredProtect, PublicKeyCredentialUserEntity, RegistrationVerificationOptions,
    ResidentKeyRequirement, Username,
};
use webauthn_rp::{PublicKeyCredentialCreationOptions, Registration, RegistrationServerState};

use super::ceremony::refused;
use super::keyring::Passkey;
use super::{Keyring, Party, Purpose, challenge, is_wanted, verify};
use crate::console::gate::Visit;
use crate::console::{Fault, Reply};

const MOST_KEYS: usize = 10;
const LONGEST_LABEL: usize = 60;

/// The script sends the form up to three times: for a challenge to a passkey that the person has,
/// for the options of the new one, and with the new one.
pub(in crate::console) async fn add(visit: Visit) -> Reply {
    let label = visit.field("label").unwrap_or("Passkey");
    let label = visit.host.kernel.secrets().scrubber().text(label).into_owned();
    if label.chars().count() > LONGEST_LABEL {
        return Err(Fault::invalid(format!(
            "A passkey's name can have {LONGEST_LABEL} characters at most."
        )));
    }
    let keyring = Keyring::of(&visit.host, visit.person.name()).await?;
    if keyring.keys.len() >= MOST_KEYS {
        return Err(Fault::invalid(format!("You have {MOST_KEYS} passkeys. Remove one first.")));
    }
    let signed = json!({"add_passkey": label});
    let making = Purpose::new(&visit.person, "make", signed.clone());
    if !is_wanted(&visit) {
        return finish(&visit, keyring, &making, label).await;
    }
    let vouching = Purpose::new(&visit.person, "vouch", signed);
    let proof = match (keyring.keys.is_empty(), visit.field("signature")) {
        (true, _) => Value::Null,
        (false, None) => return challenge(&visit, &vouching).await,
        (false, Some(_)) => verify(&visit, &vouching).await?,
    };

    let (party, handle) = (Party::of(&visit)?, keyring.handle(&visit.host));
    let mut user = PublicKeyCredentialUserEntity::from(&handle);
    // The name is only what the authenticator lists it as, so one that WebAuthn refuses can go.
    if let Ok(name) = Username::try_from(visit.person.name()) {
        user.name = name;
    }
    let mut options =
        PublicKeyCredentialCreationOptions::passkey(&party.id, user, keyring.descriptors());
    // The host always names the keys, and checks that the person was verified, so any will do.
    options.authenticator_selection.resident_key = ResidentKeyRequirement::Preferred;
    options.extensions.cred_protect = CredProtect::None;
    let (server, client) = options.start_ceremony().map_err(refused)?;
    making.keep(&visit, server.encode().map_err(refused)?, proof).await?;
    Ok(Json(json!({"origin": party.origin, "create": client})).into_response())
}

async fn finish(visit: &Visit, mut keyring: Keyring, making: &Purpose, label: String) -> Reply {
    let unscripted = || Fault::invalid("Adding a passkey needs scripts turned on.");
    let sent = visit.field("registration").ok_or_else(unscripted)?;
    let (party, ceremony) = (Party::of(visit)?, making.take(visit).await?);
    // The keys may have changed since this began, as if a thief had begun before the owner's first.
    let is_vouched = keyring.keys.iter().any(|key| ceremony.proof["credential"] == key.id);
    if !is_vouched && !keyring.keys.is_empty() {
        return Err(refused("none of your passkeys has signed for it"));
    }
    let response =
        Registration::from_json_custom(sent.as_bytes()).map_err(|_| refused("it is malformed"))?;
    let options = RegistrationVerificationOptions::<&str, &str> {
        allowed_origins: &[party.origin.as_str()],
        error_on_unsolicited_extensions: false,
        ..Default::default()
    };
    let state = RegistrationServerState::<32>::decode(&ceremony.state).map_err(refused)?;
    let made = state.verify(&party.id, &response, &options).map_err(refused)?;
    let (Ok(transports), Ok(public_key), Ok(state)) =
        (made.transports().encode(), made.static_state().encode(), made.dynamic_state().encode());
    let (id, added_at) = (BASE64_URL_SAFE_NO_PAD.encode(made.id()), visit.store().now());
    if keyring.keys.iter().any(|key| key.id == id) {
        return Err(refused("you have that passkey already"));
    }
    let key = Passkey { id, label, added_at, used_at: None, transports, public_key, state };
    let event = keyring.event(Kind::PasskeyAdded, &key, Some(&visit.person), &ceremony.proof);
    keyring.keys.push(key);
    keyring.save_or_conflict(&visit.host, vec![event]).await?;
    Ok(visit.site.redirect("/account"))
}
