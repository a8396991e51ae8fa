//! The erasable part of a record.

use serde::Serialize;

use crate::{Digest, random};

/// Resources, arguments, results and free text: JSON with a random salt, and its SHA-256.
#[derive(Clone, Debug)]
pub struct Payload {
    text: String,
    hash: Digest,
}

impl Payload {
    /// Salts and hashes `fields`, which are an object that has been scrubbed already.
    pub fn seal(fields: &serde_json::Value) -> Self {
        #[derive(Serialize)]
        struct Salted<'a> {
            salt: String,
            #[serde(flatten)]
            fields: Option<&'a serde_json::Map<String, serde_json::Value>>,
        }
        let salted = Salted { salt: hex::encode(random::<16>()), fields: fields.as_object() };
        // JSON values with string keys always serialise.
        let text = serde_json::to_string(&salted).unwrap_or_default();
        Self { hash: Digest::of(&text), text }
    }

    /// The JSON text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// What the chain names it by.
    pub fn hash(&self) -> Digest {
        self.hash
    }
}
