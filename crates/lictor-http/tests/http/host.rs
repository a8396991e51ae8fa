//! A kernel on a temporary store, and short ways to call through it.

use std::time::Duration;

use http::{Request, Response};
use http_body_util::BodyExt;
use lictor_core::{Error, ErrorKind, Person, RefusalCode, Role};
use lictor_http::{Body, CallInfo, Client, ClientBuilder, Credential, HttpHandle};
use lictor_layers::{Decision, Kernel, Options, Secret};
use lictor_policy::{Caller, Policy, Rule};
use serde_json::Value;
use tempfile::TempDir;
use tower::ServiceExt;

use crate::mock::Mock;

pub(crate) const SECRET: &str = "made-up/secret+0123456789";

pub(crate) struct Host {
    pub(crate) kernel: Kernel,
    pub(crate) client: Client,
    pub(crate) http: HttpHandle,
    _dir: TempDir,
}

impl Host {
    pub(crate) async fn new(rules: impl IntoIterator<Item = Rule>, client: ClientBuilder) -> Self {
        let dir = TempDir::new().unwrap();
        let policy = rules.into_iter().fold(Policy::builder(), |policy, rule| policy.rule(rule));
        let store = lictor_store::sqlite::open(dir.path()).unwrap();
        let kernel = Kernel::builder(store, policy.build().unwrap()).start().await.unwrap();
        let client = client.build().unwrap();
        let http = client.clone().guard(&kernel).bind(Caller::new("coder"));
        Self { kernel, client, http, _dir: dir }
    }

    /// Allows anything on loopback.
    pub(crate) async fn open() -> Self {
        Self::new([allow_loopback()], Client::builder()).await
    }

    /// Allows anything on loopback, and sends [`SECRET`] to `mock`.
    pub(crate) async fn with_secret_for(mock: &Mock) -> Self {
        Self::new([allow_loopback()], Client::builder().credential(credential(mock))).await
    }

    pub(crate) async fn send(&self, request: Request<Body>) -> Result<Response<Body>, Error> {
        self.http.clone().oneshot(request).await
    }

    pub(crate) async fn get(&self, url: &str) -> Result<Response<Body>, Error> {
        self.send(request("GET", url, &[], ())).await
    }

    pub(crate) async fn approve_the_parked_call(&self) -> Value {
        let (desk, ops) = (self.kernel.desk(), Person::new("ops", [Role::Approver]));
        let [call] = &desk.pending(None).await.unwrap().items[..] else { panic!("not one call") };
        desk.decide(&ops, call.call_id, call.digest, Decision::approve()).await.unwrap();
        call.arguments.clone()
    }

    /// The journal as it stands, with each payload parsed.
    pub(crate) async fn records(&self, kind: &str) -> Vec<Value> {
        let lines = self.kernel.desk().journal(0).await.unwrap();
        let records = lines.iter().map(|line| serde_json::from_str::<Value>(line).unwrap());
        let parsed = |mut record: Value| {
            record["payload"] = record["payload"].as_str().unwrap_or("null").parse().unwrap();
            record
        };
        records.filter(|record| record["kind"] == kind).map(parsed).collect()
    }

    /// Waits for closings that no caller waits for.
    pub(crate) async fn closed(&self, count: usize) -> Vec<Value> {
        for _ in 0..2000 {
            match self.records("closed").await {
                closed if closed.len() >= count => return closed,
                _ => tokio::time::sleep(Duration::from_millis(10)).await,
            }
        }
        panic!("fewer than {count} calls were closed")
    }

    pub(crate) async fn journal_text(&self) -> String {
        self.kernel.desk().journal(0).await.unwrap().concat()
    }
}

pub(crate) fn on_loopback(rule: Rule) -> Rule {
    rule.actions(["http:*"]).resources(["http://127.0.0.1:*", "https://127.0.0.1:*"])
}

pub(crate) fn allow_loopback() -> Rule {
    on_loopback(Rule::allow("loopback"))
}

pub(crate) fn credential(mock: &Mock) -> Credential {
    Credential::builder("mock", Secret::value(SECRET), [mock.url("/**")]).build().unwrap()
}

pub(crate) fn request(
    method: &str,
    url: &str,
    headers: &[(&str, &str)],
    body: impl Into<Body>,
) -> Request<Body> {
    let head = Request::builder().method(method).uri(url);
    let head = headers.iter().fold(head, |head, &(name, value)| head.header(name, value));
    head.extension(Options::new().approval_wait(Duration::ZERO)).body(body.into()).unwrap()
}

pub(crate) fn keyed(key: &str, mut request: Request<Body>) -> Request<Body> {
    request.extensions_mut().insert(Options::new().key(key));
    request
}

pub(crate) async fn text(response: Response<Body>) -> String {
    String::from_utf8(response.into_body().collect().await.unwrap().to_bytes().into()).unwrap()
}

pub(crate) async fn chunk(body: &mut Body) -> bytes::Bytes {
    body.frame().await.unwrap().unwrap().into_data().unwrap()
}

pub(crate) fn info(response: &Response<Body>) -> CallInfo {
    response.extensions().get::<CallInfo>().unwrap().clone()
}

#[track_caller]
pub(crate) fn refusal<T: std::fmt::Debug>(result: Result<T, Error>) -> RefusalCode {
    let error = result.unwrap_err();
    error.refusal().unwrap_or_else(|| panic!("not a refusal: {error}")).code
}

/// A failure's code, or else the status of the error.
#[track_caller]
pub(crate) fn ending<T: std::fmt::Debug>(result: Result<T, Error>) -> String {
    match result.unwrap_err().kind() {
        ErrorKind::Failed(failure) => failure.code.clone(),
        other => other.status().to_owned(),
    }
}

/// Reads a guarded body to its end, or to the call's error.
pub(crate) async fn read(response: Response<Body>) -> Result<bytes::Bytes, Error> {
    let collected = response.into_body().collect().await;
    collected.map(|all| all.to_bytes()).map_err(|error| *error.downcast().unwrap())
}
