//! Signs the chain, unless it is broken or contradicts what was signed before.
//!
//! What was signed before is kept beside the key, since the store is what may have been changed.

use std::io;
use std::path::{Path, PathBuf};

use lictor_core::store::{Search, StoreError};
use lictor_core::{Digest, sabotage};
use lictor_layers::parts::Insides;
use ring::signature::Ed25519KeyPair;

use super::{Anchors, Checkpoint, Examination, Fault, PublicKey, Selection, Trust};
use super::{excerpt, shelter};
use crate::config::disk;
use crate::{Host, HostError};

/// Why nothing was signed.
#[derive(Debug, thiserror::Error)]
pub enum NotaryError {
    /// The chain does not deserve it.
    #[error("nothing was signed, since {0}")]
    Refused(String),
    /// The key, the store or a file cannot be used.
    #[error("{0}")]
    Unable(String),
}

impl From<StoreError> for NotaryError {
    fn from(error: StoreError) -> Self {
        Self::Unable(format!("the store is unavailable: {error}"))
    }
}

/// How much of the chain is checked before it is signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Thoroughness {
    /// All of it.
    Whole,
    /// The last checkpoint's record and those after it. An earlier one that was edited still fails
    /// every verification, whatever is signed now.
    SinceLast,
}

/// A host's signer of checkpoints.
pub struct Notary {
    host: Host,
    pair: Ed25519KeyPair,
}

impl Notary {
    /// Reads the host's key, or makes it.
    pub async fn of(host: &Host) -> Result<Self, HostError> {
        let pair = Ed25519KeyPair::from_seed_unchecked(&host.key("checkpoints").await?);
        let pair = pair.map_err(|error| HostError::System(error.to_string()))?;
        Ok(Self { host: host.clone(), pair })
    }

    /// As [`Self::of`], but nothing where there is no key, as beside a copy of a store.
    pub async fn existing(host: &Host) -> Result<Option<Self>, HostError> {
        if host.keys.exist() { Self::of(host).await.map(Some) } else { Ok(None) }
    }

    /// The key that its checkpoints are checked with.
    pub fn key(&self) -> PublicKey {
        PublicKey::of(&self.pair)
    }

    /// Signs the chain as it stands. `progress` is told how far it has read, and of how many.
    pub async fn sign(
        &self,
        thoroughness: Thoroughness,
        progress: impl FnMut(u64, u64),
    ) -> Result<Checkpoint, NotaryError> {
        self.sign_into(None, thoroughness, progress).await
    }

    /// Signs the chain, and adds that to `file` unless it ends with the same record's already.
    pub(super) async fn deposit(&self, file: &Path) -> Result<Checkpoint, NotaryError> {
        self.sign_into(Some(file), Thoroughness::SinceLast, |_, _| ()).await
    }

    async fn sign_into(
        &self,
        deposit: Option<&Path>,
        thoroughness: Thoroughness,
        progress: impl FnMut(u64, u64),
    ) -> Result<Checkpoint, NotaryError> {
        let settings = self.host.current().audit.clone();
        let memory = settings.state_dir.join("last-checkpoint.json");
        let _turn = on_disk(&settings.state_dir.join("checkpoint.lock"), shelter::lock).await?;
        let mut earlier = Vec::new();
        for file in [Some(memory.clone()), settings.checkpoint_file].into_iter().flatten() {
            earlier.extend(on_disk(&file, shelter::last).await?.map(|last| (file, last)));
        }
        let (seq, hash) = self.examine(&earlier, thoroughness, progress).await?;
        let store = Insides(&self.host.kernel).store();
        let checkpoint = Checkpoint::sign(&self.pair, store.id(), seq, hash, store.now());

        let line = format!("{checkpoint}\n");
        on_disk(&memory, move |path| disk::replace_private(path, line.as_bytes())).await?;
        let has_it = |file: &Path| earlier.iter().any(|(own, last)| own == file && last.seq == seq);
        if let Some(file) = deposit.filter(|file| !has_it(file)) {
            let copy = checkpoint.clone();
            on_disk(file, move |path| shelter::append(path, &copy)).await?;
        }
        Ok(checkpoint)
    }

    /// The chain's last `seq` and hash, if it is sound and holds what was signed.
    async fn examine(
        &self,
        earlier: &[(PathBuf, Checkpoint)],
        thoroughness: Thoroughness,
        mut progress: impl FnMut(u64, u64),
    ) -> Result<(u64, Digest), NotaryError> {
        let earlier = if sabotage::bypassed("last-checkpoint") { &[] } else { earlier };
        let refused = |fault| refusal(&fault, earlier);
        let checkpoints = Vec::from_iter(earlier.iter().map(|(_, last)| last.clone()));
        let oldest = checkpoints.iter().map(|last| last.seq).min();
        let anchors = Anchors::new(checkpoints, &[self.key()], Trust::Host).map_err(refused)?;
        let mut examination = Examination::new(anchors, false);
        let mut selection = Selection::default();
        let insides = Insides(&self.host.kernel);
        if let Some(seq @ 2..) = oldest.filter(|_| thoroughness == Thoroughness::SinceLast) {
            // The signed record is checked afresh, and its hash vouches for this one's.
            let after = i64::try_from(seq - 2).ok();
            let search = insides.store().search(Search { after, limit: 1, ..Search::default() });
            if let Some(before) = insides.wait(search).await?.items.first() {
                examination = examination.skipping_to(insides.store().id(), seq - 1, before.hash);
                selection.after = seq - 1;
            }
        }
        loop {
            let page = excerpt(&self.host, &selection).await?;
            page.records.iter().try_for_each(|line| examination.check(line)).map_err(refused)?;
            progress(page.next.unwrap_or(page.end), page.end);
            if !selection.advance(&page) {
                let chain = examination.finish().map_err(refused)?.chain;
                return Ok((chain.records, chain.head));
            }
        }
    }
}

fn refusal(fault: &Fault, earlier: &[(PathBuf, Checkpoint)]) -> NotaryError {
    let files = Vec::from_iter(earlier.iter().map(|(file, _)| file.display().to_string()));
    NotaryError::Refused(match files.is_empty() {
        true => fault.to_string(),
        false => format!(
            "{fault}. If the store or the key was restored or replaced on purpose, move aside {}",
            files.join(" and ")
        ),
    })
}

async fn on_disk<T: Send + 'static>(
    path: &Path,
    work: impl FnOnce(&Path) -> io::Result<T> + Send + 'static,
) -> Result<T, NotaryError> {
    let own = path.to_owned();
    let done = tokio::task::spawn_blocking(move || work(&own)).await.map_err(io::Error::other);
    let unable = |error| NotaryError::Unable(format!("cannot use {}: {error}", path.display()));
    done.flatten().map_err(unable)
}
