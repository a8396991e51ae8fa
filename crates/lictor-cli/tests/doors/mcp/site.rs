//! A scratch deployment, and the processes that run on it.

use std::fs;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use super::client::Client;

const CONFIG: &str = r#"
store.dir = "state"
workspace.root = "workspace"
agents.coder.token = { file = "coder.token" }
agents.other = { token = { env = "OTHER_TOKEN" }, mcp_errors = false }
people.ops.roles = ["approver", "operator"]
people.sam = { token = { file = "sam.token" }, roles = ["approver"] }

[[rules]]
id = "open"
effect = "allow"
actions = ["fs:*"]
resources = ["**"]

[[rules]]
id = "review"
effect = "ask"
actions = ["fs:write"]
resources = ["reviewed/**"]

[[rules]]
id = "closed"
effect = "deny"
actions = ["fs:*"]
resources = ["closed/**"]
"#;

/// With it, every built-in tool is listed.
pub(crate) const WEB: &str = r#"
[[rules]]
id = "web"
effect = "allow"
actions = ["http:read"]
resources = ["**"]
private_network = true
"#;

pub(crate) struct Site(TempDir);

pub(crate) struct Host {
    pub(crate) process: Child,
    pub(crate) base: String,
}

/// Only so that a test that would hang fails.
pub(crate) async fn soon<T>(work: impl Future<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(60), work).await.expect("this never happened")
}

pub(crate) fn token(name: &str) -> String {
    format!("the-made-up-token-of-{name}")
}

pub(crate) fn signal(process: &Child, signal: Signal) {
    kill_process(Pid::from_raw(process.id().unwrap().cast_signed()).unwrap(), signal).unwrap();
}

impl Site {
    pub(crate) fn new(more: &str) -> Self {
        let site = Self(TempDir::new().unwrap());
        fs::create_dir(site.path("workspace")).unwrap();
        for name in ["coder", "sam"] {
            fs::write(site.path(&format!("{name}.token")), token(name)).unwrap();
        }
        site.configure(more);
        site
    }

    pub(crate) fn configure(&self, more: &str) {
        fs::write(self.path("host.toml"), format!("{CONFIG}{more}")).unwrap();
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_lictor"));
        command.args(words.split(' ')).current_dir(self.0.path()).kill_on_drop(true);
        command.env_clear().env("HOME", self.0.path()).env("LICTOR_CONFIG", "host.toml");
        command
    }

    /// What a command that must succeed prints.
    pub(crate) async fn run(&self, words: &str) -> String {
        let output = soon(self.command(words).output()).await.unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    /// Everything that it can log goes to `host.log`.
    pub(crate) async fn serve(&self) -> Host {
        let mut command = self.command("serve --listen 127.0.0.1:0");
        command.env("OTHER_TOKEN", token("other")).env("LICTOR_LOG", "debug");
        let log = fs::File::create(self.path("host.log")).unwrap();
        let mut process = command.stdout(Stdio::piped()).stderr(log).spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let line = soon(lines.next_line()).await.unwrap();
        let line = line.unwrap_or_else(|| panic!("{}", self.log()));
        Host { process, base: line.strip_prefix("listening on ").unwrap().to_owned() }
    }

    pub(crate) fn log(&self) -> String {
        fs::read_to_string(self.path("host.log")).unwrap()
    }
}

impl Host {
    /// A client of 2026-07-28.
    pub(crate) fn client(&self, name: &str) -> Client {
        let client = Client::new(format!("{}/mcp", self.base));
        client.with("authorization", &format!("Bearer {}", token(name)))
    }

    /// A client of each generation.
    pub(crate) async fn clients(&self, name: &str) -> [Client; 2] {
        [self.client(name), self.client(name).in_session().await]
    }

    pub(crate) async fn stop(mut self) {
        signal(&self.process, Signal::TERM);
        assert!(soon(self.process.wait()).await.unwrap().success());
    }
}
