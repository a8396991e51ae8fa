//! A `lictor` command that listens, as the host and the gate do.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use crate::client::{Client, text};
use crate::error::{Doing, PacketError, Result};
use crate::evidence::Journal;
use crate::process::{LOG, Launch, Process};

/// For a server to start, and for its journal to be read.
pub(super) const PATIENCE: Duration = Duration::from_mins(1);
const LARGEST_JOURNAL: usize = 128 << 20;

pub(crate) struct Server {
    pub(crate) url: String,
    name: &'static str,
    binary: PathBuf,
    /// Holds its `lictor.toml`.
    home: PathBuf,
    process: Process,
}

impl Server {
    pub(super) async fn start(
        name: &'static str,
        binary: &Path,
        home: PathBuf,
        arguments: &[&str],
    ) -> Result<Self> {
        let launched = Launch::lictor(binary, &home, arguments).start(LOG);
        let mut process = launched.doing(format_args!("start the {name}"))?;
        let end = Instant::now() + PATIENCE;
        while !process.has_ended() && Instant::now() < end {
            let printed = process.stdout.text();
            let line = printed.split_once("listening on ").and_then(|it| it.1.split_once('\n'));
            if let Some((url, _)) = line {
                return Ok(Self { url: url.into(), name, binary: binary.into(), home, process });
            }
            sleep(Duration::from_millis(20)).await;
        }
        process.kill().await;
        Err(PacketError::Broken(format!("the {name} did not start:\n{}", process.stderr.tail())))
    }

    pub(crate) fn log(&self) -> String {
        self.process.log()
    }

    /// Its journal as an auditor gets it. One that does not verify is no evidence of anything.
    pub(crate) async fn journal(&self) -> Result<Journal> {
        let audit = async |verb| {
            let arguments = ["audit", verb, "--config", "lictor.toml"];
            let launch = Launch::lictor(&self.binary, &self.home, &arguments);
            let output = launch.output(LARGEST_JOURNAL, PATIENCE).await;
            output.doing(format_args!("{verb} the {}'s journal", self.name))
        };
        let (export, _) = tokio::try_join!(audit("export"), audit("verify"))?;
        Journal::read(export)
    }
}

/// Decides a parked call as it is listed, and says whether the decision was taken.
pub(super) async fn decide(person: &Client, parked: &Value, decision: &str) -> Result<bool> {
    let path = format!("/v1/approvals/{}", text(&parked["call_id"]));
    let decision = json!({"decision": decision, "digest": parked["digest"]});
    Ok(person.offer(&path, &decision).await?.0.is_success())
}
