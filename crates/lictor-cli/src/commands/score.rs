//! `lictor score`. The comments on its arguments are its help.

use clap::Args;
use lictor_host::Batch;
use lictor_host::config::Source;
use serde_json::json;

use crate::stop::Stop;
use crate::{output, settings};

#[derive(Args)]
pub(crate) struct Score {
    /// The runs' ids, as `lictor agent list` shows them
    #[arg(value_name = "RUN", required_unless_present = "all", conflicts_with = "all")]
    runs: Vec<String>,
    /// Each finished run that a scorer has given no score
    #[arg(long)]
    all: bool,
    /// Use this scorer, and not all. It can be given several times
    #[arg(long = "scorer", value_name = "NAME")]
    scorers: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) async fn run(source: &Source, asked: Score) -> Result<(), Stop> {
    let (batch, mut receipts) = (Batch { runs: asked.runs, scorers: asked.scorers }, Vec::new());
    let ended = batch.score(settings::load(source)?, |receipt| {
        let about = format!("{} by {}", receipt.score.run, receipt.score.scorer);
        output::tell(output::visible(&match &receipt.warning {
            Some(warning) => format!("warning: {about}: {warning}"),
            None => format!("graded {about}"),
        }));
        receipts.push(json!(receipt));
    });
    let ended = ended.await;
    // What was graded before a failure has been paid for, so it is shown.
    if ended.is_ok() || !receipts.is_empty() {
        let fields = ["run", "scorer", "kind", "score", "saved", "reason"];
        match asked.json {
            true => output::json(&json!({"receipts": receipts}))?,
            false => output::table(&receipts, &fields, "No finished run lacks a score.")?,
        }
    }
    Ok(ended?)
}
