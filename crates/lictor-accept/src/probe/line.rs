//! HTTP to a deployment. A request that gets no answer, or a balancer's apology, is sent again.

use std::error::Error;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{fmt, iter};

use http_body_util::{BodyExt, Limited};
use lictor::BoxError;
use lictor::http::{Body, Client};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout};
use tower::ServiceExt;

use crate::Deployment;
use crate::stage::answer::Answer;

/// How long a request is tried for, and how long once the last one failed or before the first.
const PATIENCE: Duration = Duration::from_secs(30);
const SHORT_PATIENCE: Duration = Duration::from_secs(3);
const ONE_ATTEMPT: Duration = Duration::from_secs(20);
/// Above a page of the journal that holds the largest parked call.
const LARGEST_ANSWER: usize = 128 << 20;
const PASSING_TROUBLE: [u16; 5] = [408, 429, 502, 503, 504];
const MCP_REVISION: &str = "2026-07-28";

pub(super) struct Line {
    client: Client,
    pub(super) url: String,
    is_up: AtomicBool,
}

#[derive(Clone)]
pub(super) struct Request {
    path: String,
    headers: Vec<(&'static str, String)>,
    /// With one it is a POST.
    body: Option<String>,
}

impl Request {
    pub(super) fn get(path: impl Into<String>) -> Self {
        Self { path: path.into(), headers: Vec::new(), body: None }
    }

    pub(super) fn post(path: impl Into<String>, body: &Value) -> Self {
        Self { body: Some(body.to_string()), ..Self::get(path) }
            .with("content-type", "application/json")
    }

    pub(super) fn call(tool: &str, arguments: &Value, key: Option<&str>) -> Self {
        let request = Self::post(format!("/v1/tools/{tool}"), arguments);
        key.into_iter().fold(request, |request, key| request.with("idempotency-key", key))
    }

    /// In the revision that has no sessions, so that any replica can answer.
    pub(super) fn call_over_mcp(tool: &str, arguments: &Value, key: Option<&str>) -> Self {
        let mut meta = json!({
            "io.modelcontextprotocol/protocolVersion": MCP_REVISION,
            "io.modelcontextprotocol/clientCapabilities": {},
        });
        key.into_iter().for_each(|key| meta["lictor/idempotencyKey"] = key.into());
        let params = json!({"name": tool, "arguments": arguments, "_meta": meta});
        let message = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
        Self::post("/mcp", &message)
            .with("accept", "application/json, text/event-stream")
            .with("mcp-protocol-version", MCP_REVISION)
            .with("mcp-method", "tools/call")
            .with("mcp-name", tool)
    }

    pub(super) fn signed(self, token: &str) -> Self {
        self.with("authorization", &format!("Bearer {token}"))
    }

    fn with(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.to_owned()));
        self
    }

    fn method(&self) -> &'static str {
        if self.body.is_some() { "POST" } else { "GET" }
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method(), self.path)
    }
}

impl Line {
    pub(super) fn new(deployment: &Deployment) -> Result<Self, String> {
        let authorities = deployment.extra_ca.iter();
        let client = authorities.fold(Client::builder(), |client, pem| client.extra_ca(pem));
        let client = client.build().map_err(|why| why.to_string())?;
        Ok(Self { client, url: deployment.url.clone(), is_up: false.into() })
    }

    pub(super) async fn send(&self, request: &Request) -> Result<Answer, String> {
        let patience = if self.is_up.load(Ordering::Relaxed) { PATIENCE } else { SHORT_PATIENCE };
        let (end, mut pause) = (Instant::now() + patience, Duration::from_millis(20));
        loop {
            let why = match timeout(ONE_ATTEMPT, self.attempt(request)).await {
                Ok(Ok(answer)) if !is_passing_trouble(&answer) => {
                    self.is_up.store(true, Ordering::Relaxed);
                    return Ok(answer);
                }
                Ok(Ok(answer)) => format!("it gives {:.300}", answer.to_string()),
                Ok(Err(error)) => causes(&*error),
                Err(_) => format!("it was silent for {ONE_ATTEMPT:?}"),
            };
            if Instant::now() > end {
                self.is_up.store(false, Ordering::Relaxed);
                return Err(format!("{} cannot be reached: {}", self.url, why.trim_end()));
            }
            sleep(pause).await;
            pause = (pause * 2).min(Duration::from_secs(1));
        }
    }

    async fn attempt(&self, request: &Request) -> Result<Answer, BoxError> {
        let head = http::Request::builder().method(request.method());
        let head = head.uri(format!("{}{}", self.url, request.path));
        let head = request.headers.iter().fold(head, |head, (name, is)| head.header(*name, is));
        let body = Body::from(request.body.clone().unwrap_or_default());
        let response = self.client.clone().oneshot(head.body(body)?).await?;
        let http_status = Some(response.status().as_u16());
        let body = Limited::new(response.into_body(), LARGEST_ANSWER).collect().await?.to_bytes();
        let answer = Answer { http_status, ..Answer::of(String::from_utf8_lossy(&body).into()) };
        Ok(if request.path == "/mcp" { unwrapped(answer) } else { answer })
    }
}

fn is_passing_trouble(answer: &Answer) -> bool {
    let is_stopping = answer.gist() == "refused: store_unavailable";
    is_stopping || answer.http_status.is_some_and(|status| PASSING_TROUBLE.contains(&status))
}

/// The reply in an MCP response, which may have come as server-sent events.
fn unwrapped(answer: Answer) -> Answer {
    let events = answer.text.lines().filter_map(|line| line.strip_prefix("data:")?.parse().ok());
    let mut messages = iter::once(answer.json.clone()).chain(events);
    let reply = messages.find_map(|it: Value| it["result"].get("structuredContent").cloned());
    Answer { json: reply.unwrap_or_default(), ..answer }
}

fn causes(error: &(dyn Error + 'static)) -> String {
    let chain = iter::successors(Some(error), |&error| error.source()).map(ToString::to_string);
    chain.reduce(|all, next| if all.contains(&next) { all } else { all + ": " + &next }).unwrap()
}
