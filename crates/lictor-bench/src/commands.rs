//! What confinement costs: `true` through a running host and through `lictor run`, beside bubblewrap.
#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "it runs commands")]

use std::process::Command;
use std::time::Instant;

use lictor::BoxError;

use crate::served::{self, Connection, Served};
use crate::{Effort, median, millis};

const SETTINGS: &str = r#"sandbox.provider = "bubblewrap"
rules = [
  { id = "files", effect = "allow", actions = ["fs:*"], resources = ["**"] },
  { id = "true", effect = "allow", actions = ["proc:spawn"], resources = ["true"] },
]
"#;
const BARE: &str =
    "--unshare-all --die-with-parent --ro-bind / / --dev /dev --proc /proc --tmpfs /tmp true";

pub(crate) async fn report(effort: Effort) -> Result<(), BoxError> {
    let (_dir, config) = served::site(SETTINGS)?;
    let host = Served::start(&config)?;
    let mut connection = Connection::to(host.address).await?;
    let (mut bare, mut hosted, mut cold) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..effort.samples / 5 {
        bare.push(time(Command::new("bwrap").args(BARE.split(' ')))?);
        let started = Instant::now();
        let reply = connection.post("/v1/tools/run_command", r#"{"argv": ["true"]}"#).await?;
        let reply = served::text(reply).await?;
        hosted.push(millis(started));
        if !reply.contains(r#""exit_code":0"#) {
            return Err(reply.into());
        }
        cold.push(time(served::lictor(&config)?.args(["run", "--agent", "coder", "--", "true"]))?);
    }
    let bare = median(bare);
    println!("\n| A confined `true` | Time | Of bare bubblewrap's |\n|---|---|---|");
    for (how, time) in [
        ("bare bubblewrap", bare),
        ("`run_command`", median(hosted)),
        ("`lictor run`", median(cold)),
    ] {
        println!("| {how} | {time:.1} ms | {:.1}× |", time / bare);
    }
    Ok(())
}

fn time(command: &mut Command) -> Result<f64, BoxError> {
    let started = Instant::now();
    let output = command.output().map_err(|error| format!("{command:?}: {error}"))?;
    match output.status.success() {
        true => Ok(millis(started)),
        false => Err(String::from_utf8_lossy(&output.stderr).into()),
    }
}
