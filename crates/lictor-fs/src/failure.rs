//! Failures that left no effect, each with its cause and its fix.

use std::io::{self, ErrorKind};

use lictor_core::Failure;
use rustix::io::Errno;

use crate::FileKind;

/// Words an operating system error as a failure at `path`.
pub(crate) trait At<T> {
    fn at(self, path: &str) -> Result<T, Failure>;
}

impl<T, E: Into<io::Error>> At<T> for Result<T, E> {
    fn at(self, path: &str) -> Result<T, Failure> {
        self.map_err(|error| of_io(&error.into(), path))
    }
}

pub(crate) fn of_io(error: &io::Error, path: &str) -> Failure {
    let (code, why) = match error.kind() {
        ErrorKind::NotFound => return not_found(path),
        ErrorKind::IsADirectory => return not_a_file(FileKind::Directory, path),
        // Symlinks were resolved beforehand, so this one has only just been put there.
        _ if Errno::from_io_error(error) == Some(Errno::LOOP) => return changed(path),
        ErrorKind::AlreadyExists => {
            ("already_exists", "already exists. Choose another path, or delete it first.")
        }
        ErrorKind::NotADirectory => (
            "not_a_directory",
            "is, or lies under, something that is not a directory. Check the path.",
        ),
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => {
            ("disk_full", "does not fit: the disk or the quota is full. Free some space.")
        }
        ErrorKind::FileTooLarge => {
            ("file_too_large", "would be larger than the system allows. Split the content.")
        }
        ErrorKind::PermissionDenied => (
            "access_denied",
            "is closed to the host's user by the system. Check its permissions and its directory's.",
        ),
        ErrorKind::ReadOnlyFilesystem => {
            ("read_only", "is on a read-only file system. Choose another path.")
        }
        ErrorKind::CrossesDevices => {
            ("cross_device", "is on another file system. Write a copy, then delete the original.")
        }
        ErrorKind::ResourceBusy => ("busy", "is in use, or is a mount point. Try again later."),
        ErrorKind::DirectoryNotEmpty => return changed(path),
        _ => return new("io_error", path, &format!("cannot be used: {error}. Check the disk.")),
    };
    new(code, path, why)
}

/// `rest` is the sentence after its subject, which is the path.
pub(crate) fn new(code: &str, path: &str, rest: &str) -> Failure {
    Failure::new(code, format!("{path:?} {rest}"))
}

pub(crate) fn not_found(path: &str) -> Failure {
    new("not_found", path, "does not exist. List its directory to see what is there.")
}

pub(crate) fn changed(path: &str) -> Failure {
    new("changed", path, "changed after the call was judged. Look at it again, then resend.")
}

pub(crate) fn not_a_file(kind: FileKind, path: &str) -> Failure {
    match kind {
        FileKind::Directory => {
            new("is_a_directory", path, "is a directory. List it, or name a file in it.")
        }
        FileKind::Symlink => changed(path),
        _ => new(
            "not_a_regular_file",
            path,
            "is a FIFO, a socket or a device. It can only be moved or deleted.",
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_that_need_a_special_disk_have_their_own_codes() {
        let code = |errno| Err::<(), Errno>(errno).at("a").unwrap_err().code;
        assert_eq!(code(Errno::NOSPC), "disk_full");
        assert_eq!(code(Errno::DQUOT), "disk_full");
        assert_eq!(code(Errno::ROFS), "read_only");
        assert_eq!(code(Errno::XDEV), "cross_device");
        assert_eq!(code(Errno::IO), "io_error");
    }
}
