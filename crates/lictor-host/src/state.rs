//! Ties a state directory to one workspace, so that a parked call never runs against another.
#![allow(clippy::disallowed_methods, reason = "the state directory's adapter")]

use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;

use crate::HostError;
use crate::config::{Config, disk};

/// Records the workspace if this state has none yet, and fails if it has another.
pub(crate) fn claim(config: &Config) -> Result<(), HostError> {
    let (marker, own) =
        (config.state_dir.join("workspace"), config.workspace.as_os_str().as_bytes());
    let read = || match std::fs::read(&marker) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            // If another process was first, its claim stands.
            disk::create_private_once(&marker, own)?;
            std::fs::read(&marker)
        }
        found => found,
    };
    match read() {
        Ok(recorded) if recorded == own => Ok(()),
        Ok(recorded) => Err(HostError::Unfit(format!(
            "the store in {} belongs to the workspace {}. Give this workspace a store.dir of its \
             own, or if that workspace has moved here, delete {}",
            config.state_dir.display(),
            String::from_utf8_lossy(&recorded),
            marker.display(),
        ))),
        Err(error) => Err(HostError::System(format!("cannot use {}: {error}", marker.display()))),
    }
}
