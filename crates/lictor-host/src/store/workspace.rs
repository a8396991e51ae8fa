//! Tells one directory from another at the same path, and writes nothing in it.
#![allow(clippy::disallowed_methods, reason = "the workspace's file adapter")]

use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use lictor_core::{Digest, Timestamp};
use rustix::fs::{StatVfsMountFlags, statfs, statvfs};
use serde::{Deserialize, Serialize};

/// The file systems whose every mount may make up inode numbers: FUSE, 9P, CIFS, SMB2 and vboxsf.
const RENUMBERING: [u32; 5] = [0x6573_5546, 0x0102_1997, 0xff53_4d42, 0xfe53_4d42, 0x786f_4256];
/// There a directory is born again when it is first written to.
const OVERLAY: u32 = 0x794c_7630;

/// What one machine can tell of a directory. Another that has it mounted may be told less.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Traits {
    path: Digest,
    /// As text, since it may be too large for a reader of JSON.
    inode: Option<String>,
    /// The roots of two new volumes have the same inode.
    born: Option<Timestamp>,
}

impl Traits {
    pub(super) fn of(directory: &Path) -> io::Result<Self> {
        let kind = statfs(directory).map_or(0, |system| system.f_type as u32);
        // Copies that cannot be written cannot drift apart.
        let is_read_only = statvfs(directory)?.f_flag.contains(StatVfsMountFlags::RDONLY);
        let found =
            Some(directory.metadata()?).filter(|_| !is_read_only && !RENUMBERING.contains(&kind));
        Ok(Self {
            path: Digest::of(directory.as_os_str().as_bytes()),
            inode: found.as_ref().map(|found| found.ino().to_string()),
            born: found
                .filter(|_| kind != OVERLAY)
                .and_then(|found| found.created().ok()?.try_into().ok()),
        })
    }

    /// How the two are known to be different directories, if they are.
    pub(super) fn difference(&self, other: &Self) -> Option<&'static str> {
        fn differ<T: PartialEq>(one: Option<T>, other: Option<T>) -> bool {
            one.zip(other).is_some_and(|(one, other)| one != other)
        }
        if self.path != other.path {
            return Some("is another path");
        }
        (differ(self.inode.as_ref(), other.inode.as_ref()) || differ(self.born, other.born))
            .then_some("is another directory")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn traits(inode: Option<u64>, born: Option<i64>) -> Traits {
        let born = born.map(|second| Timestamp::from_second(second).unwrap());
        Traits { path: Digest::of("/srv"), inode: inode.map(|one| one.to_string()), born }
    }

    #[test]
    fn only_what_both_machines_can_tell_is_compared() {
        let first = traits(Some(2), Some(100));
        for same in [traits(Some(2), Some(100)), traits(Some(2), None), traits(None, None)] {
            assert_eq!((first.difference(&same), same.difference(&first)), (None, None));
        }
        for other in [traits(Some(2), Some(101)), traits(Some(3), None)] {
            assert_eq!(first.difference(&other), Some("is another directory"));
        }
        let elsewhere = Traits { path: Digest::of("/opt"), ..traits(None, None) };
        assert_eq!(first.difference(&elsewhere), Some("is another path"));
    }
}
