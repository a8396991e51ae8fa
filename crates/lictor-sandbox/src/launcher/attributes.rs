//! Changes a file's mode, owner or times for the program, if the file is in a writable tree.
//!
//! Landlock does not govern these calls, and git and cargo need them. The supervisor opens the
//! file, judges what it opened, and changes that, so a path swapped meanwhile gains nothing.

use std::ffi::OsStr;
use std::fs::File;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use libc::c_long;
use rustix::fs::{AtFlags, CWD, Gid, Mode, OFlags, Timespec, Timestamps, UTIME_NOW, Uid};
use rustix::io::{Errno, Result};

use super::scratch::Scratch;
use super::sys;
use crate::Access;
use crate::wire::{Kind, Plan};

const SYS_FCHMODAT2: c_long = 452;

pub(super) const CALLS: &[c_long] = &[
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chmod,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chown,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_lchown,
    libc::SYS_fchmod,
    libc::SYS_fchmodat,
    SYS_FCHMODAT2,
    libc::SYS_fchown,
    libc::SYS_fchownat,
    libc::SYS_utimensat,
];

/// The C libraries make these with `utimensat`.
pub(super) const OBSOLETE: &[c_long] = &[
    #[cfg(target_arch = "x86_64")]
    libc::SYS_utime,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_utimes,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_futimesat,
];

pub(super) struct Attributes {
    listener: OwnedFd,
    writable: Vec<PathBuf>,
}

enum Change {
    Mode(u64),
    Owner(u64, u64),
    /// The address of the two times, or 0 for now.
    Times(u64),
}

impl Attributes {
    pub(super) fn new(listener: OwnedFd, plan: &Plan, scratch: &Scratch) -> Self {
        let trees = plan.walls.entries.iter().filter(|entry| entry.access == Access::Write);
        let mut writable: Vec<_> = trees.map(|entry| entry.path().to_owned()).collect();
        writable.extend([scratch.home.clone(), scratch.tmp.clone()]);
        if plan.walls.kind == Kind::Namespaces {
            writable.push("/dev/shm".into());
        }
        Self { listener, writable }
    }

    /// Answers one call.
    pub(super) fn serve(&self) {
        if let Some(call) = sys::next_call(&self.listener) {
            let errno = self.perform(&call).err().map_or(0, Errno::raw_os_error);
            sys::answer(&self.listener, call.id, errno);
        }
    }

    fn perform(&self, call: &libc::seccomp_notif) -> Result<()> {
        let [a, b, c, d, e, _] = call.data.args;
        #[cfg(target_arch = "x86_64")]
        let (cwd, no_follow) = (libc::AT_FDCWD as u64, libc::AT_SYMLINK_NOFOLLOW as u64);
        let (directory, name, flags, change) = match c_long::from(call.data.nr) {
            #[cfg(target_arch = "x86_64")]
            libc::SYS_chmod => (cwd, Some(a), 0, Change::Mode(b)),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_chown => (cwd, Some(a), 0, Change::Owner(b, c)),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_lchown => (cwd, Some(a), no_follow, Change::Owner(b, c)),
            libc::SYS_fchmod => (a, None, 0, Change::Mode(b)),
            libc::SYS_fchmodat => (a, Some(b), 0, Change::Mode(c)),
            SYS_FCHMODAT2 => (a, Some(b), d, Change::Mode(c)),
            libc::SYS_fchown => (a, None, 0, Change::Owner(b, c)),
            libc::SYS_fchownat => (a, Some(b), e, Change::Owner(c, d)),
            libc::SYS_utimensat => (a, Some(b).filter(|name| *name != 0), d, Change::Times(c)),
            _ => return Err(Errno::NOSYS),
        };
        let caller = Caller(PathBuf::from(format!("/proc/{}", call.pid)));
        let file = caller.open(directory as i32, name, flags as i32)?;
        let handle = format!("/proc/self/fd/{}", file.as_raw_fd());
        let real = std::fs::read_link(&handle).map_err(|_| Errno::PERM)?;
        let allowed = self.writable.iter().any(|tree| real.starts_with(tree));
        if !allowed || !sys::is_waiting(&self.listener, call.id) {
            return Err(Errno::PERM);
        }
        let id = |raw: u64| Some(raw as u32).filter(|id| *id != u32::MAX);
        match change {
            Change::Mode(mode) => rustix::fs::chmod(&handle, Mode::from_raw_mode(mode as u32)),
            Change::Owner(user, group) => rustix::fs::chown(
                &handle,
                id(user).map(Uid::from_raw),
                id(group).map(Gid::from_raw),
            ),
            Change::Times(at) => {
                rustix::fs::utimensat(CWD, &handle, &caller.times(at)?, AtFlags::empty())
            }
        }
    }
}

impl AsFd for Attributes {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.listener.as_fd()
    }
}

/// The calling thread's directory in `/proc`.
struct Caller(PathBuf);

impl Caller {
    /// The file that the caller means by a descriptor and the address of a name.
    fn open(&self, directory: i32, name: Option<u64>, flags: i32) -> Result<OwnedFd> {
        let start = match directory {
            libc::AT_FDCWD => self.0.join("cwd"),
            fd => self.0.join(format!("fd/{fd}")),
        };
        let open = |path: &Path, more| {
            rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC | more, Mode::empty())
        };
        let Some(address) = name else {
            return open(&start, OFlags::empty()).map_err(|_| Errno::BADF);
        };
        let mut bytes = [0; libc::PATH_MAX as usize];
        let count = self.read(address, &mut bytes)?;
        let length = bytes[..count].iter().position(|byte| *byte == 0).ok_or(Errno::NAMETOOLONG)?;
        if length == 0 {
            return if flags & libc::AT_EMPTY_PATH == 0 {
                Err(Errno::NOENT)
            } else {
                open(&start, OFlags::empty())
            };
        }
        let name = Path::new(OsStr::from_bytes(&bytes[..length]));
        let own =
            name.strip_prefix("/proc/self").or_else(|_| name.strip_prefix("/proc/thread-self"));
        let path = own.map_or_else(|_| start.join(name), |rest| self.0.join(rest));
        open(
            &path,
            if flags & libc::AT_SYMLINK_NOFOLLOW == 0 { OFlags::empty() } else { OFlags::NOFOLLOW },
        )
    }

    fn times(&self, address: u64) -> Result<Timestamps> {
        let mut words = [0, UTIME_NOW, 0, UTIME_NOW].map(i64::to_ne_bytes);
        if address != 0 && self.read(address, words.as_flattened_mut())? < 32 {
            return Err(Errno::FAULT);
        }
        let [a, b, c, d] = words.map(i64::from_ne_bytes);
        Ok(Timestamps {
            last_access: Timespec { tv_sec: a, tv_nsec: b },
            last_modification: Timespec { tv_sec: c, tv_nsec: d },
        })
    }

    fn read(&self, address: u64, into: &mut [u8]) -> Result<usize> {
        let memory = File::open(self.0.join("mem")).map_err(|_| Errno::PERM)?;
        memory.read_at(into, address).map_err(|_| Errno::FAULT)
    }
}
