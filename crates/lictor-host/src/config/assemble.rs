//! Checks each section in turn, and gathers the results.

use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZeroU32;
use std::time::Duration;

use super::layers::Layers;
use super::listeners::{self, TlsConfig};
use super::places::Places;
use super::references::References;
use super::rules::CheckedPolicy;
use super::schema::Settings;
use super::{Config, ConfigError, DoorLimits, FILE_NAME, McpConfig, Source, Surroundings};
use super::{credentials, evaluators, identity, members, sandbox, telemetry, upstreams};

const DEFAULT_PORT: u16 = 7420;
/// Stays under serde_json's own limit of 128, with room for what the host wraps arguments in.
const DEEPEST_JSON: usize = 100;

pub(super) fn assemble(
    layers: &Layers,
    source: &Source,
    surroundings: &Surroundings,
) -> Result<Config, ConfigError> {
    let mut settings = layers.settings()?;
    let places = Places { layers, surroundings };
    let mut references = References::new(places);
    let workspace = places.workspace(settings.workspace.root.as_deref())?;
    let state_dir = places.state_dir(settings.store.dir.as_deref(), &workspace)?;
    let postgres = store(&settings, &state_dir, &mut references)?;
    protect_the_host(source, &mut references);
    let audit = super::audit::check(&settings.audit, &state_dir, &mut references)?;

    let (agents, people) = members::check(&settings, &mut references)?;
    let rules = CheckedPolicy::new(&settings, layers)?;
    let seated = super::seats::set_apart(&mut settings, layers)?;
    let mut bound = credentials::bind(&settings.credentials, &mut references)?;
    let seats = super::seats::check(&settings, &seated, &mut bound, &mut references)?;
    let proxy = super::proxy::check(&settings, &mut bound, &mut references)?;
    let upstreams = upstreams::check(&settings, &mut references)?;
    let notifiers = super::notify::check(&settings, &mut references)?;
    bound.secrets.extend(notifiers.iter().flat_map(super::NotifierConfig::secrets));
    let triggers = super::triggers::check(&settings, &mut references)?;
    bound.secrets.extend(triggers.iter().filter_map(super::TriggerConfig::secret));
    let extra_ca = credentials::authorities(&settings.http.extra_ca, &mut references)?;
    let telemetry = telemetry::check(&settings.telemetry, &extra_ca, &mut references)?;
    let identity = identity::check(&settings, &people, &extra_ca, &mut references)?;
    let (listen, tls) = listener(&settings, &mut references)?;
    let public_url = public_url(&settings, layers)?;
    let drain = settings.server.drain.map(|drain| drain.0);
    let runs = super::runs::check(&settings.runs, &kernel_limits(&settings), &mut references)?;
    let mut sandbox = sandbox::check(&settings.sandbox, &workspace, drain, &mut references)?;
    let evaluation = evaluators::check(&settings, &state_dir, &mut sandbox, &mut references)?;

    let References { protected, protected_from_writes, mut warnings, variables, .. } = references;
    let ignored = |name| format!("the variable {name} is not a setting, and is ignored");
    warnings
        .extend(rules.warnings(&settings).into_iter().chain(layers.ignored.iter().map(ignored)));
    Ok(Config {
        file: layers.document.path().map(Into::into),
        listen,
        tls,
        mcp: McpConfig::new(&settings, layers, listen.ip(), public_url.clone())?,
        public_url,
        console: settings.console.checked(),
        drain: settings.server.drain.map_or(Duration::from_secs(30), |drain| drain.0),
        state_dir,
        postgres,
        workspace,
        agents,
        people,
        audit,
        runs,
        kernel_limits: kernel_limits(&settings),
        limits: door_limits(&settings, layers)?,
        credentials: bound.credentials,
        secrets: identity.secrets_at_rest(bound.secrets),
        identity,
        secret_variables: bound.variables,
        private_variables: variables,
        upstreams,
        seats,
        notifiers,
        triggers,
        http_timeout: settings.http.timeout.map_or(Duration::from_secs(30), |timeout| timeout.0),
        extra_ca,
        proxy,
        sandbox,
        evaluation,
        telemetry,
        protected: Vec::from_iter(protected),
        protected_from_writes: Vec::from_iter(protected_from_writes),
        warnings,
        rules,
    })
}

