//! Measures the cost of a decision, and durable calls a second. `--quick` only shows that it runs.
//!
//! The store goes in a scratch folder under the current directory, since the system's own may be
//! in memory, where a sync costs nothing.

mod calls;
mod decisions;
mod journal;
mod rules;

use lictor::BoxError;

/// How much to measure.
#[derive(Clone, Copy)]
struct Effort {
    rounds: usize,
    decisions: u32,
    calls: usize,
    most_rules: usize,
    records: i64,
}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let effort = match std::env::args().nth(1).as_deref() {
        None => Effort {
            rounds: 7,
            decisions: 50_000,
            calls: 32_000,
            most_rules: 10_000,
            records: 1_000_000,
        },
        Some("--quick") => {
            Effort { rounds: 1, decisions: 100, calls: 256, most_rules: 200, records: 3_000 }
        }
        Some(_) => return Err("usage: lictor-bench [--quick]".into()),
    };
    if cfg!(debug_assertions) {
        println!("This is a debug build, so its figures mean nothing.\n");
    }
    decisions::report(effort)?;
    calls::report(effort).await?;
    journal::report(effort).await
}

fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples.get(samples.len() / 2).copied().unwrap_or(f64::NAN)
}
