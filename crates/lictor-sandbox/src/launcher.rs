//! The host's own executable, run again to supervise one confined program.
//!
//! The supervisor stays outside the program's Landlock domain and seccomp filter, and watches a
//! socket to the host. When that closes, for whatever reason, it kills every process beneath it.

#[cfg(target_os = "linux")]
mod attributes;
mod census;
#[cfg_attr(not(target_os = "linux"), path = "launcher/unconfined.rs")]
mod confine;
#[cfg(target_os = "linux")]
mod filter;
#[cfg(target_os = "linux")]
mod rules;
mod scratch;
mod start;
mod supervise;
#[expect(unsafe_code, reason = "the system calls that no safe crate offers")]
mod sys;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub(crate) use self::sys::landlock_abi;
use crate::Unavailable;
use crate::conformance::errands;

pub(crate) const ARGUMENT: &str = "--lictor-sandbox-launcher";

static PROGRAM: OnceLock<PathBuf> = OnceLock::new();

/// Becomes the launcher, and never returns, if this process was started as one.
///
/// Call it first thing in `main`, before any thread or runtime. Until then, every provider refuses.
pub fn enter_if_asked() {
    if asked() {
        let errand: Vec<_> = std::env::args_os().skip(2).collect();
        std::process::exit(if errand.is_empty() {
            supervise::run()
        } else {
            errands::run(&errand)
        });
    }
    // The link leads to the running file even after that is replaced on disk.
    let own = if cfg!(target_os = "linux") {
        Ok("/proc/self/exe".into())
    } else {
        std::env::current_exe()
    };
    if let Ok(own) = own {
        use_program(own);
    }
}

/// Names another executable as the launcher, for a program that does not own its `main`, such as a
/// test. It must call [`enter_if_asked`] of this same version. The first launcher named stays.
pub fn use_program(path: impl Into<PathBuf>) {
    PROGRAM.get_or_init(|| path.into());
}

pub(crate) fn program() -> Result<&'static Path, Unavailable> {
    // A process that was meant to be a launcher must not start launchers in its turn.
    PROGRAM.get().filter(|_| !asked()).map(PathBuf::as_path).ok_or_else(|| {
        Unavailable::new(
            "this program cannot act as the sandbox's launcher",
            "call `launcher::enter_if_asked()` first thing in `main`",
        )
    })
}

fn asked() -> bool {
    static ASKED: OnceLock<bool> = OnceLock::new();
    *ASKED.get_or_init(|| std::env::args_os().nth(1).is_some_and(|first| first == ARGUMENT))
}
