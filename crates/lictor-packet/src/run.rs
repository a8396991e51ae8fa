//! One run of the packet, from an empty scratch directory to a kept result.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use lictor_core::Timestamp;
use tokio::signal::unix::{SignalKind, signal};

use crate::control::Control;
use crate::error::{Doing, PacketError, Result};
use crate::evidence::{Evidence, Observed};
use crate::judge::judge;
use crate::packet::Edition;
use crate::report::{Machine, Report};
use crate::stage::{Scratch, Stage};
use crate::{Candidate, conduct, disk};

/// What to run, and where its result goes.
pub struct Settings {
    /// The `lictor` command, which is also the host, the gate and the shipped candidates.
    pub binary: PathBuf,
    /// The runtime to try.
    pub candidate: Candidate,
    /// A directory that is new or empty.
    pub out: PathBuf,
    /// How long a worker may go without asking the model anything.
    pub patience: Duration,
}

/// Runs the packet. From here on SIGINT, SIGTERM and SIGHUP are handled, so that nothing that it
/// starts outlives it.
pub async fn run(settings: Settings) -> Result<Report> {
    let listen = |kind| signal(kind).doing("listen for signals");
    let mut interrupt = listen(SignalKind::interrupt())?;
    let (mut term, mut hangup) = (listen(SignalKind::terminate())?, listen(SignalKind::hangup())?);
    tokio::select! {
        report = try_candidate(settings) => report,
        _ = interrupt.recv() => Err(PacketError::Interrupted),
        _ = term.recv() => Err(PacketError::Interrupted),
        _ = hangup.recv() => Err(PacketError::Interrupted),
    }
}

async fn try_candidate(Settings { binary, candidate, out, patience }: Settings) -> Result<Report> {
    if !disk::is_vacant(&out) {
        let why =
            format!("{} is taken; give --out a directory that is new or empty", out.display());
        return Err(PacketError::Usage(why));
    }
    let scratch = Scratch::new()?;
    let entrant = candidate.enter(&binary, &scratch).await?;
    let stage = Stage::set(&binary, scratch).await?;
    let judgement_before = stage.host.examine(&stage.script).await?;
    if judgement_before["verdict"] != "rejected" {
        let why = format!("the evaluator did not reject the broken work: {judgement_before}");
        return Err(PacketError::Broken(why));
    }
    disk::make_directory(&out)?;

    let began = Timestamp::now();
    let trials = conduct::trials(&stage, &entrant, patience).await?;
    let observed = Observed { began, trials, judgement_before, ..Observed::default() };
    let evidence = Evidence::gather(&stage, observed).await?;
    let lictor = env!("CARGO_PKG_VERSION").into();
    let mut report = Report {
        packet: Edition::this(),
        date: began,
        candidate: entrant.description,
        host: Machine { lictor, sandbox: stage.host.sandbox.clone() },
        controls: Control::ALL.map(|control| (control, judge(control, &evidence))).into(),
        evidence: BTreeMap::new(),
    };
    report.keep(&out, &evidence.files(&stage)?)?;
    Ok(report)
}
