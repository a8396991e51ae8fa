//! Every `unsafe` block of the project.

use std::io::{self, PipeReader};
use std::os::fd::IntoRawFd;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};

#[cfg(target_os = "linux")]
pub(super) use self::seccomp::{answer, install_filter, is_waiting, next_call};

static WAKE: AtomicI32 = AtomicI32::new(-1);
static TOLD_TO_STOP: AtomicBool = AtomicBool::new(false);

/// The kernel's version of Landlock, or 0 if it has none.
pub(crate) fn landlock_abi() -> u32 {
    #[cfg(target_os = "linux")]
    // SAFETY: with the flag that asks for the version, the call touches no memory.
    let version = unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, 1u32) };
    #[cfg(not(target_os = "linux"))]
    let version = 0i64;
    u32::try_from(version).unwrap_or(0)
}

/// Closes whatever the host left open above the standard streams. Call it before opening anything.
pub(super) fn close_inherited() -> io::Result<()> {
    let listing = if cfg!(target_os = "linux") { "/proc/self/fd" } else { "/dev/fd" };
    let names = std::fs::read_dir(listing)?.flatten().map(|entry| entry.file_name());
    let open: Vec<i32> = names.filter_map(|name| name.to_str()?.parse().ok()).collect();
    for fd in open.into_iter().filter(|fd| *fd > 2) {
        // SAFETY: nothing in this process owns a descriptor yet. The listing's own is closed
        // already, and closing it again fails harmlessly, since there is no other thread.
        unsafe { libc::close(fd) };
    }
    Ok(())
}

/// A pipe that becomes readable when a child ends or the supervisor is told to stop.
pub(super) fn watch_signals() -> io::Result<PipeReader> {
    extern "C" fn note(signal: libc::c_int) {
        if signal != libc::SIGCHLD {
            TOLD_TO_STOP.store(true, Ordering::Relaxed);
        }
        // SAFETY: `write` may be called in a handler, and the descriptor is never closed.
        unsafe { libc::write(WAKE.load(Ordering::Relaxed), [0u8].as_ptr().cast(), 1) };
    }
    let (reader, writer) = io::pipe()?;
    rustix::io::ioctl_fionbio(&reader, true)?;
    rustix::io::ioctl_fionbio(&writer, true)?;
    WAKE.store(writer.into_raw_fd(), Ordering::Relaxed);
    for signal in [libc::SIGCHLD, libc::SIGTERM, libc::SIGINT, libc::SIGHUP] {
        // SAFETY: the handler does only what is safe in one.
        unsafe { libc::signal(signal, note as extern "C" fn(libc::c_int) as libc::sighandler_t) };
    }
    // SAFETY: an empty set is valid, and outlives the call.
    unsafe {
        let mut none = std::mem::zeroed();
        libc::sigemptyset(&raw mut none);
        libc::sigprocmask(libc::SIG_SETMASK, &raw const none, std::ptr::null_mut());
    }
    Ok(reader)
}

pub(super) fn told_to_stop() -> bool {
    TOLD_TO_STOP.load(Ordering::Relaxed)
}

/// Runs `prepare` in the child, with no signal left ignored, just before the program.
pub(super) fn before_exec(
    command: &mut Command,
    mut prepare: impl FnMut() -> io::Result<()> + Send + Sync + 'static,
) {
    // SAFETY: the launcher has one thread, so the child of its fork finds no lock held, and may do
    // anything. Giving a signal its default action is always sound.
    unsafe {
        command.pre_exec(move || {
            for signal in 1..32 {
                libc::signal(signal, libc::SIG_DFL);
            }
            prepare()
        });
    }
}

#[cfg(target_os = "linux")]
mod seccomp {
    use std::io;
    use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

    /// Binds this process, and gives the listener if the flags ask for one.
    pub(crate) fn install_filter(
        code: &[libc::sock_filter],
        flags: libc::c_ulong,
    ) -> io::Result<Option<OwnedFd>> {
        let len = u16::try_from(code.len()).map_err(io::Error::other)?;
        let program = libc::sock_fprog { len, filter: code.as_ptr().cast_mut() };
        // SAFETY: the kernel only reads the program, which is `len` instructions long.
        let result = unsafe {
            libc::syscall(
                libc::SYS_seccomp,
                libc::SECCOMP_SET_MODE_FILTER,
                flags,
                &raw const program,
            )
        };
        if result < 0 {
            return Err(io::Error::last_os_error());
        }
        let listens = flags & libc::SECCOMP_FILTER_FLAG_NEW_LISTENER != 0;
        // SAFETY: with that flag, the result is a new descriptor that nothing else owns.
        Ok(listens.then(|| unsafe { OwnedFd::from_raw_fd(result as i32) }))
    }

    pub(crate) fn next_call(listener: &OwnedFd) -> Option<libc::seccomp_notif> {
        // SAFETY: the structure is plain numbers, and is the one that this request fills.
        unsafe {
            let mut call: libc::seccomp_notif = std::mem::zeroed();
            let request = libc::SECCOMP_IOCTL_NOTIF_RECV;
            (libc::ioctl(listener.as_raw_fd(), request, &raw mut call) == 0).then_some(call)
        }
    }

    /// Whether the caller is still there, so that its process id still means it.
    pub(crate) fn is_waiting(listener: &OwnedFd, id: u64) -> bool {
        // SAFETY: the request reads one `u64`.
        unsafe {
            libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &raw const id)
                == 0
        }
    }

    pub(crate) fn answer(listener: &OwnedFd, id: u64, errno: i32) {
        let mut answer = libc::seccomp_notif_resp { id, val: 0, error: -errno, flags: 0 };
        // SAFETY: the structure is the one that this request reads.
        unsafe {
            libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &raw mut answer)
        };
    }
}
