//! A signed statement of where a store's chain had got to. docs/evidence.md fixes its format.

use std::fmt;
use std::str::FromStr;

use lictor_core::{Digest, Timestamp};
use ring::signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The first line of what is signed, so that no other message can pass for a checkpoint.
const FORMAT: &str = "lictor-checkpoint-1";

/// An Ed25519 public key, shown as lowercase hex.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PublicKey(Digest);

impl PublicKey {
    pub(super) fn of(pair: &Ed25519KeyPair) -> Self {
        Self(<[u8; 32]>::try_from(pair.public_key().as_ref()).unwrap_or_default().into())
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for PublicKey {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let fix = "a key is 64 hexadecimal digits, as `lictor audit key` prints it";
        text.trim_start_matches('\u{feff}').trim().parse().map(Self).map_err(|_| fix)
    }
}

/// The host's signed word that the record `seq` of this store had this hash.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Checkpoint {
    /// Always `lictor-checkpoint-1`.
    format: String,
    /// The store's id.
    pub store: String,
    /// The last record that it covers.
    pub seq: u64,
    /// That record's hash.
    #[schemars(with = "String")]
    pub hash: Digest,
    /// When it was signed, by the host's clock.
    pub time: String,
    /// The signer's Ed25519 public key, in hex.
    #[schemars(with = "String")]
    pub key: PublicKey,
    /// In hex, over the fields above, each followed by a line feed.
    signature: String,
}

impl Checkpoint {
    pub(super) fn sign(
        pair: &Ed25519KeyPair,
        store: &str,
        seq: u64,
        hash: Digest,
        now: Timestamp,
    ) -> Self {
        let (format, store, time) = (FORMAT.into(), store.into(), format!("{now:.3}"));
        let (key, signature) = (PublicKey::of(pair), String::new());
        let unsigned = Self { format, store, seq, hash, time, key, signature };
        Self { signature: hex::encode(pair.sign(unsigned.message().as_bytes())), ..unsigned }
    }

    /// Whether the key that it names signed it. That says nothing of whose key that is.
    pub(super) fn is_signed(&self) -> bool {
        let key = UnparsedPublicKey::new(&ED25519, self.key.0.as_bytes());
        let holds = |signature: Vec<u8>| key.verify(self.message().as_bytes(), &signature).is_ok();
        self.format == FORMAT && hex::decode(&self.signature).is_ok_and(holds)
    }

    fn message(&self) -> String {
        let Self { format, store, seq, hash, time, key, .. } = self;
        format!("{format}\n{store}\n{seq}\n{hash}\n{time}\n{key}\n")
    }
}

/// One line of JSON.
impl fmt::Display for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}
