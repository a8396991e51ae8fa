//! The crate's behaviour, through its public API.
#![cfg(test)]
#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "tests use real files")]

mod launch;
mod programs;
mod shell;
mod snapshot;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use lictor_layers::{Handle, Kernel};
use lictor_policy::{Caller, Policy, PolicyBuilder, Rule};
use lictor_process::{Commands, Sandbox, Settings, Wish, judge_line};
use proptest::test_runner::{Config, RngSeed};
use tempfile::TempDir;

/// A workspace, with room beside it.
struct Site {
    base: PathBuf,
    settings: Settings,
    _directory: TempDir,
}

impl Site {
    fn new() -> Self {
        lictor_sandbox::launcher::use_program(env!("CARGO_BIN_EXE_lictor-process-test-launcher"));
        let directory = TempDir::new().unwrap();
        let base = directory.path().canonicalize().unwrap();
        fs::create_dir(base.join("workspace")).unwrap();
        Self { settings: Settings::new(base.join("workspace")), base, _directory: directory }
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.settings.root.join(relative).components().collect()
    }

    fn write(&self, relative: &str, text: &str) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Makes the directory `bin`, beside the workspace, the first place for programs.
    fn with_bin(mut self) -> Self {
        fs::create_dir(self.base.join("bin")).unwrap();
        self.settings.read.push(self.base.join("bin"));
        self.settings.path.insert(0, self.base.join("bin"));
        self
    }

    fn needs(&self, policy: &Policy, line: &str) -> Vec<String> {
        let needs = judge_line(&self.settings, policy, &coder(), &Wish::shell(line)).unwrap();
        needs.into_iter().map(|(need, _)| need.resource).collect()
    }

    async fn start(&self, policy: Policy) -> (Kernel, Sandbox, Handle<Commands>) {
        let store = lictor_store::sqlite::open(self.base.join("state")).unwrap();
        let kernel = Kernel::builder(store, policy).start().await.unwrap();
        let sandbox = Sandbox::new(self.settings.clone());
        let commands = sandbox.guard(&kernel).bind(coder());
        (kernel, sandbox, commands)
    }
}

fn coder() -> Caller {
    Caller::new("coder")
}

/// Rules written `EFFECT ACTION PATTERN`.
fn policy(rules: &[&str]) -> Policy {
    let rules = rules.iter().enumerate().map(|(id, text)| {
        let [effect, action, pattern] = Vec::from_iter(text.splitn(3, ' '))[..] else { panic!() };
        let effect = serde_json::from_value(effect.into()).unwrap();
        Rule::new(id.to_string(), effect).actions([action]).resources([pattern])
    });
    rules.fold(Policy::builder(), PolicyBuilder::rule).build().unwrap()
}

fn seeded(cases: u32) -> Config {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |text| text.parse().unwrap());
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
