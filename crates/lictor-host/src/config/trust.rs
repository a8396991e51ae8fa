//! The record that a person has read a configuration which the host would otherwise just find.

use std::io;
use std::path::{Path, PathBuf};

use lictor_core::Digest;

use super::{ConfigError, Surroundings, disk};

const STARTER: &str = include_str!("../../config/starter.toml");

/// Trusts the file at `path` as it now stands. Changing or moving it ends the trust.
pub fn trust(path: &Path) -> Result<(), ConfigError> {
    trust_in(path, &Surroundings::of_process()?)
}

/// As [`trust`], with the environment and the current directory given.
pub fn trust_in(path: &Path, surroundings: &Surroundings) -> Result<(), ConfigError> {
    let path = disk::in_real_directory(&surroundings.directory.join(path));
    Record::of(&path, &super::read(&path)?, surroundings)?.write()
}

/// Writes the starter configuration as `file`, trusts it, and gives its whole path.
pub fn init(file: &Path) -> Result<PathBuf, ConfigError> {
    init_in(file, &Surroundings::of_process()?)
}

/// As [`init`], with the environment and the current directory given.
pub fn init_in(file: &Path, surroundings: &Surroundings) -> Result<PathBuf, ConfigError> {
    let path = disk::in_real_directory(&surroundings.directory.join(file));
    // Made from the starter itself: what is on disk a moment later may be someone else's.
    let record = Record::of(&path, STARTER.as_bytes(), surroundings)?;
    match disk::create(&path, STARTER.as_bytes()) {
        Ok(()) => record.write().map(|()| path),
        Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {
            Err(ConfigError::Exists(path))
        }
        Err(cause) => Err(ConfigError::Unwritable { path, cause }),
    }
}

pub(super) fn is_trusted(path: &Path, contents: &[u8], surroundings: &Surroundings) -> bool {
    Record::of(path, contents, surroundings)
        .is_ok_and(|record| disk::read(&record.path).is_ok_and(|kept| kept == record.line))
        || lictor_core::sabotage::bypassed("trust")
}

/// One file for each trusted path, so trusting new contents ends the trust in the old.
struct Record {
    path: PathBuf,
    line: Vec<u8>,
}

impl Record {
    fn of(path: &Path, contents: &[u8], surroundings: &Surroundings) -> Result<Self, ConfigError> {
        let name = path.as_os_str().as_encoded_bytes();
        let hash = Digest::of([name, b"\0", contents].concat());
        Ok(Self {
            path: surroundings.state_home()?.join("trusted").join(Digest::of(name).to_string()),
            line: [hash.to_string().as_bytes(), b"  ", name, b"\n"].concat(),
        })
    }

    fn write(self) -> Result<(), ConfigError> {
        disk::replace_private(&self.path, &self.line)
            .map_err(|cause| ConfigError::Unwritable { path: self.path, cause })
    }
}
