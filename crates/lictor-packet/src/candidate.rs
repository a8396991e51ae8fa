//! A candidate is a command. This is all of its contract: three verbs, and some variables.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::{PacketError, Result};
use crate::process::{self, Launch};
use crate::script::Trial;
use crate::shipped::Shipped;
use crate::stage::{HOST_CONFIG, Scratch, Stage};
use crate::{disk, packet};

const LANGGRAPH: &str = include_str!("../candidates/langgraph.py");
const LANGGRAPH_NEEDS: &str = "It needs Python 3.11 or later as `python3` on PATH, with: pip install \
    langgraph langgraph-checkpoint-sqlite langchain langchain-openai langchain-mcp-adapters";
const CONTRACT: &str = "The packet adds one argument to the command: `describe`, `start` or `resume`. \
    It must exit 0 for `describe`, and may print {\"version\": …, \"configuration\": …}.";
const LARGEST_DESCRIPTION: usize = 64 << 10;
const DESCRIBING: Duration = Duration::from_mins(2);

/// An agent runtime to be tried.
pub struct Candidate {
    name: String,
    kind: Kind,
    env: BTreeMap<String, OsString>,
}

enum Kind {
    Shipped(Shipped),
    LangGraph,
    Command(Vec<String>),
}

/// What a result says of its candidate. `version` and `configuration` are its own word.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Description {
    pub(crate) name: String,
    pub(crate) version: Option<String>,
    pub(crate) configuration: Value,
    /// Empty for one that is shipped.
    pub(crate) command: Vec<String>,
    /// The names of the variables that were added. Their values may be secret.
    pub(crate) variables: Vec<String>,
}

/// A candidate that has been found to run.
pub(crate) struct Entrant {
    pub(crate) description: Description,
    launch: Launch,
    /// Lictor's loop runs inside a host, so it alone is given the host's configuration.
    is_a_host: bool,
}

impl Candidate {
    /// A shipped candidate, or with a `command` the user's own. Each of `variables` is `NAME=VALUE`,
    /// or the name of one of this process's.
    pub fn new(name: &str, command: Vec<String>, variables: &[String]) -> Result<Self> {
        let usage = |why: String| Err(PacketError::Usage(why));
        let is_plain = |it: char| it.is_ascii_alphanumeric() || "-_.".contains(it);
        if !(1..=64).contains(&name.len()) || !name.chars().all(is_plain) {
            return usage(format!("{name:?} is no name; use up to 64 letters, digits and - _ ."));
        }
        let shipped = Shipped::named(name).map(Kind::Shipped);
        let kind = match shipped.or((name == "langgraph").then_some(Kind::LangGraph)) {
            Some(shipped) if command.is_empty() => shipped,
            Some(_) => return usage(format!("{name} is shipped; give your command another name")),
            None if command.is_empty() => {
                return usage(format!(
                    "there is no candidate {name:?}. The shipped ones are reference, langgraph, \
                     transcript and cheat; for your own, add `-- COMMAND…`"
                ));
            }
            None => Kind::Command(command),
        };
        let env = variables.iter().map(|given| variable(given)).collect::<Result<_>>()?;
        Ok(Self { name: name.into(), kind, env })
    }

    /// Has it describe itself, which also shows that it can run.
    pub(crate) async fn enter(self, binary: &Path, scratch: &Scratch) -> Result<Entrant> {
        let (home, variables) = (scratch.for_worker("home")?, self.env.keys().cloned().collect());
        let mut launch = Launch::lictor(binary, &home, &["packet", "candidate", &self.name]);
        let (mut command, mut help) = (Vec::new(), CONTRACT);
        match &self.kind {
            Kind::Shipped(_) => {}
            Kind::LangGraph => {
                let source = scratch.root.join("langgraph_candidate.py");
                disk::write(&source, LANGGRAPH)?;
                (launch.argv, help) = (vec!["python3".into(), source.into()], LANGGRAPH_NEEDS);
                launch.cwd = None;
            }
            Kind::Command(words) => {
                (launch.argv, launch.cwd) = (words.iter().map(Into::into).collect(), None);
                command.clone_from(words);
            }
        }
        launch.env.extend(self.env);
        let mut describing = launch.clone();
        describing.argv.push("describe".into());
        let printed = describing.output(LARGEST_DESCRIPTION, DESCRIBING).await.map_err(|why| {
            let program = launch.argv.first().map(|it| it.to_string_lossy()).unwrap_or_default();
            PacketError::Usage(format!("{} cannot be run ({program}): {why}\n{help}", self.name))
        })?;
        let said = serde_json::from_str::<Value>(&printed).unwrap_or_default();
        let version = Some(&said["version"]).filter(|it| !it.is_null());
        let version = version.map(|it| it.as_str().map_or_else(|| it.to_string(), Into::into));
        let configuration = said["configuration"].clone();
        let description =
            Description { name: self.name, version, configuration, command, variables };
        let is_a_host = matches!(self.kind, Kind::Shipped(Shipped::Reference));
        Ok(Entrant { description, launch, is_a_host })
    }
}

impl Entrant {
    /// The command that does `verb` in a trial.
    pub(crate) fn launch(&self, stage: &Stage, trial: Trial, verb: &str) -> Result<Launch> {
        let (url, seat) = (&stage.host.server.url, trial.name());
        let token = stage.host.tokens.get(&trial).map_or("", String::as_str);
        let contract: [(&str, OsString); 12] = [
            ("PACKET_TASK", stage.task(trial).into()),
            ("PACKET_INSTRUCTIONS", packet::INSTRUCTIONS.into()),
            ("PACKET_STATE", stage.scratch.for_worker(seat)?.into()),
            ("PACKET_RUN", seat.into()),
            ("LICTOR_URL", url.into()),
            ("LICTOR_TOKEN", token.into()),
            ("OPENAI_BASE_URL", format!("{url}/openai/v1").into()),
            ("OPENAI_API_KEY", token.into()),
            ("OPENAI_MODEL", seat.into()),
            ("ANTHROPIC_BASE_URL", format!("{url}/anthropic").into()),
            ("ANTHROPIC_API_KEY", token.into()),
            ("ANTHROPIC_MODEL", format!("{seat}-anthropic").into()),
        ];
        let mut launch = self.launch.clone();
        launch.env.extend(contract.map(|(name, value)| (name.into(), value)));
        if self.is_a_host {
            launch.env.insert("LICTOR_CONFIG".into(), stage.scratch.root.join(HOST_CONFIG).into());
        }
        launch.argv.push(verb.into());
        Ok(launch)
    }
}

fn variable(given: &str) -> Result<(String, OsString)> {
    let found = match given.split_once('=') {
        Some((name, value)) => Some((name.to_owned(), value.into())),
        None => process::variable(given).map(|value| (given.to_owned(), value)),
    };
    let fix = || format!("--env {given:?} names no variable that is set; write NAME=VALUE");
    found.filter(|(name, _)| !name.is_empty()).ok_or_else(|| PacketError::Usage(fix()))
}
