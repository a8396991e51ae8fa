//! A kernel with the fixture as its upstream `shop`.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use lictor_core::{CallId, Person, Role};
use lictor_http::Client;
use lictor_layers::{Decision, Kernel};
use lictor_policy::{Caller, Policy, Rule};
use lictor_store::sqlite::Sqlite;
use lictor_tools::{Invocation, Observer, Reply, Tools, run_approved};
use lictor_upstream::{Transport, UpstreamSettings, Upstreams};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::fixture::{Files, transports};

const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Kind {
    pub(crate) is_http: bool,
    pub(crate) is_modern: bool,
}

pub(crate) const STDIO_2025: Kind = Kind { is_http: false, is_modern: false };
pub(crate) const STDIO_2026: Kind = Kind { is_http: false, is_modern: true };
pub(crate) const HTTP_2025: Kind = Kind { is_http: true, is_modern: false };
pub(crate) const HTTP_2026: Kind = Kind { is_http: true, is_modern: true };
pub(crate) const KINDS: [Kind; 4] = [STDIO_2025, STDIO_2026, HTTP_2025, HTTP_2026];

fn policy() -> Policy {
    Policy::builder()
        .approvers(["ann"])
        .rule(
            Rule::allow("all")
                .actions(["tool:call", "prompt:get", "resource:read"])
                .resources(["*/**"]),
        )
        .rule(Rule::ask("acts").actions(["tool:call"]).resources(["shop/act"]))
        .rule(
            Rule::deny("sums")
                .actions(["tool:call"])
                .resources(["shop/get-sum"])
                .agents(["tester"]),
        )
        .rule(Rule::deny("firing").actions(["prompt:get"]).resources(["shop/fire"]))
        .rule(Rule::deny("staff").actions(["resource:read"]).resources(["shop/shop://staff/**"]))
        .build()
        .unwrap()
}

pub(crate) struct Host {
    pub(crate) tools: Tools,
    pub(crate) upstreams: Upstreams,
    pub(crate) settings: UpstreamSettings,
    pub(crate) client: Client,
    pub(crate) files: Files,
    kernel: Kernel,
    _dir: TempDir,
}

impl Host {
    pub(crate) async fn new(kind: Kind) -> Self {
        Self::with(kind, |_| {}).await
    }

    pub(crate) async fn with(kind: Kind, prepare: impl FnOnce(&mut Self)) -> Self {
        // Shown if the test fails.
        eprintln!("{kind:?}");
        let dir = TempDir::new().unwrap();
        let store = Sqlite::new(dir.path().join("state")).open().unwrap();
        let kernel = Kernel::builder(store, policy()).start().await.unwrap();
        let transport = match kind.is_http {
            true => Transport::Http(transports::listen(dir.path(), kind.is_modern).await + "/mcp"),
            false => Transport::Stdio(transports::launch(dir.path(), kind.is_modern)),
        };
        let upstreams = Upstreams::new(&kernel);
        let tools = Tools::new(&kernel, []).with_source(Arc::new(upstreams.clone()));
        let current = tools.clone();
        tokio::spawn(run_approved(kernel.clone(), move |agent| {
            (current.clone(), Some(Caller::new(agent)))
        }));
        let mut host = Self {
            tools,
            upstreams,
            settings: UpstreamSettings::new("shop", transport),
            client: Client::builder().build().unwrap(),
            files: Files(dir.path().into()),
            kernel,
            _dir: dir,
        };
        prepare(&mut host);
        host.reload().await;
        host
    }

    pub(crate) async fn reload(&self) {
        self.upstreams.configure(std::slice::from_ref(&self.settings), &self.client);
        self.upstreams.ready().await;
    }

    pub(crate) fn names(&self, agent: &str) -> Vec<String> {
        let names = self.tools.list(&Caller::new(agent)).into_iter().map(|tool| tool.name);
        names.filter(|name| name.starts_with("shop_")).collect()
    }

    pub(crate) async fn call(&self, tool: &str, arguments: Value) -> Reply {
        self.call_as("coder", tool, arguments, Observer::default()).await
    }

    pub(crate) async fn call_as(
        &self,
        agent: &str,
        tool: &str,
        arguments: Value,
        observer: Observer,
    ) -> Reply {
        let (caller, arguments) = (Caller::new(agent), Ok(arguments));
        let wait = Some(if tool == "shop_act" { Duration::ZERO } else { PATIENCE });
        self.tools
            .call(Invocation { caller, tool: tool.into(), arguments, key: None, wait, observer })
            .await
    }

    pub(crate) async fn approve(&self, call: CallId) {
        let (desk, ann) = (self.kernel.desk(), Person::new("ann", [Role::Approver]));
        let digest = desk.pending_call(call).await.unwrap().digest;
        desk.decide(&ann, call, digest, Decision::approve()).await.unwrap();
    }

    pub(crate) async fn follow(&self, call: CallId, wait: Option<Duration>) -> Reply {
        self.tools.calls().reply(call, None, wait.unwrap_or(PATIENCE)).await.unwrap().unwrap()
    }

    /// How many times the fixture has been sent this tool.
    pub(crate) fn count(&self, tool: &str) -> usize {
        self.files.lines("calls").iter().filter(|called| *called == tool).count()
    }
}

/// A reply's code, or else its status.
pub(crate) fn told(reply: &Reply) -> String {
    eprintln!("{:?} {:?}", reply.status, reply.message);
    reply.code.clone().unwrap_or_else(|| json!(reply.status).as_str().unwrap().to_owned())
}

pub(crate) fn says(reply: &Reply, words: &str) -> bool {
    reply.message.as_ref().is_some_and(|message| message.contains(words))
}

pub(crate) async fn until(is_so: impl Fn() -> bool) {
    let polled = async {
        while !is_so() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(PATIENCE, polled).await.unwrap();
}

/// An observer, and the params of each notification that it gets.
pub(crate) fn listener() -> (Observer, Arc<Mutex<Vec<Value>>>) {
    let heard = Arc::<Mutex<Vec<Value>>>::default();
    let kept = Arc::clone(&heard);
    let notify = move |_: &str, params| kept.lock().unwrap().push(params);
    (Observer { notify: Some(Arc::new(notify)), ..Observer::default() }, heard)
}
