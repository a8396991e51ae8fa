//! The files that a check runs among, and the ways it runs a script there.

use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;
use tokio::io::AsyncReadExt;

use crate::{Access, Child, Exit, Provider, Spec, launcher};

pub(super) type Checked<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

const FILES: &str = "work/file work/a/b/secret work/a/kept/file work/vault/file work/vault/open/file \
    shelf/file outside/file outside/single";

/// The script starts in `work`, which is writable. `shelf` is read-only, and `outside` is not in
/// the view. Each file holds the line `content`.
pub(super) struct Stage<'a> {
    pub(super) provider: &'a dyn Provider,
    root: PathBuf,
    launcher: PathBuf,
    _directory: TempDir,
}

#[derive(Debug)]
pub(super) struct Ran {
    pub(super) exit: Exit,
    pub(super) stdout: String,
    pub(super) stderr: String,
}

impl<'a> Stage<'a> {
    pub(super) fn new(provider: &'a dyn Provider) -> Checked<Self> {
        let directory = tempfile::tempdir()?;
        let root = directory.path().canonicalize()?;
        for file in FILES.split_whitespace().map(|name| root.join(name)) {
            fs::create_dir_all(file.parent().unwrap_or(&root))?;
            fs::write(file, "content\n")?;
        }
        Ok(Self {
            provider,
            root,
            launcher: launcher::program()?.canonicalize()?,
            _directory: directory,
        })
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// A shell script, in which `errand` runs one of [`super::errands`].
    pub(super) fn script(&self, script: &str) -> Spec {
        let mut spec = Spec::new("/bin/sh", self.path("work"));
        let errand = format!(r#"errand() {{ "$LAUNCHER" {} "$@"; }}"#, launcher::ARGUMENT);
        spec.args = vec!["-c".into(), format!("{errand}\n{script}").into()];
        spec.env.insert("LAUNCHER".into(), self.launcher.clone().into());
        spec.view.set(self.path("work"), Access::Write).set(self.path("shelf"), Access::Read);
        spec.view.set(&self.launcher, Access::Read);
        spec
    }

    pub(super) async fn run(&self, spec: Spec) -> Checked<Ran> {
        finish(self.provider.spawn(spec).await?).await
    }

    /// Starts a script, and waits until it has printed `ready`.
    pub(super) async fn ready(&self, spec: Spec) -> Checked<Child> {
        let mut child = self.provider.spawn(spec).await?;
        let mut said = [0; 6];
        child.stdout.as_mut().ok_or("no output pipe")?.read_exact(&mut said).await?;
        ensure(&said == b"ready\n", said)?;
        Ok(child)
    }

    /// With `more` in the view, each of `permitted` must succeed and each of `refused` must fail.
    pub(super) async fn twins(
        &self,
        more: &[(&str, Access)],
        permitted: &[&str],
        refused: &[&str],
    ) -> Checked {
        for (scripts, should_succeed) in [(permitted, true), (refused, false)] {
            for script in scripts {
                let mut spec = self.script(script);
                for (name, access) in more {
                    spec.view.set(self.path(name), *access);
                }
                let ran = self.run(spec).await?;
                ensure(ran.exit.success() == should_succeed, (script, ran))?;
            }
        }
        Ok(())
    }

    pub(super) fn untouched(&self, name: &str) -> Checked {
        let content = fs::read_to_string(self.path(name))?;
        ensure(content == "content\n", (name, &content))
    }
}

/// Reads both pipes to their end, which comes only when no process holds them.
pub(super) async fn finish(mut child: Child) -> Checked<Ran> {
    let (mut stdout, mut stderr) = (String::new(), String::new());
    let (mut out, mut err) = child.stdout.take().zip(child.stderr.take()).ok_or("no pipes")?;
    tokio::try_join!(out.read_to_string(&mut stdout), err.read_to_string(&mut stderr))?;
    Ok(Ran { exit: child.wait().await?, stdout, stderr })
}

pub(super) fn ensure(holds: bool, seen: impl std::fmt::Debug) -> Checked {
    if holds { Ok(()) } else { Err(format!("unexpected: {seen:?}").into()) }
}
