//! Hosts that share a store and a mailbag.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::FutureExt;
use lictor_core::{CallId, Clock, Person, Role, Timestamp, later};
use lictor_layers::{Decision, Kernel};
use lictor_policy::{Caller, Policy, PolicyBuilder, Rule};
use lictor_store::sqlite::Sqlite;
use lictor_tools::{Invocation, Reply, Tool, Tools, run_approved};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::post::{Gate, Letter, Mailbag, Post};

/// For waits that end as soon as the thing waited for happens.
pub(crate) const PATIENCE: Duration = Duration::from_secs(30);

pub(crate) fn letters(rule: Rule, to: &str) -> Rule {
    rule.actions(["post:send"]).resources([to])
}

pub(crate) fn policy() -> PolicyBuilder {
    Policy::builder()
        .action("post:send")
        .approvers(["ann"])
        .rule(letters(Rule::allow("friends"), "friends/*"))
        .rule(letters(Rule::ask("press"), "press/*"))
}

pub(crate) fn invoke(tool: &str, arguments: Value) -> Invocation {
    let caller = Caller::new("coder");
    Invocation {
        caller,
        tool: tool.into(),
        arguments: Ok(arguments),
        key: None,
        wait: None,
        observer: Default::default(),
    }
}

pub(crate) fn letter(to: &str) -> Invocation {
    invoke("send_letter", json!({"to": to}))
}

pub(crate) fn waiting(wait: Duration, invocation: Invocation) -> Invocation {
    Invocation { wait: Some(wait), ..invocation }
}

/// `replayed`, or the reply's code, or else its status.
pub(crate) fn told(reply: &Reply) -> String {
    let status = || json!(reply.status).as_str().unwrap().to_owned();
    if reply.replayed { "replayed".into() } else { reply.code.clone().unwrap_or_else(status) }
}

/// The store's time, in seconds since the test began.
#[derive(Default)]
pub(crate) struct Calendar(pub(crate) AtomicU64);

impl Clock for Calendar {
    fn now(&self) -> Timestamp {
        let passed = Duration::from_secs(self.0.load(Ordering::Relaxed));
        later("2030-05-06T12:00:00Z".parse().unwrap(), passed)
    }
}

pub(crate) struct Host {
    pub(crate) kernel: Kernel,
    pub(crate) tools: Tools,
    pub(crate) bag: Arc<Mailbag>,
    pub(crate) calendar: Arc<Calendar>,
    /// Between authorization and the opening commit.
    pub(crate) before_opening: Arc<Gate>,
    /// The agent as this host has it configured.
    pub(crate) agent: Arc<Mutex<Option<Caller>>>,
    dir: Arc<TempDir>,
}

impl Host {
    pub(crate) async fn new() -> Self {
        Self::start(Arc::new(TempDir::new().unwrap()), Arc::default(), Arc::default()).await
    }

    /// Another instance on the same store.
    pub(crate) async fn sibling(&self) -> Self {
        Self::start(self.dir.clone(), self.bag.clone(), self.calendar.clone()).await
    }

    async fn start(dir: Arc<TempDir>, bag: Arc<Mailbag>, calendar: Arc<Calendar>) -> Self {
        let store = Sqlite::new(dir.path()).clock(calendar.clone()).open().unwrap();
        let kernel = Kernel::builder(store, policy().build().unwrap()).start().await.unwrap();
        let before_opening = Arc::<Gate>::default();
        let (gate, mailbag) = (before_opening.clone(), bag.clone());
        let raw = tower::service_fn(move |letter| mailbag.clone().send(letter));
        let post = kernel.guard(Post).veto(move |_| gate.pass().map(Ok)).service(raw);
        let tool = Tool::new("send_letter", "Sends a letter.", &post, |letter: Letter| letter);
        let tools = Tools::new(&kernel, [tool.needs(["post:send".into()])]);
        let agent = Arc::new(Mutex::new(Some(Caller::new("coder"))));
        Self { kernel, tools, bag, calendar, before_opening, agent, dir }
    }

    pub(crate) fn with_tools(self, tools: Tools) -> Self {
        Self { tools, ..self }
    }

    /// Opens the approved calls to hosts that did not park them.
    pub(crate) fn let_first_claims_lapse(&self) {
        self.calendar.0.fetch_add(60, Ordering::Relaxed);
    }

    pub(crate) fn run_approved(&self) {
        let (tools, agent) = (self.tools.clone(), self.agent.clone());
        let current = move |_: &str| (tools.clone(), agent.lock().unwrap().clone());
        tokio::spawn(run_approved(self.kernel.clone(), current));
    }

    pub(crate) async fn call(&self, invocation: Invocation) -> Reply {
        self.tools.call(invocation).await
    }

    pub(crate) async fn park(&self, to: &str) -> CallId {
        let reply = self.call(letter(to)).await;
        assert_eq!(told(&reply), "pending_approval");
        reply.call_id
    }

    pub(crate) async fn decide(&self, call: CallId, decision: Decision) {
        let (desk, ann) = (self.kernel.desk(), Person::new("ann", [Role::Approver]));
        let digest = desk.pending_call(call).await.unwrap().digest;
        desk.decide(&ann, call, digest, decision).await.unwrap();
    }

    /// The call once it is over, as a person sees it: its agent is told nothing.
    pub(crate) async fn over(&self, call: CallId) -> Reply {
        self.tools.calls().reply(call, None, PATIENCE).await.unwrap().unwrap()
    }

    /// The kinds of a call's records, in order, with a space between them.
    pub(crate) async fn history(&self, call: CallId) -> String {
        let lines = self.kernel.desk().journal(0).await.unwrap();
        let records = lines.iter().map(|line| line.parse::<Value>().unwrap());
        let own = records.filter(|record| record["call_id"] == call.to_string());
        own.map(|record| record["kind"].as_str().unwrap().to_owned()).collect::<Vec<_>>().join(" ")
    }
}
