//! Checks a running host from outside, as two agents and a person that are set aside for it.
//!
//! Any request may reach any replica, and any answer may be lost. So every request is one that can
//! be sent again, and what a write did is learnt from its reply and the journal, never by reading
//! the file back.

mod line;
mod meeting;
mod steps;
mod sweep;
mod visit;

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock};

use lictor::Timestamp;
use ring::rand::{SystemRandom, generate};
use rustix::process::Signal;
use serde_json::{Value, json};

use self::line::{Line, Request};
pub(crate) use self::visit::Visit;
use crate::stage::answer::Answer;
use crate::stage::host::Host;
use crate::stage::patience::eventually;
use crate::world::World;
use crate::{Deployment, PROBE_TOKENS};

/// Marks the scenarios that are written for the probe. It is the name of their folder.
pub(crate) const TAG: &str = "probe";
/// What an operator adds to a deployment.
pub(crate) const CONFIGURATION: &str = include_str!("../config/acceptance/probe.toml");
/// The only place in the workspace that the probe may touch.
const FOLDER: &str = ".lictor-probe";
/// How often a running call is waited for, five seconds at a time.
const WAITS: usize = 12;

pub(crate) struct Probe {
    line: Line,
    tokens: HashMap<&'static str, String>,
    /// The host's.
    pub(crate) version: String,
    /// When this run began, and a random number. Its files, keys and mandates start with it.
    mark: String,
    serial: AtomicU64,
    policies: Mutex<BTreeSet<String>>,
    /// Set before the first write.
    extras: OnceLock<meeting::Extras>,
}

impl Probe {
    fn new(line: Line, version: String, tokens: HashMap<&'static str, String>) -> Self {
        let random: [u8; 6] = generate(&SystemRandom::new()).unwrap().expose();
        let mark = format!("{}-{}", Timestamp::now().as_second(), hex::encode(random));
        let (serial, policies, extras) = Default::default();
        Self { line, tokens, version, mark, serial, policies, extras }
    }

    /// The hash of each policy that has decided one of its calls.
    pub(crate) fn policies(&self) -> Vec<String> {
        self.policies.lock().unwrap().iter().cloned().collect()
    }

    /// A name that no other scenario or run has.
    fn unique(&self) -> String {
        format!("{}-{}", self.mark, self.serial.fetch_add(1, Ordering::Relaxed))
    }

    async fn send(&self, who: &str, request: Request) -> Result<Answer, String> {
        self.line.send(&request.signed(&self.tokens[who])).await
    }

    /// The JSON of a request that must be accepted.
    async fn fetch(&self, who: &str, request: Request) -> Result<Value, String> {
        let what = request.to_string();
        match self.send(who, request).await? {
            answer if answer.http_status == Some(200) => Ok(answer.json),
            answer => Err(format!("{what} gave {who} {answer}")),
        }
    }

    /// A call of the agent `probe`, followed while it runs.
    async fn call(&self, tool: &str, arguments: Value) -> Result<Answer, String> {
        let request = Request::call(tool, &arguments, Some(&self.unique()));
        self.follow(&self.tokens["probe"], self.send("probe", request).await?).await
    }

    async fn follow(&self, token: &str, mut answer: Answer) -> Result<Answer, String> {
        for _ in 0..WAITS {
            let Some(id) = answer.call_id().filter(|_| answer.gist() == "running") else { break };
            let request = Request::get(format!("/v1/calls/{id}?wait=5")).signed(token);
            answer = self.line.send(&request).await?;
        }
        Ok(answer)
    }

    /// A call's records, oldest first.
    async fn records(&self, call: &str) -> Result<Vec<Value>, String> {
        let page = self.fetch("prober", Request::get(format!("/v1/audit/records?call={call}")));
        let page = page.await?;
        let lines = items(&page["records"]).filter_map(Value::as_str);
        let records = Vec::from_iter(lines.map(|line| line.parse().unwrap_or(json!({}))));
        let hashes = records.iter().filter_map(|record| record["policy"].as_str());
        self.policies.lock().unwrap().extend(hashes.map(str::to_owned));
        Ok(records)
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Starts a host with the scenario's configuration, and `more` at its end.
pub(crate) async fn start_host(world: &mut World, more: &str) -> Host {
    let tokens = own_tokens(world);
    let variables = PROBE_TOKENS.map(|(name, variable)| (variable.into(), tokens[name].clone()));
    world.setup.variables.extend(variables);
    let mut serve = world.lictor();
    let path = world.own_file("deployment.toml");
    world.scratch.write(&path, world.setup.to_toml() + more);
    serve.env("LICTOR_CONFIG", path).args(["serve", "--listen", "127.0.0.1:0"]);
    Host::start(serve, &world.log).await
}

fn own_tokens(world: &World) -> HashMap<&'static str, String> {
    PROBE_TOKENS.map(|(name, _)| (name, world.token(name))).into()
}

/// The probe of a host that is started for one scenario, with the optional rule filled in.
pub(crate) async fn at_own_host(world: &mut World) -> Probe {
    let host = start_host(world, CONFIGURATION).await;
    let (_, commented) = CONFIGURATION.split_once("# [[rules]]").expect("the optional rule");
    let rule = commented.replace("\n# ", "\n").replace("PORT", &host.address.port().to_string());
    let path = world.own_file("deployment.toml");
    fs::write(&path, world.scratch.read(&path) + "[[rules]]" + &rule).unwrap();
    host.signal(Signal::HUP);
    let deployment = Deployment { url: host.url(), tokens: own_tokens(world), extra_ca: vec![] };
    world.hosts.push(host);

    let probe = Probe::meet(&deployment).await.unwrap_or_else(|why| panic!("{why}"));
    eventually(async || {
        let outline = probe.outline("probe").await.map_err(|why| why.to_string())?;
        meeting::listener(&outline).ok_or("the host has not reloaded".into())
    })
    .await;
    probe.rehearse().await.unwrap_or_else(|why| panic!("{why}"));
    probe
}
