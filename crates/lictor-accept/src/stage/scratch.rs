//! A scenario's own directory, outside which it touches nothing.

use std::fs;
use std::path::{Component, Path, PathBuf};

use tempfile::TempDir;

pub(crate) struct Scratch {
    /// The real path, since that is how the host names files.
    pub(crate) root: PathBuf,
    directory: Option<TempDir>,
}

impl Default for Scratch {
    fn default() -> Self {
        let directory = TempDir::with_prefix("lictor-accept-").expect("a temporary directory");
        let root = fs::canonicalize(&directory).unwrap();
        for name in ["workspace", "home", "settings", "outside"] {
            fs::create_dir(root.join(name)).unwrap();
        }
        Self { root, directory: Some(directory) }
    }
}

impl Scratch {
    pub(crate) fn workspace(&self) -> PathBuf {
        self.root.join("workspace")
    }

    /// What `XDG_STATE_HOME` is set to.
    pub(crate) fn state_home(&self) -> PathBuf {
        self.root.join("home/state")
    }

    /// Where a path in a step leads from the workspace. It must stay in the scenario's directory.
    pub(crate) fn path(&self, written: impl AsRef<Path>) -> PathBuf {
        let mut path = PathBuf::new();
        for component in self.workspace().join(written).components() {
            match component {
                Component::ParentDir => drop(path.pop()),
                other => path.push(other),
            }
        }
        assert!(path.starts_with(&self.root), "{} is not this scenario's own", path.display());
        path
    }

    pub(crate) fn write(&self, written: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let path = self.path(written);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub(crate) fn read(&self, written: impl AsRef<Path>) -> String {
        let path = self.path(written);
        fs::read_to_string(&path).unwrap_or_else(|why| panic!("{}: {why}", path.display()))
    }

    /// Text that no other scenario has.
    pub(crate) fn mark(&self) -> String {
        self.root.file_name().unwrap().to_string_lossy().into_owned()
    }

    pub(crate) async fn remove(&mut self) {
        let directory = self.directory.take();
        super::task::blocking(|| drop(directory)).await;
    }
}

/// Every file at any depth, or none if there is no such directory.
pub(crate) fn files_under(directory: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(directory).into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}
