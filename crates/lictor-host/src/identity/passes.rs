//! Tokens for the programs of runs. Only this process knows one, and only while its program runs.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use lictor_core::{Digest, Secrets, random, sabotage};
use lictor_policy::Caller;

use super::Identities;

const PREFIX: &str = "lictor-loop-";

/// Whom each token was issued to, by its hash. Clones share them.
#[derive(Clone, Default)]
pub(crate) struct Passes(Arc<Mutex<HashMap<Digest, Caller>>>);

/// A token that admits its holder until this is dropped.
pub(crate) struct Pass {
    pub(crate) token: String,
    passes: Passes,
}

impl Passes {
    pub(crate) fn issue(&self, caller: Caller, secrets: &Secrets) -> Pass {
        let token = format!("{PREFIX}{}", hex::encode(random::<32>()));
        secrets.hide_tokens_like(PREFIX, token.len());
        self.all().insert(Digest::of(&token), caller);
        Pass { token, passes: self.clone() }
    }

    /// The token's agent as it is configured now, in its run.
    pub(super) fn holder(&self, token: &str, identities: &Identities) -> Option<Caller> {
        let issued =
            token.starts_with(PREFIX).then(|| self.all().get(&Digest::of(token)).cloned())??;
        Some(issued.run().into_iter().fold(identities.agent(issued.agent())?, Caller::in_run))
    }

    fn all(&self) -> MutexGuard<'_, HashMap<Digest, Caller>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Pass {
    fn drop(&mut self) {
        if !sabotage::bypassed("program-token") {
            self.passes.all().remove(&Digest::of(&self.token));
        }
    }
}
