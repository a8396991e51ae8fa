//! A running host: start, reload and drain.

mod listener;
mod signals;

use std::net::SocketAddr;
use std::time::Duration;

use lictor_core::Secrets;
use tokio::time::Instant;

use self::listener::Listener;
use self::signals::{Signal, Signals};
use crate::config::{Config, Source};
use crate::host::Ingredients;
use crate::identity::Identities;
use crate::{Host, HostError, telemetry};

/// A host that is listening, and will answer once it is [run](Self::run).
pub struct Server {
    host: Host,
    source: Source,
    config: Config,
    listener: Listener,
    signals: Signals,
}

impl Server {
    /// Starts the host that `config` describes. A reload reads `source` again.
    pub async fn start(source: Source, config: Config) -> Result<Self, HostError> {
        let (secrets, signals) = (Secrets::new(), Signals::catch()?);
        let telemetry = telemetry::init(&config.telemetry, &secrets)?;
        let started = async {
            let identities = admit(&config, &secrets).await?;
            let listener = Listener::bind(config.listen)?;
            let address = listener.address();
            let ingredients = Ingredients::gather(&config, identities, address, &secrets).await?;
            Ok((Host::start(&config, ingredients, secrets, telemetry.clone()).await?, listener))
        };
        match started.await {
            Ok((host, listener)) => Ok(Self { host, source, config, listener, signals }),
            Err(error) => {
                // The warnings that are still queued may be what explains the error.
                telemetry.shutdown().await;
                Err(error)
            }
        }
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.listener.address()
    }

    /// The configuration in force.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Serves until SIGTERM or SIGINT, then drains. SIGHUP reloads the configuration.
    pub async fn run(self) {
        let Self { host, source, mut config, listener, mut signals } = self;
        let (address, runner) = (listener.address(), host.clone());
        tokio::spawn(lictor_tools::run_approved(host.kernel.clone(), move |agent| {
            let current = runner.current();
            (current.tools.clone(), current.identities.agent(agent))
        }));
        let connections = listener.serve(host.clone());

        while signals.next().await == Signal::Reload {
            match reload(&host, &source, &config, address).await {
                Ok(new) => {
                    config = new;
                    tracing::info!(policy = %config.policy().hash(), "configuration reloaded");
                }
                Err(error) => {
                    tracing::error!("reload failed, so the old configuration stays: {error}")
                }
            }
        }

        tracing::info!("draining for up to {:?}; signal again to stop at once", config.drain);
        let started = Instant::now();
        let drained = async {
            let closed = connections.close();
            let is_whole = host.kernel.drain(config.drain).await;
            let left = config.drain.saturating_sub(started.elapsed()).max(Duration::from_secs(1));
            drop(tokio::time::timeout(left, closed).await);
            is_whole
        };
        let is_whole = tokio::select! {
            is_whole = drained => is_whole,
            () = async { while signals.next().await == Signal::Reload {} } => false,
        };
        if !is_whole {
            tracing::warn!("stopping with calls still open; their outcomes will be unknown");
        }
        if let Some(telemetry) = host.telemetry {
            telemetry.shutdown().await;
        }
    }
}

/// Reads what the configuration points at and must be there from the start.
async fn admit(config: &Config, secrets: &Secrets) -> Result<Identities, HostError> {
    // Unlike a file or a command, a variable cannot come right while the host runs.
    for name in &config.secret_variables {
        lictor_layers::Secret::env(name).reveal(secrets).await.map_err(|error| {
            HostError::Unfit(format!(
                "a credential cannot be read: {error}; set it, then start the host"
            ))
        })?;
    }
    let identities = Identities::load(config, secrets).await?;
    config.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    Ok(identities)
}

async fn reload(
    host: &Host,
    source: &Source,
    old: &Config,
    address: SocketAddr,
) -> Result<Config, HostError> {
    let source = source.clone();
    let loaded = tokio::task::spawn_blocking(move || Config::load(&source)).await;
    let new = loaded.map_err(|error| HostError::System(error.to_string()))??;
    let fixed = [
        ("the configuration's file", old.file.is_some() && new.file.is_none()),
        ("server.listen", new.listen != old.listen),
        ("store.dir", new.state_dir != old.state_dir),
        ("workspace.root", new.workspace != old.workspace),
    ];
    if let Some((name, _)) = fixed.iter().find(|(_, has_changed)| *has_changed) {
        return Err(HostError::Unfit(format!("{name} has changed, which takes a restart")));
    }
    let secrets = host.kernel.secrets();
    let identities = admit(&new, secrets).await?;
    host.adopt(&new, Ingredients::gather(&new, identities, address, secrets).await?).await?;
    Ok(new)
}
