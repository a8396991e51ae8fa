//! Gives a file's replacement its owner, group, extended attributes and mode.

use std::fs::File;
use std::io;
use std::os::unix::fs::{MetadataExt, fchown};

pub(super) fn copy(from: &File, to: &File) -> io::Result<()> {
    let (old, new) = (from.metadata()?, to.metadata()?);
    if (old.uid(), old.gid()) != (new.uid(), new.gid()) {
        fchown(to, Some(old.uid()), Some(old.gid()))?;
    }
    #[cfg(any(target_os = "linux", target_vendor = "apple"))]
    attributes::copy(from, to)?;
    // Last, since a change of owner or of access list alters the mode.
    if to.metadata()?.permissions() != old.permissions() {
        to.set_permissions(old.permissions())?;
    }
    Ok(())
}

/// On Linux these include access lists and security labels.
#[cfg(any(target_os = "linux", target_vendor = "apple"))]
mod attributes {
    use std::fs::File;

    use rustix::fs::{XattrFlags, fgetxattr, flistxattr, fremovexattr, fsetxattr};
    use rustix::io::{Errno, Result};

    const ACCESS_LIST: &[u8] = b"system.posix_acl_access";

    /// These vouch for the old contents, and a write in place would void them too.
    const OF_CONTENTS: [&[u8]; 4] =
        [b"security.capability", b"security.evm", b"security.ima", b"com.apple.decmpfs"];

    pub(super) fn copy(from: &File, to: &File) -> Result<()> {
        let listed = match fetch(|buffer| flistxattr(from, buffer)) {
            Err(Errno::NOTSUP | Errno::NOSYS) => return Ok(()),
            listed => listed?,
        };
        let names = listed.split(|&byte| byte == 0);
        let names = names.filter(|name| !name.is_empty() && !OF_CONTENTS.contains(name));
        let value = |file, name| fetch(|buffer| fgetxattr(file, name, buffer));
        // The directory's default list may have given the new file one that the old one lacks.
        if value(to, ACCESS_LIST).is_ok() {
            fremovexattr(to, ACCESS_LIST)?;
        }
        for name in names {
            let wanted = value(from, name)?;
            // Setting a label can take a privilege, even to what it is already.
            if value(to, name).as_ref() != Ok(&wanted) {
                fsetxattr(to, name, &wanted, XattrFlags::empty())?;
            }
        }
        Ok(())
    }

    fn fetch(get: impl Fn(&mut [u8]) -> Result<usize>) -> Result<Vec<u8>> {
        // Linux holds none larger than the first size; a resource fork on macOS can be.
        let mut buffer = vec![0; 64 << 10];
        loop {
            match get(&mut buffer) {
                Ok(length) if length < buffer.len() => return Ok(buffer[..length].to_vec()),
                Ok(_) | Err(Errno::RANGE) if buffer.len() < 64 << 20 => {
                    buffer = vec![0; buffer.len() * 4];
                }
                Ok(_) => return Err(Errno::RANGE),
                Err(error) => return Err(error),
            }
        }
    }
}
