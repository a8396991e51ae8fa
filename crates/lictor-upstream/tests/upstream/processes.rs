//! A child's environment, and its life from start to reaping.

use std::time::Duration;

use lictor_core::REDACTED;
use lictor_layers::Secret;
use lictor_upstream::{Transport, Variable};
use serde_json::json;

use crate::support::{Host, STDIO_2025, STDIO_2026, listener, says, told, until};

fn set(host: &mut Host, name: &str, value: Variable) {
    let Transport::Stdio(launch) = &mut host.settings.transport else { panic!("not a child") };
    launch.env.insert(name.into(), value);
}

/// A process that has ended may be left as a zombie for the system's init to reap.
fn is_running(pid: &String) -> bool {
    let Ok(stat) = std::fs::read_to_string(format!("/proc/{pid}/stat")) else { return false };
    !stat.contains(") Z ")
}

#[tokio::test]
async fn a_child_gets_only_what_is_declared_and_cannot_give_a_secret_back() {
    let secret =
        Variable::Secret { secret: Secret::value("a-secret-value"), reference: "key".into() };
    let host = Host::with(STDIO_2026, |host| set(host, "KEY", secret)).await;
    let env = host.call("shop_env", json!({})).await.result.unwrap()["structuredContent"].take();
    assert_eq!(env["KEY"], REDACTED);
    assert!(env["PATH"].is_string() && env["CARGO_MANIFEST_DIR"].is_null());

    let (observer, heard) = listener();
    host.call_as("coder", "shop_report", json!({"say": "a-secret-value"}), observer).await;
    assert_eq!(heard.lock().unwrap()[0]["message"], REDACTED);
    assert_eq!(heard.lock().unwrap()[1]["data"], REDACTED);
}

#[tokio::test]
async fn an_upstream_that_is_down_fails_its_calls_until_it_is_back() {
    let host = Host::with(STDIO_2025, |host| host.files.add("down", "")).await;
    assert!(host.names("coder").is_empty());
    host.files.remove("down");
    until(|| !host.names("coder").is_empty()).await;

    host.call("shop_crash", json!({})).await;
    host.files.add("down", "");
    let reply = host.call("shop_echo", json!({})).await;
    assert!(told(&reply) == "upstream_unavailable" && says(&reply, "nothing was sent"));
    host.files.remove("down");
    assert_eq!(told(&host.call("shop_echo", json!({})).await), "completed");
}

#[tokio::test]
async fn a_server_is_reached_however_it_takes_discovery() {
    let greet = async |(kind, manner)| {
        let host = Host::with(kind, |host| host.files.add(manner, "")).await;
        until(|| !host.names("coder").is_empty()).await;
        assert_eq!(told(&host.call("shop_echo", json!({})).await), "completed");
    };
    let manners =
        [(STDIO_2025, "fragile"), (STDIO_2025, "deaf"), (STDIO_2025, "slow"), (STDIO_2026, "slow")];
    futures_util::future::join_all(manners.map(greet)).await;
}

#[tokio::test]
async fn a_process_that_answers_nothing_is_replaced() {
    let host = Host::with(STDIO_2025, |host| host.settings.timeout = Duration::from_secs(2)).await;
    let first = host.files.lines("pids");
    first.iter().for_each(|pid| host.files.add("frozen", pid));
    assert_eq!(told(&host.call("shop_wait", json!({})).await), "outcome_unknown");
    until(|| host.files.lines("pids").len() > first.len() && !first.iter().any(is_running)).await;
    assert_eq!(told(&host.call("shop_echo", json!({})).await), "completed");
}

#[tokio::test]
async fn a_reload_keeps_what_is_unchanged_and_lets_open_calls_end() {
    let mut host = Host::new(STDIO_2025).await;
    let first = host.files.lines("pids");
    host.reload().await;
    assert_eq!(host.files.lines("pids"), first);

    set(&mut host, "COLOUR", Variable::Literal("red".into()));
    let reloading = async {
        until(|| host.count("wait") == 1).await;
        host.reload().await;
        let env = host.call("shop_env", json!({})).await.result.unwrap();
        assert_eq!(env["structuredContent"]["COLOUR"], "red");
        host.files.add("over", "");
    };
    let (open, ()) = tokio::join!(host.call("shop_wait", json!({"until": "over"})), reloading);
    assert_eq!(told(&open), "completed");
    until(|| !first.iter().any(is_running)).await;

    host.upstreams.configure(&[], &host.client);
    assert_eq!(told(&host.call("shop_echo", json!({})).await), "unknown_tool");
    until(|| !host.files.lines("pids").iter().any(is_running)).await;
}

#[tokio::test]
async fn no_process_outlives_a_restart_or_the_shutdown() {
    let mut host = Host::new(STDIO_2026).await;
    for turn in 0..10 {
        set(&mut host, "TURN", Variable::Literal(turn.to_string()));
        host.reload().await;
        host.call("shop_crash", json!({"turn": turn})).await;
    }
    host.upstreams.shutdown().await;
    until(|| !host.files.lines("pids").iter().any(is_running)).await;
}

/// When the host is killed no code of its own runs, and its pipes close. So it is here.
#[test]
fn no_process_outlives_a_host_that_is_cut_off() {
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let doomed = runtime();
    let host = doomed.block_on(Host::new(STDIO_2025));
    let pids = host.files.lines("pids");
    drop(doomed);
    runtime().block_on(until(|| !pids.iter().any(is_running)));
}
