//! The host's own signing keys. They lie beside the store and not in it, so that a copy of the store
//! forges nothing.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lictor_core::{DigestKey, Secrets};
use tokio::sync::OnceCell;

use crate::HostError;
use crate::config::disk;
use crate::store::Common;

/// One secret in the state directory, made at first use, from which each purpose has its own key.
#[derive(Clone)]
pub(crate) struct Keys {
    file: PathBuf,
    secrets: Secrets,
    /// Set if other replicas must have the same.
    common: Option<Common>,
    root: Arc<OnceCell<DigestKey>>,
}

impl Keys {
    pub(crate) fn new(state_dir: &Path, secrets: &Secrets, common: Option<Common>) -> Self {
        Self { file: file(state_dir), secrets: secrets.clone(), common, root: Arc::default() }
    }

    pub(crate) fn exist(&self) -> bool {
        disk::is_present(&self.file)
    }

    pub(crate) async fn derive(&self, purpose: &'static str) -> Result<[u8; 32], HostError> {
        let root = self.root.get_or_try_init(|| self.load()).await?;
        Ok(*root.digester(purpose).finish().as_bytes())
    }

    async fn load(&self) -> Result<DigestKey, HostError> {
        if let Some(common) = &self.common {
            common.agree_on_signing_key(&self.file).await?;
        }
        let file = self.file.clone();
        let read =
            tokio::task::spawn_blocking(move || make(&file).and_then(|()| disk::read(&file)));
        let fault = |why: &dyn std::fmt::Display| {
            HostError::System(format!("cannot use the key {}: {why}", self.file.display()))
        };
        let text = read.await.map_err(io::Error::other).flatten().map_err(|why| fault(&why))?;
        let mut root = [0; 32];
        hex::decode_to_slice(text.trim_ascii(), &mut root)
            .map_err(|_| fault(&"it is not 64 hexadecimal digits; restore it from a backup"))?;
        self.secrets.hide("the signing key", text.trim_ascii());
        Ok(DigestKey::new(&root))
    }
}

pub(crate) fn file(state_dir: &Path) -> PathBuf {
    state_dir.join("signing.key")
}

/// Writes a random key, unless there is one.
pub(crate) fn make(file: &Path) -> io::Result<()> {
    if disk::is_present(file) {
        return Ok(());
    }
    disk::create_private_once(file, (hex::encode(lictor_core::random::<32>()) + "\n").as_bytes())
}
