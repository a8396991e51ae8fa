//! The directories that exist for one run.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::wire::{Kind, Plan};

/// A scratch directory on disk that holds more entries than this is over its limit.
const MAX_ENTRIES: usize = 1_000_000;

pub(super) struct Scratch {
    pub(super) home: PathBuf,
    pub(super) tmp: PathBuf,
    pub(super) files: PathBuf,
    /// Set when it is on the host's disk, where it must be measured and removed.
    on_disk: Option<PathBuf>,
}

impl Scratch {
    pub(super) fn make(plan: &Plan) -> io::Result<Self> {
        let place = Path::new(&plan.walls.scratch);
        let (root, tmp, on_disk) = if plan.walls.kind == Kind::Namespaces {
            let own = Path::new("/tmp");
            let shared = plan.walls.entries.iter().any(|entry| own.starts_with(entry.path()));
            (place.to_owned(), if shared { place.join("tmp") } else { own.into() }, None)
        } else {
            let mut builder = tempfile::Builder::new();
            builder.prefix("lictor-run-").permissions(Permissions::from_mode(0o700));
            let root = builder.tempdir_in(place.canonicalize()?)?.keep();
            (root.clone(), root.join("tmp"), Some(root))
        };
        let scratch = Self { home: root.join("home"), files: root.join("files"), tmp, on_disk };
        for directory in [&scratch.home, &scratch.tmp, &scratch.files] {
            fs::create_dir_all(directory)?;
        }
        for file in &plan.files {
            let path = scratch.files.join(&file.name);
            fs::write(&path, &file.content)?;
            fs::set_permissions(&path, Permissions::from_mode(0o444))?;
        }
        if !plan.walls.git_ignore.is_empty() {
            fs::create_dir_all(scratch.home.join(".config/git"))?;
            fs::write(scratch.home.join(".config/git/ignore"), &plan.walls.git_ignore)?;
        }
        Ok(scratch)
    }

    /// Always false for mounts, which the kernel keeps to their size.
    pub(super) fn exceeds(&self, limit: u64) -> bool {
        let (mut bytes, mut entries) = (0, 0);
        self.walk(|_, found| {
            (bytes, entries) = (bytes + found.blocks() * 512, entries + 1);
            bytes <= limit && entries <= MAX_ENTRIES
        });
        bytes > limit || entries > MAX_ENTRIES
    }

    /// Visits a directory before what is in it, for as long as `visit` says to go on.
    fn walk(&self, mut visit: impl FnMut(&Path, &fs::Metadata) -> bool) {
        let mut pending = Vec::from_iter(self.on_disk.clone());
        while let Some(path) = pending.pop() {
            let Ok(found) = path.symlink_metadata() else { continue };
            if !visit(&path, &found) {
                return;
            }
            if found.is_dir() {
                pending.extend(
                    path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()),
                );
            }
        }
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if let Some(root) = &self.on_disk
            && fs::remove_dir_all(root).is_err()
        {
            // Some tools leave read-only directories. No process is left to swap one for a link.
            self.walk(|path, found| {
                if found.is_dir() {
                    let _ = fs::set_permissions(path, Permissions::from_mode(0o700));
                }
                true
            });
            let _ = fs::remove_dir_all(root);
        }
    }
}
