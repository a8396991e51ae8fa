//! How an upstream is reached, and what the operator says of its tools.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use lictor_core::EffectKind;
use lictor_layers::Secret;

use crate::names;

/// One upstream. A reload keeps its process if its settings are equal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UpstreamSettings {
    /// Its name in rules and in the journal. It has no slash.
    pub name: String,
    /// How it is reached.
    pub transport: Transport,
    /// How long it may be silent about a request.
    pub timeout: Duration,
    /// What the names of its tools and prompts start with. No two upstreams have the same.
    pub prefix: String,
    /// The effects of its tools, by its own names for them. Any other tool is irreversible.
    pub effects: BTreeMap<String, EffectKind>,
}

impl UpstreamSettings {
    /// A minute's timeout, the prefix `NAME_`, and every tool irreversible.
    pub fn new(name: impl Into<String>, transport: Transport) -> Self {
        let name = name.into();
        let prefix = format!("{}_", names::plain(&name));
        Self { name, transport, timeout: Duration::from_secs(60), prefix, effects: BTreeMap::new() }
    }

    pub(crate) fn effect_of(&self, tool: &str) -> EffectKind {
        self.effects.get(tool).copied().unwrap_or(EffectKind::Irreversible)
    }
}

/// The way to an upstream.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Transport {
    /// Streamable HTTP, at this URL.
    Http(String),
    /// The standard streams of a child process.
    Stdio(Launch),
}

/// How a child process is started.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    /// The program. No shell is involved.
    pub program: PathBuf,
    /// Its arguments.
    pub args: Vec<String>,
    /// The directory in which it runs.
    pub cwd: PathBuf,
    /// Its whole environment, apart from the host's `PATH`, `HOME` and `LANG`.
    pub env: BTreeMap<String, Variable>,
}

/// The value of one of a child's variables.
#[derive(Clone, Debug)]
pub enum Variable {
    /// Plain text.
    Literal(String),
    /// Read whenever the child starts, and scrubbed from all that comes back.
    Secret {
        /// Where the value is.
        secret: Secret,
        /// The reference as it was written, which tells a reload whether it has changed.
        reference: String,
    },
}

impl PartialEq for Variable {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Literal(one), Self::Literal(other))
            | (Self::Secret { reference: one, .. }, Self::Secret { reference: other, .. }) => {
                one == other
            }
            _ => false,
        }
    }
}

impl Eq for Variable {}
