//! Scratch servers, each of which ends with this process at the latest.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

pub(super) struct Server {
    script: Child,
    pub(super) url: String,
}

impl Server {
    /// The URL of the one that tests share.
    pub(super) fn shared() -> Option<&'static str> {
        static SHARED: LazyLock<Option<Server>> = LazyLock::new(|| Server::launch(&[]));
        SHARED.as_ref().map(|server| server.url.as_str()).or_else(not_run)
    }

    /// `tls` has its certificate and its key, or nothing.
    pub(super) fn own(tls: &[&Path]) -> Option<Self> {
        Self::launch(tls).or_else(not_run)
    }

    pub(super) fn order(&mut self, order: &str) {
        writeln!(self.script.stdin.as_mut().unwrap(), "{order}").unwrap();
        assert_eq!(self.line(), "done");
    }

    fn launch(tls: &[&Path]) -> Option<Self> {
        let mut command = Command::new("sh");
        command.args(["-c", include_str!("../../../../../scripts/postgres.sh"), "sh"]).args(tls);
        let script = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut server = Self { script, url: String::new() };
        server.url = server.line();
        assert!(!server.url.is_empty(), "PostgreSQL did not start");
        (server.url != "absent").then_some(server)
    }

    fn line(&mut self) -> String {
        let stdout = BufReader::new(self.script.stdout.as_mut().unwrap());
        stdout.lines().next().transpose().unwrap().unwrap_or_default()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // This closes its standard input first.
        drop(self.script.wait());
    }
}

/// It writes past the harness, which hides what a passing test prints.
fn not_run<T>() -> Option<T> {
    assert!(std::env::var("CI").as_deref() != Ok("true"), "it needs PostgreSQL installed");
    let name = std::thread::current().name().unwrap_or("a test").to_owned();
    drop(writeln!(std::io::stderr(), "NOT RUN, since PostgreSQL is not installed: {name}"));
    None
}
