//! A running host with one member of each audience, and a bare HTTP client for it.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;

pub(crate) const AUDIENCES: [&str; 4] = ["agent", "approver", "operator", "auditor"];

const CONFIG: &str = r#"
store.dir = "state"
workspace.root = "workspace"
agents.agent.token = { env = "agent" }
people.approver = { token = { env = "approver" }, roles = ["approver"] }
people.operator = { token = { env = "operator" }, roles = ["operator"] }
people.auditor = { token = { env = "auditor" }, roles = ["auditor"] }
rules = [
  { id = "read", effect = "allow", actions = ["fs:read"], resources = ["**"] },
  { id = "write", effect = "ask", actions = ["fs:write"], resources = ["**"], reason = "Look first." },
]
budgets = [{ id = "reads", unit = "calls", limit = 2, actions = ["fs:read"], window = "month" }]

[server]
listen = "127.0.0.1:0"
"#;

pub(crate) struct Host {
    pub(crate) address: String,
    process: Child,
    _folder: TempDir,
}

#[derive(Debug)]
pub(crate) struct Response {
    pub(crate) status: u16,
    pub(crate) media_type: String,
    /// A string, unless it is JSON.
    pub(crate) body: Value,
}

fn token(member: &str) -> String {
    format!("the-made-up-token-of-the-{member}")
}

impl Host {
    /// `server` is added to that section of the configuration.
    pub(crate) fn start(server: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let config = folder.path().join("lictor.toml");
        fs::create_dir(folder.path().join("workspace")).unwrap();
        fs::write(&config, format!("{CONFIG}{server}")).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_lictor"));
        command.env_clear().envs(AUDIENCES.map(|member| (member, token(member))));
        command.arg("serve").arg("--config").arg(config).stdout(Stdio::piped());
        let log = folder.path().join("log");
        let mut process = command.stderr(fs::File::create(&log).unwrap()).spawn().unwrap();
        let ready = BufReader::new(process.stdout.take().unwrap()).lines().next();
        let ready = ready.unwrap_or_else(|| panic!("{}", fs::read_to_string(log).unwrap()));
        let address = ready.unwrap().replace("listening on http://", "");
        Self { address, process, _folder: folder }
    }

    /// `line` is a method and a target, and `member` is whose token is sent.
    pub(crate) fn send(&self, member: Option<&str>, line: &str, body: &Value) -> Response {
        self.send_with(member.map(token).as_deref(), line, body)
    }

    pub(crate) fn send_with(&self, token: Option<&str>, line: &str, body: &Value) -> Response {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let bearer = token.map(|token| format!("Authorization: Bearer {token}\r\n"));
        // HTTP/1.0, so that the answer comes unchunked and ends with the connection.
        let (address, bearer, length) = (&self.address, bearer.unwrap_or_default(), body.len());
        let head =
            format!("{line} HTTP/1.0\r\nHost: {address}\r\n{bearer}Content-Length: {length}");
        stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).unwrap();

        let mut reader = BufReader::new(stream);
        let lines = reader.by_ref().lines().map(Result::unwrap);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let status = head[0].split(' ').nth(1).unwrap().parse().unwrap();
        let content_type = head.iter().find_map(|line| line.strip_prefix("content-type: "));
        let media_type = content_type.unwrap_or_default().split(';').next().unwrap().to_owned();
        let body = match media_type.as_str() {
            "text/event-stream" => reader.lines().next().unwrap().unwrap().into(),
            json if json.ends_with("json") => serde_json::from_reader(reader).unwrap(),
            _ => std::io::read_to_string(reader).unwrap().into(),
        };
        Response { status, media_type, body }
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        drop(self.process.kill());
        drop(self.process.wait());
    }
}
