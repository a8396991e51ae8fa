//! Checks a [`Provider`] against its own claims.
//!
//! It needs only `/bin/sh` and the launcher. Everything that a check reaches for is a file, socket
//! or process that the check made, and each refusal has a twin that must succeed.

pub(crate) mod errands;
mod files;
mod limits;
mod outside;
mod running;
mod stage;

use std::pin::Pin;
use std::time::Duration;

use serde::Serialize;

use self::stage::{Checked, Stage};
use crate::{Claims, Provider, Unavailable};

const TIME_FOR_A_CHECK: Duration = Duration::from_secs(90);

/// The result of one check.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// What should hold.
    pub name: &'static str,
    /// Whether it does.
    pub outcome: Outcome,
}

/// Whether a check held.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// It held.
    Passed,
    /// It was not run, since the provider does not claim it.
    NotClaimed,
    /// It did not hold, and this is what happened.
    Failed(String),
}

type Check = for<'a> fn(&'a Stage<'a>) -> Pin<Box<dyn Future<Output = Checked> + Send + 'a>>;

macro_rules! checks {
    ($($claimed:expr => $check:path: $name:literal,)*) => {
        [$(($claimed, $name, (|stage| Box::pin($check(stage))) as Check)),*]
    };
}

/// Runs every check that the provider's claims call for, one after another.
pub async fn run(provider: &dyn Provider) -> Result<Vec<Finding>, Unavailable> {
    let claims = provider.probe().await?;
    let Claims { files, hidden_paths, network, other_processes } = claims;
    let checks = checks![
        true => running::streams: "streams, arguments and status pass through",
        true => running::environment: "the environment is the spec's, with private scratch",
        true => running::not_started: "a failure to start is not an exit status",
        true => running::signal: "a signal reaches the program",
        true => running::cancel: "cancelling sends TERM to the whole tree",
        true => running::cancel_ignored: "KILL follows an ignored TERM",
        true => running::dropped: "dropping the child kills the tree",
        true => running::detached: "detached descendants end with the program",
        true => limits::time: "time is limited",
        true => limits::memory: "memory is limited",
        true => limits::processes: "processes are limited",
        true => limits::file_size: "file size is limited",
        true => limits::scratch: "scratch space is limited",
        true => outside::ports: "a port leads to the host, or is refused",
        files => files::reading: "only the view can be read",
        files => files::writing: "only writable paths can be changed",
        files => files::attributes: "only writable files can change mode",
        files => files::links: "links do not lead out of the view",
        files && !hidden_paths => files::refused: "a path that cannot be hidden is refused",
        hidden_paths => files::hidden: "hidden paths cannot be read, and the most specific wins",
        hidden_paths => files::pinned: "protected paths cannot be moved or linked away",
        network => outside::internet: "TCP and UDP do not reach the host",
        network => outside::unix_sockets: "Unix sockets do not reach the host",
        other_processes => outside::bystander: "other processes cannot be signalled or inspected",
        other_processes => outside::supervisor: "the program cannot stop its supervisor",
    ];
    let mut findings = Vec::new();
    for (claimed, name, check) in checks {
        let outcome = if claimed { perform(provider, check).await } else { Outcome::NotClaimed };
        findings.push(Finding { name, outcome });
    }
    Ok(findings)
}

async fn perform(provider: &dyn Provider, check: Check) -> Outcome {
    let checked = async { check(&Stage::new(provider)?).await };
    match tokio::time::timeout(TIME_FOR_A_CHECK, checked).await {
        Ok(Ok(())) => Outcome::Passed,
        Ok(Err(failure)) => Outcome::Failed(failure.to_string()),
        Err(_) => Outcome::Failed("it did not finish".into()),
    }
}
