//! A scratch home with a project in it, and an environment to match.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use lictor_core::{Action, Capability};
use lictor_host::config::{Config, ConfigError, Source, Surroundings};
use lictor_policy::{Decision, Query};
use serde_json::Value;
use tempfile::TempDir;

pub(crate) struct Site {
    pub(crate) home: PathBuf,
    pub(crate) project: PathBuf,
    pub(crate) surroundings: Surroundings,
    _scratch: TempDir,
}

impl Site {
    pub(crate) fn new() -> Self {
        let scratch = TempDir::new().unwrap();
        let home = scratch.path().canonicalize().unwrap();
        let project = home.join("project");
        fs::create_dir(&project).unwrap();
        let variables = [("HOME".into(), home.clone().into())].into();
        let surroundings = Surroundings { directory: project.clone(), variables, executable: None };
        Self { home, project, surroundings, _scratch: scratch }
    }

    pub(crate) fn with(mut self, name: &str, value: &str) -> Self {
        self.surroundings.variables.insert(name.into(), value.into());
        self
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.project.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    pub(crate) fn write_program(&self, name: &str) -> PathBuf {
        let path = self.write(name, "#!/bin/sh\n");
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    /// Loads `contents` as the named file `host.toml`.
    pub(crate) fn load(&self, contents: impl AsRef<[u8]>) -> Result<Config, ConfigError> {
        self.load_named(self.write("host.toml", contents))
    }

    pub(crate) fn load_named(&self, file: impl Into<PathBuf>) -> Result<Config, ConfigError> {
        Config::load_in(&Source { file: Some(file.into()), listen: None }, &self.surroundings)
    }

    pub(crate) fn load_unnamed(&self) -> Result<Config, ConfigError> {
        Config::load_in(&Source::default(), &self.surroundings)
    }

    pub(crate) fn complaint(&self, contents: impl AsRef<[u8]>) -> String {
        self.load(contents).unwrap_err().to_string()
    }
}

/// What the rules say when the first agent asks.
pub(crate) fn verdict(config: &Config, action: Action, resource: &str) -> &'static str {
    let capability = Capability::new(action, resource);
    let query = Query::new(&config.agents[0].caller, &capability, &Value::Null, &Value::Null);
    match config.policy().decide(&query) {
        Decision::Allow { .. } => "allow",
        Decision::Refuse(_) => "deny",
        _ => "ask",
    }
}

#[track_caller]
pub(crate) fn assert_has(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "{wanted:?} is not in:\n{text}");
}
