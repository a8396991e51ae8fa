//! `lictor mcp`.

use std::process::Stdio;
use std::sync::atomic::Ordering;

use rustix::process::Signal;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdin, ChildStdout};

use super::client::{Client, initialize, notification, stateless, tool_call};
use super::relaying::shipment;
use super::shop::Shop;
use super::site::{Site, WEB, signal, soon};

/// It has no token of the agent `other`.
struct Piped {
    process: Child,
    input: ChildStdin,
    output: Lines<BufReader<ChildStdout>>,
}

impl Piped {
    fn start(site: &Site) -> Self {
        let mut command = site.command("mcp --agent coder");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let (input, output) = (process.stdin.take().unwrap(), process.stdout.take().unwrap());
        Self { process, input, output: BufReader::new(output).lines() }
    }

    async fn initialized(mut self) -> Self {
        assert_eq!(
            self.ask(initialize(&json!({}))).await["result"]["serverInfo"]["name"],
            "lictor"
        );
        self.send(notification("initialized", json!({}))).await;
        self
    }

    async fn send(&mut self, line: impl ToString) {
        self.input.write_all((line.to_string() + "\n").as_bytes()).await.unwrap();
    }

    async fn next(&mut self) -> Value {
        serde_json::from_str(&soon(self.output.next_line()).await.unwrap().unwrap()).unwrap()
    }

    async fn ask(&mut self, line: impl ToString) -> Value {
        self.send(line).await;
        self.next().await
    }

    async fn reply(&mut self, tool: &str, arguments: Value) -> Value {
        self.ask(tool_call(tool, arguments)).await["result"]["structuredContent"].take()
    }
}

#[tokio::test]
async fn bad_lines_spoil_nothing_and_what_was_asked_is_answered_after_the_input_ends() {
    let site = Site::new("[limits]\nbody = \"4KiB\"");
    let mut piped = Piped::start(&site);
    assert_eq!(piped.ask("{").await["error"]["code"], -32700);
    assert_eq!(piped.ask("x".repeat(5000)).await["error"]["code"], -32600);
    piped.send(json!({"jsonrpc": "2.0", "id": 1, "result": {}})).await;
    let write = tool_call("write_file", json!({"path": "a", "content": "x"}));
    piped.send(stateless(write, &json!({}))).await;
    drop(piped.input);
    let answer = soon(piped.output.next_line()).await.unwrap().unwrap();
    assert!(answer.contains("completed"), "{answer}");
    assert_eq!(soon(piped.output.next_line()).await.unwrap(), None);
    assert!(soon(piped.process.wait()).await.unwrap().success());
}

#[tokio::test]
async fn alone_it_runs_approved_calls_serves_the_answer_page_and_heeds_signals() {
    let site = Site::new("");
    let mut piped = Piped::start(&site).initialized().await;
    let parked = piped.reply("write_file", json!({"path": "reviewed/a", "content": "x"})).await;
    site.run(&format!("approvals approve {} --as ops", parked["call_id"].as_str().unwrap())).await;
    let follow = json!({"call_id": parked["call_id"], "wait_seconds": 50});
    assert_eq!(piped.reply("get_call", follow).await["status"], "completed");

    let asked = piped.reply("ask_person", json!({"question": "Well?"})).await;
    let page = Client::new(asked["answer_url"].as_str().unwrap().to_owned());
    assert_eq!(page.http("GET", String::new()).await.status, 200);

    site.configure(WEB);
    signal(&piped.process, Signal::HUP);
    assert_eq!(piped.next().await["method"], "notifications/tools/list_changed");
    signal(&piped.process, Signal::TERM);
    assert!(soon(piped.process.wait()).await.unwrap().success());
}

#[tokio::test]
async fn beside_a_serve_it_shares_the_store_and_protects_that_listener() {
    let site = Site::new(WEB);
    let host = site.serve().await;
    site.configure(&format!("{WEB}[server]\nlisten = \"{}\"", &host.base["http://".len()..]));
    let mut piped = Piped::start(&site).initialized().await;
    let url = format!("{}/healthz", host.base);
    let refused = piped.reply("http_request", json!({"url": url})).await;
    assert_eq!(refused["code"], "permission_denied", "{refused}");
    assert_eq!(host.client("coder").follow(&refused).await["code"], "permission_denied");
}

#[tokio::test]
async fn a_client_that_dies_leaves_its_call_to_be_joined() {
    let (shop, config) = Shop::open().await;
    let site = Site::new(&config);
    let mut piped = Piped::start(&site).initialized().await;
    assert_eq!(piped.ask(shipment(300)).await["method"], "notifications/progress");
    drop((piped.output, piped.input));
    let mut log = BufReader::new(piped.process.stderr.take().unwrap()).lines();
    while !soon(log.next_line()).await.unwrap().unwrap().contains("draining") {}
    shop.releases.add_permits(2);
    assert!(soon(piped.process.wait()).await.unwrap().success());
    let mut next = Piped::start(&site).initialized().await;
    assert_eq!(next.reply("shop_ship", json!({})).await["price"], 3);
    assert_eq!(shop.shipments.load(Ordering::SeqCst), 1);
}

#[tokio::test]
async fn an_unknown_agent_is_bad_usage() {
    let output = Site::new("").command("mcp --agent nobody").output().await.unwrap();
    assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0));
}
