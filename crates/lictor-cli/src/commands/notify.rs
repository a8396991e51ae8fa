//! `lictor notify`.

use clap::Subcommand;
use lictor_host::config::Source;

use crate::stop::Stop;
use crate::{output, settings};

#[derive(Subcommand)]
pub(crate) enum Notify {
    /// Send a sample to one notifier, and say what came back
    Test {
        /// The NAME of its section in the configuration
        name: String,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

pub(super) async fn run(source: &Source, Notify::Test { name, json }: Notify) -> Result<(), Stop> {
    let trial = lictor_host::notify::test(&settings::load(source)?, &name).await?;
    let outcome = match (trial.status, trial.detail.as_str()) {
        (Some(status), "") => format!("it answered {status}"),
        (Some(status), body) => format!("it answered {status}: {body}"),
        (None, why) => why.to_owned(),
    };
    if json {
        output::json(&trial)?;
    } else if trial.delivered {
        output::say(format!("Delivered to {name}; {outcome}"))?;
    }
    match trial.delivered {
        true => Ok(()),
        false => Err(Stop::Failed(format!("not delivered to {name}; {outcome}"))),
    }
}
