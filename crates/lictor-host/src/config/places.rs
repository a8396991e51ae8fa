//! Turns written paths into absolute ones, and finds the workspace and the state directory.

use std::path::{Path, PathBuf};

use lictor_core::Digest;

use super::layers::Layers;
use super::{ConfigError, Origin, Surroundings, disk};

#[derive(Clone, Copy)]
pub(super) struct Places<'a> {
    pub(super) layers: &'a Layers,
    pub(super) surroundings: &'a Surroundings,
}

impl Places<'_> {
    /// Where a relative path starts: beside the file, or in the current directory for a variable.
    pub(super) fn base(&self, key: &[&str]) -> PathBuf {
        match self.layers.origin(key) {
            Origin::File { mut path, .. } => {
                path.pop();
                path
            }
            _ => self.surroundings.directory.clone(),
        }
    }

    pub(super) fn path(&self, key: &[&str], written: &str) -> Result<PathBuf, ConfigError> {
        let has_drive = matches!(written.as_bytes(), [b'A'..=b'Z' | b'a'..=b'z', b':', b'/', ..]);
        // In double quotes, "data\new" has a line end in it.
        let fix = if written.contains('\\') || written.contains(char::is_control) {
            "the path has a backslash; write it with forward slashes"
        } else if has_drive {
            "the path has a drive letter; write it as this system names it, or relative to the file"
        } else if written.trim().is_empty() {
            "the path is empty; write \".\" for the file's own directory"
        } else if written.starts_with('$') || written.contains("${") {
            "variables are not expanded in paths; write it out, or start it with ~/"
        } else if let Ok(rest) = Path::new(written).strip_prefix("~") {
            match self.surroundings.home() {
                Some(home) => return Ok(home.join(rest)),
                None => "the path starts with ~ and HOME is not set; write it out",
            }
        } else {
            return Ok(self.base(key).join(written).components().collect());
        };
        Err(self.layers.mistake(key, fix))
    }

    pub(super) fn workspace(&self, written: Option<&str>) -> Result<PathBuf, ConfigError> {
        let key = ["workspace", "root"];
        let root = disk::real(&self.path(&key, written.unwrap_or("."))?);
        let fix = if !disk::is_directory(&root) {
            "is not a directory; create it, or correct the path"
        } else if self.surroundings.state_home().is_ok_and(|home| root.starts_with(home)) {
            "is within Lictor's own state, which no agent may touch; choose another directory"
        } else {
            return Ok(root);
        };
        Err(self.layers.mistake(&key, format!("{} {fix}", root.display())))
    }

    pub(super) fn state_dir(
        &self,
        written: Option<&str>,
        workspace: &Path,
    ) -> Result<PathBuf, ConfigError> {
        let key = ["store", "dir"];
        let directory = disk::real(&match written {
            Some(written) => self.path(&key, written)?,
            None => self.surroundings.state_home()?.join(folder_for(workspace)),
        });
        let nearest = directory.ancestors().find(|path| disk::is_present(path));
        let fix = if workspace.starts_with(&directory) {
            "contains the workspace, and no agent may touch the state; give the state a directory \
            of its own"
        } else if nearest.is_some_and(|path| !disk::is_directory(path)) {
            "cannot be a directory, since a file is in the way; choose another path"
        } else {
            return Ok(directory);
        };
        Err(self.layers.mistake(&key, format!("{} {fix}", directory.display())))
    }
}

/// A name that a person can recognise, and that no other workspace has.
fn folder_for(workspace: &Path) -> String {
    let name = workspace.file_name().unwrap_or("root".as_ref()).to_string_lossy();
    let plain = |letter: char| if letter.is_ascii_alphanumeric() { letter } else { '_' };
    let name = String::from_iter(name.chars().take(40).map(plain));
    let hash = Digest::of(workspace.as_os_str().as_encoded_bytes()).to_string();
    format!("{name}-{hash:.16}")
}
