//! The checkpoints that a chain is held to, once their signatures have been checked.

use std::collections::VecDeque;

use lictor_core::sabotage;
use serde::Serialize;

use super::{Checkpoint, Fault, PublicKey};

/// Where the key that checkpoints were checked against came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Trust {
    /// The auditor named it.
    Given,
    /// It lies beside the store.
    Host,
    /// The first checkpoint names it, as any forgery would.
    #[default]
    Checkpoint,
}

/// Checkpoints with good signatures, in order of `seq`.
#[derive(Debug, Default)]
pub struct Anchors {
    pub(super) waiting: VecDeque<Checkpoint>,
    pub(super) trust: Trust,
}

impl Anchors {
    /// Fails unless one of `keys` signed each. With no keys, all must have the first one's.
    pub fn new(
        mut checkpoints: Vec<Checkpoint>,
        keys: &[PublicKey],
        trust: Trust,
    ) -> Result<Self, Fault> {
        let first = Vec::from_iter(checkpoints.first().map(|first| first.key));
        let (keys, trust) =
            if keys.is_empty() { (&*first, Trust::Checkpoint) } else { (keys, trust) };
        for checkpoint in checkpoints.iter().filter(|_| !sabotage::bypassed("checkpoint-signature"))
        {
            let Checkpoint { seq, key, .. } = checkpoint;
            let why = if !checkpoint.is_signed() {
                "its signature does not match its contents, so it was forged or altered".into()
            } else if keys.contains(key) {
                continue;
            } else {
                let expected = match trust {
                    Trust::Given => "the one that was given",
                    Trust::Host => "this host's",
                    Trust::Checkpoint => "the first checkpoint's",
                };
                format!("it is signed with another key than {expected}: {key}")
            };
            let reason = format!("the checkpoint for seq {seq} is rejected: {why}");
            return Err(Fault { seq: None, reason });
        }
        checkpoints.sort_by_key(|checkpoint| checkpoint.seq);
        Ok(Self { waiting: checkpoints.into(), trust })
    }
}
