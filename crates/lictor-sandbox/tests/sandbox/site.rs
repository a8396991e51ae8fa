//! A workspace, and scripts that run in it.

use std::fs;
use std::path::{Path, PathBuf};

use lictor_sandbox::{Access, Spec};
use tempfile::TempDir;
use tokio::io::AsyncReadExt;

use crate::Sandbox;

const PLACES: &str = "/usr/local/bin:/usr/bin:/bin";

pub(crate) struct Site {
    pub(crate) root: PathBuf,
    _directory: TempDir,
}

impl Site {
    pub(crate) fn new() -> Self {
        let directory = tempfile::Builder::new().prefix("site with space").tempdir().unwrap();
        Self { root: directory.path().canonicalize().unwrap(), _directory: directory }
    }

    pub(crate) fn write(&self, name: &str, content: &str) -> PathBuf {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub(crate) fn script(&self, script: &str) -> Spec {
        let mut spec = Spec::new("/bin/sh", &self.root);
        spec.args = vec!["-ec".into(), script.into()];
        spec.env.insert("PATH".into(), PLACES.into());
        spec.view.set(&self.root, Access::Write);
        spec
    }
}

/// The output of a program that must succeed.
pub(crate) async fn output(sandbox: Sandbox, spec: Spec) -> String {
    let mut child = sandbox.spawn(spec).await.unwrap();
    let (mut out, mut err) = (child.stdout.take().unwrap(), child.stderr.take().unwrap());
    let (mut stdout, mut stderr) = (String::new(), String::new());
    tokio::try_join!(out.read_to_string(&mut stdout), err.read_to_string(&mut stderr)).unwrap();
    let exit = child.wait().await.unwrap();
    assert!(exit.success(), "{exit:?}\n{stdout}\n{stderr}");
    stdout
}

pub(crate) fn installed(program: &str) -> Result<PathBuf, String> {
    let mut paths = PLACES.split(':').map(|place| Path::new(place).join(program));
    paths.find(|path| path.exists()).ok_or(format!("{program} is not in {PLACES}"))
}

/// The directory of the Rust toolchain.
pub(crate) fn toolchain() -> PathBuf {
    std::env::var_os("TOOLCHAIN").map(PathBuf::from).unwrap_or_else(|| {
        let asked = std::process::Command::new("rustc").args(["--print", "sysroot"]).output();
        Path::new(String::from_utf8(asked.unwrap().stdout).unwrap().trim()).canonicalize().unwrap()
    })
}
