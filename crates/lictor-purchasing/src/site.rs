//! The gate's directory.
#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "the gate's files")]

use std::fs::DirBuilder;
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use crate::Error;

pub(crate) struct Site(PathBuf);

impl Site {
    pub(crate) fn new(directory: PathBuf) -> Self {
        Self(directory)
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    pub(crate) fn read(&self, name: &str) -> Result<String, Error> {
        let path = self.path(name);
        std::fs::read_to_string(&path).map_err(|cause| fault("read", &path, &cause))
    }

    /// Writes a private file whole, unless there is one of that name.
    pub(crate) fn create(&self, name: &str, text: &str) -> Result<(), Error> {
        let path = self.path(name);
        let write = || {
            let folder = path.parent().unwrap_or(&self.0);
            DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
            let mut draft = tempfile::NamedTempFile::new_in(folder)?;
            draft.write_all(text.as_bytes())?;
            draft.as_file().sync_all()?;
            match draft.persist_noclobber(&path) {
                Err(lost) if lost.error.kind() != ErrorKind::AlreadyExists => Err(lost.error),
                _ => Ok(()),
            }
        };
        write().map_err(|cause| fault("write", &path, &cause))
    }
}

fn fault(deed: &str, path: &Path, cause: &io::Error) -> Error {
    Error::System(format!("cannot {deed} {}: {cause}", path.display()))
}
