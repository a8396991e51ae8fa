//! The host's configuration: a TOML file, then `LICTOR_SECTION__KEY` variables, then flags.
//!
//! Loading checks everything and changes nothing: it opens no store, socket or process.

mod assemble;
mod audit;
mod budgets;
mod console;
mod credentials;
pub(crate) mod disk;
mod document;
mod error;
mod evaluators;
mod identity;
mod include;
mod json_schema;
mod layers;
mod listeners;
mod mcp;
mod members;
mod names;
mod notify;
mod places;
mod presets;
mod proxy;
mod references;
mod rules;
mod runs;
mod sandbox;
mod schema;
mod seats;
mod surroundings;
mod telemetry;
mod triggers;
mod trust;
mod upstreams;
mod values;
mod wording;

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use lictor_core::Person;
use lictor_http::Credential;
use lictor_layers::Secret;
use lictor_policy::Caller;
use lictor_upstream::UpstreamSettings;

pub(crate) use self::audit::AuditConfig;
pub(crate) use self::console::ConsoleConfig;
use self::document::Document;
pub use self::error::{ConfigError, Origin};
pub use self::evaluators::Evaluation;
pub(crate) use self::identity::IdentityConfig;
pub use self::json_schema::json_schema;
pub(crate) use self::listeners::{TlsConfig, scheme};
pub(crate) use self::mcp::McpConfig;
pub use self::names::among;
pub(crate) use self::names::{is_variable_name, no_such};
pub(crate) use self::notify::NotifierConfig;
pub(crate) use self::notify::{Address, Format, Topic};
pub use self::presets::Preset;
pub(crate) use self::proxy::ProxyConfig;
pub(crate) use self::runs::Program;
pub(crate) use self::runs::RunsConfig;
pub use self::surroundings::Surroundings;
pub use self::telemetry::{Collector, LogFormat, TelemetryConfig};
pub use self::triggers::TriggerConfig;
pub(crate) use self::triggers::Webhook;
pub use self::trust::{init, init_in, trust, trust_in};

/// The name of the file that is looked for in the current directory.
pub const FILE_NAME: &str = "lictor.toml";

const BUILT_IN: &str = include_str!("../config/default.toml");

/// What the command line says about the configuration.
#[derive(Clone, Debug, Default)]
pub struct Source {
    /// The file that was named. Unlike one that is found, it needs no trust.
    pub file: Option<PathBuf>,
    /// Replaces `server.listen`.
    pub listen: Option<String>,
}

/// A configuration that has passed every check. Its paths are absolute.
#[derive(Clone, Debug)]
pub struct Config {
    /// The file that it came from, unless it is the built-in default.
    pub file: Option<PathBuf>,
    /// Where the REST door listens.
    pub listen: SocketAddr,
    /// What it speaks TLS with, if it does.
    pub(crate) tls: Option<TlsConfig>,
    /// Where people and clients reach the host, if that is not where it listens.
    pub(crate) public_url: Option<url::Url>,
    /// How long running calls get to finish at shutdown.
    pub drain: Duration,
    /// Holds the store and the generated tokens. It may not exist yet.
    pub state_dir: PathBuf,
    /// The URL of the database that holds the store, if that is not the embedded one.
    pub postgres: Option<Secret>,
    /// The real path of the workspace's root.
    pub workspace: PathBuf,
    /// The agents, in order of name.
    pub agents: Vec<AgentConfig>,
    /// The people, in order of name.
    pub people: Vec<PersonConfig>,
    /// How they sign in, other than with tokens of their own.
    pub(crate) identity: IdentityConfig,
    /// Where signed checkpoints go.
    pub(crate) audit: AuditConfig,
    /// What the kernel keeps and waits for.
    pub kernel_limits: lictor_layers::Limits,
    /// What a door accepts.
    pub limits: DoorLimits,
    /// The settings of the MCP door.
    pub(crate) mcp: McpConfig,
    /// The settings of the console.
    pub(crate) console: ConsoleConfig,
    /// What is added to outgoing requests.
    pub credentials: Vec<Credential>,
    /// Each credential's secret, or its OAuth client's. It shares its cache with the credential.
    pub secrets: Vec<Secret>,
    /// The names of the variables among `secrets`. These can be read without waiting.
    pub secret_variables: Vec<String>,
    /// The name of every variable that is referred to for a secret or a token.
    pub(crate) private_variables: Vec<String>,
    /// The upstream MCP servers, in order of name.
    pub upstreams: Vec<UpstreamSettings>,
    /// The seats, in order of name. Their credentials are not among `credentials`.
    pub seats: Vec<lictor_model::Seat>,
    /// Where notifications go, in order of name.
    pub(crate) notifiers: Vec<NotifierConfig>,
    /// How long an outgoing request may be silent.
    pub http_timeout: Duration,
    /// The PEM text of each file of further certificate authorities.
    pub extra_ca: Vec<Vec<u8>>,
    /// The egress proxy, and the company proxy.
    pub(crate) proxy: ProxyConfig,
    /// How commands are confined.
    pub sandbox: lictor_process::Settings,
    /// The evaluators and the scorers.
    pub evaluation: Evaluation,
    /// The limits on the agent loop.
    pub(crate) runs: RunsConfig,
    /// What starts runs unattended, in order of name.
    pub triggers: Vec<TriggerConfig>,
    /// Logs, traces and metrics.
    pub telemetry: TelemetryConfig,
    /// What no agent may read or write. Some of it may not exist.
    pub protected: Vec<PathBuf>,
    /// What no agent may write. Some of it may not exist.
    pub protected_from_writes: Vec<PathBuf>,
    /// What loads, but is probably not what was meant.
    pub warnings: Vec<String>,
    rules: rules::CheckedPolicy,
}

