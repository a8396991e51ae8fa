//! The erasable part of a record.

use std::cell::RefCell;
use std::sync::Arc;

use serde::Serialize;

use crate::{Digest, json, random};

/// Resources, arguments, results and free text: JSON with a random salt, and its SHA-256.
#[derive(Clone, Debug)]
pub struct Payload {
    /// Shared, since a change is kept until the store has taken it.
    text: Arc<String>,
    hash: Digest,
}

impl Payload {
    /// Salts and hashes `fields`, which are an object that has been scrubbed already.
    pub fn seal(fields: &impl Serialize) -> Self {
        #[derive(Serialize)]
        struct Salted<T> {
            salt: String,
            #[serde(flatten)]
            fields: T,
        }
        let text = json::text(&Salted { salt: hex::encode(salt()), fields });
        Self { hash: Digest::of(&text), text: text.into() }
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

/// Drawn from the system some at a time, since every call needs two.
fn salt() -> [u8; 16] {
    thread_local!(static UNUSED: RefCell<Vec<[u8; 16]>> = const { RefCell::new(Vec::new()) });
    let take = |unused: &RefCell<Vec<[u8; 16]>>| {
        let mut unused = unused.borrow_mut();
        if unused.is_empty() {
            unused.extend(random::<512>().as_chunks().0);
        }
        unused.pop()
    };
    UNUSED.try_with(take).ok().flatten().unwrap_or_else(random)
}
