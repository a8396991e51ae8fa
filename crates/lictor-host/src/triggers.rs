//! Fires the configured triggers. Only `serve` does, since only it outlasts the runs that they start.

pub(crate) mod webhook;

use std::time::Duration;

use lictor_agent::runs::RunError;
use lictor_agent::triggers::{Timetable, Trigger, Triggers};
use lictor_core::{Secrets, Timestamp};
use lictor_layers::parts::Insides;
use tokio::task::JoinSet;

use crate::config::Config;
use crate::{Host, HostError};

/// The wall clock is read this often, and never slept by: it can jump, and a machine can be suspended.
const TICK: Duration = Duration::from_millis(250);
const AFTER_A_FAULT: Duration = Duration::from_secs(5);

/// Checks that each webhook's secret can be read and used.
pub(crate) async fn admit(config: &Config, secrets: &Secrets) -> Result<(), HostError> {
    for one in &config.triggers {
        let Some(hook) = one.webhook() else { continue };
        webhook::secret(hook, secrets).await.map_err(|why| {
            HostError::Unfit(format!("triggers.{}.secret: {why}", one.trigger.name))
        })?;
    }
    Ok(())
}

/// Keeps the timetables of `config`, and moves the queues on, until this is dropped or the host
/// drains. Each step is one commit, so it can end anywhere.
pub(crate) fn start(host: &Host, config: &Config) -> JoinSet<()> {
    let mut tasks = JoinSet::new();
    tasks.spawn(until_draining(host.clone(), move_queues(host.clone())));
    for one in &config.triggers {
        let Some(times) = one.timetable() else { continue };
        let kept = keep(host.clone(), one.trigger.clone(), times.clone());
        tasks.spawn(until_draining(host.clone(), kept));
    }
    tasks
}

async fn until_draining(host: Host, work: impl Future<Output = ()>) {
    tokio::select! {
        () = Insides(&host.kernel).draining() => {}
        () = work => {}
    }
}

async fn move_queues(host: Host) {
    loop {
        if let Err(error) = host.triggers().release_queued().await {
            tracing::warn!("queued runs cannot be started for now: {error}");
            tokio::time::sleep(AFTER_A_FAULT).await;
        }
        tokio::time::sleep(TICK).await;
    }
}

async fn keep(host: Host, trigger: Trigger, times: Timetable) {
    let (triggers, name) = (host.triggers(), &trigger.name);
    let now = || Insides(&host.kernel).store().now();
    while let Err(error) = triggers.introduce(&trigger, &times).await {
        pause_after(name, error).await;
    }
    loop {
        match triggers.fire_due(&trigger, &times).await {
            Ok(Some(next)) => wait_for(next, now).await,
            Ok(None) => return tracing::info!("the trigger {name} has no further time to fire"),
            Err(error) => pause_after(name, error).await,
        }
    }
}

async fn wait_for(time: Timestamp, now: impl Fn() -> Timestamp) {
    while now() < time {
        tokio::time::sleep(TICK).await;
    }
}

async fn pause_after(name: &str, error: RunError) {
    tracing::warn!("the trigger {name} cannot fire for now: {error}");
    tokio::time::sleep(AFTER_A_FAULT).await;
}

impl Host {
    pub(crate) fn triggers(&self) -> Triggers {
        Triggers::new(self.runs())
    }
}
