//! Signed quotes. The gate keeps each one, so an agent never has to carry it back.

use std::time::Duration;

use lictor::Timestamp;
use ring::signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::delivery::Terms;
use crate::request::Request;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Quote {
    #[serde(flatten)]
    pub(crate) signed: Signed,
    /// Ed25519, over the RFC 8785 form of the other fields.
    signature: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Signed {
    pub(crate) number: u32,
    request_id: String,
    kitchen: String,
    #[serde(flatten)]
    pub(crate) terms: Terms,
    pub(crate) expires_at: Timestamp,
    public_key: String,
}

pub(crate) struct Notary {
    key: Ed25519KeyPair,
    quote_lasts: Duration,
}

impl Notary {
    pub(crate) fn new(seed: &[u8; 32], quote_lasts: Duration) -> Result<Self, Error> {
        let key = Ed25519KeyPair::from_seed_unchecked(seed);
        let key =
            key.map_err(|why| Error::System(format!("cannot make the quotes' key: {why}")))?;
        Ok(Self { key, quote_lasts })
    }

    pub(crate) fn quote(&self, request: &Request, terms: Terms, now: Timestamp) -> Quote {
        let signed = Signed {
            number: request.quotes_given,
            request_id: request.id.clone(),
            kitchen: request.kitchen.clone(),
            terms,
            expires_at: now.checked_add(self.quote_lasts).unwrap_or(now),
            public_key: hex::encode(self.key.public_key()),
        };
        Quote { signature: hex::encode(self.key.sign(&signed.bytes())), signed }
    }

    /// Whether this gate gave this very quote, for this request.
    pub(crate) fn gave(&self, Quote { signed, signature }: &Quote, request: &Request) -> bool {
        let key = UnparsedPublicKey::new(&ED25519, self.key.public_key());
        (&signed.request_id, &signed.kitchen) == (&request.id, &request.kitchen)
            && hex::decode(signature).is_ok_and(|bytes| key.verify(&signed.bytes(), &bytes).is_ok())
    }
}

impl Signed {
    #[expect(clippy::expect_used, reason = "it holds only text, small integers and a boolean")]
    fn bytes(&self) -> Vec<u8> {
        serde_json_canonicalizer::to_vec(self).expect("a quote is JSON")
    }
}
