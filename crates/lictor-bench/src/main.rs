//! Measures the figures in docs/performance.md: all, or those that are named. `--quick` only shows
//! that it runs.
//!
//! Stores go in scratch folders under the current directory, since the system's own may be in
//! memory, where a sync costs nothing.

mod calls;
mod commands;
mod console;
mod decisions;
mod far_end;
mod journal;
mod models;
mod proxy;
mod rules;
mod runs;
mod served;

use std::time::Instant;

use lictor::BoxError;

const ALL: &[&str] = &["decisions", "calls", "commands", "proxy", "models", "runs", "journal"];

/// How much to measure.
#[derive(Clone, Copy)]
struct Effort {
    rounds: usize,
    samples: usize,
    decisions: u32,
    calls: usize,
    most_rules: usize,
    records: i64,
    streamed_mib: usize,
}

const FULL: Effort = Effort {
    rounds: 7,
    samples: 1000,
    decisions: 50_000,
    calls: 32_000,
    most_rules: 10_000,
    records: 1_000_000,
    streamed_mib: 1024,
};
const QUICK: Effort = Effort {
    rounds: 1,
    samples: 10,
    decisions: 100,
    calls: 256,
    most_rules: 200,
    records: 3_000,
    streamed_mib: 4,
};

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let (flags, names): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|word| word == "--quick");
    let effort = if flags.is_empty() { FULL } else { QUICK };
    if cfg!(debug_assertions) {
        println!("This is a debug build, so its figures mean nothing.\n");
    }
    let names =
        if names.is_empty() { ALL.to_vec() } else { names.iter().map(String::as_str).collect() };
    for name in names {
        match name {
            "decisions" => decisions::report(effort)?,
            "calls" => calls::report(effort).await?,
            "commands" => commands::report(effort).await?,
            "proxy" => proxy::report(effort).await?,
            "models" => models::report(effort).await?,
            "runs" => runs::report(effort).await?,
            "journal" => journal::report(effort).await?,
            _ => return Err(format!("usage: lictor-bench [--quick] [{}]…", ALL.join("|")).into()),
        }
    }
    Ok(())
}

fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples.get(samples.len() / 2).copied().unwrap_or(f64::NAN)
}

fn millis(started: Instant) -> f64 {
    started.elapsed().as_secs_f64() * 1e3
}
