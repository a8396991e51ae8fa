//! MCP's two transports: Streamable HTTP, and the standard streams of `lictor mcp`.

use std::process::{ExitStatus, Stdio};
use std::sync::Arc;

use http_body_util::BodyExt;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, Command};
use tokio::sync::{Mutex, broadcast};

use super::STATELESS;
use crate::stage::answer::Answer;
use crate::stage::client::{Client, Exchange};
use crate::stage::host::Log;
use crate::stage::patience::awaiting;
use crate::stage::task::Task;

#[derive(Clone)]
pub(crate) enum Wire {
    Http { client: Client, path: String },
    Pipes(Arc<Pipes>),
}

pub(crate) struct Pipes {
    child: Mutex<Child>,
    /// Only ever subscribed to, so that each request hears all that is said after it.
    lines: broadcast::Receiver<String>,
    _readers: [Task; 2],
}

/// What comes back for one message.
pub(super) struct Incoming {
    /// The HTTP response, with its body unless that is a stream.
    pub(super) head: Answer,
    source: Source,
}

enum Source {
    Whole(Option<Value>),
    Events(Box<Exchange>, Vec<u8>),
    Lines(broadcast::Receiver<String>),
}

impl Wire {
    pub(crate) fn pipes(mut command: Command, log: &Log) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().expect("the binary runs");
        let errors = log.clone().copy(child.stderr.take().unwrap());
        let mut output = BufReader::new(child.stdout.take().unwrap()).lines();
        let (sender, lines) = broadcast::channel(1024);
        let reader = Task::spawn(async move {
            while let Ok(Some(line)) = output.next_line().await {
                drop(sender.send(line));
            }
        });
        Self::Pipes(Arc::new(Pipes { child: Mutex::new(child), lines, _readers: [errors, reader] }))
    }

    /// Pipes have no headers.
    pub(crate) fn set_header(&mut self, name: &'static str, value: Option<String>) {
        if let Self::Http { client, .. } = self {
            *client = client.clone().with(name, value);
        }
    }

    /// Ends the session, or closes the child's input and gives how it exits.
    pub(crate) async fn close(&self) -> Option<ExitStatus> {
        match self {
            Self::Http { client, path } => {
                let answer = client.send("DELETE", path, String::new()).await;
                assert!(answer.http_status < Some(300), "ending the session got {answer}");
                None
            }
            Self::Pipes(pipes) => {
                let mut child = pipes.child.lock().await;
                drop(child.stdin.take());
                awaiting("lictor mcp to exit", child.wait()).await.ok()
            }
        }
    }

    pub(crate) async fn kill(&self) {
        if let Self::Pipes(pipes) = self {
            drop(pipes.child.lock().await.kill().await);
        }
    }

    pub(super) async fn send(&self, text: String, revision: &str) -> Incoming {
        match self {
            Self::Http { client, path } => post(client.clone(), path, text, revision).await,
            Self::Pipes(pipes) => {
                let source = Source::Lines(pipes.lines.resubscribe());
                let mut child = pipes.child.lock().await;
                let input = child.stdin.as_mut().expect("the client has disconnected");
                input.write_all((text + "\n").as_bytes()).await.expect("lictor mcp is running");
                Incoming { head: Answer::default(), source }
            }
        }
    }
}

async fn post(mut client: Client, path: &str, text: String, revision: &str) -> Incoming {
    client = client.with("accept", Some("application/json, text/event-stream".into()));
    client = client.with("mcp-protocol-version", Some(revision.into()));
    if revision == STATELESS {
        let message: Value = text.parse().unwrap_or_default();
        let owned = |value: &Value| value.as_str().map(str::to_owned);
        let name = owned(&message["params"]["name"]).or(owned(&message["params"]["uri"]));
        client = client.with("mcp-method", owned(&message["method"])).with("mcp-name", name);
    }
    let exchange = client.open(client.connect().await, "POST", path, text).await;
    let (status, headers) = (exchange.response.status().as_u16(), exchange.response.headers());
    let head = Answer::over_http(status, headers, String::new());
    if head.content_type.starts_with("text/event-stream") {
        return Incoming { head, source: Source::Events(exchange.into(), Vec::new()) };
    }
    let head = exchange.answer().await;
    let message = Some(head.json.clone()).filter(|json| json["jsonrpc"] == "2.0");
    Incoming { head, source: Source::Whole(message) }
}

impl Incoming {
    pub(super) async fn next(&mut self) -> Option<Value> {
        let text = match &mut self.source {
            Source::Whole(message) => return message.take(),
            Source::Lines(lines) => lines.recv().await.ok()?,
            Source::Events(exchange, unread) => next_data(exchange, unread).await?,
        };
        let message: Value = text.parse().unwrap_or_default();
        assert!(message["jsonrpc"] == "2.0", "this is not protocol: {text}");
        Some(message)
    }
}

async fn next_data(exchange: &mut Exchange, unread: &mut Vec<u8>) -> Option<String> {
    loop {
        while let Some(end) = unread.iter().position(|byte| *byte == b'\n') {
            let line = String::from_utf8(unread.drain(..=end).collect()).unwrap();
            if let Some(data) = line.strip_prefix("data:").filter(|data| !data.trim().is_empty()) {
                return Some(data.into());
            }
        }
        let frame = exchange.response.body_mut().frame().await?.ok()?;
        unread.extend(frame.into_data().unwrap_or_default());
    }
}
