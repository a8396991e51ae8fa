//! `octocrab`, a GitHub library that takes any tower HTTP client, guarded without a change to it.
//!
//! It is given no token. Lictor adds one to the requests that the rules allow, and scrubs it from
//! the replies. A small server on loopback stands in for GitHub.

use axum::http::HeaderMap;
use axum::{Json, Router};
use lictor::http::{Client, Credential};
use lictor::{BoxError, Caller, Kernel, Policy, Rule, Secret};
use octocrab::service::middleware::base_uri::BaseUriLayer;
use octocrab::{AuthState, OctocrabBuilder};
use serde_json::{Value, json};

const TOKEN: &str = "made-up-github-token";

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let api = stand_in_for_github().await?;
    let everything = format!("{api}/**");
    let policy = Policy::builder()
        .rule(Rule::allow("read-github").actions(["http:read"]).resources([&everything]))
        .build()?;
    let state = tempfile::tempdir()?;
    let kernel = Kernel::builder(lictor::sqlite::open(state.path())?, policy).start().await?;

    let credential = Credential::builder("github", Secret::value(TOKEN), [&everything]).build()?;
    let http = Client::builder().credential(credential).build()?.guard(&kernel);
    let github = OctocrabBuilder::new_empty()
        .with_service(http.bind(Caller::new("coder")))
        .with_layer(&BaseUriLayer::new(api.parse()?))
        .with_auth(AuthState::None)
        .build()?;

    let reply: Value = github.get("/user", None::<&()>).await?;
    assert_eq!(reply, json!({"authorized": true, "you_sent": "Bearer [redacted]"}));
    println!("allowed: {reply}");

    let Err(octocrab::Error::Service { source, .. }) = github.repos("acme", "site").delete().await
    else {
        return Err("no rule allows a write, so it should have been refused".into());
    };
    println!("refused: {source}");
    println!("the journal verifies: {} records", kernel.desk().verify().await??.records);
    Ok(())
}

/// Answers every request, and is careless enough to repeat the credential.
#[expect(clippy::disallowed_types, reason = "the far end")]
async fn stand_in_for_github() -> Result<String, BoxError> {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let address = format!("http://{}", listener.local_addr()?);
    let server = Router::new().fallback(async |headers: HeaderMap| {
        let sent = headers.get("authorization").and_then(|value| value.to_str().ok());
        Json(json!({"authorized": sent == Some(&format!("Bearer {TOKEN}")), "you_sent": sent}))
    });
    tokio::spawn(async { axum::serve(listener, server).await });
    Ok(address)
}
