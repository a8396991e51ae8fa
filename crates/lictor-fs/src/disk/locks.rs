//! Keeps one workspace's changes out of each other's way.

use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::sync::{Mutex, PoisonError, RwLock};

/// The locks guard no data, so one that a panic has poisoned is as good as any.
#[derive(Default)]
pub(crate) struct Locks {
    layout: RwLock<()>,
    files: [Mutex<()>; 32],
    hasher: RandomState,
}

impl Locks {
    /// Held while one file is replaced: nothing else replaces it, or moves its directory.
    pub(crate) fn file(&self, real: &Path) -> impl Sized {
        let stripe = self.hasher.hash_one(real) as usize % self.files.len();
        let file = self.files[stripe].lock().unwrap_or_else(PoisonError::into_inner);
        (file, self.layout.read().unwrap_or_else(PoisonError::into_inner))
    }

    /// Held for a move or a delete: nothing enters the tree between its last check and the act.
    pub(crate) fn layout(&self) -> impl Sized {
        self.layout.write().unwrap_or_else(PoisonError::into_inner)
    }
}
