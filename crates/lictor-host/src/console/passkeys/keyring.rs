//! One person's passkeys, kept as one item so that each change is checked against all of them.

use axum::http::StatusCode;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use lictor_core::journal::{Kind, Payload};
use lictor_core::store::{Edit, Event, Expected, Item, ItemFilter, Shelf, StoreError};
use lictor_core::{Authentication, Digest, Person, Timestamp};
use lictor_layers::parts::Insides;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use webauthn_rp::bin::Decode;
use webauthn_rp::request::PublicKeyCredentialDescriptor;
use webauthn_rp::request::register::UserHandle;
use webauthn_rp::response::{AuthTransports, CredentialId};

use crate::Host;
use crate::console::Fault;

const KEYRINGS: Shelf = Shelf("passkeys");
const MOST_LISTED: u32 = 1000;

pub(in crate::console) struct Keyring {
    pub(in crate::console) person: String,
    pub(in crate::console) keys: Vec<Passkey>,
    as_read: Expected,
}

/// The byte strings are in `webauthn_rp`'s own encodings.
#[derive(Deserialize, Serialize)]
pub(in crate::console) struct Passkey {
    /// The credential's id, in base64url.
    pub(in crate::console) id: String,
    pub(in crate::console) label: String,
    pub(in crate::console) added_at: Timestamp,
    pub(in crate::console) used_at: Option<Timestamp>,
    pub(super) transports: u8,
    pub(super) public_key: Vec<u8>,
    /// The signature counter, and the flags that may change.
    pub(super) state: [u8; 7],
}

impl Keyring {
    pub(in crate::console) async fn of(host: &Host, person: &str) -> Result<Self, StoreError> {
        let insides = Insides(&host.kernel);
        match insides.wait(insides.store().item(KEYRINGS, person.to_owned())).await? {
            Some(item) => Self::stored(item),
            None => {
                Ok(Self { person: person.to_owned(), keys: Vec::new(), as_read: Expected::Nothing })
            }
        }
    }

    /// Those of the first thousand people who have any.
    pub(in crate::console) async fn all(host: &Host) -> Result<Vec<Self>, StoreError> {
        let (insides, filter) =
            (Insides(&host.kernel), ItemFilter { limit: MOST_LISTED, ..ItemFilter::on(KEYRINGS) });
        insides
            .wait(insides.store().items(filter))
            .await?
            .items
            .into_iter()
            .map(Self::stored)
            .collect()
    }

    /// One that cannot be read is an error, never an empty one, to which a token could add.
    fn stored(item: Item) -> Result<Self, StoreError> {
        let keys = serde_json::from_value(item.value).map_err(StoreError::new)?;
        Ok(Self { person: item.key, keys, as_read: Expected::Version(item.version) })
    }

    /// Says whether it was still as it had been read.
    pub(super) async fn save(self, host: &Host, mut edits: Vec<Edit>) -> Result<bool, StoreError> {
        edits.push(match self.keys.is_empty() {
            true => Edit::Remove(KEYRINGS, self.person, self.as_read),
            false => Edit::Put(KEYRINGS, Item::new(self.person, json!(self.keys)), self.as_read),
        });
        let insides = Insides(&host.kernel);
        insides.wait(insides.store().edit(edits)).await
    }

    pub(super) async fn save_or_conflict(self, host: &Host, edits: Vec<Edit>) -> Result<(), Fault> {
        let conflict = || {
            Fault::new(StatusCode::CONFLICT, "Your passkeys were just used elsewhere. Try again.")
        };
        self.save(host, edits).await?.then_some(()).ok_or_else(conflict)
    }

    /// The record of a change to one key. `proof` is the signature that allowed it, or null.
    pub(super) fn event(
        &self,
        kind: Kind,
        key: &Passkey,
        by: Option<&Person>,
        proof: &Value,
    ) -> Edit {
        let signed = |by: &Person| {
            if proof.is_null() { by.authentication() } else { Authentication::Passkey }
        };
        let fields = json!({
            "owner": self.person,
            "label": key.label,
            "credential": key.id,
            "public_key": BASE64_URL_SAFE_NO_PAD.encode(&key.public_key),
            "proof": proof,
        });
        Edit::Record(Event {
            kind,
            person: by.map(|by| by.name().to_owned()),
            authentication: by.map(signed),
            payload: Some(Payload::seal(&fields)),
            ..Event::default()
        })
    }

    /// Differs for each store, so that two hosts on localhost do not replace each other's passkeys.
    pub(super) fn handle(&self, host: &Host) -> UserHandle<32> {
        let about = json!([Insides(&host.kernel).store().id(), self.person]);
        let Ok(handle) = UserHandle::decode(*Digest::of(about.to_string()).as_bytes());
        handle
    }

    pub(super) fn descriptors(&self) -> Vec<PublicKeyCredentialDescriptor<Vec<u8>>> {
        let describe = |key: &Passkey| {
            let id = CredentialId::<Vec<u8>>::decode(BASE64_URL_SAFE_NO_PAD.decode(&key.id).ok()?)
                .ok()?;
            Some(PublicKeyCredentialDescriptor {
                id,
                transports: AuthTransports::decode(key.transports).ok()?,
            })
        };
        self.keys.iter().filter_map(describe).collect()
    }
}
