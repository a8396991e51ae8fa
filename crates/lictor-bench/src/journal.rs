//! How fast, and in how much memory, the `lictor` beside this program reads a long journal.
#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "it runs the command")]

mod filling;

use std::fs::{self, File};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use lictor::BoxError;

pub(crate) use self::filling::fill;
use crate::served::{binary, peak_memory};
use crate::{Effort, console, median};

const SAMPLE_EVERY: Duration = Duration::from_millis(5);

pub(crate) async fn report(effort: Effort) -> Result<(), BoxError> {
    let (dir, lictor) = (tempfile::tempdir_in(".")?, binary()?);
    let (dir, started) = (dir.path().canonicalize()?, Instant::now());
    let (config, records) = fill(&dir, effort.records).await?;
    println!("\nA store of {records} records, filled in {:.0?}", started.elapsed());
    println!("\n| Command | Records a second | Peak memory |\n|---|---|---|");
    for (arguments, output) in [
        ("checkpoint", "checkpoint.json"),
        ("export", "journal.jsonl"),
        ("verify --checkpoint checkpoint.json", "verdict"),
        ("verify journal.jsonl --checkpoint checkpoint.json", "verdict"),
        ("report", "report.html"),
    ] {
        let (mut rates, mut peak) = (Vec::new(), 0);
        for _ in 0..effort.rounds.min(3) {
            let mut command = Command::new(&lictor);
            command.arg("--config").arg(&config).arg("audit").args(arguments.split(' '));
            command.current_dir(&dir).stdout(File::create(dir.join(output))?);
            let (elapsed, memory) = measure(&mut command)?;
            rates.push(records as f64 / elapsed.as_secs_f64());
            peak = peak.max(memory);
        }
        let whole = format!("ok: {records} records");
        if output == "verdict" && !fs::read_to_string(dir.join(output))?.starts_with(&whole) {
            return Err("the verification did not read every record".into());
        }
        let peak = if peak == 0 { "unknown".into() } else { format!("{} MiB", peak >> 10) };
        println!("| `audit {arguments}` | {:.0} | {peak} |", median(rates));
    }
    println!("\nThe report: {} KiB", fs::metadata(dir.join("report.html"))?.len() >> 10);
    console::report(effort, &config).await
}

/// The time that it took, and its peak resident memory in KiB when that was last sampled.
fn measure(command: &mut Command) -> Result<(Duration, u64), BoxError> {
    let (started, mut peak) = (Instant::now(), 0);
    let mut child = command.stdin(Stdio::null()).stderr(Stdio::piped()).spawn()?;
    while child.try_wait()?.is_none() {
        std::thread::sleep(SAMPLE_EVERY);
        peak = peak_memory(child.id()).unwrap_or(peak);
    }
    let (elapsed, output) = (started.elapsed(), child.wait_with_output()?);
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    Ok((elapsed, peak))
}