/// Protects the state, and gives the reference to the database's URL.
fn store(
    settings: &Settings,
    state_dir: &std::path::Path,
    references: &mut References<'_>,
) -> Result<Option<lictor_layers::Secret>, ConfigError> {
    references.protect(state_dir);
    if let Some(written) = &settings.store.dir {
        references.protect(&references.places.path(&["store", "dir"], written)?);
    }
    let Some(url) = &settings.store.postgres else { return Ok(None) };
    references.stored(&["store", "postgres"], url).map(Some)
}

fn protect_the_host(source: &Source, references: &mut References<'_>) {
    let surroundings = references.places.surroundings;
    references.protect(&surroundings.directory.join(FILE_NAME));
    if let Some(named) = &source.file {
        references.protect(&surroundings.directory.join(named));
    }
    if let Ok(state_home) = surroundings.state_home() {
        references.protect(&state_home);
    }
    if let Some(executable) = &surroundings.executable {
        references.protect_from_writes(executable);
    }
}

fn listener(
    Settings { server, .. }: &Settings,
    references: &mut References<'_>,
) -> Result<(SocketAddr, Option<TlsConfig>), ConfigError> {
    let at = server.listen.map_or((Ipv4Addr::LOCALHOST, DEFAULT_PORT).into(), |listen| listen.0);
    let (tls, allow_cleartext) = (server.tls.as_ref(), server.allow_cleartext);
    if tls.is_some() && server.public_url.as_ref().is_some_and(|url| url.starts_with("http://")) {
        let message = "the host speaks TLS, and its links and cookies will not; write https://";
        references.warn(&["server", "public_url"], message);
    }
    Ok((at, listeners::check("server", Some(at), tls, allow_cleartext, references)?))
}

fn public_url(settings: &Settings, layers: &Layers) -> Result<Option<url::Url>, ConfigError> {
    let check = |text: &String| {
        let fix =
            "write the host's address as people reach it, such as \"https://lictor.example.com\"";
        let url = telemetry::endpoint(text).filter(|url| url.query().or(url.fragment()).is_none());
        url.ok_or_else(|| layers.mistake(&["server", "public_url"], fix))
    };
    settings.server.public_url.as_ref().map(check).transpose()
}

fn kernel_limits(settings: &Settings) -> lictor_layers::Limits {
    let mut limits = lictor_layers::Limits::default();
    if let Some(wait) = settings.approvals.expire_after {
        limits.expire_after = wait.0;
    }
    if let Some(period) = settings.store.retain_payloads {
        limits.retain_payloads = period.0;
    }
    if let Some(count) = settings.limits.parked_per_agent {
        limits.parked_per_agent = count.get();
    }
    if let Some(count) = settings.limits.refusals_per_minute {
        limits.refusals_per_minute = count.get();
    }
    limits
}

fn door_limits(settings: &Settings, layers: &Layers) -> Result<DoorLimits, ConfigError> {
    let written = &settings.limits;
    let count = |count: NonZeroU32| count.get() as usize;
    let json_depth = written.json_depth.map_or(64, count);
    if json_depth > DEEPEST_JSON {
        let fix = format!("this is too deep; write {DEEPEST_JSON} at most");
        return Err(layers.mistake(&["limits", "json_depth"], fix));
    }
    Ok(DoorLimits {
        body: written.body.map_or(16 << 20, |size| size.0),
        json_depth,
        connections: written.connections.map_or(1024, count),
        slow_client: written.slow_client.map_or(Duration::from_secs(10), |wait| wait.0),
    })
}
