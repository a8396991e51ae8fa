//! The span of each call.

use std::sync::Arc;

use lictor_policy::Caller;
use serde_json::Value;
use tempfile::NamedTempFile;
use tracing_subscriber::fmt::format::FmtSpan;

use crate::support::*;

#[tokio::test(start_paused = true)]
async fn every_call_has_a_span_that_names_its_fate_and_not_its_request() {
    let log = NamedTempFile::new().unwrap();
    let subscriber = tracing_subscriber::fmt().json().with_span_events(FmtSpan::CLOSE);
    let subscriber = subscriber.with_writer(Arc::new(log.reopen().unwrap())).finish();
    // One for this thread alone would miss a span that another test's thread had met first.
    tracing::subscriber::set_global_default(subscriber).unwrap();

    let rig = Rig::new().await;
    let watched = rig.guarded.bind(Caller::new("watched"));
    for to in ["friends/private-name", "shops/private-name", "thieves/private-name"] {
        drop(watched.send(pay(to, 1), at_once()).await);
    }
    rest().await;

    let log = String::from_utf8_lossy(&std::fs::read(log.path()).unwrap()).into_owned();
    let lines = log.lines().filter_map(|line| line.parse::<Value>().ok());
    let closed = lines.filter(|line| line["fields"]["message"] == "close");
    let fates: Vec<_> = closed
        .filter(|line| line["span"]["lictor.agent"] == "watched")
        .map(|line| ["lictor.status", "lictor.rule"].map(|field| line["span"][field].clone()))
        .collect();
    let expected =
        [["completed", "friends"], ["pending_approval", "shops"], ["refused", "thieves"]];
    assert_eq!(fates, expected);
    assert!(!log.contains("private-name"));
}
