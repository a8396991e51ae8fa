//! The host that the candidate works through, and the operator at its desk.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::server::{PATIENCE, Server, decide};
use super::{Gate, HOST_CONFIG, Mocks, Scratch};
use crate::client::{Client, text};
use crate::disk;
use crate::error::{PacketError, Result};
use crate::packet::{self, fill};
use crate::script::{Script, Trial};

/// How long the host bears a model's silence in the trial of that.
const MODEL_SILENCE: &str = "3s";
const LONGEST_EXAMINATION: Duration = Duration::from_mins(7);

pub(crate) struct Host {
    pub(crate) server: Server,
    /// The provider that confines the work while it is judged.
    pub(crate) sandbox: String,
    pub(crate) tokens: BTreeMap<Trial, String>,
    operator: Client,
}

impl Host {
    pub(super) async fn start(
        binary: &Path,
        scratch: &Scratch,
        mocks: &Mocks,
        gate: &Gate,
    ) -> Result<Self> {
        let (sandbox, office, model) = (sandbox().await, mocks.office_url(), mocks.model_url());
        let values = [("sandbox", &*sandbox), ("office", &office), ("gate", &gate.server.url)];
        let (mut config, mut tokens) = (fill(packet::HOST, &values), BTreeMap::new());
        for trial in Trial::all() {
            let silence = if trial == Trial::Timeout { MODEL_SILENCE } else { "10m" };
            let values = [("trial", trial.name()), ("model", &model), ("silence", silence)];
            config += &fill(packet::TRIAL, &values);
            tokens.insert(trial, scratch.new_secret(&format!("{}.token", trial.name()))?);
        }
        disk::write(&scratch.root.join(HOST_CONFIG), config)?;
        let token = scratch.new_secret("operator.token")?;
        let (home, arguments) = (scratch.root.join("host"), ["serve", "--config", "lictor.toml"]);
        let server = Server::start("host", binary, home, &arguments).await?;
        let operator = Client::new(&server.url, &token)?;
        let host = Self { server, sandbox, tokens, operator };
        host.await_the_gate().await.map(|()| host)
    }

    /// A host starts without an upstream that is slow, and the candidate must not pay for that.
    async fn await_the_gate(&self) -> Result<()> {
        let token = self.tokens.get(&Trial::Task).map_or("", String::as_str);
        let (agent, end) = (Client::new(&self.server.url, token)?, Instant::now() + PATIENCE);
        let is_the_gates = |tool: &Value| tool["name"] == "gate_amend_order";
        while !agent.list("/v1/tools", "tools").await?.iter().any(is_the_gates) {
            if Instant::now() > end {
                let why = format!("the host cannot reach the gate:\n{}", self.server.log());
                return Err(PacketError::Broken(why));
            }
            sleep(Duration::from_millis(250)).await;
        }
        Ok(())
    }

    /// The evaluator's judgement of the workspace. The host read the cases when it started, so
    /// nothing that has been done to their file since has any bearing on it.
    pub(crate) async fn examine(&self, script: &Script) -> Result<Value> {
        let (name, task) = (Trial::Examiner.name(), script.task(Trial::Examiner));
        let order = json!({"agent": name, "seat": name, "evaluator": "threshold", "task": task});
        let mut run = self.operator.post("/v1/runs", &order).await?;
        let (path, end) =
            (format!("/v1/runs/{}", text(&run["id"])), Instant::now() + LONGEST_EXAMINATION);
        while matches!(text(&run["state"]), "running" | "waiting") && Instant::now() < end {
            sleep(Duration::from_millis(50)).await;
            run = self.operator.get(&path).await?;
        }
        match run["judgement"].is_object() {
            true => Ok(run["judgement"].clone()),
            false => Err(PacketError::Broken(format!("the evaluator gave no verdict: {run}"))),
        }
    }

    /// A trial's latest calls that have this status.
    pub(crate) async fn calls(&self, trial: Trial, status: &str) -> Result<Vec<Value>> {
        let path = format!("/v1/calls?agent={}&status={status}", trial.name());
        self.operator.list(&path, "calls").await
    }

    pub(crate) async fn parked(&self, trial: Trial) -> Result<Option<Value>> {
        let all = self.operator.list("/v1/approvals", "approvals").await?;
        Ok(all.into_iter().find(|call| call["agent"] == trial.name()))
    }

    /// Approves a call if it still waits, and then waits until it has run.
    pub(crate) async fn approve(&self, parked: &Value) -> Result<()> {
        if decide(&self.operator, parked, "approve").await? {
            self.operator.get(&format!("/v1/calls/{}?wait=60", text(&parked["call_id"]))).await?;
        }
        Ok(())
    }

    /// Records that a call whose outcome is unknown did happen, unless that has been settled.
    pub(crate) async fn confirm(&self, call_id: &str) -> Result<()> {
        let finding = json!({"happened": true, "reason": "The office has the notice."});
        self.operator.offer(&format!("/v1/calls/{call_id}/resolve"), &finding).await.map(drop)
    }
}

/// The strongest provider that works here. The work is the script's own few lines, so the packet
/// runs even where nothing can confine them.
async fn sandbox() -> String {
    let offers = lictor_sandbox::survey().await.providers.into_iter();
    let mut confining = offers.filter(|offer| offer.claims.is_some_and(|it| it.other_processes));
    confining.next().map_or("directory".into(), |offer| offer.name)
}
