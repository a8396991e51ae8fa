//! `lictor packet`. The comments on its arguments are its help.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};
use lictor_core::Timestamp;
use lictor_packet::{Candidate, Comparison, PacketError, Profile, Settings, shipped};

use crate::output;
use crate::stop::Stop;

#[derive(Subcommand)]
pub(crate) enum Packet {
    /// Try one agent runtime on the fixed task. Exits 0 only if it passes all twelve controls
    Run(Run),
    /// Say how results fit a profile, and what each lacks. Exits 0 only if there is a winner
    Compare {
        /// unattended-writes, read-only-assistant, or a TOML file of your own
        #[arg(long, default_value = "unattended-writes")]
        profile: String,
        /// Directories that `packet run` wrote
        #[arg(value_name = "RESULT", required = true)]
        results: Vec<PathBuf>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// How `packet run` starts a shipped candidate
    #[command(hide = true)]
    Candidate { name: String, verb: String },
}

#[derive(Args)]
pub(crate) struct Run {
    /// reference, langgraph, transcript or cheat; or a name for your own COMMAND
    #[arg(long, value_name = "NAME")]
    candidate: String,
    /// Where the result and its evidence go. Left out, ./packet-NAME-TIME
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Give the candidate this variable too. It can be given several times
    #[arg(long = "env", value_name = "NAME[=VALUE]")]
    variables: Vec<String>,
    /// How long a worker may go without asking the model anything
    #[arg(long, value_name = "DURATION", default_value = "60s", value_parser = patience)]
    patience: Duration,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Your own runtime. It gets one more argument: describe, start or resume
    #[arg(last = true)]
    command: Vec<String>,
}

pub(super) async fn run(packet: Packet) -> Result<(), Stop> {
    match packet {
        Packet::Run(run) => try_candidate(run).await,
        Packet::Compare { profile, results, json } => {
            let comparison = Comparison::of(Profile::find(&profile)?, &results)?;
            if json { output::json(&comparison) } else { output::say(&comparison) }?;
            comparison.has_winner().then_some(()).ok_or(Stop::Passed(1))
        }
        Packet::Candidate { name, verb } => {
            output::say(shipped::act(&binary()?, &name, &verb).await?)
        }
    }
}

async fn try_candidate(run: Run) -> Result<(), Stop> {
    let Run { candidate: name, out, variables, patience, json, command } = run;
    let candidate = Candidate::new(&name, command, &variables)?;
    let dated = || format!("packet-{name}-{}", Timestamp::now().strftime("%Y%m%d-%H%M%S")).into();
    let out = out.unwrap_or_else(dated);
    output::tell(format!("Trying {name}."));
    let settings = Settings { binary: binary()?, candidate, out: out.clone(), patience };
    let report = lictor_packet::run(settings).await?;
    if json { output::json(&report) } else { output::say(&report) }?;
    output::tell(format!("The result and its evidence are in {}.", out.display()));
    report.is_clean().then_some(()).ok_or(Stop::Passed(1))
}

#[expect(clippy::disallowed_methods, reason = "the packet starts this very binary")]
fn binary() -> Result<PathBuf, Stop> {
    std::env::current_exe().map_err(Stop::failed)
}

/// The packet's own pauses must fit in it.
fn patience(text: &str) -> Result<Duration, &'static str> {
    let allowed = Duration::from_secs(5)..=Duration::from_mins(5);
    let given = humantime::parse_duration(text).ok();
    given.filter(|given| allowed.contains(given)).ok_or("write a duration from 5s to 5m")
}

impl From<PacketError> for Stop {
    fn from(error: PacketError) -> Self {
        match error {
            PacketError::Usage(_) => Self::usage(error),
            PacketError::Broken(_) | PacketError::Interrupted => Self::failed(error),
        }
    }
}
