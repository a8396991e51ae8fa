//! The built-in providers, and what they have in common.

mod bubblewrap;
mod directory;
mod landlock;
mod mounts;

use std::ffi::OsStr;
use std::path::{Component, Path};

use tokio::sync::OnceCell;

pub use self::bubblewrap::Bubblewrap;
pub use self::directory::Directory;
pub use self::landlock::Landlock;
use crate::wire::MAX_DESCRIPTORS;
use crate::{Child, Error, Spec, Unavailable, launcher};

/// The kept outcome of starting a shell that does nothing.
struct Trial(OnceCell<Result<(), String>>);

impl Trial {
    const fn new() -> Self {
        Self(OnceCell::const_new())
    }

    /// Gives what went wrong. A passing trouble, such as a lack of descriptors, is not kept.
    async fn run<F>(&self, start: impl FnOnce(Spec) -> F) -> Result<(), String>
    where
        F: Future<Output = Result<Child, Error>>,
    {
        let attempt = || async {
            let mut spec = Spec::new("/bin/sh", "/");
            spec.args = vec!["-c".into(), ":".into()];
            match async { start(spec).await?.wait().await }.await {
                Ok(exit) if exit.success() => Ok(Ok(())),
                Ok(exit) => Err(format!("/bin/sh ended with {}", exit.status.shell_code())),
                // Only bubblewrap's own refusal of a namespace is known to be lasting.
                Err(Error::Setup(cause)) if cause.contains("namespace") => Ok(Err(cause)),
                Err(Error::Setup(cause)) => Err(cause),
                Err(other) => Err(other.to_string()),
            }
        };
        self.0.get_or_try_init(attempt).await?.clone()
    }
}

fn require_linux(provider: &str) -> Result<(), Unavailable> {
    if cfg!(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))) {
        return launcher::program().map(drop);
    }
    Err(Unavailable::new(
        format!("{provider} needs Linux on x86-64 or ARM64"),
        "run in a Linux virtual machine, or choose the provider `directory`, which confines nothing",
    ))
}

fn validate(spec: &Spec) -> Result<(), Error> {
    let invalid = |why: String| Err(Error::Invalid(why));
    let has = |text: &OsStr, byte| text.as_encoded_bytes().contains(&byte);
    let places = (spec.view.iter().map(|(path, _)| path))
        .chain(spec.system.iter().chain([&spec.cwd]).map(|path| path.as_path()));
    for path in places {
        let climbs = path.components().any(|part| part == Component::ParentDir);
        if !path.is_absolute() || climbs || has(path.as_os_str(), 0) {
            return invalid(format!("{path:?} must be an absolute path with no `..`"));
        }
    }
    if !spec.program.is_absolute() || has(spec.program.as_os_str(), 0) {
        return invalid(format!("the program {:?} must be an absolute path", spec.program));
    }
    if spec.args.iter().chain(&spec.argv0).chain(spec.env.values()).any(|text| has(text, 0)) {
        return invalid("an argument or a variable holds a NUL byte".into());
    }
    let given = spec.files.iter().flat_map(|file| &file.variables).map(OsStr::new);
    let mut names = spec.env.keys().map(|name| name.as_os_str()).chain(given);
    if let Some(name) = names.find(|name| name.is_empty() || has(name, 0) || has(name, b'=')) {
        return invalid(format!("{name:?} cannot be the name of an environment variable"));
    }
    let plain = |name: &str| Path::new(name).file_name() == Some(OsStr::new(name));
    if let Some(file) = spec.files.iter().find(|file| !plain(&file.name)) {
        return invalid(format!("the given file {:?} must have a plain name", file.name));
    }
    if spec.files.iter().map(|file| file.content.len()).sum::<usize>() > 8 << 20 {
        return invalid("the given files are over 8 MiB; put large ones in the view".into());
    }
    if spec.ports.len() > MAX_DESCRIPTORS || spec.ports.iter().any(|port| *port < 1024) {
        return invalid(format!("give at most {MAX_DESCRIPTORS} ports, each 1024 or above"));
    }
    let limits = spec.limits;
    if limits.time.is_zero()
        || [limits.memory, limits.scratch, limits.processes.into()].contains(&0)
    {
        return invalid("the limits on time, memory, processes and scratch must be above 0".into());
    }
    Ok(())
}
