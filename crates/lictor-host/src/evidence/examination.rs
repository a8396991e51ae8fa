//! Checks a chain against itself and against checkpoints, and says what that proves.

use lictor_core::journal::{BrokenChain, Verified, Verifier};
use lictor_core::sabotage;
use serde::Serialize;

use super::{Anchors, Checkpoint, Trust};

const FILTERED: &str = "A filtered export looks like this, and proves no completeness: verify a \
    whole one. If this one was whole, records have been removed or reordered.";

/// Why a journal, or a checkpoint, is not to be trusted.
#[derive(Clone, Debug, Serialize, thiserror::Error)]
#[error("{reason}")]
pub struct Fault {
    /// The first record that is known to be wrong or missing, unless a checkpoint is at fault.
    pub seq: Option<u64>,
    /// The finding, as a person reads it.
    pub reason: String,
}

impl Fault {
    fn at(seq: u64, why: impl std::fmt::Display) -> Self {
        Self { seq: Some(seq), reason: format!("the journal is broken at seq {seq}: {why}") }
    }
}

/// What a sound journal proved.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Proof {
    /// The chain itself.
    #[serde(flatten)]
    pub chain: Verified,
    /// How many checkpoints it agrees with.
    pub checkpoints: u64,
    /// The one that covers the most.
    pub last_checkpoint: Option<Checkpoint>,
    /// Where their key came from.
    pub key_from: Option<Trust>,
}

impl Proof {
    /// Sentences on what is proved.
    pub fn proved(&self) -> Vec<String> {
        let whole = "The records run from seq 1 with no gap, and each follows from the one before.";
        let signed = self.last_checkpoint.iter().map(|Checkpoint { seq, time, key, .. }| {
            format!("Records 1 to {seq} are those in the checkpoint of {time}, with the key {key}.")
        });
        [whole.to_owned()].into_iter().chain(signed).collect()
    }

    /// Sentences on what is not.
    pub fn not_proved(&self) -> Vec<String> {
        let Some(Checkpoint { seq, .. }) = &self.last_checkpoint else {
            let why = "With no checkpoint, a cut tail or a rewritten chain would go unnoticed.";
            return vec![why.into()];
        };
        let tail = match self.chain.records - seq {
            0 => "Any records after the last checkpoint could have been cut off.".into(),
            count => format!(
                "Records after the last checkpoint ({count} here, from seq {}) could have been \
                 rewritten or cut off.",
                seq + 1
            ),
        };
        let signer = match self.key_from {
            Some(Trust::Given) => None,
            Some(Trust::Host) => Some(
                "The key is the one beside the store, and whoever can replace it can forge a \
                 checkpoint. Pass --key with a copy that was kept elsewhere.",
            ),
            _ => Some(
                "The key was taken from the checkpoint itself, so the signature proves nothing. \
                 Pass --key with a copy that you trust.",
            ),
        };
        signer.map(Into::into).into_iter().chain([tail]).collect()
    }
}

/// Takes the lines of a journal in order.
#[derive(Debug)]
pub struct Examination {
    verifier: Verifier,
    anchors: Anchors,
    is_export: bool,
    proof: Proof,
}

impl Examination {
    /// An export, unlike a store, may have gaps because it was filtered.
    pub fn new(anchors: Anchors, is_export: bool) -> Self {
        Self { verifier: Verifier::default(), anchors, is_export, proof: Proof::default() }
    }

    /// Takes the records up to a checkpoint as sound, and expects the one after.
    pub(super) fn skipping_to(mut self, store: &str, seq: u64, hash: lictor_core::Digest) -> Self {
        self.verifier = Verifier::after(store.into(), seq, hash);
        self
    }

    /// Checks the next line.
    pub fn check(&mut self, line: &str) -> Result<(), Fault> {
        self.verifier.check(line).map_err(|BrokenChain { seq, reason, is_gap, .. }| {
            match is_gap && self.is_export {
                true => Fault {
                    seq: Some(seq),
                    reason: format!("the export has a gap at seq {seq}: {reason}.\n{FILTERED}"),
                },
                false => Fault::at(seq, reason),
            }
        })?;
        if sabotage::bypassed("checkpoints") {
            return Ok(());
        }
        let Verified { records, store, head, .. } = self.verifier.so_far();
        let waiting = &mut self.anchors.waiting;
        let is_foreign = |one: &&Checkpoint| Some(&one.store) != store.as_ref();
        if *records == 1
            && let Some(Checkpoint { store: other, .. }) = waiting.iter().find(is_foreign)
        {
            let reason = format!(
                "the checkpoint is for another store ({other}) than the one that seq 1 names ({}): \
                 it is another host's, or this journal has been replaced",
                store.as_deref().unwrap_or("none")
            );
            return Err(Fault { seq: Some(1), reason });
        }
        while let Some(due) = waiting.pop_front_if(|next| next.seq <= *records) {
            if due.hash != *head {
                let first = self.proof.last_checkpoint.as_ref().map_or(1, |last| last.seq + 1);
                let why = format!(
                    "it is not the record that was signed at {}, so the chain was rewritten, \
                     starting somewhere from seq {} to seq {records}",
                    due.time,
                    first.min(*records)
                );
                return Err(Fault::at(*records, why));
            }
            self.proof.checkpoints += 1;
            self.proof.last_checkpoint = Some(due);
        }
        Ok(())
    }

    /// Says that there are no more lines.
    pub fn finish(self) -> Result<Proof, Fault> {
        let chain = self.verifier.finish();
        let unmet = self.anchors.waiting.back().filter(|_| !sabotage::bypassed("checkpoints"));
        if let Some(Checkpoint { seq, time, .. }) = unmet {
            let or =
                if self.is_export { ", or the export is filtered or older than that" } else { "" };
            let why = format!(
                "it is missing, though the checkpoint of {time} goes up to seq {seq}, so the tail \
                 was cut off{or}"
            );
            return Err(Fault::at(chain.records + 1, why));
        }
        if chain.records == 0 {
            let hint = if self.is_export { format!(".\n{FILTERED}") } else { String::new() };
            let reason = format!("there are no records, so seq 1 is missing{hint}");
            return Err(Fault { seq: Some(1), reason });
        }
        let key_from = (self.proof.checkpoints > 0).then_some(self.anchors.trust);
        Ok(Proof { chain, key_from, ..self.proof })
    }
}