/// An agent that may call the host.
#[derive(Clone, Debug)]
pub struct AgentConfig {
    /// Its name in rules and in the journal.
    pub name: String,
    /// It, with its ceiling.
    pub caller: Caller,
    /// Where its token is. `None` means that it is generated.
    pub token: Option<Secret>,
}

/// A person who oversees the host.
#[derive(Clone, Debug)]
pub struct PersonConfig {
    /// Their name and roles.
    pub person: Person,
    /// Where their token is. `None` means that it is generated, unless they have an account.
    pub token: Option<Secret>,
    /// Their account at the OpenID Connect provider.
    pub(crate) account: Option<String>,
}

/// The bounds on what a client can make a door read or wait for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DoorLimits {
    /// The largest request body, in bytes.
    pub body: usize,
    /// How deeply a request's JSON may nest.
    pub json_depth: usize,
    /// How many connections may be open at once.
    pub connections: usize,
    /// The time for a request's head, and the longest silence in its body or its reply.
    pub slow_client: Duration,
}

impl Config {
    /// Loads the named file, else a trusted `./lictor.toml`, else the built-in default.
    pub fn load(source: &Source) -> Result<Self, ConfigError> {
        Self::load_in(source, &Surroundings::of_process()?)
    }

    /// As [`Config::load`], with the environment and the current directory given.
    pub fn load_in(source: &Source, surroundings: &Surroundings) -> Result<Self, ConfigError> {
        let document = choose(source, surroundings)?;
        let layers = layers::Layers::new(document, source, surroundings)?;
        assemble::assemble(&layers, source, surroundings)
    }

    /// The start of the links that a host which listens at `listener` gives out.
    pub fn base_url(&self, listener: SocketAddr) -> String {
        let public = self.public_url.as_ref().map(|url| url.as_str().trim_end_matches('/').into());
        public.unwrap_or_else(|| format!("{}://{}", scheme(self.tls.as_ref()), reachable(listener)))
    }
}

/// Where a listener is reached from this machine: at loopback, if it listens everywhere.
pub(crate) fn reachable(mut listener: SocketAddr) -> SocketAddr {
    match listener.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => listener.set_ip(Ipv4Addr::LOCALHOST.into()),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => listener.set_ip(Ipv6Addr::LOCALHOST.into()),
        _ => {}
    }
    listener
}

fn choose(source: &Source, surroundings: &Surroundings) -> Result<Document, ConfigError> {
    if let Some(named) = &source.file {
        let path = disk::in_real_directory(&surroundings.directory.join(named));
        let bytes = read(&path)?;
        return Document::parse(Some(path), &bytes);
    }
    let found = disk::in_real_directory(&surroundings.directory.join(FILE_NAME));
    if !disk::is_present(&found) {
        return Document::parse(None, BUILT_IN.as_bytes());
    }
    // Whatever is not a plain file may block or never end, and nobody has vouched for it yet.
    let bytes = disk::is_file(&found).then(|| read(&found)).transpose()?;
    match bytes.filter(|bytes| trust::is_trusted(&found, bytes, surroundings)) {
        Some(bytes) => Document::parse(Some(found), &bytes),
        None => Err(ConfigError::Untrusted(found)),
    }
}

fn read(path: &std::path::Path) -> Result<Vec<u8>, ConfigError> {
    disk::read(path).map_err(|cause| match cause.kind() {
        std::io::ErrorKind::NotFound => ConfigError::Missing(path.to_owned()),
        _ => ConfigError::Unreadable { path: path.to_owned(), cause },
    })
}
