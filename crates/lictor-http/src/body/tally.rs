//! What the journal keeps of a body that it does not keep.

use lictor_core::Digest;
use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};

/// The hash and size of the bytes seen so far.
#[derive(Default)]
pub(crate) struct Tally {
    hash: Sha256,
    size: u64,
}

impl Tally {
    pub(crate) fn of(bytes: &[u8]) -> Self {
        let mut tally = Self::default();
        tally.add(bytes);
        tally
    }

    pub(crate) fn add(&mut self, bytes: &[u8]) {
        self.hash.update(bytes);
        self.size += bytes.len() as u64;
    }

    pub(crate) fn to_json(&self) -> Value {
        let hash: [u8; 32] = self.hash.clone().finalize().into();
        json!({"sha256": Digest::from(hash), "size": self.size})
    }
}
