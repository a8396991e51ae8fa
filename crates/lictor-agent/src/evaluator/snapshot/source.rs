//! How a snapshot reads the workspace.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

/// Opens the workspace's root, given its real path.
pub type OpenDirectory = fn(&Path) -> io::Result<Box<dyn Directory>>;

/// An open directory. Each step takes one name and follows no link, so nothing that is swapped
/// meanwhile leads out of the workspace.
pub trait Directory {
    /// At most this many of its names, in any order.
    fn names(&self, most: usize) -> io::Result<Vec<OsString>>;
    /// What has this name, found without opening it.
    fn look(&self, name: &OsStr) -> io::Result<Sight>;
    /// Opens a directory in it.
    fn enter(&self, name: &OsStr) -> io::Result<Box<dyn Directory>>;
    /// Opens a file in it for reading, and never waits for a pipe's writer.
    fn open(&self, name: &OsStr) -> io::Result<File>;
}

/// What a name stood for.
#[derive(Clone, Debug)]
pub enum Sight {
    /// A directory.
    Directory,
    /// A plain file.
    File {
        /// Its device and inode.
        identity: (u64, u64),
        /// Whether it has hard links.
        has_other_names: bool,
    },
    /// A symbolic link, with its target.
    Link(PathBuf),
    /// A pipe, a socket or a device.
    Special,
}
